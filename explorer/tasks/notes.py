"""Short forms for the sentences that say how a user's data was read."""

from collections.abc import Iterable, Sequence

from explorer.spec.shortening import shortened


class RecordNumber(int):
    """The number of a record, where a file's rows are not lines, as in a JSON array."""


def counted(count: int, noun: str) -> str:
    """A number with its noun in the singular or the plural: "1 row", "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def quoted_list(texts: Iterable[str], most: int = 3) -> str:
    """The first few different texts in quotation marks, with long ones cut short."""
    listed = list(dict.fromkeys(texts))
    texts = [shortened(text, 30) for text in listed[:most]]
    shown = ", ".join(f'"{text}"' for text in texts)
    return f"{shown}, …" if len(listed) > most else shown


def line_numbers_text(lines: Sequence[int]) -> str:
    """The first few line numbers in words: "line 4", or "lines 4, 9, 12, …"."""
    shown = ", ".join(map(str, lines[:3]))
    if len(lines) > 3:
        shown += ", …"
    noun = "record" if isinstance(lines[0], RecordNumber) else "line"
    return f"{noun}s {shown}" if len(lines) > 1 else f"{noun} {shown}"


def left_out_notes(lines: Sequence[int], why: str) -> list[str]:
    """A list with one sentence that says why these rows were left out; empty if there are none."""
    return (
        [f"Left out {counted(len(lines), 'row')} {why} ({line_numbers_text(lines)})."]
        if lines
        else []
    )
