"""The stream from the tokens to the answer: its wiring, its maps, and the lens on each."""

import numpy as np
from PySide6.QtCore import QRectF

from explorer.drawing.picture import label_spacing
from explorer.figures.maps import stream_label
from explorer.spec.explanation import NamedTensor
from explorer.spec.layers import Links
from explorer.spec.model import in_decoder
from widgets.kit import theme
from widgets.kit.markers import draw_verdict
from widgets.views.network.diagram import Diagram, Target
from widgets.views.network.layout import Column, Detail, Layout
from widgets.views.network.strokes import RIGHT, Strokes

_STREAM = NamedTensor("output", "The stream")
_MAP_TIP = "Blue is above zero, and grey below. Click a row to follow it."
_NORM_TIP = "Layer norm: brings each row to a standard size, then scales and shifts it."


def paint_wiring(strokes: Strokes, diagram: Diagram, layout: Layout) -> None:
    """Drawn first, since everything else lies on it."""
    model, y = diagram.model, layout.line
    for column, following in zip(layout.columns, [*layout.columns[1:], None], strict=True):
        if following is None or following.is_layer:
            end = following.down if following else layout.answer.left()
            _trunk(strokes, column.up, end, y)
        elif column.stream:
            _trunk(strokes, column.up, column.stream.center().x(), y)
            _handover(strokes, diagram, layout, column.stream, following)
        if column.is_layer and model.residual:
            _trunk(strokes, column.down, column.up, y)
    for column in layout.columns:
        if column.box and column.is_layer:
            _branch(strokes, diagram, column, column.box, y)
        elif column.box and column.stream:
            x = column.box.left() + 22
            strokes.arrow([(x, column.box.top()), (x, column.stream.bottom() + 3)])
    for column in layout.columns:
        said = (
            "the residual stream: each layer adds to it"
            if model.residual
            else "no residual path: the layer replaces the stream"
        )
        if strokes.width_of(said, 10) < column.up - column.down - 24:
            strokes.text(QRectF(column.down, y - 22, column.up - column.down - 8, 16), said, 10)
            break


def _trunk(strokes: Strokes, start: float, end: float, y: float) -> None:
    strokes.line([(start, y), (end, y)], theme.colour("stream", 0.28), 5)


def _branch(strokes: Strokes, diagram: Diagram, column: Column, box: QRectF, y: float) -> None:
    model, top = diagram.model, box.top()
    if column.detail == Detail.FOLDED:
        strokes.line(
            [(column.up, y), (column.up, top)],
            theme.colour("muted", 0.6),
            min(1.2, box.width() / 6),
        )
        if model.residual:
            strokes.plus(column.up, y, min(6, box.width() / 2))
        else:
            mark = QRectF(box.left(), y - 4, box.width(), 8)
            strokes.frame(mark, theme.colour("inset"), theme.colour("muted"), 2, 0.8)
        return
    strokes.arrow([(column.down, y - 2.5 * (not model.residual)), (column.down, top - 1)])
    strokes.arrow([(column.up, top), (column.up, y + (9 if model.residual else 3))])
    if model.residual:
        tip = "The layer's output is added to the stream."
        strokes.targets.append(Target(strokes.plus(column.up, y, 8), tip=tip))
    if model.norm != "none":
        at = (
            (column.down + 3, y + 0.3 * (top - y))
            if model.norm == "before"
            else (column.up + 25, y)
        )
        strokes.targets.append(Target(strokes.pill(*at, "norm"), tip=_NORM_TIP))


def _handover(
    strokes: Strokes, diagram: Diagram, layout: Layout, memory: QRectF, decoder: Column
) -> None:
    """The encoder's output runs beneath the decoder to each layer that reads it."""
    assert decoder.stream is not None
    x, y, layers = decoder.stream.left() - 54, layout.band.bottom() + 10, diagram.model.named_layers
    readers = [
        (layers[column.name], column.box)
        for column in layout.columns
        if column.box and column.is_layer and in_decoder(column.name)
        if layers[column.name].reads_encoder or layers[column.name].starts_from_encoder
    ]
    for _, box in readers:
        route = [(memory.right(), layout.line), (x, layout.line), (x, y), (box.center().x(), y)]
        strokes.arrow([*route, (box.center().x(), box.bottom() + 1)], "stream", 2)
    if readers:
        attends = any(layer.reads_encoder for layer, _ in readers)
        starts = any(layer.starts_from_encoder for layer, _ in readers)
        said = "; ".join(
            ["its last row, to start from"] * starts + ["as keys and values"] * attends
        )
        beside = QRectF(x + 1, layout.band.top(), 13, layout.band.height())
        strokes.turned_text(beside, said, 10, "stream")
    if readers and diagram.model.norm == "before":
        strokes.targets.append(Target(strokes.pill(x, memory.bottom() + 14, "norm"), tip=_NORM_TIP))


def paint_maps(strokes: Strokes, diagram: Diagram, layout: Layout) -> None:
    columns = [(column, column.stream) for column in layout.columns if column.stream]
    links = {name: each[diagram.followed(name)] for name, each in diagram.links.items()}
    middles = [box.center().x() for _, box in columns]
    gaps = np.diff([-middles[0], *middles, 2 * layout.answer.left() - middles[-1]])
    for index, (column, box) in enumerate(columns):
        name = column.name
        _titles(strokes, diagram, column, box, min(gaps[index : index + 2]) - 4, links.get(name))
        picture = diagram.picture(name, _STREAM, None, "the stream after it")
        strokes.frame(box.adjusted(0, 0, 7, 0), theme.colour("card"), None, 0)
        strokes.cells(box, picture)
        rows = range(len(diagram.rows(name)))
        strokes.targets.append(Target(box, name, tip=_MAP_TIP, picture=picture, rows=rows))
        if not column.is_layer:
            _tokens(strokes, diagram, name, box)
        elif name in links and not links[name].all():
            _reach(strokes, links[name], box)
        if diagram.flow and name in diagram.flow.lens:
            _lens(strokes, diagram, name, box)


