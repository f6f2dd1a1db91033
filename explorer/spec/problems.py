"""What is wrong with an experiment, where, and what would work."""

import os
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from explorer.spec.shortening import shortened

Where = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    """One fault. `where` leads from the experiment to the field: ("models", 0, "width")."""

    where: Where
    message: str
    column: int | None = None  # of a mistake within a typed setting, counted from 1

    def under(self, *parents: str | int) -> "Problem":
        return replace(self, where=(*parents, *self.where))

    def describe(self, model_names: Sequence[str] = (), *, with_path: bool = True) -> str:
        """The message, led by the model and layer in words and closed by the field's path."""
        parts = list(self.where)
        lead = ""
        if len(parts) > 1 and parts[0] == "models" and isinstance(index := parts[1], int):
            lead = parts[1] = model_names[index] if index < len(model_names) else str(index)
            if len(parts) > 3 and isinstance(layer := parts[3], int):
                noun = {"layers": "layer", "decoder": "decoder layer"}.get(str(parts[2]))
                lead += f", {noun} {layer + 1}" if noun else ""
        path = ".".join(map(str, parts))
        if lead:
            return f"{lead}: {self.message}" + (f" (at {path})" if with_path else "")
        return f"{path}: {self.message}" if path else self.message


class BadInputError(ValueError):
    """Input that cannot be used. The message names the cause and what would work."""

    def __init__(self, message: str, problems: Sequence[Problem] = (), reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message  # without the name of the file that it is about
        self.problems = tuple(problems) or (Problem((), message),)

    @classmethod
    def of(cls, problems: Sequence[Problem], model_names: Sequence[str] = ()) -> "BadInputError":
        lines = dict.fromkeys(problem.describe(model_names) for problem in problems)
        return cls("\n".join(list(lines)[:10]), problems)

    def _render_traceback_(self) -> list[str]:
        """What IPython shows: the caller's line and the message, without the package's insides."""
        package = str(Path(__file__).parents[1]) + os.sep
        frames = traceback.extract_tb(self.__traceback__)
        outside = list(takewhile(lambda frame: not frame.filename.startswith(package), frames))
        called = [f"Line {frame.lineno}: {frame.line}" for frame in outside[-1:] if frame.line]
        return [*called, f"BadInputError: {self}"]


class CannotTestError(BadInputError):
    """A test set that is sound in itself, but says nothing about a model of this task."""


_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "text in quotes",
    "tuple": "a list in square brackets",
    "dict": "a table",
    "model": "a table",
}


def problems_in(error: ValidationError) -> list[Problem]:
    """Pydantic's findings, in plain words."""
    found = error.errors(include_url=False)
    # A list whose only item is faulty is also reported as too short, which would mislead.
    causes = [item for item in found if item["type"] != "too_short"] or found
    return [_problem(item, item["loc"]) for item in causes]


def _problem(error: ErrorDetails, where: Where) -> Problem:
    context = error.get("ctx", {})
    name = next((part for part in reversed(where) if isinstance(part, str)), "the experiment")
    given = f'"{error["input"]}"' if isinstance(error["input"], str) else str(error["input"])
    given = shortened(given, 59)
    match error["type"]:
        case "refused":
            return Problem((*where, context["key"]), context["message"])
        case "explained":
            message = context["message"]
        case "missing":
            message = f'"{name}" is missing. Add it.'
        case "greater_than_equal":
            message = f"{name} must be at least {_number(context['ge'])}, not {given}."
        case "less_than_equal":
            message = f"{name} must be at most {_number(context['le'])} (the limit), not {given}."
        case "too_long":
            message = f"{name} may have at most {context['max_length']} entries (the limit)."
        case "string_too_long":
            message = f"{name} may have at most {context['max_length']} characters (the limit)."
        case "too_short" | "string_too_short":
            message = f"{name} is empty. It needs at least {context['min_length']}."
        case other if wanted := _WANTED.get(other.partition("_")[0]):
            message = f"{name} must be {wanted}, not {given}."
        case _:
            message = f"{error['msg']}, not {given}."
    return Problem(where, message)


def _number(value: float) -> str:
    return f"{int(value):,}" if value == int(value) and abs(value) < 1e10 else f"{value:g}"
