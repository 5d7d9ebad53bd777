"""The thesis's QLearningWithQualityAndManualReward, from the merge on.

STEP 1  Modify, and the manual reward        `structure.modify`
STEP 2  episodes in the primary environment  `TableRunner.start`, until `merge.episode`
STEP 3  categorise, cluster, fill in the new `merge_states`
STEP 4  episodes in the new environment      `learn_merged`

An exact merge takes the same steps, and with `refine` the last one splits the clusters again.
"""

from dataclasses import dataclass, replace

import numpy as np

from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import ExactMerge, Merged
from qrl.agents.common.q_table import QTableAgent
from qrl.agents.learner import Learner
from qrl.agents.merge import Mergeable
from qrl.agents.prior import GraphKnowledge, PriorKnowledge, prior_knowledge
from qrl.agents.thesis.temporal_difference import TemporalDifference
from qrl.core.arrays import Floats, Ints, mask
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.planning.solve import solve
from qrl.runs.refining import RefiningTraining
from qrl.runs.run import MergeRecord, Run
from qrl.runs.table import TableRunner, TableTraining, Trained
from qrl.simulation.monitor import EpisodeStatistics, Monitor
from qrl.simulation.rng import Stream, generator
from qrl.simulation.simulator import Simulator
from qrl.structure.modify import dangers_of


@dataclass(frozen=True)
class NewEnvironment:
    seed: int
    category: Ints  # of each original state
    cluster: Ints
    mdp: MDP  # newNext, newReward and the new goal
    q: Floats | None  # newQ
    manual_reward: Floats | None
    like: Ints | None = None  # of an exact merge: for each original pair, the one that stands for it

    def merged(self, original: MDP) -> Merged:
        return Merged(original, self.cluster) if self.like is None else ExactMerge(original, self.cluster, self.like)


def merge_states(runner: TableRunner, learner: Mergeable, primary: Run) -> NewEnvironment:
    prior, merge, like = runner.prior(learner, primary.seed), learner.merge, None
    assert merge is not None and primary.q is not None
    if merge.clustering == "exact":
        merged: Merged = runner.exact_merge
        category, like = merged.cluster, runner.exact_merge.like
    else:
        assert isinstance(prior, GraphKnowledge)
        category = categories(prior.graph, alone=prior.structure.subgoal)
        merged = Merged(
            runner.mdp, cluster(prior.graph, category, primary.q, merge.clustering, merge.clusters, primary.seed)
        )
    q = merged.mean(primary.q) if learner.carries_values else None
    manual = None if (own := _manual(learner, prior)) is None else merged.mean(own)
    return NewEnvironment(primary.seed, category, merged.cluster, merged.mdp, q, manual, like)


def learn_merged(runner: TableRunner, learner: Mergeable, primary: Run, new: NewEnvironment) -> Run:
    """The run is scored by its policy, lifted to the task."""
    if (statistics := primary.statistics).steps == runner.budget:
        return primary
    merged, is_exact = new.merged(runner.mdp), new.like is not None
    rng, draws = (generator(primary.seed, stream) for stream in (Stream.LATER_AGENT, Stream.LATER_SIMULATOR))
    fewer = int((~runner.mdp.graph.terminal).sum() - (~new.mdp.graph.terminal).sum())
    run = replace(
        primary, merge=MergeRecord(statistics.steps, statistics.episodes, _best_lifted(runner, new, merged), fewer)
    )

    def monitor_in(model: MDP, past: EpisodeStatistics) -> Monitor:
        simulator = Simulator.of(model, dangers_of(model) if is_exact else None, runner.episode_limit)
        return Monitor.of(simulator.seeded(draws), past)

    def agent_in(model: MDP, q: Floats, manual: Floats | None, episodes: int) -> QTableAgent:
        assert isinstance(learner, TemporalDifference)
        table = learner.table(model.graph.first_pair, q.copy(), rng, episodes)
        return learner.learning_on(prior_knowledge("nothing", model, runner.structure), table, manual)

    monitor = monitor_in(new.mdp, statistics)
    if new.q is None:
        agent = learner.agent(_merged_prior(runner, learner, new, primary.seed), rng)
    else:
        agent = agent_in(new.mdp, new.q, new.manual_reward, statistics.episodes)
        if learner.merge is not None and learner.merge.refine:
            manual = _manual(learner, runner.prior(learner, primary.seed))
            refining = RefiningTraining(
                runner.stepper, agent, monitor, merged=merged, manual=manual, agent_in=agent_in, monitor_in=monitor_in
            )
            return runner.learn_on(run, refining)
    training = TableTraining(runner.stepper, agent, monitor, merged=merged)
    if is_exact and runner.gaps is not None:  # its steps are as good as the task's own
        training.gaps, training.regret = merged.mean(runner.gaps), primary.regret
    return runner.learn_on(run, training)


def train(runner: TableRunner, learner: Learner, seed: int, after: Trained | None) -> Trained:
    """Trains through both phases. Each state ends with its cluster's action values."""
    if not isinstance(learner, TemporalDifference):
        raise InputError("after: of the learners that merge, only q_learning and sarsa can warm start")
    agent, primary = runner.agent(learner, seed), runner.start(learner, seed, after)
    assert isinstance(agent, QTableAgent)
    agent.set_values(np.asarray(learn_merged(runner, learner, primary, merge_states(runner, learner, primary)).q))
    return Trained(agent, runner.mdp)


def _manual(learner: Learner, prior: PriorKnowledge) -> Floats | None:
    return learner.manual(prior) if isinstance(learner, TemporalDifference) else None


def _merged_prior(runner: TableRunner, learner: Learner, new: NewEnvironment, seed: int) -> PriorKnowledge:
    """Modify looks at the merged graph. Subgoals that are listed or drawn stay the task's own."""
    structure = runner.structure if learner.knowledge == "nothing" else runner.exact_structure
    if learner.subgoals not in (None, "modify") and isinstance(own := runner.prior(learner, seed), GraphKnowledge):
        structure = replace(structure, subgoal=mask(new.cluster[own.structure.subgoal], new.mdp.states))
    return prior_knowledge(learner.knowledge, new.mdp, structure)


def _best_lifted(runner: TableRunner, new: NewEnvironment, merged: Merged) -> float | None:
    """Returns what solving the merged model exactly would earn in the task, unless the merge is exact."""
    if new.like is not None:
        return None
    try:
        best = solve(new.mdp).best
    except InputError:  # at discount 1, merging can close a loop that pays
        return None
    return runner.evaluator.equations.start_value(merged.lift(new.mdp.graph.evenly(best)))
