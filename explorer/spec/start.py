"""What a model says about its weights: where they start, which are frozen, and any written out."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic_core import PydanticCustomError

from explorer.spec.fields import Frozen, key_error

WEIGHTS_SUFFIX = ".safetensors"
_FORMS = (
    'Use { model = "Base" }, { file = "base.attx", model = "Base" }, '
    '{ file = "mine.safetensors" } or { pretrained = "distilbert/distilgpt2" }.'
)
_PLUGIN_PART = ".own."  # what follows in a weight's name is spelt as the plug-in spells it


class Start(Frozen):
    """Where a model's first weights come from, if not from its seed."""

    file: str = Field("", max_length=1000)  # a recording, or a safetensors file
    model: str = Field("", max_length=60)  # of that recording, or else of this experiment
    race: str = Field("", max_length=60)  # in which that model was trained
    pretrained: str = Field("", max_length=1000)  # a name on the hub, or a folder

    @model_validator(mode="before")
    @classmethod
    def _is_a_table(cls, data: Any) -> Any:
        if not isinstance(data, Mapping | Start):
            raise _error(f"start must be a table. {_FORMS}")
        return data

    @model_validator(mode="after")
    def _names_one_source(self) -> Self:
        if self.pretrained and (self.file or self.model or self.race):
            raise key_error("pretrained", f"a start is a published model or another one. {_FORMS}")
        if not (self.pretrained or self.file or self.model):
            raise key_error("model", f"the start names no model and no file. {_FORMS}")
        return self

    @property
    def is_in_experiment(self) -> bool:
        """Whether it is the end of another run of the same experiment."""
        return not (self.file or self.pretrained)

    @property
    def brings_layers(self) -> bool:
        """All do, except a file that holds only weights."""
        return not self.file.lower().endswith(WEIGHTS_SUFFIX)

    @property
    def in_words(self) -> str:
        """A name for people, such as "Base in base.attx". It has no folder."""
        if self.pretrained:
            return PureWindowsPath(self.pretrained).name  # which reads both separators
        run = f"{self.model} ({self.race})" if self.model and self.race else self.model
        return " in ".join(filter(None, [run, PureWindowsPath(self.file).name]))


def begins_with(name: str, beginning: str) -> bool:
    """Whether a weight's name begins so. "layers.1" is no beginning of "layers.10"."""
    cuts_a_number = beginning[-1:].isdigit() and name[len(beginning) :][:1].isdigit()
    return name.startswith(beginning) and not cuts_a_number


def _error(message: str) -> PydanticCustomError:
    return PydanticCustomError("explained", "{message}", {"message": message})


def _plain_name(name: str) -> str:
    built_in, separator, plugins = name.strip().partition(_PLUGIN_PART)
    return built_in.lower() + separator + plugins


def _tensors_by_name(table: Any, prefix: str = "") -> Any:
    """A dotted key without quotes makes tables within tables, and means the same tensor."""
    if not isinstance(table, Mapping):
        return table
    tensors: dict[str, Any] = {}
    for key, value in table.items():
        name = _plain_name(f"{prefix}{key}")
        if isinstance(value, Mapping):
            added = _tensors_by_name(value, f"{name}.")
        else:
            added = {name: _numbers(name, value)}
        if repeated := added.keys() & tensors.keys():
            raise _error(f'"{min(repeated)}" is given twice. Remove one of them.')
        tensors |= added
    return tensors


def _numbers(name: str, value: Any) -> Any:
    """The same numbers in nested lists, if they form a tensor."""
    cells = np.array(value, dtype=object)
    for cell in cells.flat:
        if isinstance(cell, list | tuple):
            raise _error(f'the rows of "{name}" differ in length. Give each the same count.')
        if isinstance(cell, bool) or not isinstance(cell, int | float):
            raise _error(f'"{name}" must hold only numbers, not {str(cell)[:40]!r}.')
        if not abs(cell) <= float(np.finfo(np.float32).max):
            raise _error(f'"{name}" must hold finite numbers below 3.4e38, not {cell:.3g}.')
    return cells.tolist()


Beginning = Annotated[str, Field(max_length=200), AfterValidator(_plain_name)]
WrittenWeights = Annotated[dict[str, Any], BeforeValidator(_tensors_by_name)]
