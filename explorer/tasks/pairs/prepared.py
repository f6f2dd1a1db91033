"""Prompts and answers as prepared: their texts, their split, and a small model's tokens."""

from itertools import chain
from typing import ClassVar, Self

from pydantic import Field, model_validator

from explorer.spec import limits
from explorer.spec.prepared import Prepared
from explorer.tasks.cutting import END
from explorer.tasks.likeness import Likeness
from explorer.tasks.pairs.reading import Pair
from explorer.tasks.texts.vocabulary import Vocabulary

ANSWER = "<answer>"  # the token between a prompt and its answer
# A row begins with a newline, as a line of a text does. No text is ever cut into the other two.
MARKS = ("\n", ANSWER, END)


class PreparedPairs(Prepared):
    """The rows stay text, since each model of a race may cut them into other tokens.

    They are in a shuffled order that does not depend on the file's. A test set has no `training`.
    """

    descriptive: ClassVar[frozenset[str]] = Prepared.descriptive | {"likeness"}

    training: tuple[Pair, ...]
    held_out: tuple[Pair, ...] = Field(min_length=1)
    vocabulary: Vocabulary  # of the models that have no start
    most_tokens: int = Field(ge=1, le=limits.LENGTH)  # in a row, whichever tokens they are
    likeness: Likeness

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        """It may come from a damaged recording."""
        whole = self.vocabulary.whole
        if self.vocabulary.merges or len(whole) >= limits.VOCABULARY or {*MARKS} - {*whole}:
            raise ValueError("its vocabulary is not one of prompts and answers")
        return self

    def suits(self, trained: Prepared | None) -> bool:
        if isinstance(trained, PreparedPairs):
            return self.vocabulary == trained.vocabulary
        return bool(self.training)

    @property
    def texts(self) -> list[str]:
        """Every prompt and answer."""
        return list(chain(*self.training, *self.held_out))
