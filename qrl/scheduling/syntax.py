"""A digest of the code that a job runs, which an edit to a comment, a docstring or the layout leaves as it is."""

import ast
import sys
from functools import cache
from typing import Any

from qrl.core.compiled import cache_home
from qrl.core.fingerprint import STAMP_AT_IMPORT, digest, source_digest, source_file, source_stamp, with_imports
from qrl.core.storage import atomically


@cache
def syntax_digest(module: str) -> str:
    """It covers all of qrl that the module imports. Parsing is slow, so it is kept beside the kernels."""
    home, source = cache_home(), source_digest(module)
    if home is None or source is None:
        return _with_imports(module)
    file = home / f"syntax-{sys.implementation.cache_tag}" / source  # each version of Python has its own syntax tree
    if file.exists():
        return file.read_text()
    found = _with_imports(module)
    if source_stamp() == STAMP_AT_IMPORT:  # or it may have parsed other code than `source` stands for
        with atomically(file) as partial:
            partial.write_text(found)
    return found


def _with_imports(module: str) -> str:
    return digest(" ".join(map(_alone, with_imports([module]))))


@cache
def _alone(module: str) -> str:
    tree = ast.parse(source_file(module).read_bytes())
    blocks: list[Any] = [tree]
    for block in blocks:
        block.body = [
            node
            for node in block.body
            if not isinstance(getattr(node, "value", None), ast.Constant) or not isinstance(node, ast.Expr)
        ]
        blocks += [node for node in block.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    return digest(ast.dump(tree))
