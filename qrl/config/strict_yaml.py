"""YAML without its traps: a repeated key is refused, and 007 or 1:30 stay text."""

import re
from pathlib import Path
from typing import Any

import yaml

from qrl.core.errors import InputError
from qrl.formats.text import read_text

_MOST_VALUES = 200_000  # with aliases written out


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        pending = [node]
        for _ in range(_MOST_VALUES):
            if not pending:
                return super().construct_document(node)
            if isinstance(inner := pending.pop(), yaml.MappingNode):
                pending += [part for pair in inner.value for part in pair]
            elif isinstance(inner, yaml.SequenceNode):
                pending += inner.value
            if len(pending) > _MOST_VALUES:
                break
        raise yaml.YAMLError(f"with its aliases written out it holds more than the limit of {_MOST_VALUES:,} values")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != "tag:yaml.org,2002:merge":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"the key {key.value!r} is repeated", key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"  # a key is always a name, even `no` or `1`
        return super().construct_mapping(node, deep)

    def construct_integer(self, node: yaml.ScalarNode) -> int | str:
        return self.construct_yaml_int(node) if re.fullmatch(r"[-+]?(0|[1-9][\d_]*)", node.value) else node.value

    def construct_number(self, node: yaml.ScalarNode) -> float | str:
        return node.value if ":" in node.value else self.construct_yaml_float(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_integer)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def read_yaml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    text = read_text(path, "qrl reads a config as YAML in UTF-8")
    try:
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path.name}{line}: {error.problem}") from None
    except RecursionError:
        raise InputError(f"{path.name} is nested too deeply") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path.name}: {str(error).splitlines()[0]}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path.name} should hold the keys environments and learners")
    return content
