"""A task in a thumbnail, as a lesson's tile shows it."""

from collections.abc import Sequence

import numpy as np

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.symbols import draw_marker
from explorer.tasks.task import SOURCE, Ints

_FEW_TOKENS = 16  # more get smaller dots
_MOST_DOTS, _MOST_LINES = 24, 150  # roughly


def draw_task_sketch(needs: Ints, colours: Sequence[str], drawing: Drawing, box: Rect) -> None:
    """A line from each answer up to the input that holds it; and below, the models' markers."""
    px, answers, length = theme.px, len(needs), max(needs.shape)
    top, bottom = box.top + px(12), box.bottom - px(26)

    def x(position: int) -> float:
        return box.left + 8 + (box.width - 16) * position / max(1, length - 1)

    drawing.rectangle(box, "inset", None, 7)
    sources = np.argwhere(needs == SOURCE).tolist()
    ink = theme.colour("weight", 0.7 if len(sources) < 30 else 0.25)
    for answer, source in sources[:: max(1, len(sources) // _MOST_LINES)]:
        drawing.line([(x(source), top), (x(length - answers + answer), bottom)], ink, 1)
    radius = 1.8 if length <= _FEW_TOKENS else 1.1
    for first, y in ((0, top), (length - answers, bottom)):
        for position in range(first, length, max(1, length // _MOST_DOTS)):
            drawing.dot((x(position), y), radius, "muted")
    for index, colour in enumerate(colours):
        offset = (index - (len(colours) - 1) / 2) * min(px(13), px(76) / len(colours))
        draw_marker(drawing, (box.centre_x + offset, box.bottom - px(9)), colour, px(3.5))
