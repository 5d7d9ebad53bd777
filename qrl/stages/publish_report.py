"""Puts the finished study under `reports/`, and prints its answer."""

import shutil
from pathlib import Path

from qrl.stages.script import Order, run
from qrl.study.publishing import PAGE, REPORTS, publish


def publish_report(order: Order, output: Path) -> None:
    publish(output.stem, [(folder, Path(bundle)) for folder, bundle in order["folders"]])
    shutil.copyfile(REPORTS / PAGE, output.with_name(PAGE))
    output.touch()
    print((REPORTS / "answer.txt").read_text("utf-8"))
    print(f"The report is {REPORTS / PAGE}")


if __name__ == "__main__":
    run(publish_report)
