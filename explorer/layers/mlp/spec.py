"""The per-token MLP: its settings, cost, reach and explanation."""

from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.explanation import LINKS, UPDATE, Explanation, NamedTensor, Panel, Sketch
from explorer.spec.fields import setting
from explorer.spec.layers import Cost, LayerSpec, Links, Place, linear

_HIDDEN = NamedTensor("hidden", "Hidden units")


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

    def cost(self, place: Place) -> Cost:
        d, n = place.width, place.length
        return linear(d, self.hidden, n) + linear(self.hidden, d, n)

    def links(self, length: int) -> Links:
        return np.eye(length, dtype=np.bool_)

    @property
    def sees_order(self) -> bool:
        return False

    def explanation(self) -> Explanation:
        return Explanation(
            r"y_i = W_2 \, \mathrm{act}(W_1 x_i)",
            (_matrix("first"), _matrix("second"), LINKS),
            f"{self.mixing} Every token meets the same two matrices, and reads only itself.",
            (_HIDDEN, UPDATE),
        )

    def sketch(self) -> Sketch:
        note = "Each row alone: nothing moves between tokens."
        return Sketch((Panel(_HIDDEN, "hidden units", ""),), 0, note, f"{self.hidden} units")
