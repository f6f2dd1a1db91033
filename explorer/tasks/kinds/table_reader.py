"""Reading examples from CSV or TSV text, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.spec import limits
from explorer.spec.problems import BadInputError

SPACE = "␣"  # a space as a token, where inputs are cut into characters
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_RARE = 0.2  # rows that differ from the rest in less than this share are taken for mistakes
_FEW_LABELS = 3
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d+")  # what a spreadsheet makes of a long row of digits


@dataclass(frozen=True)
class Row:
    line: int
    input: tuple[str, ...]
    target: tuple[str, ...]


@dataclass(frozen=True)
class Understood:
    """The rows of a table, each input once, and how they were read."""

    rows: tuple[Row, ...]
    by_spaces: bool
    per_row: bool


def read_table(text: str, tokens: str = "auto", targets: str = "auto") -> Understood:
    cells = list(_cells(text))
    by_spaces = tokens == "spaces" or (tokens == "auto" and _has_spaces(cells))
    rows = [
        Row(line, _cut(given, by_spaces), _cut(target, by_spaces or " " in target))
        for line, given, target in cells
    ]
    for row in rows:
        if len(row.input) > limits.LENGTH:
            raise _at(row.line, f"the input has more than {limits.LENGTH:,} tokens (the limit).")
    labels = [target for _, _, target in cells]
    per_row = targets == "per_row" or (targets == "auto" and _one_per_row(rows, labels))
    if per_row:
        rows = [Row(row.line, row.input, (x,)) for row, x in zip(rows, labels, strict=True)]
    first: dict[tuple[str, ...], Row] = {}
    for row in rows:
        if not per_row and len(row.target) != len(row.input):
            raise _at(
                row.line,
                f"the input has {len(row.input)} tokens but the target has {len(row.target)}. "
                'Give one target for each position, or set targets = "per_row".',
            )
        earlier = first.setdefault(row.input, row)
        if earlier.target != row.target:
            raise _at(row.line, f"line {earlier.line} has the same input with another target.")
    if len(first) < 2:
        raise BadInputError("the table needs at least two different inputs: one is held out.")
    return Understood(tuple(first.values()), by_spaces, per_row)


def _at(line: int, message: str) -> BadInputError:
    return BadInputError(f"line {line}: {message}")


def _cut(cell: str, by_spaces: bool) -> tuple[str, ...]:
    return tuple(cell.split() if by_spaces else cell.replace(" ", SPACE))


def _has_spaces(cells: list[tuple[int, str, str]]) -> bool:
    spaced = [line for line, given, _ in cells if " " in given]
    if spaced and len(spaced) < _RARE * len(cells):
        raise _at(
            spaced[0],
            "this input has a space, but most have none. "
            'Remove it, or set tokens = "spaces" or "characters".',
        )
    return bool(spaced)


def _one_per_row(rows: list[Row], labels: list[str]) -> bool:
    """Whether the targets are labels. If not, the caller names the first that does not fit.

    A label such as "even" may happen to be as long as its input; a sequence always is.
    """
    counts = Counter(labels)
    misfits = sum(len(row.target) != len(row.input) for row in rows)
    several = [(row, label) for row, label in zip(rows, labels, strict=True) if len(row.target) > 1]
    spaced = any(" " in label for label in labels)
    if not misfits:
        if several and not spaced and len(counts) <= _FEW_LABELS <= len(rows) / 4:
            raise _unclear(*several[0])
        return False
    if not several:
        spelt = all(len(label) == len(row.input) for row, label in zip(rows, labels, strict=True))
        if spelt and len(counts) > _FEW_LABELS:
            message = 'Put spaces between its tokens too, or set targets = "per_row".'
            raise _at(rows[0].line, f"the target has a character for each token. {message}")
        return True
    lone_sequences = all(len(r.target) == len(r.input) and counts[x] == 1 for r, x in several)
    if lone_sequences and len(several) < _RARE * len(rows):
        raise _unclear(*several[0])
    recurring = len(counts) <= len(rows) / 2 and misfits > max(1, _RARE * len(rows))
    return recurring or (misfits == len(rows) and not spaced)


def _unclear(row: Row, label: str) -> BadInputError:
    return _at(
        row.line,
        f'"{label[:30]}" could be one answer, or one for each position. '
        'Correct it, or set targets = "per_row" or "per_position".',
    )


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's index among the lines, the separator, and the columns' names."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            names = [name.strip(' "\u00a0\r\n\t').lower() for name in line.split(separator)]
            if "input" in names and "target" in names:
                row = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
                names = [name.strip().lower() for name in row]
                if names.count("input") != 1 or names.count("target") != 1:
                    raise _at(index + 1, "input and target must each head exactly one column.")
                return index, separator, names
    raise BadInputError('no header was found. Add a line "input,target" above the examples.')


def _cells(text: str) -> Iterator[tuple[int, str, str]]:
    """Each example's line number, input and target."""
    lines = list(io.StringIO(text.replace("\0", ""), newline=None))
    skipped, separator, names = _header(lines)
    columns = names.index("input"), names.index("target")
    width = max(index for index, name in enumerate(names) if name) + 1
    body = lines[skipped + 1 :]
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    count, line = 0, skipped + 2
    try:
        for record in reader:
            cells = [_plain(cell) for cell in record] + [""] * width
            raw = [record[column] for column in columns if column < len(record)]
            given, target = (cells[column] for column in columns)
            if any(cells[width:]):
                raise _at(line, f"there are more cells than columns. Quote any {separator!r}.")
            if any("\n" in cell and separator in cell for cell in raw):
                raise _at(line, "a quotation mark joins this row to the next. Remove or close it.")
            if rounded := next(filter(_ROUNDED.fullmatch, (given, target)), ""):
                fix = "Format the column as text, and type its digits again."
                raise _at(line, f"a spreadsheet has rounded this to {rounded}. {fix}")
            if bool(given) != bool(target):
                raise _at(line, f"the {'target' if given else 'input'} is empty. Fill it in.")
            if given and (given.lower(), target.lower()) != ("input", "target"):
                if (count := count + 1) > limits.TABLE_ROWS:
                    raise _at(line, f"a table has at most {limits.TABLE_ROWS:,} rows (the limit).")
                yield line, given, target
            line = skipped + 2 + reader.line_num
    except csv.Error as error:
        raise _at(line, f"the row cannot be read ({error}). Check its quotation marks.") from None


def _plain(cell: str) -> str:
    """A cell with single spaces, and without the ="007" that keeps zeros in a spreadsheet."""
    cell = unicodedata.normalize("NFC", cell)  # é is one character, however it was saved
    return re.sub(r'^="(.*)"$', r"\1", " ".join(cell.split()))
