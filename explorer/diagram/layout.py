"""Where each part of a model goes in the diagram, and how much of it there is room to show.

The stream runs from left to right, and each layer hangs beneath it. Lengths are in the diagram's
own units, which a `Pen` scales. No tensor is needed here, so the layout says which to ask for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

from explorer.analysis.questions import TensorName
from explorer.diagram.sketches import sketch_of
from explorer.diagram.start import start_in_words
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.figures.maps import has_blocks
from explorer.spec.explanation import Panel
from explorer.spec.model import HeadName, Model, in_decoder, layer_where
from explorer.spec.shape import Shape
from explorer.spec.weights import is_wholly_frozen

LEAST_WIDTH, LEAST_HEIGHT = 900, 400  # the room that the diagram is designed for
PADDING, HEAD_LABEL = 8, 14
_MOST_HEIGHT = 540
_MARGIN, _GAP, _LABELS, _MAP, _ANSWER, _COMPACT = 8, 8, 40, 50, 122, 104  # widths
_FOLDED, _THINNEST = 28.0, 3.0  # the most and the least room for a folded layer
_START_LINE = 16  # the height of the line that says where the model starts from
_MOST_STRETCH = 1.9
_FEW_LAYERS = 8
_PICTURE, _CUTTING = 104, 226  # the widths of a picture, and of the box in which it is cut up
_LOWEST_MAP = 0.25  # of a stream that has become shorter, as a share of the first one's height
_PANEL_WIDTHS = {
    "map": 38,
    "column": 44,
    "wires": 48,
    "chain": 104,
    "two-way chain": 104,
    "on picture": 64,
}


class Detail(IntEnum):
    FOLDED = 0  # only its name
    COMPACT = 1  # its main picture
    FULL = 2


@dataclass(frozen=True)
class Column:
    """An embedding or a layer, and the stream after it."""

    name: str
    detail: Detail
    box: Rect | None  # an embedding has one only to cut a picture up, or to add positions
    reads_at: float  # the x at which it reads from the stream
    writes_at: float
    stream: Rect | None  # the map after it
    panels: tuple[Panel, ...] = ()
    heads: range = range(0)  # those that are drawn
    picture: Rect | None = None  # before an embedding of patches

    @property
    def is_layer(self) -> bool:
        return "." in self.name


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    columns: list[Column]
    answer: Rect
    stream_y: float
    band: Rect  # in which the boxes stand
    maps_top: float  # of the stream's maps that have their full height
    adds_positions: bool

    @cached_property
    def tensors(self) -> tuple[TensorName, ...]:
        """Those that there is room to draw."""
        wanted: list[TensorName] = []
        for column in self.columns:
            if column.stream:
                wanted.append((f"{column.name}.output", None))
            if column.box and not column.is_layer:
                wanted.append((f"{column.name}.tokens", None))
                if self.adds_positions:
                    wanted.append((f"{column.name}.positions", None))
            wanted += panel_tensors(column.name, column.panels, column.heads)
        return tuple(wanted)

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def gap_at(self, x: float) -> tuple[str, float]:
        """The name that a layer dropped here would get, and the x of the gap that it would fill."""
        decoder = self.column("decoder_embedding")
        decodes = bool(decoder and decoder.stream and x > decoder.stream.left - _LABELS)
        own = [column for column in self.columns if in_decoder(column.name) == decodes]
        boxes = [column.box for column in own[1:] if column.box]
        index = sum(box.centre_x < x for box in boxes)
        if index < len(boxes):
            gap = boxes[index].left - _GAP / 2
        else:
            gap = boxes[-1].right + _GAP / 2 if boxes else own[0].writes_at + _MAP
        return f"{'decoder' if decodes else 'layers'}.{index}", gap


def panel_tensors(
    layer: str, panels: Sequence[Panel], heads: Sequence[int]
) -> tuple[TensorName, ...]:
    """What must be asked for to draw these pictures of these heads."""
    wanted: list[TensorName] = []
    for panel in panels:
        own_heads = heads if panel.tensor.axes[0] == "head" else [None]
        wanted += [(f"{layer}.{panel.tensor.name}", head) for head in own_heads]
    return tuple(dict.fromkeys(wanted))


def panel_width(panel: Panel) -> float:
    """The least; boxes stretch their pictures into any more room that they have."""
    by_pair = panel.form == "map" and "unit" not in panel.tensor.axes
    return max(52 if by_pair else _PANEL_WIDTHS[panel.form], 5.4 * len(panel.title))


def sign_width(panel: Panel) -> float:
    return {"": 4, "fan": 20}.get(panel.sign, 12)


def fit(model: Model, shape: Shape, width: float, height: float, selected: HeadName) -> Layout:
    """For so many pixels: as large as leaves room to open every layer, but never hard to read."""
    most = min(width / LEAST_WIDTH, height / LEAST_HEIGHT)
    least = min(most, max(0.92 * theme.now().scale, 0.72 * most))
    for scale in dict.fromkeys((most, (most + least) / 2, least)):
        layout = lay_out(model, shape, width / scale, min(_MOST_HEIGHT, height / scale), selected)
        if all(column.detail == Detail.FULL for column in layout.columns):
            break
    return layout


def lay_out(model: Model, shape: Shape, width: float, height: float, selected: HeadName) -> Layout:
    """With as much detail as fits, and the most around the selected layer."""
    placer = _Placer(model, shape, width, height, selected)
    details = placer.details

    def excess(stretch: float = 1, folded: float = _FOLDED) -> float:
        return placer.layout(stretch, folded).answer.right + _MARGIN - width

    for number, (name, detail) in enumerate(_upgrades(model, selected[0])):
        before, details[name] = details[name], max(detail, details[name])
        if number and details[name] != before and excess() > 0:  # the first is always granted
            details[name] = before
            if detail == Detail.COMPACT:  # no luxuries while some layers are folded
                break
    if (over := excess()) > 0:
        each = (over - excess(folded=_THINNEST)) / (_FOLDED - _THINNEST)
        return placer.layout(1, max(_THINNEST, _FOLDED - over / each) if each else _FOLDED)
    growth = excess(_MOST_STRETCH) - over
    layout = placer.layout(1 + (_MOST_STRETCH - 1) * min(1, -over / growth), _FOLDED)
    to_the_edge = max(0, width - _MARGIN - layout.answer.right)
    return replace(layout, answer=layout.answer.translated(to_the_edge, 0))


def _upgrades(model: Model, selected: str) -> Iterator[tuple[str, Detail]]:
    """In the order of their worth."""
    layers = model.named_layers
    names = list(layers)
    if selected in layers:
        yield selected, Detail.FULL
    start = names.index(selected) if selected in layers else 0
    order = sorted(names, key=lambda name: abs(names.index(name) - start))
    if len(names) <= _FEW_LAYERS:  # in a deep model, open layers are easier to follow side by side
        headed = model.headed_layers
        order.sort(key=lambda name: (not layers[name].reads_encoder, name not in headed))
    yield from ((name, Detail.COMPACT) for name in order)
    first = order[:1] if selected not in layers else []
    embeddings = [name for name in model.streams if name not in layers]
    yield from ((name, Detail.FULL) for name in (*first, *embeddings, *order))


class _Placer:
    """Goes along the model, keeping the next free x on the stream and beneath it."""

    def __init__(
        self, model: Model, shape: Shape, width: float, height: float, selected: HeadName
    ) -> None:
        self.details = dict.fromkeys(model.streams, Detail.FOLDED)
        self._model, self._layers, self._selected = model, model.named_layers, selected
        self._shape, on_picture = shape, shape.grid is not None
        self._sketches = {n: sketch_of(x, on_picture=on_picture) for n, x in self._layers.items()}
        self._width, self._height = width, height
        self._top = 6 + _START_LINE if start_in_words(model) else 6
        self._maps = Rect(0, self._top + 34, _MAP, round(0.27 * height))
        # Under the boxes runs the gradient, and above it the encoder's wire or the blocks' numbers.
        is_shared = model.decoder or (has_blocks(model) and not is_wholly_frozen(model))
        foot = 52 if is_shared else 38
        self._band = Rect.between(0, self._maps.bottom + 34, width, height - foot)

    def layout(self, stretch: float, folded: float) -> Layout:
        """Open parts are wider than their least by `stretch`, and a folded one takes `folded`."""
        self._stretch, self._folded = stretch, folded
        self._free_on_stream = self._free_beneath = float(_MARGIN)
        columns = [
            self._layer(name) if name in self._layers else self._embedding(name)
            for name in self.details
        ]
        left = max(self._free_on_stream + 26, self._free_beneath)
        right, bottom = left + _ANSWER * (1 + stretch) / 2, self._maps.bottom + 0.18 * self._height
        answer = Rect.between(left, self._top, right, bottom + 6)
        width = max(self._width, right + _MARGIN)
        return Layout(
            width,
            self._height,
            columns,
            answer,
            self._maps.centre_y,
            self._band,
            self._maps.top,
            self._model.adds_positions,
        )

    def _box(self, left: float, width: float) -> Rect:
        self._free_beneath = left + width + min(_GAP, self._folded / 5)
        return Rect(left, self._band.top, width, self._band.height)

    def _map(self, part: str, left: float) -> Rect:
        """On a picture, its height goes with the side of its grid."""
        height, first = self._maps.height, self._shape.grid
        if first and (grid := self._model.grid_after(part, self._shape)):
            height *= max(_LOWEST_MAP, grid.rows / first.rows)
        box = Rect(left, self._maps.centre_y - height / 2, _MAP * self._stretch, height)
        self._free_on_stream = box.right + 7  # with the gradient beside it
        return box

    def _embedding(self, name: str) -> Column:
        start = max(self._free_on_stream, self._free_beneath)
        if self._shape.grid:
            return self._patch_embedding(name, start)
        if in_decoder(name):
            start += 34  # for the encoder's wire
        stream, self._free_beneath = self._map(name, start + _LABELS), start
        box = None
        if self._model.adds_positions and self.details[name] == Detail.FULL:
            box = self._box(start, stream.right - start)
        return Column(name, self.details[name], box, stream.centre_x, stream.centre_x, stream)

    def _patch_embedding(self, name: str, start: float) -> Column:
        box = self._box(start, _CUTTING * (2 + self._stretch) / 3)
        stream = self._map(name, box.right - _MAP * self._stretch - 14)
        width = min(_PICTURE * self._stretch, stream.left - _LABELS - start)
        picture = Rect(start, self._maps.top, width, self._maps.height)
        x = stream.centre_x
        return Column(name, self.details[name], box, x, x, stream, picture=picture)

    def _folded_layer(self, name: str) -> Column:
        left = max(self._free_on_stream + 2, self._free_beneath)
        box = self._box(left, self._folded - min(_GAP, self._folded / 5))
        self._free_on_stream = box.right - 2
        stack, index = layer_where(name)
        is_last = f"{stack}.{index + 1}" not in self._layers
        stream = self._map(name, box.right + 8) if is_last else None
        return Column(name, Detail.FOLDED, box, box.centre_x, box.centre_x, stream)

    def _layer(self, name: str) -> Column:
        sketch, detail = self._sketches[name], self.details[name]
        if detail == Detail.FOLDED:
            return self._folded_layer(name)
        heads, width = self._heads(name), float(_COMPACT)
        panels = sketch.panels if detail == Detail.FULL else (sketch.panels[sketch.main],)
        if detail == Detail.FULL:
            pictures = sum(panel_width(each) + sign_width(each) for each in panels)
            width = max(128, pictures + 2 * PADDING + (HEAD_LABEL if heads else 0))
        width *= self._stretch
        norm_after = 30 if self._model.norm == "after" else 0
        reads_at = max(self._free_on_stream + 14, self._free_beneath + 16)
        left = max(self._free_beneath, reads_at - 0.42 * width)
        writes_at = max(reads_at + 28, left + width - _MAP * self._stretch / 2 - 14 - norm_after)
        box = self._box(left, max(width, writes_at + 12 - left))
        stream = self._map(name, writes_at + 13 + norm_after)
        return Column(name, detail, box, reads_at, writes_at, stream, panels, heads)

    def _heads(self, name: str) -> range:
        """As many as fit, with the selected one among them."""
        if not (count := self._layers[name].head_count):
            return range(0)
        shown = max(1, min(count, int((self._band.height - 56) // 48)))
        head = min(self._selected[1], count - 1) if name == self._selected[0] else 0
        first = min(head - head % shown, count - shown)
        return range(first, first + shown)
