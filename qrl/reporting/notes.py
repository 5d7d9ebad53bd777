"""What a reader must know of a task before trusting its results."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qrl.analysis.held_out import HeldOut
from qrl.analysis.scoring import SOLVED, TOO_SHORT
from qrl.analysis.statistics import median
from qrl.mdp import MDP
from qrl.reporting.formatting import number, score, state_list
from qrl.structure.shield import Shield
from qrl.study.results import Entry, LiveResults, Results, TaskResults


class Notes(NamedTuple):
    scale: str  # what the scores are measured against
    endings: str
    cautions: list[str]


def notes(task: Results) -> Notes:
    if isinstance(task, LiveResults):
        return _live_notes(task)
    steps, optimum = task.scale.optimal_steps, "estimated optimal" if task.mdp.estimated else "optimal"
    scale = f"The {optimum} value is {number(task.scale.optimal, 6)}"
    scale += f", with episodes of {number(steps)} steps on average" * bool(np.isfinite(steps))
    scale += f", and the random policy's is {number(task.scale.random, 6)}."
    return Notes(scale, endings(task.mdp), _cautions(task) + _on_seeds(task.entries))


def endings(mdp: MDP) -> str:
    """Where episodes end, so that a misread table shows."""
    if mdp.untimed is not None:
        variables = {name: own for name, own in mdp.variables.items() if name != "time"}
        untimed = replace(mdp, graph=mdp.untimed, untimed=None, variables=variables)
        earlier = f" {endings(untimed)}" if mdp.untimed.ends.any() else ""
        return f"An episode lasts at most {mdp.horizon:,} steps.{earlier}"
    graph = mdp.graph
    ends = graph.ends & graph.reachable[graph.origin]
    if not ends.any():
        return "Episodes never end."
    won, lost = (np.unique(graph.successor[ends & kind]) for kind in (graph.wins, ~graph.wins))
    if not len(won):
        return f"Episodes end in {state_list(mdp, lost)}, and reach no goal."
    text, others, both = (
        f"Episodes reach a goal in {state_list(mdp, won)}",
        np.setdiff1d(lost, won),
        np.intersect1d(lost, won),
    )
    text += f", and end without one in {state_list(mdp, others)}." if len(others) else "."
    return f"{text} Some ways into {state_list(mdp, both)} count as no goal." if len(both) else text


def _live_notes(task: LiveResults) -> Notes:
    live = task.problem.task
    scale = f"The random policy's mean return is {number(task.scale.random)}."
    cautions = [
        "Learners stepped the live simulator. No optimum is known, and all figures are estimates from "
        f"{live.episodes} episodes for each policy."
    ]
    if live.target is None:
        cautions.append("The environment has no reward_threshold. Set target to the mean return that counts as solved.")
    else:
        scale = f"Solved means a mean return of {number(live.target, 6)} or more. {scale}"
    return Notes(scale, f"An episode lasts at most {live.episode_limit:,} steps.", cautions + _on_seeds(task.entries))


def _cautions(task: TaskResults) -> list[str]:
    solution, cautions = task.problem.solution, [TOO_SHORT] * task.scale.too_short
    if task.shield is not None:
        cautions.append(_price(task, task.shield))
    if task.mdp.estimated:
        cautions.append(f"{task.mdp.estimated}, so the optimum and all scores are estimates.")
    if solution.held_out is not None:
        cautions += _on_the_log(task, solution.held_out)
    cautions += task.mdp.remarks
    if solution.real_return is not None:
        cautions.append(f"In the real simulator the planned policy averages {number(solution.real_return)} an episode.")
    return cautions


def _on_the_log(task: TaskResults, held_out: HeldOut) -> list[str]:
    graph = task.mdp.graph
    counts = graph.best_value(task.optimum.best * np.asarray(task.mdp.tries, float))[~graph.terminal]
    rests = f"Logged steps behind a recommended action: median {median(counts):,.0f}, and least {counts.min():,.0f}."
    if np.isnan(held_out.plan):
        return [rests, "Half of the log has no optimum at this discount, so no plan could be tried on held-out steps."]
    return [
        "The optimum of a counted model flatters itself. A plan made from half of the steps is worth "
        f"{number(held_out.plan)} on the held-out half, where the logged behaviour is worth "
        f"{number(held_out.behaviour)}.",
        rests,
    ]


def _price(task: TaskResults, shield: Shield) -> str:
    if shield.offered.all():
        return "The shield withholds nothing, since the task has no danger."
    best = float(task.scale.score(np.array(shield.value)))
    text = (
        f"The shield withholds {(~shield.offered).sum():,} of the {len(shield.offered):,} state-action pairs. The best "
        f"shielded value is {number(shield.value, 6)}, beside an optimum of {number(task.scale.optimal, 6)}"
    )
    if not task.scale.has_scores or best == 1:
        return f"{text}."
    return f"{text}: a score of {score(best)}" + ("." if best >= SOLVED else ", so no shielded learner can solve it.")


def _on_seeds(entries: list[Entry]) -> list[str]:
    cautions = []
    for entry in entries:
        runs = [run.statistics for run in entry.runs]
        counts = {
            "never saw a reward; they stay in the statistics": sum(not run.rewarded for run in runs),
            "never reached a goal": entry.has_goal * sum(run.rewarded and not run.wins for run in runs),
        }
        for phase in entry.later_phases:
            counts[f"ran out of steps before the {phase}"] = len(runs) - len(entry.reaching(phase))
        cautions += [f"{entry.name}: {seeds} of {len(runs)} seeds {what}." for what, seeds in counts.items() if seeds]
    return cautions
