"""Telling a misspelt name from a different one.

Two names are a near miss if they hold the same numbers and the same lone letters, so that `room 1` and `room_b`
stay apart from `room 2` and `room_c`, and their other letters differ by at most one slip of a finger.
"""

import re
from collections.abc import Iterable
from unicodedata import normalize

_LABEL = re.compile(r"-?\d+(?:\.\d+)?|(?<![^\W\d_])[^\W\d_](?![^\W\d_])|(?<=[a-z])[A-Z](?![^\W\d_])")
_SHORTEST = 4  # letters; in a shorter word, any change makes another word


def near_miss(suspects: Iterable[str], known: Iterable[str]) -> tuple[str, str] | None:
    """Returns a suspect, and the known name that it resembles."""
    index: dict[tuple[float | str, ...], dict[str, str]] = {}
    for name in sorted(suspects):
        index.setdefault(_labels(name), {}).update(dict.fromkeys(_variants(name), name))
    for name in known if index else []:
        if alike := index.get(_labels(name)):
            for variant in sorted(_variants(name) & alike.keys()):
                if alike[variant] != name:
                    return alike[variant], name
    return None


def _labels(name: str) -> tuple[float | str, ...]:
    return tuple(
        float(part) if part[-1].isdecimal() else part.casefold() for part in _LABEL.findall(normalize("NFKC", name))
    )


def _variants(name: str) -> set[str]:
    """Returns its letters, and those with any one left out. Names one slip apart share such a variant."""
    letters = re.sub(r"[\W\d_]", "", normalize("NFKC", name).casefold())
    if not letters and not _labels(name):
        return {name}
    return {letters} | {letters[:at] + letters[at + 1 :] for at in range(len(letters) * (len(letters) >= _SHORTEST))}
