"""The diagram where type is large: the stream is a chain of names, and one layer is open."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from explorer.analysis.frozen import joint_lock
from explorer.analysis.questions import TensorName
from explorer.diagram.chain import Chain, Link, layer_count
from explorer.diagram.column_labels import fit_labels
from explorer.diagram.contents import Diagram
from explorer.diagram.cutting_close_up import draw_open_embedding
from explorer.diagram.layout import panel_tensors
from explorer.diagram.panels import draw_panels, is_unrolled, panel_title, rows_on_show
from explorer.diagram.pen import Pen
from explorer.diagram.start import start_explained, start_in_words
from explorer.diagram.target import Target
from explorer.diagram.tuning import MOVED_TIP, moved_in_words
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT
from explorer.drawing.text import LINE, widest, width_of
from explorer.figures.paragraph import Paragraph, set_words
from explorer.spec.explanation import INPUT, UPDATE, Panel
from explorer.spec.model import HeadName, Model

_LARGE = 22  # the size of type that has room
_LEAST_PANEL, _WIDEST_PANEL = 104, 330  # with less room, only the main picture is drawn


def close_up_tensors(model: Model, selected: HeadName) -> tuple[TensorName, ...]:
    layer, head = selected
    if layer == "embedding":
        return (("embedding.output", None),)
    return panel_tensors(layer, model.named_layers[layer].sketch().panels, [head])


def draw_close_up(pen: Pen, diagram: Diagram, box: Rect) -> None:
    """With a pen of scale 1."""
    chain, opened = _fitting_chain(diagram, box.width, pen.drawing.least_size)
    left, size = box.centre_x - chain.length / 2, pen.drawing.least_size + 2
    if start := start_in_words(diagram.model):
        if box.left + width_of(start, size) + 24 < left:
            line = pen.drawing.text((box.left, box.top + chain.size), start, size, "muted")
        else:
            at = box.centre_x, box.top + size / 2
            line = pen.drawing.text(at, start, size, "muted", "centre", most=box.width)
            box = box.adjusted(0, LINE * size, 0, 0)
        pen.add_target(Target(line, tip=start_explained(diagram.model)))
    if diagram.moved:
        _how_far_moved(pen, diagram, chain, left, box.top)
        box = box.adjusted(0, LINE * pen.drawing.least_size, 0, 0)
    own = chain.draw(pen, left, box.top + chain.size)[opened]
    frame = box.adjusted(0, 2 * chain.size + 20, 0, 0)
    funnel = [(own.left, own.bottom), (own.right, own.bottom)]
    funnel += [(frame.right - 8, frame.top), (frame.left + 8, frame.top)]
    pen.area(funnel, theme.colour(chain.colour, 0.14))
    pen.rectangle(own, None, chain.colour, 7, 3)
    pen.rectangle(frame, None, chain.colour, 10, 2)
    inner = frame.adjusted(12, 8, -14, -12)
    if diagram.selected[0] == "embedding" and diagram.shape.grid:
        draw_open_embedding(pen, diagram, diagram.shape.grid, inner)
    else:
        _open_layer(pen, diagram, inner)


def _how_far_moved(pen: Pen, diagram: Diagram, chain: Chain, left: float, top: float) -> None:
    """Above each link that is one part. Only the first says "moved" if the links are narrow."""
    size, ink = pen.drawing.least_size, theme.text_colour(chain.colour)
    is_first = True
    for link, box in zip(chain.links, chain.boxes(left, top), strict=True):
        if link.part in diagram.moved:
            words = moved_in_words(diagram.moved[link.part])
            if not is_first and width_of(words, size) > box.width + chain.size:
                words = words.removeprefix("moved ")
            line = pen.drawing.text((box.centre_x, top + size / 2), words, size, ink, "centre")
            pen.add_target(Target(line, tip=MOVED_TIP))
            is_first = False


def _fitting_chain(diagram: Diagram, width: float, least: int) -> tuple[Chain, int]:
    """From the embedding to the answer, and the place of the open layer in it."""
    model, locks, names = diagram.model, diagram.locks, ["embedding", *diagram.layers]
    place = names.index(diagram.selected[0])
    every = [Link(model.label(x, short=True), joint_lock(locks, [x]), part=x) for x in names]
    embeddings = joint_lock(locks, ["embedding", "decoder_embedding"])
    every[0] = Link("embedding", embeddings, part="embedding")
    every[place] = opened = replace(every[place], text=every[place].text + _head_words(diagram))
    before, after = (
        [Link(layer_count(len(others)), joint_lock(locks, others))] if others else []
        for others in (names[1:place], names[place + 1 :])
    )
    before = [every[0], *before] if place else []
    ways = [(every, place), ([*before, opened, *after], len(before))]
    answer = _answer(diagram)
    for (links, at), size in product(ways, (_LARGE, least + 2, least)):
        if (chain := Chain([*links, answer], model.colour, size)).length <= width:
            return chain, at
    return Chain([opened, answer], model.colour, least), 0


def _head_words(diagram: Diagram) -> str:
    layer, head = diagram.selected
    words = ""
    if layer in diagram.layers and diagram.layers[layer].head_count > 1:
        words = f", head {head + diagram.model.first_number}"
    return f"{words} (silenced)" if diagram.selected in diagram.silenced else words


def _answer(diagram: Diagram) -> Link:
    lock = joint_lock(diagram.locks, ["readout"])
    if not diagram.flow:
        return Link("answer", lock, part="readout")
    best = int(np.nan_to_num(diagram.flow.probabilities).argmax())
    right = diagram.is_right(best)
    verdict = {True: ", rightly", False: ", wrongly", None: ""}[right]
    text = f"answers {diagram.shown.task.classes[best]}{verdict}"
    if diagram.shape.cells:
        text = f"cell {diagram.shown.answer_names[diagram.shown.answer_index]}: {text}"
    return Link(text, lock, colours=theme.answer_colours(right), part="readout")


def _open_layer(pen: Pen, diagram: Diagram, box: Rect) -> None:
    """Its pictures in columns, each under its title and its gloss."""
    (layer, head), least = diagram.selected, pen.drawing.least_size
    sketch, names = diagram.sketch(layer), diagram.row_names(layer)
    panels = sketch.panels
    unrolls = is_unrolled(panels[sketch.main])  # which needs more room, but names its own rows
    if box.width < (2 * _LEAST_PANEL if unrolls else _LEAST_PANEL) * len(panels):
        panels = (panels[sketch.main],)
    size = _LARGE if box.width > 1000 and len(names) <= 8 and not unrolls else least + 2
    has_names = not (unrolls or diagram.shape.grid)  # a picture shows which token is followed
    named = min(box.width / 6, widest(names, size, bold=True)) if has_names else 0
    gap, room = 34 if box.width > 700 else 20, box.width - named - 12
    columns = [diagram.names_along(layer, p.tensor)[1] if p.form == "map" else [] for p in panels]
    widths = _widths(columns, room - gap * (len(panels) - 1), size)
    left = box.right - (room + sum(widths) + gap * (len(panels) - 1)) / 2
    lefts = [left + sum(widths[:index]) + index * gap for index in range(len(panels))]
    scale, most_lines = size / 10, 2 if box.width > 700 else 4

    def set_title(title: str, width: float) -> Paragraph:
        return set_words(title, width + gap - 6, size + 2, lines=2, bold=True)

    sized = list(zip(panels, widths, strict=True))
    glosses = [
        set_words(_gloss(diagram, p), w + gap - 8, size - 2, lines=most_lines) for p, w in sized
    ]
    labels = [
        fit_labels(own, width, range(size, least - 1, -1), box.height / 4)
        for own, width in zip(columns, widths, strict=True)
    ]
    titled = max(set_title(panel.title, width).height for panel, width in sized)
    above = max(gloss.height + own.height for gloss, own in zip(glosses, labels, strict=True))
    top = box.top + titled + above + 6
    height = max(1.0, box.bottom - top)
    rows = rows_on_show(diagram, layer, panels, height / scale)
    own_head = head if diagram.layers[layer].head_count else None
    for (panel, width), x, gloss, own in zip(sized, lefts, glosses, labels, strict=True):
        title = set_title(panel_title(diagram, layer, panel, rows), width)
        title.draw(pen.drawing, (x - gap / 2 + 3, box.top), panel.tensor.colour, "centre")
        gloss.draw(pen.drawing, (x - gap / 2 + 4, box.top + titled), "muted", "centre")
        if own.names:
            strongest = _strongest_column(diagram, panel, own_head)
            own.draw(pen.drawing, Rect(x, top, width, height), strongest)
    if has_names:
        _row_names(pen, diagram, Rect.between(box.left, top, left - 10, top + height), size)
    slots = [
        (panel, Rect(x / scale, top / scale, width / scale, height / scale))
        for (panel, width), x in zip(sized, lefts, strict=True)
    ]
    draw_panels(replace(pen, scale=scale), diagram, layer, own_head, slots, rows)
    pen.drawing.abridged |= panels != sketch.panels or len(rows or names) < len(names)


def _gloss(diagram: Diagram, panel: Panel) -> str:
    """A layer that makes a picture's grid coarser says by how much."""
    layer = diagram.selected[0]
    before, after = diagram.grid(layer, before=True), diagram.grid(layer)
    if before and after and before != after and panel.tensor in (INPUT, UPDATE):
        grid = before if panel.tensor == INPUT else after
        return f"a row for each of {grid.columns} × {grid.rows} tokens"
    return panel.gloss


