"""Steps 3 and 4 of the thesis: merge the states that primary learning found alike, and learn on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from qrl.abstraction.categories import categories
from qrl.abstraction.clusters import cluster
from qrl.abstraction.merged import Merged
from qrl.arrays import Bools, Floats, Ints
from qrl.errors import InputError
from qrl.learning.base import GraphBriefing, Learner
from qrl.learning.luck import Stream, generator
from qrl.learning.runs import Arena, Run
from qrl.learning.temporal_difference import Merge, TemporalDifference
from qrl.learning.world import NEVER, Dynamics, new_world
from qrl.mdp import MDP
from qrl.planning.value_iteration import value_iteration


@dataclass(frozen=True)
class NewEnvironment:
    category: Ints  # of each original state
    cluster: Ints
    mdp: MDP  # newNext, newReward and the new goal
    q: Floats  # newQ
    manual_reward: Floats | None


def merge_of(learner: Learner) -> Merge | None:
    return learner.merge if isinstance(learner, TemporalDifference) else None


def learn_primary(arena: Arena, learner: Learner, seed: int) -> Run:
    """The whole run of a learner that does not merge."""
    merge = merge_of(learner)
    return arena.run(learner, seed, NEVER if merge is None else merge.episode)


def merge_states(arena: Arena, learner: Learner, primary: Run) -> NewEnvironment:
    assert isinstance(learner, TemporalDifference) and learner.merge is not None and primary.q is not None
    briefing = arena.briefing(learner, primary.seed)
    assert isinstance(briefing, GraphBriefing)
    category = categories(briefing.graph, alone=briefing.structure.subgoal)
    merge, manual = learner.merge, learner.manual(briefing)
    clusters = cluster(briefing.graph, category, primary.q, merge.clustering, merge.clusters, primary.seed)
    merged = Merged(arena.mdp, clusters)
    new_manual = None if manual is None else merged.mean(manual)
    return NewEnvironment(category, clusters, merged.mdp, merged.mean(primary.q), new_manual)


def learn_merged(arena: Arena, learner: Learner, primary: Run, new: NewEnvironment) -> Run:
    """Spends the rest of the budget in the merged model, scored by the policy lifted to the task."""
    assert isinstance(learner, TemporalDifference)
    if primary.diary.steps == arena.budget:
        return primary
    seed, small, lift = primary.seed, new.mdp, Merged(arena.mdp, new.cluster).lift
    rng = generator(seed, Stream.MERGED_LEARNER)
    agent = learner.continuing(small.graph.first_pair, small.discount, new.q.copy(), new.manual_reward, rng)
    dynamics = Dynamics.of(small, hazards=np.zeros(len(small.reward), bool))
    rng = generator(seed, Stream.MERGED_WORLD)
    world = new_world(dynamics, arena.budget, arena.episode_limit, rng, primary.diary)
    run = arena.follow(agent, world, primary, seconds=primary.curve["seconds"][-1], lift=lift)
    best = _best_lifted(arena, small, lift)
    return replace(run, groups=new.cluster, merged_at=primary.diary.steps, merged_value=best)


def learn_whole(arena: Arena, learner: Learner, seed: int) -> Run:
    primary = learn_primary(arena, learner, seed)
    if merge_of(learner) is None:
        return primary
    return learn_merged(arena, learner, primary, merge_states(arena, learner, primary))


def _best_lifted(arena: Arena, small: MDP, lift: Callable[[Bools], Bools]) -> float | None:
    """What solving the merged model exactly would earn in the task."""
    try:
        best = value_iteration(small).best
    except InputError:  # at discount 1, merging can close a loop that pays
        return None
    return arena.evaluator.start_value(arena.mdp.graph.evenly(lift(best)))
