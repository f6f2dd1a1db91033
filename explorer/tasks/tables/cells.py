"""A table's text as rows of cells."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_SAMPLE = 200  # lines, from which the separator is guessed
_MARKER = re.compile(r"(?<= )(?:[A-Za-z]+:|->|=>|-->|\|\|\||:::|[→=:–-])(?= )")  # such as OUT:
_LEAD = re.compile(r"[A-Za-z]+: ")  # such as IN:
_QUOTED_BETWEEN_TABS = re.compile(r'(?<![^\t\n])"(?! )(?:[^"]|"")*+"(?![^\t\n])')


class Record(NamedTuple):
    line: int
    cells: tuple[str, ...]  # without the empty ones at the end

    @property
    def is_full(self) -> bool:
        """Whether it could be an example or a header, unlike a title."""
        return sum(map(bool, self.cells)) > 1

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def likeliest_separator(text: str) -> tuple[str, float]:
    """With the share of the lines that it cuts into one and the same number of cells."""
    lines = [line for line in text[:200_000].split("\n") if line.strip(" \t,;|")][:_SAMPLE]
    markers = Counter(found for line in lines for found in set(_MARKER.findall(line)))
    common = [f" {marker} " for marker, _ in markers.most_common(1)]

    def agreement(separator: str) -> float:
        full = [len(r.cells) for r in _records("\n".join(lines), separator) if r.is_full]
        if separator == "\t":  # never a part of a sentence, so the columns may be ragged
            return len(full) / len(lines) if full else 0
        return max(Counter(full).values()) / len(lines) if full else 0

    shares = {separator: agreement(separator) for separator in ("\t", *common, ";", "|", ",")}
    best = "\t" if shares["\t"] >= 0.6 else max(shares, key=shares.__getitem__)
    return best, shares[best]


@lru_cache(maxsize=2)  # the import sheet tries many readings of one file
def records(text: str, separator: str) -> list[Record]:
    """The rows that are not blank."""
    return _records(text, separator)


def _records(text: str, separator: str) -> list[Record]:
    found = []
    for line, raw in _split(text.replace("\0", ""), separator):
        cells = list(map(plain, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            found.append(Record(line, tuple(cells)))
    return found


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
    if len(separator) > 1:
        lines = [line.replace("\u00a0", " ") for line in lines]
        lead = _LEAD.match(next((line for line in lines if separator in line), ""))
        lines = [line.removeprefix(lead[0]) if lead else line for line in lines]
    # Programs write tabs without quoting, so there a quotation mark is usually a token.
    bare = separator == "\t" and '"' in _QUOTED_BETWEEN_TABS.sub("", text).replace('="', "")
    if len(separator) > 1 or bare or separator in '"\r\n ':
        yield from enumerate((line.split(separator) for line in lines), 1)
        return
    start = 0
    while start < len(lines):
        cells, taken = _quoted_row(lines, start, separator)
        yield start + 1, cells
        start += taken


def _quoted_row(lines: list[str], start: int, separator: str) -> tuple[list[str], int]:
    """The cells, and how many lines they take. A stray quotation mark spoils no other row."""
    if '"' in lines[start]:
        following = (lines[i] + "\n" for i in range(start, min(len(lines), start + 100)))
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            pass
    return lines[start].split(separator), 1


def plain(cell: str) -> str:
    """A cell with single spaces, and without the ="007" that keeps zeros in a spreadsheet."""
    cell = " ".join(unicodedata.normalize("NFC", cell).split())  # é is one, however it was saved
    return cell[2:-1] if len(cell) > 2 and cell.startswith('="') and cell.endswith('"') else cell
