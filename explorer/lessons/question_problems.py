"""Whether a lesson's question is well formed, decided before anything is trained."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from pydantic import ValidationError

from explorer.lessons.answering import forbidden_word
from explorer.lessons.claims import figures_named_in
from explorer.lessons.glossary import without_stars
from explorer.lessons.posing import (
    Settings,
    first_settings,
    heads_on_offer,
    pose,
    solutions,
    texts_of,
)
from explorer.spec.experiment import Experiment
from explorer.spec.fields import did_you_mean
from explorer.spec.lesson import MEASURING_KNOBS, Knob, Lesson, LessonQuestion, slide_title
from explorer.spec.problems import BadInputError, Problem, Where, problems_in
from explorer.tasks.published import absence_of

Problems = Iterator[Problem]
LessonCheck = Callable[[Experiment], list[Problem]]

MOST_HEADS = 16  # that a screen can offer
_OF_A_CHOICE = ("pick", "claims")
_OF_AN_ACTIVITY = ("show", "models", "set", "knobs", "goals", "solution", "why")


def question_problems(
    experiment: Experiment, question: LessonQuestion, check_lesson: LessonCheck
) -> list[Problem]:
    """`check_lesson` finds the faults of the posed question's figures, goals and picture."""
    lesson = experiment.lesson or Lesson()
    faults = list(_name_problems(experiment, lesson, question))
    faults += _activity_problems(question) if question.is_activity else _choice_problems(question)
    if faults:
        return faults
    if faults := _posed_problems(experiment, question, {}, check_lesson, ("set",)):
        return faults
    if question.is_activity and not absence_of(experiment.task):
        return list(_setting_problems(experiment, question, check_lesson))
    return []


def _name_problems(experiment: Experiment, lesson: Lesson, question: LessonQuestion) -> Problems:
    titles = [without_stars(slide_title(slide)) for slide in lesson.slides]
    if not question.title.strip():
        yield Problem(("title",), "the question is empty. Write it as its title.")
    elif sum(other.title == question.title for other in lesson.questions) > 1:
        yield Problem(("title",), "another question has this title. Reword one of them.")
    named: list[tuple[Where, str, str, list[str]]] = []
    figures = [*lesson.figures, *question.figures]
    for where, text in texts_of(question):
        named += [(where, "figure", name, figures) for name in figures_named_in(text)]
    named.append((("see",), "screen", without_stars(question.see), titles))
    for index, option in enumerate(question.options):
        named.append((("options", index, "see"), "screen", without_stars(option.see), titles))
        named.append((("options", index, "figure"), "figure", option.figure, figures))
    models = [model.name for model in experiment.models]
    named += [(("models",), "model", name or " ", models) for name in question.models]
    for where, noun, name, known in named:
        if name and name not in known:
            yield Problem(where, f'there is no {noun} "{name[:60]}". {did_you_mean(name, known)}')
    for name in question.figures.keys() & lesson.figures.keys():
        yield Problem(("figures", name), "the lesson has a figure of this name. Use another.")
    for index in question.claims:
        if not 0 <= index < (count := len(lesson.claims)):
            yield Problem(("claims",), f"there is no claim {index}: the {count} count from 0.")


def _choice_problems(question: LessonQuestion) -> Problems:
    options = question.options
    for key in _OF_AN_ACTIVITY:
        if getattr(question, key):
            yield Problem((key,), f"a question with options takes no {key}. Remove one of them.")
    if len(options) < 2:
        yield Problem(("options",), "a choice needs at least two options.")
    if question.pick:
        if any(option.right or not option.figure for option in options):
            yield Problem(("options",), "with pick, give every option a figure, and none right.")
    elif any(option.figure for option in options):
        yield Problem(("pick",), 'say which of the figures wins: "highest" or "lowest".')
    elif sum(option.right for option in options) != 1:
        yield Problem(("options",), "exactly one option needs right = true.")
    for index, option in enumerate(options):
        if not (option.why.strip() or option.right):
            yield Problem(("options", index, "why"), "explain why this option is wrong.")


def _activity_problems(question: LessonQuestion) -> Problems:
    if not (question.knobs or question.goals):
        yield Problem((), "a question needs options, or else knobs, goals and a solution.")
        return
    for key in _OF_A_CHOICE:
        if getattr(question, key):
            yield Problem((key,), f"only a question with options takes {key}.")
    for key in ("show", "knobs", "goals", "solution"):
        if not getattr(question, key):
            yield Problem((key,), f'"{key}" is missing. An activity needs it.')
    if "head" in question.set:
        yield Problem(("set",), "an activity begins with no head chosen. Take head out.")
    for index, knob in enumerate(question.knobs):
        if knob is not question.knob(knob.path):
            yield Problem(("knobs", index), f"{knob.path} has two knobs. Remove one.")
        yield from (problem.under("knobs", index) for problem in _knob_problems(question, knob))
    for path, value in question.solution.items():
        yield from _solution_problems(question, path, value)


