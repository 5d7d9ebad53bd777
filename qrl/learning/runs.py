"""Running a learner on a task, and scoring its policy exactly at checkpoints."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qrl.arrays import Bools, Floats, Ints
from qrl.errors import InputError
from qrl.learning.base import Agent, Briefing, Learner, brief
from qrl.learning.luck import Stream, generator
from qrl.learning.world import (
    NEVER,
    Diary,
    Dynamics,
    World,
    allow,
    episodes_done,
    new_world,
    read_diary,
    steps_taken,
)
from qrl.mdp import MDP
from qrl.planning.evaluation import Evaluator
from qrl.structure.modify import Structure, dangers, with_subgoals

CURVE = np.dtype(
    [("step", np.int64), ("value", float), ("mean_steps", float), ("hazards", np.int64), ("seconds", float)]
)
_CHECKPOINT_RATIO = 1.3


@dataclass(frozen=True)
class Run:
    seed: int
    curve: np.ndarray  # a CURVE record for each checkpoint; seconds are CPU time spent learning so far
    diary: Diary
    packed_policies: Ints  # a bit for each pair: whether it is greedy at step 0, and at the end
    q: Floats | None  # at the end; batches keep it only where something needs it
    groups: Ints | None = None
    merged_at: int | None = None  # the step
    merged_value: float | None = None  # of the merged model's exact solution, in the original task

    def policy(self, mdp: MDP, final: bool = True) -> Bools:
        return np.unpackbits(self.packed_policies[int(final)], count=mdp.graph.pairs).astype(bool)


def default_budget(pairs: int) -> int:
    return min(max(1000 * pairs, 10**5), 10**8)


def checkpoints(budget: int) -> Ints:
    """Step 0, then from step 10 on in equal ratios, and the last step."""
    count = int(np.log(max(budget / 10, 1)) / np.log(_CHECKPOINT_RATIO)) + 1
    steps = np.rint(10 * _CHECKPOINT_RATIO ** np.arange(count)).astype(np.int64)
    return np.concatenate([[0], steps[steps < budget], [budget]])


@contextmanager
def _blaming_step(seed: int, world: World) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"seed {seed}, step {steps_taken(world):,}: {error}") from error.__cause__


class Arena:
    """A task made ready for many runs."""

    def __init__(self, mdp: MDP, structure: Structure, steps: int | None = None, episode_limit: int | None = None):
        self.mdp, self.structure = mdp, structure
        self.budget = steps or default_budget(mdp.graph.pairs)
        self.episode_limit = episode_limit or max(200, 10 * mdp.states)
        self.evaluator = Evaluator(mdp)

    def briefing(self, learner: Learner, seed: int) -> Briefing:
        rng = generator(seed, Stream.SUBGOALS)
        structure = with_subgoals(self.structure, self.mdp, learner.subgoals or "modify", rng)
        return brief(learner.knowledge, self.mdp, structure)

    def world(self, seed: int) -> World:
        return new_world(self._dynamics, self.budget, self.episode_limit, generator(seed, Stream.WORLD))

    def run(self, learner: Learner, seed: int, episodes: int = NEVER) -> Run:
        """Learns until the budget is spent, or until so many episodes are over."""
        briefing, world = self.briefing(learner, seed), self.world(seed)
        began = time.process_time()
        with _blaming_step(seed, world):
            agent = learner.agent(briefing, generator(seed, Stream.LEARNER))
            policy = np.packbits(self.mdp.graph.greedy(agent.action_values()))
        unstarted = Run(seed, np.zeros(0, CURVE), read_diary(world), np.array([policy, policy]), None)
        return self.follow(agent, world, unstarted, episodes, time.process_time() - began)

    def warm_up(self, learner: Learner) -> None:
        """Compiles the learner, so that no run's CPU time includes that."""
        world = self.world(0)
        allow(world, 1)
        with _blaming_step(0, world):
            learner.agent(self.briefing(learner, 0), generator(0, Stream.LEARNER)).learn(world)

    def follow(
        self,
        agent: Agent,
        world: World,
        run: Run,
        episodes: int = NEVER,
        seconds: float = 0.0,
        lift: Callable[[Floats], Floats] = np.asarray,
    ) -> Run:
        """Extends `run` over the checkpoints that remain. `lift` maps the agent's pairs to the task's."""
        graph, points = self.mdp.graph, run.curve.tolist()
        greedy, value, length = np.zeros(0, bool), np.nan, np.nan
        for checkpoint in checkpoints(self.budget)[len(points) :]:
            began = time.process_time()
            allow(world, checkpoint, episodes)
            with _blaming_step(run.seed, world):
                agent.learn(world)
                q = lift(agent.action_values())
            seconds += time.process_time() - began
            if np.isnan(q).any():
                raise InputError(f"the learner's action values are not numbers at step {checkpoint:,}")

            scored, greedy = greedy, graph.greedy(q)
            if steps_taken(world) == checkpoint:
                if not np.array_equal(greedy, scored):
                    value, length = self.evaluator.start_value(graph.evenly(greedy)), np.nan
                if np.isnan(length) and (checkpoint == self.budget or self.mdp.source.get("kind") == "pursuit"):
                    length = self.mdp.start_value(self.evaluator.episode_lengths(graph.evenly(greedy)))
                points.append((checkpoint, value, length, read_diary(world).hazards, seconds))
            if episodes_done(world) >= episodes:
                break
        policies = np.array([run.packed_policies[0], np.packbits(greedy)])
        return Run(run.seed, np.array(points, CURVE), read_diary(world), policies, q, agent.groups())

    @cached_property
    def _dynamics(self) -> Dynamics:
        return Dynamics.of(self.mdp, dangers(self.mdp.graph))
