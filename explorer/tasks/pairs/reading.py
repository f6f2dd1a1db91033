"""A table's rows as prompts and answers, with their capitals, spaces and line breaks."""

import unicodedata
from typing import NamedTuple

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import left_out_notes
from explorer.tasks.tables.cells import Record
from explorer.tasks.tables.columns import Columns
from explorer.tasks.tables.names import names_rejected_answers
from explorer.tasks.tables.settings import TableSettings, columns_of


class Pair(NamedTuple):
    """A prompt with its right answer, and perhaps with a worse one."""

    prompt: str
    answer: str
    rejected: str = ""


def tidied(text: str) -> str:
    """A cell or a typed prompt as models read it, so that the two cannot differ."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()


def pair_in(row: Record, columns: Columns) -> Pair:
    """Each column of the prompt, such as an instruction and its input, begins a new line."""
    (inputs, target), rejected = columns.roles, columns.rejected
    prompt = "\n".join(filter(None, (tidied(row.as_written(column)) for column in inputs)))
    answer = tidied(row.as_written(target))
    worse = "" if rejected is None else tidied(row.as_written(rejected))
    return Pair(prompt, answer, "" if worse == answer else worse)


def read_pairs(spec: TableSettings) -> tuple[list[Pair], list[str]]:
    """Each different pair once, and sentences on the rows that were left out."""
    columns = columns_of(spec)
    if len(columns.usable) > limits.TABLE_ROWS:
        raise BadInputError(
            f"it has {len(columns.usable):,} rows, and the limit is {limits.TABLE_ROWS:,}."
        )
    if len(columns.names) == 2 and any(map(names_rejected_answers, columns.names)):
        raise BadInputError(
            "it needs prompts, chosen answers and rejected ones. Add the column that it lacks; a "
            "prompt may be the same in every row."
        )
    pairs: dict[Pair, None] = {}
    repeated = []
    for row in columns.usable:
        pair = pair_in(row, columns)
        if pair in pairs:
            repeated.append(row.line)
        pairs[pair] = None
    notes = [*columns.notes, *left_out_notes(repeated, "with the same cells as an earlier one")]
    return list(pairs), notes
