"""A list of examples as prepared: numbered, and split into training rows and held-out rows."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from explorer.spec import limits
from explorer.spec.prepared import Prepared
from explorer.tasks.cutting import UNKNOWN
from explorer.tasks.hashing import fingerprints, text_hash
from explorer.tasks.likeness import Likeness
from explorer.tasks.scoring import (
    HELD_OUT_ROWS,
    TEST_ROWS,
    rows_for_enough_answers,
    rows_within_time_budget,
)
from explorer.tasks.task import HELD_OUT_SHARE, PAD, Ints, padded_rows

TargetForm = Literal["per_position", "per_row", "sequence"]
Input = tuple[int, ...]
Flags = NDArray[np.bool_]
Names = Annotated[tuple[str, ...], Field(min_length=1, max_length=limits.VOCABULARY + 1)]

_HELD_OUT_ONE_IN = round(1 / HELD_OUT_SHARE)  # a class in so many groups of rows is on both sides
_MAX_RARE_CLASS_ROWS = 8  # rows of rare classes, beyond the sample. More would tilt the score.


class PreparedRows(Prepared):
    """A list of examples as numbers, with its split into training rows and held-out rows."""

    descriptive: ClassVar[frozenset[str]] = Prepared.descriptive | {"groups", "likeness", "seen"}

    form: TargetForm
    next_token: bool = False
    cuts: tuple[str, str] = ("spaces", "spaces")  # how inputs and targets were cut into tokens
    tokens: Names
    classes: Names
    inputs: np.ndarray  # (rows, length), in order, and padded with −1
    targets: np.ndarray  # (rows, answers), likewise
    held_out: np.ndarray  # (rows,): whether training never sees it
    scored: np.ndarray  # the numbers of the held-out rows that models are measured on
    groups: np.ndarray  # (rows,): rows that are alike have the same number
    likeness: Likeness
    seen: np.ndarray  # the hashes of the training rows' keys, which a test set must lack

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        """Check the arrays against each other, since they may come from a damaged recording."""
        rows, length = self.inputs.shape
        kinds = [array.dtype.kind + str(array.ndim) for array in self.arrays.values()]
        filled = self.inputs != PAD
        sound = (
            kinds == ["i2", "i2", "b1", "i1", "i1", "u1"]
            and len(self.targets) == len(self.held_out) == len(self.groups) == rows
            and max(length, self.targets.shape[1] - 1) <= limits.LENGTH
            and (self.form != "per_position" or self.targets.shape[1] == length)
            and (self.form != "per_row" or self.targets.shape[1] == 1)
            and PAD <= self.inputs.min() <= self.inputs.max() < len(self.tokens)
            and PAD <= self.targets.min() <= self.targets.max() < len(self.classes)
            and filled[:, 0].all()
            and (filled[:, :-1] >= filled[:, 1:]).all()
            and (self.targets >= 0).any(axis=1).all()
            and 0 <= self.scored.min() <= self.scored.max() < rows
            and self.held_out[self.scored].all()
        )
        if not sound:
            raise ValueError("its arrays do not fit together")
        return self

    @property
    def hashes(self) -> NDArray[np.uint64]:
        """A hash of each input's tokens."""
        return fingerprints(self.inputs[:, :, None].astype(np.int64))

    def suits(self, trained: Prepared | None) -> bool:
        if not isinstance(trained, PreparedRows):
            return not self.held_out.all()
        names = ("form", "tokens", "classes")
        return all(getattr(self, name) == getattr(trained, name) for name in names)


@dataclass(frozen=True)
class NumberedExamples:
    """Examples as numbers, each input once, before they are split."""

    form: TargetForm
    tokens: tuple[str, ...]
    classes: tuple[str, ...]
    answers: Mapping[Input, Sequence[int]]
    texts: Mapping[Input, Sequence[str]]  # of all the rows that became this input, before any cut
    likeness: Likeness

    @cached_property
    def inputs(self) -> list[Input]:
        return sorted(self.answers)  # so that the order of the rows does not matter

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return fingerprints(padded_rows(self.inputs, max(map(len, self.inputs))))

    @cached_property
    def keys(self) -> list[set[int]]:
        """For each input, hashes of its text as the user wrote it and as a model reads it."""
        names = ["\N{LATIN LETTER GLOTTAL STOP}" if x == UNKNOWN else x for x in self.tokens]
        whole = Likeness(self.likeness.ignoring)
        return [
            {text_hash(self.likeness.key(text)) for text in self.texts[given]}
            | {text_hash(whole.key(" ".join([names[token] for token in given])))}
            for given in self.inputs
        ]

    @cached_property
    def groups(self) -> Ints:
        """A group number for each input. Inputs that are alike, even through others, share it."""
        leaders = list(range(len(self.inputs)))

        def leader(row: int) -> int:
            while leaders[row] != row:
                leaders[row] = row = leaders[leaders[row]]
            return row

        first_with: dict[int, int] = {}
        for row, keys in enumerate(self.keys):
            for key in keys:
                earlier, later = sorted((leader(first_with.setdefault(key, row)), leader(row)))
                leaders[later] = earlier
        found = np.array([leader(row) for row in range(len(leaders))])
        return found if found.any() else np.arange(len(found))  # one group cannot be split

    @cached_property
    def labels(self) -> list[set[int]]:
        """For each input, the classes that occur among its answers."""
        return [{x for x in self.answers[given] if x >= 0} for given in self.inputs]

    def keys_of(self, rows: Flags) -> NDArray[np.uint64]:
        """The keys of the chosen rows, sorted."""
        keys = {key for row in np.flatnonzero(rows) for key in self.keys[row]}
        return np.array(sorted(keys), dtype=np.uint64)

    def resembles_any(self, seen: NDArray[np.uint64]) -> Flags:
        """For each input, whether one of its keys is among those `seen` in training."""
        known = set(seen.tolist())
        return np.array([not known.isdisjoint(keys) for keys in self.keys])

    def prepared(self, held_out: Flags, scored: Ints, **more: object) -> PreparedRows:
        """These examples with a given split, as the value that a recording stores."""

        def table(rows: Sequence[Sequence[int]]) -> NDArray[np.int16]:
            return padded_rows(rows, max(map(len, rows)))[:, :, 0].astype(np.int16)

        return PreparedRows.model_validate(
            {
                "form": self.form,
                "tokens": self.tokens,
                "classes": self.classes,
                "inputs": table(self.inputs),
                "targets": table([self.answers[given] for given in self.inputs]),
                "held_out": held_out,
                "scored": scored.astype(np.int32),
                "groups": self.groups.astype(np.int32),
                "likeness": self.likeness,
                "seen": self.keys_of(~held_out),
                **more,
            }
        )


