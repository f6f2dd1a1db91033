"""The settings that all kinds of task share. Each kind has its own in `explorer.tasks.kinds`."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, InstanceOf, SerializeAsAny

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.kinds import Kinds, KindSpec
from explorer.spec.lent import Lent, LentNames
from explorer.spec.prepared import Prepared, Recipe, RecordedData
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import Problem

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
# A column's name, or its number from 1.
Column = Annotated[
    str, Field(max_length=200), BeforeValidator(lambda key: str(key) if type(key) is int else key)
]
_ONLY_FOR_TRAINING = ("examples", "label_noise")


def length_setting(default: int, least: int = 2, most: int = limits.LENGTH) -> Any:
    return setting(default, "Tokens in each sequence.", least, most, slider=(least, 64))


def letters_setting() -> Any:
    return setting(False, "Call the tokens a, b, c instead of 0, 1, 2.", advanced=True)


def symbols_setting(default: int, explanation: str = "How many different tokens there are.") -> Any:
    return setting(default, explanation, 2, 256, slider=(2, 40))


@dataclass(frozen=True)
class StartTokens:
    """The tokens that come with a model's start: a published model's, or a small one's."""

    source: PretrainedModel | Lent = field(compare=False, repr=False)
    digest: str  # equal for sources that cut a text in the same way

    @classmethod
    def of(cls, source: PretrainedModel | Lent) -> Self:
        if isinstance(source, Lent):
            return cls(source, source.digest)
        return cls(source, f"{source.folder} {source.stamp} {source.vocabulary} {source.absence}")


class TaskSpec(KindSpec):
    """What every task has: where its training examples come from."""

    size_field: ClassVar[str] = ""  # the setting that makes inputs longer, if there is one
    data_origin: ClassVar[tuple[str, ...]] = ()  # the fields that only say where its data came from
    examples: int = setting(
        0,
        "Train on this many examples over and over, instead of fresh ones.",
        0,
        limits.EXAMPLES,
        slider=(8, 4096),
        log=True,
        off="endless",
        advanced=True,
    )
    label_noise: float = setting(
        0.0,
        "The share of training answers that are replaced by wrong ones.",
        0,
        1,
        slider=(0, 0.5),
        off="off",
        advanced=True,
    )
    # Opening a recording sets it, and no experiment file holds it.
    recorded_data: InstanceOf[RecordedData] | None = Field(None, repr=False)
    # Only an entrant's own task has them, and no file holds them.
    start_tokens: InstanceOf[StartTokens] | None = Field(None, repr=False, exclude=True)

    def problem(self) -> Problem | None:
        """Why these settings do not fit together, and what would work."""
        return None

    @property
    def own_model(self) -> PretrainedModel | None:
        """The one that is looked at on this task, in place of the experiment's models."""
        return None

    def tokens_to_lend(self) -> Lent:
        """What a model that starts from one trained here needs in order to read the same tokens."""
        # Only the task itself knows their names, and the tasks depend on this package.
        lent: Lent = import_module("explorer.tasks.registry").names_to_lend(self)
        return lent

    def with_tokens_of(self, source: PretrainedModel | Lent) -> Self:
        """The same task, for a model that has the tokens of this start and any that it lacks."""
        own = self.with_own_tokens()
        if not isinstance(source, Lent):
            return own
        shared = own.model_copy(update={"start_tokens": StartTokens.of(source.names)})
        return own if shared.tokens_to_lend().digest == own.tokens_to_lend().digest else shared

    def settings_for_start(self, origin: "TaskSpec | Lent | PretrainedModel") -> dict[str, Any]:
        """Those that it leaves open and that a start settles, by what the start was trained on."""
        return {}

    def with_own_tokens(self) -> Self:
        """The race's task, of which this one may be an entrant's version."""
        return self.model_copy(update={"start_tokens": None}) if self.start_tokens else self

    def with_patch(self, side: int) -> Self:
        """The same pictures, for a model that cuts them into patches of this side."""
        return self

    @property
    def cutting(self) -> object:
        """Equal for the entrants of a race that read the very same tokens."""
        return self.start_tokens

    @property
    def start_names(self) -> LentNames | None:
        """Those of a small start, where they differ from the race's own."""
        source = self.start_tokens and self.start_tokens.source
        return source.names if isinstance(source, Lent) else None

    @property
    def published_model(self) -> PretrainedModel | None:
        """The one whose tokenizer cuts its text, if any does."""
        source = self.start_tokens and self.start_tokens.source
        return source if isinstance(source, PretrainedModel) else self.own_model

    def likely_tests(self) -> list[tuple[str, dict[str, Any]]]:
        """Test sets worth suggesting before a longer input: each a name, and settings to change."""
        return []

    def data_recipe(self) -> Recipe:
        """All that decides which examples there are, and which of them are held out."""
        ignored = (
            "recorded_data",
            "start_tokens",
            "cut_side",
            *_ONLY_FOR_TRAINING,
            *self.data_origin,
        )
        return self.version, tuple((name, value) for name, value in self if name not in ignored)

    def data_as_recorded(self, tested: "TaskSpec | None" = None) -> Prepared | None:
        """Its own data or a test set's, if its recording has that for these very settings."""
        if not self.recorded_data:
            return None
        source = self.data_recipe(), tested and tested.data_recipe()
        return self.recorded_data.by_source.get(source)

    def data_as_prepared(self, tested: "TaskSpec | None" = None) -> Prepared | None:
        """What a recording stores of it, or of a test set. None if the settings say it all."""
        return self.data_as_recorded(tested)


