"""The learners, and the runner that takes one through a task."""
