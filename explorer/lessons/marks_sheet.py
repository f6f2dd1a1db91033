"""The sheet of marks as CSV, and what replacing an earlier one would lose."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from explorer.export.table import csv_rows, safe_for_spreadsheets
from explorer.files.disk import read_bytes
from explorer.files.seal import checksum
from explorer.lessons.results import CheckResult
from explorer.spec.problems import BadInputError

_COLUMNS = (
    "student", "file", "challenge", "result", "held", "claims", "original", "details", "answer",
)  # fmt: skip
_LARGEST_SHEET = 10**9
_NOT_OURS = "the app did not write it, or it has been edited since"
_HEADER = re.compile(rb"\W*student\W+file\W+challenge\W")  # however a spreadsheet has saved it
_CHECKSUM_PREFIX = (
    "\nChecksum of this sheet: "  # ends the last row's details, so that no column is added
)


def marks_csv(homework: Sequence[CheckResult]) -> bytes:
    """The sheet of marks as CSV, with the byte-order mark that Excel needs for students' names."""
    rows = [_cells(row) for row in homework]
    rows[-1]["details"] += _CHECKSUM_PREFIX + checksum(_sheet(rows))
    return _sheet(rows)


def is_marks_sheet(path: Path) -> bool:
    """Whether the file is a sheet of marks, edited or not, and so is no student's homework."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as stream:
                return bool(_HEADER.match(stream.read(100)))
    return False


def why_not_to_replace(path: Path, graded: Iterable[CheckResult]) -> str:
    """Empty unless the file was edited, or has a mark for anyone but the `graded`."""
    try:
        present = read_bytes(path, _LARGEST_SHEET) if os.path.isfile(path) else b""
    except BadInputError:
        return _NOT_OURS
    if not present:
        return ""
    rows = csv_rows(present)
    if not _is_unedited(rows):
        return _NOT_OURS
    marked = Counter(_student_and_challenge(row) for row in rows if row["result"] != "not graded")
    lost = marked - Counter(_student_and_challenge(_cells(row)) for row in graded)
    if not lost:
        return ""
    first = next(iter(lost))[0]
    who = first if lost.total() == 1 else f"{first} and {lost.total() - 1} more"
    return f"it holds marks that the new sheet would lack, for {who}"


def _cells(row: CheckResult) -> dict[str, str]:
    lesson, details = row.lesson, "\n".join(row.details)
    counts = (row.claims_held, len(row.verdicts)) if row.verdicts else ("", "")
    cells = lesson.student, row.name, lesson.challenge, row.result, *counts, row.original
    texts = (safe_for_spreadsheets(str(cell)) for cell in (*cells, details, lesson.answer))
    return dict(zip(_COLUMNS, (x.encode(errors="replace").decode() for x in texts), strict=True))


def _sheet(rows: Iterable[dict[str, str]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _is_unedited(rows: list[dict[str, str]]) -> bool:
    if not rows or any(tuple(row) != _COLUMNS for row in rows):
        return False
    details, _, written = rows[-1]["details"].rpartition(_CHECKSUM_PREFIX)
    return written == checksum(_sheet([*rows[:-1], rows[-1] | {"details": details}]))


def _student_and_challenge(row: dict[str, str]) -> tuple[str, str]:
    """Whose mark a row is, and for what. A student who has given no name is known by the file."""
    return row["student"] or os.path.abspath(row["file"]), row["challenge"]
