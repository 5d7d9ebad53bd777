"""The report's page, and the tables that go with it."""

import json
import re
from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from qrl.analysis.scoring import SOLVED
from qrl.config.recipe import as_yaml
from qrl.core.words import count, counted, listed
from qrl.reporting import answer
from qrl.reporting.decision import about_tree, rule_in_brief
from qrl.reporting.figures.figure import FRAME_SECONDS
from qrl.reporting.figures.style import Palette
from qrl.reporting.page.attachments import Attachments
from qrl.reporting.page.descriptions import describe_learner, origins
from qrl.reporting.page.latex import latex, latex_label
from qrl.reporting.page.notes import notes
from qrl.reporting.page.policy_tables import policy_tables
from qrl.reporting.page.scoreboard import final_score, scoreboard, steps_to_solve
from qrl.reporting.page.thesis import verdicts
from qrl.reporting.tables import study
from qrl.reporting.tables.files import write_table
from qrl.reporting.tables.policies import compared
from qrl.scheduling.provenance import Provenance
from qrl.study.learner_results import LearnerResults
from qrl.study.problem import FIRST_TUNING_SEED
from qrl.study.results import TaskResults
from qrl.trees.export import as_text

# A chapter shows the first that it has on its task and all on its runs, and folds its other figures away.
_ON_TASK = ("values", "values_around_prey", "task")
_ON_TREE = ("tree", "tree_regions", "tree_leaves")
_ON_RUNS = ("score", "value_lost", "hunt")
_ON_LIVE_RUNS = ("returns", "value_and_policy")
_FROM_SCRATCH = "The same learner with nothing carried over from the earlier task, as a control."
_TERMS = {
    "bad-state": "bad states?",
    "danger": "dangers?",
    "discount": "discount",
    "exact-merge": "exact merge",
    "refined-merging": "refined merging",
    "manual-reward": "manual reward",
    "merging": "merging",
    "modify": "Modify",
    "option": r"options?(?!\.\w)",
    "shield": "shield",
    "subgoal": "subgoals?",
    "td-bonus": "TD bonus",
    "tuning": "tuned",
    "value": "optimal (?:value|cost|reward)",
    "whole-method": "whole method",
}
_TERM = re.compile(r"\b(?:{})\b".format("|".join(f"({words})" for words in _TERMS.values())), re.IGNORECASE)


def write_page(
    tasks: list[TaskResults],
    across: Path,
    bundles: list[list[Path]],
    palette: Palette,
    provenance: Provenance,
    folder: Path,
) -> None:
    """`across` holds the figures across tasks, and `bundles` each task's figures and exports."""
    learners, attachments = study.by_task(tasks), Attachments()
    write_table(study.environments(tasks), folder / "environments.csv")
    write_table(study.with_swept(study.whole_summary(tasks), tasks), folder / "summary.csv")
    if any(task.compared for task in tasks):
        write_table(study.with_swept(compared(tasks), tasks), folder / "policies.csv")
    write_table(study.timing(learners), folder / "timing.csv")
    templates = _templates(palette, bool(learners))
    (folder / "summary.tex").write_text(templates.get_template("summary.tex").render(tasks=tasks), "utf-8")

    files = {path.name: attachments.download(path.name, path.read_bytes()) for path in sorted(folder.iterdir())}
    figures, others = attachments.unpack([across], "")
    _write_captions(figures, folder)
    chapters = [_chapter(task, own, attachments, folder) for task, own in zip(tasks, bundles, strict=True)]
    runs = [len(learner.runs) for _, learner in learners]
    fewest, most = min(runs, default=0), max(runs, default=0)
    context = {
        "chapters": chapters,
        "levels": [knows for knows in answer.KNEW if any(learner.knows == knows for _, learner in learners)],
        "runs": counted(most, "run") if fewest == most else f"{fewest:,} to {most:,} runs",
        "verdicts": verdicts(tasks),
        "learners": _sentences([learner for _, learner in learners], palette),
        "origins": origins([learner for _, learner in learners]),
        "policies": {policy.name: policy.description for task in tasks for policy in task.policies},
        "figures": figures,
        "files": files | others,
        "provenance": provenance,
    }
    for name in ("index.html", "answer.txt"):
        (folder / name).write_text(templates.get_template(name).render(context), "utf-8")


