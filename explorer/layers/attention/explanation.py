"""Attention's named tensors, and one query's arithmetic in seven stages."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from explorer.spec.explanation import (
    Arithmetic,
    Axis,
    Explanation,
    NamedTensor,
    Numbers,
    Panel,
    Sketch,
    Stage,
    Trace,
    number,
)
from explorer.spec.stages import Stages, products

Q, K, V, A = "<query:q_i>", "<key:k_j>", "<value:v_j>", "<weight:a_{ij}>"
STAGES = ("embed", "project", "score", "scale", "softmax", "sum", "answer")
_SCORE_FORMULAS = {
    "scaled_dot": rf"{Q} \cdot {K}",
    "dot": rf"{Q} \cdot {K}",
    "general": rf"{Q}^\top W {K}",
    "additive": rf"w^\top \tanh(W {Q} + U {K})",
    "cosine": rf"\beta \cos({Q}, {K})",
    "location": rf"(W {Q})_j",
}
_TENSOR_OF_ROLE = {"query": "queries", "key": "keys", "value": "values"}
_MAX_SHOWN_CLASSES = 12
_SCORE_AXES: tuple[Axis, ...] = ("head", "query", "key")


def explanation(score: str) -> Explanation:
    """The formula and the named tensors of attention with this score function."""
    roles = ("query", "value") if score == "location" else ("query", "key", "value")
    vectors: dict[str, tuple[Axis, ...]] = {
        "queries": ("head", "query", "unit"),
        "keys": ("head", "key", "unit"),
        "values": ("head", "key", "unit"),
        "mixed": ("head", "query", "unit"),
    }
    if "key" not in roles:
        del vectors["keys"]
    others = vectors | dict.fromkeys(("scores", "scaled", "bias", "logits"), _SCORE_AXES)
    others |= {f"{role} bias": ("head", "unit") for role in roles}
    others["source"] = ("key", "unit")
    return Explanation(
        r"z_i = \sum_j \mathrm{softmax}_j(\mathrm{score}(q_i, k_j)) \, v_j",
        tuple(
            NamedTensor(
                f"{role} matrix", f"The {role} matrix", ("head", "unit", "unit"), colour=role
            )
            for role in roles
        ),
        "The same at every position. They make a query, a key and a value from whatever "
        "reaches the layer, which may include where a token stands.",
        (NamedTensor("weights", "Weights", _SCORE_AXES, "unit", "weight"),),
        "Worked out anew for each input, from the queries and the keys.",
        tuple(NamedTensor(name, name.capitalize(), axes) for name, axes in others.items()),
    )


def sketch(score: str, heads: str, note: str) -> Sketch:
    """The pictures of an attention layer in the network diagram."""

    def vectors(name: str, axis: Axis, colour: str) -> NamedTensor:
        return NamedTensor(name, name, ("head", axis, "unit"), colour=colour)

    weights = NamedTensor("weights", "weights", _SCORE_AXES, "unit", "weight")
    meets: Literal["plus", "dot"] = "plus" if score == "additive" else "dot"
    queries = vectors("queries", "query", "query")
    panels = [Panel(queries, "queries", "", gloss="what a token looks for")]
    if score != "location":
        keys = vectors("keys", "key", "key")
        panels.append(Panel(keys, "keys", meets, gloss="what it is found by"))
    main = len(panels)  # the weights come next
    panels += [
        Panel(weights, "weights", gloss="how well they match"),
        Panel(vectors("values", "key", "value"), "values", "times", gloss="what it hands over"),
        Panel(vectors("mixed", "query", "stream"), "message", "equals", gloss="the mix it gets"),
    ]
    settings = heads if score == "scaled_dot" else f"{heads}, {score} score"
    return Sketch(tuple(panels), main, note, settings)


def arithmetic(trace: Trace, score: str, *, cross: bool) -> Arithmetic:
    """One query's arithmetic, stage by stage, as the Maths page shows it."""
    stages = _Stages(trace, score, cross)
    return Arithmetic(stages.formula, stages.in_order(STAGES), opening="score")


