"""The stream from the tokens to the answer: its wiring, its maps, and the lens on each."""

import math

import numpy as np

from explorer.diagram.contents import STREAM, Diagram
from explorer.diagram.layout import Column, Detail, Layout
from explorer.diagram.padlock import draw_padlock
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.diagram.tuning import moved_in_words
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.picture import label_spacing
from explorer.figures.maps import stream_label
from explorer.spec.layers import Links
from explorer.spec.model import in_decoder

_MAP_TIP = "Blue is above zero, and grey below. Click a row to follow it."
_NORM_TIP = "Layer norm: brings each row to a standard size, then scales and shifts it."


def draw_wiring(pen: Pen, diagram: Diagram, layout: Layout) -> None:
    """Drawn first, since everything else lies on it."""
    model, y = diagram.model, layout.stream_y
    for column, following in zip(layout.columns, [*layout.columns[1:], None], strict=True):
        if following is None or following.is_layer:
            end = following.reads_at if following else layout.answer.left
            _trunk(pen, column.writes_at, end, y)
        elif column.stream:
            _trunk(pen, column.writes_at, column.stream.centre_x, y)
            _encoder_wire(pen, diagram, layout, column.stream, following)
        if column.is_layer and model.residual:
            _trunk(pen, column.reads_at, column.writes_at, y)
    for column in layout.columns:
        if column.box and column.is_layer:
            _branch(pen, diagram, column, column.box, y)
        elif column.box and column.stream and not column.picture:
            x = column.box.left + 22
            pen.arrow([(x, column.box.top), (x, column.stream.bottom + 3)])
    caption = "the residual stream: each layer adds to it"
    if not model.residual:
        caption = "no residual path: the layer replaces the stream"
    for column in layout.columns:
        room = column.writes_at - column.reads_at
        if pen.width_of(caption, 10) < room - 24:
            pen.text(Rect(column.reads_at, y - 22, room - 8, 16), caption, 10)
            break


def _trunk(pen: Pen, start: float, end: float, y: float) -> None:
    pen.line([(start, y), (end, y)], theme.colour("stream", 0.28), 5)


def _plus(pen: Pen, x: float, y: float, radius: float) -> Rect:
    box = Rect.around((x, y), 2 * radius, 2 * radius)
    arm, width = radius * 0.55, min(1.4, radius / 4)
    pen.rectangle(box, "card", "text", radius, width)
    pen.line([(x - arm, y), (x + arm, y)], "text", width)
    pen.line([(x, y - arm), (x, y + arm)], "text", width)
    return box


def _branch(pen: Pen, diagram: Diagram, column: Column, box: Rect, y: float) -> None:
    """From the stream down to a layer's box, and back."""
    model, down, up = diagram.model, column.reads_at, column.writes_at
    if column.detail == Detail.FOLDED:
        pen.line([(up, y), (up, box.top)], theme.colour("muted", 0.6), min(1.2, box.width / 6))
        if model.residual:
            _plus(pen, up, y, min(6, box.width / 2))
        else:
            pen.rectangle(Rect(box.left, y - 4, box.width, 8), "inset", "muted", 2, 0.8)
        return
    pen.arrow([(down, y if model.residual else y - 2.5), (down, box.top - 1)])
    pen.arrow([(up, box.top), (up, y + (9 if model.residual else 3))])
    if model.residual:
        tip = "The layer's output is added to the stream."
        if diagram.grid(column.name) != diagram.grid(column.name, before=True):
            tip += " That is first averaged over squares, so that it has as few rows."
        pen.add_target(Target(_plus(pen, up, y, 8), tip=tip))
    if model.norm != "none":
        at = (down + 3, y + 0.3 * (box.top - y)) if model.norm == "before" else (up + 25, y)
        pen.add_target(Target(pen.pill(at, "norm"), tip=_NORM_TIP))


