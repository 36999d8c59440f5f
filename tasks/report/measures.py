"""The room on a printed page, and the room that text takes, in points."""

from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags

# The least that LaTeX's article gives, on A4 or letter paper. Journals' classes give more.
COLUMN, PAGE, PAGE_HEIGHT = 219.0, 342.0, 545.0
LATEX_FONT = "cmr10"
FIGURE_FONT = "STIXGeneral"  # as wide as Times, and far quicker to embed than DejaVu
_MEASURED_AT = 100


def text_width(text: str, size: float, font: str) -> float:
    return size * sum(_advance(character, font) for character in text)


@lru_cache(maxsize=4096)
def _advance(character: str, font: str) -> float:
    """In ems. A character that the font lacks counts as a wide one."""
    if not has_glyph(character, font):
        return 0.8
    glyph = _font(font).load_char(ord(character), LoadFlags.NO_HINTING)
    return glyph.linearHoriAdvance / 2**16 / _MEASURED_AT


def has_glyph(character: str, font: str) -> bool:
    return bool(_font(font).get_char_index(ord(character)))


@cache
def _font(name: str) -> FT2Font:
    font = FT2Font(str(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / f"{name}.ttf"))
    font.set_size(_MEASURED_AT, 72)
    return font
