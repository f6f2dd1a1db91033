"""A task made of the user's own examples."""

import unicodedata
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from explorer.spec import limits
from explorer.spec.lent import Lent
from explorer.spec.prepared import Prepared
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.spec.task import StartTokens, TaskSpec
from explorer.tasks.cutting import (
    LEFT_TO_RIGHT,
    SPACE,
    UNKNOWN,
    characters,
    cut_cell,
    respell_to_known,
)
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.listed import ExampleListTask
from explorer.tasks.notes import counted
from explorer.tasks.pairs.preparing import prepared_pairs, prepared_test_pairs
from explorer.tasks.pairs.published import PairsInPublishedTokens
from explorer.tasks.pairs.small import PromptsAndAnswers
from explorer.tasks.recipes import cached_by_data_recipe, cached_per_test_set
from explorer.tasks.registry import task_of
from explorer.tasks.rows import NumberedExamples, PreparedRows, prepare_test_rows, split_examples
from explorer.tasks.tables.doubts import lost_rows_warning, why_unlearnable
from explorer.tasks.tables.examples import Examples, tidy_examples
from explorer.tasks.tables.guesses import Cuts, guess_cuts
from explorer.tasks.tables.numbering import number_examples, number_with_vocabulary
from explorer.tasks.tables.settings import TableSettings, columns_of
from explorer.tasks.tables.warnings import table_warnings, targets_are_next_tokens
from explorer.tasks.task import DIFFERENT_FORM_REASON, Task
from explorer.tasks.texts.prepared import LentTokens

_NOTABLE_SIMILAR_SHARE = 0.05  # of the rows. Nearly every real table has a few.


class TableSpec(TableSettings):
    """Your own examples, from a table, a workbook or a JSON file with inputs and their targets."""

    title = "Your own table"
    rank = 18

    kind: Literal["table"] = "table"

    def settings_for_start(self, origin: TaskSpec | Lent | PretrainedModel) -> dict[str, Any]:
        writes = isinstance(origin, PretrainedModel | LentTokens | TextSpec) or (
            isinstance(origin, TableSpec) and origin.targets == "answer"
        )
        return {"targets": "answer"} if writes and self.targets == "auto" else {}

    def with_tokens_of(self, source: PretrainedModel | Lent) -> Self:
        if self.targets != "answer":
            return super().with_tokens_of(source)
        own = self.with_own_tokens()
        if isinstance(source, PretrainedModel) or (
            isinstance(source, LentTokens) and source.digest != own.tokens_to_lend().digest
        ):
            return self.model_copy(update={"start_tokens": StartTokens.of(source)})
        return own

    def tokens_to_lend(self) -> Lent:
        task = task_of(self)
        return task.lent if isinstance(task, PromptsAndAnswers) else super().tokens_to_lend()

    def data_as_prepared(self, tested: TaskSpec | None = None) -> Prepared | None:
        has_answers = self.targets == "answer"
        if tested is None:
            return prepared_pairs(self) if has_answers else _recorded_or_prepared(self)
        if isinstance(tested, TableSpec):
            own = self.with_own_tokens()
            with suppress(CannotTestError):
                return (prepared_test_pairs if has_answers else _prepared_test)(own, tested)
        return None


class TableReading(NamedTuple):
    """A table's examples, with what the user should be told about how they were read."""

    examples: Examples
    doubts: list[str]  # why it may be misread, though the user has chosen its columns
    unused_column_notes: list[str]  # on those that are not used


def read_table(spec: TableSpec) -> TableReading:
    """Read a table's rows as tokens. The result does not depend on how they will be numbered."""
    return _read(spec.but(vocabulary=limits.VOCABULARY, shared_tokens=False))


