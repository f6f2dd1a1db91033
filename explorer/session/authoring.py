"""Edits that turn an experiment into a lesson."""

import os
import re
import zlib
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from explorer.analysis.measures import MEASURES
from explorer.files.pictures import picture_problem
from explorer.lessons.claims import unit_of_claim
from explorer.lessons.figures import unit_of
from explorer.lessons.homework import with_step_budget
from explorer.lessons.readings import ALL_DIGITS, Unit
from explorer.session.scene_order import UNTITLED_LINK, with_links_moved
from explorer.spec import edits
from explorer.spec.experiment import UNTITLED, Experiment
from explorer.spec.fields import Frozen, parse_number
from explorer.spec.lesson import Figure, Lesson, LessonQuestion, Prediction
from explorer.spec.problems import BadInputError, Where
from explorer.spec.scene import Focus, Pane, Scene

_PERCENT = ("share", "points")
_RIGHT = "* "


class Claimable(NamedTuple):
    """A measure that the window offers for a new claim."""

    title: str
    sentence: str  # follows the model's name
    bound: str
    example: str


CLAIMABLE = {
    "accuracy": Claimable(
        MEASURES["accuracy"].title, "gets {} of the held-out answers right.", "at_least", "99%"
    ),
    "loss": Claimable(MEASURES["loss"].title, "has a held-out loss of {}.", "at_most", "0.1"),
    "whole": Claimable(
        MEASURES["whole"].title,
        "makes no mistake in {} of the held-out examples.",
        "at_least",
        "90%",
    ),
    "train_accuracy": Claimable(
        MEASURES["train_accuracy"].title,
        "gets {} of its training answers right.",
        "at_least",
        "99%",
    ),
    "steps_to_solve": Claimable(
        "Steps to solve", "needs {} steps to solve the task.", "at_most", "300"
    ),
    "parameters": Claimable("Parameters", "has {} parameters.", "at_most", "5,000"),
}


def as_lesson(experiment: Experiment) -> Experiment:
    return experiment if experiment.lesson else experiment.but(lesson=Lesson())


def write(experiment: Experiment, where: Where, value: str) -> Experiment:
    """An experiment becomes a lesson with the first thing that is written in its `[lesson]`."""
    written = edits.put(as_lesson(experiment) if where[0] == "lesson" else experiment, where, value)
    if where[:2] == ("lesson", "scenes") and where[3:] == ("title",):
        return with_links_moved(written, edits.value_at(experiment, where), value or UNTITLED_LINK)
    return written


def add_scene(experiment: Experiment, fields: dict[str, Any]) -> Experiment:
    experiment = as_lesson(experiment)
    count = len(edits.value_at(experiment, ("lesson", "scenes")))
    return edits.append(experiment, ("lesson", "scenes"), {"title": f"Scene {count + 1}"} | fields)


def add_claim(experiment: Experiment, figure: Figure, bound: str, typed: str) -> Experiment:
    """A claim that a figure is `at_least` or `at_most` what was typed."""
    experiment = as_lesson(experiment)
    figures = edits.value_at(experiment, ("lesson", "figures"))
    stem = re.sub(r"[^a-z0-9]+", "_", f"{figure.model} {figure.measure}".lower()).strip("_")[:50]
    numbered = (f"{stem}_{number}" for number in count(2))
    key = next(key for key in numbered if key not in figures) if stem in figures else stem
    experiment = edits.put(experiment, ("lesson", "figures"), figures | {key: figure})
    claim = {
        "text": _wording(key, figure),
        "figure": key,
        bound: read_bound(typed, unit_of(figure)),
    }
    return _for_homework(edits.append(experiment, ("lesson", "claims"), claim))


def set_bound(experiment: Experiment, index: int, bound: str, typed: str) -> Experiment:
    """An empty text takes the bound away, if the claim has another."""
    lesson = experiment.lesson or Lesson()
    claim = lesson.claims[index]
    removed = not typed.strip() and None not in (claim.at_least, claim.at_most)
    value = None if removed else read_bound(typed, unit_of_claim(lesson, claim))
    return edits.put(experiment, ("lesson", "claims", index, bound), value)


