"""A stage of one step of training, for the Gradients view and for a lesson's screen alike."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.analysis.history import Floats
from explorer.diagram.way_back import draw_way_back
from explorer.drawing.bars import BarColumn, BarRow, draw_bars, most_rows
from explorer.drawing.geometry import Rect
from explorer.drawing.line_chart import draw_chart
from explorer.drawing.marks import Align, Drawing, Ink
from explorer.drawing.picture import Picture
from explorer.drawing.plot import Plot, Series
from explorer.drawing.text import wrapped
from explorer.figures.plots import plain_curve
from explorer.figures.step import ShownStep, amount, probability_words
from explorer.figures.weight_tables import full_title
from explorer.screens.maps import draw_maps, fits
from explorer.screens.page import is_upright

MOST_ANSWERS = 10  # that get a bar
_MOST_WRITTEN = 12  # rows or columns of a map whose cells show their numbers
_PITCH = 1.3  # of lines, in sizes of their type


def draw_step(step: ShownStep, stage: str, drawing: Drawing, box: Rect) -> None:
    """The stage's sentence, its small print, and its picture."""
    style, (sentence, small_print) = drawing.style, step.words(stage)
    size = 22 if style.abridges else style.large + 1
    if box.width < 30 * size:
        size = style.small
    top = _write(drawing, sentence, box, size, "text", bold=True)
    size = max(style.least, round(0.85 * size))
    top = _write(drawing, small_print, box._replace(top=top + 2), size, "muted")
    room = Rect.between(box.left, top + 0.7 * size, box.right, box.bottom)
    if room.height < 7 * style.small:
        drawing.abridged = True
    elif stage == "back":
        draw_way_back(step, drawing, room)
    elif stage == "gradient":
        for_map, for_chart = _shared(room, 2)
        _draw_tensor(step, ["gradient"], drawing, for_map)
        if for_chart.width > 17 * style.small:
            draw_chart(nudge_plot(step), drawing, for_chart)
        else:
            drawing.abridged = True
    elif stage == "update":
        _draw_tensor(step, ["weights", "gradient", "update"], drawing, room)
    else:
        _draw_answers(step, stage, drawing, room)


def _write(
    drawing: Drawing, words: str, box: Rect, size: int, ink: Ink, *, bold: bool = False
) -> float:
    """As plain text, since it quotes the user's tokens. Returns where it ends."""
    lines = wrapped(words, size, box.width, bold=bold)
    for number, line in enumerate(lines):
        at = box.left, box.top + (number + 0.5) * _PITCH * size
        drawing.text(at, line, size, ink, bold=bold, most=box.width + 1)
    return box.top + len(lines) * _PITCH * size


def _shared(box: Rect, count: int) -> list[Rect]:
    """Side by side; or on a phone, under each other."""
    if is_upright(box):
        height = box.height / count
        return [Rect(box.left, box.top + i * height, box.width, height - 10) for i in range(count)]
    width = (box.width + 24) / count
    return [Rect(box.left + i * width, box.top, width - 24, box.height) for i in range(count)]


def answer_bars(step: ShownStep, stage: str, most: int) -> tuple[list[BarRow], list[BarColumn]]:
    """All answers in their order; of many, the right one and the likeliest others."""
    right, classes = step.shown.target, step.shown.task.classes
    before, after = step.result.probabilities
    listed = list(range(len(classes)))
    if len(listed) > most:
        likeliest = np.argsort(-np.fmax(before, after))[:most].tolist()
        listed = [right, *(index for index in likeliest if index != right)][:most]
    rows = [BarRow(classes[index], "grey") for index in listed]
    rows[listed.index(right)] = BarRow(f"{classes[right]} (right)", "good")

    def column(title: str, shares: Floats) -> BarColumn:
        listed_shares = shares[listed].tolist()
        bars = [(0.0 if math.isnan(x) else x, probability_words(x)) for x in listed_shares]
        return BarColumn(title, bars)

    if stage == "after":
        return rows, [column("Before the step", before), column("After it", after)]
    wanted = [float(index == right) for index in listed]
    errors = (np.nan_to_num(before[listed]) - wanted).tolist()
    return rows, [
        column("The model gives", before),
        BarColumn("Wanted", [(x, f"{x:.0%}") for x in wanted]),
        BarColumn("Error", [(x, _signed(x)) for x in errors], span=(-1, 1)),
    ]


def _signed(error: float) -> str:
    return f"{error:+.2f}".replace("-", "−") if round(error, 2) else "0.00"


