"""A summary for programs: each number in a column of its own, and not rounded."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from explorer.export.summary.measures import Measures, best_guess, in_order
from explorer.export.summary.notes import notes_on_row
from explorer.export.summary.rows import RefusedRow, Spread, SummaryRow


def numbers_of(
    rows: Sequence[SummaryRow | RefusedRow], measures: Measures, race: str
) -> dict[str, list[Any]]:
    """Without the columns that would be empty. `race` is the main race's name."""
    order = in_order(measures)
    endings = dict.fromkeys(x.status for row in measures for x in row.outcomes)
    statuses = [status for status in endings if status != "finished"]
    records = [
        _record(row, order, statuses, measures, race) if isinstance(row, SummaryRow) else {}
        for row in rows
    ]
    paths = dict.fromkeys(path for row in rows for path in row.labels)
    columns: dict[str, list[Any]] = {path: [row.labels.get(path) for row in rows] for path in paths}
    for name in max(records, key=len, default=()):
        columns[name] = [record.get(name) for record in records]
    columns["notes"] = [" ".join(notes_on_row(row, measures)) or None for row in rows]
    return {name: cells for name, cells in columns.items() if any(x is not None for x in cells)}


def _record(
    row: SummaryRow,
    order: Sequence[str],
    statuses: Sequence[str],
    measures: Measures,
    race: str,
) -> dict[str, Any]:
    """Every row has the same names."""
    counts = Counter[str](each.status for each in row.outcomes)
    record: dict[str, Any] = {
        "variant": row.entrant.variant or race,
        "task": row.entrant.task.kind,
        "model": row.entrant.model.name,
        "parameters": row.parameters,
        "trainable": row.trainable,
        "seeds": len(row.entrant.runs),
        "averaged": len(row.averaged),
        **{status: counts[status] for status in statuses},
        "steps": min((each.steps for each in row.averaged), default=None),
    }

    def add(name: str, spread: Spread | None) -> None:
        record[f"{name}_mean"] = spread and spread.mean
        record[f"{name}_std"] = spread and spread.deviation

    for name in order:
        is_shown = name in measures[row]
        add(name, row.spread(name) if is_shown else None)
        record[f"{name}_uncertainty"] = row.uncertainty(name) if is_shown else None
    record["best_guess"] = best_guess(row, measures)
    record["solved"] = None if row.is_text else len(row.steps_to_solve)
    add("steps_to_solve", Spread.of(row.steps_to_solve))
    return record
