"""What the layers share in setting out one query's arithmetic."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.spec.explanation import Numbers, Stage, Trace, number


def products(left: Iterable[float], right: Iterable[float]) -> str:
    """The first terms of a dot product, written out."""
    terms = [f"({number(a)})({number(b)})" for a, b in zip(left, right, strict=True)]
    return _shortened_sum(terms)


def _shortened_sum(terms: Sequence[str]) -> str:
    """The first four terms with plus signs between them, and "…" for any others."""
    shown = " + ".join(terms[:4])
    return f"{shown} + …" if len(terms) > 4 else shown


@dataclass(frozen=True)
class Stages:
    """Puts each stage into words, with the network's own numbers. Stage "x" is the method `_x`."""

    trace: Trace

    def in_order(self, names: Iterable[str]) -> dict[str, Stage]:
        return {name: getattr(self, f"_{name}")() for name in names}

    @property
    def _query(self) -> str:
        return self.trace.queries[self.trace.query]

    def _numbers_for_all_tokens(
        self, name: str, title: str, colour: str, marked: int | None = None
    ) -> Numbers:
        return self._matrix(self.trace.tensors[name], title, self.trace.keys, colour, marked=marked)

    def _weighted_sum_text(self) -> str:
        """The largest terms of the weighted sum, written out."""
        weights = np.nan_to_num(self.trace.tensors["weights"][self.trace.query])
        order = np.argsort(-abs(weights))
        terms = [f"{number(weights[j])} × v({self.trace.keys[j]})" for j in order]
        return _shortened_sum(terms)

    def _matrix(
        self, values: Any, title: str, rows: Sequence[str], colour: str = "weight", **more: Any
    ) -> Numbers:
        values = np.where(np.isfinite(values), values, np.nan).reshape(max(1, len(rows)), -1)
        return Numbers(values, title, rows, colour, **more)

    def _numbers_for_each_key(self, name: str, title: str, **more: Any) -> Numbers:
        return self._matrix(
            self.trace.tensors[name][self.trace.query], title, self.trace.keys, **more
        )

    def _numbers_for_query(self, name: str, title: str, colour: str) -> Numbers:
        return self._matrix(
            self.trace.tensors[name][self.trace.query],
            title,
            [self.trace.queries[self.trace.query]],
            colour,
        )

    @property
    def _strongest_key(self) -> int:
        return int(np.nan_to_num(abs(self.trace.tensors["weights"][self.trace.query])).argmax())
