"""A JSON Schema of the config, made from its models, so that editors complete and check the keys."""

from typing import Any

from pydantic.json_schema import models_json_schema

from qrl.agents.merge import Merge
from qrl.agents.registry import DEFAULT_METHOD, METHODS
from qrl.config.candidates import NEVER_TUNED
from qrl.config.study import StudySettings
from qrl.core.settings import Settings
from qrl.environments.registry import KINDS
from qrl.policies.fixed import Fixed


def config_schema() -> dict[str, Any]:
    learners: list[type[Settings]] = [*dict.fromkeys(METHODS.values()), Fixed]
    references, schema = models_json_schema([(model, "validation") for model in [*KINDS.values(), *learners]])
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

    study: dict[str, Any] = StudySettings.model_json_schema() | {"title": "A qrl study"}
    for key, models in (("environments", KINDS.values()), ("learners", learners)):
        entries = {"anyOf": [references[model, "validation"] for model in models]}
        study["properties"][key] = {"type": "object", "additionalProperties": entries}
    definitions |= study.pop("$defs")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **study, "$defs": definitions}
