"""A table's tokens and targets as numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.cutting import END, UNKNOWN
from explorer.tasks.likeness import Likeness, likeness_for
from explorer.tasks.notes import counted, left_out_notes, quoted_list
from explorer.tasks.rows import NumberedExamples, TargetForm
from explorer.tasks.tables.examples import Examples, Row, row_with_commonest_target


@dataclass(frozen=True)
class NumberingResult:
    """Numbered examples, with sentences on what numbering them has changed or left out."""

    listing: NumberedExamples
    notes: list[str]


def number_examples(examples: Examples, most: int, *, shared: bool = False) -> NumberingResult:
    """Number the examples with a vocabulary of their own, of at most `most` tokens.

    If the vocabulary is `shared`, the same tokens are the classes too.
    """
    inputs = Counter(name for row in examples.rows for name in row.input)
    targets = Counter(name for row in examples.rows for name in row.target)
    if examples.cuts.targets == "per_row" and len(targets) > limits.VOCABULARY:
        raise BadInputError(
            f"the table has {len(targets):,} different labels; the limit is "
            f'{limits.VOCABULARY:,}. Use targets = "sequence", or another column.'
        )
    if shared and examples.cuts.targets != "sequence":  # whose end is no input's token
        both = (*_commonest(inputs + targets, most - 1), UNKNOWN)
        return number_with_vocabulary(examples, both, both)
    tokens = (*_commonest(inputs, most - 1), UNKNOWN)
    reserved = 0 if examples.cuts.targets == "per_row" else 2  # for UNKNOWN and END
    classes = _commonest(targets, limits.VOCABULARY - reserved)
    if len(classes) < len(targets):
        classes.append(UNKNOWN)
    if examples.cuts.targets == "sequence":
        classes.append(END)
    return number_with_vocabulary(examples, tokens, tuple(classes))


def _commonest(counts: Counter[str], most: int) -> list[str]:
    """The `most` commonest names, in alphabetical order."""
    names = sorted(counts.keys() - {UNKNOWN}, key=lambda name: (-counts[name], name))
    return sorted(names[:most])


def number_with_vocabulary(
    examples: Examples,
    tokens: Sequence[str],
    classes: Sequence[str],
    likeness: Likeness | None = None,
) -> NumberingResult:
    """Number the examples with given tokens and classes, which may be another table's.

    Other tokens become the unknown token. If there is none, their rows are left out.
    """
    rows, notes = list(examples.rows), list[str]()
    ending = [len(classes) - 1] if examples.cuts.targets == "sequence" else []
    token_of = {name: index for index, name in enumerate(tokens)}
    class_of = {name: index for index, name in enumerate(classes[: len(classes) - len(ending)])}
    for side, known, noun in (("input", token_of, "token"), ("target", class_of, "target token")):
        names = Counter(name for row in rows for name in getattr(row, side))
        if not (strange := [name for name in names if name not in known]):
            continue
        if UNKNOWN in known:
            share = sum(map(names.__getitem__, strange)) / names.total()
            notes.append(
                f"Read {counted(len(strange), f'rare or new {noun}')} "
                f"({quoted_list(strange)}) as {UNKNOWN}. "
                f"That is {max(share, 0.001):.1%} of all."
            )
            continue
        lost = {row.line for row in rows if not known.keys() >= set(getattr(row, side))}
        notes += left_out_notes(
            sorted(lost), f"with {quoted_list(strange)}, which training does not have"
        )
        rows = [row for row in rows if row.line not in lost]
    alike = defaultdict(list)
    for row in rows:
        alike[tuple(_token_numbers(row.input, token_of))].append(row)
    if merged := len(rows) - len(alike):
        notes.append(f"Left out {counted(merged, 'row')} that {UNKNOWN} made equal to another.")
    answers = {given: _target_numbers(group, class_of) + ending for given, group in alike.items()}
    texts = {given: [row.text for row in group] for given, group in alike.items()}
    likeness = likeness or likeness_for([row.text for row in examples.rows], examples.beginnings)
    form = cast(TargetForm, examples.cuts.targets)
    return NumberingResult(
        NumberedExamples(form, tuple(tokens), tuple(classes), answers, texts, likeness), notes
    )


def _target_numbers(rows: list[Row], class_of: dict[str, int]) -> list[int]:
    return _token_numbers(
        (row_with_commonest_target(rows) if rows[1:] else rows[0]).target, class_of
    )


def _token_numbers(names: Iterable[str], known: dict[str, int]) -> list[int]:
    return [known[name if name in known else UNKNOWN] for name in names]
