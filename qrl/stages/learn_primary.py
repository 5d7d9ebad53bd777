"""Learns in the original environment: to the end, or until the merge."""

from pathlib import Path

from qrl.learning import merging
from qrl.stages.learning_job import lightened, prepare
from qrl.stages.script import Order, run
from qrl.study.store import save


def learn_primary(order: Order, output: Path) -> None:
    arena, learner = prepare(order)
    arena.warm_up(learner)
    runs = (merging.learn_primary(arena, learner, seed) for seed in order["seeds"])
    save(output, list(runs if merging.merge_of(learner) else map(lightened, runs)))


if __name__ == "__main__":
    run(learn_primary)
