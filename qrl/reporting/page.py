"""The report's page, and the tables that go with it."""

import json
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from qrl.analysis.scoring import SOLVED
from qrl.config.recipe import as_yaml
from qrl.reporting import answer, page_tables, tables
from qrl.reporting.attachments import Attachments
from qrl.reporting.descriptions import describe_learner, describe_task
from qrl.reporting.figure import FRAME_SECONDS
from qrl.reporting.formatting import count, counted, listed
from qrl.reporting.latex import latex, latex_label
from qrl.reporting.notes import notes, recommendation
from qrl.reporting.style import Palette
from qrl.reporting.thesis import verdicts
from qrl.scheduling.provenance import Provenance
from qrl.study.results import Entry, LiveResults, Results, StudyResults
from qrl.study.tuning import FIRST_TUNING_SEED

# A chapter shows the first that it has on its task and all on its runs, and folds its other figures away.
_ON_TASK = ("task", "values", "values_around_prey")
_ON_RUNS = ("score", "value_lost", "hunt", "value_and_policy")
_AFRESH = "The same learner with nothing carried over from the earlier task, as a control."
_TERMS = {
    "bad-state": "bad states?",
    "danger": "dangers?",
    "discount": "discount",
    "manual-reward": "manual reward",
    "merging": "merging",
    "modify": "Modify",
    "option": "options?",
    "shield": "shield",
    "subgoal": "subgoals?",
    "td-bonus": "TD bonus",
    "tuning": "tuned",
    "value": "optimal value",
    "whole-method": "whole method",
}
_TERM = re.compile(r"\b(?:{})\b".format("|".join(f"({words})" for words in _TERMS.values())), re.IGNORECASE)


def write_page(
    results: StudyResults,
    across: Path,
    bundles: list[list[Path]],
    palette: Palette,
    provenance: Provenance,
    folder: Path,
) -> None:
    """`across` holds the figures across tasks, and `bundles` each task's figures and exports."""
    tasks, entries, attachments = results.tasks, results.entries, Attachments()
    tables.write_table(tables.environments(tasks), folder / "environments.csv")
    tables.write_table(tables.with_swept(tables.summary(entries), tasks), folder / "summary.csv")
    tables.write_table(tables.timing(entries), folder / "timing.csv")
    templates = _templates(palette)
    (folder / "summary.tex").write_text(templates.get_template("summary.tex").render(tasks=tasks), "utf-8")

    files = {path.name: attachments.download(path.name, path.read_bytes()) for path in sorted(folder.iterdir())}
    figures, others = attachments.unpack([across], "")
    _write_captions(figures, folder)
    chapters = [_chapter(task, own, attachments, folder) for task, own in zip(tasks, bundles, strict=True)]
    context = {
        "chapters": chapters,
        "levels": [knows for knows in answer.KNEW if any(entry.knows == knows for _, entry in entries)],
        "verdicts": verdicts(tasks),
        "learners": _sentences([entry for _, entry in entries], palette),
        "figures": figures,
        "files": files | others,
        "provenance": provenance,
    }
    for name in ("index.html", "answer.txt"):
        (folder / name).write_text(templates.get_template(name).render(context), "utf-8")


def _chapter(task: Results, bundles: list[Path], attachments: Attachments, folder: Path) -> dict[str, Any]:
    figures, files = attachments.unpack(bundles, f"{task.name}/")
    _write_captions(figures, folder / task.name)
    named, levels = {figure["name"]: figure for figure in figures}, answer.standings(task.entries)
    advice = recommendation(task)
    leading = ("task",) if advice else _ON_TASK  # a log's optimum is not its advice
    on_task = [named.pop(name) for name in [name for name in leading if name in named][:1]]
    on_runs = [named.pop(name) for name in ("returns",) * isinstance(task, LiveResults) + _ON_RUNS if name in named]
    return {
        "name": task.name,
        "is_estimate": isinstance(task, LiveResults) or bool(task.mdp.estimated),
        "sentence": describe_task(task),
        "notes": notes(task),
        "advice": advice,
        "leaders": {knows: answer.leader(peers[0], task.entries) for knows, peers in levels.items()},
        "findings": answer.findings(task.entries),
        "scoreboard": page_tables.scoreboard(task),
        "structure": page_tables.findings(task),
        "tables": page_tables.policy_tables(task),
        "on_task": on_task,
        "on_runs": on_runs,
        "folded": sorted(named.values(), key=lambda figure: figure["name"] not in ("policies", "regret")),
        "files": files,
        "settings": _settings(task),
    }


def _sentences(entries: list[Entry], palette: Palette) -> dict[str, list[str]]:
    """For each learner. It has several if it differs between tasks."""
    sentences: dict[str, list[str]] = {entry.name: [] for entry in entries}
    for entry in entries:
        sentence = _AFRESH if entry.name in palette.afresh else describe_learner(entry)
        sentences[entry.name] += [sentence] * (sentence not in sentences[entry.name])
    return sentences


def _settings(task: Results) -> str:
    """Those that ran, with their defaults and the winning candidates."""

    def given(settings: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if value is not None}

    learners = {entry.name: given(entry.settings | {"steps": entry.budget}) for entry in task.entries}
    return as_yaml({"environments": {task.name: given(task.settings)}, "learners": learners})


def _write_captions(figures: list[dict[str, Any]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    captions = [{key: figure[key] for key in ("name", "title", "caption")} for figure in figures]
    (folder / "figures.json").write_text(json.dumps(captions, indent=1))


def _linked(text: str) -> Markup:
    """With each term's first use linked to its definition."""
    unused = dict(enumerate(_TERMS, 1))

    def link(match: re.Match[str]) -> str:
        term = unused.pop(match.lastindex or 0, None)
        return f'<a class="term" href="#{term}">{match[0]}</a>' if term else match[0]

    return Markup(_TERM.sub(link, str(escape(text))))


def _templates(palette: Palette) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"count": count, "counted": counted, "listed": listed, "latex": latex, "linked": _linked}
    templates.filters["label"] = lambda name: (
        latex_label(palette.labels[name]) if name in palette.labels else latex(name)
    )
    templates.globals |= {"colour": palette.colour, "knew": answer.KNEW, "solved": SOLVED}
    templates.globals |= {"first_tuning_seed": FIRST_TUNING_SEED, "frame_seconds": FRAME_SECONDS}
    templates.globals |= {"steps_to_solve": page_tables.steps_to_solve, "final_score": page_tables.final_score}
    return templates
