"""The learners from the literature."""
