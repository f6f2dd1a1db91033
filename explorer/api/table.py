"""Columns of results, for pandas and for a notebook."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from explorer.analysis.measures import TEST, TEST_NEW

_MOST_SHOWN = 60  # rows


class Table(dict[str, list[Any]]):
    """A dict of equally long columns, so `pandas.DataFrame(table)` takes it."""

    @classmethod
    def of_rows(cls, rows: Iterable[Mapping[str, Any]]) -> "Table":
        """A column that a row lacks has None there."""
        rows = list(rows)
        names = dict.fromkeys(name for row in rows for name in row)
        return cls({name: [row.get(name) for row in rows] for name in names})

    def _repr_html_(self) -> str:
        """Without its empty columns."""
        shown = {name: cells for name, cells in self.items() if any(x is not None for x in cells)}
        rows = list(zip(*shown.values(), strict=False))
        lines = [_html_row("th", shown), *(_html_row("td", row) for row in rows[:_MOST_SHOWN])]
        rest = f"<p>{len(rows) - _MOST_SHOWN:,} more rows</p>" if len(rows) > _MOST_SHOWN else ""
        # With these classes, MathJax leaves a user's dollar signs alone.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>{rest}'


def run_row(run: Mapping[str, Any], race_name: str) -> dict[str, Any]:
    """A run of `train --json` without nesting. Its test sets are named as their measures are.

    The main race is called by its name, since pandas leaves None out of every group.
    """
    row = {name: value for name, value in run.items() if name != "tests"}
    row["variant"] = run["variant"] or race_name
    for name, tested in run["tests"].items():
        row[TEST + name] = tested["accuracy"]
        row[TEST_NEW + name] = tested["new_positions"]
        row[f"uncertainty:{name}"] = tested["uncertainty"]
        row[f"cannot_run:{name}"] = tested["cannot_run"]
    return row


def _html_row(tag: str, cells: Iterable[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_text(cell))}</{tag}>" for cell in cells) + "</tr>"


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.4g}"
    return "" if cell is None else str(cell)
