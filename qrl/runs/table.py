"""Runs on a table, where the policy's value and the regret are exact.

regret = Σ_t V*(s_t) - Q*(s_t, a_t)
"""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qrl.abstraction.merged import ExactMerge, Merged
from qrl.agents.base import Agent
from qrl.agents.common.matching import Matching
from qrl.agents.learner import Learner
from qrl.agents.prior import ObservationKnowledge, PriorKnowledge, prior_knowledge
from qrl.core.arrays import Floats
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.core.policy import TabularPolicy
from qrl.planning.optimum import Optimum
from qrl.runs.evaluators import ExactEvaluator
from qrl.runs.run import CURVE, Limits, Run, Training, blaming_step
from qrl.runs.stepping import Stepper
from qrl.simulation.monitor import EpisodeStatistics, Monitor
from qrl.simulation.rng import Stream, generator
from qrl.simulation.simulator import MOST_VISITS, NEVER, Simulator
from qrl.structure.modify import Structure, dangers_of, structure_of, with_subgoals
from qrl.structure.shield import Shield


class Trained(NamedTuple):
    """An agent at the end of a run, and the task that it ran in."""

    agent: Agent
    mdp: MDP


def default_budget(pairs: int) -> int:
    return min(max(1000 * pairs, 10**5), 10**8)


@dataclass
class TableTraining(Training):
    stepper: Stepper
    agent: Agent
    monitor: Monitor
    gaps: Floats | None = None  # V* - Q*, if regret is counted
    episodes: int = NEVER  # after which it stops for a merge
    merged: Merged | None = None  # if it learns in that model
    probabilities: Floats | None = None  # of its policy

    def advance(self, until: int) -> bool:
        monitor, regret = self.monitor, 0.0
        while monitor.steps < until and monitor.statistics().episodes < self.episodes:
            monitor.allow(min(until, monitor.steps + MOST_VISITS), self.episodes)
            self.stepper.interact(self.agent, monitor)
            if self.gaps is not None:
                visits = monitor.simulator.take_visits()
                regret += (visits * np.where(visits > 0, self.gaps, 0)).sum()  # a gap may be infinite
        self.steps, self.dangers, self.regret = monitor.steps, monitor.statistics().dangers, self.regret + regret
        probabilities = self.stepper.policy(self.agent)
        probabilities = self.merged.lift_policy(probabilities) if self.merged else probabilities
        if np.isnan(probabilities).any():
            raise InputError("the learner's action values are not numbers")
        changed = self.probabilities is None or not np.array_equal(probabilities, self.probabilities)
        self.probabilities, self.policy = probabilities, TabularPolicy(self.stepper.mdp, probabilities)
        return changed


class TableRunner:
    """A task made ready for many runs."""

    def __init__(self, optimum: Optimum, structure: Structure, limits: Limits, shield: Shield | None = None) -> None:
        whole, self.structure = optimum.mdp, structure
        self._offered = np.ones(whole.graph.pairs, bool) if shield is None else shield.offered
        self.mdp = whole if shield is None else whole.restricted(shield.offered)
        self.budget = limits.steps or default_budget(whole.graph.pairs)
        self.episode_limit = limits.episode_limit or max(200, 10 * whole.states)
        self.limits, self.stepper = replace(limits, steps=self.budget), Stepper(self.mdp)
        self.evaluator = ExactEvaluator(self.mdp)
        dangers = dangers_of(whole)[self._offered[whole.graph.pair_of_outcome]]
        self._simulator = Simulator.of(self.mdp, dangers, self.episode_limit)
        self.gaps = None if whole.estimated else optimum.gaps[self._offered]
        self._warm: list[Learner] = []

    def prior(self, learner: Learner, seed: int) -> PriorKnowledge:
        rng = generator(seed, Stream.SUBGOALS)
        structure = with_subgoals(self.structure, self.mdp, learner.subgoals or "modify", rng)
        return prior_knowledge(learner.knowledge, self.mdp, structure)

    def agent(self, learner: Learner, seed: int, after: Trained | None = None) -> Agent:
        by_variables = learner.knowledge == "observations"
        prior = ObservationKnowledge.of(self.mdp) if by_variables else self.prior(learner, seed)
        agent = learner.agent(prior, generator(seed, Stream.AGENT))
        if after is not None:
            agent.warm_start(after.agent, Matching.of(after.mdp, self.mdp, by_variables))
        return agent

    def monitor(self, seed: int) -> Monitor:
        simulator = self._simulator.seeded(generator(seed, Stream.SIMULATOR))
        return Monitor.of(simulator, EpisodeStatistics.empty(self.budget))

    def start(self, learner: Learner, seed: int, after: Trained | None = None) -> Run:
        """Runs to the end of the budget, or until the learner's merge."""
        if learner not in self._warm:  # compiles it, so that no run's CPU time includes that
            self._warm.append(learner)
            self.train(learner, seed, None, steps=1)
        monitor, began, until = self.monitor(seed), time.process_time(), learner.merge_episode
        with blaming_step(seed, lambda: monitor.steps):
            agent = self.agent(learner, seed, after)
            run = Run(seed, np.zeros(0, CURVE), monitor.statistics(), first_policy=self.stepper.policy(agent))
            training = TableTraining(self.stepper, agent, monitor, self.gaps, NEVER if until is None else until)
            training.regret = np.nan if self.gaps is None else 0.0
            return self._follow(run, training, time.process_time() - began)

    def train(self, learner: Learner, seed: int, after: Trained | None, steps: int | None = None) -> Trained:
        """Takes the same steps as `start`, and evaluates nothing."""
        monitor = self.monitor(seed)
        monitor.allow(steps or self.budget)
        with blaming_step(seed, lambda: monitor.steps):
            self.stepper.interact(agent := self.agent(learner, seed, after), monitor)
        return Trained(agent, self.mdp)

    def learn_on(self, run: Run, training: TableTraining) -> Run:
        """Spends the rest of the budget in a model that stands in for the task."""
        training.monitor.allow(training.monitor.steps)
        self.stepper.interact(training.agent, training.monitor)  # which only compiles
        with blaming_step(run.seed, lambda: training.monitor.steps):
            run = self._follow(run, training, run.curve["seconds"][-1])
        assert training.merged is not None
        return replace(run, groups=training.merged.cluster, clusters=int(training.merged.cluster.max() + 1))

    @cached_property
    def exact_merge(self) -> ExactMerge:
        return ExactMerge.of(self.mdp)

    @cached_property
    def exact_structure(self) -> Structure:
        return structure_of(self.exact_merge.mdp)

    def unshielded(self, run: Run) -> Run:
        """Spreads the run's arrays over all of the task's pairs. One that a shield withheld has the value -inf."""

        def spread(part: Floats | None, withheld: float) -> Floats | None:
            whole = np.full(len(self._offered), withheld)
            whole[self._offered] = withheld if part is None else part
            return None if part is None else whole

        policies = spread(run.first_policy, 0.0), spread(run.policy, 0.0)
        return replace(run, first_policy=policies[0], policy=policies[1], q=spread(run.q, -np.inf))

    def _follow(self, run: Run, training: TableTraining, seconds: float) -> Run:
        curve, agent = training.follow(self.evaluator, self.limits, run.curve, seconds), training.agent
        run = replace(run, curve=curve, statistics=training.monitor.statistics(), groups=self.stepper.groups(agent))
        q = self.stepper.pair_values(agent)
        q = training.merged.lift(q) if training.merged and q is not None else q
        return replace(run, policy=training.probabilities, q=q, regret=training.regret)
