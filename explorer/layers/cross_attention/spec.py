"""Cross-attention: its settings, cost, reach and explanation."""

from typing import Literal

import numpy as np

from explorer.layers.attention.spec import ScoredAttentionSpec
from explorer.spec.layers import Cost, Links, Place, WeightShapes
from explorer.spec.problems import Problem


class CrossAttentionSpec(ScoredAttentionSpec):
    """Each answer being written weighs the encoder's outputs. For decoders only."""

    title = "Cross-attention"
    short = "Cross"
    rank = 5
    colour = "blue"
    mixing = "Looks back at the input anew for each answer."
    reads_encoder = True
    kind: Literal["cross_attention"] = "cross_attention"

    def cost(self, place: Place) -> Cost:
        return self._cost(place.width, place.length, place.memory)

    def weight_shapes(self, place: Place) -> WeightShapes:
        return self._weight_shapes(place.width, place.memory)

    def uses_of(self, linear_map: str, place: Place) -> int:
        return place.memory if linear_map in ("key", "value") else place.length

    def kept(self, place: Place) -> int:
        return self._keys_and_values(place.width, place.memory)

    def links(self, length: int) -> Links:
        return np.eye(length, dtype=np.bool_)

    def problem(self, place: Place) -> Problem | None:
        if place.memory:
            return super().problem(place)
        return Problem((), "cross-attention reads the encoder, so it belongs in the decoder.")
