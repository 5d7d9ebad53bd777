"""Takes an agent through a task, and records its policy's exact value and its regret at checkpoints.

regret = Σ_t V*(s_t) - Q*(s_t, a_t)
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from qrl.arrays import Floats, Ints
from qrl.errors import InputError
from qrl.learning.agent import Agent
from qrl.learning.base import Learner
from qrl.learning.matching import Matching
from qrl.learning.observer import TableObserver, points_of
from qrl.learning.prior import ObservationKnowledge, PriorKnowledge, prior_knowledge
from qrl.mdp import MDP
from qrl.planning.evaluation import Evaluator
from qrl.planning.optimum import Optimum
from qrl.simulation.monitor import EpisodeStatistics, Monitor
from qrl.simulation.rng import Stream, generator
from qrl.simulation.simulator import MOST_VISITS, NEVER, Simulator
from qrl.structure.modify import Structure, dangers_of, with_subgoals
from qrl.structure.shield import Shield

CURVE = np.dtype(
    [
        ("step", np.int64),
        ("value", float),
        ("mean_steps", float),
        ("dangers", np.int64),
        ("regret", float),
        ("seconds", float),  # of CPU time spent learning
    ]
)
CHECKPOINT_RATIO = 1.3


@dataclass(frozen=True)
class Limits:
    steps: int | None = None
    episode_limit: int | None = None
    lengths_throughout: bool = False  # whether every checkpoint gets an episode length, or only the last
    checkpoint_ratio: float = CHECKPOINT_RATIO


@dataclass(frozen=True)
class PhaseRecord:
    name: str
    step: int  # at which it began
    episode: int
    best_value: float | None  # that learning in this phase could reach
    fewer_states: int  # in its model than in the task, not counting terminal ones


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
    later_phases: list[PhaseRecord] = field(default_factory=list)
    # On a live task.
    standard_errors: Floats | None = None  # of each checkpoint's value
    agent: Ints | None = None  # the bytes of its saved file


@dataclass(frozen=True)
class StandIn:
    """A model in which an agent learns in place of the task."""

    mdp: MDP
    lift: Callable[[Floats], Floats]  # from its pairs to the task's


@dataclass(frozen=True)
class Trained:
    """An agent at the end of a run, and the task that it ran in."""

    agent: Agent
    mdp: MDP


def default_budget(pairs: int) -> int:
    return min(max(1000 * pairs, 10**5), 10**8)


def checkpoints(budget: int, ratio: float = CHECKPOINT_RATIO) -> Ints:
    """Step 0, then from step 10 on in equal ratios, and the last step."""
    count = int(np.log(max(budget / 10, 1)) / np.log(ratio)) + 1
    steps = np.unique(np.rint(10 * ratio ** np.arange(count)).astype(np.int64))
    return np.concatenate([[0], steps[steps < budget], [budget]])


class Runner:
    """A task made ready for many runs."""

    def __init__(self, optimum: Optimum, structure: Structure, limits: Limits, shield: Shield | None = None) -> None:
        whole, self.structure, self.limits = optimum.mdp, structure, limits
        self._offered = np.ones(whole.graph.pairs, bool) if shield is None else shield.offered
        self.mdp = whole if shield is None else whole.restricted(shield.offered)
        self.budget = limits.steps or default_budget(whole.graph.pairs)
        self.episode_limit = limits.episode_limit or max(200, 10 * whole.states)
        self.evaluator = Evaluator(self.mdp)
        dangers = dangers_of(whole)[self._offered[whole.graph.pair_of_outcome]]
        self._simulator = Simulator.of(self.mdp, dangers, self.episode_limit)
        self._gaps = None if whole.estimated else optimum.gaps[self._offered]
        self._warm: list[Learner] = []

    def prior(self, learner: Learner, seed: int) -> PriorKnowledge:
        rng = generator(seed, Stream.SUBGOALS)
        structure = with_subgoals(self.structure, self.mdp, learner.subgoals or "modify", rng)
        return prior_knowledge(learner.knowledge, self.mdp, structure)

    def agent(self, learner: Learner, seed: int, after: Trained | None = None) -> Agent:
        rng = generator(seed, Stream.AGENT)
        agent: Agent
        if learner.knowledge == "observations":
            points = points_of(self.mdp)
            agent = TableObserver(learner.observer(ObservationKnowledge.of(self.mdp), rng), self.mdp, points)
        else:
            agent = learner.agent(self.prior(learner, seed), rng)
        if after is not None:
            agent.carry_over(after.agent, Matching.of(after.mdp, self.mdp))
        return agent

    def monitor(self, seed: int) -> Monitor:
        simulator = self._simulator.seeded(generator(seed, Stream.SIMULATOR))
        return Monitor.of(simulator, EpisodeStatistics.empty(self.budget))

    def start(self, learner: Learner, seed: int, after: Trained | None = None) -> Run:
        """The first phase, which for most learners is the whole run."""
        self._warm_up(learner, seed)
        monitor = self.monitor(seed)
        began = time.process_time()
        with blaming_step(seed, lambda: monitor.steps):
            agent = self.agent(learner, seed, after)
            run = Run(seed, np.zeros(0, CURVE), monitor.statistics(), first_policy=agent.policy())
            return self._follow(run, agent, monitor, time.process_time() - began, learner.first_phase_episodes)

    def train(self, learner: Learner, seed: int, after: Trained | None) -> Trained:
        """The same steps as `start`, with no scores."""
        monitor = self.monitor(seed)
        with blaming_step(seed, lambda: monitor.steps):
            agent = self.agent(learner, seed, after)
            monitor.allow(self.budget)
            agent.interact(monitor)
        return Trained(agent, self.mdp)

    def unshielded(self, run: Run) -> Run:
        """With its arrays over all of the task's pairs. One that a shield withheld has the value -inf."""

        def spread(part: Floats | None, withheld: float) -> Floats | None:
            whole = np.full(len(self._offered), withheld)
            whole[self._offered] = withheld if part is None else part
            return None if part is None else whole

        policies = spread(run.first_policy, 0.0), spread(run.policy, 0.0)
        return replace(run, first_policy=policies[0], policy=policies[1], q=spread(run.q, -np.inf))

    def carry_on(self, run: Run, agent: Agent, stand_in: StandIn, phase: str, best_value: float | None) -> Run:
        """A later phase, which spends the rest of the budget."""
        simulator = Simulator.of(stand_in.mdp, episode_limit=self.episode_limit)
        monitor = Monitor.of(simulator.seeded(generator(run.seed, Stream.LATER_SIMULATOR)), run.statistics)
        fewer = int((~self.mdp.graph.terminal).sum() - (~stand_in.mdp.graph.terminal).sum())
        record = PhaseRecord(phase, run.statistics.steps, run.statistics.episodes, best_value, fewer)
        run = replace(run, later_phases=[*run.later_phases, record])
        monitor.allow(monitor.steps)
        agent.interact(monitor)  # which only compiles
        with blaming_step(run.seed, lambda: monitor.steps):
            return self._follow(run, agent, monitor, run.curve["seconds"][-1], stand_in=stand_in)

    def _warm_up(self, learner: Learner, seed: int) -> None:
        """Compiles the learner, so that no run's CPU time includes that."""
        if learner not in self._warm:
            self._warm.append(learner)
            monitor = self.monitor(seed)
            monitor.allow(1)
            with blaming_step(seed, lambda: monitor.steps):
                self.agent(learner, seed).interact(monitor)

    def _follow(
        self,
        run: Run,
        agent: Agent,
        monitor: Monitor,
        seconds: float,
        episodes: int = NEVER,
        stand_in: StandIn | None = None,
    ) -> Run:
        """Extends the run over the checkpoints that remain, or until so many episodes are over."""
        lift = np.asarray if stand_in is None else stand_in.lift
        points, scored = run.curve.tolist(), None
        value = length = np.nan
        regret = 0.0 if stand_in is None and self._gaps is not None else np.nan
        for checkpoint in checkpoints(self.budget, self.limits.checkpoint_ratio)[len(points) :].tolist():
            began = time.process_time()
            regret += self._advance(agent, monitor, checkpoint, episodes, count_regret=not np.isnan(regret))
            policy = lift(agent.policy())
            seconds += time.process_time() - began
            if np.isnan(policy).any():
                raise InputError("the learner's action values are not numbers")
            if monitor.steps < checkpoint:
                break
            if scored is None or not np.array_equal(policy, scored):
                scored, value, length = policy, self.evaluator.start_value(policy), np.nan
            if np.isnan(length) and (checkpoint == self.budget or self.limits.lengths_throughout):
                length = self.mdp.start_value(self.evaluator.episode_lengths(policy))
            points.append((checkpoint, value, length, monitor.statistics().dangers, regret, seconds))

        q = agent.action_values()
        learned: dict[str, Any] = {"policy": policy, "q": None if q is None else lift(q), "groups": agent.groups()}
        return replace(run, curve=np.array(points, CURVE), statistics=monitor.statistics(), **learned)

    def _advance(self, agent: Agent, monitor: Monitor, until: int, episodes: int, count_regret: bool) -> float:
        """Returns the regret of the steps that it took."""
        regret = 0.0
        while monitor.steps < until and monitor.statistics().episodes < episodes:
            monitor.allow(min(until, monitor.steps + MOST_VISITS), episodes)
            agent.interact(monitor)
            if count_regret and self._gaps is not None:
                visits = monitor.simulator.take_visits()
                regret += (visits * np.where(visits > 0, self._gaps, 0)).sum()  # a gap may be infinite
        return regret


@contextmanager
def blaming_step(seed: int, step: Callable[[], int]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"seed {seed}, step {step():,}: {error}") from error.__cause__
