"""What a model says about its weights: where they start, and which are frozen."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from explorer.spec import limits
from explorer.spec.fields import Frozen, key_error

WEIGHTS_SUFFIX = ".safetensors"
_FORMS = (
    'Use { model = "Base" }, { file = "base.attx", model = "Base" }, '
    '{ file = "mine.safetensors" }, { pretrained = "distilbert/distilgpt2" } or '
    '{ constructed = "dense" }.'
)
_PLUGIN_PART = ".own."  # what follows in a weight's name is spelt as the plug-in spells it


class Start(Frozen):
    """Where a model's first weights come from, if not from its seed."""

    file: str = Field("", max_length=1000)  # a recording, or a safetensors file
    model: str = Field("", max_length=60)  # of that recording, or else of this experiment
    race: str = Field("", max_length=60)  # in which that model was trained
    step: int | None = Field(None, ge=0, le=limits.STEPS)  # of that model; its last, if absent
    pretrained: str = Field("", max_length=1000)  # a name on the hub, or a folder
    constructed: Literal["", "dense", "attention"] = ""  # a solution of look-up, for its sizes
    random: bool = False  # whether only that solution's layers come, without its weights

    @model_validator(mode="before")
    @classmethod
    def _is_a_table(cls, data: Any) -> Any:
        if not isinstance(data, Mapping | Start):
            raise explained_error(f"start must be a table. {_FORMS}")
        return data

    @model_validator(mode="after")
    def _names_one_source(self) -> Self:
        if self.constructed and (self.pretrained or self.file or self.model or self.race):
            raise key_error("constructed", f"a start is constructed, or another one. {_FORMS}")
        if self.random and not self.constructed:
            message = "only a constructed start can be random. For random weights, remove start."
            raise key_error("random", message)
        if self.pretrained and (self.file or self.model or self.race):
            raise key_error("pretrained", f"a start is a published model or another one. {_FORMS}")
        if not (self.pretrained or self.file or self.model or self.constructed):
            raise key_error("model", f"the start names no model and no file. {_FORMS}")
        if self.step is not None and not self.is_in_experiment:
            raise key_error("step", "only a model of this experiment can be taken at a step.")
        return self

    @property
    def is_in_experiment(self) -> bool:
        """Whether it is another run of the same experiment."""
        return not (self.file or self.pretrained or self.constructed)

    @property
    def brings_layers(self) -> bool:
        """All do, except a file that holds only weights."""
        return not self.file.lower().endswith(WEIGHTS_SUFFIX)

    @property
    def in_words(self) -> str:
        """A name for people, such as "Base in base.attx". It has no folder."""
        if self.constructed:
            return "random weights" if self.random else "constructed weights"
        if self.pretrained:
            return PureWindowsPath(self.pretrained).name  # which reads both separators
        run = f"{self.model} ({self.race})" if self.model and self.race else self.model
        if self.step is not None:
            return f"{run} at step {self.step:,}"
        return " in ".join(filter(None, [run, PureWindowsPath(self.file).name]))


def begins_with(name: str, beginning: str) -> bool:
    """Whether a weight's name begins so. "layers.1" is no beginning of "layers.10"."""
    if not name.startswith(beginning):
        return False
    return not (beginning[-1:].isdigit() and name[len(beginning) :][:1].isdigit())


def explained_error(message: str) -> PydanticCustomError:
    return PydanticCustomError("explained", "{message}", {"message": message})


def plain_name(name: str) -> str:
    built_in, separator, plugins = name.strip().partition(_PLUGIN_PART)
    return built_in.lower() + separator + plugins


Beginning = Annotated[str, Field(max_length=200), AfterValidator(plain_name)]
