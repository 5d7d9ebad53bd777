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
from qrl.reporting.figure import CAPTIONS
from qrl.reporting.latex import latex, latex_label
from qrl.reporting.style import Palette
from qrl.storage import reading
from qrl.study.results import LiveResults, Results, StudyResults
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
    results: StudyResults,
    across: Path,
    bundles: list[list[Path]],
    palette: Palette,
    study: dict[str, float],
    versions: dict[str, str],
    folder: Path,
) -> None:
    """`across` holds the figures across tasks, and `bundles` each task's figures and exports."""
    tasks, entries = results.tasks, results.entries
    summary, timing, environments = tables.summary(entries), tables.timing(entries), tables.environments(tasks)
    for name, table in (
        ("environments", environments),
        ("summary", tables.with_swept(summary, tasks)),
        ("timing", timing),
    ):
        tables.write_table(table, folder / f"{name}.csv")

    rows = summary.merge(timing).to_dict("records")
    chapters = [
        {
            "facts": facts,
            "answer": answer(task),
            "rows": [row for row in rows if row["environment"] == task.name],
            "settings": _settings(task),
            "advice": tables.recommendations(task),
            **_unpack(paths, folder / task.name),
        }
        for task, facts, paths in zip(tasks, environments.to_dict("records"), bundles, strict=True)
    ]
    context = {
        "chapters": chapters,
        "figures": _unpack([across], folder)["figures"],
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


def _unpack(bundles: list[Path], folder: Path) -> dict[str, Any]:
    """The figures with their pictures inline, so that the page alone can be sent on. Their captions go in one file."""
    figures, files = [], []
    for path in bundles:
        with reading(path), zipfile.ZipFile(path) as archive:
            files += archive.namelist()
            for caption in json.loads(archive.read(CAPTIONS)) if CAPTIONS in archive.namelist() else []:
                kind = "gif" if f"{caption['name']}.gif" in files else "png"
                content = base64.b64encode(archive.read(f"{caption['name']}.{kind}")).decode()
                figures.append((caption, f"data:image/{kind};base64,{content}"))
    folder.mkdir(exist_ok=True)
    (folder / "figures.json").write_text(json.dumps([caption for caption, _ in figures], indent=1))
    downloads = [name for name in _DOWNLOADS if name in files] + [name for name in files if name.startswith("agent_")]
    return {"figures": [caption | {"picture": picture} for caption, picture in figures], "downloads": downloads}
