"""Why a table may not be what the app can learn from, or may have been misread."""

import math
from collections.abc import Sequence

from explorer.spec import limits
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.tables.cells import Rows, first_lines, records_of
from explorer.tasks.tables.columns import Columns
from explorer.tasks.tables.evidence import ColumnEvidence, are_numbers, column_evidence
from explorer.tasks.tables.examples import Examples
from explorer.tasks.tables.names import SURE_POINTS

TOO_FEW_EXAMPLES = 8  # examples. So few or fewer are more often a misreading than a table.
_TOKENS_ONLY = "The app learns from sequences of tokens, such as letters or words"
_PIXELS_MESSAGE = (
    "These are rows of pixels. With a label in each row, they can be read as pictures."
)
_SERIES_MESSAGE = (
    f"This is a series of measurements. {_TOKENS_ONLY}, and cannot forecast a quantity."
)
_MEASUREMENTS_MESSAGE = f"This is a table of measurements. {_TOKENS_ONLY}, and not from quantities."


def why_unlearnable(rows: Rows, evidence: Sequence[ColumnEvidence]) -> str:
    """A sentence that names what the rows are, if the app has no way to learn from them."""
    if _are_pixels(rows):
        return _PIXELS_MESSAGE
    kinds = [each.kind for each in evidence]
    measured, has_words = kinds.count("measurements"), "phrases" in kinds or "strings" in kinds
    if any(each.input_points >= SURE_POINTS for each in evidence):
        return ""
    if has_words:
        return _MEASUREMENTS_MESSAGE if measured > max(2, len(kinds) / 3) else ""
    is_counted = any(
        are_numbers(x.cells) and len(set(x.cells)) > 20 for x in evidence if _is_number_or_label(x)
    )
    if ("dates" in kinds and (measured or is_counted)) or (measured == 1 and "labels" not in kinds):
        return _SERIES_MESSAGE
    return _MEASUREMENTS_MESSAGE if measured else ""


def why_text_is_unlearnable(text: str) -> str:
    """A sentence on a text that is only lines of measurements or pixels; else empty."""
    lines = [line.split() for line in first_lines(text) if line[0] != "#"]
    if len(lines) <= TOO_FEW_EXAMPLES or not are_numbers(
        [cell for cells in lines for cell in cells[:50]]
    ):
        return ""
    rows = Rows(records_of(enumerate(lines)), ("",) * min(len(lines[-2]), limits.LENGTH))
    return why_unlearnable(rows, column_evidence(rows))


def repeated_lines_warning(text: str) -> str:
    """A sentence on a text that only repeats a few lines, like a column of labels; else empty."""
    lines = first_lines(text, 10**5)
    if (count := len(set(lines))) > min(TOO_FEW_EXAMPLES, len(lines) / 4) or len(text) > 200_000:
        return ""
    return f"It has only {counted(count, 'different line')}, over and over."


def _is_number_or_label(evidence: ColumnEvidence) -> bool:
    return evidence.kind in ("numbers", "labels")


def _are_pixels(rows: Rows) -> bool:
    """Whether each row is a square picture's shades, in many cells or one, and perhaps a label."""
    counts, shades = set(), list[float]()
    for row in rows.records[1:30]:
        parts = [part.strip("[],") for cell in row.cells for part in cell.split()]
        numbers = [part for part in parts if part.replace(".", "", 1).isdecimal()]
        if len(numbers) < max(49, len(parts) - 3):
            return False
        counts.add(len(numbers))
        shades += map(float, numbers[2:-1])
    sizes = [(count - more) / planes for count in counts for more in (0, 1, 2) for planes in (1, 3)]
    if len(counts) != 1 or not any(math.sqrt(size).is_integer() for size in sizes):
        return False
    # In one cell, fewer numbers are more likely a sequence of tokens.
    is_spread = len(rows.names or ()) >= 7 or min(counts) >= 256
    return is_spread and (9 < max(shades) <= 255 or max(shades) == 1)


def why_columns_are_unusable(columns: Columns) -> str:
    """A sentence on why the best two columns make no examples, if that is so."""
    inputs, target = columns.roles
    for column in (*inputs, target):
        name, evidence = quoted_list([columns.key(column)]), columns.evidence[column]
        if evidence.is_identifier:
            return f"Column {name} looks like bookkeeping, such as an identifier or a date."
        if not evidence.cells:
            return f"Column {name} is empty."
    return ""


def lost_rows_warning(columns: Columns, examples: Examples) -> str:
    """A sentence that says so if more than half of the rows were left out; else empty."""
    kept, given = len(examples.rows), len(columns.rows.records) + columns.rows.damaged_count
    is_lost = kept < min(given, limits.TABLE_ROWS) / 2
    return f"Read like this, only {kept:,} of the {given:,} rows are left." if is_lost else ""


def misreading_warning(columns: Columns, examples: Examples) -> str:
    """A sentence on examples so few or so alike that the file was probably misread; else empty."""
    if lost := lost_rows_warning(columns, examples):
        return lost
    if (kept := len(examples.rows)) <= TOO_FEW_EXAMPLES:
        return f"Read like this, it has only {counted(kept, 'example')}."
    if len(answers := {name for row in examples.rows for name in row.target}) == 1:
        return f"Read like this, every answer is {quoted_list(answers)}."
    return ""
