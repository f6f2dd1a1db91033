"""The one theme: colours, type and line widths, in light and dark, at desk or lecture-hall size."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtGui import QColor, QFont, QFontDatabase
from PySide6.QtWidgets import QApplication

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
    models: tuple[str, ...]  # in the order of `COLOURS`: Okabe and Ito's, safe for colour blindness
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
    models=("#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#56b4e9", "#8f8700", "#596273"),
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
    models=("#f0b23a", "#1fc496", "#e294c0", "#3f9be0", "#f2772b", "#9bd7fa", "#e3d94a", "#aab3c2"),
)

_current = LIGHT


def now() -> Theme:
    return _current


def px(size: float) -> int:
    return round(size * _current.scale)


@dataclass(frozen=True)
class Shade:
    """One of several steps of a theme colour, for series that are not models. It has a mark."""

    colour: str
    index: int
    count: int
    mark: str


def colour(name: str | Shade, alpha: float = 1.0) -> QColor:
    """A model's colour or one of the theme's, by its name."""
    if isinstance(name, Shade):
        hue, saturation = colour(name.colour).hslHueF(), 0.3  # far duller than any model's
        depth = 0.44 * (name.index / (name.count - 1) if name.count > 1 else 0.5)
        return QColor.fromHslF(
            hue, saturation, 0.46 + depth if _current.dark else 0.58 - depth, alpha
        )
    named = _current.models[COLOURS.index(name)] if name in COLOURS else getattr(_current, name)
    return _parsed(named, alpha)


@cache
def _parsed(named: str, alpha: float) -> QColor:
    result = QColor(named)
    result.setAlphaF(alpha)
    return result


def font(size: float = 13, *, bold: bool = False, scaled: bool = True) -> QFont:
    result = QFont(_family())
    result.setPixelSize(px(size) if scaled else max(1, round(size)))
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # These swap in other glyphs, such as a raised + between digits, which a PDF cannot name.
    for feature in ("calt", "liga"):
        result.setFeature(QFont.Tag(feature), 0)
    return result


@cache
def _family() -> str:
    if not QFontDatabase.families():  # a bare system; the formula library carries a font
        from importlib.resources import files

        QFontDatabase.addApplicationFont(str(files("ziafont") / "fonts" / "DejaVuSans.ttf"))
        return QFontDatabase.families()[0]
    return "Inter" if QFontDatabase.hasFamily("Inter") else QApplication.font().family()


def use(chosen: Theme) -> None:
    """For widgets that paint themselves. `style_sheet.apply` calls it, and restyles the others."""
    global _current
    _current = chosen
