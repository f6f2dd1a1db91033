"""Data as it was prepared for training, and what a recording keeps of that."""

import hashlib
import json
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

Recipe = Hashable  # the settings and the file's text, from which a task's data is prepared
Source = tuple[Recipe, Recipe | None]  # of a task, and of the test set if the data is one's


class Prepared(BaseModel):
    """Tokens, their names and a split. A run's numbers follow from these, and not from a file."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)
    # The fields that no run depends on.
    descriptive: ClassVar[frozenset[str]] = frozenset({"notes", "flaw", "can_be_mended"})

    notes: tuple[str, ...] = ()  # sentences on what was done to the data
    flaw: str = Field("", max_length=500)  # why scores on it mislead; empty if they do not
    can_be_mended: bool = False  # whether preparing the data anew leaves no flaw

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in self if isinstance(value, np.ndarray)}

    def suits(self, trained: "Prepared | None") -> bool:
        """Whether it can be a test set's data beside this; or, beside none, be trained on."""
        return True

    @cached_property
    def digest(self) -> str:
        """Equal for data that gives the same numbers, whichever file it was read from."""
        plain = self.model_dump(exclude={*self.descriptive, *self.arrays})
        digest = hashlib.sha256(json.dumps(plain, sort_keys=True).encode())
        for name, array in self.arrays.items():
            if name not in self.descriptive:
                digest.update(f"{name}{array.shape}".encode())
                digest.update(array.tobytes())
        return digest.hexdigest()


class RecordedData:
    """A recording's prepared data, which a task uses for as long as its settings are the same."""

    def __init__(self, by_source: Mapping[Source, Prepared]) -> None:
        self.by_source = dict(by_source)
        self._digests = tuple(each.digest for each in self.by_source.values())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RecordedData):
            return NotImplemented
        return self._digests == other._digests and self.by_source.keys() == other.by_source.keys()

    def __hash__(self) -> int:
        return hash(self._digests)
