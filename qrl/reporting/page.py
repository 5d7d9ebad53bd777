"""The report's page, and the tables that go with it."""

import base64
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from qrl.analysis.scoring import SOLVED
from qrl.reporting import tables
from qrl.reporting.answer import answer
from qrl.reporting.comparison import FEWEST_SEEDS, count
from qrl.reporting.figure import CAPTIONS, save_figures
from qrl.reporting.latex import latex, latex_label
from qrl.reporting.study_figures import study_figures
from qrl.reporting.style import Palette
from qrl.storage import reading
from qrl.study.results import LiveResults, Results, ScoreMatrix
from qrl.study.tuning import FIRST_TUNING_SEED

_DOWNLOADS = (
    "states.csv",
    "optimal_policy.csv",
    "learned_policies.csv",
    "model.npz",
    "model.csv",
    "graph.graphml",
)


def write_page(
    tasks: list[Results],
    bundles: list[list[Path]],
    palette: Palette,
    study: dict[str, float],
    versions: dict[str, str],
    folder: Path,
) -> None:
    """`bundles` holds each task's figures and exports."""
    entries = [(task.name, entry) for task in tasks for entry in task.entries]
    summary, timing = tables.summary(entries), tables.timing(entries)
    environments, scores = tables.environments(tasks), ScoreMatrix.of(tasks)
    for name, table in (
        ("environments", environments),
        ("summary", tables.with_swept(summary, tasks)),
        ("timing", timing),
    ):
        tables.write_table(table, folder / f"{name}.csv")
    tables.write_table(tables.curves(entries), folder / "curves.csv")
    np.savez(
        folder / "scores.npz",
        scores=scores.scores,
        learners=scores.learners,
        environments=scores.environments,
    )
    save_figures(study_figures(tasks, scores, palette), folder)

    rows = summary.merge(timing).to_dict("records")
    chapters = [
        {
            "facts": facts,
            "answer": answer(task),
            "rows": [row for row in rows if row["environment"] == task.name],
            "settings": _settings(task),
            "advice": tables.recommendations(task),
            **_unpack(paths),
        }
        for task, facts, paths in zip(tasks, environments.to_dict("records"), bundles, strict=True)
    ]
    context = {
        "chapters": chapters,
        "figures": _figures({path.name: path.read_bytes() for path in folder.iterdir()}),
        "colour": palette.colour,
        "study": study,
        "versions": versions,
        "first_tuning_seed": FIRST_TUNING_SEED,
        "solved": SOLVED,
        "intervals": study["seeds"] >= FEWEST_SEEDS,
    }
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"count": count, "number": _number, "latex": latex}
    templates.filters["label"] = lambda name: (
        latex_label(palette.labels[name]) if name in palette.labels else latex(name)
    )
    for name in ("index.html", "summary.tex", "answer.txt"):
        (folder / name).write_text(templates.get_template(name).render(context), "utf-8")


def _number(value: float | None, form: str = ",.3f") -> str:
    return "n/a" if value is None or np.isnan(value) else format(value, form)


def _settings(task: Results) -> str:
    learners = {entry.name: entry.settings | {"steps": int(entry.steps[-1])} for entry in task.entries}
    used = {name: {key: value for key, value in own.items() if value is not None} for name, own in learners.items()}
    candidates = {
        entry.name: {
            key: [v for index, v in enumerate(values) if v not in values[:index]] for key, values in entry.tuned.items()
        }
        for entry in task.entries
        if entry.tuned
    }
    environment = task.settings | {
        "discount": (task.problem.task if isinstance(task, LiveResults) else task.mdp).discount
    }
    settings = {"environment": environment, "learners": used, "candidates": candidates}
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _unpack(bundles: list[Path]) -> dict[str, Any]:
    files: dict[str, bytes] = {}
    for path in bundles:
        with reading(path), zipfile.ZipFile(path) as archive:
            shown = (".png", ".gif", ".json")
            files |= {name: archive.read(name) if name.endswith(shown) else b"" for name in archive.namelist()}
    downloads = [name for name in _DOWNLOADS if name in files] + [name for name in files if name.startswith("agent_")]
    return {"figures": _figures(files), "downloads": downloads}


def _figures(files: dict[str, bytes]) -> list[dict[str, str]]:
    """With their pictures inline, so that the page alone can be sent on."""
    figures = json.loads(files[CAPTIONS])
    for figure in figures:
        kind = "gif" if f"{figure['name']}.gif" in files else "png"
        content = base64.b64encode(files[f"{figure['name']}.{kind}"]).decode()
        figure["picture"] = f"data:image/{kind};base64,{content}"
    return figures
