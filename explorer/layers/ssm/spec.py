"""The state-space layer: its settings, cost, reach and explanation."""

from typing import Literal

from explorer.layers.ssm.explanation import PANELS, STAGES, arithmetic, explanation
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


class SsmSpec(MultiHeadLayer):
    """A state of fixed size that fades, is written to and is read at every token, as in Mamba."""

    title = "State space"
    short = "SSM"
    rank = 11
    colour = "olive"
    stages = STAGES
    mixing = "Sees earlier positions only through one fading state."
    kind: Literal["ssm"] = "ssm"
    state: int = setting(
        16, "Numbers remembered for each of a token's numbers.", 1, 256, slider=(1, 64), log=True
    )
    selective: bool = setting(
        True, "Each token sets how much fades, where it writes and where it reads."
    )

    def cost(self, place: Place) -> Cost:
        d, n, slots = place.width, place.length, self.heads * self.state
        pairs, steering = pairs_in_chunks(n), self.heads + 2 * slots  # Δ, B and C
        direct = Cost(self.heads, pairs * (slots + d), 5 * self.heads * pairs)
        through_state = Cost(0, 2 * n * self.kept(place), 5 * n * d)  # written, and read
        steered = linear(d, steering, n) if self.selective else Cost(steering, 0, n * steering)
        return sum([linear(d, d, n)] * 3, direct + through_state + steered)

    def weight_shapes(self, place: Place) -> WeightShapes:
        shapes: WeightShapes = {"log_decay": (self.heads,)}
        slots = self.heads * self.state
        for name, size in (("step", self.heads), ("write", slots), ("read", slots)):
            if self.selective:
                shapes |= linear_shapes(name, place.width, size)
            else:
                shapes[f"{name}.bias"] = (size,)
        for name in ("value", "gate", "output"):
            shapes |= linear_shapes(name, place.width, place.width)
        return shapes

    def kept(self, place: Place) -> int:
        return place.width * self.state

    def links(self, length: int) -> Links:
        return full_or_causal_links(length, causal=True)

    def explanation(self) -> Explanation:
        return explanation(selective=self.selective)

    def sketch(self) -> Sketch:
        settings = f"{self.head_count_text}, state {self.state}"
        if not self.selective:
            settings += ", fixed"
        return Sketch(PANELS, len(PANELS) - 1, self.mixing, settings)

    def arithmetic(self, trace: Trace) -> Arithmetic:
        return arithmetic(trace, selective=self.selective)
