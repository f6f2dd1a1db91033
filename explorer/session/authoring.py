"""Edits that turn an experiment into a lesson."""

import re
from typing import Any

from explorer.results.measures import measure
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.problems import Where


def as_lesson(experiment: Experiment) -> Experiment:
    return experiment if experiment.lesson else experiment.but(lesson=Lesson())


def write(experiment: Experiment, where: Where, value: str) -> Experiment:
    """An experiment becomes a lesson with the first thing that is written in its `[lesson]`."""
    return edits.put(as_lesson(experiment) if where[0] == "lesson" else experiment, where, value)


def add_scene(experiment: Experiment, fields: dict[str, Any]) -> Experiment:
    experiment = as_lesson(experiment)
    count = len(edits.value_at(experiment, ("lesson", "scenes")))
    return edits.insert(experiment, ("lesson", "scenes"), {"title": f"Scene {count + 1}"} | fields)


def add_claim(
    experiment: Experiment, figure: dict[str, Any], bound: str, value: Any, name: str
) -> Experiment:
    """A claim that one figure, of the measure called `name`, is `at_least` or `at_most` a value."""
    experiment = as_lesson(experiment)
    figures = edits.value_at(experiment, ("lesson", "figures"))
    stem = re.sub(r"[^a-z0-9]+", "_", f"{figure['model']} {figure['measure']}".lower()).strip("_")
    key = edits.free_name(stem, figures).replace(" ", "_")
    key = key if key not in figures else f"{key}_{len(figures)}"
    experiment = edits.put(experiment, ("lesson", "figures"), figures | {key: figure})
    claim = {
        "text": f"{figure['model']}: {name.lower()} is {{{key}}}.",
        "figure": key,
        bound: value,
    }
    return edits.insert(experiment, ("lesson", "claims"), claim)


def remove_claim(experiment: Experiment, index: int) -> Experiment:
    """Scenes refer to claims by their place, which changes for the later ones."""
    experiment = edits.remove(experiment, ("lesson", "claims", index))
    scenes = [
        scene.but(claims=[i - (i > index) for i in scene.claims if i != index])
        for scene in edits.value_at(experiment, ("lesson", "scenes"))
    ]
    return edits.put(experiment, ("lesson", "scenes"), scenes)


def toggle(experiment: Experiment, where: Where, item: Any) -> Experiment:
    """Add an item to a list, or take it out."""
    experiment = as_lesson(experiment)
    items = edits.value_at(experiment, where)
    changed = [each for each in items if each != item] if item in items else [*items, item]
    return edits.put(experiment, where, changed)


def set_question(experiment: Experiment, text: str) -> Experiment:
    """The first line is the question, and any others are its options."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    prediction = {"question": lines[0], "options": lines[1:]} if lines else None
    return edits.put(as_lesson(experiment), ("lesson", "prediction"), prediction)


def make_challenge(experiment: Experiment, on: bool) -> Experiment:
    name = re.sub(r"\W+", "-", experiment.title.lower()).strip("-") or "challenge"
    return edits.put(as_lesson(experiment), ("lesson", "challenge"), name if on else "")


CLAIMABLE = {name: measure(name).title for name in ("accuracy", "loss", "whole", "train_accuracy")}
CLAIMABLE |= {"steps_to_solve": "Steps to solve", "parameters": "Parameters"}