def _encoder_wire(
    pen: Pen, diagram: Diagram, layout: Layout, encoded: Rect, decoder: Column
) -> None:
    """The encoder's output runs beneath the decoder to each layer that reads it."""
    assert decoder.stream is not None
    x, y, layers = decoder.stream.left - 54, layout.band.bottom + 10, diagram.layers
    readers = [
        (layers[column.name], column.box)
        for column in layout.columns
        if column.box and column.is_layer and in_decoder(column.name)
        if layers[column.name].reads_encoder or layers[column.name].starts_from_encoder
    ]
    if not readers:
        return
    for _, box in readers:
        route = [(encoded.right, layout.stream_y), (x, layout.stream_y), (x, y), (box.centre_x, y)]
        pen.arrow([*route, (box.centre_x, box.bottom + 1)], "stream", 2)
    uses = []
    if any(layer.starts_from_encoder for layer, _ in readers):
        uses.append("its last row, to start from")
    if any(layer.reads_encoder for layer, _ in readers):
        uses.append("as keys and values")
    beside = Rect(x + 1, layout.band.top, 13, layout.band.height)
    pen.text(beside, "; ".join(uses), 10, "stream", turned=True)
    if diagram.model.norm == "before":
        pen.add_target(Target(pen.pill((x, encoded.bottom + 14), "norm"), tip=_NORM_TIP))


def draw_stream_maps(pen: Pen, diagram: Diagram, layout: Layout) -> None:
    columns = [(column, column.stream) for column in layout.columns if column.stream]
    middles = [box.centre_x for _, box in columns]
    gaps = np.diff([-middles[0], *middles, 2 * layout.answer.left - middles[-1]]).tolist()
    for index, (column, box) in enumerate(columns):
        name, room = column.name, min(gaps[index : index + 2]) - 4
        above = Rect(box.centre_x - room / 2, layout.maps_top - 34, room, 32)
        picture = diagram.picture(name, STREAM, None, "the stream after it")
        pen.rectangle(box.adjusted(0, 0, 7, 0), "card", None, 0)
        pen.cells(box, picture)
        rows = range(len(diagram.row_names(name)))
        pen.add_target(Target(box, name, tip=_MAP_TIP, picture=picture, rows=rows))
        if not column.is_layer:
            _embedding_title(pen, diagram, column, above)
            _token_names(pen, diagram, name, box)
        elif name in diagram.links:
            reach = diagram.links[name][diagram.followed_row(name)]
            words = _reach_in_words(diagram, name, reach)
            _title(pen, above, stream_label(diagram.model, name), words)
            tip = "How many of the input's tokens can have reached the followed row by here."
            pen.add_target(Target(above, tip=tip))
            if len(rows) == len(reach):
                _reach_bar(pen, reach, box)
            else:
                size = Rect(above.left, max(above.bottom - 3, box.top - 17), room, 15)
                pen.text(size, _size_in_words(diagram, name), 10, "text")
        else:
            _title(pen, above, stream_label(diagram.model, name), "")
        _lens(pen, diagram, name, box)


def _title(pen: Pen, box: Rect, heading: str, detail: str) -> None:
    line = box._replace(height=16)
    pen.text(line, heading, 12, "text", bold=True)
    pen.text(line.translated(0, 15), detail, 10)


def _size_in_words(diagram: Diagram, part: str) -> str:
    count = len(diagram.row_names(part))
    return f"{count} {'token' if count == 1 else 'tokens'} × {diagram.model.width}"


def _embedding_title(pen: Pen, diagram: Diagram, column: Column, box: Rect) -> None:
    model, name = diagram.model, column.name
    if in_decoder(name):
        heading, detail = "Decoder", "its earlier answers"
    else:
        heading = "Encoder" if model.decoder else "Embedding"
        detail = _size_in_words(diagram, name)
        if model.adds_positions and not column.box:
            detail = "with positions"
        if name in diagram.moved and not column.box:  # which would say so itself
            detail = moved_in_words(diagram.moved[name])
        tip = f"Each token becomes a row of {model.width} numbers. Click to see the vocabulary's."
        if column.picture:
            tip = f"Each patch becomes a row of {model.width} numbers."
        pen.add_target(Target(box, name, "embeddings", tip))
    _title(pen, box, heading, detail)
    if lock := diagram.locks.get(name):
        x = box.centre_x - pen.width_of(heading, 12, bold=True) / 2 - 9
        draw_padlock(pen, (x, box.top + 7.5), lock)


