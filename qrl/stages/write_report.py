"""Writes the page, and the tables that it shows."""

from pathlib import Path

from qrl.config.appearance import Appearance
from qrl.reporting.figures.style import Palette
from qrl.reporting.figures.theme import themed
from qrl.reporting.page.page import write_page
from qrl.scheduling.provenance import Provenance
from qrl.study.results import TaskResults


def write_report(
    tasks: list[TaskResults],
    across: Path,  # the bundle of figures across tasks
    bundles: list[list[Path]],  # of each task's figures and exports
    appearance: Appearance,
    provenance: Provenance,
    templates: str,  # their digest, which only enters the job's key
    folder: Path,
) -> None:
    with themed(appearance):
        write_page(tasks, across, bundles, Palette(appearance), provenance, folder)
