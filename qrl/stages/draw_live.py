"""Draws a live task's figures, and writes the agents that learned in it."""

import re
from pathlib import Path

from qrl.report.figure import save_figures
from qrl.report.live_figures import live_figures
from qrl.report.style import Palette
from qrl.stages.script import run
from qrl.study.results import LiveResults


def draw_live(task: LiveResults, learners: list[str], folder: Path) -> None:
    save_figures(live_figures(task, Palette(learners)), folder)
    taken: set[str] = set()
    for entry in task.entries:
        name = "agent_" + re.sub(r"[^\w-]", "_", entry.name, flags=re.ASCII)[:80]
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        if (saved := entry.runs[0].agent) is not None:
            (folder / f"{name}.npz").write_bytes(saved.tobytes())


if __name__ == "__main__":
    run(draw_live)
