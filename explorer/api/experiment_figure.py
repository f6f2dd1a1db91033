"""An experiment as a figure: an example of its task, and its models with their layers and sizes."""

from collections.abc import Iterator
from functools import partial

from explorer.api.figure import Draw, Figure
from explorer.diagram.models import draw_model_list
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Group
from explorer.drawing.style import SLIDE_LEAST
from explorer.drawing.text import wrapped
from explorer.figures.example_picture import ExamplePicture
from explorer.screens.picture_panes import illustrate_example
from explorer.screens.task_panes import example_table
from explorer.screens.tokens import draw_tokens, tokens_height
from explorer.session.selection import Selection
from explorer.session.shown_example import ShownExample
from explorer.spec.experiment import UNTITLED, Experiment
from explorer.spec.run import Entrant, entrants
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.published import absence_of
from explorer.tasks.registry import task_of

_WIDTH, _INNER = 760, 740
_SCALE = 0.6  # of the layouts, which are made for slides
_WORDS, _LINE, _GAP = 12, 15, 12
_PICTURE_HEIGHT, _MODEL_HEIGHT = 170, 32


def experiment_figure(experiment: Experiment, variant: str) -> Figure:
    """Of one race: the main one, if `variant` is empty."""
    race = [each for each in entrants(experiment) if each.variant == variant]
    # The example is in the models' tokens if they all have the same, and else in the task's own.
    spec = race[0].task
    if any(each.task.cutting != spec.cutting for each in race):
        spec = spec.with_own_tokens()
    if absence := next(filter(None, (absence_of(each.task) for each in race)), ""):
        parts = [_words(absence)]  # nor are its layers and its tokens known
    else:
        task = task_of(spec)
        name = "" if spec.title == title_of(experiment) else f"{spec.title}."
        about = name if spec.own_model else f"{name} {task.explanation}"  # which is for the window
        shown = ShownExample(task, Selection().example_for(spec), None)
        parts = [_words(about), _example(shown), _models(race)]
    height = sum(own + _GAP for _, own in parts) - _GAP

    def draw(drawing: Drawing, box: Rect) -> None:
        top, stretch = box.top, box.height / height
        for part, own in parts:
            part(drawing, Rect(box.left, top, box.width, own * stretch))
            top += (own + _GAP) * stretch

    note = " ".join(_notes(experiment, race))
    return Figure(draw, title_of(experiment), _WIDTH, round(height), note)


def title_of(experiment: Experiment) -> str:
    """For a figure. One without a title goes by its task."""
    return experiment.task.title if experiment.title == UNTITLED else experiment.title


def _words(text: str) -> tuple[Draw, float]:
    text = " ".join(text.split())

    def draw(drawing: Drawing, box: Rect) -> None:
        drawing.paragraph(box, text, _WORDS, "text", "left")

    return draw, _LINE * len(wrapped(text, _WORDS, _INNER))


def _example(shown: ShownExample) -> tuple[Draw, float]:
    if isinstance(shown.task, PictureTask):
        draw = illustrate_example(ExamplePicture.of(shown.task, shown.tokens)).draw
        assert draw
        return _from_slide(draw), _PICTURE_HEIGHT
    table = example_table(shown)
    return _from_slide(partial(draw_tokens, table)), _SCALE * tokens_height(table, _INNER / _SCALE)


def _models(race: list[Entrant]) -> tuple[Draw, float]:
    shaped = [(each.model, task_of(each.task).shape) for each in race]
    pitch = _MODEL_HEIGHT * (1.15 if any(each.model.start for each in race) else 1)
    return _from_slide(partial(draw_model_list, shaped)), pitch * len(race)


def _from_slide(layout: Draw) -> Draw:
    def draw(drawing: Drawing, box: Rect) -> None:
        slide = Drawing(SLIDE_LEAST)
        layout(slide, Rect(0, 0, box.width / _SCALE, box.height / _SCALE))
        drawing.marks.append(Group(slide.marks, (box.left, box.top), _SCALE))

    return draw


def _notes(experiment: Experiment, race: list[Entrant]) -> Iterator[str]:
    if trainings := [each.training for each in race if each.steps]:

        def values(name: str) -> str:
            found = sorted({getattr(training, name) for training in trainings})
            return " or ".join(f"{x:g}" if isinstance(x, float) else f"{x:,}" for x in found)

        yield (
            f"Steps: {values('steps')}. Batch: {values('batch')}. "
            f"Learning rate: {values('learning_rate')}. Seeds: {values('seeds')}."
        )
    if experiment.variants:
        names = [experiment.race_name, *(each.name for each in experiment.variants)]
        shown = race[0].variant or experiment.race_name
        others = ", ".join(f"“{name}”" for name in names if name != shown)
        yield f"This is the race “{shown}”, beside {others}."
    if experiment.tests:
        yield f"Test sets: {'; '.join(each.name for each in experiment.tests)}."
