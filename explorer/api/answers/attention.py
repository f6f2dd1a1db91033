"""Every head's weights on one example."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explorer.analysis.head_ranking import heads_by_weight
from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.api.answers.array import Subject
from explorer.api.arguments import NoSuchKeyError, flag, index_among
from explorer.api.figure import Draw, Drawable, Figure
from explorer.api.heads import head_columns, head_name, heads_by_name, heads_given, layer_among
from explorer.api.table import Table
from explorer.drawing.arranging import headed, in_a_row
from explorer.drawing.map_grid import draw_grid
from explorer.drawing.messages import draw_all_messages
from explorer.drawing.patch_messages import draw_patch_messages
from explorer.drawing.picture import Picture
from explorer.drawing.picture_wall import draw_wall
from explorer.drawing.table import ROW_HEIGHT, draw_table
from explorer.figures import maps
from explorer.figures.heads import coarse
from explorer.figures.on_pictures import attention_on_picture, scale_of_heads
from explorer.session.picked_cell import MapAxes, PickedCell
from explorer.session.shown_example import ShownExample
from explorer.spec.model import HeadName, in_decoder
from explorer.spec.problems import BadInputError

_MOST_LABELLED = 4  # maps in one figure; more are thumbnails
_MOST_RANKED, _RANKING_WIDTH = 12, 240


class Attention(dict[str, Floats], Drawable):
    """By layer: (heads, queries, keys), with NaN where masked."""

    def __init__(self, result: ExampleResult, subject: Subject) -> None:
        super().__init__(result.weights)
        self._result, self._subject = result, subject
        self.tokens: list[str] = subject.shown.names

    def __missing__(self, name: object) -> Floats:
        """A head's name, such as "A1 H2" or "5.1", gives its (queries, keys)."""
        named = heads_by_name(self._subject.model, {x: len(maps) for x, maps in self.items()})
        if not (isinstance(name, str) and name in named):
            raise NoSuchKeyError(name, [*self, *named])
        layer, head = named[name]
        weights: Floats = self[layer][head]
        return weights

    def ranked(self, query: int, key: int, layer: str | None = None) -> Table:
        """The heads by their weight on one cell, from the greatest down. Both are positions.

        Only maps with the same axes can be compared. These are the `layer`'s, if one is given.
        """
        model, shown, layers = self._subject.model, self._subject.shown, list(self._counts())
        usual = layers[0]
        if model.decoder:
            usual = next((x for x in layers if model.named_layers[x].reads_encoder), layers[-1])
        layer = usual if layer is None else layer_among(model, layer, self._counts())
        _, queries, keys = self[layer].shape
        cell = index_among(query, queries, "query"), index_among(key, keys, "key")
        axes = MapAxes.of(shown, model, layer)
        alike = {name: self[name] for name in layers if MapAxes.of(shown, model, name) == axes}
        if not (ranking := heads_by_weight(alike, *cell)):
            raise BadInputError(f"Query {cell[0]} cannot see key {cell[1]}. Choose an earlier key.")
        return Table.of_rows(head_columns(model, head) | {"weight": x} for head, x in ranking)

    def figure(
        self,
        layer: Any = None,
        head: int | None = None,
        *,
        query: int | None = None,
        key: int | None = None,
        messages: bool = False,
        skip_first: bool = False,
    ) -> Figure:
        """All heads, a layer's, or one. `layer` may also be some heads, as `silenced` takes them.

        `query` is the position to mark, and `skip_first` leaves the first key out of the shading.
        With a `key` too, one head's map has that cell marked, and the heads' ranking beside it.
        """
        heads, shown = self._chosen(layer, head), self._subject.shown
        flag(messages, "messages")
        flag(skip_first, "skip_first")
        if messages and len(heads) > 1:
            raise BadInputError(f'Messages are those of one head: figure("{heads[0][0]}", 0, …).')
        if key is not None and (query is None or messages or len(heads) > 1):
            raise BadInputError(
                f'key marks a cell of one map: figure("{heads[0][0]}", 0, query=1, key=0).'
            )
        if query is not None:
            by_answer = in_decoder(heads[0][0])
            positions = shown.solved.at[0].tolist() if by_answer else range(len(shown.example))
            shown = replace(shown, token=positions[index_among(query, len(positions), "query")])
        if key is not None:
            return self._with_ranking(shown, heads[0], key, skip_first=skip_first)
        if shown.task.shape.grid:
            return self._on_picture(shown, heads, messages=messages)
        pictures = [self._picture(shown, each, skip_first=skip_first) for each in heads]
        if messages:
            draw, width = partial(draw_all_messages, pictures[0]), 80 + 60 * len(shown.example)
            return self._subject.figure(draw, self._title(heads), max(480, width), 280)
        if len(heads) <= _MOST_LABELLED:
            return self._labelled(pictures, heads)
        return self._thumbnails(pictures, heads)

    def _counts(self) -> dict[str, int]:
        if not self:
            name = self._subject.model.name
            raise BadInputError(f"{name} has no attention. `influence` works on any model.")
        return {name: len(weights) for name, weights in self.items()}

    def _chosen(self, layer: Any, head: int | None) -> list[HeadName]:
        model, counts = self._subject.model, self._counts()
        if layer is None and head is None:
            return [(name, index) for name, count in counts.items() for index in range(count)]
        is_layer = isinstance(layer, str) and layer not in heads_by_name(model, counts)
        if is_layer or head is not None:
            name = layer_among(model, layer, counts)
            layer = {name: range(counts[name]) if head is None else [head]}
        if not (heads := heads_given(model, layer, counts)):
            raise BadInputError("No head is given. figure() draws them all.")
        return heads

    def _picture(self, shown: ShownExample, head: HeadName, *, skip_first: bool) -> Picture:
        picture = maps.attention_picture(shown, self._subject.model, self._result, head)
        if np.nanmin(self[head[0]]) < 0 or np.nanmax(self[head[0]]) > 1.001:
            return replace(picture, scale="signed")  # a state space's are no shares
        return maps.without_first(picture) if skip_first else picture

    def _title(self, heads: list[HeadName]) -> str:
        if len(heads) > 1:
            return "Attention weights"
        return f"Attention weights of head {head_name(self._subject.model, heads[0])}"

    def _labelled(self, pictures: list[Picture], heads: list[HeadName]) -> Figure:
        model, per_row = self._subject.model, min(len(heads), 2)
        titles = [head_name(model, head) if len(heads) > 1 else "" for head in heads]
        pictures = [replace(x, title=t, legend=True) for x, t in zip(pictures, titles, strict=True)]
        side = max(map(_side, pictures))
        draw = partial(draw_grid, pictures, per_row=per_row)
        width, height = (side + 40) * per_row, side * math.ceil(len(heads) / per_row)
        return self._subject.figure(draw, self._title(heads), width, height)

    def _with_ranking(
        self, shown: ShownExample, head: HeadName, key: int, *, skip_first: bool
    ) -> Figure:
        model, layer = self._subject.model, head[0]
        axes, key = MapAxes.of(shown, model, layer), index_among(key, self[layer].shape[2], "key")
        query = shown.place_in(axes.grid) if axes.grid else shown.query_row(layer)
        marked: Draw
        if axes.grid:
            patches = replace(attention_on_picture(shown, model, self._result, head), picked=key)
            marked, side = partial(draw_wall, [patches]), 440
        else:
            picture = self._picture(shown, head, skip_first=skip_first)
            picture = replace(picture, row=query, column=key, legend=True)
            marked, side = partial(draw_grid, [picture], per_row=1), _side(picture)
        ranking = self.ranked(query, key, layer)
        ranked = zip(ranking["layer"], ranking["head"], ranking["weight"], strict=True)
        rows = [
            ("", [head_name(model, (x, index)), f"{weight:.0%}"]) for x, index, weight in ranked
        ]
        some = f"head ({_MOST_RANKED} of {len(rows)})" if len(rows) > _MOST_RANKED else "head"
        table = partial(draw_table, [some, "weight"], rows[:_MOST_RANKED])
        cell = " → ".join(PickedCell(axes, query, key).names(shown, model, self._result))
        draw = in_a_row([marked, headed(f"By weight: {cell}", table)], [side + 40, _RANKING_WIDTH])
        height = max(side, ROW_HEIGHT * (2 + len(rows[:_MOST_RANKED])))
        return self._subject.figure(draw, self._title([head]), side + 60 + _RANKING_WIDTH, height)

    def _thumbnails(self, pictures: list[Picture], heads: list[HeadName]) -> Figure:
        model, per_row = self._subject.model, _per_row(heads)
        small = [
            replace(
                coarse(each) if each.scale != "signed" else each,
                title=head_name(model, head),
                labelled=False,
                marks=None,
                chips=(),
                texts=None,
                row=None,
            )
            for each, head in zip(pictures, heads, strict=True)
        ]
        side = min(170, 900 / per_row)
        draw = partial(draw_grid, small, per_row=per_row)
        note = "In each map, a row is a query and a column a key."
        height = (side + 16) * math.ceil(len(heads) / per_row)
        return self._subject.figure(draw, self._title(heads), side * per_row, height, note)

    def _on_picture(self, shown: ShownExample, heads: list[HeadName], *, messages: bool) -> Figure:
        model, title = self._subject.model, self._title(heads)
        pictures = [attention_on_picture(shown, model, self._result, head) for head in heads]
        note = "The colour shows where the marked token looks."
        if messages:
            draw = partial(draw_patch_messages, pictures[0])
            return self._subject.figure(draw, title, 440, 440, note)
        if len(heads) == 1:
            return self._subject.figure(partial(draw_wall, pictures), title, 440, 440, note)
        named = [
            replace(picture, title=head_name(model, head), legend=False, lines=False)
            for picture, head in zip(pictures, heads, strict=True)
        ]
        per_row = _per_row(heads)
        side = min(220, 960 / per_row)
        wall = partial(draw_wall, named, per_row=per_row, scale=scale_of_heads(pictures))
        height = (side + 24) * math.ceil(len(heads) / per_row) + 30
        return self._subject.figure(wall, title, max(440, side * per_row), height, note)

    def _repr_svg_(self) -> str | None:  # type: ignore[override]
        return self.figure().svg() if self else None


def _side(picture: Picture) -> int:
    return min(760, 200 + 20 * int(max(picture.values.shape)))


def _per_row(heads: list[HeadName]) -> int:
    """A row for each layer, where they all have as many heads and that makes a decent row."""
    of_first = sum(layer == heads[0][0] for layer, _ in heads)
    if 4 <= of_first <= 16 and len(heads) % of_first == 0:
        return of_first
    return min(len(heads), max(4, math.ceil(math.sqrt(len(heads)))))
