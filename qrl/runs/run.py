"""A run: an agent learns, and its policy is evaluated at checkpoints. Tables and live tasks share this loop."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np

from qrl.core.arrays import Floats, Ints
from qrl.core.errors import InputError
from qrl.core.policy import Policy
from qrl.core.progress import progress_bar
from qrl.runs.evaluators import Evaluation, Evaluator
from qrl.simulation.monitor import EpisodeStatistics

# `seconds` are the CPU time spent learning.
_COLUMNS = ("step", "value", "standard_error", "mean_steps", "dangers", "regret", "seconds")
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

    def follow(self, evaluator: Evaluator, limits: Limits, points: np.ndarray, seconds: float) -> np.ndarray:
        """Returns the curve, extended over the checkpoints that remain."""
        with Curve(evaluator, limits, points, seconds) as curve:
            while curve.due:
                changed = self.advance(curve.due[0])
                if self.steps < curve.due[0]:
                    break
                curve.add(self.policy, changed, self.dangers, self.regret)
        return curve.points


class Curve:
    """A run's checkpoints. All CPU time between two of them counts as learning."""

    def __init__(self, evaluator: Evaluator, limits: Limits, points: np.ndarray, seconds: float) -> None:
        assert limits.steps is not None
        self._evaluator, self._limits, self._points, self._seconds = evaluator, limits, points.tolist(), seconds
        self.due: list[int] = checkpoints(limits.steps, limits.checkpoint_ratio)[len(points) :].tolist()
        self._bar = progress_bar("a run is at step {n:,} of {total:,}", limits.steps, delay=15)
        self._found: Evaluation | None = None
        self._began = time.process_time()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    @property
    def points(self) -> np.ndarray:
        return np.array(self._points, CURVE)

    def add(self, policy: Policy, changed: bool, dangers: int = 0, regret: float = np.nan) -> None:
        """Evaluates the policy at the checkpoint that is due."""
        self._seconds += time.process_time() - self._began
        step, found = self.due.pop(0), self._found
        with_steps = self._limits.lengths_throughout or not self.due
        if changed or found is None or (with_steps and (np.isnan(found.mean_steps) or not found.is_full)):
            found = self._found = self._evaluator.evaluate(policy, with_steps)
        self._points.append((step, found.value, found.standard_error, found.mean_steps, dangers, regret, self._seconds))
        self._bar.update(step - self._bar.n)
        self._began = time.process_time()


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
