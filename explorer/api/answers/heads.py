"""What each head does."""

from functools import partial

import numpy as np

from explorer.analysis.questions import Head
from explorer.api.figure import Drawable, Figure
from explorer.api.heads import head_columns
from explorer.api.table import Table
from explorer.drawing.heat_map import draw_map
from explorer.drawing.picture import Picture, written_shares
from explorer.figures.heads import role_name
from explorer.spec.model import HeadName, Model
from explorer.spec.scene import FIRST_TOKEN

_MOST_DRAWN = 24


class Heads(Table, Drawable):
    """A row for each head: its role, its entropy, and its weight on each pattern."""

    def __init__(self, measured: dict[HeadName, Head], model: Model, whose: str) -> None:
        rows = (
            head_columns(model, name)
            | {"role": head.role, "entropy": head.entropy, "on the answer": head.overlap}
            | {"reach": head.reach, **head.patterns}
            for name, head in measured.items()
        )
        super().__init__(Table.of_rows(rows))
        self._heads, self._whose = list(measured.values()), whose

    def table(self) -> Table:
        return Table(self)

    def figure(self) -> Figure:
        """Of a large model, the heads that fit their role best."""
        fits = [head.patterns.get(head.role, 0) for head in self._heads]
        with_role = sorted(range(len(fits)), key=lambda row: (not self._has_job(row), -fits[row]))
        rows = sorted(with_role[:_MOST_DRAWN])
        patterns = dict.fromkeys(name for head in self._heads for name in head.patterns)
        columns = [x for x in ("on the answer", *patterns) if any(self[x])]
        values = np.array([[self[name][row] for name in columns] for row in rows], dtype=np.float64)
        picture = Picture(
            values,
            [self["name"][row] for row in rows],
            list(map(role_name, columns)),
            missing="does not apply",
            share=True,
            texts=written_shares(values, 0),
            legend=True,
            stretch=True,
        )
        note = f"{self._whose}. A cell is the share of a head's weight that fits that pattern, "
        note += "for the queries that have such a key. So a row need not sum to 100%."
        if len(rows) < len(fits):
            note += f" Of {len(fits)} heads, these {len(rows)} fit a role best."
        size = max(420, 90 + 100 * len(columns)), 50 + 24 * len(rows)
        return Figure(partial(draw_map, picture), "What each head looks at", *size, note)

    def _has_job(self, row: int) -> bool:
        return self._heads[row].role not in ("", FIRST_TOKEN)

    def _repr_svg_(self) -> None:  # type: ignore[override]
        """A notebook shows the table, which has every head."""
