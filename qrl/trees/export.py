"""A tree as text, Python, C and JSON. The user's names enter a program only as string literals."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from qrl.core.errors import InputError
from qrl.core.storage import atomically
from qrl.core.words import listed
from qrl.trees.tree import AS_BEFORE, DecisionTree, Leaf, Node, Split, walk

TREE_FORMAT = 1
_INDENT = "    "

_PYTHON = '''"""A policy as a decision tree, written by qrl."""

VARIABLES = {variables!r}
ACTIONS = {actions!r}


def policy(x, legal=None):
    """Returns an action. `x` maps the variables' names to their values, and `legal` holds the actions on offer."""
{body}


def _first(choices, legal):
    offered = None if legal is None else [str(each.tolist() if hasattr(each, "tolist") else each) for each in legal]
    for action in choices + ACTIONS:
        if offered is None or str(action) in offered{always}:
            return action
    raise ValueError("none of the policy's actions is legal")
'''

_C = """/* A policy as a decision tree, written by qrl.
 *
 * x has the variables in the order of VARIABLES. For one that holds text, it has the text's place in its list.
 * legal is a null pointer, or has a 0 or 1 for each of the ACTIONS.
 * The result is the action's place in ACTIONS, or -1 if none is legal. For a simulator, VALUES has its numbers.
 */

{tables}

static int first(const int *choices, int count, const int *legal) {{
    for (int place = 0; place < count + {count}; place++) {{
        int action = place < count ? choices[place] : place - count;
        if (!legal || legal[action]{always}) return action;
    }}
    return -1;
}}

int policy(const double *x, const int *legal) {{
    (void)x;
{body}
}}
"""


def condition(split: Split) -> str:
    if split.among is None:
        return f"{_shown(split.variable)} <= {split.at_most}"
    return f"{_shown(split.variable)} in {{{', '.join(map(_shown, split.among))}}}"


def choices_of(leaf: Leaf) -> str:
    first, *others = map(_shown, leaf.choices)
    return f"{first} (if illegal: {', then '.join(others)})" if others else first


def as_text(tree: DecisionTree) -> str:
    return "\n".join(_lines(tree.root, condition, choices_of, ("if {}:", "elif {}:", "else:", ""))) + "\n"


def as_python(tree: DecisionTree) -> str:
    actions = dict(zip(tree.actions, tree.values or tree.actions, strict=True))

    def test(split: Split) -> str:
        return f"x[{split.variable!r}] " + (f"<= {split.at_most!r}" if split.among is None else f"in {split.among!r}")

    def answer(leaf: Leaf) -> str:
        return f"return _first({[actions[name] for name in leaf.choices]!r}, legal)"

    body = "\n".join(_INDENT + line for line in _lines(tree.root, test, answer, ("if {}:", "elif {}:", "else:", "")))
    always = f" or action == {AS_BEFORE!r}" if AS_BEFORE in tree.actions else ""
    return _PYTHON.format(always=always, variables=tree.variables, actions=[*actions.values()], body=body)


def as_c(tree: DecisionTree) -> str:
    variables, actions = _identifiers("X", tree.variables), _identifiers("A", tree.actions)
    lists = {"VARIABLES": tree.variables, "ACTIONS": tree.actions}
    lists |= {f"TEXTS_{variables[name]}": texts for name, texts in tree.texts.items()}
    tables = [f"enum {{ {', '.join(own.values())} }};" for own in (variables, actions)]
    tables += [f"const char *const {name}[] = {{{', '.join(map(_c_string, own))}}};" for name, own in lists.items()]

    def test(split: Split) -> str:
        variable = f"x[{variables[split.variable]}]"
        if split.among is None:
            return f"{variable} <= {split.at_most!r}"
        return " || ".join(f"{variable} == {tree.texts[split.variable].index(text)}" for text in split.among) or "0"

    def answer(leaf: Leaf) -> str:
        choices = ", ".join(actions[name] for name in leaf.choices)
        return f"return first((const int[]){{{choices}}}, {len(leaf.choices)}, legal);"

    lines = _lines(tree.root, test, answer, ("if ({}) {{", "}} else if ({}) {{", "} else {", "}"))
    if tree.values is not None:
        rows = [", ".join(map(repr, np.ravel(value).tolist())) for value in tree.values]
        tables.append(f"const double VALUES[][{np.size(tree.values[0])}] = {{{{{'}, {'.join(rows)}}}}};")
    always = f" || action == {actions[AS_BEFORE]}" if AS_BEFORE in actions else ""
    return _C.format(
        always=always, tables="\n".join(tables), count=len(actions), body="\n".join(_INDENT + line for line in lines)
    )


def as_json(tree: DecisionTree) -> str:
    return json.dumps({"qrl_tree_format": TREE_FORMAT, **asdict(tree)}, indent=1, ensure_ascii=False) + "\n"


WRITERS = {".txt": as_text, ".py": as_python, ".c": as_c, ".json": as_json}


def write_tree(tree: DecisionTree, path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise InputError(
            f"path: a tree is written as {listed([*WRITERS]).replace(' and ', ' or ')}, not as {path.name}"
        )
    with atomically(path) as partial:
        partial.write_text(WRITERS[path.suffix.lower()](tree), "utf-8")


def read_tree(path: Path) -> DecisionTree:
    try:
        given = json.loads(path.read_bytes())
        if (version := given.pop("qrl_tree_format")) > TREE_FORMAT:
            raise InputError(f"{path.name} has format {version}, which needs a newer qrl")
        tree = TypeAdapter(DecisionTree).validate_python(given)
        if tree.values is not None:
            numbers = np.array(tree.values)
            if len(numbers) != len(tree.actions) or numbers.dtype.kind not in "if" or not np.isfinite(numbers).all():
                raise ValueError("its values should be numbers, for each action")
        if unsound := next((node for node, _ in walk(tree.root) if not _is_sound(node, tree)), None):
            raise ValueError(f"at {condition(unsound) if isinstance(unsound, Split) else unsound.choices}")
    except InputError:
        raise
    except ValidationError as error:
        raise InputError(f"{path.name} is not a tree that qrl wrote: {error.errors()[0]['msg']}") from None
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path.name} is not a tree that qrl wrote, or is damaged ({error})") from None
    return tree


def _is_sound(node: Node, tree: DecisionTree) -> bool:
    if isinstance(node, Leaf):
        return bool(node.choices) and {*node.choices} <= {*tree.actions}
    if node.variable in tree.texts:
        return node.at_most is None and node.among is not None and {*node.among} <= {*tree.texts[node.variable]}
    return (
        node.variable in tree.variables
        and node.among is None
        and node.at_most is not None
        and math.isfinite(node.at_most)
    )


def _lines(
    node: Node, test: Callable[[Split], str], answer: Callable[[Leaf], str], forms: tuple[str, str, str, str]
) -> Iterator[str]:
    """`forms` holds a language's if, else if, else, and the end of all three."""
    if isinstance(node, Leaf):
        yield answer(node)
        return
    form = forms[0]
    while isinstance(node, Split):
        yield form.format(test(node))
        yield from (_INDENT + line for line in _lines(node.yes, test, answer, forms))
        node, form = node.no, forms[1]
    yield from filter(None, [forms[2], _INDENT + answer(node), forms[3]])


def _shown(name: str) -> str:
    return name if name.isprintable() else repr(name)


def _identifiers(prefix: str, names: list[str]) -> dict[str, str]:
    plain = [re.sub(r"\W+", "_", name, flags=re.ASCII)[:50] for name in names]
    is_distinct = len({*plain}) == len(plain)
    return {name: f"{prefix}{'' if is_distinct else place}_{plain[place]}" for place, name in enumerate(names)}


def _c_string(text: str) -> str:
    return '"{}"'.format(
        "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in text.encode())
    )
