"""The spatial gate: its settings, cost, reach and explanation."""

from typing import Literal

from explorer.spec import limits
from explorer.spec.explanation import (
    MIXING,
    UPDATE,
    Explanation,
    NamedTensor,
    Panel,
    Sketch,
    fixed_mixing_explanation,
)
from explorer.spec.fields import setting
from explorer.spec.layers import (
    Cost,
    LayerSpec,
    Links,
    Place,
    WeightShapes,
    full_or_causal_links,
    linear,
    linear_shapes,
)

_GATE = NamedTensor("gate", "Gate")


class GateSpec(LayerSpec):
    """gMLP's spatial gating: half of the units, mixed over positions, multiply the other half."""

    title = "Spatial gate"
    short = "Gate"
    rank = 9
    colour = "red"
    mixing = "Mixes with fixed weights, then multiplies by the token."
    kind: Literal["gate"] = "gate"
    hidden: int = setting(
        64, "Units in each of the two halves.", 1, limits.HIDDEN, slider=(4, 512), log=True
    )
    causal: bool = setting(False, "Mix only the present and earlier positions.")

    def cost(self, place: Place) -> Cost:
        d, n, h = place.width, place.length, self.hidden
        spatial = Cost(2 * h + n * n + n, n * n * h, 3 * n * h)
        return linear(d, 2 * h, n) + spatial + linear(h, d, n)

    def weight_shapes(self, place: Place) -> WeightShapes:
        shapes: WeightShapes = {"w": (place.length, place.length), "b": (place.length, 1)}
        shapes |= linear_shapes("up", place.width, 2 * self.hidden)
        shapes |= linear_shapes("down", self.hidden, place.width)
        return shapes | {"norm.weight": (self.hidden,), "norm.bias": (self.hidden,)}

    def links(self, length: int) -> Links:
        return full_or_causal_links(length, causal=self.causal)

    @property
    def fixed_length(self) -> bool:
        return True

    def explanation(self) -> Explanation:
        formula = r"y = V \left(Z_1 \odot (W \, \mathrm{norm}(Z_2) + b)\right)"
        return fixed_mixing_explanation(formula, self.mixing, _GATE)

    def sketch(self) -> Sketch:
        panels = (
            Panel(MIXING, "fixed weights", "", gloss="from each position to each"),
            Panel(_GATE, "gate", gloss="the mix; it starts at 1"),
            Panel(
                NamedTensor("gated", "The other half"),
                "other half",
                "times",
                gloss="the token itself",
            ),
            Panel(UPDATE, "output"),
        )
        return Sketch(panels, 0, self.mixing, f"{self.hidden} units")
