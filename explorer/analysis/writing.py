"""A user's request for writing, checked before any model is trained for it."""

from typing import Any

from pydantic import Field, ValidationError

from explorer.analysis.questions import Write
from explorer.spec import limits
from explorer.spec.fields import Frozen
from explorer.spec.problems import BadInputError, problems_in
from explorer.spec.sampling import Sampling
from explorer.spec.task import TaskSpec
from explorer.tasks.cutting import UNKNOWN
from explorer.tasks.kinds.text import Text, as_text
from explorer.tasks.notes import quoted
from explorer.tasks.registry import task_of


class _Request(Frozen):
    prompt: str = Field("", max_length=limits.PROMPT_CHARACTERS)
    samples: int = Field(1, ge=1, le=limits.SAMPLES)
    seed: int = Field(0, ge=0, le=2**32 - 1)
    tokens: int | None = Field(None, ge=1, le=limits.WRITTEN_TOKENS)


def write_question(task: TaskSpec, **given: Any) -> Write:
    """The fields of a `Write` and of its `Sampling`. None stands for the default."""
    as_text(task_of(task))
    given = {name: value for name, value in given.items() if value is not None}
    drawing = {name: given.pop(name) for name in Sampling.model_fields if name in given}
    try:
        asked, sampling = _Request.model_validate(given), Sampling.model_validate(drawing)
    except ValidationError as error:
        raise BadInputError(problems_in(error)[0].message) from None
    return Write(asked.prompt, asked.samples, sampling, asked.seed, asked.tokens or 0)


def unknown_in(task: Text, prompt: str) -> str:
    """A sentence on what the model cannot read in a prompt; empty if it can read all."""
    vocabulary = task.vocabulary
    strangers = vocabulary.strangers(vocabulary.as_known(prompt.replace(UNKNOWN, "")))
    return f"The model has no token for {quoted(strangers)}, and reads {UNKNOWN}." * bool(strangers)
