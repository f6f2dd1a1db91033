"""A table of many numbers: its header, and which columns may be the pixels and the label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import mode
from typing import NamedTuple

import numpy as np

from explorer.files.picture_sets.pixel_shapes import Numbers, shapes_for
from explorer.spec import limits
from explorer.tasks.notes import line_numbers_text
from explorer.tasks.tables.cells import Record, first_lines
from explorer.tasks.tables.layouts import rows_of
from explorer.tasks.tables.names import name_points, name_words, names_an_identifier
from explorer.tasks.tables.readers.json_records import is_json

LEAST_NUMBERS = 16
_SAMPLE_NUMBERS, _MOST_OTHER_COLUMNS = 200_000, 12
_PARSED_CHARACTERS, _HEADER_ROWS = 25_000_000, 20
_LARGEST = 1e12  # which is no shade, and whose sums would overflow
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_MISSING = re.compile(r"(?i:nan|null|n/a|-?inf(inity)?)|NA|#[A-Z/0]{3,}[!?]?")
_PIXEL_WORDS = {"pixel", "px", "pix", "image", "img"}


class Roles(NamedTuple):
    label: int
    pixels: tuple[int, ...]


def numbers_in(cells: Sequence[str]) -> Numbers:
    """With NaN for a cell that is none. A comma may stand for the point."""
    try:
        numbers = np.array(cells, dtype=np.float64)
    except ValueError:
        plain = [x.replace(",", ".") if _NUMBER.fullmatch(x) else "nan" for x in cells]
        numbers = np.array(plain, dtype=np.float64)
    return np.where(abs(numbers) < _LARGEST, numbers, np.nan).astype(np.float32)


@dataclass(frozen=True, eq=False)
class NumberTable:
    """Its pixels are a column each, or are lists of numbers within a cell."""

    records: Sequence[Record]
    names: tuple[str, ...]  # empty ones, without a header
    notes: tuple[str, ...]
    is_nested: bool  # JSON's lists of lists, of which the reader makes a cell for each column

    @cached_property
    def sample(self) -> Sequence[Record]:
        """Rows from all over the table, which may be sorted by its labels."""
        size = sum(cell.count(" ") + 1 for cell in self.records[0].cells)
        count = min(len(self.records), max(30, min(400, _SAMPLE_NUMBERS // size)))
        rows = np.random.default_rng(0).permutation(len(self.records))[:count]
        return [self.records[row] for row in sorted(rows)]

    @cached_property
    def _cells(self) -> Numbers:
        """The sample's, as (rows, columns)."""
        columns = range(len(self.names))
        return np.stack([numbers_in([*map(row.cell, columns)]) for row in self.sample])

    @cached_property
    def lists(self) -> dict[int, int]:
        """The columns whose cells are lists of numbers, each with their usual length."""
        found = {}
        for column in np.flatnonzero(np.isnan(self._cells).mean(axis=0) > 0.5).tolist():
            cells = [_listed(row.cell(column)) for row in self.sample[:20]]
            length = mode(int(np.isfinite(numbers_in(cell)).sum()) for cell in cells)
            if length >= 4:
                found[column] = length
        return found

    def count_in(self, columns: Sequence[int]) -> int:
        """How many numbers a row has in these columns."""
        return sum(self.lists.get(column, 1) for column in columns)

    def numbers(self, row: Record, columns: Sequence[int]) -> Numbers | None:
        """None for a row in which one is missing, or that has more cells than the table."""
        if len(row.cells) > len(self.names) or len(row.cells) <= max(columns):
            return None
        cells = [row.cells[column] for column in columns]
        if self.lists:
            lists = list(map(_listed, cells))
            if list(map(len, lists)) != [self.lists[column] for column in columns]:
                return None
            cells = [
                x for own in (zip(*lists, strict=False) if self.is_nested else lists) for x in own
            ]
        numbers = numbers_in(cells)
        return numbers if np.isfinite(numbers).all() else None

    def label(self, row: Record, column: int) -> str:
        """A whole number is one label, however it was written. Empty if it is missing."""
        cell = row.cell(column)
        if _MISSING.fullmatch(cell):
            return ""
        if _NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
            return str(int(number))
        return cell

    @cached_property
    def _named_pixels(self) -> tuple[int, ...]:
        """The columns whose names differ only in their numbers, if a few others do not."""
        forms = [re.sub(r"\d+", "0", name) for name in self.names]
        usual = Counter(forms).most_common(1)[0][0]
        if len({form[:1] for form in forms if "0" in form} & {*"rgbRGB"}) == 3:  # r0, g0, b0, r1…
            forms, usual = [re.sub(r"^[rgbRGB]\D*0.*", "colour", form) for form in forms], "colour"
        columns = tuple(column for column, form in enumerate(forms) if form == usual)
        if usual.count("0") == 1:  # sorted as words, pixel10 stands before pixel2
            columns = tuple(
                sorted(columns, key=lambda x: re.sub(r"\D", "", self.names[x]).zfill(9))
            )
        others = [x for column, x in enumerate(self.names) if x and forms[column] != usual]
        has_label = not all(names_an_identifier(name, recurs=True) for name in others)
        return columns if has_label and len(forms) - len(columns) <= _MOST_OTHER_COLUMNS else ()

    @cached_property
    def numeric(self) -> tuple[int, ...]:
        """The columns that hold the pixels, perhaps with the label among them."""
        if self.lists or self._named_pixels:
            return tuple(self.lists) or self._named_pixels
        columns = np.flatnonzero(np.isfinite(self._cells).mean(axis=0) > 0.8).tolist()
        ends = {*columns[:2], *columns[-1:]}
        return tuple(x for x in columns if not (x in ends and self._is_bookkeeping(x)))

    @property
    def is_said_to_be_pixels(self) -> bool:
        return not _PIXEL_WORDS.isdisjoint(
            name_words(self.names[self.numeric[len(self.numeric) // 2]])
        )

    def roles_with(self, label: int) -> Roles:
        return Roles(label, tuple(column for column in self.numeric if column != label))

    def possible_roles(self) -> list[Roles]:
        """One, where the table leaves no doubt about its label; none, if it has no label."""
        numeric = set(self.numeric)
        others = [x for x in range(len(self.names)) if x not in numeric and self._may_be_label(x)]
        if len(others) > _MOST_OTHER_COLUMNS:
            return []
        points = {column: name_points(self.names[column])[1] for column in others}
        others = [x for x in others if points[x] == max(points.values())]
        is_square = any(shape.is_square for shape in shapes_for(self.count_in(self.numeric)))
        if self.lists or self._named_pixels or (others and is_square):
            return list(map(self.roles_with, others))
        ends = {self.numeric[0]: self.numeric[1:4], self.numeric[-1]: self.numeric[-4:-1]}
        possible = [end for end in ends if self._may_be_label(end)]
        unlike_pixels = [end for end in possible if not self._is_like_one_of(end, ends[end])]
        # Of two, the likelier label is the one whose commonest value is rarer.
        unlike_pixels.sort(key=self._commonest_share)
        match list(map(self._commonest_share, unlike_pixels)):
            case [varied, blank] if varied < 0.6 and blank > 0.9:  # a corner that is seldom inked
                unlike_pixels.pop()
        if others:
            return list(map(self.roles_with, [*others, *unlike_pixels]))
        return list(map(self.roles_with, unlike_pixels or possible))

    def _commonest_share(self, column: int) -> float:
        return max(Counter(self._cells[:, column].tolist()).values()) / len(self._cells)

    def _is_bookkeeping(self, column: int) -> bool:
        """Whether it numbers the rows, as the index that pandas writes does."""
        name, values = self.names[column], self._cells[:, column]
        if any(self.names) and (not name or names_an_identifier(name, recurs=True)):
            return column == 0 or bool(name)
        is_whole = bool((values == values.round()).all())
        return len(values) > 8 and is_whole and bool((np.diff(values) > 0).all())

    def _may_be_label(self, column: int) -> bool:
        labels = Counter(filter(None, (self.label(row, column) for row in self.records)))
        if names_an_identifier(self.names[column], recurs=True):
            return False
        fractions = sum(n for x, n in labels.items() if _NUMBER.fullmatch(x) and {*x} & {*".,"})
        most = min(limits.OWN_PICTURE_CLASSES, max(3, labels.total() / 2))
        is_filled = labels.total() > len(self.records) / 2
        return is_filled and 2 <= len(labels) <= most and fractions < labels.total() / 20

    def _is_like_one_of(self, column: int, neighbours: Sequence[int]) -> bool:
        """Whether it follows a neighbour, or is blank as they are, like a picture's corner."""
        cells = np.nan_to_num(self._cells[:, [column, *neighbours]])
        own, others = cells[:, :1], cells[:, 1:]
        by_chance = abs(own[:, None] - others).mean(axis=(0, 1))
        if (abs(own - others).mean(axis=0) < 0.5 * by_chance).any():
            return True
        blank = np.median(own)
        return bool((own == blank).mean() > 0.9 and (others == blank).mean(axis=0).max() > 0.8)


def _listed(cell: str) -> list[str]:
    return re.findall(r"[^\s,;\[\]()]+", cell)


def has_many_numbers(text: str) -> bool:
    """A quick look at a file's beginning, so that no other table is read twice."""
    if is_json(text[:200_000]):
        beginning = text[:200_000]
        return len(re.findall(r"\d+", beginning)) > len(beginning) / 40
    lines = first_lines(text, 30)
    return sum(len(re.findall(r"\d+", x)) >= LEAST_NUMBERS for x in lines) > len(lines) / 2


def size_limit(beginning: bytes) -> int:
    """Of a data file that begins so. A table of pixels may be larger than any other."""
    text = beginning[:200_000].decode(errors="replace")
    is_pixels = has_many_numbers(text) and not is_json(text)
    return limits.PIXEL_TABLE_BYTES if is_pixels else limits.TEXT_BYTES


def _with_fewer_lines(text: str) -> tuple[str, list[str]]:
    """All the cells of a very large table would take gigabytes. Lines keep their numbers."""
    if len(text) <= _PARSED_CHARACTERS:
        return text, []
    lines = text.rstrip("\n").split("\n")
    is_kept = np.random.default_rng(0).random(len(lines)) < _PARSED_CHARACTERS / len(text)
    is_kept[:_HEADER_ROWS] = True
    note = f"The file is so large that {is_kept.sum():,} of its {len(lines):,} lines were read."
    return "\n".join(x if kept else "" for x, kept in zip(lines, is_kept, strict=True)), [note]


@lru_cache(maxsize=1)
def number_table(text: str) -> NumberTable | None:
    """None unless its rows have enough numbers for a picture."""
    if not has_many_numbers(text):
        return None
    text, notes = _with_fewer_lines(text)
    rows = rows_of(text, "json" if is_json(text) else "separated")
    records, names, notes = rows.records, rows.names, [*notes, *rows.notes]
    if not records:
        return None
    if names is None:
        if mode(len(row.cells) for row in records[:200]) == 1:  # with spaces between its cells
            records = [Record(row.line, tuple(" ".join(row.cells).split())) for row in records]
        names, start = _header(records)
        above = [x.line for x in records[:start] if x.cells != names[-len(x.cells) :]]
        if above and not records[0].cells[0].startswith("sep="):
            notes.append(f"Skipped what stands above the table ({line_numbers_text(above)}).")
        records = records[start:]
    if not records:
        return None
    table = NumberTable(records, names, tuple(notes), is_nested=rows.names is not None)
    return table if table.count_in(table.numeric) >= LEAST_NUMBERS else None


def _header(records: Sequence[Record]) -> tuple[tuple[str, ...], int]:
    """A name or "" for each column, and the index of the first row that is a picture."""
    width = mode(len(row.cells) for row in records[:200])
    start = 0
    while start < min(_HEADER_ROWS, len(records)) and not _holds_a_picture(records[start]):
        start += 1
    header = next((x.cells for x in records[:start] if width - 1 <= len(x.cells) <= width), ())
    return ("",) * (width - len(header)) + header, start  # R gives its index no name


def _holds_a_picture(row: Record) -> bool:
    """A header may have numbers too, but those count its columns."""
    numbers = numbers_in(
        row.cells if len(row.cells) > LEAST_NUMBERS else _listed(" ".join(row.cells))
    )
    numbers = numbers[np.isfinite(numbers)]
    return len(numbers) >= LEAST_NUMBERS and (np.diff(numbers) == 1).sum() < len(numbers) - 3
