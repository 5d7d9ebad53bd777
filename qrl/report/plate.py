"""A figure with its caption and data, and how it is saved."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL.Image import Image

from qrl.study.tables import write_table

CAPTIONS = "figures.json"
_DPI = 150


@dataclass(frozen=True)
class Plate:
    name: str
    title: str
    caption: str
    figure: Figure
    data: pd.DataFrame
    frames: list[Image] | None = None  # of an animation


def save_plates(plates: Iterable[Plate | None], folder: Path) -> None:
    """Each as PNG, PDF and CSV, and all their captions in one file."""
    captions = []
    for plate in filter(None, plates):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            plate.figure.savefig(folder / f"{plate.name}.png", dpi=_DPI)
            plate.figure.set_layout_engine("none")  # laying out is half of the cost, and is done
            plate.figure.savefig(folder / f"{plate.name}.pdf", dpi=2 * _DPI, metadata={"CreationDate": None})
        write_table(plate.data, folder / f"{plate.name}.csv")
        if plate.frames:
            first, *rest = plate.frames
            first.save(folder / f"{plate.name}.gif", save_all=True, append_images=rest, duration=250, loop=0)
        captions.append({"name": plate.name, "title": plate.title, "caption": plate.caption})
    (folder / CAPTIONS).write_text(json.dumps(captions, indent=1))
