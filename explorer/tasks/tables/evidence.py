"""What each column holds, and how well that suits an input and a target.

A column gets points for its contents from the table `_KINDS`, and for its name from `names.py`. The
pair with the most points is the guess, and any pair that is not clearly behind it is a rival.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from explorer.tasks.tables.cells import ROUNDED, Rows, are_labels
from explorer.tasks.tables.names import SURE, name_points, name_words, names_an_identifier

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"(?:\d{{4}}[-/](?:\d\d|Q\d)|\d+([-/.])\d\d?\1\d+|\d\d?:\d\d|(?:\w+\W+)?{_MONTH}\W+\d+)"
    r"(?:[\d\W]|T|Z|[AP]M|UTC|GMT|[ECMP][SD]T)*"
)
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?"
_ADDRESS = r"\S+://\S+|\S+@\S+\.\w+|\S+\.(?:jpe?g|png|wav|mp3|txt)|CC-BY .*"
_RANDOM = r"(?=.*\d)(?=.*[a-z])[a-z\d_-]{6,}"
_BY_FORMAT = 40  # points for the column that a format such as CoNLL-U means, in place of its name
_PROSE = r"\D*[^\W\d] [^\W\d]\D*"
_CODE = r"\S*(?:[\d@]|(?-i:[a-z][A-Z]))\S*"
_LONG = 60  # characters. A text that recurs, such as the passage of many questions, is no label.
_FEW = 8  # cells, which are all different by chance


def _mostly(pattern: str, cells: Sequence[str], share: float = 0.9) -> bool:
    matches = re.compile(pattern, re.IGNORECASE).fullmatch
    return sum(bool(matches(cell)) for cell in cells) >= share * len(cells)


def are_numbers(cells: Sequence[str]) -> bool:
    return _mostly(_NUMBER, cells)


def _are_identifiers(cells: Sequence[str]) -> bool:
    if _mostly(_ADDRESS, cells) or _mostly(ROUNDED.pattern, cells, 0.5):
        return True
    if len(set(cells)) < max(_FEW, 0.9 * len(cells)):
        return False
    if _mostly(r"\d{1,30}", cells, 1):
        return all(int(earlier) < int(later) for earlier, later in pairwise(cells))
    forms = [re.sub(r"\d+", "0", cell) for cell in cells]  # K0001 and K0002 are both K0
    is_numbered = len(set(forms)) <= 3 and _mostly(r"(?:[^\W\d]+[-./ ]?|#)0(?:[-_./:]\w+)*", forms)
    return is_numbered or (len(set(map(len, cells))) <= 3 and _mostly(_RANDOM, cells, 0.7))


def _are_measurements(cells: Sequence[str]) -> bool:
    cells = [part for cell in cells for part in cell.split()[:3]]  # a cell may be a vector
    is_varied = len(set(cells)) > min(10, len(cells) / 2)
    return is_varied and are_numbers(cells) and not _mostly(r"-?\d+(?:\.0)?", cells)


# The first kind that a column's filled cells fit gives its points: as the input, and as the target.
_KINDS: dict[str, tuple[int, int, Callable[[Sequence[str]], bool]]] = {
    "identifiers": (-8, -8, _are_identifiers),
    "nothing": (-8, -8, lambda cells: len(set(cells)) == 1),
    "dates": (0, 0, lambda cells: _mostly(_DATE, cells)),
    "measurements": (-3, 2, _are_measurements),
    "labels": (-3, 5, lambda cells: are_labels(cells) and fmean(map(len, cells)) < _LONG),
    "numbers": (0, 2, are_numbers),
    "phrases": (6, 3, lambda cells: _mostly(r".* .*", cells, 0.4)),
    "strings": (3, 3, lambda cells: True),
}


@dataclass(frozen=True)
class Evidence:
    cells: Sequence[str]  # a sample of those that are filled
    kind: str
    as_input: float
    as_target: float

    @property
    def is_identifier(self) -> bool:
        """A name such as "input" outweighs contents that look like one."""
        return self.kind == "identifiers" and max(self.as_input, self.as_target) < 0


def _only_tell_apart(name: str, kind: str, cells: Sequence[str]) -> bool:
    """Dates, and codes that all differ, can be learned from each other, but not from prose."""
    are_codes = len(set(cells)) == len(cells) >= _FEW and _mostly(_CODE, cells, 0.7)
    is_date = kind == "dates" or "date" in name_words(name)
    return kind not in ("phrases", "measurements") and (is_date or are_codes)


def evidence_on(rows: Rows) -> list[Evidence]:
    """For each column, from a sample of all the rows."""
    names = rows.names or ()
    sample = rows.records[:: 1 + len(rows.records) // max(30, min(2000, 20_000 // len(names)))]
    columns = [[x[:200] for row in sample if (x := row.cell(i))] for i in range(len(names))]
    has_prose = any(cells and _mostly(_PROSE, cells, 0.4) for cells in columns)
    found = []
    for column, (name, cells) in enumerate(zip(names, columns, strict=True)):
        kind = "nothing"
        if len(cells) > len(sample) / 2:
            kind = next(kind for kind, (_, _, fits) in _KINDS.items() if fits(cells))
        points = name_points(name)
        if has_prose and max(points) < SURE and _only_tell_apart(name, kind, cells):
            kind = "identifiers"
        if rows.usual and column in rows.usual:
            points = (_BY_FORMAT, 0) if column == rows.usual[0] else (0, _BY_FORMAT)
        elif kind != "phrases" and names_an_identifier(name, recurs=kind == "labels"):
            kind, points = "identifiers", (0, 0)
        as_input, as_target, _ = _KINDS[kind]
        found.append(Evidence(cells, kind, as_input + points[0], as_target + points[1]))
    return found
