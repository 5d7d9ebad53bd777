import numpy as np


class ExpectedSarsa:
    def __init__(self, task, rng, alpha=0.5, epsilon=0.1):
        self.q = np.zeros((task.states, task.actions))
        self.discount, self.rng, self.alpha, self.epsilon = task.discount, rng, alpha, epsilon

    def act(self, state, legal):
        """Returns one of the legal actions."""
        values = self.q[state, legal]
        choices = np.flatnonzero((values == values.max()) | (self.rng.random() < self.epsilon))
        return legal[choices[self.rng.integers(len(choices))]]

    def observe(self, state, action, reward, next_state, next_legal):
        """`next_legal` is empty where the episode has ended."""
        if next_legal:
            values = self.q[next_state, next_legal]
            reward += self.discount * ((1 - self.epsilon) * values.max() + self.epsilon * values.mean())
        self.q[state, action] += self.alpha * (reward - self.q[state, action])

    def action_values(self):
        """Indexed [state, action]. The policy that is scored is greedy on these."""
        return self.q