def _knob_problems(question: LessonQuestion, knob: Knob) -> Problems:
    if "." not in knob.path and knob.path not in MEASURING_KNOBS:
        hint = did_you_mean(knob.path, MEASURING_KNOBS)
        yield Problem(("path",), f'"{knob.path}" is no path such as task.pairs. {hint}')
    elif knob.path == "head":
        if knob.values:
            yield Problem(("values",), "every head is offered. Narrow them down with layer.")
    elif knob.path == "example" and not knob.values:
        if not question.example or forbidden_word(knob, question.example):
            yield Problem((), "give the question an example to begin with, which it allows.")
    elif len(knob.values) < 2:
        yield Problem(("values",), "list at least two values for the student to choose from.")
    if knob.names and len(knob.names) != len(knob.values):
        yield Problem(("names",), f"give one name for each of the {len(knob.values)} values.")
    if not knob.names and any(isinstance(value, dict | list | tuple) for value in knob.values):
        yield Problem(("names",), "values that are tables or lists need names.")
    if knob.path in MEASURING_KNOBS and not question.figures:
        yield Problem((), "it moves only the question's own figures, and there are none.")


def _solution_problems(question: LessonQuestion, path: str, value: object) -> Problems:
    if not (knob := question.knob(path)):
        hint = did_you_mean(path, [each.path for each in question.knobs])
        yield Problem(("solution",), f'no knob has the path "{path}". {hint}')
    elif knob.values and value not in knob.values:
        yield Problem(("solution",), f"the knob {path} does not offer {value}.")
    elif word := forbidden_word(knob, str(value)):
        yield Problem(("solution",), f'it contains "{word}", which the student may not type.')


def _setting_problems(
    experiment: Experiment, question: LessonQuestion, check_lesson: LessonCheck
) -> Problems:
    """Each of the knobs' values must fit, and the solution must run."""
    for index, knob in enumerate(question.knobs):
        for value in knob.values:
            try:
                pose(experiment, question, {knob.path: value})
            except (BadInputError, ValidationError) as error:
                yield _cannot_apply(error, ("knobs", index))
                return
    begun = first_settings(experiment, question)
    for index, knob in enumerate(question.knobs):
        if knob.values and begun[knob.path] not in knob.values:
            message = f"list the value that {knob.path} begins with, or give it one in set."
            yield Problem(("knobs", index, "values"), message)
    try:
        solved = solutions(experiment, question)
    except (BadInputError, ValidationError) as error:
        yield _cannot_apply(error, ("solution",))
        return
    if question.knob("head"):
        count = len(heads_on_offer(pose(experiment, question, {}), question))
        if not (solved and 2 <= count <= MOST_HEADS):
            message = (
                f"the knob head needs 2 to {MOST_HEADS} heads, with the solution's among them. "
                f"It has {count}. Choose them with model and layer."
            )
            yield Problem(("knobs",), message)
    for settings in solved[:1]:
        yield from _posed_problems(experiment, question, settings, check_lesson, ("solution",))


def _posed_problems(
    experiment: Experiment,
    question: LessonQuestion,
    chosen: Settings,
    check_lesson: LessonCheck,
    where: Where,
) -> list[Problem]:
    """The faults of the posed experiment, at their places in the question, or else at `where`."""
    try:
        faults = check_lesson(pose(experiment, question, chosen))
    except (BadInputError, ValidationError) as error:
        return [_cannot_apply(error, where)]
    placed = []
    for fault in faults:
        match fault.where:
            case ("lesson", "scenes", _, *rest):
                placed.append(replace(fault, where=tuple(rest)))
            case ("lesson", "claims", *rest) if question.is_activity:
                placed.append(replace(fault, where=("goals", *rest)))
            case ("lesson", *rest):
                placed.append(replace(fault, where=tuple(rest)))
            case _:
                placed.append(Problem(where, f"it cannot run: {fault.describe()}"))
    return placed


def _cannot_apply(error: BadInputError | ValidationError, where: Where) -> Problem:
    if isinstance(error, ValidationError):
        return Problem(where, f"it cannot apply: {problems_in(error)[0].message}")
    return Problem(where, f"it cannot apply: {' '.join(str(error).splitlines())}")
