"""Reading a task from a MATLAB file."""

import math
import zlib
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import io

from qrl.core.errors import InputError
from qrl.formats.arrays import MAX_BYTES, read_arrays
from qrl.formats.listing import READABLE, Listing, ReadOptions

_HEADER_BYTES, _COMPRESSED = 128, 15


def read_mat(path: Path, options: ReadOptions) -> Listing:
    try:
        listed = [variable for variable in io.whosmat(path) if variable[0] not in options.ignore]
        shapes = {name: shape for name, shape, kind in listed if kind != "sparse"}
        if max(8 * sum(map(math.prod, shapes.values())), _unpacked_bytes(path)) > MAX_BYTES:
            raise InputError(f"its arrays unpack to more than the limit of {MAX_BYTES:,} bytes")
        stored = io.loadmat(path, simplify_cells=True)
        arrays = {name: array for name, array in stored.items() if not name.startswith("__")}
        # Loading drops axes of length 1, which the transitions need if there is one action.
        arrays |= {name: arrays[name].reshape(shape) for name, shape in shapes.items() if len(shape) == 3}
        lone = [
            name for name, shape, kind in listed if kind == "cell" and shape == (1, 1) and np.ndim(arrays[name]) == 2
        ]
        arrays |= {name: np.fromiter([arrays[name]], object) for name in lone}
        return read_arrays(arrays, options, is_matlab=True)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except NotImplementedError:
        raise InputError(f"{path.name} has MATLAB's format 7.3; save it again with the option -v7") from None
    except (io.matlab.MatReadError, zlib.error, IndexError, OSError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is not a .mat file of plain arrays ({error}); {READABLE}") from None


def _unpacked_bytes(path: Path) -> int:
    """Adds up each compressed variable's own tag, since the shape of a cell array says nothing of its size."""
    total = 0
    with path.open("rb") as file:
        order: Literal["big", "little"] = "big" if file.read(_HEADER_BYTES).endswith(b"MI") else "little"
        while len(tag := file.read(8)) == 8:
            kind, length, start = int.from_bytes(tag[:4], order), int.from_bytes(tag[4:], order), file.tell()
            if kind == _COMPRESSED:
                total += int.from_bytes(zlib.decompressobj().decompress(file.read(1024), 8)[4:], order)
            file.seek(start + length)
    return total
