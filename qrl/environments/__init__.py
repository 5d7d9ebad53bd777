"""Generators and readers of tasks. Each returns an MDP."""
