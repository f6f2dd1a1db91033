"""The panes `example` and `answers`, where the example is a picture."""

import math
from collections.abc import Sequence
from functools import partial

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.theme import text_colour
from explorer.figures.example_picture import (
    ExamplePicture,
    draw_border,
    draw_example_picture,
    draw_pixels,
)
from explorer.figures.picture_answers import (
    PITCH,
    PictureAnswer,
    cells_height,
    cells_type_size,
    draw_picture_answer,
)
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.descriptions.pictures import describe_example
from explorer.screens.illustration import Illustration
from explorer.screens.page import LEAST
from explorer.screens.score_panes import listed
from explorer.session.focus import Asker
from explorer.session.frame import Frame
from explorer.spec.scene import Pane
from explorer.tasks.pictures.task import PictureTask

_BORDER = 6
_CAPTION = 42  # the height of the words above a picture
_TOOLS = 52  # and of the room under a canvas, which the window fills with its tools
_GAP = 36
_LEAST_COLUMN = 185  # the width that one model's answers need
_LEAST_BESIDE = 760  # the width from which the answers have room beside the picture
Named = tuple[str, PictureAnswer]


def example_in(frame: Frame) -> ExamplePicture:
    assert isinstance(frame.task, PictureTask)
    return ExamplePicture.of(frame.task, frame.shown.tokens)


def illustrate_example(shown: ExamplePicture, *, is_canvas: bool = False) -> Illustration:
    draw = partial(_draw_example, shown, is_canvas)
    return Illustration(draw, describe=partial(describe_example, shown))


def _is_canvas(pane: Pane, asker: Asker) -> bool:
    """Only the window's own example can be edited."""
    race = asker.frame.selection.variant or asker.frame.experiment.race_name
    return asker.has_canvas and not pane.example and pane.variant in ("", race)


def _has_picture(pane: Pane, asker: Asker) -> bool:
    """The answers leave it to a pane `example` beside them, if that shows the same."""
    beside = ((x.example, x.variant) for x in asker.scene.show if x.kind == "example")
    if pane.kind == "answers":
        return (pane.example, pane.variant) not in beside
    return pane.kind == "example"


def example(pane: Pane, asker: Asker) -> Illustration:
    shown = example_in(asker.frame_for_pane(pane))
    return illustrate_example(shown, is_canvas=_is_canvas(pane, asker))


def answers(pane: Pane, asker: Asker) -> Illustration:
    frame = asker.focused(pane)[0]
    own = [(frame.for_model(runs), runs) for runs in listed(pane, frame)]
    for each, runs in own:
        asker.want(each, runs, each.without_influence(runs))
    named = []
    for each, runs in own:
        result = asker.ask(each, runs, each.without_influence(runs))
        named.append((runs.model.name, PictureAnswer.of(each.shown, result, runs.model.colour)))
    shown = example_in(frame) if _has_picture(pane, asker) else None

    def describe() -> str:
        said = (f"{name} {answer.in_words}" for name, answer in named)
        return sentences(describe_example(shown) if shown else "", *said)

    draw = partial(_draw_answers, named, shown, _is_canvas(pane, asker))
    return Illustration(draw, describe=describe)


def _draw_example(shown: ExamplePicture, is_canvas: bool, drawing: Drawing, box: Rect) -> None:
    """Beside a picture whose pixels the task shuffles stands what the models get."""
    height, width, _ = shown.pixels.shape
    count = 2 if shown.task.is_shuffled else 1
    room = box.adjusted(_BORDER, _CAPTION, -_BORDER, -_TOOLS if is_canvas else -_BORDER)
    across = (room.width + _GAP) / count - _GAP
    scale = max(0.01, min(across / width, room.height / height))
    both = Rect.around(room.centre, count * (scale * width + _GAP) - _GAP, scale * height)
    place, y = both._replace(width=scale * width), both.top - _CAPTION / 2 - 3
    most = across if count == 1 else place.width + _GAP - 8
    draw_border(drawing, place, _BORDER)
    draw_example_picture(shown, drawing, place)
    drawing.text((place.centre_x, y), shown.right_answer, 22, "text", "centre", most=most)
    if is_canvas:
        drawing.spots.append(Spot(place, action="canvas"))
        drawing.rectangle(Rect(place.left, place.bottom, place.width, _TOOLS - 16))
    if count == 2:
        given = place.translated(place.width + _GAP, 0)
        drawing.arrow([(place.right + 10, place.centre_y), (given.left - 10, place.centre_y)])
        draw_border(drawing, given, _BORDER)
        draw_pixels(shown.task.as_given(shown.pixels), drawing, given)
        drawing.text((given.centre_x, y), "What models get", 22, "text", "centre", most=most)


def _draw_answers(
    named: Sequence[Named],
    shown: ExamplePicture | None,
    is_canvas: bool,
    drawing: Drawing,
    box: Rect,
) -> None:
    if shown:
        own, box = _split(shown, box, len(named))
        _draw_example(shown, is_canvas, drawing, own)
    if not named:
        return
    most_columns = max(1, min(len(named), int((box.width + _GAP) / (_LEAST_COLUMN + _GAP))))
    columns = max(range(1, most_columns + 1), key=lambda count: _type_size(named, count, box))
    size = max(LEAST, min(28, int(_type_size(named, columns, box))))
    rows, title = math.ceil(len(named) / columns), 1.6 * size
    width = min(24 * size, (box.width + _GAP) / columns - _GAP)
    height = (box.height + size) / rows - size
    task, words = named[0][1].task, size
    if task.cells:
        words = max(LEAST, min(size, int(cells_type_size(task, width))))
        height = min(height, title + cells_height(task, words, width))
    else:
        most = min(5 if len(named) <= 2 else 3, len(task.classes))
        height = min(height, title + PITCH * size * most)
    whole = Rect.around(box.centre, columns * (width + _GAP) - _GAP, rows * (height + size) - size)
    for index, (name, answer) in enumerate(named):
        row, column = divmod(index, columns)
        own = Rect(
            whole.left + column * (width + _GAP), whole.top + row * (height + size), width, height
        )
        at, ink = (own.left, own.top + title / 2), text_colour(answer.colour)
        if answer.task.cells:
            drawing.text((own.centre_x, at[1]), name, size, ink, "centre", bold=True, most=width)
        else:
            drawing.text(at, name, size + 2, ink, bold=True, most=width)
        draw_picture_answer(answer, words, drawing, own.adjusted(0, title, 0, 0))


def _split(shown: ExamplePicture, box: Rect, models: int) -> tuple[Rect, Rect]:
    """The room of the picture, and that of the answers: beside it, or in a narrow box under it."""
    if box.width < _LEAST_BESIDE:
        own = box._replace(height=0.52 * box.height)
        return own, box.adjusted(0, own.height + 8, 0, 0)
    count = 2 if shown.task.is_shuffled else 1
    wanted = (
        count * (box.height - _CAPTION - _TOOLS) * shown.pixels.shape[1] / shown.pixels.shape[0]
    )
    share = 0.28 if shown.task.cells and models > 2 else 0.3 + 0.09 * count  # cells need the width
    own = box._replace(width=max(280, min(wanted, share * box.width)))
    return own, box.adjusted(own.width + 1.3 * _GAP, 0, 0, 0)


def _type_size(named: Sequence[Named], columns: int, box: Rect) -> float:
    """That which has room, if the models stand in so many columns."""
    width = (box.width + _GAP) / columns - _GAP
    height = box.height / math.ceil(len(named) / columns)
    if named[0][1].task.cells:
        return min(width, height - 100) / 8
    return min(width / 11, height / (2.6 + 2.5 * PITCH))
