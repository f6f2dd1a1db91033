"""One query's way through one head, stage by stage, with the network's own numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.results.history import Floats
from explorer.spec.layers import Heads
from explorer.spec.model import Model
from widgets.charts.picture import Chip, Picture, number, written

STAGES = ("Embed", "Project", "Score", "Scale", "Softmax", "Sum", "Answer")
Q, K, V, A = "<query:q_i>", "<key:k_j>", "<value:v_j>", "<weight:a_{ij}>"
_SCORES = {
    "scaled_dot": rf"{Q} \cdot {K}",
    "dot": rf"{Q} \cdot {K}",
    "general": rf"{Q}^\top W {K}",
    "additive": rf"w^\top \tanh(W {Q} + U {K})",
    "cosine": rf"\beta \cos({Q}, {K})",
    "location": rf"(W {Q})_j",
}
_MOST_WRITTEN = 600  # cells; larger pictures have no room for numbers
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Stage:
    latex: str
    text: str
    pictures: list[Picture]


@dataclass(frozen=True)
class Walkthrough:
    model: Model
    layer: Heads
    tensors: dict[str, Floats]  # the answer to `Inside`
    queries: Sequence[str]
    keys: Sequence[str]
    query: int
    temperature: float
    classes: Sequence[str]
    answer: int | None  # the answer that is read at this query, if there is one
    target: int

    @property
    def formula(self) -> str:
        return (
            rf"z_i = \sum_j \mathrm{{softmax}}_j \left( "
            rf"{self._logit(_SCORES[self.layer.score])} \right) {V}"
        )

    def _logit(self, score: str) -> str:
        scaled = rf"\frac{{{score}}}{{\sqrt{{d}}}}" if self.layer.score == "scaled_dot" else score
        biased = f"{scaled} + b_{{j-i}}" if "bias" in self.tensors else scaled
        return biased if self.temperature == 1 else rf"\left({biased}\right) / T"

    def stage(self, name: str) -> Stage:
        found: Stage = getattr(self, f"_{name.lower()}")()
        return found

    def _matrix(
        self, values: Any, title: str, rows: Sequence[str], colour: str = "weight", **more: Any
    ) -> Picture:
        values = np.where(np.isfinite(values), values, np.nan).reshape(max(1, len(rows)), -1)
        texts = written(values) if values.size <= _MOST_WRITTEN else None
        options: dict[str, Any] = {"scale": "signed", "texts": texts, "stretch": True} | more
        return Picture(values, rows, title=title, colour=colour, **options)

    def _by_key(self, name: str, title: str, **more: Any) -> Picture:
        return self._matrix(self.tensors[name][self.query], title, self.keys, **more)

    def _own(self, name: str, title: str, colour: str) -> Picture:
        return self._matrix(
            self.tensors[name][self.query], title, [self.queries[self.query]], colour
        )

    @property
    def _best(self) -> int:
        return int(np.nan_to_num(self.tensors["weights"][self.query]).argmax())

    def _embed(self) -> Stage:
        t, normed = self.tensors, self.model.norm == "before"
        shown = [
            self._matrix(t["stream"], "What reaches this layer, e", self.queries, row=self.query)
        ]
        text = (
            f"Each token is {t['stream'].shape[1]} numbers: its embedding, with whatever "
            "positions and earlier layers have added."
        )
        if normed:
            shown.append(self._matrix(t["input"], "Normalised, x", self.queries, row=self.query))
            text += " Normalising brings them to a standard size."
        return Stage(r"x_i = \mathrm{norm}(e_i)" if normed else "x_i = e_i", text, shown)

    def _project(self) -> Stage:
        t, source = self.tensors, "m_j" if self.layer.kind == "cross_attention" else "x_j"
        shown = [self._matrix(t["queries"], "Queries q", self.queries, "query", row=self.query)]
        latex = f"{Q} = W_Q x_i"
        if "keys" in t:
            shown.append(self._matrix(t["keys"], "Keys k", self.keys, "key"))
            latex += rf" \quad {K} = W_K {source}"
        text = (
            "Learned linear maps (each with a bias) say what a token looks for, what it "
            "offers to be found by, and what it passes on."
        )
        text += " Keys and values come from the encoder's output m." * (source == "m_j")
        text += " Queries and keys are then turned by their positions." * (
            self.model.position == "rotary" and source == "x_j"
        )
        shown.append(self._matrix(t["values"], "Values v", self.keys, "value"))
        return Stage(rf"{latex} \quad {V} = W_V {source}", text, shown)

    def _score(self) -> Stage:
        t, best = self.tensors, self._best
        score, asking = number(t["scores"][self.query, best]), self.queries[self.query]
        text = (
            f"The query of {asking} gives every position a score. For {self.keys[best]} it is "
            f"{score}."
        )
        if self.layer.score in ("dot", "scaled_dot"):
            pairs = list(zip(t["queries"][self.query], t["keys"][best], strict=True))
            terms = [f"({number(q)})({number(k)})" for q, k in pairs[:4]] + ["…"] * (len(pairs) > 4)
            text = (
                f"The query of {asking} is multiplied with each key, number by number. For "
                f"{self.keys[best]}: {' + '.join(terms)} = {score}."
            )
        shown = [self._own("queries", "The query q", "query")]
        shown += (
            [self._matrix(t["keys"], "Keys k", self.keys, "key", row=best)] if "keys" in t else []
        )
        return Stage(
            f"s_{{ij}} = {_SCORES[self.layer.score]}",
            text,
            [*shown, self._by_key("scores", "Scores s", row=best)],
        )

    def _scale(self) -> Stage:
        t, shown, said = self.tensors, [self._by_key("scores", "Scores s")], []
        if self.layer.score == "scaled_dot":
            size = t["queries"].shape[1]
            shown.append(self._by_key("scaled", "Divided by √d"))
            said.append(
                f"Dividing by √{size} = {size**0.5:.2f} keeps a wide head's scores from "
                "growing with its width."
            )
        if "bias" in t:
            shown.append(self._by_key("bias", "Position bias b"))
            said.append("A bias for each distance is added.")
        if self.temperature != 1:
            said.append(f"The temperature T = {self.temperature:.2g} divides it all.")
        if np.isinf(t["logits"][self.query]).any():
            said.append("Masked keys (hatched) become −∞.")
        text = (
            " ".join(said)
            or "This head has no scale, bias or mask, so the scores go on as they are."
        )
        return Stage(
            rf"\ell_{{ij}} = {self._logit('s_{ij}')}",
            text,
            [*shown, self._by_key("logits", "Logits ℓ")],
        )

    def _softmax(self) -> Stage:
        logits, best = self.tensors["logits"][self.query].astype(np.float64), self._best
        # Subtracting the largest changes nothing, and is needed only where exp would overflow.
        shift = logits.max() if abs(logits.max()) > 9 else 0
        with np.errstate(invalid="ignore"):
            powers = np.exp(logits - shift)
        weight = self.tensors["weights"][self.query, best]
        text = (
            f"The weights are positive and sum to 1. For {self.keys[best]}: "
            f"{number(powers[best])} / {number(powers.sum())} = {weight:.2f}."
        )
        shown = [
            self._by_key("logits", "Logits ℓ"),
            self._matrix(
                powers, "exp(ℓ − largest)" if shift else "exp(ℓ)", self.keys, scale="size"
            ),
            self._weights(),
        ]
        return Stage(rf"{A} = \frac{{\exp \ell_{{ij}}}}{{\sum_m \exp \ell_{{im}}}}", text, shown)

    def _weights(self) -> Picture:
        masked = np.isinf(self.tensors["logits"][self.query])
        weights = np.where(masked, np.nan, self.tensors["weights"][self.query])
        return self._matrix(weights, "Weights a", self.keys, scale="unit", row=self._best)

    def _sum(self) -> Stage:
        t = self.tensors
        weights = t["weights"][self.query]
        order = np.argsort(-weights)
        terms = [f"{weights[j]:.2f} × {self.keys[j]}" for j in order[:4]] + ["…"] * (len(order) > 4)
        text = f"The head's output is a blend of the values: {' + '.join(terms)}."
        text += " This head is silenced, so it passes on zeros instead." * (not t["mixed"].any())
        shown = [
            self._weights(),
            self._matrix(t["values"], "Values v", self.keys, "value"),
            self._own("mixed", "Their weighted sum z", "value"),
        ]
        return Stage(rf"z_i = \sum_j {A} \, {V}", text, shown)

    def _answer(self) -> Stage:
        shown = [
            self._own("update", "All heads, joined by W_O", "value"),
            self._own("output", "The layer's output", "weight"),
        ]
        latex = (
            r"p = \mathrm{softmax}(\mathrm{rest}(" + "e_i + " * self.model.residual + "W_O z_i))"
        )
        if self.answer is None:
            return Stage(
                latex,
                "No answer is read at this token. Its output matters only to later layers.",
                shown,
            )
        probabilities = np.nan_to_num(self.tensors["probabilities"][self.answer])
        kept = np.sort(np.argsort(-probabilities)[:_MOST_CLASSES])
        best = int(probabilities.argmax())
        right = None if self.target < 0 else best == self.target
        chips = [Chip(self.classes[c], right) if c == best else None for c in kept]
        names = [self.classes[c] for c in kept]
        shown.append(
            self._matrix(probabilities[kept], "Probabilities p", names, scale="unit", chips=chips)
        )
        text = (
            "The remaining layers and the read-out turn the output into probabilities: "
            f"{self.classes[best]} gets {probabilities[best]:.2f}."
        )
        return Stage(
            latex,
            text + (f" The right answer is {self.classes[self.target]}." if right is False else ""),
            shown,
        )
