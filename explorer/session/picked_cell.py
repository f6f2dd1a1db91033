"""The cell of the attention maps that the user has picked, and the heads' weights on it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from explorer.analysis.head_ranking import heads_by_weight
from explorer.analysis.questions import ExampleResult
from explorer.session.shown_example import ShownExample
from explorer.spec.model import HeadName, Model, in_decoder
from explorer.spec.patches import PatchGrid
from explorer.spec.shortening import shortened

_LONGEST_NAME = 9  # characters of a token


class MapAxes(NamedTuple):
    """What a layer's queries and keys stand for. Only layers that agree in it share their cells."""

    queries_are_answers: bool
    keys_are_tokens: bool
    grid: PatchGrid | None

    @classmethod
    def of(cls, shown: ShownExample, model: Model, layer: str) -> Self:
        grid = model.grid_before(layer, shown.task.shape)
        return cls(in_decoder(layer), model.keys_are_tokens(layer), grid)


@dataclass(frozen=True)
class PickedCell:
    """It goes by positions, so it outlasts a change of the step or the model."""

    axes: MapAxes
    query: int
    key: int

    @classmethod
    def strongest(
        cls, shown: ShownExample, model: Model, result: ExampleResult, head: HeadName
    ) -> Self:
        """Where a head looks most from the followed token. Idle heads rest on the first key."""
        layer, index = head
        query = shown.query_row(layer)
        weights = np.nan_to_num(result.weights[layer][index, query], nan=-1)
        if shown.task.spec.published_model:
            weights[0] = 0
        return cls(MapAxes.of(shown, model, layer), query, int(weights.argmax()))

    def layers(self, shown: ShownExample, model: Model, result: ExampleResult) -> list[str]:
        """Those whose maps have this cell, though it may be masked."""
        return [
            layer
            for layer, maps in result.weights.items()
            if MapAxes.of(shown, model, layer) == self.axes
            and self.query < maps.shape[1]
            and self.key < maps.shape[2]
        ]

    def ranked(
        self, shown: ShownExample, model: Model, result: ExampleResult
    ) -> dict[HeadName, float]:
        """The heads' weights on it, the greatest first."""
        maps = {layer: result.weights[layer] for layer in self.layers(shown, model, result)}
        return dict(heads_by_weight(maps, self.query, self.key))

    def names(self, shown: ShownExample, model: Model, result: ExampleResult) -> tuple[str, str]:
        """Of its query and its key, with their positions. Some layer must have the cell."""
        queries, keys = shown.axes(model, result, self.layers(shown, model, result)[0])
        query, key = (shortened(x, _LONGEST_NAME) for x in (queries[self.query], keys[self.key]))
        if self.axes.grid:  # a patch's name is its place
            return query, key
        return f"{query} at {self.query}", f"{key} at {self.key}"
