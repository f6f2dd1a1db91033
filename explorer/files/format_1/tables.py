"""A table's rows, tokens and split in format 1: a hash of an input's tokens decided its side."""

from collections import defaultdict

import numpy as np

from explorer.files.format_1.columns import old_columns, old_cuts
from explorer.files.format_1.plain_tables import plain_examples
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.notes import quoted_list
from explorer.tasks.rows import Flags, NumberedExamples, PreparedRows
from explorer.tasks.scoring import HELD_OUT_ROWS, TEST_ROWS, rows_within_time_budget
from explorer.tasks.tables.examples import Examples, tidy_examples
from explorer.tasks.tables.numbering import number_examples, number_with_vocabulary
from explorer.tasks.tables.warnings import table_warnings, targets_are_next_tokens
from explorer.tasks.task import HELD_OUT_SHARE, Ints

_HELD_OUT_STREAM = 1
_ENOUGH_ROWS = 5  # of a class, for it to belong on both sides


def _largest_held_out_hash(hashes: np.ndarray) -> np.uint64:
    distinct = np.unique(hashes)
    return np.uint64(distinct[max(0, round(HELD_OUT_SHARE * len(distinct)) - 1)])


def _choose_scored_rows(listing: NumberedExamples, unseen: Flags, rows: int) -> Ints:
    longest, most = max(map(len, listing.inputs)), max(map(len, listing.answers.values()))
    order = np.random.default_rng(_HELD_OUT_STREAM).permutation(np.flatnonzero(unseen))
    return order[: rows_within_time_budget(rows, longest, most)]


def _leak_warning(listing: NumberedExamples, scored: Ints, seen: np.ndarray) -> str:
    """A sentence that says so if training has near copies of scored rows; else empty."""
    if not (leaked := int(listing.resembles_any(seen)[scored].sum())):
        return ""
    return (
        f"Training has {leaked:,} of the {len(scored):,} scored rows too, with other capitals, "
        "spacing or punctuation."
    )


def _missing_class_warning(listing: NumberedExamples, held_out: Flags) -> str:
    """A sentence that says so if a class is on only one side of the split; else empty."""
    sides = defaultdict(list)
    for labels, is_held in zip(listing.labels, held_out.tolist(), strict=True):
        for label in labels:
            sides[listing.classes[label]].append(is_held)
    missing = [x for x, own in sides.items() if len(own) >= _ENOUGH_ROWS and len(set(own)) == 1]
    if listing.form != "per_row" or not missing:
        return ""
    return f"All rows of {quoted_list(sorted(missing))} are on one side of the split."


def split_by_hash(listing: NumberedExamples, **more: object) -> PreparedRows:
    """Split the examples as format 1 did, and note any flaw of that split."""
    held_out = listing.hashes <= _largest_held_out_hash(listing.hashes)
    scored = _choose_scored_rows(listing, held_out, HELD_OUT_ROWS)
    flaw = _leak_warning(listing, scored, listing.keys_of(~held_out)) or _missing_class_warning(
        listing, held_out
    )
    return listing.prepared(held_out, scored, flaw=flaw, **more)


def _cuts(examples: Examples) -> tuple[str, str]:
    return examples.cuts.tokens, examples.cuts.target_tokens


def general_examples(spec: TableSpec) -> Examples:
    """The examples of a table that does not have the plain form."""
    columns = old_columns(spec)
    cuts = old_cuts(columns.pairs, spec.cuts) if columns.pairs else spec.cuts
    return tidy_examples(columns, cuts, spec.length, spec.clashes)


def prepared_table(spec: TableSpec) -> PreparedRows:
    """Read, number and split a table as format 1 did."""
    if examples := plain_examples(spec):  # it had no unknown token
        tokens = sorted({name for row in examples.rows for name in row.input})
        classes = sorted({name for row in examples.rows for name in row.target})
        numbered = number_with_vocabulary(examples, tokens, classes)
    else:
        examples = general_examples(spec)
        numbered = number_examples(examples, spec.vocabulary)
    return split_by_hash(
        numbered.listing,
        cuts=_cuts(examples),
        next_token=examples.cuts.targets == "per_position"
        and targets_are_next_tokens(examples.rows),
        notes=[*table_warnings(examples), *examples.notes, *numbered.notes],
    )


def prepared_test(trained: PreparedRows, tested: TableSpec) -> PreparedRows | None:
    """Prepare a table as a test set as format 1 did. None if no model could run on it."""
    examples = plain_examples(tested) or general_examples(tested)
    if examples.cuts.targets != trained.form:
        return None
    numbered = number_with_vocabulary(examples, trained.tokens, trained.classes, trained.likeness)
    if not (listing := numbered.listing).inputs:
        return None
    unseen = ~np.isin(listing.hashes, trained.hashes[~trained.held_out])
    if not unseen.any():
        return None
    scored = _choose_scored_rows(listing, unseen, TEST_ROWS)
    return listing.prepared(
        unseen,
        scored,
        cuts=_cuts(examples),
        next_token=trained.next_token,
        notes=[*examples.notes, *numbered.notes],
        flaw=_leak_warning(listing, scored, trained.seen),
    )
