"""What each column holds, and how well that suits an input and a target.

A column gets points for its contents from `_COLUMN_KINDS`, and for its name from `names.py`. The
pair with the most points is the guess, and any pair that is not clearly behind it is a rival.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from explorer.tasks.tables.cells import ROUNDED_NUMBER, Rows, are_labels
from explorer.tasks.tables.names import SURE_POINTS, name_points, name_words, names_an_identifier

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"(?:\d{{4}}[-/](?:\d\d|Q\d)|\d+([-/.])\d\d?\1\d+|\d\d?:\d\d|(?:\w+\W+)?{_MONTH}\W+\d+)"
    r"(?:[\d\W]|T|Z|[AP]M|UTC|GMT|[ECMP][SD]T)*"
)
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?"
_ADDRESS = r"\S+://\S+|\S+@\S+\.\w+|\S+\.(?:jpe?g|png|wav|mp3|txt)|CC-BY .*"
_RANDOM_ID = r"(?=.*\d)(?=.*[a-z])[a-z\d_-]{6,}"
_FORMAT_POINTS = (
    40  # points for the column that a format such as CoNLL-U means, in place of its name
)
_PROSE = r"\D*[^\W\d] [^\W\d]\D*"
_CODE = r"\S*(?:[\d@]|(?-i:[a-z][A-Z]))\S*"
_MAX_LABEL_CHARACTERS = (
    60  # characters. A text that recurs, such as the passage of many questions, is no label.
)
_FEW_CELLS = 8  # cells, which are all different by chance


def _mostly_match(pattern: str, cells: Sequence[str], share: float = 0.9) -> bool:
    """Whether at least this share of the cells match the pattern."""
    matches = re.compile(pattern, re.IGNORECASE).fullmatch
    return sum(bool(matches(cell)) for cell in cells) >= share * len(cells)


def are_numbers(cells: Sequence[str]) -> bool:
    """Whether nearly all the cells are numbers."""
    return _mostly_match(_NUMBER, cells)


def _are_identifiers(cells: Sequence[str]) -> bool:
    """Whether the cells only tell rows apart, as addresses, running numbers and random codes do."""
    if _mostly_match(_ADDRESS, cells) or _mostly_match(ROUNDED_NUMBER.pattern, cells, 0.5):
        return True
    if len(set(cells)) < max(_FEW_CELLS, 0.9 * len(cells)):
        return False
    if _mostly_match(r"\d{1,30}", cells, 1):
        return all(int(earlier) < int(later) for earlier, later in pairwise(cells))
    forms = [re.sub(r"\d+", "0", cell) for cell in cells]  # K0001 and K0002 are both K0
    is_numbered = len(set(forms)) <= 3 and _mostly_match(
        r"(?:[^\W\d]+[-./ ]?|#)0(?:[-_./:]\w+)*", forms
    )
    return is_numbered or (len(set(map(len, cells))) <= 3 and _mostly_match(_RANDOM_ID, cells, 0.7))


def _are_measurements(cells: Sequence[str]) -> bool:
    """Whether the cells are varied numbers with decimals."""
    cells = [part for cell in cells for part in cell.split()[:3]]  # a cell may be a vector
    is_varied = len(set(cells)) > min(10, len(cells) / 2)
    return is_varied and are_numbers(cells) and not _mostly_match(r"-?\d+(?:\.0)?", cells)


# The first kind that a column's filled cells fit gives its points: as the input, and as the target.
_COLUMN_KINDS: dict[str, tuple[int, int, Callable[[Sequence[str]], bool]]] = {
    "identifiers": (-8, -8, _are_identifiers),
    "nothing": (-8, -8, lambda cells: len(set(cells)) == 1),
    "dates": (0, 0, lambda cells: _mostly_match(_DATE, cells)),
    "measurements": (-3, 2, _are_measurements),
    "labels": (
        -3,
        5,
        lambda cells: are_labels(cells) and fmean(map(len, cells)) < _MAX_LABEL_CHARACTERS,
    ),
    "numbers": (0, 2, are_numbers),
    "phrases": (6, 3, lambda cells: _mostly_match(r".* .*", cells, 0.4)),
    "strings": (3, 3, lambda cells: True),
}


@dataclass(frozen=True)
class ColumnEvidence:
    """What one column holds, and its points as the input and as the target."""

    cells: Sequence[str]  # a sample of those that are filled
    kind: str
    input_points: float
    target_points: float

    @property
    def is_identifier(self) -> bool:
        """Whether the column only tells rows apart. A name such as "input" overrules that."""
        return self.kind == "identifiers" and max(self.input_points, self.target_points) < 0


def _serves_as_identifier(name: str, kind: str, cells: Sequence[str]) -> bool:
    """Whether a column beside prose holds dates or unique codes, which prose cannot predict."""
    are_codes = len(set(cells)) == len(cells) >= _FEW_CELLS and _mostly_match(_CODE, cells, 0.7)
    is_date = kind == "dates" or "date" in name_words(name)
    return kind not in ("phrases", "measurements") and (is_date or are_codes)


def column_evidence(rows: Rows) -> list[ColumnEvidence]:
    """Classify and score each column, from a sample of the rows."""
    names = rows.names or ()
    sample = rows.records[:: 1 + len(rows.records) // max(30, min(2000, 20_000 // len(names)))]
    columns = [[x[:200] for row in sample if (x := row.cell(i))] for i in range(len(names))]
    has_prose = any(cells and _mostly_match(_PROSE, cells, 0.4) for cells in columns)
    found = []
    for column, (name, cells) in enumerate(zip(names, columns, strict=True)):
        kind = "nothing"
        if len(cells) > len(sample) / 2:
            kind = next(kind for kind, (_, _, fits) in _COLUMN_KINDS.items() if fits(cells))
        points = name_points(name)
        if has_prose and max(points) < SURE_POINTS and _serves_as_identifier(name, kind, cells):
            kind = "identifiers"
        if rows.format_columns and column in rows.format_columns:
            points = (
                (_FORMAT_POINTS, 0) if column == rows.format_columns[0] else (0, _FORMAT_POINTS)
            )
        elif kind != "phrases" and names_an_identifier(name, recurs=kind == "labels"):
            kind, points = "identifiers", (0, 0)
        as_input, as_target, _ = _COLUMN_KINDS[kind]
        found.append(ColumnEvidence(cells, kind, as_input + points[0], as_target + points[1]))
    return found
