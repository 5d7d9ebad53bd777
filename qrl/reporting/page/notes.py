"""What a reader must know of a task before trusting its results."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qrl.analysis.scoring import SOLVED, TOO_SHORT
from qrl.core.mdp import MDP
from qrl.core.words import counted, listed, number, that_hold
from qrl.environments.live import LiveTask
from qrl.reporting.decision import decision, units_of
from qrl.reporting.figures.canvas.choice import is_one_map
from qrl.reporting.formatting import in_common, score, span, state_list
from qrl.structure.shield import Shield
from qrl.study.learner_results import LearnerResults
from qrl.study.results import TaskResults


class Notes(NamedTuple):
    sentence: str  # on what the task is
    scale: str  # what the scores are measured against
    terminations: str
    cautions: list[str]
    on_learners: list[str]  # further cautions
    is_estimate: bool = True
    decision: str = ""
    merges: str = ""  # the states before and after each
    structure: str = ""  # Modify's findings, where no map shows them


def notes(task: TaskResults) -> Notes:
    if task.live:
        return _live_notes(task, task.live)
    mdp, after = task.mdp, task.settings.get("after")
    facts = [counted(mdp.states, "state")]
    facts += that_hold({f"a discount of {mdp.discount:g}": mdp.criterion == "discounted"})
    facts += that_hold({f"a horizon of {mdp.horizon} {_step(task)}s": mdp.horizon})
    sentence = f"{task.description}. It has {listed(facts)}"
    sentence += f", and learners warm start from {after}." if after and task.learners else "."
    ends, cautions = terminations(mdp, _step(task)), _cautions(task)
    on_learners = ([] if task.shield is None else [_price(task, task.shield)]) + _on_seeds(task.learners)
    return Notes(
        sentence,
        _scale(task),
        ends,
        cautions,
        on_learners,
        bool(mdp.estimated),
        decision(task),
        _merges(task),
        _structure(task),
    )


def _step(task: TaskResults) -> str:
    """Learners take steps, and a decision is made each period."""
    return "step" if task.learners else "period"


def _scale(task: TaskResults) -> str:
    scale, units, steps = task.scale, units_of(task), task.scale.optimal_steps
    text = f"The {'estimated ' if task.mdp.estimated else ''}optimal {units.noun} is "
    text += units.number(scale.optimal, 6) + units.per
    text += f", with episodes of {number(steps)} {_step(task)}s on average" if np.isfinite(steps) else ""
    return f"{text}, and the random policy's is {units.number(scale.random, 6)}."


def _merges(task: TaskResults) -> str:
    sentences, states = [], f"the {task.mdp.states:,} states"
    for learner in (each for each in task.learners if each.merged):
        after = counted(int(learner.clusters), "cluster")
        if learner.merge_kind == "listed":
            sentences.append(f"{learner.name}: the thesis's merging took {states} to {after}, as a median.")
        elif learner.merge_kind == "refined":
            sentences.append(f"{learner.name}: refined merging of {states} ended with {after}, as a median.")
        elif learner.shrunk:
            sentences.append(f"{learner.name}: an exact merge took {states} to {after}, and changed no value.")
        else:
            sentences.append(f"{learner.name}: there was nothing to merge, as no two states behave exactly alike.")
    return " ".join(sentences)


def _structure(task: TaskResults) -> str:
    if is_one_map(mdp := task.mdp) or not task.learners:
        return ""
    found = {"Subgoals": task.structure.ranked_subgoals, "Bad states": np.flatnonzero(task.structure.bad)}
    found = {what: states[(states < mdp.layer_size) & mdp.graph.reachable[states]] for what, states in found.items()}
    return " ".join(f"{what}: {state_list(mdp, own)}.{in_common(mdp, own)}" for what, own in found.items() if len(own))


def terminations(mdp: MDP, step: str = "step") -> str:
    """Says where episodes end, so that a misread table shows."""
    if mdp.untimed is not None:
        untimed = replace(mdp, graph=mdp.untimed, untimed=None, horizon=None, variables=mdp.timeless_variables)
        earlier = f" {terminations(untimed)}" if mdp.untimed.ends.any() else ""
        return f"An episode lasts at most {mdp.horizon:,} {step}s.{earlier}"
    graph = mdp.graph
    ends = graph.ends & graph.reachable[graph.origin]
    if mdp.logged is not None:  # where a log stops, nothing is known to end
        ends &= ~mdp.logged.unlogged[graph.successor]
    if not ends.any():
        return "Episodes never end."
    won, lost = (np.unique(graph.successor[ends & kind]) for kind in (graph.wins, ~graph.wins))
    if not len(won):
        return f"Episodes end in {state_list(mdp, lost)}, and reach no goal."
    text = f"Episodes reach a goal in {state_list(mdp, won)}"
    others, both = np.setdiff1d(lost, won), np.intersect1d(lost, won)
    text += f", and end without one in {state_list(mdp, others)}." if len(others) else "."
    return f"{text} Some ways into {state_list(mdp, both)} count as no goal." if len(both) else text


def _live_notes(task: TaskResults, live: LiveTask) -> Notes:
    scale = f"The random policy's mean return is {number(task.scale.random)}."
    cautions = [
        "No optimum is known, and all figures are estimates from "
        f"up to {live.episodes} episodes for each policy and seed."
        if task.learners
        else f"No optimum is known, and all figures are estimates from {live.episodes} episodes in the simulator."
    ]
    if live.target is None:
        cautions.append(f"{live.no_target}. So nothing is called solved; set target to the mean return that counts.")
    else:
        scale = f"Solved means a mean return of {number(live.target, 6)} or more. {scale}"
        cautions += _on_the_target(task, live.target, live.is_threshold)
    sentence = task.description + (
        f". Learners step its simulator, and plan at discount {live.discount:g}." if task.learners else "."
    )
    ends = f"An episode lasts at most {live.episode_limit:,} {_step(task)}s."
    return Notes(sentence, scale, ends, cautions, _on_luck(task) + _on_seeds(task.learners), decision=decision(task))


def _on_the_target(task: TaskResults, target: float, is_threshold: bool) -> list[str]:
    cautions = []
    if task.scale.random >= target:
        cautions.append("Random actions reach the target too, so solving it says nothing.")
    if is_threshold and (task.settings.get("options") or task.settings.get("reset_options")):
        cautions.append("The target is the environment's reward_threshold, which was set for its default options.")
    return cautions


def _on_luck(task: TaskResults) -> list[str]:
    cautions = []
    for learner in task.learners:
        final = learner.value_intervals.last
        if learner.solved.any() and final.low < task.scale.optimal:
            cautions.append(
                f"{learner.name}: its final mean return is not clearly at the target "
                f"(95% interval {span(final, number)}), so a solved seed may owe that to lucky episodes."
            )
    return cautions


def _cautions(task: TaskResults) -> list[str]:
    solution, cautions = task.table.solution, that_hold({TOO_SHORT: task.scale.too_short})
    if task.mdp.estimated:
        cautions.append(f"{task.mdp.estimated}, so the optimum and all scores are estimates.")
    if solution.advice is not None:
        cautions.append("That optimum flatters itself, as it picks the actions that were lucky. It is not the advice.")
    cautions += [*task.mdp.remarks, *_on_the_criterion(task)]
    for real in task.real_returns:
        cautions.append(f"In the real simulator the planned policy averages {number(real)} an episode.")
    return cautions


def _on_the_criterion(task: TaskResults) -> list[str]:
    mdp, ends = task.mdp, (task.mdp.graph.ends & task.mdp.graph.reachable[task.mdp.graph.origin]).any()
    if mdp.criterion == "average":
        ended = "Episodes can end, and one that has ended counts as 0 a period for ever. For the sum over an episode, "
        return that_hold({f"{ended}remove criterion: average.": ends})
    summed = f"This task never ends, so its figures are discounted sums. For the {units_of(task).noun} a period, set "
    is_unsaid = task.references and task.settings.get("discount") is None and task.settings.get("criterion") is None
    return that_hold({f"{summed}criterion: average.": is_unsaid and not ends})


def _price(task: TaskResults, shield: Shield) -> str:
    if shield.offered.all():
        return "The shield withholds nothing, since the task has no danger."
    best, units = task.scale.score_of(shield.value), units_of(task)
    text = (
        f"The shield withholds {(~shield.offered).sum():,} of the {len(shield.offered):,} state-action pairs. The best "
        f"shielded {units.noun} is {units.number(shield.value, 6)}, beside an optimum of "
        f"{units.number(task.scale.optimal, 6)}"
    )
    if not task.scale.has_scores or best == 1:
        return f"{text}."
    return f"{text}: a score of {score(best)}" + ("." if best >= SOLVED else ", so no shielded learner can solve it.")


def _on_seeds(learners: list[LearnerResults]) -> list[str]:
    cautions = []
    for learner in learners:
        runs = [run.statistics for run in learner.runs]
        counts = {"never saw a reward; they stay in the statistics": sum(not run.rewarded for run in runs)}
        if learner.has_goal:
            goalless = sum(run.rewarded and not run.wins for run in runs)
            counts["never reached a goal while training, though the policy that is scored may"] = goalless
        if learner.merges:
            counts["ran out of steps before the merge"] = len(runs) - len(learner.merged)
        if learner.merges and learner.merge_kind != "exact":
            counts["kept every state apart in the merge"] = len(learner.merged) - len(learner.shrunk)
        cautions += [f"{learner.name}: {seeds} of {len(runs)} seeds {what}." for what, seeds in counts.items() if seeds]
    return cautions