def _titles(
    strokes: Strokes, diagram: Diagram, column: Column, box: QRectF, room: float, sees: Links | None
) -> None:
    model, count = diagram.model, len(diagram.rows(column.name))
    title = QRectF(box.center().x() - room / 2, 6, room, 16)
    if column.is_layer:
        heading, detail = stream_label(model, column.name), ""
        if sees is not None:
            every = f"sees all {count} tokens" if count > 1 else "sees its one token"
            detail = every if sees.all() else f"sees {sees.sum()} of {count}"
            if not diagram.follows_answer:
                token = diagram.rows(column.name)[diagram.followed(column.name)]
                detail = f"“{token}” {detail.removesuffix(' tokens')}"
            tip = "How many of the input's tokens can have reached the followed row by here."
            strokes.targets.append(Target(title.adjusted(0, 0, 0, 16), tip=tip))
    elif in_decoder(column.name):
        heading, detail = "Decoder", "its earlier answers"
    else:
        heading = "Encoder" if model.decoder else "Embedding"
        adds = model.adds_positions and not column.box
        detail = "with positions" if adds else f"{count} tokens × {model.width}"
        tip = f"Each token becomes a row of {model.width} numbers. Click to see the vocabulary's."
        strokes.targets.append(Target(title.adjusted(0, 0, 0, 16), column.name, "embeddings", tip))
    strokes.text(title, heading, 12, "text", bold=True)
    strokes.text(title.translated(0, 15), detail, 10)


def _tokens(strokes: Strokes, diagram: Diagram, part: str, box: QRectF) -> None:
    """Where they are too many to read, the followed one is named and some are numbered."""
    names, followed, painter = diagram.rows(part), diagram.followed(part), strokes.painter
    pitch, zoom = box.height() / len(names), painter.worldTransform().m11()
    size = min(11.0, 1.05 * pitch, 15 / zoom * max(1, zoom / 8))
    every = 1 if size * zoom >= 7.5 else label_spacing(16 / zoom / pitch)
    size = size if every == 1 else min(10, 15 / zoom)
    for row in dict.fromkeys([*range(0, len(names), every), followed]):
        if row == followed or every == 1 or abs(row - followed) * pitch > size:
            painter.save()  # fonts come in whole sizes only
            painter.translate(box.left() - 4, box.top() + (row + 0.5) * pitch)
            painter.scale(size / 10, size / 10)
            name = names[row] if every == 1 else f"“{names[row]}”" if row == followed else f"#{row}"
            label = QRectF(-380 / size, -6, 380 / size, 12)
            strokes.text(
                label, name, 10, "text" if row == followed else "muted", RIGHT, bold=row == followed
            )
            painter.restore()
    labels = QRectF(box.left() - 40, box.top(), 40, box.height())
    strokes.targets.append(
        Target(labels, part, tip="Click a token to follow its row (↑ ↓)", rows=range(len(names)))
    )


def _reach(strokes: Strokes, sees: Links, box: QRectF) -> None:
    pitch, x = box.height() / len(sees), box.left() - 3.5
    edges = np.flatnonzero(np.diff(np.r_[False, sees, False])).reshape(-1, 2)
    for start, end in box.top() + edges * pitch:
        strokes.line([(x, start), (x, end)], theme.colour("weight"), 3)


def _lens(strokes: Strokes, diagram: Diagram, part: str, box: QRectF) -> None:
    assert diagram.flow is not None
    shown, lens = diagram.shown, diagram.flow.lens[part]
    best = int(lens.best[shown.answer_index])
    name, confidence = shown.task.classes[best], float(lens.confidence[shown.answer_index])
    right = None if shown.target < 0 else best == shown.target
    tone = {True: "good", False: "bad", None: "muted"}[right]
    chip = QRectF(box.left() - 7, box.bottom() + 5, box.width() + 18, 18)
    strokes.frame(chip, theme.colour("inset" if right is None else f"{tone}_fill"), None, 4)
    words = chip.adjusted(2, 0, -12 * (right is not None), 0)
    lead, sure = "so far: ", f" ({confidence:.0%})"
    if not (diagram.follows_answer or diagram.model.decoder or shown.task.pooled):
        lead = f"at “{shown.names[shown.answer_position]}”: "
    options = [lead + name + sure] * (strokes.width_of(f"{lead}0 (100%)", 10) <= words.width())
    is_first = part == diagram.model.answering_streams[0]  # which tells how to read the others
    options += [lead + name] * is_first + [name + sure]
    fitting = next((o for o in options if strokes.width_of(o, 10) <= words.width()), name)
    strokes.text(words, fitting, 10, tone)
    if right is not None:
        draw_verdict(
            strokes.painter, QRectF(chip.right() - 11, chip.center().y() - 3.5, 7, 7), right=right
        )
    tip = f"Stopped here, it would answer {name}, with probability {confidence:.2f}."
    strokes.targets.append(Target(chip, part, "lens", tip))
