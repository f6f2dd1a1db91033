"""Lines of cells with a separator between them, as in a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from explorer.tasks.tables.cells import Record, Rows, first_lines, records_of

_SPACED_SEPARATOR = re.compile(
    r"(?<= )(?:[A-Za-z]+:|->|=>|-->|\|\|\||:::|[→=:–-])(?= )"
)  # such as OUT:
_LINE_PREFIX = re.compile(r"[A-Za-z]+: ")  # such as IN:
_QUOTED_BETWEEN_TABS = re.compile(r'(?<![^\t\n])"(?! )(?:[^"]|"")*+"(?![^\t\n])')
# Other marks, each with what a line must look like. One counts only if every line has it once.
_RARE_SEPARATORS = {
    **dict.fromkeys((" -> ", " => ", " = ", "->", "=>", "→", "::", "="), r"."),
    "_": r"\d.*_.*\d",  # 12+7_19, but not red_fox or img_001
    "@": r" .*@",  # a sentence and its label, but not an address
}


def read_separated(text: str, separator: str) -> Rows:
    """Read lines of cells with this separator between them."""
    return Rows(split_records(_without_spaces_after_quotes(text), separator), separator=separator)


def _without_spaces_after_quotes(text: str) -> str:
    """Drop spaces after a line's last quotation mark, which would keep its cell from ending."""
    return re.sub(r'" +$', '"', text, flags=re.MULTILINE)


@lru_cache(maxsize=2)  # the layout, the kind and the rows of a file each ask for it
def guess_separator(text: str) -> tuple[str, float]:
    """Guess the separator. Also returns the share of lines that it cuts into equally many cells."""
    usual, share = best_common_separator(_without_spaces_after_quotes(text[:200_000]))
    lines = first_lines(text)
    # A dash may be a minus, and a comma with a space after it may be punctuation.
    is_weak = usual in (" - ", " – ") or (usual == "," and not re.search(r",\S", "\n".join(lines)))
    for mark, form in _RARE_SEPARATORS.items() if share < 0.9 or is_weak else ():
        pairs = [line.split(mark) for line in lines if re.search(form, line[:500])]
        pairs = [cells for cells in pairs if len(cells) == 2 and all(cells)]
        both_vary = all(len(set(side)) > 1 for side in zip(*pairs, strict=True))
        if len(pairs) > 0.95 * len(lines) and both_vary:
            return mark, len(pairs) / len(lines)
    return usual, share


def best_common_separator(text: str) -> tuple[str, float]:
    """The best of the usual separators, such as a comma, and the share of lines that it fits."""
    lines = first_lines(text)
    markers = Counter(found for line in lines for found in set(_SPACED_SEPARATOR.findall(line)))
    common = [f" {marker} " for marker, _ in markers.most_common(1)]

    def agreement(separator: str) -> float:
        full = [
            len(r.cells) for r in split_records("\n".join(lines), separator) if r.has_several_cells
        ]
        if separator == "\t":  # never a part of a sentence, so the columns may be ragged
            return len(full) / len(lines) if full else 0
        return max(Counter(full).values()) / len(lines) if full else 0

    shares = {separator: agreement(separator) for separator in ("\t", *common, ";", "|", ",")}
    best = "\t" if shares["\t"] >= 0.6 else max(shares, key=shares.__getitem__)
    return best, shares[best]


def split_records(text: str, separator: str) -> list[Record]:
    """Cut the text into records at the separator, with quoted cells kept whole."""
    return records_of(_split(text.replace("\0", ""), separator))


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
    if len(separator) > 1:
        lines = [line.replace("\u00a0", " ") for line in lines]
        lead = _LINE_PREFIX.match(next((line for line in lines if separator in line), ""))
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
    """The cells of the row that begins at `start`, and how many lines they take.

    A stray quotation mark spoils no other row.
    """
    if '"' in lines[start]:
        following = (lines[i] + "\n" for i in range(start, min(len(lines), start + 100)))
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            pass
    return lines[start].split(separator), 1