@cached_by_data_recipe(8)
def _read(spec: TableSpec) -> TableReading:
    columns = columns_of(spec)
    cuts = guess_cuts(columns.pairs, spec.cuts) if columns.pairs else spec.cuts
    examples = tidy_examples(columns, cuts, spec.length, spec.clashes)
    doubt = why_unlearnable(columns.rows, columns.evidence) or lost_rows_warning(columns, examples)
    return TableReading(examples, [doubt] if doubt else [], columns.notes_on_unused_columns)


def _recorded_or_prepared(spec: TableSpec) -> PreparedRows:
    recorded = spec.data_as_recorded()
    return recorded if isinstance(recorded, PreparedRows) else _prepare(spec)


@cached_by_data_recipe(8)
def _prepare(spec: TableSpec) -> PreparedRows:
    """Read, number and split a table."""
    examples = read_table(spec).examples
    numbered = number_examples(examples, spec.vocabulary, shared=spec.shared_tokens)
    if len(numbered.listing.inputs) < 2:
        raise BadInputError(" ".join(["too few different inputs are left.", *numbered.notes]))
    return split_examples(
        numbered.listing,
        cuts=(examples.cuts.tokens, examples.cuts.target_tokens),
        next_token=examples.cuts.targets == "per_position"
        and targets_are_next_tokens(examples.rows),
        notes=[
            *table_warnings(examples),
            *examples.notes,
            *numbered.notes,
            *_notes_on_similar_rows(numbered.listing),
        ],
    )


def _notes_on_similar_rows(listing: NumberedExamples) -> list[str]:
    """A note for the user, if many rows are nearly the same as another."""
    sizes = np.bincount(listing.groups)
    if (alike := int(sizes[sizes > 1].sum())) < _NOTABLE_SIMILAR_SHARE * len(listing.inputs):
        return []
    return [
        (
            f"{alike:,} rows are like another, with other capitals, spacing or punctuation. Such "
            "rows stay on one side of the split, and count once towards a score's certainty."
        )
    ]


def _cut_as_in_training(spec: TableSpec, trained: PreparedRows) -> TableSpec:
    """A test set's settings, with the training table's cuts in place of each "auto"."""
    cuts = Cuts(*trained.cuts, trained.form)._asdict()
    return spec.but(**{name: cut for name, cut in cuts.items() if getattr(spec, name) == "auto"})


@cached_per_test_set
def _prepared_test(spec: TableSpec, tested: TableSpec) -> PreparedRows:
    """Prepare a test set with the training table's tokens, and without rows that training has."""
    if isinstance(recorded := spec.data_as_recorded(tested), PreparedRows):
        return recorded
    if tested.targets == "answer":
        raise CannotTestError(DIFFERENT_FORM_REASON)
    trained = _recorded_or_prepared(spec)
    try:
        examples = read_table(_cut_as_in_training(tested, trained)).examples
    except BadInputError:
        read_table(tested)  # raises too, if the fault lies in its file alone
        raise CannotTestError(DIFFERENT_FORM_REASON) from None
    if examples.cuts.targets != trained.form:
        raise CannotTestError(DIFFERENT_FORM_REASON)
    numbered = number_with_vocabulary(examples, trained.tokens, trained.classes, trained.likeness)
    listing, notes = numbered.listing, [*examples.notes, *numbered.notes]
    if not listing.inputs:
        raise CannotTestError(" ".join(["too few different inputs are left.", *numbered.notes]))
    seen = listing.resembles_any(trained.seen)
    if seen.all():
        raise CannotTestError("all its inputs also occur in training")
    if seen.any() and tested.source != spec.source:
        notes.append(f"Left out {counted(int(seen.sum()), 'row')} that training has, or nearly so.")
    return prepare_test_rows(
        listing, ~seen, cuts=trained.cuts, next_token=trained.next_token, notes=notes
    )


