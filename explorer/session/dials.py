"""An activity's knobs as the student sees them: each with its label, and its values by name."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from explorer.lessons.posing import Settings, heads_on_offer, model_of
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import MEASURING_KNOBS, Knob, LessonQuestion
from explorer.spec.model import HeadName, Model
from explorer.spec.problems import BadInputError

_LABELS = {"top_k": "Top-k", "top_p": "Top-p", "example": "Input"}


@dataclass(frozen=True)
class Dial:
    path: str
    label: str
    values: tuple[Any, ...]  # none, if it is typed
    names: tuple[str, ...]
    value: Any  # None while no head is chosen

    @property
    def position(self) -> int | None:
        return self.values.index(self.value) if self.value in self.values else None


def dials_of(posed: Experiment, question: LessonQuestion, settings: Settings) -> list[Dial]:
    dials = []
    for knob in question.knobs:
        values = tuple(heads_on_offer(posed, question)) if knob.path == "head" else knob.values
        names = knob.names or tuple(_name(posed, question, knob, value) for value in values)
        label = knob.label or _label(posed, knob.path)
        dials.append(Dial(knob.path, label, values, names, settings.get(knob.path)))
    return dials


def _label(posed: Experiment, path: str) -> str:
    if path in MEASURING_KNOBS:
        return _LABELS.get(path, path.capitalize())
    with suppress(BadInputError):
        where = edits.locate(posed, path)
        label = edits.setting_at(posed, where).label
        if where[0] == "models" and len(posed.models) > 1:
            return f"{edits.value_at(posed, where[:2]).name}: {label.lower()}"
        return label
    return path.rpartition(".")[2].replace("_", " ").capitalize()


def _name(posed: Experiment, question: LessonQuestion, knob: Knob, value: Any) -> str:
    if knob.path == "head":
        return _head_name(model_of(posed, question), value)
    if knob.path == "layer":
        return model_of(posed, question).label(value, short=True)
    if isinstance(value, bool):
        return "On" if value else "Off"
    if isinstance(value, int):
        return "Off" if (knob.path, value) == ("top_k", 0) else f"{value:,}"
    if isinstance(value, float):
        return f"{value:g}"
    return str(value) if knob.path == "example" else str(value).replace("_", " ").capitalize()


def _head_name(model: Model, head: HeadName) -> str:
    return str(head[1] + 1) if len(model.attention_layers) == 1 else model.head_tag(head)
