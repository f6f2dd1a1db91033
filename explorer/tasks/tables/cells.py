"""Rows of cells, which every reader yields, whatever the file's format."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from explorer.spec import limits
from explorer.tasks.cutting import SPACE

ROUNDED_NUMBER = re.compile(
    r"\d([.,]\d+)?E\+\d\d+"
)  # what a spreadsheet makes of a long row of digits
_PLAIN = re.compile(r"[\w.,+-]*", re.ASCII)
INPUT_SEPARATOR = " | "  # between the parts of an input


class Record(NamedTuple):
    """One row of a table: its line number and its cells."""

    line: int
    cells: tuple[str, ...]  # without the empty ones at the end
    written: tuple[str, ...] = ()  # the cells as the file has them, where that differs

    @property
    def has_several_cells(self) -> bool:
        """Whether two or more cells are filled, as in an example or a header but not a title."""
        return sum(map(bool, self.cells)) > 1

    def cell(self, column: int) -> str:
        """The cell in this column; empty if the row is shorter."""
        return self.cells[column] if column < len(self.cells) else ""

    def as_written(self, column: int) -> str:
        """The cell in this column, with its own spaces and line breaks."""
        return self.written[column] if column < len(self.written) else self.cell(column)

    def joined(self, columns: Iterable[int]) -> str:
        """The cells of these columns as one input."""
        cells = list(map(self.cell, columns))
        while cells and not cells[-1]:
            cells.pop()
        return INPUT_SEPARATOR.join(cells).strip()


@dataclass(frozen=True)
class Rows:
    """All rows of a table, with what its reader has found out about them."""

    records: Sequence[Record]  # those that are not blank
    names: tuple[str, ...] | None = None  # of the columns; None if a row may be the header
    # The input's column and the target's, where the file's format settles them.
    format_columns: tuple[int, int | None] | None = None
    separator: str = ""
    notes: Sequence[str] = ()
    has_header: bool = False
    damaged_count: int = 0  # rows that could not be read at all


def records_of(numbered: Iterable[tuple[int, Iterable[str]]]) -> list[Record]:
    """Make records from line numbers and raw cells, and leave out the blank rows."""
    found = []
    for line, raw in numbered:
        written = tuple(raw)
        # A table of pixels has millions of cells, with nothing in them to tidy.
        is_plain = bool(_PLAIN.fullmatch("".join(written)))
        cells = list(written if is_plain else map(normalised_cell, written))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            differs = not is_plain and any("\n" in x or "\t" in x or "  " in x for x in written)
            found.append(Record(line, tuple(cells), written[: len(cells)] if differs else ()))
    return found


def normalised_cell(cell: str) -> str:
    """A cell with single spaces, and without the ="007" that keeps zeros in a spreadsheet."""
    cell = " ".join(unicodedata.normalize("NFC", cell).split())  # é is one, however it was saved
    return cell[2:-1] if len(cell) > 2 and cell.startswith('="') and cell.endswith('"') else cell


def cell_of_tokens(tokens: Iterable[str]) -> str:
    """Join tokens into a cell, so that each stays one token even if it is empty or has a space."""
    return " ".join(SPACE.join(token.split()) or SPACE for token in tokens)


def are_labels(cells: Sequence[str]) -> bool:
    """Whether the cells recur so often that each different one can be a class."""
    distinct = len(set(cells))
    phrases = sum(" " in cell for cell in cells) > len(cells) / 2
    most = max(len(cells) / 4, 2) if phrases else max(len(cells) / 2, 3)
    return distinct <= min(most, limits.VOCABULARY)


def first_lines(text: str, count: int = 200) -> list[str]:
    """The first lines of a text that are not blank. Guesses are made from these."""
    return [line for line in text[:200_000].split("\n") if line.strip(" \t,;|")][:count]
