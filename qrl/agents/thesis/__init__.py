"""The thesis's shaping and merging, as settings of Q-learning and SARSA."""
