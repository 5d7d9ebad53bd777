"""The published figures, for `snakemake --report`. Each has a numbered folder, so no path holds users' text."""

import json
import re
import shutil
from pathlib import Path

from qrl.scheduling.spec import RESULTS

FIGURES = RESULTS / "publish_report" / "figures"


def collect_figures(root: Path, tasks: list[str]) -> None:
    """The task with no name stands for the figures across tasks."""
    FIGURES.mkdir(parents=True, exist_ok=True)
    figures = [(task, figure) for task in tasks for figure in json.loads((root / task / "figures.json").read_bytes())]
    for number, (task, figure) in enumerate(figures):
        (folder := FIGURES / str(number)).mkdir(exist_ok=True)
        shutil.copy(root / task / f"{figure['name']}.png", folder)
        (folder / "about.json").write_text(json.dumps({"task": task or "Overview", "title": figure["title"]}))
        plain = re.sub(r"[^\w ]|_", r"\\\g<0>", " ".join(figure["caption"].split()))  # so that nothing is markup
        (folder / "caption.rst").write_text(plain + "\n", "utf-8")
