"""The learners: one interface, and the agents that implement it."""
