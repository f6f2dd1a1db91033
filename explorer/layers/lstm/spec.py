"""The LSTM: its settings, cost, reach and explanation."""

from typing import Literal

from explorer.layers.rnn.spec import RecurrentSpec
from explorer.spec.fields import setting


class LstmSpec(RecurrentSpec):
    """A memory cell guarded by input, forget and output gates."""

    title = "LSTM"
    rank = 8
    maps = 4
    vectors = 2
    gates = ("input", "forget", "output")
    formula = r"c_t = f_t \odot c_{t-1} + i_t \odot g_t, \quad h_t = o_t \odot \tanh c_t"
    kind: Literal["lstm"] = "lstm"
    forget_bias: float = setting(
        0.0, "Added to the forget gate at the start: high remembers longer.", -20, 20, slider=(0, 8)
    )
