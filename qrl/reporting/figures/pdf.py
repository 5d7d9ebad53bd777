"""Saving a figure as PDF.

matplotlib embeds only the glyphs that a figure uses, but reads all 6,000 of its default font for that, in a third of a
report's time. So that font is cut down once to the common characters, and any text that has no others is set in that.
"""

import io
import string
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

_FONT = "DejaVuSans.ttf"
_COMMON = frozenset(string.printable + "\N{MINUS SIGN}×…“”≤≥") - {"$"}  # which may begin mathematics


def save_pdf(figure: Figure, path: Path, dpi: int) -> None:
    """The figure must have been drawn, so that its ticks have their labels. It cannot be drawn again."""
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, _FONT)
        for text in figure.findobj(Text):
            font = Path(findfont(properties := text.get_fontproperties()))
            if font.name == _FONT and text.get_text() and _COMMON.issuperset(text.get_text()):
                if not small.exists():
                    small.write_bytes(_cut_down(font))
                properties.set_file(small)
        figure.savefig(path, dpi=dpi, metadata={"CreationDate": None})


@cache
def _cut_down(file: Path) -> bytes:
    options = subset.Options(glyph_names=True, name_IDs=["*"], notdef_outline=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(_COMMON))
    with subset.load_font(file, options) as font:
        subsetter.subset(font)
        font.save(result := io.BytesIO())
    return result.getvalue()
