"""Posing a lesson's question as an experiment of its own, whose claims decide the answer."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from explorer.lessons.claims import entrant_of, figures_named_in
from explorer.lessons.figure_keys import MEASURES_USING_FIELD
from explorer.lessons.formulas import MEASURES_OF_THE_TASK
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import (
    FIGURE_KNOBS,
    MEASURING_KNOBS,
    SAMPLING_KNOBS,
    Claim,
    Figure,
    Lesson,
    LessonQuestion,
)
from explorer.spec.model import HeadName, Model
from explorer.spec.sampling import Sampling
from explorer.spec.scene import Focus, Heads, Scene

Settings = Mapping[str, Any]  # by a knob's path. That of `head` is a layer's name and a number.
_LAYERS = re.compile(r"\.layers(\.\d+)?$")  # a path that replaces whole layers


def pose(experiment: Experiment, question: LessonQuestion, chosen: Settings) -> Experiment:
    """The experiment on which a question is judged, with the knobs as the student has set them.

    Its lesson has only the question's figures, its goals as claims, and its picture as a scene.
    An activity runs on the first seed alone. Raises `BadInputError` if a setting does not fit.
    """
    lesson = experiment.lesson or Lesson()
    settings = {**_first_measuring_values(question), **question.set, **chosen}
    own = {name: _following(x, question, settings) for name, x in question.figures.items()}
    named = {name: _with_model_named(x, experiment) for name, x in lesson.figures.items()}
    figures, claims = named | own, _claims_of(lesson, question)
    posed = Lesson(
        figures={name: figures[name] for name in _figure_names(question, claims, figures)},
        claims=claims,
        scenes=(_scene_of(question, own, settings),),
    )
    experiment = experiment.model_copy(update={"lesson": None, "study": None})
    if question.is_activity:
        changes = {path: x for path, x in settings.items() if path not in MEASURING_KNOBS}
        experiment = edits.with_training(edits.apply(experiment, changes), seeds=1)
    if question.models:
        racing = [model for model in experiment.models if model.name in question.models]
        experiment = experiment.but(models=racing)
    races = _races_needed(experiment, posed)
    variants = tuple(variant for variant in experiment.variants if variant.name in races)
    experiment = experiment.model_copy(update={"lesson": posed, "variants": variants})
    if len(experiment.models) == 1 and any(_LAYERS.search(x.path) for x in question.knobs):
        return edits.rename(experiment, ("models", 0), "Yours")  # its name may no longer be true
    return experiment


def _with_model_named(figure: Figure, experiment: Experiment) -> Figure:
    """Without a name it is about the lesson's first model, which a question may leave out."""
    if figure.model or figure.measure in MEASURES_OF_THE_TASK or not experiment.models:
        return figure
    return figure.model_copy(update={"model": experiment.models[0].name})


def _races_needed(experiment: Experiment, posed: Lesson) -> set[str]:
    """The student should not wait for a variant that the question neither shows nor measures."""
    (scene,) = posed.scenes
    races = {scene.variant, *(figure.variant for figure in posed.figures.values())}
    races |= {race for pane in scene.show for race in (pane.variant, *pane.races)}
    races |= {race for model in experiment.models for race in model.races}
    return races | {model.start.race for model in experiment.models if model.start}


def first_settings(experiment: Experiment, question: LessonQuestion) -> dict[str, Any]:
    """Where each knob stands as the activity begins. No head is chosen yet."""
    given, settings = {**_first_measuring_values(question), **question.set}, {}
    for knob in question.knobs:
        if knob.path in given:
            settings[knob.path] = given[knob.path]
        elif knob.path not in MEASURING_KNOBS:
            begun = pose(experiment, question, {})
            same = (x for x in knob.values if pose(experiment, question, {knob.path: x}) == begun)
            settings[knob.path] = next(same, None)
    return settings


def model_of(posed: Experiment, question: LessonQuestion) -> Model:
    """The model that an activity is about. Raises `UnmeasurableError` if it has gone."""
    model = question.model if len(posed.models) > 1 else ""  # a lone one may have a new name
    return entrant_of(posed, Figure(model=model, variant=question.variant)).model


