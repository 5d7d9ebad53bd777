"""A simulator that records its episodes, begins each next one by itself, and stops where it is told."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from qrl.core.arrays import Floats, Ints
from qrl.core.compiled import inline
from qrl.simulation.simulator import NEVER, Simulator, reset, step

_COUNTERS = ("stop_at", "episodes", "last_episode", "began_at", "window", "bin", "rewarded")
_TALLY = np.dtype([("earned", float), *((name, np.int64) for name in _COUNTERS)], align=True)

# The record's size does not depend on the run's: episodes fall in bins that grow by 3%, and steps in
# at most 1,000 windows.
EPISODE_BINS = np.unique(np.floor(1.03 ** np.arange(1, 1200)).astype(np.int64))  # each one's last episode
_WINDOWS = 1000


@dataclass(frozen=True)
class EpisodeStatistics:
    """What happened while learning."""

    steps: int
    episodes: int
    dangers: int  # that were met
    wins: int  # episodes that ended in a goal
    rewarded: bool  # whether any reward was not 0
    returns: Floats  # for each bin of episodes: their number and total return
    window: int  # steps
    lengths: Floats  # of the episodes that terminated in each window: their number, total, least and greatest

    @classmethod
    def empty(cls, budget: int) -> "EpisodeStatistics":
        window = max(1000, -(-budget // _WINDOWS))
        return cls(0, 0, 0, 0, False, np.zeros((0, 2)), window, np.zeros((-(-budget // window), 4)))

    @classmethod
    def of(cls, rewards: Floats, ends: Ints) -> "EpisodeStatistics":
        """Takes each step's reward, and the steps after which episodes were over. No goals or dangers are known."""
        earned = np.diff(np.cumsum(rewards)[ends - 1], prepend=0)
        place = np.searchsorted(EPISODE_BINS, np.arange(1, len(ends) + 1))
        returns = np.column_stack([np.bincount(place), np.bincount(place, earned)]).astype(float)
        return replace(
            cls.empty(0), steps=len(rewards), episodes=len(ends), rewarded=bool(rewards.any()), returns=returns
        )


class Monitor(NamedTuple):
    simulator: Simulator
    tally: np.ndarray  # one record
    bins: Ints
    returns: Floats
    lengths: Floats

    @classmethod
    def of(cls, simulator: Simulator, past: EpisodeStatistics) -> "Monitor":
        """Begins an episode, and counts on from the `past`."""
        status, tally = simulator.status, np.zeros(1, _TALLY)
        status["steps"], status["dangers"], status["wins"] = past.steps, past.dangers, past.wins
        tally["episodes"], tally["rewarded"], tally["window"] = past.episodes, past.rewarded, past.window
        tally["began_at"], tally["bin"] = past.steps, np.searchsorted(EPISODE_BINS, past.episodes)
        reset(simulator)
        returns = np.pad(past.returns, ((0, len(EPISODE_BINS) - len(past.returns)), (0, 0)))
        return cls(simulator, tally, EPISODE_BINS, returns, past.lengths.copy())

    @property
    def steps(self) -> int:
        return int(self.simulator.status["steps"][0])

    def allow(self, steps: int, episodes: int = NEVER) -> None:
        """Lets it run until it has counted so many steps or episodes."""
        self.tally["stop_at"], self.tally["last_episode"] = steps, episodes

    def statistics(self) -> EpisodeStatistics:
        status, tally = self.simulator.status[0], self.tally[0]
        counts = self.steps, int(tally["episodes"]), int(status["dangers"]), int(status["wins"])
        returns = self.returns[: tally["bin"] + 1]
        return EpisodeStatistics(*counts, bool(tally["rewarded"]), returns, int(tally["window"]), self.lengths)


@inline
def running(monitor: Monitor) -> bool:
    return monitor.simulator.status[0].steps < monitor.tally[0].stop_at


@inline
def monitored_step(monitor: Monitor, pair: int) -> tuple[float, int, bool, bool]:
    reward, next_state, terminated, truncated = step(monitor.simulator, pair)
    tally = monitor.tally[0]
    tally.earned += reward
    tally.rewarded |= reward != 0
    if terminated or truncated:
        _record_episode(monitor, terminated)
        reset(monitor.simulator)
    return reward, next_state, terminated, truncated


@inline
def _record_episode(monitor: Monitor, terminated: bool) -> None:
    tally, now = monitor.tally[0], monitor.simulator.status[0].steps
    tally.episodes += 1
    tally.bin += tally.episodes > monitor.bins[tally.bin]
    monitor.returns[tally.bin, 0] += 1
    monitor.returns[tally.bin, 1] += tally.earned
    if terminated:
        lengths, window, length = monitor.lengths, (now - 1) // tally.window, now - tally.began_at
        lengths[window, 2] = min(lengths[window, 2], length) if lengths[window, 0] else length
        lengths[window, 3] = max(lengths[window, 3], length)
        lengths[window, 0] += 1
        lengths[window, 1] += length
    tally.began_at, tally.earned = now, 0.0
    if tally.episodes == tally.last_episode:
        tally.stop_at = now
