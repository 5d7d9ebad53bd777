"""A JSON Schema of the config, made from its models, so that editors complete and check the keys."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core.core_schema import ModelSchema

from qrl.agents.merge import Merge
from qrl.agents.registry import DEFAULT_METHOD, METHODS
from qrl.config.candidates import NEVER_TUNED
from qrl.config.study import StudySettings
from qrl.core.settings import Settings
from qrl.environments.registry import KINDS
from qrl.policies.fixed import Fixed


def config_schema() -> dict[str, Any]:
    learners: list[type[Settings]] = [*dict.fromkeys(METHODS.values()), Fixed]
    references, schema = models_json_schema(
        [(model, "validation") for model in [*KINDS.values(), *learners]], schema_generator=_Described
    )
    definitions = schema["$defs"]

    def definition(model: type) -> dict[str, Any]:
        return definitions[references[model, "validation"]["$ref"].split("/")[-1]]

    for model in KINDS.values():
        definition(model)["required"] = ["kind"]  # a sweep may give the others
    definition(METHODS[DEFAULT_METHOD]).pop("required")
    for properties in (entry["properties"] for entry in [*map(definition, learners), definitions[Merge.__name__]]):
        for key in set(properties) - {*NEVER_TUNED, "merge", "options"}:
            single = properties[key]
            notes = {name: single.pop(name) for name in ("title", "description", "default") if name in single}
            properties[key] = notes | {"anyOf": [single, {"type": "array", "items": single, "minItems": 1}]}

    study: dict[str, Any] = StudySettings.model_json_schema(schema_generator=_Described) | {"title": "A qrl study"}
    for key, models in (("environments", KINDS.values()), ("learners", learners)):
        entries = {"anyOf": [references[model, "validation"] for model in models]}
        study["properties"][key] = {"type": "object", "additionalProperties": entries}
    definitions |= study.pop("$defs")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **study, "$defs": definitions}


class _Described(GenerateJsonSchema):
    """pydantic could read the fields' docstrings itself, but would do so on every import, for a fifth of a second."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        found, model = super().model_schema(schema), schema["cls"]
        bases = [base for base in reversed(model.__mro__) if issubclass(base, Settings)]
        for name, text in {name: text for base in bases for name, text in _docstrings(base).items()}.items():
            if text and (key := model.model_fields[name].alias or name) in found["properties"]:
                found["properties"][key]["description"] = inspect.cleandoc(text)
        return found


@cache
def _docstrings(model: type[Settings]) -> dict[str, str]:
    """Returns the text below each field that the class itself declares, which may be empty."""
    body = ast.parse(inspect.getsource(model)).body[0].body  # type: ignore[attr-defined]
    return {
        name: ast.literal_eval(below.value) if isinstance(below, ast.Expr) else ""
        for field, below in pairwise([*body, None])
        if isinstance(field, ast.AnnAssign) and (name := ast.unparse(field.target)) in model.model_fields
    }
