"""matplotlib's settings for qrl's figures. They hold only while those are drawn."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, style

from qrl.config.appearance import Appearance
from qrl.core.errors import InputError

_OURS: dict[str, Any] = {
    "figure.figsize": (7.0, 3.0),  # inches: a paper's text width. Each figure works out its own height
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "font.size": 8,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "figure.labelsize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.8,
}


@contextmanager
def themed(appearance: Appearance) -> Iterator[None]:
    chosen = {"font.family": appearance.font, "font.size": appearance.font_size}
    chosen["figure.figsize"] = appearance.width and (appearance.width, 3.0)  # type: ignore[assignment]
    if appearance.font is not None:
        _require_font(appearance.font)
    given = {key: value for key, value in chosen.items() if value is not None}
    with style.context(["default", _OURS, _parsed(appearance.style), given]):
        yield


def _require_font(name: str) -> None:
    try:
        font_manager.findfont(font_manager.FontProperties(family=[name]), fallback_to_default=False)
    except ValueError:
        installed = sorted({font.name for font in font_manager.fontManager.ttflist})
        raise InputError(
            f"figures.font: {name!r} is not installed. Some that are: {', '.join(installed[:12])}"
        ) from None


def _parsed(text: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, _refusing_warnings():
        (path := Path(folder) / "style").write_text(text, "utf-8")
        settings: dict[str, Any] = {
            str(key): value for key, value in mpl.rc_params_from_file(path, use_default_template=False).items()
        }
    if settings.get("text.usetex") or not settings.get("text.parse_math", True):
        raise InputError("figures.style: qrl sets text.usetex and text.parse_math itself, so that names stay text")
    return settings


@contextmanager
def _refusing_warnings() -> Iterator[None]:
    """matplotlib only logs a line of a style file that it cannot use."""

    def refuse(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and isinstance(record.args, tuple) and "file" in str(record.msg):
            line = record.args[1:3]
            raise InputError(f"figures.style: matplotlib cannot use line {line[0]}, {str(line[1]).strip()!r}")
        if record.levelno >= logging.WARNING and isinstance(record.args, dict):
            raise InputError(f"figures.style: matplotlib has no setting {record.args.get('key')!r}")
        return True

    logger = logging.getLogger("matplotlib")
    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)