def flip_bound(experiment: Experiment, index: int) -> Experiment:
    """At least becomes at most, and the other way round."""
    claim = edits.value_at(experiment, where := ("lesson", "claims", index))
    return edits.put(experiment, where, claim.but(at_least=claim.at_most, at_most=claim.at_least))


def set_step(experiment: Experiment, figure: str, typed: str) -> Experiment:
    """An empty text means the last step."""
    step = read_bound(typed, "count") if typed.strip() else None
    return with_step_budget(edits.put(experiment, ("lesson", "figures", figure, "step"), step))


def read_bound(typed: str, unit: Unit) -> float:
    """The inverse of `bound_text`. A share may be typed as 95%, 95 or 0.95."""
    try:
        value = parse_number(typed.rstrip("%× "), whole=unit == "count")
    except ValueError:
        raise BadInputError(f'"{typed[:30]}" is not a number.') from None
    if unit not in _PERCENT:
        if "%" in typed:
            raise BadInputError("This measure is not a share. Leave out the %.")
        return value
    if abs(value) > 100:
        raise BadInputError("A share is at most 100%.")
    return float(f"{value / 100:.{ALL_DIGITS}g}") if "%" in typed or abs(value) > 1 else value


def bound_text(value: float, unit: Unit) -> str:
    if unit in _PERCENT:
        return f"{100 * value:.{ALL_DIGITS}g}%"
    separator = "," if unit == "count" else ""
    return f"{value:{separator}.{ALL_DIGITS}g}"


def _wording(key: str, figure: Figure) -> str:
    sentence = CLAIMABLE[figure.measure].sentence.format(f"{{{key}}}")
    race = f" ({figure.variant})" if figure.variant else ""
    return f"{figure.model or 'Your model'}{race} {sentence}"


def _for_homework(experiment: Experiment) -> Experiment:
    """A challenge fixes its budget, and is about a student's only model whatever they call it."""
    lesson = experiment.lesson
    if lesson and lesson.challenge and len(experiment.models) == 1:
        figures = {name: figure.but(model="") for name, figure in lesson.figures.items()}
        reworded = {
            _wording(name, figure): _wording(name, figures[name])
            for name, figure in lesson.figures.items()
            if figure.measure in CLAIMABLE
        }
        claims = [claim.but(text=reworded.get(claim.text, claim.text)) for claim in lesson.claims]
        experiment = experiment.but(lesson=lesson.but(figures=figures, claims=claims))
    return with_step_budget(experiment)


def remove_claim(experiment: Experiment, index: int) -> Experiment:
    """Scenes and questions refer to claims by their place, which changes for later ones."""

    def renumbered(user: Scene | Prediction | LessonQuestion) -> Frozen:
        return user.but(claims=[i - (i > index) for i in user.claims if i != index])

    lesson = edits.remove(experiment, ("lesson", "claims", index)).lesson or Lesson()
    scenes, asked = list(map(renumbered, lesson.scenes)), lesson.prediction
    lesson = lesson.but(scenes=scenes, questions=list(map(renumbered, lesson.questions)))
    return experiment.but(lesson=lesson.but(prediction=asked and renumbered(asked)))


def toggle_pane(experiment: Experiment, where: Where, pane: Pane) -> Experiment:
    """Add a pane to a scene, in place of the older one if the screen is full; or take it out."""
    scene = edits.value_at(experiment, where)
    others = [each for each in scene.show if each.kind != pane.kind]
    if len(others) == len(scene.show):
        others = [pane] if scene.image else [*others[-1:], pane]
    return edits.put(experiment, (*where, "show"), others)


