"""The theme as Qt's colours and fonts."""

from functools import cache, lru_cache

from PySide6.QtGui import QColor, QFont, QFontDatabase

from explorer.drawing import text, theme
from explorer.drawing.theme import DARK, LIGHT, Colour, Shade, Theme, now, px, use

__all__ = ["DARK", "LIGHT", "Shade", "Theme", "colour", "font", "now", "px", "qt_colour", "use"]


def colour(name: str | Shade, alpha: float = 1.0) -> QColor:
    """A model's colour or one of the theme's, by its name."""
    return qt_colour(theme.colour(name, alpha))


@lru_cache(maxsize=1024)
def qt_colour(colour: Colour) -> QColor:
    return QColor(colour.red, colour.green, colour.blue, round(255 * colour.alpha))


def font(size: float = 13, *, bold: bool = False, scaled: bool = True) -> QFont:
    _load_fonts()
    result = QFont(text.FAMILY)
    result.setPixelSize(px(size) if scaled else text.whole_size(size))
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Full hinting would change the widths that layouts have measured.
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    for feature in text.FEATURES_OFF:
        result.setFeature(QFont.Tag(feature), 0)
    return result


@cache
def _load_fonts() -> None:
    for path in (text.REGULAR_FILE, text.BOLD_FILE):
        QFontDatabase.addApplicationFont(str(path))