def heads_on_offer(posed: Experiment, question: LessonQuestion) -> list[HeadName]:
    """What the knob `head` chooses among: the model's heads, or those of the question's layer."""
    return [head for head in model_of(posed, question).heads if question.layer in ("", head[0])]


def solutions(experiment: Experiment, question: LessonQuestion) -> list[dict[str, Any]]:
    """Settings of which one must meet the goals: several, if the head differs from seed to seed."""
    solution = dict(question.solution)
    if not question.knob("head"):
        return [solution]
    wanted = Heads.model_validate(solution.pop("head", {}))
    return [
        solution | {"head": (layer, head)}
        for layer, head in heads_on_offer(pose(experiment, question, solution), question)
        if wanted.layer in ("", layer) and wanted.head in (None, head)
    ]


def texts_of(question: LessonQuestion) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each of its texts, with its place in the question's table."""
    for key in ("title", "text", "why"):
        yield (key,), getattr(question, key)
    for index, option in enumerate(question.options):
        yield ("options", index, "text"), option.text
        yield ("options", index, "why"), option.why
    for index, goal in enumerate(question.goals):
        yield ("goals", index, "text"), goal.text


def _claims_of(lesson: Lesson, question: LessonQuestion) -> tuple[Claim, ...]:
    rested_on = (claim for index, claim in enumerate(lesson.claims) if index in question.claims)
    return (*question.goals, *rested_on)


def _figure_names(
    question: LessonQuestion, claims: tuple[Claim, ...], figures: Mapping[str, Figure]
) -> list[str]:
    """The figures that a question reads. No other need be trained or measured for it."""
    texts = [text for _, text in texts_of(question)] + [claim.text for claim in claims]
    texts += [pane.note for pane in question.show]
    names = {name for text in texts for name in figures_named_in(text)}
    names |= {name for claim in claims for name in (claim.figure, claim.minus, claim.over)}
    names |= {option.figure for option in question.options}
    names |= {name for pane in question.show for name in pane.figures.values()}
    names |= {figures[name].over for name in names & figures.keys()}
    return [name for name in figures if name in names]


def _first_measuring_values(question: LessonQuestion) -> dict[str, Any]:
    values = {x.path: x.values[0] for x in question.knobs if x.path in MEASURING_KNOBS and x.values}
    if question.knob("example") and question.example:
        values["example"] = question.example
    return values


def _sampling(given: Sampling | None, settings: Settings) -> Sampling | None:
    changes = {key: settings[key] for key in SAMPLING_KNOBS if key in settings}
    return (given or Sampling()).but(**changes) if changes else given


def _measuring_keys(settings: Settings) -> dict[str, Any]:
    keys = {key: settings[key] for key in FIGURE_KNOBS if key in settings}
    if "head" in keys:
        keys["layer"], keys["head"] = keys["head"]
    return keys


def _following(figure: Figure, question: LessonQuestion, settings: Settings) -> Figure:
    """One of the question's own figures: of its model, and measured as the knobs say."""
    keys = _measuring_keys(settings)
    keys["sampling"] = _sampling(figure.sampling or question.sampling, settings)
    taken = {key: x for key, x in keys.items() if figure.measure in MEASURES_USING_FIELD[key]}
    model, variant = figure.model or question.model, figure.variant or question.variant
    return figure.but(model=model, variant=variant, **taken)


def _scene_of(question: LessonQuestion, own: Mapping[str, Figure], settings: Settings) -> Scene:
    """The activity's picture, which looks at what the knobs have chosen."""
    focus = {key: getattr(question, key) for key in Focus.model_fields}
    chosen = {key: x for key, x in _measuring_keys(settings).items() if key in focus}
    focus |= chosen | {"sampling": _sampling(question.sampling, settings)}
    silencing = [figure for figure in own.values() if figure.measure == "silenced"]
    if silencing and chosen.keys() & Heads.model_fields.keys():
        focus["silence"] = [Heads(layer=x.layer, head=x.head, role=x.role) for x in silencing]
    return Scene(title=question.title, show=question.show, pace="full", **focus)
