"""An example in large type, with rows of answers under its tokens."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.picture import Chip
from explorer.drawing.text import widest, width_of
from explorer.drawing.theme import answer_colours, text_colour
from explorer.screens.page import LEAST, SMALL

_MOST_ARCS = 3
_ROW = 1.75  # in sizes of the type


@dataclass(frozen=True)
class AnswerRow:
    name: str
    colour: str
    chips: Sequence[Chip | None]  # one for each column


@dataclass(frozen=True)
class TokenTable:
    tokens: Sequence[str]  # an empty one only makes room for an answer
    rows: Sequence[AnswerRow]
    followed: int | None = None
    sources: Sequence[int] = ()  # the tokens that hold the followed one's answer
    paired: bool = True  # whether an answer belongs to the token above it

    def spans(self, size: int) -> list[float]:
        """All are equal where the tokens are of much the same length."""
        texts = [
            [token, *(chip.text for row in self.rows if (chip := row.chips[index]))]
            for index, token in enumerate(self.tokens)
        ]
        spans = [min(9 * size, widest(each, size, bold=True) + 0.5 * size) for each in texts]
        usual = max(span for span, token in zip(spans, self.tokens, strict=True) if token)
        return [max(span, min(usual, 2.8 * size)) for span in spans]


def _lines(spans: Sequence[float], width: float) -> list[range]:
    lines, start = [], 0
    for end in range(1, len(spans)):
        if sum(spans[start : end + 1]) > width:
            lines.append(range(start, end))
            start = end
    return [*lines, range(start, len(spans))]


def tokens_height(table: TokenTable, width: float, most_lines: int = 3) -> float:
    """The height in which `draw_tokens` shows them in medium type, on no more than a few lines."""
    size, rows = 22, len(table.rows) + 1
    lines = len(_lines(table.spans(size), 0.85 * width))
    return min(lines, most_lines) * size * (_ROW * rows + 0.5) + (LEAST if lines > 1 else 0)


def draw_tokens(table: TokenTable, drawing: Drawing, box: Rect) -> None:
    """On one line as long as the type stays large enough, and else on as many as have room."""
    label_size = 24 if box.width > 1000 else 20 if box.width > 700 else SMALL
    names = ["input", *(row.name for row in table.rows)]
    named = min(widest(names, label_size, bold=True), 0.3 * box.width)
    # A single answer after many tokens leaves room for the names beside it.
    after = table.paired and not table.tokens[-1] and len(table.tokens) > 8
    left = (width_of("input", label_size) if after else named) + 16
    width = box.width - left
    arcs = table.followed is not None and 0 < len(table.sources) <= _MOST_ARCS
    tall = _ROW * len(names) + (1.6 if arcs else 0)
    sizes = range(min(52, int(box.height / tall)), SMALL - 1, -1)
    size = next((size for size in sizes if sum(table.spans(size)) <= width), 0)
    if not size:
        arcs, tall = False, _ROW * len(names) + 0.5
        fitting = (
            s
            for s in range(26, LEAST, -1)
            if len(_lines(table.spans(s), width)) * tall * s <= box.height
        )
        size = next(fitting, LEAST)
    spans = table.spans(size)
    lines = _lines(spans, width)
    shown = lines[: max(1, int(box.height / (tall * size) + 0.01))]
    top = box.centre_y - (len(shown) * tall * size) / 2 + (1.6 * size if arcs else 0)
    if len(shown) < len(lines):
        drawing.abridged = True
        said = f"the first {shown[-1].stop} of {sum(map(bool, table.tokens))} tokens"
        drawing.text((box.right, box.bottom), said, LEAST, "muted", "right")
        top = box.top
    start = box.left + left + (width - max(sum(spans[i] for i in line) for line in shown)) / 2
    for number, line in enumerate(shown):
        y = top + number * tall * size
        boxes = {
            index: Rect(start + sum(spans[line.start : index]), y, spans[index], _ROW * size)
            for index in line
        }
        at = start - 14, y + 0.5 * _ROW * size
        drawing.text(at, "input", min(size + 2, label_size), "muted", "right")
        for place, row in enumerate(table.rows, 1):
            first = next((boxes[i].left for i in line if row.chips[i]), None)
            if first is not None or not (number or any(row.chips)):
                at = (first or start) - 14, y + (place + 0.5) * _ROW * size
                ink, room = text_colour(row.colour or "muted"), at[0] - box.left + 2
                own_size, bold = min(size + 2, label_size), bool(row.colour)
                drawing.text(at, row.name, own_size, ink, "right", bold=bold, most=room)
        if not table.paired:
            _as_one(drawing, table, boxes, size)
        for index, own in boxes.items():
            _column(drawing, table, index, own, size)
        for source in table.sources if arcs and table.followed is not None else ():
            _arc(drawing, boxes[table.followed or 0], boxes[source], 1.4 * size)


def _inside(box: Rect, size: int) -> Rect:
    inset = 0.07 * size
    return box.adjusted(inset, 2 * inset, -inset, -2 * inset)


def _as_one(drawing: Drawing, table: TokenTable, columns: dict[int, Rect], size: int) -> None:
    """The tokens close together in one box, so that none seems to have an answer of its own."""
    tokens = {index: token for index in columns if (token := table.tokens[index])}
    if not tokens:
        return
    gap, box = 0.36 * size, _inside(columns[min(tokens)], size)
    widths = [min(width_of(x, size), columns[i].width - 0.5 * size) for i, x in tokens.items()]
    box = box._replace(width=sum(widths) + gap * len(widths))
    drawing.rectangle(box, theme.colour("inset"), "border", 7, 1)
    left = box.left + gap / 2
    for token, width in zip(tokens.values(), widths, strict=True):
        drawing.text((left, box.centre_y), token, size, most=width + 1)
        left += width + gap


def _column(drawing: Drawing, table: TokenTable, index: int, box: Rect, size: int) -> None:
    inner, token = _inside(box, size), table.tokens[index]
    followed, source = index == table.followed, index in table.sources
    if table.paired and token:
        ground = theme.colour(HIGHLIGHT, 0.15) if source else theme.colour("inset")
        drawing.rectangle(
            inner, ground, HIGHLIGHT if followed else "border", 7, 3 if followed else 1
        )
        at, ink = box.centre, HIGHLIGHT if followed or source else "text"
        drawing.text(at, token, size, ink, "centre", bold=followed or source, most=inner.width)
    elif table.paired:
        y = box.centre_y
        drawing.arrow([(inner.left + 6, y), (inner.centre_x, y), (inner.centre_x, inner.bottom)])
    for number, row in enumerate(table.rows, 1):
        if chip := row.chips[index]:
            own, (ink, fill) = inner.translated(0, number * box.height), answer_colours(chip.right)
            drawing.rectangle(own, fill, None, 7)
            at = own.centre
            drawing.text(at, chip.text, size, ink, "centre", bold=True, most=own.width)
            if chip.right is False:  # so that colour is not the only sign
                drawing.verdict(
                    (own.right - 0.1 * size, own.top + 0.1 * size), 0.32 * size, right=False
                )
            drawing.spots.append(Spot(own, chip.tip))


def _arc(drawing: Drawing, asker: Rect, source: Rect, height: float) -> None:
    start, end, y = asker.centre_x, source.centre_x, source.top
    if start != end:
        angles = [math.pi * step / 40 for step in range(41)]
        points = [
            (start + (end - start) * (1 - math.cos(a)) / 2, y - height * math.sin(a))
            for a in angles
        ]
        drawing.arrow(points, HIGHLIGHT, 3)
