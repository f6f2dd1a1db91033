"""Attention as messages from keys to queries, each a line as thick as its weight."""

from collections.abc import Sequence

import numpy as np

from explorer.drawing import theme
from explorer.drawing.chart_layout import points_of
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.picture import Picture
from explorer.drawing.text import widest, width_of

_FAINTEST = 0.02
_MOST_WIRES = 400
_DOWN = np.linspace(0, 1, 17)
_ACROSS = _DOWN**2 * (3 - 2 * _DOWN)


def draw_messages(picture: Picture, drawing: Drawing, box: Rect) -> None:
    """Of the picture's highlighted row. Where not all tokens have room, the heaviest are drawn."""
    row = picture.row or 0
    weights = picture.values[row]
    needed = min(8, widest([*picture.columns, "100%"], 1, bold=True)) + 0.15
    kept = np.sort(
        np.argsort(-np.nan_to_num(weights))[
            : max(1, int(box.width / (needed * drawing.least_size)))
        ]
    )
    pitch = min(170, box.width / len(kept))
    size = max(drawing.least_size, int(min(38, pitch / needed, box.height / 8.5)))
    left, top = box.centre_x - pitch * len(kept) / 2, box.top + 1.4 * size
    asker_width = width_of(picture.rows[row], size, bold=True) + size
    asker = Rect.around((box.centre_x, box.bottom - 0.85 * size), asker_width, 1.7 * size)
    for place, index in enumerate(kept.tolist()):
        weight, name = float(weights[index]), picture.columns[index]
        token = Rect(left + place * pitch + 2, top, pitch - 4, 1.6 * size)
        x, masked = token.centre_x, np.isnan(weight)
        if not masked:
            line = _wire((x, token.bottom), (asker.centre_x, asker.top))
            drawing.line(
                line, theme.colour("weight", round(0.3 + 0.7 * weight, 2)), 1 + 22 * weight
            )
        drawing.rectangle(token, "inset", "border", 7, 1)  # opaque, to cover the line's end
        if is_marked := index == picture.column:
            drawing.rectangle(token, theme.colour(HIGHLIGHT, 0.15), "border", 7, 1)
        ink = "muted" if masked else HIGHLIGHT if is_marked else "text"
        drawing.text((x, token.centre_y), name, size, ink, "centre", bold=is_marked, most=pitch - 4)
        share = "–" if masked else f"{weight:.0%}"
        drawing.text((x, top - 0.7 * size), share, size, "weight", "centre", bold=weight >= 0.3)
        drawing.spots.append(Spot(token, "masked" if masked else f"weight {weight:.3f}"))
    y = asker.centre_y
    drawing.rectangle(asker, "card", HIGHLIGHT, 7, 3)
    drawing.text((asker.centre_x, y), picture.rows[row], size, HIGHLIGHT, "centre", bold=True)
    said, room = "weights of", asker.left - box.left - 14
    if len(kept) < len(weights):
        drawing.abridged, said = True, f"the {len(kept)} largest weights of"
    drawing.text((asker.left - 14, y), said, min(size, 24), "muted", "right", most=room)
    if picture.chips and (chip := picture.chips[row]) and chip.right is not None:
        at, ink = (asker.right + 14, y), theme.answer_colours(chip.right)[0]
        end = drawing.text(
            at, f"answers {chip.text}", min(size, 30), ink, bold=True, most=room - 36
        )
        drawing.verdict((end.right + 20, y), 18, right=chip.right)


def _wire(start: Point, end: Point) -> list[Point]:
    """A smooth line that leaves and arrives upright."""
    return points_of(
        start[0] + (end[0] - start[0]) * _ACROSS, start[1] + (end[1] - start[1]) * _DOWN
    )


def token_boxes(count: int, box: Rect) -> list[Rect]:
    """The column of each key, or of each query, in `draw_all_messages`."""
    left = box.left + theme.px(58)
    width = (box.right - left) / count
    return [Rect(left + index * width, box.top, width, box.height) for index in range(count)]


def draw_all_messages(picture: Picture, drawing: Drawing, box: Rect) -> None:
    """Of every row. Those of the picture's highlighted row stand out, and have their weights."""
    queries, keys = (token_boxes(count, box) for count in picture.values.shape)
    focus = picture.row if picture.row in range(len(queries)) else None
    top, bottom, line = box.top + theme.px(36), box.bottom - theme.px(46), theme.px(22)
    drawing.text((box.left, top - line / 2), "key", theme.px(12), "muted")
    drawing.text((box.left, bottom + line / 2), "query", theme.px(12), "muted")
    if any(picture.chips):
        drawing.text((box.left, bottom + 1.5 * line), "answer", theme.px(12), "muted")

    weights = np.nan_to_num(picture.values, posinf=0)
    faintest = min(_FAINTEST, 1 / len(keys))
    ranks = weights.copy()
    if focus is not None:
        ranks[focus, weights[focus] > faintest] += 1
    thickest = min(theme.px(7), max(1.5, box.width / len(keys) / 4))
    strongest = np.argpartition(ranks, -min(ranks.size, _MOST_WIRES), axis=None)[-_MOST_WIRES:]
    for query, key in zip(*np.unravel_index(strongest, weights.shape), strict=True):
        if (weight := float(weights[query, key])) > faintest:
            strength = (0.12 + 0.8 * weight) * (1 if focus in (None, query) else 0.15)
            wire = _wire((keys[key].centre_x, top + 3), (queries[query].centre_x, bottom - 3))
            colour = theme.colour("weight", round(strength, 2))
            drawing.line(wire, colour, round(0.6 + thickest * weight, 1), flat_ends=True)

    if focus is not None:
        drawing.rectangle(queries[focus]._replace(top=bottom, height=line), "chosen")
    _names(drawing, picture.columns, keys, top - line / 2, "key")
    if size := _names(drawing, picture.rows, queries, bottom + line / 2, "query"):
        _answers(drawing, picture, queries, bottom + 1.5 * line, size)
    if focus is not None and box.width / len(keys) > theme.px(26):
        for own, share in zip(keys, picture.values[focus].tolist(), strict=True):
            text = f"{share:.2f}" if np.isfinite(share) else "–"
            drawing.text(
                (own.centre_x, box.top + theme.px(7)), text, theme.px(11), "text", "centre"
            )


def _names(drawing: Drawing, names: Sequence[str], boxes: list[Rect], y: float, ink: str) -> float:
    """Returns their size; or 0 if they have no room, and some are numbered instead."""
    room = max(0.01, boxes[0].width)
    fitting = min(theme.px(16), room / (0.62 * max(map(len, names)) + 0.2))
    size, every = max(fitting, 10), 1 if fitting >= 8 else int(40 // room) + 1
    for index in range(0, len(names), every):
        text = names[index] if every == 1 else f"#{index}"
        drawing.text((boxes[index].centre_x, y), text, size, ink, "centre", bold=True)
    return size if every == 1 else 0


def _answers(drawing: Drawing, picture: Picture, boxes: list[Rect], y: float, size: float) -> None:
    for chip, own in zip(picture.chips, boxes, strict=False):
        if chip:
            ink = theme.answer_colours(chip.right)[0]
            end = drawing.text((own.centre_x - 4, y), chip.text, size, ink, "centre", bold=True)
            if chip.right is not None and own.width > 24:
                drawing.verdict((end.right + 8, y), 8, right=chip.right)
