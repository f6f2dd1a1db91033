"""The GRU: its settings, cost, reach and explanation."""

from typing import Literal

from explorer.layers.rnn.spec import RecurrentSpec


class GruSpec(RecurrentSpec):
    """A state with gates that decide how much of it to rewrite."""

    title = "GRU"
    rank = 7
    maps = 3
    gates = ("reset", "update")
    formula = r"h_t = (1 - z_t) \odot \tanh(W x_t + r_t \odot U h_{t-1}) + z_t \odot h_{t-1}"
    kind: Literal["gru"] = "gru"
