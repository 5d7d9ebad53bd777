"""Learns in a live simulator."""

from qrl.learning.live import DEFAULT_BUDGET, run_live, warm_up
from qrl.learning.runner import Run
from qrl.study.live import LiveSetup
from qrl.study.tuning import FIRST_TUNING_SEED, Choice


def learn_live(setup: LiveSetup, choice: Choice, seeds: list[int]) -> list[Run]:
    learner, runs = choice.best(setup.problem.scale), []
    warm_up(learner, setup.problem.task)
    for seed in seeds:
        keep_agent = seed == 0 or (setup.keep_agents and seed < FIRST_TUNING_SEED)
        with setup.simulator.live_simulators(2) as (simulator, copy):
            runs.append(
                run_live(
                    learner, simulator, copy, setup.steps or DEFAULT_BUDGET, seed, keep_agent, setup.checkpoint_ratio
                )
            )
    return runs
