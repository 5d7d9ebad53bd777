"""The learning methods, by the names that configs use."""

from pathlib import Path
from typing import Any

from qrl.learning.base import Learner
from qrl.learning.dyna_q import DynaQ
from qrl.learning.independent_q import IndependentQ
from qrl.learning.mbie_eb import MbieEb
from qrl.learning.options.method import Options
from qrl.learning.prioritized_sweeping import PrioritizedSweeping
from qrl.learning.psrl import Psrl
from qrl.learning.python import PythonLearner
from qrl.learning.q_lambda import QLambda
from qrl.learning.q_learning import QLearning
from qrl.learning.qualitative.method import Qualitative
from qrl.learning.sarsa import Sarsa
from qrl.settings import choose, validate

DEFAULT_METHOD = "qualitative"
METHODS: dict[str, type[Learner]] = {
    "qualitative": Qualitative,
    "q_learning": QLearning,
    "sarsa": Sarsa,
    "q_lambda": QLambda,
    "options": Options,
    "dyna_q": DynaQ,
    "prioritized_sweeping": PrioritizedSweeping,
    "mbie_eb": MbieEb,
    "psrl": Psrl,
    "independent_q": IndependentQ,
    "python": PythonLearner,
}


def parse_learner(raw: dict[str, Any], where: str = "", folder: Path | None = None) -> Learner:
    raw = {"method": DEFAULT_METHOD, **raw}
    return validate(choose(METHODS, raw["method"], f"{where}.method".lstrip(".")), raw, where, folder)
