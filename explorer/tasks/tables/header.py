"""Which row of a table is its header, and which rows are its examples."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from explorer.spec.fields import canonical_word
from explorer.tasks.notes import line_numbers_text, quoted_list
from explorer.tasks.tables.cells import Record, Rows
from explorer.tasks.tables.names import header_words_in, look_like_column_names

_HEADER_SEARCH_ROWS = 10  # rows
_MARKDOWN_RULE = re.compile(r"(:?-{3,}:?)?")  # under the header of a table in Markdown
_CHARACTER_CLASSES = (
    r"\d",
    r"[^\W\d_]",
    r"[^\0-\x7f]",
    " ",
)  # a digit, a letter, a foreign letter, a space


def rows_under_header(rows: Rows, header: bool | None, keys: Collection[str]) -> Rows:
    """Find a table's header, and return the rows below it with a name or "" for each column.

    `header` is the user's setting, if there is one. `keys` are column names that the settings use.
    """
    if rows.names is not None or not rows.records:
        return replace(rows, names=rows.names or ())
    records, wanted = rows.records, {canonical_word(x) for x in keys if x and not x.isdecimal()}
    full = [index for index, row in enumerate(records) if row.has_several_cells][
        :_HEADER_SEARCH_ROWS
    ] or [0]
    named = [index for index in full if _has_names(records[index], wanted)]
    start = named[0] if named and header is not False else _first_row_after_titles(records, full)
    first, notes = records[start], list(rows.notes)
    if header is None:
        header = (
            bool(named) or start != full[0] or _differs_from_rows_below(first, records[start + 1 :])
        )
    if above := [row.line for row in records[:start] if not row.cells[0].startswith("sep=")]:
        notes.append(f"Skipped what stands above the table ({line_numbers_text(above)}).")
    body = records[start:]
    if header:  # which recurs where files were joined
        body = [row for row in body if lowercase_cells(row) != lowercase_cells(first)]
    if body and all(_MARKDOWN_RULE.fullmatch(cell) for cell in body[0].cells):
        body = body[1:]
    if header and body and _is_second_header(body):
        cells = quoted_list(body[0].cells[:2]) if len(body[0].cells) == 2 else "its cells"
        notes.append(f"Skipped line {body[0].line}, since {cells} look like a header too.")
        body = body[1:]
    names = tuple(
        first.cell(column) if header else "" for column in range(table_width(first, body))
    )
    return replace(rows, records=body, names=names, notes=notes, has_header=header)


def _first_row_after_titles(records: Sequence[Record], full: Sequence[int]) -> int:
    """The index of the row at which the table begins.

    A title above it may have several cells, but it has fewer than the table, or a blank row under
    it.
    """
    filled = [sum(map(bool, row.cells)) for row in records[:200]]
    usual = max(set(filled), key=filled.count)
    gaps = [i for i in full[1:] if records[i].line > records[i - 1].line + 1]
    whole = [i for i in full if i < len(filled) and filled[i] >= usual]
    for start in (*whole[:1], *(gaps if len(gaps) == 1 else ())):
        if start == full[0]:
            continue
        below = [row for row in records[start + 1 :] if sum(map(bool, row.cells)) >= usual]
        if _differs_from_rows_below(records[start], below):
            return start
    return full[0]


def lowercase_cells(row: Record) -> list[str]:
    return [cell.lower() for cell in row.cells]


def table_width(first: Record, body: Sequence[Record]) -> int:
    """The number of columns: that of the first row, unless nearly every other row has more."""
    widths = Counter(len(row.cells) for row in body if row.has_several_cells)
    usual, count = next(iter(widths.most_common(1)), (0, 0))
    return max(len(first.cells), usual if count >= 0.9 * widths.total() else 0)


def _has_names(row: Record, wanted: set[str]) -> bool:
    """Whether the row has the `wanted` column names, or else usual ones."""
    if wanted:
        return wanted <= set(map(canonical_word, row.cells))
    if len(row.cells) == 1:
        return " " not in row.cells[0] and bool(header_words_in(row.cells[0]))
    return look_like_column_names(row.cells)


def _is_second_header(body: Sequence[Record]) -> bool:
    """Whether the first row under the header consists of column names too."""
    first, below = body[0], body[1:]
    recurs = (row.cell(i) == cell for row in below for i, cell in enumerate(first.cells) if cell)
    return look_like_column_names(first.cells) and not any(recurs)


def _differs_from_rows_below(first: Record, rest: Sequence[Record]) -> bool:
    """Whether a first row is unlike those under it, however long its cells are."""
    cells = list(filter(None, first.cells))
    sample = rest[:: 1 + len(rest) * len(first.cells) // 10**5]
    is_counting = cells == [str(number) for number in range(len(cells))]  # as pandas names columns
    if not is_counting and any(re.fullmatch(r"[-+.,\d]+", cell) for cell in cells):
        return False
    capitals = len(rest) >= 8 and all(cell[0].isupper() for cell in cells)
    if capitals and not any(cell[:1].isupper() for row in sample for cell in row.cells):
        return True
    columns = [[x for row in sample if (x := row.cell(i))] for i in range(len(first.cells))]
    pairs = [(x, below) for x, below in zip(first.cells, columns, strict=True) if x and below[3:]]
    if len({_header_words_absent_below(cell, below) for cell, below in pairs} - {frozenset()}) > 1:
        return True
    return any(
        _is_not_among_labels(cell, below) or _lacks_a_character_class(cell, below)
        for cell, below in pairs
    )


def _header_words_absent_below(cell: str, below: Sequence[str]) -> frozenset[str]:
    """The words in a cell that are usual in headers, and that no cell below it has."""
    words = frozenset(word for word in header_words_in(cell) if len(word) > 3)
    return words and words - header_words_in(" ".join(below[:300]))


def _is_not_among_labels(cell: str, below: Sequence[str]) -> bool:
    """Whether the cells below are recurring labels, and this cell is not one of them."""
    counts = Counter(each.casefold() for each in below)
    return cell.casefold() not in counts and list(counts.values()).count(1) <= len(below) // 100


def _lacks_a_character_class(cell: str, below: Sequence[str]) -> bool:
    """Whether every cell below has a digit, a letter or a space that this cell lacks."""
    marks = _CHARACTER_CLASSES if len(below) >= 8 else ()  # among fewer rows, it could be chance
    return any(not re.search(m, cell) and all(re.search(m, x) for x in below) for m in marks)
