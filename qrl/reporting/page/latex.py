"""Users' text in LaTeX."""

import re

_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_WORDS |= {"<": "textless", ">": "textgreater", "|": "textbar"}
_ESCAPES = (
    {mark: f"\\{word}{{}}" for mark, word in _WORDS.items()} | {mark: f"{{{mark}}}" for mark in "[]*"} | {"\n": " "}
)


def latex(text: str) -> str:
    return re.sub(r"[\\~^<>|\[\]*\n&%$#_{}]", lambda match: _ESCAPES.get(match[0], "\\" + match[0]), text)


def latex_label(label: str) -> str:
    """What stands between dollar signs stays mathematics. The figures have refused any other command in it."""
    parts = re.split(r"(?<!\\)\$", label)
    if len(parts) % 2 == 0:
        return latex(label.replace(r"\$", "$"))
    texts = (latex(part.replace(r"\$", "$")) for part in parts[::2])
    formulas = ("$" + re.sub(r"(?<!\\)([%#&])", r"\\\1", part) + "$" for part in parts[1::2])
    return "".join(text + next(formulas, "") for text in texts)