def _chapter(task: TaskResults, bundles: list[Path], attachments: Attachments, folder: Path) -> dict[str, Any]:
    figures, files = attachments.unpack(bundles, f"{task.name}/")
    _write_captions(figures, folder / task.name)
    named, levels = {figure["name"]: figure for figure in figures}, answer.standings(task.learners)
    about = notes(task)
    # A log's optimum is not its advice, and a live task has none.
    leading = ("task",) if task.live or task.mdp.logged else _ON_TASK
    if not task.learners:
        named.pop("modify", None)
    on_task = [named.pop(name) for name in [name for name in leading if name in named][:1]]
    on_runs = [named.pop(name) for name in (_ON_LIVE_RUNS if task.live else _ON_RUNS) if name in named]
    return {
        "name": task.name,
        **about._asdict(),
        "leaders": {knows: answer.leader(peers[0], task.learners) for knows, peers in levels.items()},
        "findings": answer.findings(task.learners),
        "scoreboard": scoreboard(task),
        "tables": policy_tables(task),
        "on_task": on_task,
        "on_policies": [named.pop(name) for name in ("evidence_map", "evidence", "risk", "losses") if name in named],
        "on_the_tree": task.tree and task.rule and about_tree(task.tree, task.scale, None if task.live else task.mdp),
        "tree": as_text(task.rule.tree) if task.rule else "",
        "on_tree": [
            named.pop(name) for name in _ON_TREE[: 2 if task.live else 1 if task.learners else None] if name in named
        ],
        "rule_in_brief": rule_in_brief(task),
        "on_runs": on_runs,
        "curves": on_runs[0]["anchor"] if on_runs else "",
        "folded": sorted(named.values(), key=lambda figure: figure["name"] not in ("policies", "regret")),
        "files": files,
        "settings": _settings(task),
    }


def _sentences(learners: list[LearnerResults], palette: Palette) -> dict[str, list[str]]:
    """Describes each learner. It has several if it differs between tasks."""
    sentences: dict[str, list[str]] = {learner.name: [] for learner in learners}
    for learner in learners:
        sentence = _FROM_SCRATCH if learner.name in palette.from_scratch else describe_learner(learner)
        sentences[learner.name] = [*dict.fromkeys([*sentences[learner.name], sentence])]
    return sentences


def _settings(task: TaskResults) -> str:
    """Returns those that ran, with their defaults and the winning candidates."""

    def given(settings: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if value is not None}

    learners = {learner.name: given(learner.settings | {"steps": learner.budget}) for learner in task.learners}
    environment = given(task.settings if learners else task.settings | {"subgoals": None})
    return as_yaml({"environments": {task.name: environment}} | ({"learners": learners} if learners else {}))


def _write_captions(figures: list[dict[str, Any]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    captions = [{key: figure[key] for key in ("name", "title", "caption")} for figure in figures]
    (folder / "figures.json").write_text(json.dumps(captions, indent=1))


def _linked(defined: Container[str], text: str) -> Markup:
    """Links each term's first use to its definition."""
    unused = {place: term for place, term in enumerate(_TERMS, 1) if term in defined}

    def link(match: re.Match[str]) -> str:
        term = unused.pop(match.lastindex or 0, None)
        return f'<a class="term" href="#{term}">{match[0]}</a>' if term else match[0]

    return Markup(_TERM.sub(link, str(escape(text))))


def _templates(palette: Palette, has_learners: bool) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"count": count, "counted": counted, "listed": listed, "latex": latex}
    templates.filters["linked"] = partial(_linked, _TERMS if has_learners else ("value", "discount"))
    templates.filters["label"] = lambda name: (
        latex_label(palette.labels[name]) if name in palette.labels else latex(name)
    )
    templates.globals |= {"colour": palette.colour, "knew": answer.KNEW, "solved": SOLVED}
    templates.globals |= {"first_tuning_seed": FIRST_TUNING_SEED, "frame_seconds": FRAME_SECONDS}
    templates.globals |= {"steps_to_solve": steps_to_solve, "final_score": final_score, "standings": answer.standings}
    return templates