def _widths(columns: Sequence[Sequence[str]], room: float, size: int) -> list[float]:
    """Equal, except that a map whose columns are tokens takes some room for their names."""
    even = min(_WIDEST_PANEL, room / len(columns))
    if not (named := sum(map(bool, columns))):
        return [even] * len(columns)
    others = len(columns) - named
    spare = (room - others * max(min(even, _LEAST_PANEL), 0.8 * even)) / named
    wanted = max(len(names) * (widest(names, size) + 8) for names in columns)
    wide = max(even, min(wanted, spare))
    narrow = min(even, (room - named * wide) / max(1, others))
    return [wide if names else narrow for names in columns]


def _strongest_column(diagram: Diagram, panel: Panel, head: int | None) -> int | None:
    """Of the followed row, if it has more than the others together."""
    layer, own_head = diagram.selected[0], head if panel.tensor.axes[0] == "head" else None
    if (values := diagram.values(layer, panel.tensor.name, own_head)) is None:
        return None
    row = abs(np.nan_to_num(values[diagram.followed_row(layer)]))
    return int(row.argmax()) if 2 * row.max() > row.sum() else None


def _row_names(pen: Pen, diagram: Diagram, box: Rect, size: int) -> None:
    """All of them if they have room, and else only the followed one."""
    layer = diagram.selected[0]
    names, followed = diagram.row_names(layer), diagram.followed_row(layer)
    pitch = box.height / len(names)
    size = size if pitch >= LINE * size else pen.drawing.least_size
    for row in range(len(names)) if pitch >= LINE * size else [followed]:
        at, bold = (box.right, box.top + (row + 0.5) * pitch), row == followed
        ink = HIGHLIGHT if bold else "text"
        pen.drawing.text(at, names[row], size, ink, "right", bold=bold, most=box.width + 2)
