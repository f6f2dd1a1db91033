"""The convolution: its settings, cost, reach and explanation."""

from typing import Literal

import numpy as np

from explorer.spec.explanation import (
    INPUT,
    MIXING,
    UPDATE,
    Explanation,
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
    linear,
    linear_shapes,
    offsets,
)
from explorer.spec.meanings import Axis, MatrixLabels, Wiring, numbered
from explorer.spec.problems import Problem


class ConvSpec(LayerSpec):
    """One small kernel slid along the sequence, followed by the activation."""

    title = "Convolution"
    short = "Conv"
    rank = 3
    colour = "green"
    mixing = "Mixes neighbours with the same kernels whatever is asked."
    kind: Literal["conv"] = "conv"
    kernel: int = setting(3, "How many positions the kernel reads.", 1, 129, slider=(1, 15))
    dilation: int = setting(1, "The distance between those positions.", 1, 512, slider=(1, 16))
    causal: bool = setting(False, "Read only the present and earlier positions.")
    padding: Literal["zero", "circular"] = setting(
        "zero", "Past the ends lie zeros, or the other end of the sequence.", advanced=True
    )

    def cost(self, place: Place) -> Cost:
        taps = self.kernel * place.width
        return linear(taps, place.width, place.length) + Cost(activations=taps * place.length)

    def weight_shapes(self, place: Place) -> WeightShapes:
        return linear_shapes("mix", self.kernel * place.width, place.width)

    def kept(self, place: Place) -> int:
        return min(place.length, (self.kernel - 1) * self.dilation) * place.width

    @property
    def taps(self) -> list[int]:
        """The positions that it reads, counted from its own."""
        before = self.kernel - 1 if self.causal else (self.kernel - 1) // 2
        return [(tap - before) * self.dilation for tap in range(self.kernel)]

    def matrix_labels(self, wiring: Wiring) -> dict[str, MatrixLabels]:
        places = [
            f"{abs(tap)} {'back' if tap < 0 else 'ahead'}" if tap else "here" for tap in self.taps
        ]
        reads = Axis([f"{unit}, {place}" for place in places for unit in numbered(wiring.reads)])
        note = "Every position uses these same weights on its neighbours."
        return {"mix": MatrixLabels(reads, Axis(numbered(wiring.writes)), note)}

    def links(self, length: int) -> Links:
        taps = np.array(self.taps)
        if self.padding == "circular":
            return np.isin(offsets(length) % length, taps % length)
        return np.isin(offsets(length), taps)

    def problem(self, place: Place) -> Problem | None:
        if not (self.causal and self.padding == "circular"):
            return None
        message = "circular padding wraps round to the future, so it cannot be causal. Use zero."
        return Problem(("padding",), message)

    def made_causal(self) -> LayerSpec:
        return self.but(causal=True, padding="zero")

    @property
    def sees_order(self) -> bool:
        return self.kernel > 1

    def explanation(self) -> Explanation:
        return fixed_mixing_explanation(
            r"y_i = \mathrm{act}\left(\sum_t W_t \, x_{i+t}\right)", self.mixing
        )

    def sketch(self) -> Sketch:
        panels = (
            Panel(INPUT, "input", "", gloss="a row for each token"),
            Panel(MIXING, "kernel", "", "wires", "which rows each row reads"),
            Panel(UPDATE, "output", ""),
        )
        settings = f"kernel {self.kernel}"
        if self.dilation > 1:
            settings += f", dilation {self.dilation}"
        return Sketch(panels, 1, "The same kernel slides along the rows.", settings)
