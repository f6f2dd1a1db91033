"""The settings that say how a table is read, and the columns that they choose."""

from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field, PlainValidator, TypeAdapter

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import BadInputError
from explorer.spec.task import Column, FromFile
from explorer.tasks.cutting import UNKNOWN
from explorer.tasks.tables.columns import (
    Columns,
    find_columns,
    with_instruction,
    with_rejected_column,
)
from explorer.tasks.tables.guesses import Cuts
from explorer.tasks.tables.header import rows_under_header
from explorer.tasks.tables.layouts import Layout, rows_of
from explorer.tasks.texts.corpora import corpus

Cut = Literal["auto", "spaces", "words", "characters"]
Keys = tuple[str, ...]
_NOT_ANSWERS = ("targets", "auto", "per_position", "per_row", "sequence")
_ONE_KEY: TypeAdapter[str] = TypeAdapter(Column)
_SEVERAL_KEYS: TypeAdapter[Keys] = TypeAdapter(
    Annotated[tuple[Column, ...], Field(max_length=limits.JOINED_COLUMNS)]
)


def _validate_column_keys(keys: object) -> str | Keys:
    """Validate one column's name or a list of them. Unlike a union, this reports one error."""
    if not isinstance(keys, list | tuple):
        return _ONE_KEY.validate_python(keys)
    found = _SEVERAL_KEYS.validate_python(keys)
    return found if len(found) > 1 else "".join(found)


class TableSettings(FromFile):
    """Those of the task `table`, whether its targets are labels, sequences or written answers."""

    tokens: Cut = setting(
        "auto", "How an input is cut into tokens. Words also parts them from their punctuation."
    )
    targets: Literal["auto", "per_position", "per_row", "sequence", "answer"] = setting(
        "auto",
        "A token for each position, a label, a sequence, or an answer written after a prompt.",
    )
    target_tokens: Cut = setting(
        "auto", "How a target is cut, unless it is a label.", when=_NOT_ANSWERS, advanced=True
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
        "keep",
        "An input with several targets keeps its commonest, or is dropped.",
        when=_NOT_ANSWERS,
        advanced=True,
    )
    input: Annotated[str | tuple[str, ...], PlainValidator(_validate_column_keys)] = ""
    target: Column = ""
    rejected: Column = ""  # of worse answers, where the targets are answers
    corpus: Literal["story_questions"] | None = None  # a built-in table, if there is no file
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

    @property
    def source(self) -> str:
        """The table's text."""
        if self.file or self.contents or not self.corpus:
            return self.contents
        return corpus(self.corpus)


def columns_of(spec: TableSettings) -> Columns:
    """The table's rows, with the columns that are its input and its target."""
    if not (spec.file or spec.source):
        raise BadInputError("choose a file with inputs and targets.")
    columns = _columns(
        spec.source, spec.layout, spec.separator, spec.header, spec.inputs, spec.target
    )
    if spec.targets != "answer":
        return columns
    return with_rejected_column(
        columns if spec.inputs else with_instruction(columns), spec.rejected
    )


@lru_cache(maxsize=2)
def _columns(
    text: str, layout: Layout, separator: str, header: bool | None, inputs: Keys, target: str
) -> Columns:
    rows = rows_under_header(rows_of(text, layout, separator), header, [*inputs, target])
    return find_columns(rows, inputs, target)
