"""Q-learning over primitive actions and options."""
