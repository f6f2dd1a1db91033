"""Which positions and heads carry the difference between two examples."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import PatchingResult
from explorer.api.answers.array import ArrayAnswer, Subject
from explorer.api.arguments import whole_number
from explorer.api.figure import Draw, Figure
from explorer.api.heads import head_columns, layer_among
from explorer.api.table import Table
from explorer.drawing.arranging import in_a_row
from explorer.drawing.heat_map import draw_map
from explorer.drawing.map_grid import draw_grid
from explorer.drawing.patch_picture import PatchPicture
from explorer.drawing.picture_wall import draw_wall
from explorer.figures import patching
from explorer.figures.on_pictures import patching_on_picture
from explorer.session.shown_example import ShownExample
from explorer.spec.model import HeadName

_TITLE = "Patching: how much of the first example's answer each piece brings back"


class Patching(ArrayAnswer):
    """The share of the difference that comes back. NaN past the end of a shorter stream."""

    _axes = "(streams, positions)"

    def __init__(self, found: PatchingResult, subject: Subject, second: ShownExample) -> None:
        rows, classes = found.streams.values(), subject.shown.task.classes
        longest = max(map(len, rows))
        padded = [np.pad(row, (0, longest - len(row)), constant_values=np.nan) for row in rows]
        super().__init__(np.array(padded), subject)
        self._found, self._second = found, second
        self.streams: list[str] = list(found.streams)
        self.heads: dict[str, Floats] = dict(found.heads)
        self.answer: int = subject.shown.answer_index
        self.predictions: tuple[str, ...] = tuple(classes[each] for each in found.answers)

    def table(self) -> Table:
        """The heads, from the one that brings back most."""
        model = self._subject.model
        rows = (head_columns(model, head) | {"share": share} for head, share in self._ranking())
        return Table.of_rows(rows)

    def top_heads(self, count: int = 1, layer: str | None = None) -> dict[str, list[int]]:
        """Those that bring back most, of all or of a layer, as `silenced` takes them."""
        heads = [head for head, _ in self._ranking()]
        if layer is not None or not heads:
            layer = layer_among(self._subject.model, layer, self.heads)
            heads = [head for head in heads if head[0] == layer]
        chosen = heads[: whole_number(count, "count", 1, len(heads))]
        layers = (name for name in self.heads if name in dict(chosen))
        return {name: sorted(head for own, head in chosen if own == name) for name in layers}

    def _ranking(self) -> list[tuple[HeadName, float]]:
        shares = (
            ((layer, head), share)
            for layer, row in self.heads.items()
            for head, share in enumerate(row.tolist())
        )
        return sorted(shares, key=lambda pair: -pair[1])

    def figure(self) -> Figure:
        is_picture = self._subject.shown.task.shape.grid
        draw, width, height = self._by_place() if is_picture else self._by_position()
        if self.heads:
            picture = patching.by_head(self._subject.model, self._found)
            picture = replace(picture, title="By head, at all positions", tallest=44)
            across = max(240, 80 + 32 * picture.values.shape[1])
            draw = in_a_row([draw, partial(draw_map, picture)], [width, across])
            width, height = width + across, max(height, 100 + 26 * len(self.heads))
        return self._subject.figure(draw, _TITLE, max(600, width), height, self._note())

    def _by_position(self) -> tuple[Draw, float, float]:
        model, shown = self._subject.model, self._subject.shown
        pictures = patching.by_position(model, shown, self._second, self._found)
        pictures = [replace(each, tallest=44) for each in pictures]
        pictures[0] = replace(pictures[0], title="By layer and position")
        rows = max(len(each.rows) for each in pictures)
        draw = partial(draw_grid, pictures, per_row=1)
        return draw, max(380, 130 + 38 * self.shape[1]), (140 + 26 * rows) * len(pictures)

    def _by_place(self) -> tuple[Draw, float, float]:
        shown = self._subject.shown
        streams = patching_on_picture(shown, self._subject.model, self._found)
        first, second = (
            PatchPicture(each.pixels, title=title)
            for each, title in ((shown, "First"), (self._second, "Second"))
        )
        pictures = [first, second, *streams]
        per_row = min(len(pictures), 5)
        draw = partial(draw_wall, pictures, per_row=per_row, scale=streams[0].shading)
        return draw, 150 * per_row, 180 * math.ceil(len(pictures) / per_row) + 30

    def _note(self) -> str:
        return patching.about_answers(self._subject.shown, self._found)