def split_examples(listing: NumberedExamples, **more: object) -> PreparedRows:
    """Hold out a fifth of each class, and keep rows that are alike on the same side."""
    members = defaultdict(list)
    for row, group in enumerate(listing.groups.tolist()):
        members[group].append(row)
    groups = sorted(members.values(), key=lambda rows: listing.hashes[rows].min())
    labels = [set().union(*(listing.labels[row] for row in rows)) for rows in groups]
    in_order = _by_rarest_label(labels)
    # One group that is larger than the whole share would be most of what is scored.
    small = [x for x in in_order if len(groups[x]) <= HELD_OUT_SHARE * len(listing.inputs)]
    in_order = small or in_order
    held = set(in_order[_HELD_OUT_ONE_IN // 2 :: _HELD_OUT_ONE_IN] or in_order[:1])
    _put_classes_on_both_sides(labels, held)
    held_out = np.zeros(len(listing.inputs), dtype=np.bool_)
    held_out[[row for group in held for row in groups[group]]] = True
    return listing.prepared(held_out, _choose_scored_rows(listing, held_out, HELD_OUT_ROWS), **more)


def prepare_test_rows(listing: NumberedExamples, unseen: Flags, **more: object) -> PreparedRows:
    """Prepare examples as a test set, in which only the `unseen` rows are scored."""
    return listing.prepared(unseen, _choose_scored_rows(listing, unseen, TEST_ROWS), **more)


def _by_rarest_label(labels: Sequence[set[int]]) -> list[int]:
    """Indices sorted by their rarest label, so that every nth one samples each class evenly."""
    counts = Counter(label for own in labels for label in own)

    def rarest(index: int) -> tuple[int, int]:
        count, label = min((counts[label], label) for label in labels[index])
        return count, zlib.crc32(label.to_bytes(2))

    return sorted(range(len(labels)), key=rarest)


def _put_classes_on_both_sides(labels: Sequence[set[int]], held: set[int]) -> None:
    """Move groups into or out of `held` until every common class is on both sides.

    A class can have been missed where its groups were ordered by other, rarer classes.
    """
    holders = defaultdict(list)
    for group, own in enumerate(labels):
        for label in own:
            holders[label].append(group)
    held_count = Counter(label for group in held for label in labels[group])
    common = {label for label, groups in holders.items() if len(groups) >= _HELD_OUT_ONE_IN}

    def is_last_on_its_side(group: int, label: int) -> bool:
        training = len(holders[label]) - held_count[label]
        return (held_count[label] if group in held else training) == 1

    for label in sorted(common):
        if 0 < held_count[label] < len(holders[label]):
            continue
        for group in holders[label]:
            if not any(is_last_on_its_side(group, other) for other in labels[group] & common):
                held_count.update(dict.fromkeys(labels[group], -1 if group in held else 1))
                held ^= {group}
                break


def _choose_scored_rows(listing: NumberedExamples, held_out: Flags, usual: int) -> Ints:
    """The held-out rows to score: a sample with each class's share, in a shuffled order."""
    rows = sorted(np.flatnonzero(held_out).tolist(), key=listing.hashes.__getitem__)
    answers = [sum(x >= 0 for x in listing.answers[listing.inputs[row]]) for row in rows]
    longest, most = max(map(len, listing.inputs)), max(map(len, listing.answers.values()))
    count = max(
        rows_within_time_budget(usual, longest, most),
        rows_for_enough_answers(sum(answers) / len(rows)),
    )
    if count < len(rows):
        in_order = [rows[i] for i in _by_rarest_label([listing.labels[row] for row in rows])]
        chosen = [in_order[(2 * i + 1) * len(rows) // (2 * count)] for i in range(count)]
        rows = chosen + _rows_of_missing_classes(listing, chosen, reversed(in_order))
    return np.array(sorted(rows, key=listing.hashes.__getitem__))


def _rows_of_missing_classes(
    listing: NumberedExamples, chosen: Sequence[int], others: Iterable[int]
) -> list[int]:
    """A few more rows, which bring in the classes that the `chosen` rows lack."""
    present = set().union(*(listing.labels[row] for row in chosen))
    added = []
    for row in others:
        if not listing.labels[row] <= present:
            present |= listing.labels[row]
            added.append(row)
    return added[:_MAX_RARE_CLASS_ROWS]
