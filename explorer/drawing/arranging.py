"""Several layouts made into one: side by side, one above the other, or under a heading."""

from collections.abc import Callable, Sequence

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing

Draw = Callable[[Drawing, Rect], object]

_GAP = 20


def in_a_row(parts: Sequence[Draw], shares: Sequence[float] = ()) -> Draw:
    """Each gets its share of the width; all the same, if none are given."""

    def draw(drawing: Drawing, box: Rect) -> None:
        spans = _spans(box.left, box.width, shares or [1] * len(parts))
        for part, (left, width) in zip(parts, spans, strict=True):
            part(drawing, box._replace(left=left, width=width))

    return draw


def in_a_column(parts: Sequence[Draw], shares: Sequence[float]) -> Draw:
    """Each gets its share of the height."""

    def draw(drawing: Drawing, box: Rect) -> None:
        for part, (top, height) in zip(parts, _spans(box.top, box.height, shares), strict=True):
            part(drawing, box._replace(top=top, height=height))

    return draw


def headed(heading: str, part: Draw) -> Draw:
    def draw(drawing: Drawing, box: Rect) -> None:
        size = drawing.style.small
        drawing.text((box.left, box.top + 0.6 * size), heading, size, bold=True, most=box.width)
        part(drawing, box.adjusted(0, 1.6 * size, 0, 0))

    return draw


def _spans(start: float, length: float, shares: Sequence[float]) -> list[tuple[float, float]]:
    room, spans = max(1, length - _GAP * (len(shares) - 1)), []
    for share in shares:
        spans.append((start, room * share / sum(shares)))
        start += spans[-1][1] + _GAP
    return spans
