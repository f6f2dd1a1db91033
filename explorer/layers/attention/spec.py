"""Attention: its settings, cost, reach and explanation."""

from typing import Literal, Self

from explorer.layers.attention import meanings
from explorer.layers.attention.explanation import STAGES, arithmetic, explanation, sketch
from explorer.spec import limits
from explorer.spec.explanation import Arithmetic, Explanation, Sketch, Trace
from explorer.spec.fields import setting
from explorer.spec.layers import (
    Cost,
    Links,
    Place,
    SoftmaxAttentionLayer,
    WeightShapes,
    full_or_causal_links,
    linear,
    linear_shapes,
    offsets,
    steps_apart,
    within,
)
from explorer.spec.meanings import MatrixLabels, Meanings, Weights, Wiring
from explorer.spec.patches import PatchGrid
from explorer.spec.problems import Problem

ScoreFunction = Literal["scaled_dot", "dot", "general", "additive", "cosine", "location"]


class ScoredAttentionSpec(SoftmaxAttentionLayer):
    """What self-attention and cross-attention share."""

    stages = STAGES
    score: ScoreFunction = setting("scaled_dot", "How a query is compared with a key.")

    @property
    def groups(self) -> int:
        """How many different sets of keys and values the heads read."""
        return self.heads

    def _keys_and_values(self, width: int, tokens: int) -> int:
        return (1 + self.compares_keys) * tokens * (width * self.groups // self.heads)

    def _cost(self, width: int, queries: int, keys: int, *, bias: bool = True) -> Cost:
        size, pairs = width // self.heads, queries * keys
        shared = width * self.groups // self.heads
        cost = linear(width, width, queries, bias=bias)  # query
        cost += linear(width, width, queries, bias=bias)  # output
        cost += linear(width, shared, keys, bias=bias)  # value
        cost += Cost(0, 2 * pairs * width, 3 * self.heads * pairs)  # scores, weighted sum
        if self.score == "location":
            return cost + Cost(parameters=keys * width)
        cost += linear(width, shared, keys, bias=bias)  # key
        if self.score == "general":
            cost += Cost(width * size, queries * width * size, queries * width)
        elif self.score == "additive":
            projections = (queries + keys) * width * size
            cost += Cost(2 * width * size + width, projections, 2 * pairs * width)
        elif self.score == "cosine":
            cost += Cost(parameters=self.heads)
        return cost

    def _weight_shapes(self, width: int, keys: int, *, bias: bool = True) -> WeightShapes:
        heads, size = self.heads, width // self.heads
        shapes = linear_shapes("query", width, width, bias=bias)
        if self.compares_keys:
            shapes |= linear_shapes("key", width, size * self.groups, bias=bias)
        shapes |= linear_shapes("value", width, size * self.groups, bias=bias)
        shapes |= linear_shapes("output", width, width, bias=bias)
        by_score: dict[str, WeightShapes] = {
            "general": {"w": (heads, size, size)},
            "additive": {"w": (heads, size, size), "u": (heads, size, size), "v": (heads, size, 1)},
            "cosine": {"beta": (heads, 1, 1)},
            "location": {"w": (heads, size, keys)},
        }
        return shapes | within("score", by_score.get(self.score, {}))

    @property
    def fixed_length(self) -> bool:
        return self.score == "location"

    @property
    def compares_keys(self) -> bool:
        return self.score != "location"

    def without_saturation(self) -> Self:
        score = "scaled_dot" if self.score in ("dot", "general") else self.score
        return super().without_saturation().but(score=score)

    def explanation(self) -> Explanation:
        return explanation(self.score)

    def sketch(self) -> Sketch:
        sharing = f", keys for {self.groups}" if self.groups < self.heads else ""
        return sketch(self.score, self.head_count_text + sharing, self.mixing)

    def arithmetic(self, trace: Trace) -> Arithmetic:
        return arithmetic(trace, self.score, cross=self.reads_encoder)

    def matrix_labels(self, wiring: Wiring) -> dict[str, MatrixLabels]:
        by_dot_product = self.score in ("scaled_dot", "dot", "cosine")
        return meanings.matrix_labels(wiring, self.heads, by_dot_product=by_dot_product)

    def meanings_written(self, weights: Weights, reads: Meanings) -> Meanings:
        return meanings.meanings_written(weights, reads, self.heads)


class AttentionSpec(ScoredAttentionSpec):
    """Each token weighs all tokens by comparing its query with their keys."""

    title = "Attention"
    rank = 4
    colour = "blue"
    mixing = "Computes its mixing anew for each input."
    uses_relative_positions = True
    kind: Literal["attention"] = "attention"
    causal: bool = setting(False, "Mask the future: attend to the present and earlier only.")
    window: int | None = setting(
        None,
        "Attend only this many positions to each side.",
        0,
        limits.LENGTH,
        slider=(0, 16),
        off="off",
        advanced=True,
    )
    kv_heads: int | None = setting(
        None,
        "Grouped queries: the heads share only this many sets of keys and values.",
        1,
        64,
        label="Key heads",
        slider=(1, 8),
        off="all",
        advanced=True,
    )

    @property
    def groups(self) -> int:
        return self.kv_heads or self.heads

    def kept(self, place: Place) -> int:
        forgets = self.window is not None and self.compares_keys  # location counts from the start
        tokens = min(place.length, self.window or 0) if forgets else place.length
        return self._keys_and_values(place.width, tokens)

    def cost(self, place: Place) -> Cost:
        n = place.length
        cost = self._cost(place.width, n, n, bias=place.biases)
        if place.position == "relative":
            cost += Cost(parameters=_relative_entries(place) * self.heads)
        elif place.position == "shaw":
            distances = _relative_entries(place)
            size = place.width // self.heads
            cost += Cost(distances * size, n * place.width * distances, self.heads * n * n)
        return cost

    def weight_shapes(self, place: Place) -> WeightShapes:
        shapes = self._weight_shapes(place.width, place.length, bias=place.biases)
        if place.position == "relative":
            shapes["relative.table"] = (self.heads, _relative_entries(place))
        elif place.position == "shaw":
            shapes["relative.table"] = (_relative_entries(place), place.width // self.heads)
        return shapes

    def links(self, length: int) -> Links:
        radius = length if self.window is None else self.window
        return full_or_causal_links(length, causal=self.causal) & (abs(offsets(length)) <= radius)

    def links_on(self, grid: PatchGrid) -> Links:
        links = full_or_causal_links(grid.length, causal=self.causal)
        return links if self.window is None else links & (steps_apart(grid) <= self.window)

    def problem(self, place: Place) -> Problem | None:
        if problem := super().problem(place):
            return problem
        if self.heads % self.groups:
            fits = " or ".join(str(n) for n in range(1, self.heads + 1) if self.heads % n == 0)
            message = f"{self.head_count_text} cannot share {self.groups} sets of keys evenly."
            return Problem(("kv_heads",), f"{message} Use {fits}.")
        if place.position == "shaw" and self.score in ("general", "additive", "cosine"):
            message = f"Shaw's positions are defined for dot products, not {self.score} scores."
            return Problem(("score",), f"{message} Use scaled_dot or dot, or relative positions.")
        if place.position == "rotary" and self.score in ("general", "additive"):
            message = f"with {self.score} scores, rotary positions would not be relative."
            return Problem(
                ("score",), f"{message} Use scaled_dot, dot or cosine, or other positions."
            )
        if self.score == "location" and place.position in ("rotary", "shaw"):
            message = f"location scores have no keys for {place.position} positions to act on."
            return Problem(("score",), f"{message} Use another score or other positions.")
        size = place.width // self.heads
        if place.position == "rotary" and place.grid and size % 4:
            return Problem(
                ("heads",),
                "on a picture, rotary positions turn pairs of numbers by row and by column, so a "
                f"head needs a multiple of 4, and has {size}. "
                f"Use width {(size + 4 - size % 4) * self.heads}, or other positions.",
            )
        if place.position == "rotary" and size % 2:
            return Problem(
                ("heads",),
                f"rotary positions turn pairs of numbers, and each head has {size}. "
                f"Use width {(size + 1) * self.heads}, or other positions.",
            )
        return None

    @property
    def sees_order(self) -> bool:
        return self.causal or self.window is not None or self.score == "location"

    @property
    def attends(self) -> bool:
        return self.window != 0


def _relative_entries(place: Place) -> int:
    """How many distances have a bias or a vector of their own. On a picture, those are offsets."""
    if not place.grid:
        return place.buckets if place.position == "relative" else 2 * place.shaw_clip + 1
    down, right = place.grid.rows - 1, place.grid.columns - 1
    if place.position == "shaw":
        down, right = min(down, place.shaw_clip), min(right, place.shaw_clip)
    return (2 * down + 1) * (2 * right + 1)
