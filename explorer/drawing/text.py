"""How wide words are. They are measured in the font that the app carries, as Qt will shape them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import uharfbuzz

FAMILY = "Inter"
CODE_FAMILIES = ("DejaVu Sans Mono", "Menlo", "Consolas", "monospace")  # the system's
REGULAR_FILE = Path(__file__).with_name("fonts") / "Inter-Regular.otf"
BOLD_FILE = REGULAR_FILE.with_name("Inter-SemiBold.otf")
# These swap in other glyphs, such as a raised + between digits, which a PDF cannot name.
FEATURES_OFF = ("calt", "liga")

# In sizes of the type:
LINE = 1.15  # the height of a line's letters
BASELINE = 0.36  # how far they stand below the line's middle


def whole_size(size: float) -> int:
    """Qt has type only in whole pixels."""
    return max(1, round(size))


@cache
def _font(bold: bool) -> uharfbuzz.Font:
    return uharfbuzz.Font(uharfbuzz.Face((BOLD_FILE if bold else REGULAR_FILE).read_bytes()))


def _foreign_width(character: str) -> float:
    """A guess for a character that the font lacks, which the system takes from another font."""
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if unicodedata.category(character) == "So" else 1.0  # emoji are wider
    return 0.8 if unicodedata.category(character).startswith("S") else 0.62


@lru_cache(maxsize=16384)
def _width_at_size_one(text: str, bold: bool) -> float:
    if not text:
        return 0.0
    font, shaped = _font(bold), uharfbuzz.Buffer()
    shaped.add_codepoints(list(map(ord, text)))
    shaped.guess_segment_properties()
    shaped.cluster_level = uharfbuzz.BufferClusterLevel.CHARACTERS
    uharfbuzz.shape(font, shaped, dict.fromkeys(FEATURES_OFF, False))
    width = 0.0
    for glyph, place in zip(shaped.glyph_infos, shaped.glyph_positions, strict=True):
        if glyph.codepoint:
            width += place.x_advance / font.face.upem
        else:
            width += _foreign_width(text[glyph.cluster])
    return width


def width_of(text: str, size: float, *, bold: bool = False) -> float:
    return _width_at_size_one(text, bold) * whole_size(size)


def widest(texts: Iterable[str], size: float, *, bold: bool = False) -> float:
    return max((_width_at_size_one(text, bold) for text in texts), default=0.0) * whole_size(size)


def _letters_within(text: str, size: float, most: float, bold: bool, ending: str = "") -> int:
    def width(count: int) -> float:
        return width_of(text[:count] + ending, size, bold=bold)

    return bisect_right(range(1, len(text) + 1), most, key=width)


def elided(text: str, size: float, most: float, *, bold: bool = False) -> str:
    """Cut short with an ellipsis, if it is wider than `most`."""
    if width_of(text, size, bold=bold) <= most:
        return text
    if width_of("…", size, bold=bold) > most:
        return ""
    return text[: _letters_within(text, size, most, bold, "…")] + "…"


def wrapped(text: str, size: float, most: float, *, bold: bool = False) -> list[str]:
    """In lines no wider than `most`. They break between words, or else within one."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in re.findall(r"[^ ]+ *", paragraph):
            if line and width_of((line + word).rstrip(), size, bold=bold) > most:
                lines.append(line.rstrip())
                line = ""
            line += word
            while len(line.rstrip()) > 1 and width_of(line.rstrip(), size, bold=bold) > most:
                count = max(1, _letters_within(line, size, most, bold))
                lines.append(line[:count])
                line = line[count:]
        lines.append(line.rstrip())
    return lines
