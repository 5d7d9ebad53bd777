"""The one sampler of a task's table: `reset` and `step`, for compiled loops."""

from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints
from qrl.core.compiled import inline, kernel, unsigned
from qrl.core.graph import REDRAW
from qrl.core.mdp import MDP
from qrl.simulation.rng import bits, new_rng_state, uniform

NEVER = 2**62

# A step touches two cache lines: its pair's, which also counts the visit, and its outcome's, where flags
# share a word with the successor.
_PAIR = np.dtype([("first_outcome", np.uint32), ("visits", np.uint32)])
_OUTCOME = np.dtype([("up_to", np.uint32), ("successor", np.uint32), ("reward", np.float64)])
_STATE, _ENDS, _WINS, _REDRAWS, _DANGER = 2**28 - 1, 2**28, 2**29, 2**30, 2**31
_COUNTERS = ("steps", "truncate_at", "episode_limit", "dangers", "wins")
_STATUS = np.dtype([("state", np.uint32), *((name, np.int64) for name in _COUNTERS)], align=True)
_MOST_SCANNED = 32  # outcomes, one by one
MOST_VISITS = 2**32 - 1  # between two calls of `take_visits`


class Simulator(NamedTuple):
    pairs: np.ndarray
    outcomes: np.ndarray
    starts: Ints
    start_up_to: Floats
    status: np.ndarray  # one record
    rng_state: Ints
    start_rng_state: Ints  # apart, so that all learners meet the same starts

    @classmethod
    def of(cls, mdp: MDP, dangers: Bools | None = None, episode_limit: int = NEVER) -> "Simulator":
        """The result must be `seeded` before use."""
        graph = mdp.graph
        redraws = graph.successor == REDRAW
        word = np.where(redraws, 0, graph.successor).astype(np.uint32)
        for flag, marked in ((_ENDS, graph.ends), (_WINS, graph.wins), (_REDRAWS, redraws), (_DANGER, dangers)):
            if marked is not None:
                word[marked] |= flag
        order = np.lexsort((-mdp.probability, graph.pair_of_outcome))  # the likeliest first
        padded = np.zeros(len(order) + 1, _OUTCOME)  # `step` looks one past a pair's last outcome
        outcomes = padded[:-1]
        outcomes["up_to"] = _thresholds(graph.first_outcome, mdp.probability[order])
        outcomes["successor"], outcomes["reward"] = word[order], mdp.reward[order]

        pairs, status = np.zeros(graph.pairs, _PAIR), np.zeros(1, _STATUS)
        pairs["first_outcome"], status["episode_limit"] = graph.first_outcome[:-1], episode_limit
        starts, unseeded = np.flatnonzero(graph.starts).astype(np.uint32), np.zeros(1, np.uint64)
        return cls(pairs, padded, starts, np.cumsum(mdp.start[starts]), status, unseeded, unseeded)

    def seeded(self, rng: np.random.Generator) -> "Simulator":
        """Returns a copy with counters and random numbers of its own."""
        own = self._replace(pairs=self.pairs.copy(), status=self.status.copy())
        return own._replace(rng_state=new_rng_state(rng), start_rng_state=new_rng_state(rng))

    def take_visits(self) -> Ints:
        """Returns how often each pair was stepped since the last call."""
        visits = self.pairs["visits"].copy()
        self.pairs["visits"] = 0
        return visits


@inline
def current_state(simulator: Simulator) -> int:
    return simulator.status[0].state


@inline
def reset(simulator: Simulator) -> int:
    status = simulator.status[0]
    status.state = _draw_start(simulator, simulator.start_rng_state)
    status.truncate_at = status.steps + status.episode_limit
    return status.state


@inline
def step(simulator: Simulator, pair: int) -> tuple[float, int, bool, bool]:
    """Returns the reward, the next state, and whether the episode is terminated or else truncated."""
    status, outcomes = simulator.status[0], simulator.outcomes
    draw, index = bits(simulator.rng_state), simulator.pairs[pair].first_outcome
    # The first two tests take no branch, as a slip would mispredict it.
    past_first = draw > outcomes[index].up_to
    index = unsigned(index + past_first + (past_first & (draw > outcomes[unsigned(index + 1)].up_to)))
    if draw > outcomes[index].up_to:
        index = unsigned(_later_outcome(simulator, pair, index, draw))
    word, reward = outcomes[index].successor, outcomes[index].reward
    simulator.pairs[pair].visits += 1
    status.steps += 1
    status.state = word
    if word <= _STATE and status.steps < status.truncate_at:
        return reward, word, False, False

    status.state = unsigned(_draw_start(simulator, simulator.rng_state) if word & _REDRAWS else word & _STATE)
    status.dangers += word & _DANGER != 0
    status.wins += word & _WINS != 0
    terminated = word & _ENDS != 0
    return reward, status.state, terminated, not terminated and status.steps >= status.truncate_at


@inline
def _later_outcome(simulator: Simulator, pair: int, index: int, draw: int) -> int:
    """A pair of a log has an outcome for each reward seen, so many are bisected."""
    pairs, outcomes, low = simulator.pairs, simulator.outcomes, np.int64(index)
    high = np.int64(pairs[pair + 1].first_outcome if pair + 1 < len(pairs) else len(outcomes) - 1)
    while high - low > _MOST_SCANNED:
        middle = (low + high) // 2
        low, high = (middle, high) if draw > outcomes[middle].up_to else (low, middle)
    while draw > outcomes[low].up_to:
        low += 1
    return int(low)


@inline
def _draw_start(simulator: Simulator, rng_state: Ints) -> int:
    draw, low, size = uniform(rng_state), 0, len(simulator.starts)
    while size > 1:
        half = size // 2
        low += half * (simulator.start_up_to[low + half - 1] <= draw)
        size -= half
    return simulator.starts[low]


@kernel
def _thresholds(first: Ints, probability: Floats) -> Ints:
    up_to = np.empty(len(probability), np.uint32)
    for pair in range(len(first) - 1):
        total = 0.0
        for outcome in range(first[pair], first[pair + 1]):
            total += probability[outcome]
            up_to[outcome] = min(total * 2.0**32, 2.0**32 - 1)
        up_to[first[pair + 1] - 1] = 2**32 - 1
    return up_to
