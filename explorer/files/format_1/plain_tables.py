"""The plain form of a table: a header with "input" and "target", and no untidy row.

Format 1 read these by rules of their own, and any other table as the general reader does.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from explorer.spec import limits
from explorer.spec.task import TaskSpec
from explorer.tasks.cutting import SPACE
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.tables.cells import ROUNDED_NUMBER, normalised_cell
from explorer.tasks.tables.examples import Examples, Row
from explorer.tasks.tables.guesses import Cuts

_SETTINGS = {"kind", "file", "contents", "read_as", "tokens", "targets"}
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_RARE_SHARE = 0.2
_FEW_LABELS = 3


class _NotPlainError(Exception):
    """The table does not have the plain form, so the general rules must read it."""


def _require(condition: object) -> None:
    """Give up reading the table as a plain one, unless the condition holds."""
    if not condition:
        raise _NotPlainError


def plain_examples(spec: TableSpec) -> Examples | None:
    """The examples of a plain table.

    None if the table is not plain, or the task has a setting that such tables lacked.
    """
    changed = spec.model_dump(exclude_defaults=True, exclude={"contents"}).keys()
    try:
        _require(changed <= _SETTINGS | TaskSpec.model_fields.keys())
        _require(spec.tokens != "words" and spec.targets != "sequence")
        return _read(spec.contents, spec.tokens, spec.targets)
    except (_NotPlainError, csv.Error):
        return None


def _read(text: str, tokens: str, targets: str) -> Examples:
    cells = list(_cells(text))
    spaced = sum(" " in given for _, given, _ in cells)
    _require(tokens != "auto" or not 0 < spaced < _RARE_SHARE * len(cells))
    by_spaces = tokens == "spaces" or (tokens == "auto" and spaced > 0)
    rows = [
        Row(line, _cut(given, by_spaces), _cut(target, by_spaces or " " in target), given)
        for line, given, target in cells
    ]
    labels = [target for _, _, target in cells]
    per_row = targets == "per_row" or (targets == "auto" and _has_one_label_per_row(rows, labels))
    if per_row:
        rows = [replace(row, target=(x,)) for row, x in zip(rows, labels, strict=True)]
    first: dict[tuple[str, ...], Row] = {}
    for row in rows:
        _require(per_row or len(row.target) == len(row.input))
        _require(first.setdefault(row.input, row).target == row.target)
    _require(len(first) >= 2)
    _require(max(map(len, first)) <= min(limits.LENGTH, limits.TABLE_TOKENS // len(first)))
    _require(len({name for row in rows for name in row.input}) <= limits.VOCABULARY)
    _require(len({name for row in rows for name in row.target}) <= limits.VOCABULARY)
    cut = "spaces" if by_spaces else "characters"
    target_cut = "spaces" if any(" " in label for label in labels) else cut
    kind = "per_row" if per_row else "per_position"
    return Examples(list(first.values()), Cuts(cut, target_cut, kind))


def _cut(cell: str, by_spaces: bool) -> tuple[str, ...]:
    """Cut a cell at spaces, or else into code points, of which an emoji may have several."""
    return tuple(cell.split() if by_spaces else cell.replace(" ", SPACE))


def _has_one_label_per_row(rows: list[Row], labels: list[str]) -> bool:
    counts = Counter(labels)
    misfits = sum(len(row.target) != len(row.input) for row in rows)
    several = [(row, label) for row, label in zip(rows, labels, strict=True) if len(row.target) > 1]
    spaced = any(" " in label for label in labels)
    if not misfits:
        _require(not (several and not spaced and len(counts) <= _FEW_LABELS <= len(rows) / 4))
        return False
    if not several:
        spelt = all(len(label) == len(row.input) for row, label in zip(rows, labels, strict=True))
        _require(not (spelt and len(counts) > _FEW_LABELS))
        return True
    lone_sequences = all(len(r.target) == len(r.input) and counts[x] == 1 for r, x in several)
    _require(not (lone_sequences and len(several) < _RARE_SHARE * len(rows)))
    recurring = len(counts) <= len(rows) / 2 and misfits > max(1, _RARE_SHARE * len(rows))
    return recurring or (misfits == len(rows) and not spaced)


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's index among the lines, the separator, and the columns' names."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            names = [name.strip(' "\u00a0\r\n\t').lower() for name in line.split(separator)]
            if "input" in names and "target" in names:
                row = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
                names = [name.strip().lower() for name in row]
                _require(names.count("input") == names.count("target") == 1)
                return index, separator, names
    raise _NotPlainError


def _cells(text: str) -> Iterator[tuple[int, str, str]]:
    """Each example's line number, input and target."""
    lines = list(io.StringIO(text.replace("\0", ""), newline=None))
    skipped, separator, names = _header(lines)
    columns = names.index("input"), names.index("target")
    width = max(index for index, name in enumerate(names) if name) + 1
    body = lines[skipped + 1 :]
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    count, line = 0, skipped + 2
    for record in reader:
        cells = [normalised_cell(cell) for cell in record] + [""] * width
        raw = [record[column] for column in columns if column < len(record)]
        given, target = (cells[column] for column in columns)
        _require(not any(cells[width:]) and bool(given) == bool(target))
        _require(not any("\n" in cell and separator in cell for cell in raw))
        _require(not any(map(ROUNDED_NUMBER.fullmatch, (given, target))))
        if given and (given.lower(), target.lower()) != ("input", "target"):
            _require((count := count + 1) <= limits.TABLE_ROWS)
            yield line, given, target
        line = skipped + 2 + reader.line_num
