"""The base of every settings model, and validation errors in the user's terms."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)

from qrl.errors import InputError
from qrl.mdp import StateName

_EXPONENT = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+")


def _read_exponents(value: Any) -> Any:
    """YAML reads 1e-3 as text."""
    if isinstance(value, dict):
        return {key: _read_exponents(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_read_exponents(item) for item in value]
    return float(value) if isinstance(value, str) and _EXPONENT.fullmatch(value) else value


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    found = ((info.context or Path()) / path.expanduser()).absolute()
    if not found.is_file():
        raise ValueError(f"there is no file {found}")
    return found


def _shown_path(path: Path, info: SerializationInfo) -> str:
    return str(path) if info.context == "local" else path.name


Count = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_read_exponents)]
Natural = Annotated[int, Field(ge=0, le=10**15), BeforeValidator(_read_exponents)]
Share = Annotated[float, Field(ge=0, le=1)]
Options = Annotated[dict[str, Any], BeforeValidator(_read_exponents)]
InputFile = Annotated[Path, AfterValidator(_existing_file), PlainSerializer(_shown_path)]
Subgoals = Literal["modify", "random"] | list[StateName]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def files(self) -> list[Path]:
        """The user's files on which the result depends."""
        return []

    def plain(self, local: bool = False) -> dict[str, Any]:
        """As a config would hold it. Only the `local` form says where files lie on this machine."""
        return self.model_dump(mode="json", context="local" if local else None)


S = TypeVar("S", bound=Settings)


def validate(model: type[S], raw: Any, where: str = "", folder: Path | None = None) -> S:
    """`where` prefixes the key in a message. Relative paths start from `folder`."""
    try:
        return model.model_validate(raw, context=folder)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(_explain(model, problem, where)) from None


def choose(models: Mapping[str, type[S]], name: Any, key: str) -> type[S]:
    if not isinstance(name, str) or name not in models:
        found = "is required" if name is None else f"{name!r} is unknown"
        raise InputError(f"{key}: {found}; choose from {', '.join(models)}")
    return models[name]


def suggestion(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _explain(model: type[Settings], problem: Mapping[str, Any], where: str) -> str:
    # pydantic's location also names the branches of unions, which mean nothing to users.
    steps = [step for step in problem["loc"] if isinstance(step, str)]
    keys = steps[:1] + [step for step in steps[1:] if "[" not in step and step not in ("int", "str")]
    if problem["type"] == "extra_forbidden":
        known = [field.alias or name for name, field in model.model_fields.items()] if len(keys) == 1 else []
        listing = f"; the keys here are {', '.join(known)}" if known else ""
        message = "unknown key" + (suggestion(keys[-1], known) or listing)
    elif problem["type"] == "missing":
        message = "is required" if isinstance(problem["loc"][-1], str) else "has too few numbers"
    elif problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    else:
        message = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}"
    key = ".".join(filter(None, [where, *keys]))
    return f"{key}: {message}" if key else message