def set_picture(experiment: Experiment, where: Where, path: Path | None) -> Experiment:
    """None takes it away. One that cannot be shown is refused."""
    if path and (problem := picture_problem(path)):
        raise BadInputError(problem)
    scene, image = edits.value_at(experiment, where), os.path.abspath(path) if path else ""
    return edits.put(experiment, where, scene.but(image=image, image_data=""))


def without_notes_of(experiment: Experiment, shipped: Lesson) -> Experiment:
    """Without the notes that came with a shipped lesson. Any that the user wrote stay."""
    if not (lesson := experiment.lesson):
        return experiment
    given = {shipped.notes, *(scene.notes for scene in shipped.scenes)}
    scenes = [scene.but(notes="") if scene.notes in given else scene for scene in lesson.scenes]
    notes = "" if lesson.notes in given else lesson.notes
    return experiment.but(lesson=lesson.but(notes=notes, scenes=scenes))


def add_beside(experiment: Experiment, where: Where, fields: dict[str, Any]) -> Experiment:
    """Give a scene a second pane that shows what was captured, to compare with its first."""
    own = Scene.model_validate({"title": ""} | fields)
    if not own.show:
        raise BadInputError("This view has no picture for a screen. Choose another view.")
    focus = {name: getattr(own, name) for name in Focus.model_fields}
    focus |= {"silence": own.silence or (), "temperature": own.temperature or {}}
    focus["variant"] = own.variant or (experiment.race_name if experiment.variants else "")
    panes = [*edits.value_at(experiment, where).show[:1], own.show[-1].but(**focus)]
    return edits.put(experiment, (*where, "show"), panes)


def toggle(experiment: Experiment, where: Where, item: Any) -> Experiment:
    """Add an item to a list, or take it out."""
    experiment = as_lesson(experiment)
    items = edits.value_at(experiment, where)
    changed = [each for each in items if each != item] if item in items else [*items, item]
    return edits.put(experiment, where, changed)


def question_text(asked: Prediction | None) -> str:
    """The question, then an option on each line, with a star before the right one."""
    options = enumerate(asked.options if asked else ())
    lines = [_RIGHT + text if asked and i == asked.answer else text for i, text in options]
    return "\n".join([asked.question, *lines]) if asked else ""


def set_question(experiment: Experiment, text: str) -> Experiment:
    """The inverse of `question_text`."""
    experiment, prediction = as_lesson(experiment), None
    if lines := [line.strip() for line in text.splitlines() if line.strip()]:
        before = edits.value_at(experiment, ("lesson", "prediction"))
        prediction = (before.model_dump() if before else {}) | {
            "question": lines[0],
            "options": [line.removeprefix(_RIGHT).strip() for line in lines[1:]],
            "answer": next((i for i, x in enumerate(lines[1:]) if x.startswith(_RIGHT)), None),
        }
    return edits.put(experiment, ("lesson", "prediction"), prediction)


def hints_text(lesson: Lesson | None) -> str:
    """A hint on each line."""
    return "\n".join(" ".join(hint.split()) for hint in lesson.hints) if lesson else ""


def set_hints(experiment: Experiment, text: str) -> Experiment:
    """The inverse of `hints_text`."""
    hints = [line.strip() for line in text.splitlines() if line.strip()]
    return edits.put(as_lesson(experiment), ("lesson", "hints"), hints)


def slug(experiment: Experiment) -> str:
    """Its title as one word, to name a file or a challenge by; empty if it has none."""
    title = "" if experiment.title == UNTITLED else experiment.title.lower()
    return re.sub(r"\W+", "-", title)[:50].strip("-")


def make_challenge(experiment: Experiment, on: bool) -> Experiment:
    """Hand-ins carry the name, so it outlasts a change of title. Untitled, the task decides."""
    task = experiment.task.model_dump_json(exclude={"file", "recorded_data"}).encode()
    name = slug(experiment) or f"{experiment.task.kind}-{zlib.crc32(task):08x}"
    challenge = name if on else ""
    return _for_homework(edits.put(as_lesson(experiment), ("lesson", "challenge"), challenge))
