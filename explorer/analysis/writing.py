"""A user's request for writing, checked before any model is trained for it."""

from typing import Any

from pydantic import Field, ValidationError

from explorer.analysis.questions import Write
from explorer.spec import limits
from explorer.spec.fields import Frozen
from explorer.spec.problems import BadInputError, problems_in
from explorer.spec.sampling import Sampling
from explorer.spec.task import TaskSpec
from explorer.tasks.language import as_language
from explorer.tasks.registry import task_of


class _Request(Frozen):
    prompt: str = Field("", max_length=limits.PROMPT_CHARACTERS)
    samples: int = Field(1, ge=1, le=limits.SAMPLES)
    seed: int = Field(0, ge=0, le=2**32 - 1)
    tokens: int | None = Field(None, ge=1, le=limits.WRITTEN_TOKENS)


def write_question(task: TaskSpec, **given: Any) -> Write:
    """The fields of a `Write` and of its `Sampling`. None stands for the default."""
    language = as_language(task_of(task))
    given = {name: value for name, value in given.items() if value is not None}
    drawing = {name: given.pop(name) for name in Sampling.model_fields if name in given}
    try:
        asked, sampling = _Request.model_validate(given), Sampling.model_validate(drawing)
    except ValidationError as error:
        raise BadInputError(problems_in(error)[0].message) from None
    language.check_prompt(asked.prompt)
    return Write(asked.prompt, asked.samples, sampling, asked.seed, asked.tokens or 0)
