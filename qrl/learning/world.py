"""The simulator that learners step through, and its diary of their episodes.

Learners treat a `World` as opaque and use only `running`, `position`, `step` and the two counters.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.compiled import inline, kernel, unsigned
from qrl.graph import REDRAW
from qrl.learning.luck import bits, new_luck, uniform
from qrl.mdp import MDP

NEVER = 2**62

# An outcome is 16 bytes, so that a step touches one cache line. Flags share a word with the successor.
_OUTCOME = np.dtype([("up_to", np.uint32), ("successor", np.uint32), ("reward", np.float64)])
_STATE, _ENDS, _WINS, _REDRAWS, _HAZARD = 2**28 - 1, 2**28, 2**29, 2**30, 2**31
_COUNTERS = "steps pause_at episodes last_episode began_at episode_limit window bin hazards wins rewarded"
_CLOCK = np.dtype(
    [("state", np.uint32), ("earned", float), *((name, np.int64) for name in _COUNTERS.split())], align=True
)

# The diary's size does not depend on the run's: episodes fall in bins that grow by 3%, and steps in
# at most 1,000 windows.
EPISODE_BINS = np.unique(np.floor(1.03 ** np.arange(1, 1200)).astype(np.int64))  # each one's last episode
_WINDOWS = 1000


class Dynamics(NamedTuple):
    first_outcome: Ints
    outcomes: np.ndarray
    starts: Ints
    start_up_to: Floats

    @classmethod
    def of(cls, mdp: MDP, hazards: Bools) -> "Dynamics":
        graph = mdp.graph
        redraws = graph.successor == REDRAW
        word = np.where(redraws, 0, graph.successor).astype(np.uint32)
        for flag, marked in (
            (_ENDS, graph.ends),
            (_WINS, graph.wins),
            (_REDRAWS, redraws),
            (_HAZARD, hazards),
        ):
            word[marked] |= flag
        order = np.lexsort((-mdp.probability, graph.pair_of_outcome))  # the likeliest first
        padded = np.zeros(len(order) + 1, _OUTCOME)  # `step` looks one past a pair's last outcome
        outcomes = padded[:-1]
        outcomes["up_to"] = _thresholds(graph.first_outcome, mdp.probability[order])
        outcomes["successor"], outcomes["reward"] = word[order], mdp.reward[order]
        starts = np.flatnonzero(graph.starts).astype(np.uint32)
        return cls(graph.first_outcome.astype(np.uint32), padded, starts, np.cumsum(mdp.start[starts]))


class World(NamedTuple):
    first_outcome: Ints
    outcomes: np.ndarray
    starts: Ints
    start_up_to: Floats
    clock: np.ndarray
    luck: Ints
    start_luck: Ints
    bins: Ints
    returns: Floats
    lengths: Floats


@dataclass(frozen=True)
class Diary:
    """What happened while learning."""

    steps: int
    episodes: int
    hazards: int  # times that it entered a bad state or fell
    wins: int  # episodes that ended in a goal
    rewarded: bool  # whether any reward was not 0
    returns: Floats  # for each bin of episodes: their number and total return
    window: int  # steps
    lengths: Floats  # of the episodes that ended in each window: their number, total, least and greatest


def new_world(
    dynamics: Dynamics, budget: int, episode_limit: int, rng: np.random.Generator, diary: Diary | None = None
) -> World:
    """A world at the start of an episode. With a `diary`, it counts on from there."""
    clock = np.zeros(1, _CLOCK)
    window = max(1000, -(-budget // _WINDOWS))
    returns, lengths = np.zeros((len(EPISODE_BINS), 2)), np.zeros((-(-budget // window), 4))
    clock["window"], clock["episode_limit"], clock["last_episode"] = window, episode_limit, NEVER
    if diary is not None:
        for name in ("steps", "episodes", "hazards", "wins", "rewarded"):
            clock[name] = getattr(diary, name)
        clock["bin"] = np.searchsorted(EPISODE_BINS, diary.episodes)
        returns[: len(diary.returns)], lengths[:] = diary.returns, diary.lengths
    world = World(*dynamics, clock, new_luck(rng), new_luck(rng), EPISODE_BINS, returns, lengths)
    _begin_episode(world)
    return world


def allow(world: World, steps: int, episodes: int = NEVER) -> None:
    """Lets the world run until it has counted so many steps or episodes."""
    world.clock["pause_at"], world.clock["last_episode"] = steps, episodes


def read_diary(world: World) -> Diary:
    clock = world.clock[0]
    counts = (int(clock[name]) for name in ("steps", "episodes", "hazards", "wins"))
    steps, episodes, hazards, wins = counts
    returns = world.returns[: clock["bin"] + 1]
    return Diary(steps, episodes, hazards, wins, bool(clock["rewarded"]), returns, int(clock["window"]), world.lengths)


@inline
def running(world: World) -> bool:
    return world.clock[0].steps < world.clock[0].pause_at


@inline
def steps_taken(world: World) -> int:
    return world.clock[0].steps


@inline
def episodes_done(world: World) -> int:
    return world.clock[0].episodes


@inline
def position(world: World) -> int:
    return world.clock[0].state


@inline
def step(world: World, pair: int) -> tuple[float, int, bool, bool]:
    """Returns the reward, the state reached, whether the episode ended, and whether a new one began.

    A new one also begins when the old one is cut short; the state reached then still has a future.
    """
    clock = world.clock[0]
    draw, index = bits(world.luck), world.first_outcome[pair]
    # The first two tests take no branch, as a slip would mispredict it.
    past_first = draw > world.outcomes[index].up_to
    index = unsigned(index + past_first + (past_first & (draw > world.outcomes[unsigned(index + 1)].up_to)))
    while draw > world.outcomes[index].up_to:
        index = unsigned(index + 1)
    word, reward = world.outcomes[index].successor, world.outcomes[index].reward
    clock.steps += 1
    clock.earned += reward
    clock.rewarded |= reward != 0
    clock.state = word
    if word <= _STATE and clock.steps - clock.began_at < clock.episode_limit:
        return reward, clock.state, False, False

    clock.state = reached = unsigned(_draw_start(world, world.luck) if word & _REDRAWS else word & _STATE)
    clock.hazards += word & _HAZARD != 0
    clock.wins += word & _WINS != 0
    ended = word & _ENDS != 0
    over = ended or clock.steps - clock.began_at >= clock.episode_limit
    if over:
        _note_episode(world, ended)
        _begin_episode(world)
    return reward, reached, ended, over


@inline
def _note_episode(world: World, ended: bool) -> None:
    clock = world.clock[0]
    clock.episodes += 1
    clock.bin += clock.episodes > world.bins[clock.bin]
    world.returns[clock.bin, 0] += 1
    world.returns[clock.bin, 1] += clock.earned
    if ended:
        window, length = (clock.steps - 1) // clock.window, clock.steps - clock.began_at
        lengths = world.lengths
        lengths[window, 2] = min(lengths[window, 2], length) if lengths[window, 0] else length
        lengths[window, 3] = max(lengths[window, 3], length)
        lengths[window, 0] += 1
        lengths[window, 1] += length
    if clock.episodes == clock.last_episode:
        clock.pause_at = clock.steps


@inline
def _begin_episode(world: World) -> None:
    clock = world.clock[0]
    clock.state, clock.began_at, clock.earned = _draw_start(world, world.start_luck), clock.steps, 0.0


@inline
def _draw_start(world: World, luck: Ints) -> int:
    draw, low, size = uniform(luck), 0, len(world.starts)
    while size > 1:
        half = size // 2
        low += half * (world.start_up_to[low + half - 1] <= draw)
        size -= half
    return world.starts[low]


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
