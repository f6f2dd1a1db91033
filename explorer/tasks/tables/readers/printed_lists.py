"""Cells such as `['the', 'dog']` or `[0 3 1]`, which is how pandas writes a list into a table."""

import re
from dataclasses import replace

from explorer.tasks.tables.cells import Record, Rows, cell_of_tokens

_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++(?:\.\d*+)?"""
_LIST = re.compile(rf"\[ ?(?:(?:{_ITEM})(?:,? |,)?)++\]")


def with_lists_as_tokens(rows: Rows) -> Rows:
    """Turn printed lists into tokens with spaces between, in each column that is mostly lists."""
    sample = rows.records[:50]
    lists = [i for row in sample for i, cell in enumerate(row.cells) if _LIST.fullmatch(cell)]
    if not (columns := {i for i in set(lists) if lists.count(i) > 0.8 * len(sample)}):
        return rows
    records = [
        Record(
            line,
            tuple(_list_as_tokens(x) if i in columns else x for i, x in enumerate(cells)),
            written or cells,
        )
        for line, cells, written in rows.records
    ]
    return replace(rows, records=records)


def _list_as_tokens(cell: str) -> str:
    if not _LIST.fullmatch(cell):
        return cell
    items = (x[1:-1] if x[0] in "'\"" else x for x in re.findall(_ITEM, cell))
    return cell_of_tokens(re.sub(r"\\(['\"\\])", r"\1", item) for item in items)