class Table(ExampleListTask[TableSpec]):
    """The task made of a user's table."""

    @classmethod
    def of(cls, spec: TableSpec) -> Task[TaskSpec]:
        if spec.targets != "answer":
            return Table(spec)
        source = spec.start_tokens and spec.start_tokens.source
        if isinstance(source, PretrainedModel):
            return PairsInPublishedTokens(spec, prepared_pairs(spec), source)
        lent = source if isinstance(source, LentTokens) else None
        return PromptsAndAnswers(spec, prepared_pairs(spec), lent)

    def __init__(self, spec: TableSpec, trained: "Table | None" = None) -> None:
        """For a test set, `trained` is the training table, whose token numbers it takes."""
        super().__init__(spec)
        self._trained, self.is_test = trained, trained is not None
        if trained:
            prepared = _prepared_test(trained.spec.with_own_tokens(), spec)
        else:
            prepared = _recorded_or_prepared(spec)
        self._use_prepared(prepared, (trained or self).spec.start_names)

    def task_for_test_set(self, other: TaskSpec) -> "Table | None":
        return Table(other, self) if isinstance(other, TableSpec) else None

    @property
    def is_recorded(self) -> bool:
        """Whether its examples come from a recording, and not from reading the file."""
        if self._trained:
            return self._trained.spec.data_as_recorded(self.spec) is not None
        return self.spec.data_as_recorded() is not None

    @property
    def examples(self) -> Examples:
        """The rows of its file, as they are read today."""
        return self._reading().examples

    def _reading(self) -> TableReading:
        trained = self._trained
        return read_table(
            _cut_as_in_training(self.spec, trained.prepared) if trained else self.spec
        )

    @property
    def explanation(self) -> str:
        shortest, longest = self.lengths.min(), self.lengths.max()
        lengths = f"{shortest} to {longest}" if shortest < longest else longest
        unit = "characters" if self.prepared.cuts[0] == "characters" else "words"
        choice = f"one of {len(self.classes):,} targets" if self.classes[1:] else "the same target"
        targets = (
            f"a sequence of up to {self.fixed_answer_count - 1} tokens "
            f"({len(self.classes) - 1:,} different) for each row"
            if self.sequence
            else f"{choice} for each {'row' if self.pooled else 'position'}"
        )
        return (
            f"{len(self.lengths):,} examples of {lengths} {unit}, from a vocabulary of "
            f"{len({*self.fields[0]} - {UNKNOWN}):,}, with {targets}."
        )

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on how the table was read. A recording lacks those about the whole file."""
        if self.is_recorded:
            return [*self.spec.decoding_notes, *self.prepared.notes]
        _, doubts, unused_column_notes = self._reading()
        return [*doubts, *self.spec.decoding_notes, *self.prepared.notes, *unused_column_notes]

    def split_typed_text(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text.replace(LEFT_TO_RIGHT, ""))
        known, by_words = {*self.fields[0], UNKNOWN}, self.prepared.cuts[0] != "characters"
        words = [self._respelled(word, known, by_words=by_words) for word in text.split()]
        if by_words:
            # "film," is two tokens, unless the table has it as one.
            cuts = ([w] if {w, w.lower()} & known else cut_cell(w, "words") for w in words)
            return [token for tokens in cuts for token in tokens]
        if not all(len(characters(word)) == 1 or word == UNKNOWN for word in words):
            words = characters((SPACE if SPACE in known else "").join(words))
        # A character without a token of its own may have one for each of its parts.
        parts = (word if word not in known and known >= {*word} else [word] for word in words)
        return [token for tokens in parts for token in tokens]

    @cached_property
    def _letters(self) -> set[str]:
        return set("".join(self.fields[0]))

    def _respelled(self, word: str, known: set[str], *, by_words: bool) -> str:
        """A typed word in the spelling that the table has, which may include quotation marks."""
        for whole in (word, respell_to_known(word, self._letters, by_words=False)):
            if whole in known:
                return whole
        return respell_to_known(word, known, by_words=by_words)

    def token_number(self, name: str, field: int) -> int:
        known = self.fields[field]
        is_new = name not in known and name.lower() not in known
        return super().token_number(UNKNOWN if is_new and UNKNOWN in known else name, field)
