"""A table's rows as tokens, with whatever is untidy in them counted and dealt with."""

import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.cutting import cut_cell
from explorer.tasks.notes import counted, left_out_notes, line_numbers_text, quoted_list
from explorer.tasks.tables.columns import Columns, TextPair
from explorer.tasks.tables.guesses import Cuts


@dataclass(frozen=True)
class Row:
    """One example, cut into tokens."""

    line: int
    input: tuple[str, ...]
    target: tuple[str, ...]
    text: str  # the input's cell


@dataclass(frozen=True)
class Examples:
    """The rows of a table, each input once, and how they were read."""

    rows: Sequence[Row]
    cuts: Cuts
    notes: Sequence[str] = ()
    beginnings: Sequence[str] = ()  # what is left of each input that was cut


def tidy_examples(columns: Columns, cuts: Cuts, length: int, clashes: str) -> Examples:
    """Cut a table's rows into tokens, and deal with long, repeated and conflicting ones."""
    pairs, notes = columns.pairs, list(columns.notes)
    if cuts.targets == "per_row":
        pairs = _with_labels_unified(pairs, notes)
    rows = [
        Row(
            pair.line,
            cut_cell(pair.input, cuts.tokens),
            (pair.target,)
            if cuts.targets == "per_row"
            else cut_cell(pair.target, cuts.target_tokens),
            pair.input,
        )
        for pair in _within_row_limit(pairs, notes)
    ]
    if cuts.targets == "per_position":
        misfits = [row.line for row in rows if len(row.input) != len(row.target)]
        if len(misfits) > len(rows) / 2:
            raise BadInputError(
                f"{counted(len(misfits), 'target')} of {len(rows):,} "
                f"({line_numbers_text(misfits)}) are not "
                'as long as their inputs. Use targets = "sequence", or other tokens.'
            )
        notes += left_out_notes(misfits, "whose target has not one token for each of the input's")
        rows = [row for row in rows if len(row.input) == len(row.target)]
    rows, beginnings = _within_length_limit(rows, length, cuts.targets, notes)
    rows = _each_input_once(rows, clashes, notes)
    if len(rows) < 2:
        problem = "the table needs at least two different inputs: one is held out."
        raise BadInputError(" ".join([problem, *columns.notes_on_unused_columns, *notes]))
    return Examples(rows, cuts, notes, beginnings)


def label_spelling_groups(labels: Sequence[str]) -> list[list[str]]:
    """Groups of labels that differ only in their capitals, each with the commonest first.

    Short labels such as "A" and "a" are not grouped, since the difference may be meant.
    """
    counts, alike = Counter(labels), defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label.swapcase())):
        plain = unicodedata.normalize("NFKC", label)  # full-width letters are the usual ones
        alike[plain.casefold() if len(plain) > 2 or plain.lower() == "no" else plain].append(label)
    return [group for group in alike.values() if len(group) > 1]


def _with_labels_unified(pairs: list[TextPair], notes: list[str]) -> list[TextPair]:
    """The pairs with each label in its commonest spelling."""
    groups = label_spelling_groups([pair.target for pair in pairs])
    if not groups:
        return pairs
    notes.append(
        f"Labels that differ only in their capitals are one class: {quoted_list(groups[0])}."
    )
    usual = {label: group[0] for group in groups for label in group}
    return [TextPair(pair.line, pair.input, usual.get(pair.target, pair.target)) for pair in pairs]


def _within_row_limit(pairs: list[TextPair], notes: list[str]) -> list[TextPair]:
    """As many pairs as the limit allows.

    They are chosen by a hash, so that a table that is sorted by its labels keeps them all.
    """
    if len(pairs) <= limits.TABLE_ROWS:
        return pairs
    notes.append(
        f"Of {len(pairs):,} rows, {limits.TABLE_ROWS:,} (the limit) are used, from all over."
    )
    chosen = sorted(pairs, key=lambda pair: zlib.crc32(pair.input.encode()))[: limits.TABLE_ROWS]
    return sorted(chosen, key=lambda pair: pair.line)


def _within_length_limit(
    rows: list[Row], length: int, targets: str, notes: list[str]
) -> tuple[list[Row], list[str]]:
    """Cut or drop the rows that are too long. Also returns what is left of each cut input."""
    most = min(length or limits.LENGTH, limits.LENGTH, limits.TABLE_TOKENS // max(1, len(rows)))
    long = [row.line for row in rows if max(len(row.input), len(row.target)) > most]
    if long and targets == "per_row":
        notes.append(
            f"Cut {counted(len(long), 'long input')} to the first {most:,} tokens "
            f"({line_numbers_text(long)})."
        )
        beginnings = [" ".join(row.input[:most]) for row in rows if len(row.input) > most]
        return [replace(row, input=row.input[:most]) for row in rows], beginnings
    notes += left_out_notes(long, f"with more than {most:,} tokens")
    return [row for row in rows if max(len(row.input), len(row.target)) <= most], []


def row_with_commonest_target(rows: Sequence[Row]) -> Row:
    """Among rows with one input, the row with the commonest target, whatever their order."""
    counts = Counter(row.target for row in rows)
    return min(rows, key=lambda row: (-counts[row.target], zlib.crc32(repr(row.target).encode())))


def _each_input_once(rows: list[Row], clashes: str, notes: list[str]) -> list[Row]:
    """One row for each different input. `clashes` says what becomes of one with several targets."""
    alike = defaultdict(list)
    for row in rows:
        alike[row.input].append(row)
    targets = {given: len({row.target for row in group}) for given, group in alike.items()}
    if repeats := len(rows) - sum(targets.values()):
        notes.append(f"Left out {counted(repeats, 'repeated row')}.")
    if clashing := [alike[given] for given, count in targets.items() if count > 1]:
        have = "has" if len(clashing) == 1 else "have"
        fate = "Each keeps its commonest" if clashes == "keep" else "They are left out"
        first = line_numbers_text([row.line for row in clashing[0]])
        inputs = counted(len(clashing), "input")
        notes.append(f"{inputs} {have} more than one target, as on {first}. {fate}.")
    if len(clashing) > len(alike) / 2:
        notes.append("So the input does not settle the target. It may need a second column.")
    kept = (group for given, group in alike.items() if targets[given] == 1 or clashes == "keep")
    chosen = (row_with_commonest_target(group) if group[1:] else group[0] for group in kept)
    return sorted(chosen, key=lambda row: row.line)
