"""Builds an environment's model."""

from pathlib import Path

from qrl.environments.registry import parse_environment
from qrl.stages.script import Order, run
from qrl.study.store import save


def build_environment(order: Order, output: Path) -> None:
    save(output, parse_environment(order["environment"]).model())


if __name__ == "__main__":
    run(build_environment)
