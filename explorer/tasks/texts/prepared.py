"""A text as prepared: its vocabulary, and the tokens of its training part and its held-out part."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from explorer.spec import limits
from explorer.spec.lent import Lent, LentNames
from explorer.spec.prepared import Prepared
from explorer.tasks.likeness import Likeness
from explorer.tasks.task import Ints
from explorer.tasks.texts.vocabulary import Tokens, Vocabulary

NO_SPANS = np.empty((0, 2), np.int64)
_LONGEST_PIECE = 1000  # characters of a sub-word


class PreparedText(Prepared):
    """Where the items are lines, each has a newline before it and after it.

    That of a test set has no training part.
    """

    descriptive: ClassVar[frozenset[str]] = Prepared.descriptive | {"training_text", "likeness"}

    by: Literal["lines", "stream"]
    vocabulary: Vocabulary
    training_text: str
    held_out_parts: tuple[str, ...]
    likeness: Likeness = Likeness()  # of lines
    length: int = Field(ge=2, le=limits.LENGTH)  # the most tokens that a model reads
    longest_row: int = Field(ge=1, le=limits.LENGTH)
    training: np.ndarray
    held_out: np.ndarray
    # Of running text, each as its first token and its end: the unbroken parts of the training
    # tokens that can hold a window, those of the held-out tokens, and the windows within these.
    stretches: np.ndarray = Field(default_factory=NO_SPANS.copy)
    blocks: np.ndarray = Field(default_factory=NO_SPANS.copy)
    windows: np.ndarray = Field(default_factory=NO_SPANS.copy)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        """It may come from a damaged recording."""
        kinds = [array.dtype.kind + str(array.ndim) for array in self.arrays.values()]
        sound = kinds == ["i1", "i1", "i2", "i2", "i2"] and _can_be_spelt(self.vocabulary)
        for tokens, spans, least in (
            (self.training, self.stretches, self.length),
            (self.held_out, self.blocks, 0),
            (self.held_out, self.windows, 2),
        ):
            if not sound or (tokens is self.training and not len(tokens)):
                continue
            sound = 0 <= tokens.min() <= tokens.max() <= self.vocabulary.unknown
            if self.by == "lines":
                sound &= np.count_nonzero(tokens == self.vocabulary.newline) > 1
            else:
                starts, ends = spans.T
                sound &= starts.min() >= 0 and ends.max() <= len(tokens)
                sound &= (ends - starts).min() >= least
        if not sound or not any(self.held_out_parts):
            raise ValueError("its arrays do not fit together")
        return self

    def suits(self, trained: Prepared | None) -> bool:
        if isinstance(trained, PreparedText):
            return self.vocabulary == trained.vocabulary
        return len(self.training) > 0


class LentTokens(Lent):
    """What a model that starts from another needs of that one's text. It holds none of the text."""

    vocabulary: Vocabulary
    length: int = Field(ge=2, le=limits.LENGTH)
    longest_row: int = Field(ge=1, le=limits.LENGTH)

    @classmethod
    def of(cls, text: PreparedText) -> Self:
        return cls(vocabulary=text.vocabulary, length=text.length, longest_row=text.longest_row)

    @property
    def names(self) -> LentNames:
        names = self.vocabulary.names
        return LentNames.model_construct(fields=(names,), classes=names, length=self.longest_row)

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        """It may come from a damaged recording."""
        if not _can_be_spelt(self.vocabulary):
            raise ValueError("its vocabulary cannot be spelt out")
        return self


def _can_be_spelt(vocabulary: Vocabulary) -> bool:
    """Each merge joins two earlier tokens, and not into one of any size."""
    sizes = list(map(len, vocabulary.whole))
    for pair in vocabulary.merges:
        if not all(0 <= token < len(sizes) for token in pair):
            return False
        sizes.append(sizes[pair[0]] + sizes[pair[1]])
    merged = sizes[len(vocabulary.whole) :]
    return len(sizes) < limits.VOCABULARY and max(merged, default=0) <= _LONGEST_PIECE


def joined(parts: Sequence[Tokens]) -> tuple[Tokens, Ints]:
    """All their tokens, and where each part begins and ends among those."""
    ends = np.cumsum([len(part) for part in parts], dtype=np.int64)
    return np.concatenate(parts), np.stack([np.r_[0, ends[:-1]], ends], axis=1)


def line_lengths(tokens: np.ndarray[Any, Any], newline: int | None) -> Ints:
    """In tokens, each with one of its newlines."""
    return np.diff(np.flatnonzero(tokens == newline))
