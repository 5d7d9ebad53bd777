"""A figure with its caption and data, and how it is saved."""

import json
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from qrl.reporting.figures.pdf import save_pdf
from qrl.reporting.tables.files import write_table

CAPTIONS = ".captions.json"  # for the page; a hidden file is not published
FILM = ".{}.frames.png"  # for the page too: an animation's frames, one below the other
FRAME_SECONDS = 0.3
_DPI = 150
_LONGEST_NAME = 200


@dataclass(frozen=True)
class ReportFigure:
    name: str
    title: str
    caption: str
    figure: Figure
    data: pd.DataFrame
    frames: list[Image.Image] | None = None  # of an animation


def save_figures(figures: Iterable[ReportFigure | None], folder: Path) -> None:
    """Saves each as PNG, PDF and CSV, and all their captions in one file."""
    captions = []
    for item in filter(None, figures):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            _fix_layout(item.figure)
            item.figure.savefig(folder / f"{item.name}.png", dpi=_DPI)
            save_pdf(item.figure, folder / f"{item.name}.pdf", 2 * _DPI)
        write_table(item.data, folder / f"{item.name}.csv")
        if item.frames:
            _save_frames(item.frames, item.name, folder)
        shape = {"inches": round(item.figure.get_figwidth(), 2), "frames": len(item.frames or ())}
        shape["aspect"] = round(item.figure.get_figwidth() / item.figure.get_figheight(), 4)
        captions.append({"name": item.name, "title": item.title, "caption": item.caption, **shape})
    (folder / CAPTIONS).write_text(json.dumps(captions, indent=1))


def unused_name(wanted: str, taken: set[str]) -> str:
    """Returns a name that suits a file on any system. It joins those that are `taken`."""
    name = re.sub(r"[^\w-]", "_", wanted, flags=re.ASCII)[:_LONGEST_NAME]
    while name.casefold() in taken:
        name += "_"
    taken.add(name.casefold())
    return name


def _save_frames(frames: list[Image.Image], name: str, folder: Path) -> None:
    """A page cannot pause a GIF, so it gets a film strip."""
    film = Image.fromarray(np.vstack([*map(np.asarray, frames)])).quantize(
        32, dither=Image.Dither.NONE, method=Image.Quantize.FASTOCTREE
    )
    film.save(folder / FILM.format(name))
    frames[0].save(
        folder / f"{name}.gif", save_all=True, append_images=frames[1:], duration=1000 * FRAME_SECONDS, loop=0
    )


def _fix_layout(figure: Figure) -> None:
    """While a figure has a layout engine, even an idle one, each save first draws it in vain."""
    if (engine := figure.get_layout_engine()) is not None:
        figure.set_dpi(_DPI)
        # A map's fixed shape moves its title after the first pass.
        for _ in range(1 + any(ax.get_aspect() != "auto" and ax.get_title().strip() != "" for ax in figure.axes)):
            engine.execute(figure)
    with mpl.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
