"""Sampling a task step by step, and recording its episodes."""
