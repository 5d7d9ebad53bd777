"""Variables as a model holds them: as numbers, with a list of texts for each one that holds text."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from qrl.core.arrays import Bools, Floats


class Variables(NamedTuple):
    variables: dict[str, Floats]
    texts: dict[str, list[str]]


def coded(columns: Mapping[str, Sequence[Any]], acting: Bools) -> Variables:
    """Text is numbered in alphabetical order. None is NaN, and so is text in a terminal state among numbers."""
    found = Variables({}, {})
    for name, values in columns.items():
        is_number = np.array([isinstance(value, Real | np.bool_) for value in values])
        if is_number[acting].all():
            numbers = [value if fits else None for value, fits in zip(values, is_number.tolist(), strict=True)]
        else:
            found.texts[name] = sorted({str(value) for value in values if value is not None})
            place = {text: place for place, text in enumerate(found.texts[name])}
            numbers = [None if value is None else place[str(value)] for value in values]
        found.variables[name] = np.array(numbers, float)
    return found
