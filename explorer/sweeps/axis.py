"""A setting with the values that a sweep gives it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from explorer.files.experiments import to_data
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.fields import canonical_word, did_you_mean
from explorer.spec.layers import LAYERS
from explorer.spec.problems import BadInputError, Where
from explorer.spec.task import TASKS

Value = bool | int | float | str | None
_TYPE_DESCRIPTIONS = {int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True)
class Axis:
    """One setting that a sweep varies, with its values."""

    path: str  # such as "task.pairs" or "models.Attention.layers.0.heads"
    values: tuple[Value, ...]


def parse_axis(experiment: Experiment, text: str) -> Axis:
    """Read "task.pairs=2,4,8". A value out of range is not refused here: it spoils its cell."""
    # A model's name may itself contain "=".
    names = (len(f"models.{m.name}") for m in experiment.models if f"models.{m.name}." in text)
    cut = text.find("=", max(names, default=0) if text.strip().startswith("models.") else 0)
    if cut < 0 or not (words := list(_split_values(text[cut + 1 :]))) or not text[:cut].strip():
        raise BadInputError(f'"{text}" must name a setting and its values: task.pairs=2,4,8.')
    where = edits.locate(experiment, text[:cut].strip())
    if len(where) < 2 or not isinstance(where[-1], str):
        raise BadInputError(f"{text[:cut].strip()} is not a single setting. Try task.kind.")
    values = dict.fromkeys(_parse_value(experiment, where, word) for word in words)
    return Axis(edits.path_of(experiment, where), tuple(values))


def _split_values(text: str) -> Iterator[str]:
    """Cut at commas, but not at those within a rule's brackets."""
    depth, word = 0, ""
    for character in text + ",":
        if character in "([":
            depth += 1
        elif character in ")]":
            depth -= 1
        if character != "," or depth > 0:
            word += character
        elif word.strip():
            yield word.strip().strip("\"'")
            word = ""
    if depth > 0:
        raise BadInputError(f'a bracket in "{text}" is never closed.')


def _parse_value(experiment: Experiment, where: Where, word: str) -> Value:
    """Read one typed value, as the type that the setting has."""
    path = edits.path_of(experiment, where)
    if where[-1] == "kind":
        edits.value_at(experiment, where)
        choices = tuple(TASKS if where[-2] == "task" else LAYERS)
    else:
        setting = edits.setting_at(experiment, where)
        choices = setting.choices
        if setting.display.file:
            raise BadInputError(f"{path} cannot be varied. Give each file a variant instead.")
        if setting.optional and word.lower() in ("none", "off", setting.display.off):
            return None
    if choices:
        if canonical_word(word) not in choices:
            raise BadInputError(f'{path}: unknown value "{word}". {did_you_mean(word, choices)}')
        return canonical_word(word)
    try:
        value: Value = TypeAdapter(setting.type).validate_python(word)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError(word)
    except ValueError:
        raise BadInputError(
            f'{path}: "{word}" is not {_TYPE_DESCRIPTIONS[setting.type]}.'
        ) from None
    return value


def with_settings(experiment: Experiment, settings: Mapping[str, Value]) -> Experiment:
    """The experiment with these settings changed.

    Kinds are set first, since another kind has other settings.
    """
    places = {edits.locate(experiment, path): value for path, value in settings.items()}
    for where in sorted(places, key=lambda where: where[-1] != "kind"):
        value: Any = places[where]
        if where[-1] == "kind" and where[-2] != "task" and value in LAYERS:
            where = where[:-1]
            old = to_data(edits.value_at(experiment, where))
            shared = {name: old[name] for name in old if name in LAYERS[value].model_fields}
            value = shared | {"kind": value}
        experiment = edits.put(experiment, where, value)
    return experiment


def value_text(value: Value) -> str:
    """A value as it would be typed."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else str(value).lower()
