"""A state that is given in several columns, which become its variables."""

from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from qrl.core.arrays import Ints, renumber
from qrl.core.errors import InputError
from qrl.core.mdp import refuse_oversize
from qrl.formats.cells import Value, name_of, value_of


class StateColumns:
    """Each variable's values are numbered as they come. An empty cell is -1."""

    def __init__(self, variables: Sequence[str]) -> None:
        self._codes: dict[str, dict[Value, int]] = {name: {} for name in variables}
        self._meanings: dict[str, list[Value]] = {}  # of the codes, where those differ from what a name shows
        self._values: dict[str, list[Value]] = {}  # by a state's name

    def coded(self, variable: str, cells: pd.Series, source: str) -> Ints:
        """Each spelling is read once."""
        (which, spellings), known, codes = pd.factorize(cells), self._codes[variable], list[int]()
        try:
            for spelling in spellings:
                codes.append(-1 if (value := value_of(spelling)) is None else known.setdefault(value, len(known)))
        except InputError as error:
            raise InputError(f"{source}, line {cells.index[(which == len(codes)).argmax()]}: {error}") from None
        return np.array(codes, np.int32)[which]

    def twins(self) -> tuple[str, str, str] | None:
        """Returns a variable and two of its texts that differ only in their case, or in a full stop."""
        for variable, values in self._codes.items():
            known: dict[str, str] = {}
            for text in (value for value in values if isinstance(value, str) and len(value) > 2):
                if (first := known.setdefault(normalize("NFKC", text).casefold().rstrip("."), text)) != text:
                    return variable, first, text
        return None

    def declare(self, variable: str, shown: Sequence[Value], meant: Sequence[Value]) -> None:
        """Says what the codes of a variable stand for, if they were made elsewhere."""
        self._codes[variable], self._meanings[variable] = {text: code for code, text in enumerate(shown)}, [*meant]

    def joined(self, codes: list[Ints], numbers: dict[str, int]) -> Ints:
        """Returns each row's state, and enters it into `numbers`. States keep the order in which they appear."""
        kind: Ints = np.zeros(len(codes[0]), np.int32)
        for own in codes:
            kind = renumber(kind * np.int64(own.max() + 2) + own + 1)
        refuse_oversize(int(kind.max()), 0)
        first = pd.Series(kind).drop_duplicates().index.to_numpy()
        shown, state = [[*own] for own in self._codes.values()], np.full(len(first), -1, np.int32)
        meant = [self._meanings.get(name, own) for name, own in zip(self._codes, shown, strict=True)]
        for number, row in zip(kind[first].tolist(), np.transpose([own[first] for own in codes]).tolist(), strict=True):
            if row[0] >= 0:
                name = name_of(own[code] for own, code in zip(shown, row, strict=True))
                state[number] = numbers.setdefault(name, len(numbers))
                self._values[name] = [own[code] for own, code in zip(meant, row, strict=True)]
        return state[kind]

    def values_of(self, names: list[str]) -> dict[str, list[Value | None]]:
        return {
            variable: [self._values[name][place] if name in self._values else None for name in names]
            for place, variable in enumerate(self._codes)
        }