@dataclass(frozen=True)
class _Stages(Stages):
    """Writes the seven stages of attention, with one method for each."""

    score: str
    cross: bool

    @property
    def formula(self) -> str:
        return (
            rf"z_i = \sum_j \mathrm{{softmax}}_j \left( "
            rf"{self._logit(_SCORE_FORMULAS[self.score])} \right) {V}"
        )

    def _logit(self, score: str) -> str:
        """The LaTeX of a score after its scale, bias and temperature."""
        scaled = rf"\frac{{{score}}}{{\sqrt{{d}}}}" if self.score == "scaled_dot" else score
        biased = f"{scaled} + b_{{j-i}}" if "bias" in self.trace.tensors else scaled
        return biased if self.trace.temperature == 1 else rf"\left({biased}\right) / T"

    def _embed(self) -> Stage:
        t, normed = self.trace.tensors, self.trace.normalised
        shown = [
            self._matrix(
                t["stream"],
                "What reaches this layer, e",
                self.trace.queries,
                "stream",
                marked=self.trace.query,
            )
        ]
        text = (
            f"Each token is {t['stream'].shape[1]} numbers: its embedding, with whatever "
            "positions and earlier layers have added."
        )
        if normed:
            shown.append(
                self._matrix(
                    t["input"],
                    "Normalised, x",
                    self.trace.queries,
                    "stream",
                    marked=self.trace.query,
                )
            )
            text += " Normalising brings them to a standard size."
        return Stage(
            "Embed",
            r"x_i = \mathrm{norm}(e_i)" if normed else "x_i = e_i",
            text,
            shown,
            essentials=shown,
        )

    def _project(self) -> Stage:
        t, source = self.trace.tensors, "m_j" if self.cross else "x_j"
        turned = self.trace.position == "rotary" and not self.cross
        roles = [role for role in _TENSOR_OF_ROLE if f"{role} matrix" in t]
        rows = [*map(str, range(1, t["input"].shape[1] + 1)), "bias"]
        tables, results, formulas = [], [], []
        for role in roles:
            letter, asks = role[0], role == "query"
            names = self.trace.queries if asks else self.trace.keys
            marked = self.trace.query if asks else None
            matrix = np.vstack([t[f"{role} matrix"].T, t[f"{role} bias"]])
            tables.append(self._matrix(matrix, f"The {role} matrix W", rows, role))
            title = f"{_TENSOR_OF_ROLE[role].capitalize()} {letter}"
            results.append(
                self._matrix(t[_TENSOR_OF_ROLE[role]], title, names, role, marked=marked)
            )
            product = f"{'x_i' if asks else source} W_{letter.upper()} + b_{letter.upper()}"
            if turned and role != "value":
                product = rf"\mathrm{{turn}}({product})"
            formulas.append(f"{ {'q': Q, 'k': K, 'v': V}[letter] } = {product}")
        x = self._matrix(
            t["input"], "The input x", self.trace.queries, "stream", marked=self.trace.query
        )
        if self.cross:
            corner = self._matrix(t["source"], "The encoder's output m", self.trace.keys, "stream")
        else:  # upright, beside the columns that it is multiplied with
            title = f"x of {self.trace.queries[self.trace.query]}, upright"
            corner = self._matrix(np.append(t["input"][self.trace.query], 1), title, rows, "stream")
        own, column, bias = t["input"][self.trace.query], t["query matrix"][0], t["query bias"][0]
        text = (
            "Learned matrices say what a token looks for, what it can be found by, and what it "
            f"passes on. The first number of the query of {self.trace.queries[self.trace.query]} "
            f"is its row of x times the first column: {products(own, column)} + ({number(bias)}) "
            f"= {number(own @ column + bias)}."
        )
        if self.cross:
            text += " Keys and values come from the encoder's output m."
        if turned:
            after = number(t["queries"][self.trace.query, 0])
            text += f" Queries and keys are then turned by their positions, which makes it {after}."
        shown = [corner, *tables, x, *results]
        latex = r" \quad ".join(formulas)
        return Stage("Project", latex, text, shown, len(roles) + 1, essentials=results)

    def _score(self) -> Stage:
        t, best = self.trace.tensors, self._strongest_key
        score, asking = number(t["scores"][self.trace.query, best]), self._query
        text = (
            f"The query of {asking} gives every position a score. "
            f"For {self.trace.keys[best]} it is {score}."
        )
        if self.score in ("dot", "scaled_dot"):
            terms = products(t["queries"][self.trace.query], t["keys"][best])
            text = (
                f"The query of {asking} is multiplied with each key, number by number. For "
                f"{self.trace.keys[best]}: {terms} = {score}."
            )
        shown = [self._numbers_for_query("queries", "The query q", "query")]
        if "keys" in t:
            shown.append(self._matrix(t["keys"], "Keys k", self.trace.keys, "key", marked=best))
        return Stage(
            "Score",
            f"s_{{ij}} = {_SCORE_FORMULAS[self.score]}",
            text,
            [*shown, self._numbers_for_each_key("scores", "Scores s", marked=best)],
        )

    def _scale(self) -> Stage:
        t, shown, sentences = (
            self.trace.tensors,
            [self._numbers_for_each_key("scores", "Scores s")],
            [],
        )
        if self.score == "scaled_dot":
            size = t["queries"].shape[1]
            shown.append(self._numbers_for_each_key("scaled", "Divided by √d"))
            sentences.append(
                f"Dividing by √{size} = {size**0.5:.2f} keeps a wide head's scores from "
                "growing with its width."
            )
        if "bias" in t:
            shown.append(self._numbers_for_each_key("bias", "Position bias b"))
            sentences.append("A bias for each distance is added.")
        if self.trace.temperature != 1:
            sentences.append(f"The temperature T = {self.trace.temperature:.2g} divides it all.")
        if np.isinf(t["logits"][self.trace.query]).any():
            sentences.append("Masked keys (hatched) become −∞.")
        text = (
            " ".join(sentences)
            or "This head has no scale, bias or mask, so the scores go on as they are."
        )
        logits, latex = self._numbers_for_each_key("logits", "Logits ℓ"), self._logit("s_{ij}")
        if len(shown) > 1 and np.array_equal(shown[-1].values, logits.values):
            shown.pop()  # the same numbers twice would look like a further operation
        shown.append(logits)
        most = max(float(np.nan_to_num(abs(each.values)).max()) for each in shown)
        shown = [replace(each, most=most) for each in shown]  # so that dividing makes them paler
        return Stage("Scale", rf"\ell_{{ij}} = {latex}", text, shown)

    def _softmax(self) -> Stage:
        logits, best = (
            self.trace.tensors["logits"][self.trace.query].astype(np.float64),
            self._strongest_key,
        )
        # Subtracting the largest changes nothing, and is needed only where exp would overflow.
        shift = logits.max() if abs(logits.max()) > 9 else 0
        with np.errstate(invalid="ignore"):
            powers = np.exp(logits - shift)
        weight = self.trace.tensors["weights"][self.trace.query, best]
        text = (
            f"The weights are positive and sum to 1. For {self.trace.keys[best]}: "
            f"{number(powers[best])} / {number(powers.sum())} = {weight:.2f}."
        )
        if shift:
            text += " Taking the largest off first changes nothing."
        shown = [
            self._numbers_for_each_key("logits", "Logits ℓ"),
            self._matrix(
                powers, "exp(ℓ − largest)" if shift else "exp(ℓ)", self.trace.keys, scale="size"
            ),
            self._weights(),
        ]
        return Stage(
            "Softmax", rf"{A} = \frac{{\exp \ell_{{ij}}}}{{\sum_m \exp \ell_{{im}}}}", text, shown
        )

    def _weights(self) -> Numbers:
        masked = np.isinf(self.trace.tensors["logits"][self.trace.query])
        weights = np.where(masked, np.nan, self.trace.tensors["weights"][self.trace.query])
        return self._matrix(
            weights, "Weights a", self.trace.keys, scale="unit", marked=self._strongest_key
        )

    def _sum(self) -> Stage:
        t = self.trace.tensors
        text = f"The head's output is a blend of the values: {self._weighted_sum_text()}."
        if not t["mixed"].any():
            text += " This head is silenced, so it passes on zeros instead."
        shown = [
            self._weights(),
            self._matrix(t["values"], "Values v", self.trace.keys, "value"),
            self._numbers_for_query("mixed", "Their weighted sum z", "value"),
        ]
        return Stage("Sum", rf"z_i = \sum_j {A} \, {V}", text, shown)

    def _answer(self) -> Stage:
        shown = [
            self._numbers_for_query("update", "All heads, times the output matrix", "value"),
            self._numbers_for_query("output", "The layer's output", "stream"),
        ]
        stream = "e_i + W_O z_i" if self.trace.residual else "W_O z_i"
        latex = rf"p = \mathrm{{softmax}}(\mathrm{{rest}}({stream}))"
        if self.trace.answer is None:
            return Stage(
                "Answer",
                latex,
                "No answer is read at this token. Its output matters only to later layers.",
                shown,
            )
        probabilities = np.nan_to_num(self.trace.tensors["probabilities"][self.trace.answer])
        kept = np.sort(np.argsort(-probabilities)[:_MAX_SHOWN_CLASSES])
        best = int(probabilities.argmax())
        right = None if self.trace.target < 0 else best == self.trace.target
        chosen = kept.tolist().index(best), right
        names = [self.trace.classes[c] for c in kept]
        shown.append(
            self._matrix(probabilities[kept], "Probabilities p", names, scale="unit", answer=chosen)
        )
        text = (
            "The rest (any later layers, and the read-out) turns the output into probabilities: "
            f"{self.trace.classes[best]} gets {probabilities[best]:.2f}."
        )
        if right is False:
            text += f" The right answer is {self.trace.classes[self.trace.target]}."
        return Stage("Answer", latex, text, shown)
