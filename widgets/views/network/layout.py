"""Where each part of a model goes in the diagram, and how much of it there is room to show.

The stream runs from left to right, and each layer hangs beneath it. Lengths are in the diagram's
own units, which the canvas scales. No tensor is needed here, so the layout says which to ask for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from PySide6.QtCore import QRectF, QSizeF

from explorer.analysis.questions import TensorName
from explorer.spec.explanation import Panel, Sketch
from explorer.spec.model import Model, in_decoder, layer_where

LEAST = QSizeF(900, 400)  # the room that the diagram is designed for
MOST_HEIGHT = 540
PADDING, HEAD_LABEL, SIGN = 8, 14, 12
_MARGIN, _GAP, _LABELS, _MAP, _ANSWER, _COMPACT = 8, 8, 40, 50, 122, 104
_FOLDED, _THINNEST = 28.0, 3.0
_MOST_STRETCH = 1.9
_FEW = 8  # layers
_PANEL_WIDTHS = {"map": 38, "column": 44, "wires": 48, "chain": 104, "two-way chain": 104}


class Detail(IntEnum):
    FOLDED = 0  # only its name
    COMPACT = 1  # its main picture
    FULL = 2


@dataclass(frozen=True)
class Column:
    """An embedding or a layer, and the stream after it."""

    name: str
    detail: Detail
    box: QRectF | None  # an embedding has one only to show its positions being added
    down: float  # where it reads from the stream
    up: float  # where it writes
    stream: QRectF | None  # the map after it
    panels: tuple[Panel, ...] = ()
    heads: range = range(0)  # those that are drawn

    @property
    def is_layer(self) -> bool:
        return "." in self.name


@dataclass(frozen=True)
class Layout:
    size: QSizeF
    columns: list[Column]
    answer: QRectF
    line: float  # the stream's height
    band: QRectF  # in which the boxes stand

    @cached_property
    def tensors(self) -> tuple[TensorName, ...]:
        wanted: list[TensorName] = []
        for column in self.columns:
            names = ["output"] * bool(column.stream)
            names += ["tokens", "positions"] * bool(column.box and not column.is_layer)
            wanted += [(f"{column.name}.{name}", None) for name in names]
            for tensor in (panel.tensor for panel in column.panels):
                heads = column.heads if tensor.axes[0] == "head" else [None]
                wanted += [(f"{column.name}.{tensor.name}", head) for head in heads]
        return tuple(dict.fromkeys(wanted))

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def place_at(self, x: float) -> tuple[str, float]:
        """The name that a layer dropped here would get, and the x of the gap that it would fill."""
        decoder = self.column("decoder_embedding")
        decodes = bool(decoder and decoder.stream and x > decoder.stream.left() - _LABELS)
        own = [column for column in self.columns if in_decoder(column.name) == decodes]
        boxes = [column.box for column in own[1:] if column.box]
        index = sum(box.center().x() < x for box in boxes)
        if index < len(boxes):
            gap = boxes[index].left() - _GAP / 2
        else:
            gap = boxes[-1].right() + _GAP / 2 if boxes else own[0].up + _MAP
        return f"{'decoder' if decodes else 'layers'}.{index}", gap


def panel_width(panel: Panel) -> float:
    """The least; boxes stretch their pictures into any more room that they have."""
    by_pair = panel.form == "map" and "unit" not in panel.tensor.axes
    return max(52 if by_pair else _PANEL_WIDTHS[panel.form], 5.4 * len(panel.title))


def sign_width(panel: Panel) -> float:
    return {"": 4, "fan": 20}.get(panel.sign, SIGN)


def lay_out(model: Model, room: QSizeF, selected: str, head: int = 0) -> Layout:
    """With as much detail as fits, and the most around the selected layer."""
    sketches = {name: layer.sketch() for name, layer in model.named_layers.items()}
    details = dict.fromkeys(model.streams, Detail.FOLDED)

    def placed(stretch: float = 1, folded: float = _FOLDED) -> Layout:
        return _Placer(model, sketches, details, room, (selected, head), stretch, folded).layout()

    def excess(stretch: float = 1, folded: float = _FOLDED) -> float:
        return placed(stretch, folded).answer.right() + _MARGIN - room.width()

    for number, (name, detail) in enumerate(_upgrades(model, selected)):
        before, details[name] = details[name], max(detail, details[name])
        if number and details[name] != before and excess() > 0:  # the first is always granted
            details[name] = before
            if detail == Detail.COMPACT:  # no luxuries while some layers are folded
                break
    if (over := excess()) > 0:
        each = (over - excess(folded=_THINNEST)) / (_FOLDED - _THINNEST)
        return placed(folded=max(_THINNEST, _FOLDED - over / each) if each else _FOLDED)
    growth = excess(_MOST_STRETCH) - over
    layout = placed(1 + (_MOST_STRETCH - 1) * min(1, -over / growth))
    layout.answer.moveRight(max(layout.answer.right(), room.width() - _MARGIN))
    return layout


def _upgrades(model: Model, selected: str) -> Iterator[tuple[str, Detail]]:
    """In the order of their worth."""
    layers = model.named_layers
    names = list(layers)
    if selected in layers:
        yield selected, Detail.FULL
    start = names.index(selected) if selected in layers else 0
    order = sorted(names, key=lambda name: abs(names.index(name) - start))
    if len(names) <= _FEW:  # in a deep model, open layers are easier to follow side by side
        headed = model.headed_layers
        order.sort(key=lambda name: (not layers[name].reads_encoder, name not in headed))
    yield from ((name, Detail.COMPACT) for name in order)
    first = order[:1] if selected not in layers else []
    embeddings = [name for name in model.streams if name not in layers]
    yield from ((name, Detail.FULL) for name in (*first, *embeddings, *order))


@dataclass
class _Placer:
    """Goes along the model, keeping the next free x on the stream and beneath it."""

    model: Model
    sketches: dict[str, Sketch]
    details: dict[str, Detail]
    room: QSizeF
    selected: tuple[str, int]
    stretch: float
    folded: float

    def layout(self) -> Layout:
        height = self.room.height()
        self.maps = QRectF(0, 40, _MAP * self.stretch, round(0.27 * height))
        top, bottom = self.maps.bottom() + 34, height - 38 - 14 * bool(self.model.decoder)
        self.band = QRectF(0, top, self.room.width(), bottom - top)
        self.on_stream = self.beneath = float(_MARGIN)
        columns = [
            self._layer(name) if name in self.sketches else self._embedding(name)
            for name in self.model.streams
        ]
        left, width = max(self.on_stream + 26, self.beneath), _ANSWER * (1 + self.stretch) / 2
        answer = QRectF(left, 6, width, self.maps.bottom() + 0.18 * height)
        size = QSizeF(max(self.room.width(), answer.right() + _MARGIN), height)
        return Layout(size, columns, answer, self.maps.center().y(), self.band)

    def _box(self, left: float, width: float) -> QRectF:
        self.beneath = left + width + min(_GAP, self.folded / 5)
        return QRectF(left, self.band.top(), width, self.band.height())

    def _map(self, left: float) -> QRectF:
        self.on_stream = left + self.maps.width() + 7  # with the gradient beside it
        return self.maps.translated(left, 0)

    def _embedding(self, name: str) -> Column:
        start = max(self.on_stream, self.beneath) + 34 * in_decoder(name)
        stream, self.beneath = self._map(start + _LABELS), start
        box = None
        if self.model.adds_positions and self.details[name] == Detail.FULL:
            box = self._box(start, stream.right() - start)
        middle = stream.center().x()
        return Column(name, self.details[name], box, middle, middle, stream)

    def _layer(self, name: str) -> Column:
        sketch, detail = self.sketches[name], self.details[name]
        stack, index = layer_where(name)
        is_last = index + 1 == len(getattr(self.model, stack))
        norm_after = 30 * (self.model.norm == "after")
        if detail == Detail.FOLDED:
            left = max(self.on_stream + 2, self.beneath)
            box = self._box(left, self.folded - min(_GAP, self.folded / 5))
            self.on_stream, middle = box.right() - 2, box.center().x()
            stream = self._map(box.right() + 8) if is_last else None
            return Column(name, detail, box, middle, middle, stream)

        layer = self.model.headed_layers.get(name)
        panels = sketch.panels if detail == Detail.FULL else (sketch.panels[sketch.main],)
        wanted = sum(panel_width(each) + sign_width(each) for each in panels)
        wanted += 2 * PADDING + HEAD_LABEL * bool(layer)
        width = (max(wanted, 128) if detail == Detail.FULL else _COMPACT) * self.stretch
        down = max(self.on_stream + 14, self.beneath + 16)
        left = max(self.beneath, down - 0.42 * width)
        up = max(down + 28, left + width - self.maps.width() / 2 - 14 - norm_after)
        box = self._box(left, max(width, up + 12 - left))
        heads = self._heads(name, layer.head_count) if layer else range(0)
        return Column(name, detail, box, down, up, self._map(up + 13 + norm_after), panels, heads)

    def _heads(self, name: str, count: int) -> range:
        """As many as fit, with the selected one among them."""
        shown = max(1, min(count, int((self.band.height() - 56) // 48)))
        head = min(self.selected[1], count - 1) if name == self.selected[0] else 0
        first = min(head - head % shown, count - shown)
        return range(first, first + shown)
