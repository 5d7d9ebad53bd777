"""The learning methods, by the names that configs use."""

from pathlib import Path
from typing import Any

from qrl.agents.baselines.dyna_q import DynaQ
from qrl.agents.baselines.independent_q import IndependentQ
from qrl.agents.baselines.mbie_eb import MbieEb
from qrl.agents.baselines.prioritized_sweeping import PrioritizedSweeping
from qrl.agents.baselines.psrl import Psrl
from qrl.agents.baselines.q_lambda import QLambda
from qrl.agents.baselines.q_learning import QLearning
from qrl.agents.baselines.sarsa import Sarsa
from qrl.agents.learner import Learner
from qrl.agents.options.method import Options
from qrl.agents.python import PythonLearner
from qrl.agents.qualitative.method import Qualitative
from qrl.core.settings import by_name, choose, validate

DEFAULT_METHOD = "qualitative"
_BASELINES = QLearning, Sarsa, QLambda, DynaQ, PrioritizedSweeping, MbieEb, Psrl, IndependentQ
METHODS: dict[str, type[Learner]] = by_name("method", Qualitative, *_BASELINES, Options, PythonLearner)


def parse_learner(raw: dict[str, Any], where: str = "", folder: Path | None = None) -> Learner:
    raw = {"method": DEFAULT_METHOD, **raw}
    return validate(choose(METHODS, raw["method"], f"{where}.method".lstrip(".")), raw, where, folder)
