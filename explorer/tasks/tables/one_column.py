"""One column of a table, as a text with a line for each row."""

from collections.abc import Sequence

from explorer.spec.problems import BadInputError
from explorer.tasks.tables.columns import column_key, column_named
from explorer.tasks.tables.evidence import ColumnEvidence, column_evidence
from explorer.tasks.tables.header import rows_under_header
from explorer.tasks.tables.layouts import Layout, rows_of


def column_as_text(text: str, layout: Layout, key: str) -> tuple[str, str]:
    """One column's cells as lines of text, and the name by which a setting refers to it.

    Without a `key`, the column that would make the best input is taken.
    """
    rows = rows_under_header(rows_of(text, layout), None, [key])
    if not rows.names or not rows.records:
        raise BadInputError("it has no rows.")
    column = (
        column_named(rows.names, key, "text") if key else best_text_column(column_evidence(rows))
    )
    lines = "".join(f"{cell}\n" for row in rows.records if (cell := row.cell(column)))
    if not lines:
        raise BadInputError(f'column "{column_key(rows.names, column)}" is empty.')
    return lines, column_key(rows.names, column)


def best_text_column(evidence: Sequence[ColumnEvidence]) -> int:
    """The index of the column that would make the best input."""
    points = [each.input_points for each in evidence]
    return points.index(max(points))


def only_column_name(text: str) -> str:
    """The name of a CSV file's only column, if it has a header. Else empty."""
    rows = rows_under_header(rows_of(text, "separated"), None, [])
    is_lone = rows.names and rows.has_header and not any(row.cells[1:] for row in rows.records)
    return column_key(rows.names, 0) if rows.names and is_lone else ""
