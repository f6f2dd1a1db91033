"""The state-space layer's named tensors, and one token's arithmetic: by the state, and by a map."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.spec.explanation import (
    Arithmetic,
    Explanation,
    NamedTensor,
    Panel,
    Stage,
    Trace,
    number,
)
from explorer.spec.stages import Stages, products

B, C, V, A = "<key:B_t>", "<query:C_t>", "<value:v_t>", "<weight:w_{tj}>"
STAGES = ("project", "state", "read", "score", "sum")
_STEPS = NamedTensor("steps", "Step Δ", ("head", "position", "unit"), "size", "weight")
_STAYS = NamedTensor("stays", "Share that stays", ("head", "position", "unit"), "unit", "weight")
_DECAY = NamedTensor("decay", "Decay a", ("head", "unit"))
_WRITE = NamedTensor("write", "Where it writes, B", ("head", "key", "unit"), colour="key")
_READ = NamedTensor("read", "Where it reads, C", ("head", "query", "unit"), colour="query")
_VALUES = NamedTensor("values", "Values", ("head", "key", "unit"), colour="value")
_MIXED = NamedTensor("mixed", "Message", ("head", "query", "unit"))
_WEIGHTS = NamedTensor("weights", "Weights", ("head", "query", "key"), "signed", "weight")
_STATE = NamedTensor("state", "State after each token", ("head", "position", "unit"))
_FACTORS = tuple(NamedTensor(name, name, _WEIGHTS.axes) for name in ("left", "matches"))

PANELS = (
    Panel(_STEPS, "step Δ", "", gloss="how much it counts"),
    Panel(_WRITE, "B", "times", gloss="where it writes"),
    Panel(_VALUES, "values", "times", gloss="what it writes"),
    Panel(_STATE, "state", gloss="the fading memory"),
    Panel(_READ, "C", "dot", gloss="where it reads"),
    Panel(_MIXED, "message", "equals", gloss="what it finds"),
    Panel(_WEIGHTS, "as a map", "gap", gloss="whose values those are"),
)


def explanation(*, selective: bool) -> Explanation:
    """The formula and the named tensors of a state-space layer."""
    weights = "change with the input" if selective else "depend only on the distance"
    matrices = {"write": "For B", "read": "For C"} if selective else {}
    matrices |= {"value": "For v", "gate": "For the gate"}
    return Explanation(
        r"h_t = e^{-\Delta_t a} h_{t-1} + \Delta_t B_t v_t^\top, \quad z_t = C_t h_t",
        tuple(
            NamedTensor(f"{name} matrix", title, ("head", "unit", "unit"))
            for name, title in matrices.items()
        ),
        "Each of these matrices makes its vector from the token alone.",
        (_WEIGHTS, _STATE),
        f"Two views of one sum. The weights {weights}, and may be negative.",
        (_STEPS, _STAYS, _DECAY, _WRITE, _READ, _VALUES, _MIXED, *_FACTORS),
    )


def arithmetic(trace: Trace, *, selective: bool) -> Arithmetic:
    """One token's arithmetic, stage by stage, as the Maths page shows it."""
    formula = rf"y_t = W_O \left({C} h_t \odot \mathrm{{SiLU}}(x_t W_G)\right)"
    return Arithmetic(formula, _Stages(trace, selective).in_order(STAGES), opening="state")


def _precise(value: Any) -> str:
    """A number with three significant digits, so that a product can be checked on paper."""
    return f"{value:z.3g}".replace("-", "−")


