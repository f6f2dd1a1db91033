"""The per-token MLP: its settings, cost, reach and explanation."""

from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.explanation import LINKS, UPDATE, Explanation, NamedTensor, Panel, Sketch
from explorer.spec.fields import setting
from explorer.spec.layers import Cost, LayerSpec, Links, Place, WeightShapes, linear, linear_shapes
from explorer.spec.meanings import Axis, MatrixLabels, Wiring, hidden_axis, numbered

_HIDDEN = NamedTensor("hidden", "Hidden units")
_GATE, _OFFERED = NamedTensor("gate", "Gate"), NamedTensor("offered", "Offer")


def _matrix(which: str) -> NamedTensor:
    return NamedTensor(f"{which} matrix", f"The {which} matrix", ("unit", "unit"))


class MlpSpec(LayerSpec):
    """Two linear maps with an activation between, applied to each token alone."""

    title = "Per-token MLP"
    short = "MLP"
    rank = 1
    mixing = "Moves nothing between positions."
    kind: Literal["mlp"] = "mlp"
    hidden: int = setting(
        64, "Units between the two linear maps.", 1, limits.HIDDEN, slider=(4, 512), log=True
    )
    gated: bool = setting(
        False, "Multiply the hidden units by a third map of the token. With silu, this is SwiGLU."
    )

    def cost(self, place: Place) -> Cost:
        d, n = place.width, place.length
        up, down = (linear(*x, n, bias=place.biases) for x in ((d, self.hidden), (self.hidden, d)))
        return up + down + (up if self.gated else Cost())

    def weight_shapes(self, place: Place) -> WeightShapes:
        shapes = linear_shapes("up", place.width, self.hidden, bias=place.biases)
        shapes |= linear_shapes("down", self.hidden, place.width, bias=place.biases)
        if self.gated:
            shapes |= linear_shapes("gate", place.width, self.hidden, bias=place.biases)
        return shapes

    def matrix_labels(self, wiring: Wiring) -> dict[str, MatrixLabels]:
        hidden, note = hidden_axis(self.hidden), "Every position uses these same weights."
        up = MatrixLabels(Axis(numbered(wiring.reads)), hidden, note)
        down = MatrixLabels(hidden, Axis(numbered(wiring.writes)), note)
        return {"up": up, "gate": up, "down": down}

    def kept(self, place: Place) -> int:
        return 0

    def links(self, length: int) -> Links:
        return np.eye(length, dtype=np.bool_)

    @property
    def sees_order(self) -> bool:
        return False

    def explanation(self) -> Explanation:
        if self.gated:
            return Explanation(
                r"y_i = W_2 \left(\mathrm{act}(W_g x_i) \odot W_1 x_i\right)",
                (_matrix("gate"), _matrix("first"), _matrix("second")),
                f"{self.mixing} Every token meets the same three matrices, and reads only itself.",
                (_GATE, _OFFERED, _HIDDEN, UPDATE),
            )
        return Explanation(
            r"y_i = W_2 \, \mathrm{act}(W_1 x_i)",
            (_matrix("first"), _matrix("second"), LINKS),
            f"{self.mixing} Every token meets the same two matrices, and reads only itself.",
            (_HIDDEN, UPDATE),
        )

    def sketch(self) -> Sketch:
        note = "Each row alone: nothing moves between tokens."
        if self.gated:
            panels = (
                Panel(_GATE, "gate", "", gloss="how much gets through"),
                Panel(_OFFERED, "offer", "times", gloss="what might get through"),
                Panel(_HIDDEN, "hidden", "equals", gloss="what does"),
            )
            return Sketch(panels, 2, note, f"{self.hidden} gated units")
        return Sketch((Panel(_HIDDEN, "hidden units", ""),), 0, note, f"{self.hidden} units")
