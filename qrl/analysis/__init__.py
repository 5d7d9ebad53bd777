"""Scores, and statistics over seeds."""
