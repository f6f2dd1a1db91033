"""A summary as Markdown, HTML or CSV, and as a file. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from html import escape

from explorer.export.summary.latex import latex
from explorer.export.summary.table import SummaryTable
from explorer.export.table import csv_bytes, safe_for_spreadsheets
from explorer.files.seal import CHECKSUM_DIGITS, checksum, has_valid_checksum, with_checksum

# Markup anywhere in a line; what some viewers make into a link, an emoji or a dash; and what would
# begin a list.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|$&~^#@{]|:(?=\S)|(?<=www)\.|(?<=-)-|^[-+=](?![\d.])")
_NUMBERED_ITEM = re.compile(r"^(\d+)([.)])(?= |$)")
# A CSV has no comments. As in the measurements, its checksum is decimals that no float holds.
_DECIMALS = 24
_SEALED_NUMBER = re.compile(rf"\.\d{{{_DECIMALS}}}(\d{{{CHECKSUM_DIGITS}}})(?=[,\n])")


def markdown(table: SummaryTable) -> str:
    """With its columns padded, so that it reads well as plain text too."""
    columns = []
    for column in table.columns:
        cells = [_markdown_text(cell) for cell in (column.heading, *column.cells)]
        width = max(3, *map(len, cells))
        cells = [cell.rjust(width) if column.is_number else cell.ljust(width) for cell in cells]
        rule = "-" * (width - 1) + (":" if column.is_number else "-")
        columns.append([cells[0], rule, *cells[1:]])
    rows = [f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True)]
    notes = [f"- {_markdown_text(note)}" for note in table.notes]
    parts = [_markdown_text(table.caption), "\n".join(rows), "\n".join(notes)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))
    return _NUMBERED_ITEM.sub(r"\1\\\2", escaped)


def html(table: SummaryTable) -> str:
    """For a notebook."""

    def row(tag: str, cells: Iterable[str]) -> str:
        sides = ("right" if column.is_number else "left" for column in table.columns)
        parts = (
            f'<{tag} style="text-align: {side}; padding: 3px 8px">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(parts)}</tr>"

    head = row("th", (column.heading for column in table.columns))
    body = "".join(row("td", cells) for cells in table.lines)
    notes = "<br>".join(map(escape, table.notes))
    # With these classes, MathJax leaves a user's dollar signs alone.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(table.caption)}</p>'
        f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        f"<p><small>{notes}</small></p></div>"
    )


def csv_text(table: SummaryTable) -> str:
    return _csv_of([list(table.numbers), *map(list, zip(*table.numbers.values(), strict=True))])


def _csv_of(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(cell: object) -> object:
    return safe_for_spreadsheets(" ".join(cell.split())) if isinstance(cell, str) else cell


FORMATS: dict[str, tuple[str, Callable[[SummaryTable], str]]] = {
    ".md": ("Markdown", markdown),
    ".tex": ("LaTeX", latex),
    ".csv": ("CSV", csv_text),
}


def summary_file(table: SummaryTable, suffix: str) -> bytes:
    """The contents of a file with one of the suffixes in `FORMATS`, with its checksum."""
    if suffix == ".csv":
        return csv_bytes(_with_checksum(table))
    _, write = FORMATS[suffix]
    return with_checksum(f"{write(table)}\n".encode(), suffix)


def is_unedited_summary(data: bytes, suffix: str) -> bool:
    """Whether the file is exactly as `summary_file` made it."""
    if suffix != ".csv":
        return has_valid_checksum(data, suffix)
    text = data.decode("utf-8-sig", errors="replace")
    return "averaged" in text.partition("\n")[0].split(",") and any(
        found[1] == checksum((text[: found.start(1)] + text[found.end(1) :]).encode())
        for found in _SEALED_NUMBER.finditer(text)
    )


def seeds_by_row(data: bytes, suffix: str) -> list[int]:
    """Read back from an unedited summary. The rows of refused cells are left out."""
    lines = data.decode("utf-8-sig", errors="replace").splitlines()
    if suffix == ".csv":
        rows = list(csv.reader(lines))
    elif suffix == ".md":
        rows = [line[2:-2].split(" | ") for line in lines if line.startswith("| ")]
    else:
        rows = [line[:-3].split(" & ") for line in lines if line.endswith(r" \\")]
    headings = [cell.strip().lower() for cell in rows[0]] if rows else []
    if "seeds" not in headings:
        return []
    column = headings.index("seeds", headings.index("model"))
    cells = (row[column].split(" of ")[-1].strip() for row in rows[1:])
    return [int(float(cell)) for cell in cells if cell[:1].isdigit()]


def _with_checksum(table: SummaryTable) -> str:
    """It follows the last fraction, or the last count if there is none."""
    rows = [list(row) for row in zip(*table.numbers.values(), strict=True)]
    places = [
        (isinstance(cell, float), column, row)
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells)
        if isinstance(cell, int | float) and 1e-6 < cell < 1e15
    ]
    _, column, row = max(places)
    number = f"{rows[row][column]:.{_DECIMALS}f}"

    def text_with(cell: str) -> str:
        rows[row][column] = cell
        return _csv_of([list(table.numbers), *rows])

    return text_with(number + checksum(text_with(number).encode()))
