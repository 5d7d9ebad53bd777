"""Draws a live task's figures, and writes the agents that learned in it."""

from pathlib import Path

from qrl.config.appearance import Appearance
from qrl.reporting.chapter import draw_all, live_drawers
from qrl.reporting.figure import unused_name
from qrl.reporting.style import Palette
from qrl.reporting.theme import themed
from qrl.study.results import LiveResults


def draw_live(task: LiveResults, appearance: Appearance, folder: Path) -> None:
    with themed(appearance):
        draw_all(task, live_drawers(task, Palette(appearance)), folder)
    taken: set[str] = set()
    for entry in task.entries:
        name = unused_name(f"agent_{entry.name[:80]}", taken)
        if (saved := entry.runs[0].agent) is not None:
            (folder / f"{name}.npz").write_bytes(saved.tobytes())
