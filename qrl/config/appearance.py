"""How a study's figures look. No result depends on it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from qrl.core.settings import InputFile, Settings
from qrl.formats.text import read_text


class Figures(Settings):
    width: Annotated[float, Field(ge=2.5, le=20)] | None = None
    """In inches. By default 7, a paper's text width."""
    font: str | None = None
    """An installed font's name, or serif, sans-serif or monospace."""
    font_size: Annotated[float, Field(ge=4, le=24)] | None = None
    """In points. By default 8."""
    style: InputFile | None = None
    """A matplotlib style file. The keys above win over it."""

    def files(self) -> list[Path]:
        return [] if self.style is None else [self.style]


@dataclass(frozen=True)
class Appearance:
    learners: list[str]  # in the order of their colours
    labels: dict[str, str]  # of those that have one
    width: float | None = None
    font: str | None = None
    font_size: float | None = None
    style: str = ""  # the file's text

    @classmethod
    def of(cls, labels: dict[str, str | None], figures: Figures) -> "Appearance":
        style = "" if figures.style is None else read_text(figures.style, "a matplotlib style file is plain text")
        given = {name: label for name, label in labels.items() if label is not None}
        return cls(list(labels), given, figures.width, figures.font, figures.font_size, style)

    @property
    def of_tasks(self) -> "Appearance":
        """It leaves the learners out, so that editing them does not redraw a task."""
        return replace(self, learners=[], labels={})