@dataclass(frozen=True)
class _Stages(Stages):
    """Writes the five stages of a state-space layer, with one method for each."""

    selective: bool

    @property
    def _state_row_names(self) -> list[str]:
        return [str(n + 1) for n in range(self.trace.tensors["write"].shape[1])]

    def _state_after(self, row: int) -> np.typing.NDArray[np.float32]:
        states = self.trace.tensors["state"]
        state = states[row] if row >= 0 else np.zeros_like(states[0])  # before the first token
        return np.reshape(state, (len(self._state_row_names), -1))

    def _project(self) -> Stage:
        row = self.trace.query
        shown = [
            self._numbers_for_all_tokens("steps", "Step Δ", "weight", row),
            self._numbers_for_all_tokens("write", "Where it writes, B", "key", row),
            self._numbers_for_all_tokens("read", "Where it reads, C", "query", row),
            self._numbers_for_all_tokens("values", "What it writes, v", "value", row),
        ]
        text = (
            "Each token sets its own Δ, B and C: that is what selective means. A large Δ wipes the "
            "state and writes the token in. A small one lets the token pass."
            if self.selective
            else "Δ, B and C are the same for every token, so none can be favoured or ignored."
        )
        step = "x_t W + b" if self.selective else "b"
        latex = rf"\Delta_t = \mathrm{{softplus}}({step}), \quad {V} = x_t W_V + b_V"
        return Stage("Project", latex, text, shown, essentials=shown)

    def _state(self) -> Stage:
        t, row, slots = self.trace.tensors, self.trace.query, self._state_row_names
        stays, before = t["stays"][row, 0], self._state_after(row - 1)
        written = t["steps"][row, 0] * np.outer(t["write"][row], t["values"][row])
        after = self._state_after(row)
        most = float(np.nan_to_num(abs(np.array([before, written, after]))).max())
        cell = np.unravel_index(np.nan_to_num(abs(written)).argmax(), written.shape)
        text = (
            f"{self._query} has Δ = {_precise(t['steps'][row, 0])}, and this head has learned the "
            f"decay a = {_precise(t['decay'][0])}, so {stays:.1%} of the state stays. In row "
            f"{cell[0] + 1}, column {cell[1] + 1}: {_precise(stays)} × ({_precise(before[cell])}) "
            f"+ ({_precise(written[cell])}) = {_precise(after[cell])}. "
            f"The state has {after.size} numbers, however long the input."
        )
        shown = [
            self._matrix(before, "The state before", slots, "stream", most=most),
            self._matrix(written, f"What {self._query} writes", slots, "value", most=most),
            self._matrix(after, "The state after", slots, "stream", most=most),
        ]
        latex = rf"h_t = e^{{-\Delta_t a}} h_{{t-1}} + \Delta_t {B} {V}^\top"
        return Stage("Write", latex, text, shown)

    def _read(self) -> Stage:
        t, row = self.trace.tensors, self.trace.query
        state = self._state_after(row)
        text = (
            f"C blends the state's rows. The first number: {products(t['read'][row], state[:, 0])} "
            f"= {number(t['mixed'][row, 0])}. A gate from the token then scales each number."
        )
        shown = [
            self._matrix(t["read"][row], "C, upright", self._state_row_names, "query"),
            self._matrix(state, "The state h", self._state_row_names, "stream"),
            self._numbers_for_query("mixed", "What is read, z", "value"),
        ]
        return Stage("Read", rf"z_t = {C} h_t", text, shown)

    def _score(self) -> Stage:
        t, row, best = self.trace.tensors, self.trace.query, self._strongest_key
        factors = t["matches"][row, best], t["steps"][best, 0], t["left"][row, best]
        text = (
            "Unrolled, the state is a weighted sum of the values, much as in attention. For "
            f"{self.trace.keys[best]}: {' × '.join(map(_precise, factors))} = "
            f"{number(t['weights'][row, best])}. The weights need not be positive, or sum to 1."
        )
        shown = [
            self._numbers_for_each_key("matches", "C · B", marked=best),
            self._numbers_for_all_tokens("steps", "Step Δ", "weight", best),
            self._numbers_for_each_key("left", "Share left", scale="unit", marked=best),
            self._numbers_for_each_key("weights", "Weights w", marked=best),
        ]
        left = r"e^{-a (\Delta_{j+1} + \dots + \Delta_t)}"
        latex = rf"{A} = ({C} \cdot <key:B_j>) \, \Delta_j \, {left}"
        return Stage("Unroll", latex, text, shown)

    def _sum(self) -> Stage:
        shown = [
            self._numbers_for_each_key("weights", "Weights w", marked=self._strongest_key),
            self._numbers_for_all_tokens("values", "Values v", "value"),
            self._numbers_for_query("mixed", "The same z", "value"),
        ]
        text = f"The map gives what reading the state gave: {self._weighted_sum_text()}."
        return Stage("Sum", rf"z_t = \sum_j {A} \, <value:v_j>", text, shown)
