"""The settings of the user's own learner, which is a plain Python class."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qrl.learning.adapters import Adapter, ObservingAdapter
from qrl.learning.base import Learner
from qrl.learning.prior import Knows, ObservationKnowledge, PriorKnowledge
from qrl.reads import Reads, imported_files, with_contents
from qrl.settings import Callee, InputFile, Options
from qrl.user_code import Code, load_callee, named_files


class PythonLearner(Learner):
    cost: ClassVar[float] = 1000

    method: Literal["python"]
    path: InputFile | None = None
    name: Annotated[Callee, Field(alias="class")]
    """Made as Class(task, rng, **options), with the methods act, observe, and action_values or policy."""
    options: Options = {}
    """A list of numbers here gives candidates, as anywhere else."""
    knows: Knows = "nothing"
    """Decides what `task` holds."""
    reads: Reads = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if isinstance(self.name, str) == (self.path is None):
            raise ValueError("path: is required" if self.path is None else "path: leave it out beside a class object")
        return self

    @property
    def is_built_in(self) -> bool:
        return False

    @property
    def _title(self) -> str:
        return self.plain()["class"] if self.path is None else self.path.name

    def files(self) -> list[Path]:
        return (
            [] if self.path is None else [self.path, *named_files(self.path.parent, self.options), *(self.reads or [])]
        )

    def inputs(self) -> list[Path]:
        return [] if self.path is None else with_contents(self.files()) + imported_files(self.path.parent, self.path)

    def code_folder(self) -> Path | None:
        return self.path and self.path.parent

    @property
    def knowledge(self) -> Knows:
        return self.knows

    @property
    def uses_subgoals(self) -> bool:
        return self.knows in ("graph", "model")

    def agent(self, prior: PriorKnowledge, rng: np.random.Generator) -> Adapter:
        code, users_class = self._loaded
        with code.running(self._title):
            return Adapter(users_class(prior, rng, **self.options), prior, code, self._title)

    def observer(self, prior: ObservationKnowledge, rng: np.random.Generator) -> ObservingAdapter:
        code, users_class = self._loaded
        with code.running(self._title):
            return ObservingAdapter(users_class(prior, rng, **self.options), prior.actions, code, self._title)

    @cached_property
    def _loaded(self) -> tuple[Code, Any]:
        code, _, users_class = load_callee(self.path, self.name)
        return code, users_class
