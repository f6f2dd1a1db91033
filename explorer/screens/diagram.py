"""Models as chains of layers, and one layer opened to show what passes through it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Cells, Drawing
from explorer.drawing.picture import Chip, Picture
from explorer.drawing.text import LINE, widest, width_of
from explorer.drawing.theme import answer_colours, text_colour
from explorer.figures.layers import JOIN, chains
from explorer.screens.page import LEAST, SMALL
from explorer.screens.paragraph import set_words
from explorer.spec.explanation import Panel
from explorer.spec.model import Model

_SIGNS = {"dot": "·", "times": "×", "plus": "+", "equals": "="}
_SIGN, _LINK = 34, 26  # the room between two pictures, and between two layers
# The sizes of type, with the ways to write a model's layers, in the order in which they are tried.
_FORMS = [
    *product((26, 23, 20), [0]),
    *product((26, 23, 20, SMALL), [1]),
    *product([LEAST], (1, 2)),
]
_LEAST_PANEL = 104  # in width; with less, only a layer's main picture is drawn
_READ = 0.3  # the weight from which a row counts as read


def _length(chain: Sequence[str], size: float) -> float:
    return sum(width_of(name, size) + 20 + _LINK for name in chain) - _LINK


def _chain(
    drawing: Drawing, names: Sequence[str], colour: str, left: float, y: float, size: int
) -> list[Rect]:
    boxes: list[Rect] = []
    for name in names:
        box = Rect(left, y - 0.85 * size, width_of(name, size) + 20, 1.7 * size)
        if boxes:
            drawing.arrow([(left - _LINK + 4, y), (left - 5, y)])
        drawing.rectangle(box, theme.colour(colour, 0.14), theme.colour(colour), 7)
        drawing.text((box.centre_x, y), name, size, align="centre")
        boxes.append(box)
        left = box.right + _LINK
    return boxes


def _links(model: Model) -> list[list[str]]:
    """From the longest way to write it to the shortest. A decoder's layers say so."""
    found = []
    for chain in chains(model):
        turn = chain.index(JOIN) if JOIN in chain else len(chain)
        found.append(
            [
                *chain[:turn],
                *(f"decoder: {x}" for x in chain[turn + 1 : turn + 2]),
                *chain[turn + 2 :],
            ]
        )
    return [found[0], found[1], found[-1]]


def draw_models(models: Sequence[tuple[Model, int]], drawing: Drawing, box: Rect) -> None:
    """Each with its number of parameters."""
    pitch, counts = min(78, box.height / len(models)), [f"{n:,} parameters" for _, n in models]
    names = [model.name for model, _ in models]
    for size, form in _FORMS:
        links = [_links(model)[form] for model, _ in models]
        named, counted = widest(names, size, bold=True), widest(counts, size)
        length = max(_length(chain, size) for chain in links)
        if named + length + counted + 56 <= box.width and 1.9 * size <= max(pitch, 1.9 * LEAST):
            break
    named = min(named, box.width - length - counted - 56)
    left = box.centre_x - (named + length + counted + 56) / 2 + named
    for index, (model, _) in enumerate(models):
        y = box.centre_y + (index + 0.5 - len(models) / 2) * pitch
        drawing.text(
            (left, y),
            model.name,
            size,
            text_colour(model.colour),
            "right",
            bold=True,
            most=named + 1,
        )
        _chain(drawing, links[index], model.colour, left + 24, y, size)
        drawing.text((left + length + 56 + counted, y), counts[index], size, "muted", "right")


@dataclass(frozen=True)
class OpenLayer:
    model: Model
    layer: str
    detail: str  # such as the head that is drawn
    panels: Sequence[tuple[Panel, Picture]]
    rows: Sequence[str]
    followed: int
    answer: Chip


def draw_diagram(opened: OpenLayer, drawing: Drawing, box: Rect) -> None:
    model, answer = opened.model, opened.answer
    layers = list(model.named_layers)
    place, ending = layers.index(opened.layer), f"answers {answer.text}"
    ending += {True: ", rightly", False: ", wrongly", None: ""}[answer.right]
    labels = [model.label(name, short=True) for name in layers]
    labels[place] += opened.detail
    around = [f"{n} layer{'s' * (n > 1)}" for n in (place, len(layers) - place - 1)]
    brief = [around[0]] * bool(place) + [labels[place]] + [around[1]] * (place + 1 < len(layers))
    forms = [(["embedding", *labels], place + 1), (["embedding", *brief], min(place, 1) + 1)]
    options = [*product(forms, (22, SMALL, LEAST)), (([labels[place]], 0), LEAST)]
    fitting = (each for each in options if _length([*each[0][0], ending], each[1]) <= box.width)
    (names, at), size = next(fitting, options[-1])
    y, left = box.top + size, box.centre_x - _length([*names, ending], size) / 2
    chain = _chain(drawing, names, model.colour, left, y, size)
    last, (ink, ground) = chain[-1], answer_colours(answer.right)
    end = Rect(last.right + _LINK, last.top, width_of(ending, size) + 20, last.height)
    drawing.arrow([(last.right + 4, y), (end.left - 5, y)])
    drawing.rectangle(end, ground, ink, 7)
    drawing.text((end.centre_x, y), ending, size, ink, "centre")
    own, inner = chain[at], box.adjusted(0, 2 * size + 20, 0, 0)
    funnel = [(own.left, own.bottom), (own.right, own.bottom)]
    funnel += [(inner.right - 8, inner.top), (inner.left + 8, inner.top)]
    drawing.area(funnel, theme.colour(model.colour, 0.14))
    drawing.rectangle(own, None, theme.colour(model.colour), 7, 3)
    drawing.rectangle(inner, None, theme.colour(model.colour), 10, 2)
    _panels(drawing, opened, inner.adjusted(12, 8, -14, -12))


