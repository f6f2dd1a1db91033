"""Which reader a table's text needs."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from explorer.tasks.tables.cells import Rows
from explorer.tasks.tables.readers.conll import is_conll, read_conll
from explorer.tasks.tables.readers.fasta import is_fasta, read_fasta
from explorer.tasks.tables.readers.first_word import has_first_word_layout, read_first_word
from explorer.tasks.tables.readers.json_records import is_json, read_json
from explorer.tasks.tables.readers.printed_lists import with_lists_as_tokens
from explorer.tasks.tables.readers.separated import guess_separator, read_separated
from explorer.tasks.tables.readers.tagged import is_tagged, read_tagged

Layout = Literal["auto", "separated", "json", "conll", "fasta", "tagged", "first_word"]
_READERS: dict[Layout, Callable[[str], Rows]] = {
    "json": read_json,
    "conll": read_conll,
    "fasta": read_fasta,
    "tagged": read_tagged,
    "first_word": read_first_word,
}


@lru_cache(maxsize=2)
def guess_layout(text: str) -> Layout:
    """Guess a table's format from its text."""
    text = _with_plain_newlines(text)
    if is_json(text):
        return "json"
    if is_fasta(text):
        return "fasta"
    if is_conll(text):
        return "conll"
    agreement = 0 if text.lstrip().startswith("__label__") else guess_separator(text)[1]
    if agreement < 0.9 and is_tagged(text):
        return "tagged"
    return "first_word" if agreement < 0.6 and has_first_word_layout(text) else "separated"


def rows_of(text: str, layout: Layout = "auto", separator: str = "") -> Rows:
    """Read a table's text with the reader for its layout.

    With the layout "auto", a `separator` means "separated", and without one the layout is guessed.
    """
    if layout == "auto":
        layout = "separated" if separator else guess_layout(text)
    if layout != "separated":
        return _read(text, layout, "")
    return _read(text, layout, separator or guess_separator(text)[0])


@lru_cache(maxsize=2)  # the import sheet tries many readings of one file
def _read(text: str, layout: Layout, separator: str) -> Rows:
    if layout == "separated":
        return with_lists_as_tokens(read_separated(text, separator))
    return _READERS[layout](_with_plain_newlines(text))


def _with_plain_newlines(text: str) -> str:
    """The text with every line end as a newline, and without null characters."""
    return re.sub(r"\r\n?", "\n", text.replace("\0", ""))