class FromFile(TaskSpec):
    """A task that can be read from a user's file."""

    data_origin: ClassVar[tuple[str, ...]] = ("file", "encoding", "sheet", "read_as")

    file: str = setting("", "The file, relative to the experiment's.", file=True)
    encoding: str = Field("", max_length=40)  # if absent: a UTF, or else Windows-1252
    sheet: Column = ""  # of a workbook, which may be left out if only one holds a table
    # The file's text. It travels with the spec, so that no worker reads a file.
    contents: str = Field("", max_length=limits.TEXT_BYTES, repr=False)
    read_as: str = Field("", max_length=40)  # the encoding that it had, unless that was a UTF

    @property
    def decoding_notes(self) -> list[str]:
        if not self.read_as:  # which a workbook never is
            return [f'The sheet "{self.sheet}" is read.'] if self.sheet else []
        return [
            (
                f"The file is not UTF-8, and was read as {self.read_as}. If its letters look "
                "wrong, choose another encoding, or save it as UTF-8."
            )
        ]


class _Side(int):
    """Of a patch. A file cannot give a value of this type."""


class OnPictures(TaskSpec):
    """A task whose inputs are pictures."""

    # Only an entrant's own task has one, from its model, and no file holds it.
    cut_side: InstanceOf[_Side] = Field(_Side(0), repr=False, exclude=True)

    def with_patch(self, side: int) -> Self:
        if side == self.cut_side:
            return self
        return self.model_copy(update={"cut_side": _Side(side)})

    def with_own_tokens(self) -> Self:
        return super().with_own_tokens().with_patch(0)

    @property
    def cutting(self) -> object:
        return self.start_tokens, self.cut_side


class Sized(TaskSpec):
    """A task whose inputs can be made longer or shorter."""

    size_field = "length"
    min_length: int = setting(
        0,
        "Train on every size from this one up (counted in pairs or digits where the task does).",
        0,
        limits.LENGTH,
        label="Shortest",
        slider=(0, 64),
        off="off",
        advanced=True,
    )

    @property
    def size(self) -> int:
        return int(getattr(self, self.size_field))

    @property
    def least_size(self) -> int:
        limits_ = type(self).model_fields[self.size_field].metadata
        return next(int(limit.ge) for limit in limits_ if hasattr(limit, "ge"))

    def problem(self) -> Problem | None:
        if not self.min_length or self.least_size <= self.min_length <= self.size:
            return None
        message = f"min_length must lie between {self.least_size} and {self.size}, or be 0 (off)."
        return Problem(("min_length",), message)


TASKS = Kinds(TaskSpec, "explorer.tasks.kinds")
TaskField = Annotated[SerializeAsAny[TaskSpec], BeforeValidator(TASKS.read)]
