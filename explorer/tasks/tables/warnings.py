"""What would make a table's scores mean less than they seem to."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from explorer.tasks.notes import counted, line_numbers_text, quoted_list
from explorer.tasks.tables.examples import Examples, Row

_FEW_ROWS = 50
_DECIMAL = re.compile(r"[-+]?\d*[.,]\d+")


def targets_are_next_tokens(rows: Sequence[Row]) -> bool:
    """Whether each target is the input's next token."""
    telling = [row for row in rows if len(set(row.input)) > 1]
    moved = sum(row.input[1:] == row.target[: len(row.input) - 1] for row in telling)
    return moved > 0.9 * len(telling)


def table_warnings(examples: Examples) -> Iterator[str]:
    """A sentence on each thing about the examples that would make their scores mislead."""
    rows, kind = examples.rows, examples.cuts.targets
    whole = Counter(row.target for row in rows)
    tokens = Counter(name for row in rows for name in row.input)
    if len(whole) == 1:
        yield "Every row has the same target, so there is nothing to learn."
    elif kind == "per_row" and (once := list(whole.values()).count(1)) > max(3, len(rows) / 2):
        yield (
            f"{once:,} of the {len(rows):,} rows have a label that no other row has, so held-out "
            'answers cannot be learned. Read the targets as sequences: targets = "sequence".'
        )
    elif list(tokens.values()).count(1) > tokens.total() / 2 and len(rows) >= _FEW_ROWS:
        yield (
            "Most tokens occur only once, so little can be learned about held-out rows. "
            'Try tokens = "characters", or more rows.'
        )
    lone = [row for row in rows if whole[row.target] == 1]
    if kind == "per_row" and 0 < len(lone) <= len(rows) / 20:  # such as a slip, or a row of totals
        labels, lines = (
            quoted_list(row.target[0] for row in lone),
            line_numbers_text([row.line for row in lone]),
        )
        yield f"A label that occurs only once cannot be learned: {labels} ({lines})."
    if kind != "per_row" and targets_are_next_tokens(rows):
        yield (
            "The target is the input moved by one, so a model that sees ahead only has to copy. "
            "Make every layer causal, or read the inputs as a text."
        )
    if (
        kind == "sequence"
        and sum(bool(_DECIMAL.fullmatch("".join(x))) for x in whole) > len(whole) / 2
    ):
        yield (
            "The targets are quantities, which a model has to write digit by digit. A number that "
            "is nearly right counts as wrong, so expect low scores."
        )
    if len(rows) < _FEW_ROWS:
        yield f"With only {counted(len(rows), 'example')}, held-out scores are mostly luck."
