"""Learns on in the merged environment."""

from pathlib import Path

from qrl.learning import merging
from qrl.stages.learning_job import lightened, prepare
from qrl.stages.script import Order, run
from qrl.study.results import load_runs
from qrl.study.store import load, save


def learn_merged(order: Order, output: Path) -> None:
    arena, learner = prepare(order)
    arena.warm_up(learner)
    seeds = zip(load_runs([order["runs"]]), load(order["merged"], list[merging.NewEnvironment]), strict=True)
    save(output, [lightened(merging.learn_merged(arena, learner, primary, new)) for primary, new in seeds])


if __name__ == "__main__":
    run(learn_merged)
