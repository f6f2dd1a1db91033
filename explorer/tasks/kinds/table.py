"""A task made of the user's own examples."""

import unicodedata
from functools import cached_property, lru_cache
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import BadInputError
from explorer.spec.task import FromFile, TaskSpec
from explorer.tasks.cutting import LEFT_TO_RIGHT, SPACE, UNKNOWN, characters, cut_cell
from explorer.tasks.listed import Listed
from explorer.tasks.notes import counted
from explorer.tasks.tables.cells import likeliest_separator, records
from explorer.tasks.tables.columns import Columns, find_columns
from explorer.tasks.tables.examples import Examples, tidy
from explorer.tasks.tables.format_1 import CODE_POINTS, read_plain
from explorer.tasks.tables.guesses import Cuts, guess_cuts
from explorer.tasks.tables.numbering import Numbered, number, numbered_as
from explorer.tasks.tables.warnings import is_moved_by_one, warnings
from explorer.tasks.task import Task

Cut = Literal["auto", "spaces", "words", "characters"]
Column = Annotated[str, BeforeValidator(lambda key: str(key) if type(key) is int else key)]
_PLAIN_SETTINGS = {"kind", "file", "contents", "read_as", "tokens", "targets"}


class TableSpec(FromFile):
    """Your own examples, from a CSV or TSV file with a column of inputs and one of targets."""

    title = "Your own table"
    rank = 18
    most_bytes = limits.TABLE_BYTES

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
    input: Column = Field("", max_length=200)  # a column's name, or its number from 1
    target: Column = Field("", max_length=200)
    header: bool | None = None
    separator: str = Field("", max_length=20)

    @property
    def may_be_plain(self) -> bool:
        """Whether it has only the settings of the first release, and must be read as it was."""
        changed = self.model_dump(exclude_defaults=True, exclude={"contents"}).keys()
        newer = changed - _PLAIN_SETTINGS - TaskSpec.model_fields.keys()
        return not newer and self.tokens != "words" and self.targets != "sequence"


def columns_of(spec: TableSpec) -> Columns:
    separator = spec.separator or likeliest_separator(spec.contents)[0]
    rows = records(spec.contents, separator)
    return find_columns(rows, separator, spec.header, spec.input, spec.target)


@lru_cache(maxsize=8)  # shared by the tasks that differ only in their other settings
def _read(spec: TableSpec) -> tuple[Examples, Numbered]:
    examples = read_plain(spec.contents, spec.tokens, spec.targets) if spec.may_be_plain else None
    if not examples:
        columns = columns_of(spec)
        cuts = Cuts(spec.tokens, spec.target_tokens, spec.targets)
        cuts = guess_cuts(columns.pairs, cuts) if columns.pairs else cuts
        examples = tidy(columns, cuts, spec.length, spec.clashes)
    return examples, number(examples, spec.vocabulary)


class Table(Listed[TableSpec]):
    def __init__(self, spec: TableSpec, trained: "Table | None" = None) -> None:
        """A test set takes its numbers from the table that was `trained` on."""
        super().__init__(spec)
        if not spec.file and not spec.contents:
            raise BadInputError("choose a CSV or TSV file with inputs and targets.")
        self.examples, table = _read(spec.model_copy(update={"examples": 0, "label_noise": 0.0}))
        if trained:
            table = numbered_as(self.examples, trained.fields[0], trained.classes)
        if len(table.answers) < (1 if trained else 2):
            raise BadInputError(" ".join(["too few different inputs are left.", *table.notes]))
        self.fields, self.classes = (table.tokens,), table.classes
        self._notes, self._is_test, kind = table.notes, bool(trained), self.examples.cuts.targets
        self._take(table.answers, kind)
        self.next_token = kind == "per_position" and is_moved_by_one(self.examples.rows)

    def tested_on(self, other: Task[TaskSpec]) -> Task[TaskSpec]:
        return Table(other.spec, self) if isinstance(other, Table) else other

    @property
    def explanation(self) -> str:
        shortest, longest = min(map(len, self.inputs)), self._padded.shape[1]
        lengths = f"{shortest} to {longest}" if shortest < longest else longest
        by_words = self.examples.cuts.tokens in ("spaces", "words")
        targets = (
            f"a sequence of up to {self.fixed_count - 1} tokens "
            f"({len(self.classes) - 1:,} different) for each row"
            if self.sequence
            else f"one of {counted(len(self.classes), 'target')} for each "
            f"{'row' if self.pooled else 'position'}"
        )
        return (
            f"{len(self.inputs):,} examples of {lengths} {'words' if by_words else 'characters'} "
            f"({len({*self.fields[0]} - {UNKNOWN}):,} different), with {targets}."
        )

    @cached_property
    def notes(self) -> list[str]:
        warned = [] if self._is_test else list(warnings(self.examples))
        return [*warned, *self.spec.decoding_notes, *self.examples.notes, *self._notes]

    def words(self, text: str) -> list[str]:
        words = unicodedata.normalize("NFC", text.replace(LEFT_TO_RIGHT, "")).split()
        how = self.examples.cuts.tokens
        if how in ("spaces", "words"):  # "film," is two tokens, unless the table has it as one
            known = {*self.fields[0], UNKNOWN}
            cuts = ([w] if {w, w.lower()} & known else cut_cell(w, "words") for w in words)
            return [token for tokens in cuts for token in tokens]
        cut = list if how == CODE_POINTS else characters
        if all(len(cut(word)) == 1 or word == UNKNOWN for word in words):  # as examples are shown
            return words
        return cut((SPACE if SPACE in self.fields[0] else "").join(words))

    def number(self, name: str, field: int) -> int:
        known = self.fields[field]
        is_new = name not in known and name.lower() not in known
        return super().number(UNKNOWN if is_new and UNKNOWN in known else name, field)
