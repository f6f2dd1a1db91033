"""A task made of the user's own examples."""

import unicodedata
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field, PlainValidator, TypeAdapter

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.spec.task import Column, FromFile, TaskSpec
from explorer.tasks.cutting import (
    LEFT_TO_RIGHT,
    SPACE,
    UNKNOWN,
    characters,
    cut_cell,
    respell_to_known,
)
from explorer.tasks.listed import ExampleListTask
from explorer.tasks.notes import counted
from explorer.tasks.recipes import cached_by_data_recipe, cached_per_test_set
from explorer.tasks.rows import NumberedExamples, PreparedRows, prepare_test_rows, split_examples
from explorer.tasks.tables.columns import Columns, find_columns
from explorer.tasks.tables.doubts import lost_rows_warning, why_unlearnable
from explorer.tasks.tables.examples import Examples, tidy_examples
from explorer.tasks.tables.guesses import Cuts, guess_cuts
from explorer.tasks.tables.header import rows_under_header
from explorer.tasks.tables.layouts import Layout, rows_of
from explorer.tasks.tables.numbering import number_examples, number_with_vocabulary
from explorer.tasks.tables.warnings import table_warnings, targets_are_next_tokens
from explorer.tasks.task import DIFFERENT_FORM_REASON

Cut = Literal["auto", "spaces", "words", "characters"]
Keys = tuple[str, ...]
_ONE_KEY: TypeAdapter[str] = TypeAdapter(Column)
_SEVERAL_KEYS: TypeAdapter[Keys] = TypeAdapter(
    Annotated[tuple[Column, ...], Field(max_length=limits.JOINED_COLUMNS)]
)
_NOTABLE_SIMILAR_SHARE = 0.05  # of the rows. Nearly every real table has a few.


def _validate_column_keys(keys: object) -> str | Keys:
    """Validate one column's name or a list of them. Unlike a union, this reports one error."""
    if not isinstance(keys, list | tuple):
        return _ONE_KEY.validate_python(keys)
    found = _SEVERAL_KEYS.validate_python(keys)
    return found if len(found) > 1 else "".join(found)


class TableSpec(FromFile):
    """Your own examples, from a table, a workbook or a JSON file with inputs and their targets."""

    title = "Your own table"
    rank = 18

    kind: Literal["table"] = "table"
    tokens: Cut = setting(
        "auto", "How an input is cut into tokens. Words also parts them from their punctuation."
    )
    targets: Literal["auto", "per_position", "per_row", "sequence"] = setting(
        "auto", "A token for each position, one label for the row, or a sequence of any length."
    )
    target_tokens: Cut = setting(
        "auto", "How a target is cut, unless it is a label.", advanced=True
    )
    length: int = setting(
        0,
        "Longer inputs are cut to this if their targets are labels, and else left out.",
        0,
        limits.LENGTH,
        label="Longest",
        slider=(4, 128),
        log=True,
        off="off",
        advanced=True,
    )
    vocabulary: int = setting(
        limits.VOCABULARY,
        f"The most input tokens that are told apart. Rarer ones all become {UNKNOWN}.",
        2,
        limits.VOCABULARY,
        slider=(16, limits.VOCABULARY),
        log=True,
        advanced=True,
    )
    clashes: Literal["keep", "drop"] = setting(
        "keep", "An input with several targets keeps its commonest, or is dropped.", advanced=True
    )
    input: Annotated[str | tuple[str, ...], PlainValidator(_validate_column_keys)] = ""
    target: Column = ""
    layout: Layout = "auto"
    header: bool | None = None
    separator: str = Field("", max_length=20)
    shared_tokens: bool = False  # whether inputs and targets have one vocabulary, as tying needs

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that are joined as the input; none if they are to be guessed."""
        return tuple(filter(None, [self.input] if isinstance(self.input, str) else self.input))

    @property
    def cuts(self) -> Cuts:
        """The three settings that say how cells are cut into tokens."""
        return Cuts(self.tokens, self.target_tokens, self.targets)

    def data_as_prepared(self, tested: TaskSpec | None = None) -> PreparedRows | None:
        if tested is None:
            return _recorded_or_prepared(self)
        if isinstance(tested, TableSpec):
            with suppress(CannotTestError):
                return _prepared_test(self.with_own_tokens(), tested)
        return None


class TableReading(NamedTuple):
    """A table's examples, with what the user should be told about how they were read."""

    examples: Examples
    doubts: list[str]  # why it may be misread, though the user has chosen its columns
    unused_column_notes: list[str]  # on those that are not used


def columns_of(spec: TableSpec) -> Columns:
    """The table's rows, with the columns that are its input and its target."""
    return _columns(
        spec.contents, spec.layout, spec.separator, spec.header, spec.inputs, spec.target
    )


@lru_cache(maxsize=2)
def _columns(
    text: str, layout: Layout, separator: str, header: bool | None, inputs: Keys, target: str
) -> Columns:
    rows = rows_under_header(rows_of(text, layout, separator), header, [*inputs, target])
    return find_columns(rows, inputs, target)


def read_table(spec: TableSpec) -> TableReading:
    """Read a table's rows as tokens. The result does not depend on how they will be numbered."""
    if not spec.file and not spec.contents:
        raise BadInputError("choose a file with inputs and targets.")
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
    if seen.any() and tested.contents != spec.contents:
        notes.append(f"Left out {counted(int(seen.sum()), 'row')} that training has, or nearly so.")
    return prepare_test_rows(
        listing, ~seen, cuts=trained.cuts, next_token=trained.next_token, notes=notes
    )


class Table(ExampleListTask[TableSpec]):
    """The task made of a user's table."""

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
