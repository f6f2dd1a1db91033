"""Linear attention: its settings, cost, reach and explanation."""

from typing import Literal

from explorer.layers.linear_attention.explanation import (
    EXPLANATION,
    PANELS,
    STAGES,
    arithmetic,
)
from explorer.spec.explanation import Arithmetic, Explanation, Sketch, Trace
from explorer.spec.fields import setting
from explorer.spec.layers import (
    Cost,
    Links,
    MultiHeadLayer,
    Place,
    WeightShapes,
    full_or_causal_links,
    linear,
    linear_shapes,
    pairs_in_chunks,
)


class LinearAttentionSpec(MultiHeadLayer):
    """Attention without the softmax, so that all keys and values add up into one fixed state."""

    title = "Linear attention"
    short = "Lin. attn"
    rank = 10
    colour = "sky"
    stages = STAGES
    mixing = "Computes its mixing anew, through a state of fixed size."
    kind: Literal["linear_attention"] = "linear_attention"
    causal: bool = setting(False, "Add up only the present and earlier positions.")

    def cost(self, place: Place) -> Cost:
        d, n, projection = place.width, place.length, linear(place.width, place.width, place.length)
        pairs = pairs_in_chunks(n) if self.causal else 0
        direct = Cost(0, pairs * (2 * d + self.heads), 2 * self.heads * pairs)
        through_state = Cost(0, 2 * n * self.kept(place), 4 * n * d)  # written, and read
        return sum([projection] * 4, direct + through_state)

    def weight_shapes(self, place: Place) -> WeightShapes:
        shapes: WeightShapes = {}
        for name in ("query", "key", "value", "output"):
            shapes |= linear_shapes(name, place.width, place.width)
        return shapes

    def kept(self, place: Place) -> int:
        return place.width * (place.width // self.heads + 1)

    def links(self, length: int) -> Links:
        return full_or_causal_links(length, causal=self.causal)

    @property
    def sees_order(self) -> bool:
        return self.causal

    @property
    def attends(self) -> bool:
        return True

    def explanation(self) -> Explanation:
        return EXPLANATION

    def sketch(self) -> Sketch:
        return Sketch(PANELS, len(PANELS) - 1, self.mixing, self.head_count_text)

    def arithmetic(self, trace: Trace) -> Arithmetic:
        return arithmetic(trace, causal=self.causal)