def _panels(drawing: Drawing, opened: OpenLayer, box: Rect) -> None:
    count, panels = len(opened.rows), opened.panels
    if box.width < _LEAST_PANEL * len(panels):
        main = opened.model.named_layers[opened.layer].sketch().main
        drawing.abridged, panels = True, panels[main : main + 1]
    size = 22 if box.width > 1000 and count <= 8 else SMALL
    left = box.left + min(box.width / 6, widest(opened.rows, size, bold=True)) + 12
    gap = _SIGN if box.width > 700 else 20
    width = min(330, (box.right - left + gap) / len(panels) - gap)
    left += (box.right - left + gap - len(panels) * (width + gap)) / 2
    titles = [set_words(p.title, width + gap - 6, size + 2, lines=2, bold=True) for p, _ in panels]
    glosses = [
        set_words(p.gloss, width + gap - 8, size - 2, lines=2 + 2 * (gap < _SIGN))
        for p, _ in panels
    ]
    titled = max(title.height for title in titles)
    top = box.top + titled + max(gloss.height for gloss in glosses) + 6
    pitch = (box.bottom - top) / count
    names = size if pitch >= LINE * size else LEAST
    for row, name in enumerate(opened.rows):
        if (followed := row == opened.followed) or pitch >= LINE * names:
            at, ink = (left - 10, top + (row + 0.5) * pitch), HIGHLIGHT if followed else "text"
            drawing.text(at, name, names, ink, "right", bold=followed, most=left - box.left - 8)
    weights = next(
        (p.values for panel, p in panels if panel.tensor.axes[-2:] == ("query", "key")), None
    )
    read = (
        []
        if weights is None
        else np.flatnonzero(np.nan_to_num(weights[opened.followed]) >= _READ).tolist()
    )
    for index, (panel, picture) in enumerate(panels):
        slot = Rect(left + index * (width + gap), top, width, box.bottom - top)
        titles[index].draw(
            drawing, (slot.left - gap / 2 + 3, box.top), panel.tensor.colour, "centre"
        )
        glosses[index].draw(drawing, (slot.left - gap / 2 + 4, box.top + titled), "muted", "centre")
        _panel(drawing, panel, picture, slot, read)
        x, y = slot.left - gap / 2, slot.centre_y
        if index and panel.sign in _SIGNS:
            drawing.text((x, y), _SIGNS[panel.sign], 26, "text", "centre", bold=True)
        elif index and panel.sign == "fan":  # every number with every number
            ends = [
                box.centre_x + side * (18 if each.form == "column" else width / 2 + 2)
                for each, box, side in (
                    (panels[index - 1][0], slot.translated(-width - gap, 0), 1),
                    (panel, slot, -1),
                )
            ]
            for start, end in product(np.linspace(slot.top, slot.bottom, 7).tolist(), repeat=2):
                drawing.line([(ends[0], start), (ends[1], end)], theme.colour("weight", 0.3), 1)
        elif index and panel.sign == "arrow":
            drawing.arrow([(x - gap / 2 + 5, y), (x + gap / 2 - 5, y)], "text")


def _panel(drawing: Drawing, panel: Panel, picture: Picture, box: Rect, read: list[int]) -> None:
    pitch = box.height / len(picture.values)

    def row(index: int) -> Rect:
        return Rect(box.left, box.top + index * pitch, box.width, pitch)

    if panel.form == "wires":
        sizes = np.nan_to_num(picture.values) / picture.limit
        for to, source in np.argwhere(sizes).tolist():
            if (followed := to == picture.row) or np.count_nonzero(sizes) < 200:
                ends = [(box.left, row(source).centre_y), (box.right, row(to).centre_y)]
                ink = theme.colour(HIGHLIGHT) if followed else theme.colour("weight", 0.25)
                drawing.line(ends, ink, 1 + 3 * followed * float(sizes[to, source]))
        return
    if panel.form == "column":
        box = Rect(box.centre_x - 16, box.top, 32, box.height)
    elif panel.form != "map":  # a chain: each row is handed on to the next
        box = box.adjusted(30, 0, 0, 0)
        for index in range(len(picture.values) - 1 if pitch >= 14 else 0):
            x, y = box.left - 3, row(index).centre_y
            bend = [(x, y + 2), (x - 20, y + 2), (x - 20, y + pitch - 4), (x, y + pitch - 4)]
            drawing.arrow(bend, "text", 1.5)
    drawing.marks.append(Cells(box, picture))
    drawing.rectangle(box, None, "border", 0, 1)
    for index in read if panel.tensor.axes[-2:] == ("key", "unit") else ():
        drawing.rectangle(row(index), None, "text", 3, 3)
    if picture.row is not None:
        drawing.rectangle(row(picture.row), None, HIGHLIGHT, 3, 3)
