"""The thesis's QLearningWithQualityAndManualReward, from the merge on.

STEP 1  Modify, and the manual reward        `structure.modify`
STEP 2  episodes in the primary environment  `Runner.start`, until `merge.episode`
STEP 3  categorise, cluster, fill in the new `merge_states`
STEP 4  episodes in the new environment      `learn_merged`
"""

from dataclasses import dataclass, replace

import numpy as np

from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import Merged
from qrl.arrays import Floats, Ints
from qrl.errors import InputError
from qrl.learning.base import Learner
from qrl.learning.prior import GraphKnowledge
from qrl.learning.q_table import TableAgent
from qrl.learning.runner import Run, Runner, StandIn, Trained
from qrl.learning.temporal_difference import MERGE, TemporalDifference
from qrl.mdp import MDP
from qrl.planning.solve import solve
from qrl.simulation.rng import Stream, generator


@dataclass(frozen=True)
class NewEnvironment:
    seed: int
    category: Ints  # of each original state
    cluster: Ints
    mdp: MDP  # newNext, newReward and the new goal
    q: Floats  # newQ
    manual_reward: Floats | None


def merge_states(runner: Runner, learner: TemporalDifference, primary: Run) -> NewEnvironment:
    prior, merge = runner.prior(learner, primary.seed), learner.merge
    assert isinstance(prior, GraphKnowledge) and merge is not None and primary.q is not None
    category = categories(prior.graph, alone=prior.structure.subgoal)
    clusters = cluster(prior.graph, category, primary.q, merge.clustering, merge.clusters, primary.seed)
    merged, manual = Merged(runner.mdp, clusters), learner.manual(prior)
    new_manual = None if manual is None else merged.mean(manual)
    return NewEnvironment(primary.seed, category, clusters, merged.mdp, merged.mean(primary.q), new_manual)


def learn_merged(runner: Runner, learner: TemporalDifference, primary: Run, new: NewEnvironment) -> Run:
    """Scored by the policy lifted to the task."""
    if primary.statistics.steps == runner.budget:
        return primary
    stand_in, rng = StandIn(new.mdp, Merged(runner.mdp, new.cluster).lift), generator(primary.seed, Stream.LATER_AGENT)
    table = learner.table(new.mdp.graph.first_pair, new.q.copy(), rng, primary.statistics.episodes)
    agent = learner.learning_on(table, new.mdp.discount, new.manual_reward)
    run = runner.carry_on(primary, agent, stand_in, MERGE.name, _best_lifted(runner, stand_in))
    return replace(run, groups=new.cluster)


def train(runner: Runner, learner: Learner, seed: int, after: Trained | None) -> Trained:
    """Through both phases. Each state ends with its cluster's action values."""
    agent, primary = runner.agent(learner, seed), runner.start(learner, seed, after)
    assert isinstance(learner, TemporalDifference) and isinstance(agent, TableAgent)
    agent.set_values(np.asarray(learn_merged(runner, learner, primary, merge_states(runner, learner, primary)).q))
    return Trained(agent, runner.mdp)


def _best_lifted(runner: Runner, stand_in: StandIn) -> float | None:
    """What solving the merged model exactly would earn in the task."""
    try:
        best = solve(stand_in.mdp).best
    except InputError:  # at discount 1, merging can close a loop that pays
        return None
    return runner.evaluator.start_value(stand_in.lift(stand_in.mdp.graph.evenly(best)))
