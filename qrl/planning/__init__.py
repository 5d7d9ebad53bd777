"""Exact answers: optimal values, and the value of any policy."""
