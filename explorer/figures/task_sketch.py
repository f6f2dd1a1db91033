"""A task in a thumbnail, as a lesson's tile shows it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.symbols import draw_marker
from explorer.figures.example_picture import draw_pixels
from explorer.spec.experiment import Experiment
from explorer.spec.patches import Pixels
from explorer.spec.pretrained import PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.spec.task import FromFile, OnPictures
from explorer.tasks.pictures.covering import as_pictures
from explorer.tasks.registry import task_of
from explorer.tasks.task import SOURCE, Ints

_FEW_TOKENS = 16  # more get smaller dots
_MOST_DOTS, _MOST_LINES = 24, 150  # roughly


def draw_task_sketch(needs: Ints, colours: Sequence[str], drawing: Drawing, box: Rect) -> None:
    """A line from each answer up to the input that holds it; and below, the models' markers."""
    px, answers, length = theme.px, len(needs), max(needs.shape)
    top, bottom = box.top + px(12), box.bottom - px(26)

    def x(position: int) -> float:
        return box.left + 8 + (box.width - 16) * position / max(1, length - 1)

    drawing.rectangle(box, "inset", None, 7)
    sources = np.argwhere(needs == SOURCE).tolist()
    ink = theme.colour("weight", 0.7 if len(sources) < 30 else 0.25)
    for answer, source in sources[:: max(1, len(sources) // _MOST_LINES)]:
        drawing.line([(x(source), top), (x(length - answers + answer), bottom)], ink, 1)
    radius = 1.8 if length <= _FEW_TOKENS else 1.1
    for first, y in ((0, top), (length - answers, bottom)):
        for position in range(first, length, max(1, length // _MOST_DOTS)):
            drawing.dot((x(position), y), radius, "muted")
    _draw_markers(colours, drawing, box)


def sample_picture(experiment: Experiment) -> Pixels | None:
    """The first that its lesson names, or any. None unless the app draws the task's pictures."""
    spec, scenes = experiment.task, experiment.lesson.scenes if experiment.lesson else ()
    has_pictures = isinstance(spec, OnPictures) or isinstance(spec.own_model, PretrainedVit)
    if not has_pictures or isinstance(spec, FromFile) or spec.problem():
        return None
    task = as_pictures(task_of(spec))
    for scene in scenes:
        with suppress(BadInputError):
            return task.pixels_of(task.parse(scene.example))
    return task.pixels_of(task.draw_from_split(np.random.default_rng(1), 1, held_out=True)[0])


def draw_picture_sketch(
    pixels: Pixels, colours: Sequence[str], drawing: Drawing, box: Rect
) -> None:
    """One of a task's pictures; and below, the models' markers."""
    px, (height, width, _) = theme.px, pixels.shape
    drawing.rectangle(box, "inset", None, 7)
    room = box.adjusted(px(6), px(6), -px(6), -px(18))
    scale = min(room.width / width, room.height / height)
    draw_pixels(pixels, drawing, Rect.around(room.centre, scale * width, scale * height))
    _draw_markers(colours, drawing, box)


def _draw_markers(colours: Sequence[str], drawing: Drawing, box: Rect) -> None:
    px = theme.px
    for index, colour in enumerate(colours):
        offset = (index - (len(colours) - 1) / 2) * min(px(13), px(76) / len(colours))
        draw_marker(drawing, (box.centre_x + offset, box.bottom - px(9)), colour, px(3.5))
