"""The recurrent layer: its settings, cost, reach and explanation."""

from typing import ClassVar, Literal

from explorer.spec.explanation import Explanation, NamedTensor, Panel, Sketch
from explorer.spec.fields import setting
from explorer.spec.layers import (
    Cost,
    LayerSpec,
    Links,
    Place,
    WeightShapes,
    full_or_causal_links,
    linear,
    within,
)
from explorer.spec.problems import Problem


class RecurrentSpec(LayerSpec):
    """What the recurrent layers share. Two directions each have the full width, and are added."""

    maps: ClassVar[int]  # how many linear maps of the input the cell has, and of the state
    vectors: ClassVar[int] = 1  # that it hands from each position to the next
    gates: ClassVar[tuple[str, ...]] = ()
    formula: ClassVar[str]
    starts_from_encoder = True
    colour = "pink"
    mixing = "Sees other positions only through one running state."
    bidirectional: bool = setting(False, "Also read from right to left, and add the two states.")

    def cost(self, place: Place) -> Cost:
        one_map = linear(place.width, self.maps * place.width, place.length)
        forwards = one_map + one_map  # of the input, and of the state
        return forwards + forwards if self.bidirectional else forwards

    def weight_shapes(self, place: Place) -> WeightShapes:
        rows = self.maps * place.width
        cell: WeightShapes = {  # torch's names for the maps of the input and of the state
            "weight_ih_l0": (rows, place.width),
            "weight_hh_l0": (rows, place.width),
            "bias_ih_l0": (rows,),
            "bias_hh_l0": (rows,),
        }
        shapes = within("rightwards", cell)
        return shapes | within("leftwards", cell) if self.bidirectional else shapes

    def kept(self, place: Place) -> int:
        return self.vectors * place.width

    def links(self, length: int) -> Links:
        return full_or_causal_links(length, causal=not self.bidirectional)

    def problem(self, place: Place) -> Problem | None:
        if not (place.memory and self.bidirectional):
            return None
        message = "a decoder cannot read answers that it has not written. Turn bidirectional off."
        return Problem(("bidirectional",), message)

    def made_causal(self) -> LayerSpec:
        return self.but(bidirectional=False)

    def explanation(self) -> Explanation:
        gates = (
            NamedTensor(f"{name} gate", f"{name.capitalize()} gate", scale="unit")
            for name in self.gates
        )
        return Explanation(
            self.formula,
            fixed=(),
            computed=(NamedTensor("states", "State"), *gates),
            computed_note="The same weights rewrite one state at every position, from left to "
            "right. Whatever is needed later must fit in it.",
        )

    def sketch(self) -> Sketch:
        state, *gates = self.explanation().computed
        form: Literal["two-way chain", "chain"] = "two-way chain" if self.bidirectional else "chain"
        chain = Panel(state, "cell and state", "", form, "the memory after each token")
        panels = chain, *(Panel(gate, gate.name, "") for gate in gates)
        note = "One cell, used again for every token, hands its state on."
        if self.bidirectional:
            note += " A second reads upwards; its state is not drawn."
        return Sketch(panels, 0, note, "both ways" if self.bidirectional else "")


class RnnSpec(RecurrentSpec):
    """A state rewritten at every token."""

    title = "RNN"
    rank = 6
    maps = 1
    formula = r"h_t = \tanh(W x_t + U h_{t-1})"
    kind: Literal["rnn"] = "rnn"
