"""qrl's own learner, in three forms: for numbered states, discrete variables and continuous ones."""
