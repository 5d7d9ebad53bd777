"""Puts the finished study under `reports/`, and prints its answer."""

import shutil
from pathlib import Path

from qrl.scheduling.gallery import collect_figures
from qrl.scheduling.publishing import PAGE, REPORTS, publish


def publish_report(folders: list[str], bundles: list[Path], mark: Path) -> None:
    publish(mark.stem, folders, bundles)
    shutil.copyfile(REPORTS / PAGE, mark.with_name(PAGE))
    collect_figures(REPORTS, list(dict.fromkeys(folders)))
    mark.touch()
    print((REPORTS / "answer.txt").read_text("utf-8"))
    print(f"The report is {REPORTS / PAGE}")
