"""What would make a table's scores mean less than they seem to."""

from collections import Counter
from collections.abc import Iterator, Sequence

from explorer.tasks.cutting import characters
from explorer.tasks.notes import counted, on_lines, quoted
from explorer.tasks.tables.columns import are_labels
from explorer.tasks.tables.examples import Examples, Row, spellings
from explorer.tasks.tables.format_1 import CODE_POINTS

_FEW_ROWS = 50


def is_moved_by_one(rows: Sequence[Row]) -> bool:
    """Whether each target is the input's next token."""
    telling = [row for row in rows if len(set(row.input)) > 1]
    moved = sum(row.input[1:] == row.target[: len(row.input) - 1] for row in telling)
    return moved > 0.9 * len(telling)


def warnings(examples: Examples) -> Iterator[str]:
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
        labels, lines = quoted(row.target[0] for row in lone), on_lines([row.line for row in lone])
        yield f"A label that occurs only once cannot be learned: {labels} ({lines})."
    if kind != "per_row" and is_moved_by_one(rows):
        yield (
            "The target is the input moved by one, so a model that sees ahead only has to copy. "
            "Make every layer causal, or read the inputs as a text."
        )
    if len(rows) < _FEW_ROWS:
        yield f"With only {counted(len(rows), 'example')}, held-out scores are mostly luck."
    if not examples.columns:
        yield from _of_plain_form(examples)


def _of_plain_form(examples: Examples) -> Iterator[str]:
    """It must be read as it always was, even where the general reader would do better."""
    rows, kind = examples.rows, examples.cuts.targets
    labels = ["".join(row.target) for row in rows]
    if kind == "per_row" and (alike := spellings(labels)):
        yield f"Labels that differ only in their capitals are separate classes: {quoted(alike[0])}."
    counts = Counter(labels)
    if kind == "per_row" and counts.pop(labels[0]) == 1 and min(counts.values(), default=0) > 2:
        yield f"Only line {rows[0].line} has the label {quoted(labels[:1])}. Is it an old header?"
    one_length = len({len(row.input) for row in rows}) == 1 < len(rows[0].input)
    spelt = examples.cuts.target_tokens == CODE_POINTS
    if kind == "per_position" and spelt and one_length and are_labels(labels):
        yield (
            f"Targets such as {quoted(labels[:1])} are read as one answer for each position. "
            'If each is one label, set targets = "per_row".'
        )
    if examples.cuts.tokens == CODE_POINTS and any(
        len(characters("".join(row.input))) < len(row.input) for row in rows
    ):
        yield (
            "Some characters, such as emoji, are cut into several tokens. "
            "Add header = true to the task, and each is one."
        )
