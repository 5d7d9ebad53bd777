"""The settings of a policy that does not learn."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from qrl.agents.online import OnlineAgent
from qrl.core.errors import InputError
from qrl.core.reads import RunsFile
from qrl.core.settings import Callee, name_of
from qrl.core.user_code import Code, load_callee
from qrl.trees.export import read_tree


class Fixed(RunsFile):
    method: Literal["fixed"]
    function: Callee = "policy"
    """In a Python file: a function from a state to an action, a dict, or an object with a method predict."""
    only: Annotated[list[str], Field(min_length=1)] | None = None
    """The environments to assess it on. By default all."""
    label: str | None = None
    """Its name in figures, where text between dollar signs is mathematics."""

    @property
    def callee(self) -> str | Callable[..., Any]:
        return self.function

    @property
    def is_code(self) -> bool:
        return self.path is None or self.path.suffix.lower() == ".py"

    def describe(self) -> str:
        if self.path is None:
            return f"The function {name_of(self.function)}"
        return f"The policy {self.function} in {self.title}" if self.is_code else f"The policy in {self.title}"

    def inputs(self) -> list[Path]:
        return super().inputs() if self.is_code else self.files()

    def code_folder(self) -> Path | None:
        return super().code_folder() if self.is_code else None

    def unused(self) -> dict[str, str]:
        return {} if self.is_code else dict.fromkeys(["function", "options", "reads"], "a Python file")

    def load(self, variables: list[str]) -> tuple[Code, Any]:
        """Returns the code that it runs in, and the policy."""
        if self.is_code:
            code, _, policy = load_callee(self.path, self.function)
            if self.options and not callable(policy):
                raise InputError(f"options: {self.function} is no function, so it takes none")
            return code, partial(policy, **self.options) if self.options else policy
        assert self.path is not None
        if self.path.suffix.lower() == ".npz":
            with self.path.open("rb") as file:
                return Code(), OnlineAgent.load(file, self.title)
        if self.path.suffix.lower() == ".json":
            return Code(), read_tree(self.path)
        from qrl.policies.lookups import read_lookup

        return Code(), read_lookup(self.path, variables)
