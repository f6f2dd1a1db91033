"""The one theme: colours, type and line widths, in light and dark, at desk or lecture-hall size."""

import colorsys
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from explorer.spec.model import COLOURS


@dataclass(frozen=True)
class Theme:
    dark: bool
    window: str
    card: str
    inset: str
    border: str
    chosen: str
    text: str
    muted: str
    good: str
    good_fill: str
    bad: str
    bad_fill: str
    warn: str
    warn_fill: str
    influence: str  # of influence maps
    weight: str  # of attention weights
    stream: str  # of activations
    gradient: str
    negative: str
    query: str
    key: str
    value: str
    # In the order of `COLOURS`, after Okabe and Ito. Those that are one hue to a colour-blind eye
    # differ in lightness.
    models: tuple[str, ...]
    presenting: bool = False
    scale: float = 1.0  # of all type

    @property
    def line(self) -> float:
        return 3 * self.scale if self.presenting else 2.0


LIGHT = Theme(
    dark=False,
    window="#f3f5f8",
    card="#ffffff",
    inset="#f4f6fa",
    border="#dde2ea",
    chosen="#e1e7f0",
    text="#1b2230",
    muted="#5a6578",
    good="#11753c",
    good_fill="#dcf4e4",
    bad="#b3261e",
    bad_fill="#fde6e3",
    warn="#7a5200",
    warn_fill="#fff3d1",
    influence="#161f5c",
    weight="#0059a1",
    stream="#2f3f9e",
    gradient="#8a4f1d",
    negative="#5b5f68",
    query="#7c3aed",
    key="#0b7f6d",
    value="#c2410c",
    models=("#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#56b4e9", "#50560a", "#596273"),
)
DARK = Theme(
    dark=True,
    window="#12161d",
    card="#1b212b",
    inset="#232a36",
    border="#333c4b",
    chosen="#323c4d",
    text="#e9edf4",
    muted="#a0abbd",
    good="#74dfa0",
    good_fill="#173a28",
    bad="#ff9f95",
    bad_fill="#46221f",
    warn="#f3cd72",
    warn_fill="#3d3214",
    influence="#dbe3ff",
    weight="#62bcff",
    stream="#9fb0ff",
    gradient="#dcb183",
    negative="#a9a49b",
    query="#b89cff",
    key="#4fd6bf",
    value="#ff9a66",
    models=("#f0b23a", "#1fc496", "#e294c0", "#3f9be0", "#e0601f", "#9bd7fa", "#f2f29c", "#7b828c"),
)

_current = LIGHT


def now() -> Theme:
    return _current


def use(chosen: Theme) -> None:
    """For all that is drawn from now on. The window's `style_sheet.apply` calls it."""
    global _current
    _current = chosen


def px(size: float) -> int:
    """A size at the desk, enlarged as the type is."""
    return round(size * _current.scale)


@dataclass(frozen=True)
class Shade:
    """One of several steps of a theme colour, for series that are not models. It has a mark."""

    colour: str
    index: int
    count: int
    mark: str


class Colour(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: float = 1.0

    @property
    def hex(self) -> str:
        """Without its alpha."""
        return f"#{self.red:02x}{self.green:02x}{self.blue:02x}"


INK, PAPER = Colour(27, 34, 48), Colour(255, 255, 255)  # on a map's cells, in either theme


def colour(name: str | Shade, alpha: float = 1.0) -> Colour:
    """A model's colour or one of the theme's, by its name."""
    if isinstance(name, Shade):
        hue = colorsys.rgb_to_hls(*colour(name.colour)[:3])[0]
        depth = 0.44 * (name.index / (name.count - 1) if name.count > 1 else 0.5)
        lightness = 0.46 + depth if _current.dark else 0.58 - depth
        red, green, blue = colorsys.hls_to_rgb(hue, lightness, 0.3)  # duller than any model's
        return Colour(round(255 * red), round(255 * green), round(255 * blue), alpha)
    code = _current.models[COLOURS.index(name)] if name in COLOURS else getattr(_current, name)
    return _parsed(code, alpha)


@lru_cache(maxsize=1024)
def _parsed(code: str, alpha: float) -> Colour:
    red, green, blue = bytes.fromhex(code[1:])
    return Colour(red, green, blue, alpha)


def text_colour(name: str | Shade) -> Colour:
    """A curve's colour, far enough from the ground to be read as words."""
    share, towards = (0.9, 255) if _current.dark else (0.8, 0)
    red, green, blue = (round(share * x + (1 - share) * towards) for x in colour(name)[:3])
    return Colour(red, green, blue)


def answer_colours(right: bool | None) -> tuple[str, str]:
    """The colours of an answer's letters and of its ground. None is for one that is not scored."""
    if right is None:
        return "muted", "inset"
    return ("good", "good_fill") if right else ("bad", "bad_fill")
