"""What is wrong with an experiment, where, and what would work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from explorer.spec.fields import nearest, plain_word

Where = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    """One fault. `where` leads from the experiment to the field: ("models", 0, "width")."""

    where: Where
    message: str

    def under(self, *parents: str | int) -> "Problem":
        return Problem((*parents, *self.where), self.message)

    def describe(self, model_names: Sequence[str] = ()) -> str:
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
            return f"{lead}: {self.message} (at {path})"
        return f"{path}: {self.message}" if path else self.message


class BadInputError(ValueError):
    """Input that cannot be used. The message names the cause and what would work."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = tuple(problems) or (Problem((), message),)

    @classmethod
    def of(cls, problems: Sequence[Problem], model_names: Sequence[str] = ()) -> "BadInputError":
        lines = dict.fromkeys(problem.describe(model_names) for problem in problems)
        return cls("\n".join(list(lines)[:10]), problems)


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


def problems_in(error: ValidationError, data: Any) -> list[Problem]:
    """Pydantic's findings about `data`, in plain words."""
    found = error.errors(include_url=False)
    # A list whose only item is faulty is also reported as too short, which would mislead.
    causes = [item for item in found if item["type"] != "too_short"] or found
    return [_problem(item, _without_tags(item["loc"], data)) for item in causes]


def _without_tags(location: Where, data: Any) -> Where:
    """Pydantic names the chosen `kind` in a location; the file has no such level."""
    where: list[str | int] = []
    for part in location:
        if isinstance(data, Mapping):
            table = {plain_word(str(key)): value for key, value in data.items()}
            kind = table.get("kind")
            if isinstance(kind, str) and plain_word(kind) == part:
                data = {key: value for key, value in table.items() if key != "kind"}
                continue
            data = table.get(str(part))
        elif isinstance(data, list | tuple) and isinstance(part, int) and part < len(data):
            data = data[part]
        where.append(part)
    return tuple(where)


def _problem(error: ErrorDetails, where: Where) -> Problem:
    context = error.get("ctx", {})
    name = next((part for part in reversed(where) if isinstance(part, str)), "the experiment")
    given = f'"{error["input"]}"' if isinstance(error["input"], str) else str(error["input"])
    given = given if len(given) < 60 else given[:57] + "…"
    match error["type"]:
        case "refused":
            return Problem((*where, context["key"]), context["message"])
        case "missing":
            message = f'"{name}" is missing. Add it.'
        case "union_tag_not_found":
            return Problem((*where, "kind"), '"kind" is missing. Add kind = "…".')
        case "union_tag_invalid":
            kinds = context["expected_tags"].replace("'", "").split(", ")
            tag = str(context["tag"])[:60]
            return Problem((*where, "kind"), f'unknown kind "{tag}". {nearest(tag, kinds)}')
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
