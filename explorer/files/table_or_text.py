"""Whether a file is a table or a text, and how a text's lines are best read."""

import re
from statistics import fmean
from typing import Literal

import numpy as np

from explorer.spec.task import TABLE_SUFFIXES
from explorer.tasks.tables.cells import are_labels, first_lines
from explorer.tasks.tables.layouts import guess_layout
from explorer.tasks.tables.names import look_like_column_names
from explorer.tasks.tables.readers.separated import guess_separator

SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".r", ".jl", ".m", ".js", ".ts", ".c", ".h", ".cpp", ".hpp", ".cs", ".java"),
    *(".kt", ".swift", ".go", ".rs", ".rb", ".php", ".lua", ".hs", ".sh", ".sql", ".css", ".html"),
    *(".tex", ".asm", ".s", ".scala", ".pl", ".ml", ".f90", ".lisp", ".xml", ".yaml", ".log"),
)
_CLOSING_PUNCTUATION = tuple(".,;:!?—–”’\"'")


def table_or_text(suffix: str, text: str) -> Literal["table", "text", "unclear"]:
    """Guess from its suffix and its lines whether a file is a table or a text."""
    if suffix in SOURCE_SUFFIXES:
        return "text"
    if guess_layout(text) != "separated":
        return "table"
    separator, agreement = guess_separator(text)
    lines = [line.strip() for line in first_lines(text)]
    has_header = any(
        look_like_column_names([x.strip(' "') for x in y.split(separator)]) for y in lines[:3]
    )
    if suffix in TABLE_SUFFIXES:
        return "table" if has_header or agreement >= 0.3 else "text"
    is_indented = sum(line[0] == "\t" for line in first_lines(text)) > len(lines) / 2
    needed = 0.6 if separator == "\t" or has_header else 0.9
    if agreement < needed or (is_indented and not has_header):
        return "text"
    return (
        "table"
        if has_header or separator not in ",;"
        else _table_or_punctuated_text(lines, separator, text)
    )


def _table_or_punctuated_text(
    lines: list[str], mark: str, text: str
) -> Literal["table", "text", "unclear"]:
    """Guess whether the comma or semicolon on every line separates cells or is punctuation."""
    if fmean(bool(re.search(rf"{mark}(?![\"”’']?(\s|$))", line)) for line in lines) > 0.5:
        return "table"
    firsts, lasts = ([line.split(f"{mark} ")[end] for line in lines] for end in (0, -1))
    is_closed = fmean(line.endswith(_CLOSING_PUNCTUATION) for line in lines) > 0.4
    if not is_closed and fmean(len(cell.split()) for cell in lasts) <= 2:
        return "table"
    if are_labels(firsts) and not any(" " in cell for cell in firsts):
        return "unclear"
    has_stanzas = text[:20_000].strip().count("\n\n") > 1
    is_verse = has_stanzas or fmean(line[0].isupper() for line in lines) > 0.8
    return "text" if is_closed or is_verse else "unclear"


def is_running_text(text: str) -> bool:
    """Whether the text is prose, and not a list with an item on each line.

    Prose has paragraphs, or long lines, or lines that break off in the middle of a sentence.
    """
    lines = text[:200_000].strip().split("\n")
    items = [line.strip() for line in lines if line.strip()]
    paragraphs = 0.05 < 1 - len(items) / len(lines) < 0.45 and fmean(map(len, items)) > 20
    broken = sum(len(line) > 50 and line[-1].isalpha() for line in items) > 0.3 * len(items)
    wrapped = broken and 0.1 < fmean(line[0].isupper() for line in items) < 0.6
    longest = float(np.quantile([*map(len, items)], 0.99))
    return paragraphs or wrapped or longest > 200 or len(set(items)) < 10
