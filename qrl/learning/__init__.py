"""The learners, and the world that they step through."""
