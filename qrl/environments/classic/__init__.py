"""Textbook tasks, each of which probes one ability of a learner."""
