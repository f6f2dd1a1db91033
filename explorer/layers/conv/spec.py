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
from explorer.spec.patches import PatchGrid
from explorer.spec.problems import Problem

_SPAN_ON_ANY_PICTURE = 33  # in tokens. That much padding costs little, however few it surrounds.


class ConvSpec(LayerSpec):
    """One small kernel slid along the sequence or over the picture, followed by the activation."""

    title = "Convolution"
    short = "Conv"
    rank = 3
    colour = "green"
    mixing = "Mixes neighbours with the same kernels whatever is asked."
    kind: Literal["conv"] = "conv"
    kernel: int = setting(
        3,
        "How many positions the kernel reads; on a picture, along each side.",
        1,
        129,
        slider=(1, 15),
    )
    dilation: int = setting(1, "The distance between those positions.", 1, 512, slider=(1, 16))
    stride: int = setting(
        1,
        "The kernel moves so many patches at a time, which shrinks the grid.",
        1,
        16,
        slider=(1, 4),
        only_on="pictures",
    )
    pool: int = setting(
        1,
        "Afterwards, keep each unit's largest output in every square of this side.",
        1,
        16,
        label="Pooling",
        slider=(1, 4),
        only_on="pictures",
    )
    causal: bool = setting(False, "Read only the present and earlier positions.")
    padding: Literal["zero", "circular"] = setting(
        "zero", "Past the ends lie zeros, or the other end of the sequence.", advanced=True
    )

    def cost(self, place: Place) -> Cost:
        taps, uses = self._reads(place), self.uses_of("mix", place)
        if place.grid:  # where the neighbours are never laid side by side
            return linear(taps, place.width, uses) + Cost(activations=uses * place.width)
        return linear(taps, place.width, uses) + Cost(activations=taps * uses)

    def weight_shapes(self, place: Place) -> WeightShapes:
        return linear_shapes("mix", self._reads(place), place.width)

    def _reads(self, place: Place) -> int:
        """The numbers under the kernel."""
        return (self.kernel**2 if place.grid else self.kernel) * place.width

    def uses_of(self, linear_map: str, place: Place) -> int:
        return place.grid.coarser(self.stride).length if place.grid else place.length

    @property
    def coarsening(self) -> int:
        return self.stride * self.pool

    def on_sequences(self) -> LayerSpec:
        return self.but(stride=1, pool=1)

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
        if wiring.weights["mix.weight"].shape[1] > self.kernel * len(wiring.reads):  # on a picture
            places = [_place_on_grid(down, right) for down in self.taps for right in self.taps]
        reads = Axis([f"{unit}, {place}" for place in places for unit in numbered(wiring.reads)])
        note = "Every position uses these same weights on its neighbours."
        return {"mix": MatrixLabels(reads, Axis(numbered(wiring.writes)), note)}

    def links(self, length: int) -> Links:
        taps = np.array(self.taps)
        if self.padding == "circular":
            return np.isin(offsets(length) % length, taps % length)
        return np.isin(offsets(length), taps)

    def links_on(self, grid: PatchGrid) -> Links:
        def along(count: int) -> Links:
            strided = self.links(count)[:: self.stride]
            return np.logical_or.reduceat(strided, np.arange(0, len(strided), self.pool))

        return np.kron(along(grid.rows), along(grid.columns)).astype(np.bool_)

    def problem(self, place: Place) -> Problem | None:
        if self.coarsening > 1 and not place.grid:
            key = "stride" if self.stride > 1 else "pool"
            return Problem((key,), f"only a picture can be made smaller. Set {key} = 1.")
        if place.grid and (problem := self._too_wide_for(place.grid)):
            return problem
        if not (self.causal and self.padding == "circular"):
            return None
        message = "circular padding wraps round to the future, so it cannot be causal. Use zero."
        return Problem(("padding",), message)

    def _too_wide_for(self, grid: PatchGrid) -> Problem | None:
        """The padding round a picture grows with the square of the kernel's span."""
        span = (self.kernel - 1) * self.dilation + 1
        most = max(_SPAN_ON_ANY_PICTURE, 2 * max(grid.rows, grid.columns) + 1)
        if span <= most:
            return None
        key = "kernel" if self.kernel > most else "dilation"
        fitting = most if self.kernel > most else (most - 1) // (self.kernel - 1)
        return Problem(
            (key,),
            f"the kernel spans {span:,} tokens, far past the {grid.columns} × {grid.rows} that "
            f"it reads. Use a {key} of {fitting} or less.",
        )

    def made_causal(self) -> LayerSpec:
        return self.but(causal=True, padding="zero")

    @property
    def sees_order(self) -> bool:
        return self.kernel > 1 or self.coarsening > 1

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
        note = "The same kernel slides from token to token."
        if self.stride > 1:
            settings += f", stride {self.stride}"
            note = f"The same kernel moves {self.stride} tokens at a time."
        if self.pool > 1:
            settings += f", pooling {self.pool}"
            note += f" Then {self.pool} × {self.pool} are pooled into one."
        return Sketch(panels, 1, note, settings)


def _place_on_grid(down: int, right: int) -> str:
    steps = []
    if down:
        steps.append(f"{abs(down)} {'up' if down < 0 else 'down'}")
    if right:
        steps.append(f"{abs(right)} {'left' if right < 0 else 'right'}")
    return " ".join(steps) or "here"
