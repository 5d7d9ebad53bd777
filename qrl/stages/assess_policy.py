"""Works out what a fixed policy is worth."""

from dataclasses import replace

from qrl.config.sweeps import differences, flatten
from qrl.core.errors import InputError
from qrl.core.mdp import MDP
from qrl.environments.base import Environment
from qrl.environments.gym import Gymnasium
from qrl.policies.assessment import Assessment
from qrl.policies.evaluation import assess_live, assess_on_table, with_returns
from qrl.policies.fixed import Fixed
from qrl.study.problem import FIRST_TUNING_SEED


def assess_policy(
    candidates: list[Fixed], environment: Environment, model: MDP | None, discount: float | None
) -> Assessment:
    """Of several candidates it takes the best. On a live task, other episodes choose that than assess it."""
    mdp = model and model.with_discount(discount)
    if mdp is not None and mdp.logged is not None and candidates[1:]:
        raise InputError("a log cannot both pick the best candidate and tell its value; make them separate policies")

    def assess(candidate: Fixed, seed: int = 0) -> Assessment:
        task = environment.live_task
        code, policy = candidate.load(task.variable_names if task else [*mdp.variables] if mdp else [])
        with code.running(candidate.title):
            if mdp is not None:
                return assess_on_table(policy, mdp, environment)
            assert isinstance(environment, Gymnasium)
            return assess_live(policy, environment, seed)

    if not candidates[1:]:
        return with_returns(assess(candidates[0]), mdp)
    best = max(candidates, key=lambda candidate: assess(candidate, FIRST_TUNING_SEED).value)
    keys = differences([candidate.plain() for candidate in candidates])
    chosen = {key.removeprefix("options."): flatten(best.plain()).get(key) for key in keys}
    return replace(with_returns(assess(best), mdp), chosen=chosen)
