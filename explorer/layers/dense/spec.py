"""The dense layer: its settings, cost, reach and explanation."""

from typing import Literal

from explorer.spec import limits
from explorer.spec.explanation import (
    INPUT,
    UPDATE,
    Explanation,
    NamedTensor,
    Panel,
    Sketch,
    fixed_mixing_explanation,
)
from explorer.spec.fields import setting
from explorer.spec.layers import Cost, LayerSpec, Place, WeightShapes, linear, linear_shapes
from explorer.spec.meanings import Axis, MatrixLabels, Wiring, hidden_axis, numbered
from explorer.spec.problems import Problem


class DenseSpec(LayerSpec):
    """An MLP over the whole flattened sequence, with its own weights for every position."""

    title = "Dense"
    rank = 2
    colour = "orange"
    mixing = "Mixes with weights that are the same for every input."
    kind: Literal["dense"] = "dense"
    hidden: int = setting(
        64, "Units that all positions share.", 1, limits.HIDDEN, slider=(4, 1024), log=True
    )

    def cost(self, place: Place) -> Cost:
        flat = place.length * place.width
        return linear(flat, self.hidden, 1) + linear(self.hidden, flat, 1)

    def weight_shapes(self, place: Place) -> WeightShapes:
        flat = place.length * place.width
        return linear_shapes("up", flat, self.hidden) | linear_shapes("down", self.hidden, flat)

    def uses_of(self, linear_map: str, place: Place) -> int:
        return 1

    def problem(self, place: Place) -> Problem | None:
        if not place.memory:
            return None
        message = "a dense layer would see the answers still to come. Use a gate or an MLP here."
        return Problem((), message)

    @property
    def fixed_length(self) -> bool:
        return True

    def explanation(self) -> Explanation:
        return fixed_mixing_explanation(
            r"y = W_2 \, \mathrm{act}(W_1 [x_1; \dots; x_N])", self.mixing
        )

    def matrix_labels(self, wiring: Wiring) -> dict[str, MatrixLabels]:
        positions = range(wiring.weights["up.weight"].shape[1] // len(wiring.reads))
        reads, writes = (
            Axis([f"{unit} at {position}" for position in positions for unit in numbered(side)])
            for side in (wiring.reads, wiring.writes)
        )
        hidden, note = hidden_axis(self.hidden), "Every position has weights of its own."
        return {"up": MatrixLabels(reads, hidden, note), "down": MatrixLabels(hidden, writes, note)}

    def sketch(self) -> Sketch:
        panels = (
            Panel(INPUT, "input", "", gloss="a row for each token"),
            Panel(INPUT, "flattened", "arrow", "column", "all rows in one long list"),
            Panel(NamedTensor("hidden", "Hidden units", ("unit",)), "hidden", "fan", "column"),
            Panel(UPDATE, "output", "fan"),
        )
        note = "All rows become one long vector, with its own weights for every position."
        return Sketch(panels, 2, note, f"{self.hidden} hidden units")
