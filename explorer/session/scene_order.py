"""Moving and removing a lesson's scenes, so that the others go on showing what they did."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from explorer.lessons.glossary import without_stars
from explorer.session.selection import Selection
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson, Slide, slide_title
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.scene import Scene
from explorer.tasks.published import absence_of
from explorer.tasks.registry import task_of

UNTITLED_LINK = " "  # how a question names a scene whose title has been emptied, to be retyped


def can_move(lesson: Lesson, number: int, by: int) -> bool:
    order = _order(lesson)
    return 0 <= order.index(number) + by < len(order)


def move_scene(experiment: Experiment, number: int, by: int) -> Experiment:
    """One slide up (-1) or down (1). The prediction is a slide too, which a scene can pass."""
    lesson = experiment.lesson or Lesson()
    if not can_move(lesson, number, by):
        return experiment
    order = _order(lesson)
    order.insert(order.index(number) + by, order.pop(order.index(number)))
    return _in_order(experiment, order)


def remove_scene(experiment: Experiment, number: int) -> Experiment:
    lesson = experiment.lesson or Lesson()
    rest = _in_order(experiment, [each for each in _order(lesson) if each != number])
    return with_links_moved(rest, lesson.scenes[number].title, "")


def with_links_moved(experiment: Experiment, old: str, new: str) -> Experiment:
    """Have the questions that name a scene by its `old` title name `new`, unless another has it."""
    lesson, old = experiment.lesson or Lesson(), without_stars(old) or UNTITLED_LINK
    if any(without_stars(scene.title) == old for scene in lesson.scenes):
        return experiment

    def moved(see: str) -> str:
        return new if without_stars(see) == old else see

    questions = [
        each.but(see=moved(each.see), options=[x.but(see=moved(x.see)) for x in each.options])
        for each in lesson.questions
    ]
    return experiment.but(lesson=lesson.but(questions=questions))


def place_after_edit(before: Sequence[Slide], after: Sequence[Slide], index: int) -> int:
    """Where a slide is once others have been moved, added or removed. `index` if it is gone."""
    if index >= len(before):
        return index
    others_before, others_after = ([*x[:index], *x[index + 1 :]] for x in (before, after))
    if others_before == others_after:  # it has only been written in
        return index
    slide = before[index]
    places = [place for place, each in enumerate(after) if each == slide] or [
        place for place, each in enumerate(after) if slide_title(each) == slide_title(slide)
    ]
    return min(places, key=lambda place: abs(place - index), default=index)


def _order(lesson: Lesson) -> list[int | None]:
    """The scenes' numbers, with None where the prediction is asked."""
    order: list[int | None] = [*range(len(lesson.scenes))]
    if lesson.prediction:
        order.insert(lesson.prediction.after, None)
    return order


def _in_order(experiment: Experiment, order: list[int | None]) -> Experiment:
    """A scene that would now inherit another example gets the one that it had."""
    lesson = experiment.lesson or Lesson()
    scenes: list[Scene] = []
    for number in (each for each in order if each is not None):
        scene = lesson.scenes[number]
        had = _example(experiment, lesson.scenes[: number + 1])
        if had != _example(experiment, [*scenes, scene]) and not scene.prompt:
            scene = scene.but(example=had or _first_example(experiment, scene))
        scenes.append(scene)
    asked = lesson.prediction and lesson.prediction.but(after=order.index(None))
    return experiment.but(lesson=lesson.but(scenes=scenes, prediction=asked))


def _race(experiment: Experiment, scene: Scene) -> str:
    return "" if scene.variant == experiment.race_name else scene.variant


def _example(experiment: Experiment, scenes: Sequence[Scene]) -> str:
    """That of the last of these scenes: its own, or the latest in its race."""
    race = _race(experiment, scenes[-1])
    told = (x.example for x in reversed(scenes) if x.example and _race(experiment, x) == race)
    return next(told, "")


def _first_example(experiment: Experiment, scene: Scene) -> str:
    """The one that is shown until a scene names another, as it would be typed."""
    with suppress(BadInputError):
        race = [each for each in entrants(experiment) if each.variant == _race(experiment, scene)]
        if race and not absence_of(race[0].task):
            task = task_of(race[0].task)
            return task.text(np.array(Selection().example_for(task.spec)))
    return ""
