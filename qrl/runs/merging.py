"""The thesis's QLearningWithQualityAndManualReward, from the merge on.

STEP 1  Modify, and the manual reward        `structure.modify`
STEP 2  episodes in the primary environment  `TableRunner.start`, until `merge.episode`
STEP 3  categorise, cluster, fill in the new `merge_states`
STEP 4  episodes in the new environment      `learn_merged`
"""

from dataclasses import dataclass, replace

import numpy as np

from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import Merged
from qrl.agents.common.q_table import QTableAgent
from qrl.agents.learner import Learner
from qrl.agents.prior import GraphKnowledge, prior_knowledge
from qrl.agents.thesis.temporal_difference import TemporalDifference
from qrl.core.arrays import Floats, Ints
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.planning.solve import solve
from qrl.runs.run import MergeRecord, Run
from qrl.runs.table import TableRunner, Trained
from qrl.simulation.rng import Stream, generator


@dataclass(frozen=True)
class NewEnvironment:
    seed: int
    category: Ints  # of each original state
    cluster: Ints
    mdp: MDP  # newNext, newReward and the new goal
    q: Floats  # newQ
    manual_reward: Floats | None


def merge_states(runner: TableRunner, learner: TemporalDifference, primary: Run) -> NewEnvironment:
    prior, merge = runner.prior(learner, primary.seed), learner.merge
    assert isinstance(prior, GraphKnowledge) and merge is not None and primary.q is not None
    category = categories(prior.graph, alone=prior.structure.subgoal)
    clusters = cluster(prior.graph, category, primary.q, merge.clustering, merge.clusters, primary.seed)
    merged, manual = Merged(runner.mdp, clusters), learner.manual(prior)
    new_manual = None if manual is None else merged.mean(manual)
    return NewEnvironment(primary.seed, category, clusters, merged.mdp, merged.mean(primary.q), new_manual)


def learn_merged(runner: TableRunner, learner: TemporalDifference, primary: Run, new: NewEnvironment) -> Run:
    """The run is scored by its policy, lifted to the task."""
    if primary.statistics.steps == runner.budget:
        return primary
    statistics, lift, graph = primary.statistics, Merged(runner.mdp, new.cluster).lift, new.mdp.graph
    table = learner.table(
        graph.first_pair, new.q.copy(), generator(primary.seed, Stream.LATER_AGENT), statistics.episodes
    )
    agent = learner.learning_on(prior_knowledge("nothing", new.mdp, runner.structure), table, new.manual_reward)
    fewer = int((~runner.mdp.graph.terminal).sum() - (~graph.terminal).sum())
    record = MergeRecord(statistics.steps, statistics.episodes, _best_lifted(runner, new), fewer)
    run = runner.learn_on(primary, record, agent, new.mdp, lift)
    return replace(run, groups=new.cluster)


def train(runner: TableRunner, learner: Learner, seed: int, after: Trained | None) -> Trained:
    """Trains through both phases. Each state ends with its cluster's action values."""
    agent, primary = runner.agent(learner, seed), runner.start(learner, seed, after)
    assert isinstance(learner, TemporalDifference) and isinstance(agent, QTableAgent)
    agent.set_values(np.asarray(learn_merged(runner, learner, primary, merge_states(runner, learner, primary)).q))
    return Trained(agent, runner.mdp)


def _best_lifted(runner: TableRunner, new: NewEnvironment) -> float | None:
    """Returns what solving the merged model exactly would earn in the task."""
    try:
        best = solve(new.mdp).best
    except InputError:  # at discount 1, merging can close a loop that pays
        return None
    return runner.evaluator.equations.start_value(Merged(runner.mdp, new.cluster).lift(new.mdp.graph.evenly(best)))