def _draw_answers(step: ShownStep, stage: str, drawing: Drawing, box: Rect) -> None:
    style, total = drawing.style, len(step.shown.task.classes)
    size = 22 if style.abridges else style.large
    most = min(MOST_ANSWERS, most_rows(box.height - 3 * size, style))
    rows, columns = answer_bars(step, stage, most)
    if box.width < 40 * style.small:  # the right answer's mark says what is wanted
        columns = [column for column in columns if column.title != "Wanted"]
    if len(rows) < total:
        said = f"{len(rows)} of the {total:,} possible answers"
        drawing.text((box.right, box.bottom - size / 2), said, style.small, "muted", "right")
        box = box.adjusted(0, 0, 0, -1.2 * size)
    height = min(box.height - 1.6 * size, 3.4 * size * len(rows))
    bars = Rect(box.left, box.top + 1.6 * size, box.width, height)
    for column, own in zip(columns, draw_bars(rows, columns, drawing, bars), strict=True):
        is_signed = column.span[0] < 0
        at = own.centre_x if is_signed else own.left, own.top - 0.8 * size
        align: Align = "centre" if is_signed else "left"
        drawing.text(at, column.title, size, "text", align, bold=True, most=own.width + 20)


def nudge_plot(step: ShownStep) -> Plot:
    """The loss as the chosen weight alone is moved, and the line that its gradient foretells."""
    loss = step.result.losses[0] + step.result.added_loss
    losses = sorted((step.result.tensor.nudged | {0.0: loss}).items())
    measured = plain_curve({step.weight + nudge: value for nudge, value in losses})
    foretold = plain_curve({step.weight + x: loss + step.gradient * x for x, _ in losses})
    series = [
        Series("true loss", step.model.colour, measured),
        Series("by the slope", "gradient", foretold, "dashed"),
    ]
    return Plot(
        "The loss, if only the marked weight moves",
        series,
        "the marked weight",
        from_zero=False,
        spots=[(step.weight, loss, "now")],
    )


def _cell_texts(values: Floats) -> list[list[str]] | None:
    """With as many decimals as give the largest two digits. None where that would be too long."""
    largest = float(np.abs(values).max())
    if max(values.shape) > _MOST_WRITTEN or not (largest == 0 or 1e-3 <= largest < 100):
        return None
    decimals = max(2, 1 - math.floor(math.log10(largest or 1)))
    return [
        [f"{x:z.{decimals}f}".replace("-", "−") if x else "0" for x in row]
        for row in values.tolist()
    ]


def _row_names(step: ShownStep) -> tuple[Sequence[str], str]:
    """What the rows of the tensor stand for, where that is known, and all are on show."""
    tensor, task = step.result.tensor, step.shown.task
    names: Sequence[str] = ()
    title = ""
    if tensor.name.startswith("readout.classify."):
        names, title = task.classes, "answer"
    elif tensor.name == "embedding.table" and sum(task.shape.vocabulary) == len(tensor.weights):
        names, title = [name for field in task.fields for name in field], "token"
    is_whole = len(names) == len(tensor.weights) and tensor.corner[0] == 0
    return (names, title) if is_whole else ((), "")


def _draw_tensor(step: ShownStep, kinds: Sequence[str], drawing: Drawing, box: Rect) -> None:
    """Some of its weights, gradient and update as maps, over a line that says which it is."""
    tensor, (row, column) = step.result.tensor, step.result.tensor.cell
    maps = {
        "weights": ("Weight", "weight", tensor.weights),
        "gradient": ("Gradient", "gradient", tensor.gradient),
        "update": ("Update", "orange", tensor.update),
    }
    is_roomy = _shared(box, len(kinds))[0].width > 12 * drawing.style.small
    pictures = [
        Picture(
            values,
            title=f"{title}: {amount(values[row, column])}" if is_roomy else title,
            quantity=title.lower(),
            scale="signed",
            colour=colour,
            row=row,
            column=column,
            texts=_cell_texts(values),
        )
        for title, colour, values in (maps[kind] for kind in kinds)
    ]
    size = drawing.style.small
    lines = wrapped(tensor_caption(step), size, box.width)
    caption = Rect(box.left, 0, box.width, 1.22 * size * len(lines) + 4)
    boxes = _shared(box.adjusted(0, 0, 0, -caption.height - 2), len(pictures))
    names, title = _row_names(step)
    named = [replace(each, rows=names, row_title=title) for each in pictures[:1]] + pictures[1:]
    placed = list(zip(named, boxes, strict=True))
    if not (names and fits(drawing, placed)):
        placed = list(zip(pictures, boxes, strict=True))
    start = len(drawing.marks)
    for together in [[each] for each in placed] if is_upright(box) else [placed]:
        draw_maps(drawing, together)
    bottom = min(box.bottom - caption.height, (drawing.heights(start) or (0, box.top))[1] + 6)
    drawing.paragraph(caption._replace(top=bottom), tensor_caption(step), size)


def tensor_caption(step: ShownStep) -> str:
    tensor = step.result.tensor
    shape = step.result.shapes[tensor.name]
    row, column = tensor.chosen
    title = full_title(step.model, tensor.name)
    said = f"{title}, with row {row} and column {column} marked. Grey is negative."
    if tensor.weights.size < math.prod(shape):
        rows, columns = tensor.weights.shape
        whole = " × ".join(f"{size:,}" for size in shape)
        said += f" Shown: {rows} × {columns} of its {whole} weights."
    return said
