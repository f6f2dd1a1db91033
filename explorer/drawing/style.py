"""What follows from how small type may get: a view shrinks its labels, and a slide shows less."""

from typing import NamedTuple

from explorer.drawing import theme

# The smallest type:
VIEW_LEAST = 7  # in a view, in pixels
SLIDE_LEAST = 16  # on a slide, which is 720 units high


class Style(NamedTuple):
    least: int  # the size of the smallest type,
    small: int  # of axes and keys,
    large: int  # and of labels that have room
    unit: float  # what lengths at the desk are multiplied by
    line: float  # the width of a curve
    ink: str  # the colour of labels
    abridges: bool  # whether what has no room is left out, instead of being turned or numbered


def style_for(least_size: int) -> Style:
    if least_size >= SLIDE_LEAST:
        return Style(least_size, least_size + 2, 26, 1.0, 4.0, "text", abridges=True)
    look = theme.now()
    return Style(least_size, theme.px(11), theme.px(14), look.scale, look.line, "muted", False)