def _token_names(pen: Pen, diagram: Diagram, part: str, box: Rect) -> None:
    """Where they are too many to read, the followed one is named and some are numbered."""
    names, followed = diagram.row_names(part), diagram.followed_row(part)
    pitch, scale = box.height / len(names), pen.scale
    size = min(11.0, 1.05 * pitch, 15 / scale * max(1, scale / 8))
    every = 1 if size * scale >= 7.5 else label_spacing(16 / scale / pitch)
    size = size if every == 1 else min(10, 15 / scale)
    labels = {row: names[row] if every == 1 else f"#{row}" for row in range(0, len(names), every)}
    if every > 1 and (grid := diagram.grid(part)):  # each begins a row of patches
        starts = range(grid.first, grid.length, grid.columns * math.ceil(every / grid.columns))
        labels = {row: names[row] for row in starts}
    for row in dict.fromkeys([*labels, followed]):
        line = Rect(box.left - 42, box.top + row * pitch, 38, pitch)
        if row == followed:
            name = names[row] if every == 1 else f"“{names[row]}”"
            pen.text(line, name, size, "text", "right", bold=True)
        elif every == 1 or abs(row - followed) * pitch > size:
            pen.text(line, labels[row], size, "muted", "right")
    beside, tip = Rect(box.left - 40, box.top, 40, box.height), "Click a token to follow its row"
    pen.add_target(Target(beside, part, tip=f"{tip} (↑ ↓)", rows=range(len(names))))


def _reach_in_words(diagram: Diagram, part: str, reach: Links) -> str:
    if not reach.all():
        words = f"sees {reach.sum()} of {len(reach)}"
    else:
        words = f"sees all {len(reach)} tokens" if len(reach) > 1 else "sees its one token"
    if diagram.follows_answer or diagram.shape.grid:  # a picture shows which token is followed
        return words
    token = diagram.row_names(part)[diagram.followed_row(part)]
    return f"“{token}” {words.removesuffix(' tokens')}"


def _reach_bar(pen: Pen, reach: Links, box: Rect) -> None:
    """Beside the rows that can have reached the followed one, unless all can."""
    if reach.all():
        return
    pitch, x = box.height / len(reach), box.left - 3.5
    edges = np.flatnonzero(np.diff(np.r_[False, reach, False])).reshape(-1, 2)
    for start, end in (box.top + edges * pitch).tolist():
        pen.line([(x, start), (x, end)], "weight", 3)


def _lens(pen: Pen, diagram: Diagram, part: str, box: Rect) -> None:
    """Under a map, the answer that the model would give if it stopped there."""
    if not (diagram.flow and part in diagram.flow.lens):
        return
    shown, lens = diagram.shown, diagram.flow.lens[part]
    best = int(lens.best[shown.answer_index])
    name, confidence = shown.task.classes[best], float(lens.confidence[shown.answer_index])
    right = diagram.is_right(best)
    ink, ground = theme.answer_colours(right)
    chip = Rect(box.left - 7, box.bottom + 5, box.width + 18, 18)
    pen.rectangle(chip, ground, None, 4)
    line = chip.adjusted(2, 0, 0 if right is None else -12, 0)
    lead, sure, options = "so far: ", f" ({confidence:.0%})", []
    if not (
        diagram.follows_answer or diagram.model.decoder or shown.task.pooled or diagram.shape.grid
    ):
        lead = f"at “{shown.names[shown.answer_position]}”: "
    if pen.width_of(f"{lead}0 (100%)", 10) <= line.width:
        options.append(lead + name + sure)
    if part == diagram.model.answering_streams[0]:  # the first tells how to read the others
        options.append(lead + name)
    options.append(name + sure)
    pen.text(line, next((o for o in options if pen.width_of(o, 10) <= line.width), name), 10, ink)
    if right is not None:
        pen.verdict((chip.right - 7.5, chip.centre_y), right=right)
    tip = f"Stopped here, it would answer {name}, with probability {confidence:.2f}."
    pen.add_target(Target(chip, part, "lens", tip))
