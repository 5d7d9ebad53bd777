"""The base of every settings model, and validation errors in the user's terms."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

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
    field_validator,
)
from pydantic.json_schema import SkipJsonSchema

from qrl.core.errors import InputError
from qrl.core.mdp import StateName

_EXPONENT = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+")


def _read_exponents(value: Any) -> Any:
    """YAML reads 1e-3 as text."""
    if isinstance(value, dict):
        return {key: _read_exponents(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_read_exponents(item) for item in value]
    return float(value) if isinstance(value, str) and _EXPONENT.fullmatch(value) else value


def absolute(path: Path, info: ValidationInfo) -> Path:
    """A relative path starts from the config's folder."""
    return ((info.context or Path()) / path.expanduser()).absolute()


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    if not (found := absolute(path, info)).is_file():
        raise ValueError(f"there is no file {found}")
    return found


def _existing_folder(path: Path, info: ValidationInfo) -> Path:
    if not (found := absolute(path, info)).is_dir():
        raise ValueError(f"there is no folder {found}")
    return found


def _takes_bool(annotation: Any) -> bool:
    return annotation is bool or any(map(_takes_bool, get_args(annotation)))


def shown_path(path: Path, info: SerializationInfo) -> str:
    return str(path) if info.context == "local" else path.name


def _from_python(value: Any, info: ValidationInfo) -> Any:
    if info.context is not None:  # a config's folder
        raise ValueError("can be given only from Python")
    return value


def name_of(value: Any) -> str:
    return value if isinstance(value, str) else getattr(value, "__qualname__", type(value).__name__)


Count = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_read_exponents)]
Natural = Annotated[int, Field(ge=0, le=10**15), BeforeValidator(_read_exponents)]
Share = Annotated[float, Field(ge=0, le=1)]
Options = Annotated[dict[str, Any], BeforeValidator(_read_exponents)]
InputFile = Annotated[Path, AfterValidator(_existing_file), PlainSerializer(shown_path)]
InputFolder = Annotated[
    Path, AfterValidator(_existing_folder), PlainSerializer(shown_path), Field(validate_default=True)
]
PythonObject = Annotated[SkipJsonSchema[Any], AfterValidator(_from_python), Field(exclude=True, repr=False)]
Callee = Annotated[str | SkipJsonSchema[Callable[..., Any]], PlainSerializer(name_of)]  # or its name in a file
Solver = Literal["modified_policy_iteration", "value_iteration", "policy_iteration"]
Subgoals = Literal["modify", "random"] | list[StateName]


class Settings(BaseModel):
    # The docstring below a field describes it in the config's schema.
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_for_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML reads yes, no, on and off as booleans, which would pass for 1 and 0."""
        given = value if isinstance(value, list) else [value]
        annotation = cls.model_fields[info.field_name or ""].annotation
        if any(isinstance(item, bool) for item in given) and not _takes_bool(annotation):
            raise ValueError("should not be true or false; put a name such as yes, no, on or off in quotes")
        return value

    def files(self) -> list[Path]:
        """Returns the user's files that the settings name. Those under `reads` may be folders or patterns."""
        return []

    def inputs(self) -> list[Path]:
        """Every file that its results rest on, as far as is known."""
        return self.files()

    def code_folder(self) -> Path | None:
        """Returns where the user's code lies, if any runs."""
        return None

    @property
    def may_read_anything(self) -> bool:
        """Whether it runs the user's code without saying what that reads."""
        return self.code_folder() is not None and getattr(self, "reads", None) is None

    def unused(self) -> dict[str, str]:
        """Returns the keys that can have no effect beside the other settings, each with what it needs."""
        return {}

    def plain(self, local: bool = False) -> dict[str, Any]:
        """Returns the settings as a config would hold them. Only the `local` form says where files lie."""
        return self.model_dump(mode="json", context="local" if local else None, exclude=set(self.unused()))


S = TypeVar("S", bound=Settings)


class TreeSettings(Settings):
    depth: Annotated[int, Field(ge=0, le=8)] | None = None
    """The most tests on the way to a leaf. By default it seeks the fewest leaves that solve the task, to depth 5."""
    evaluations: Count | None = None
    """The trees that the search may try. By default as many as take some seconds."""
    seed: Natural = 0


def validate(model: type[S], raw: Any, where: str = "", folder: Path | None = None) -> S:
    """`where` prefixes the key in a message. Relative paths start from `folder`."""
    try:
        return model.model_validate(raw, context=folder)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(_explain(model, problem, where)) from None


def refuse_unused(candidates: Sequence[Settings], where: str = "") -> None:
    """A key that no candidate uses would fake an experiment."""
    first = candidates[0]
    for key, needs in first.unused().items():
        is_given = key in first.model_fields_set and getattr(first, key) is not None
        if is_given and all(key in other.unused() for other in candidates):
            raise InputError(f"{f'{where}.{key}'.lstrip('.')}: has no effect without {needs}; remove it")


def by_name(key: str, *models: type[S]) -> dict[str, type[S]]:
    """Each model's name is the one value that it allows under `key`."""
    return {get_args(model.model_fields[key].annotation)[0]: model for model in models}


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
    if where and not keys and re.match(r"\w+: ", message):  # it names its own key
        return f"{where}.{message}"
    return f"{key}: {message}" if key else message
