"""A setting with the values that a sweep gives it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from explorer.analysis.other_task import with_task_kind
from explorer.files.experiments import to_data
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.fields import Frozen, Setting, canonical_word, did_you_mean
from explorer.spec.kinds import Kinds
from explorer.spec.layers import LAYERS
from explorer.spec.problems import BadInputError, Where
from explorer.spec.task import TASKS

Value = bool | int | float | str | None
_TYPE_DESCRIPTIONS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


@dataclass(frozen=True)
class Axis:
    """One setting that a sweep varies, with its values."""

    path: str  # such as "task.pairs" or "models.Attention.layers.0.heads"
    values: tuple[Value, ...]

    @property
    def is_of_kinds(self) -> bool:
        return self.path.endswith(".kind")

    @property
    def is_of_numbers(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    @property
    def labels(self) -> list[str]:
        """For a figure: with three digits, if those tell the values apart."""
        brief = [f"{x:.3g}" if type(x) is float and x < 100 else value_text(x) for x in self.values]
        return brief if len(set(brief)) == len(brief) else list(map(value_text, self.values))


AxisReader = Callable[[Experiment], Axis]


def parse_axis(experiment: Experiment, text: str) -> Axis:
    """Read "task.pairs=2,4,8". A value out of range is not refused here: it spoils its cell."""
    # A model's name may itself contain "=".
    names = (len(f"models.{m.name}") for m in experiment.models if f"models.{m.name}." in text)
    cut = text.find("=", max(names, default=0) if text.strip().startswith("models.") else 0)
    if cut < 0 or not (words := list(split_values(text[cut + 1 :]))) or not text[:cut].strip():
        raise BadInputError(f'"{text}" must name a setting and its values: task.pairs=2,4,8.')
    return _axis(experiment, text[:cut].strip(), words, are_typed=True)


def axis_of(experiment: Experiment, path: str, values: Sequence[object]) -> Axis:
    """From Python's values, which must be of the setting's type."""
    return _axis(experiment, path, values, are_typed=False)


def read_axes(experiment: Experiment, readers: Sequence[AxisReader]) -> list[Axis]:
    """Each reader's axis. Beside an axis of kinds, a path may be one that only those kinds have."""
    axes: dict[int, Axis] = {}
    refusals: dict[int, BadInputError] = {}
    for index, read in enumerate(readers):
        try:
            axes[index] = read(experiment)
        except BadInputError as error:
            refusals[index] = error
    kinds = [{x.path: kind} for x in axes.values() if x.is_of_kinds for kind in x.values]
    for index, refusal in refusals.items():
        for settings in kinds:
            with suppress(BadInputError):
                axes[index] = readers[index](with_settings(experiment, settings))
                break
        else:
            raise refusal
    return [axes[index] for index in sorted(axes)]


def kinds_at(where: Where) -> Kinds[Any]:
    """Those of task or of layer, for a path that ends in "kind"."""
    return TASKS if where[-2] == "task" else LAYERS


def _axis(experiment: Experiment, path: str, given: Sequence[object], *, are_typed: bool) -> Axis:
    where = edits.locate(experiment, path)
    if len(where) < 2 or not isinstance(where[-1], str):
        raise BadInputError(f"{path} is not a single setting. Try {_likely(experiment, path)}.")
    path = edits.path_of(experiment, where)
    if where[-1] == "kind":
        edits.value_at(experiment, where)
        return Axis(path, tuple(dict.fromkeys(_kind(path, kinds_at(where), x) for x in given)))
    setting = edits.setting_at(experiment, where)
    if setting.display.file:
        raise BadInputError(f"{path} cannot be varied. Give each file a variant instead.")
    values = (_value(path, setting, each, is_typed=are_typed) for each in given)
    return Axis(path, tuple(dict.fromkeys(values)))


def _likely(experiment: Experiment, word: str) -> str:
    """The whole path of a setting that is given by its name alone; else one that always works."""
    places: dict[str, Frozen] = {"task": experiment.task, "training": experiment.training}
    for model in experiment.models:
        parts = {"": model} | {f".{name}": layer for name, layer in model.named_layers.items()}
        places |= {f"models.{model.name}{name}": part for name, part in parts.items()}
    name = canonical_word(word)
    found = (f"{path}.{name}" for path, part in places.items() if name in type(part).model_fields)
    return next(found, "task.kind")


def split_values(text: str) -> Iterator[str]:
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


def _kind(path: str, kinds: Kinds[Any], given: object) -> str:
    """By its name, or by the title that the window gives it."""
    by_title = {canonical_word(spec.title): kind for kind, spec in kinds.items()}
    if isinstance(given, str) and canonical_word(given) not in kinds:
        given = by_title.get(canonical_word(given), given)
    return _choice(path, list(kinds), given)


def _choice(path: str, choices: Sequence[str], given: object) -> str:
    if not isinstance(given, str):
        raise BadInputError(f"{path}: {given!r} is not a name. {did_you_mean('', choices)}")
    if canonical_word(given) not in choices:
        raise BadInputError(f'{path}: unknown value "{given}". {did_you_mean(given, choices)}')
    return canonical_word(given)


def _value(path: str, setting: Setting, given: object, *, is_typed: bool) -> Value:
    """One value as the type that the setting has. Only one that was typed is read from text."""
    is_off = isinstance(given, str) and given.lower() in ("none", "off", setting.display.off)
    if setting.optional and (given is None or is_off):
        return None
    if setting.choices:
        return _choice(path, setting.choices, given)
    fits = is_typed or all(
        isinstance(given, each) == (setting.type is each) for each in (str, bool)
    )
    with suppress(ValueError):
        value: Value = TypeAdapter(setting.type).validate_python(given)
        if fits and not (isinstance(value, float) and not math.isfinite(value)):
            return value
    shown = f'"{given}"' if isinstance(given, str) else repr(given)
    raise BadInputError(f"{path}: {shown} is not {_TYPE_DESCRIPTIONS[setting.type]}.")


def with_settings(experiment: Experiment, settings: Mapping[str, Value]) -> Experiment:
    """The experiment with these settings changed.

    Kinds are set first, since another kind has other settings. The models are fitted to another
    kind of task, as when it is chosen in the window.
    """
    places = {edits.locate(experiment, path): value for path, value in settings.items()}
    for where in sorted(places, key=lambda where: where[-1] != "kind"):
        value: Any = places[where]
        if where == ("task", "kind") and value in TASKS:
            experiment = with_task_kind(experiment, value)
            continue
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
