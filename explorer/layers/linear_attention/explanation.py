"""Linear attention's named tensors, and one query's arithmetic: by the map, and by the state."""

from dataclasses import dataclass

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

Q, K, V, A = r"\phi(<query:q_i>)", r"\phi(<key:k_j>)", "<value:v_j>", "<weight:a_{ij}>"
STAGES = ("project", "score", "sum", "state")
_QUERIES = NamedTensor("queries", "Queries", ("head", "query", "unit"), "size", "query")
_KEYS = NamedTensor("keys", "Keys", ("head", "key", "unit"), "size", "key")
_VALUES = NamedTensor("values", "Values", ("head", "key", "unit"), colour="value")
_MIXED = NamedTensor("mixed", "Message", ("head", "query", "unit"))
_SCORES = NamedTensor("scores", "Scores", ("head", "query", "key"))
_WEIGHTS = NamedTensor("weights", "Weights", ("head", "query", "key"), "unit", "weight")
_STATE = NamedTensor("state", "State that each token reads", ("head", "position", "unit"))

EXPLANATION = Explanation(
    r"S = \sum_j \phi(k_j) v_j^\top, \quad z_i \propto \phi(q_i) \, S",
    tuple(
        NamedTensor(f"{role} matrix", f"The {role} matrix", ("head", "unit", "unit"), colour=role)
        for role in ("query", "key", "value")
    ),
    "The same at every position. They make a query, a key and a value from each token.",
    (_WEIGHTS, _STATE),
    "Two views of one sum. The map grows with the square of the length; the state does not grow.",
    (_QUERIES, _KEYS, _VALUES, _MIXED, _SCORES),
)
PANELS = (
    Panel(_KEYS, "keys", "", gloss="where a token files"),
    Panel(_VALUES, "values", "times", gloss="what it files"),
    Panel(_STATE, "state", gloss="all that is filed"),
    Panel(_QUERIES, "queries", "dot", gloss="where a token looks"),
    Panel(_MIXED, "message", "equals", gloss="what it finds"),
    Panel(_WEIGHTS, "as a map", "gap", gloss="whose values those are"),
)


def arithmetic(trace: Trace, *, causal: bool) -> Arithmetic:
    """One query's arithmetic, stage by stage, as the Maths page shows it."""
    formula = rf"z_i \propto {Q} \sum_j {K} \, {V}^\top"
    return Arithmetic(formula, _Stages(trace, causal).in_order(STAGES), opening="score")


@dataclass(frozen=True)
class _Stages(Stages):
    """Writes the four stages of linear attention, with one method for each."""

    causal: bool

    def _project(self) -> Stage:
        shown = [
            self._numbers_for_all_tokens("queries", "Queries φ(q)", "query", self.trace.query),
            self._numbers_for_all_tokens("keys", "Keys φ(k)", "key"),
            self._numbers_for_all_tokens("values", "Values v", "value"),
        ]
        text = (
            "Learned matrices make a query, a key and a value, as in attention. Then φ makes every "
            "number of a query or a key positive, so that no score can be negative."
        )
        return Stage("Project", r"\phi(x) = \mathrm{elu}(x) + 1", text, shown, essentials=shown)

    def _score(self) -> Stage:
        t, row, best = self.trace.tensors, self.trace.query, self._strongest_key
        terms, total = products(t["queries"][row], t["keys"][best]), np.nansum(t["scores"][row])
        text = (
            f"For {self.trace.keys[best]}: {terms} = {number(t['scores'][row, best])}. Divided by "
            f"the sum of the scores, {number(total)}, that is {number(t['weights'][row, best])}. "
            "A softmax would sharpen this; here the other scores keep their share."
        )
        shown = [
            self._numbers_for_query("queries", "The query φ(q)", "query"),
            self._numbers_for_all_tokens("keys", "Keys φ(k)", "key", best),
            self._numbers_for_each_key("scores", "Scores s", marked=best),
            self._numbers_for_each_key("weights", "Weights a", scale="unit", marked=best),
        ]
        latex = rf"s_{{ij}} = {Q} \cdot {K}, \quad {A} = \frac{{s_{{ij}}}}{{\sum_m s_{{im}}}}"
        return Stage("Score", latex, text, shown)

    def _sum(self) -> Stage:
        shown = [
            self._numbers_for_each_key(
                "weights", "Weights a", scale="unit", marked=self._strongest_key
            ),
            self._numbers_for_all_tokens("values", "Values v", "value"),
            self._numbers_for_query("mixed", "Their weighted sum z", "value"),
        ]
        text = f"The head's output is a blend of the values: {self._weighted_sum_text()}."
        return Stage("Sum", rf"z_i = \sum_j {A} \, {V}", text, shown)

    def _state(self) -> Stage:
        t, row = self.trace.tensors, self.trace.query
        last = row if self.causal else len(self.trace.keys) - 1
        query, units = t["queries"][row], [str(n + 1) for n in range(t["keys"].shape[1])]
        state = t["state"][row].reshape(len(units), -1)
        divisor = np.nansum(t["scores"][row])
        tokens = "1 token" if last == 0 else f"{last + 1} tokens"
        text = (
            f"The same z without any map. The keys and values of {tokens} "
            f"have added up to one table of {state.size} numbers. The query of "
            f"{self._query} times its first column is {number(query @ state[:, 0])}; divided by "
            f"{number(divisor)}, that is {number(t['mixed'][row, 0])}."
        )
        shown = [
            self._matrix(query, "The query φ(q)", units, "query"),
            self._matrix(state, f"The state S after {self.trace.keys[last]}", units, "stream"),
            self._numbers_for_query("mixed", "The same sum z", "value"),
        ]
        latex = rf"S = \sum_j {K} \, {V}^\top, \quad z_i = \frac{{{Q} \, S}}{{\sum_j s_{{ij}}}}"
        return Stage("State", latex, text, shown)
