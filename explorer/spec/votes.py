"""A vote: which of two answers to a prompt was preferred."""

from typing import Self

from pydantic import Field, model_validator

from explorer.spec import limits
from explorer.spec.fields import Frozen, key_error

DOZEN = 12  # votes, after which a model is tuned on them
MOST_VOTES = 200  # more belong in a table


class Vote(Frozen):
    prompt: str = Field("", max_length=limits.PROMPT_CHARACTERS)
    chosen: str = Field(max_length=limits.PROMPT_CHARACTERS)
    rejected: str = Field(max_length=limits.PROMPT_CHARACTERS)

    @model_validator(mode="after")
    def _answers_differ(self) -> Self:
        if self.chosen == self.rejected:
            message = "the chosen and the rejected answer are the same. Change one of them."
            raise key_error("rejected", message)
        return self
