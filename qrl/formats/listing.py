"""What a file says of a task, before the config's keys and the defaults fill in the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from qrl.core.arrays import Bools, Floats, Ints, mask, renumber
from qrl.core.mdp import DEFAULT_DISCOUNT, MDP, Criterion, Layout, Logged, Outcomes, Trajectories
from qrl.core.termination import absorbing
from qrl.core.variables import coded
from qrl.formats.cells import require_plain_numbers

READABLE = "qrl reads rows as CSV in UTF-8, .xlsx, .jsonl or .parquet, and arrays from an .npz or .mat file"

Mapped = dict[str, str | list[str] | dict[str, str]]
Columns = Mapped | list[str]
Bins = int | Mapping[str, int | list[float]]


@dataclass(frozen=True)
class ReadOptions:
    """The config's keys that a reader needs."""

    ignore: list[str] = field(default_factory=list)
    goals: list[str] = field(default_factory=list)
    starts: list[str] = field(default_factory=list)
    columns: Columns = field(default_factory=dict)
    sheet: str | None = None
    rewards: Path | None = None
    idoutcome: str | None = None
    arrays: dict[str, str] = field(default_factory=dict)
    layout: str | None = None
    is_log: bool = False
    bins: Bins | None = None

    @property
    def named(self) -> list[str]:
        """The states that the config names, which are thus spelt as meant."""
        return self.goals + self.starts


@dataclass(frozen=True)
class Listing:
    rows: Outcomes
    names: Sequence[str]
    action_names: Sequence[str]
    start: Floats | None = None  # weights; by default, all states where there is something to do
    goal: Bools | None = None
    terminal: Bools | None = None  # the states whose rows are void, as entering one ends the episode
    last_reward: Floats | None = None  # what each state still pays if it has no actions
    discount: float = DEFAULT_DISCOUNT
    layout: Layout | None = None
    exported: bool = False  # by qrl, so that its terminations are decided already
    remarks: Sequence[str] = ()  # on how it was read
    unlogged: Bools | None = None  # in a log: the states whose rows are assumed. Every other row is one step
    episodes: int = 0  # from which `start` is counted
    edges: dict[str, list[float]] = field(default_factory=dict)  # between the bins of the variables that were cut
    propensities: tuple[Ints, Floats] | None = None  # each step's episode, and the chance that its action had
    variables: dict[str, list[Any]] = field(default_factory=dict)  # each state's number, text or None
    in_costs: bool = False
    criterion: Criterion = "discounted"
    texts: dict[str, list[str]] = field(default_factory=dict)  # if the variables that hold text are numbered already

    @property
    def acting(self) -> Bools:
        listed = mask(self.rows.state, len(self.names))
        return listed if self.terminal is None else listed & ~self.terminal

    @property
    def moving(self) -> Bools:
        """The states that have an action, and are neither absorbing nor assumed."""
        rows = self.rows.where(self.rows.probability > 0)
        moving = self.acting & ~absorbing(len(self.names), rows.state, rows.successor, rows.reward)
        return moving if self.unlogged is None else moving & ~self.unlogged

    def model(self) -> MDP:
        acting, moving = self.acting, self.moving
        rows = self.rows.where((self.rows.probability > 0) & acting[self.rows.state])
        start = (moving if moving.any() else acting).astype(float) if self.start is None else self.start
        if self.last_reward is not None and (paying := np.flatnonzero(~acting & (self.last_reward != 0))).size:
            rows = _with_last_steps(rows, paying, self.last_reward[paying])
        for name, values in self.variables.items():
            require_plain_numbers(name, compress(values, moving))
        kept = ("action_names", "names", "layout", "remarks", "discount", "in_costs", "criterion")
        labels = {name: getattr(self, name) for name in kept} | coded(self.variables, moving)._asdict()
        labels["texts"] |= self.texts
        if self.exported and self.goal is not None:
            return MDP.as_listed(rows, start, self.goal, **labels)
        mdp = MDP.from_outcomes(rows, start, self.goal, **labels)
        return mdp if self.unlogged is None else self._with_counts(mdp, self.unlogged)

    def _with_counts(self, mdp: MDP, unlogged: Bools) -> MDP:
        steps = self.rows.where(~unlogged[self.rows.state])
        graph, pair = mdp.graph, mdp.graph.pair_of(steps.state, steps.action)
        counts = np.rint(mdp.probability * np.bincount(pair[pair >= 0], minlength=graph.pairs)[graph.pair_of_outcome])
        trajectories = self.propensities and _trajectories(steps, pair, counts, *self.propensities)
        logged = Logged(counts, unlogged, self.episodes, self.edges, trajectories)
        return replace(mdp, logged=logged, estimated=f"The model is counted from {len(pair):,} logged rows")


def _trajectories(steps: Outcomes, pair: Ints, counts: Floats, episode: Ints, propensity: Floats) -> Trajectories:
    """The model's outcomes are the steps, in the order of their pair and successor."""
    steps, kept = steps.where(pair >= 0), pair >= 0
    outcome = np.empty(kept.sum(), np.int32)
    order = np.lexsort([np.asarray(steps.ends), steps.successor, pair[kept]])
    outcome[order] = np.arange(len(counts)).repeat(counts.astype(int))
    return Trajectories(outcome, renumber(episode[kept]), propensity[kept])


def _with_last_steps(rows: Outcomes, states: np.ndarray, reward: Floats) -> Outcomes:
    """Gives each of the states one action, which pays its reward and ends the episode."""
    ones = np.ones(len(states))
    last = (states, np.zeros_like(states), states, ones, reward, ones > 0, ones < 0)
    listed = [np.zeros(len(rows.state), bool) if column is None else column for column in rows[:7]]
    wins = None if rows.wins is None else np.append(rows.wins, ones < 0)
    return Outcomes._make([*map(np.concatenate, zip(listed, last, strict=True)), wins])
