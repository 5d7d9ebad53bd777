"""Categorises and clusters the states, and builds the merged model."""

from pathlib import Path

from qrl.learning import merging
from qrl.stages.learning_job import prepare
from qrl.stages.script import Order, run
from qrl.study.results import load_runs
from qrl.study.store import save


def merge_states(order: Order, output: Path) -> None:
    arena, learner = prepare(order)
    save(output, [merging.merge_states(arena, learner, primary) for primary in load_runs([order["runs"]])])


if __name__ == "__main__":
    run(merge_states)
