"""A run: an agent learns, and its policy is evaluated at checkpoints. Tables and live tasks share this loop."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from qrl.core.arrays import Floats, Ints
from qrl.core.errors import InputError
from qrl.core.policy import Policy
from qrl.runs.evaluators import Evaluation, Evaluator
from qrl.simulation.monitor import EpisodeStatistics

# `seconds` are the CPU time spent learning.
_COLUMNS = ("step", *Evaluation._fields, "dangers", "regret", "seconds")
CURVE = np.dtype([(name, np.int64 if name in ("step", "dangers") else float) for name in _COLUMNS])
CHECKPOINT_RATIO = 1.3


@dataclass(frozen=True)
class Limits:
    steps: int | None = None
    episode_limit: int | None = None
    lengths_throughout: bool = False  # whether every checkpoint gets an episode length, or only the last
    checkpoint_ratio: float = CHECKPOINT_RATIO


@dataclass(frozen=True)
class MergeRecord:
    step: int
    episode: int
    best_value: float | None  # that learning in the merged model could reach, unless the merge is exact
    fewer_states: int  # in that model than in the task, not counting terminal ones


@dataclass(frozen=True)
class Run:
    seed: int
    curve: np.ndarray  # a CURVE record for each checkpoint
    statistics: EpisodeStatistics
    # Arrays over pairs or states, which a batch keeps only where something needs them.
    first_policy: Floats | None = None
    policy: Floats | None = None
    q: Floats | None = None
    groups: Ints | None = None
    merge: MergeRecord | None = None  # if the budget lasted until one
    clusters: int | None = None  # at the end, if it merged
    regret: float = np.nan  # at its last step, which before a merge is no checkpoint
    agent: Ints | None = None  # on a live task, the bytes of its saved file


class Training(ABC):
    """One agent's steps in one task."""

    steps: int
    policy: Policy
    dangers, regret = 0, np.nan  # so far

    @abstractmethod
    def advance(self, until: int) -> bool:
        """Steps up to this one, unless a merge comes first. Returns whether its `policy` may have changed."""

    def follow(self, evaluator: Evaluator, limits: Limits, curve: np.ndarray, seconds: float) -> np.ndarray:
        """Returns the curve, extended over the checkpoints that remain."""
        assert limits.steps is not None
        points, found = curve.tolist(), None
        for checkpoint in checkpoints(limits.steps, limits.checkpoint_ratio)[len(points) :].tolist():
            began = time.process_time()
            changed = self.advance(checkpoint)
            seconds += time.process_time() - began
            if self.steps < checkpoint:
                break
            with_steps = limits.lengths_throughout or checkpoint == limits.steps
            if changed or found is None or (with_steps and np.isnan(found.mean_steps)):
                found = evaluator.evaluate(self.policy, with_steps)
            points.append((checkpoint, *found, self.dangers, self.regret, seconds))
        return np.array(points, CURVE)


def checkpoints(budget: int, ratio: float = CHECKPOINT_RATIO) -> Ints:
    """Step 0, then from step 10 on in equal ratios, and the last step."""
    count = int(np.log(max(budget / 10, 1)) / np.log(ratio)) + 1
    steps = np.unique(np.rint(10 * ratio ** np.arange(count)).astype(np.int64))
    return np.concatenate([[0], steps[steps < budget], [budget]])


@contextmanager
def blaming_step(seed: int, step: Callable[[], int]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"seed {seed}, step {step():,}: {error}") from error.__cause__
