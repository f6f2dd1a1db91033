"""A model's answer to a picture: its likeliest classes as bars, or an answer on each cell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.short_forms import percent
from explorer.drawing.text import widest, width_of
from explorer.drawing.theme import Colour, answer_colours, colour
from explorer.figures.example_picture import draw_pixels
from explorer.session.shown_example import ShownExample
from explorer.spec.patches import PatchGrid, Pixels
from explorer.tasks.pictures.covering import as_pictures, cells_of
from explorer.tasks.pictures.task import PictureTask

PITCH = 1.5  # of the bars, in sizes of their type
_CELL_GAP, _CELL_LINE = 0.25, 1.3  # between cells, and for a cell's answer; in the same sizes
_FEW_CLASSES = 30  # so many get a column that all their names fit, and that so holds still


@dataclass(frozen=True, eq=False)
class PictureAnswer:
    task: PictureTask[Any]
    pixels: Pixels
    probabilities: Floats  # (answers, classes)
    targets: list[int]  # negative where the right answer is not known
    colour: str  # the model's

    @staticmethod
    def of(shown: ShownExample, result: ExampleResult, colour: str) -> "PictureAnswer":
        task = as_pictures(shown.task)
        chances, targets = np.nan_to_num(result.probabilities), shown.solved.targets[0].tolist()
        return PictureAnswer(task, task.pixels_of(shown.tokens), chances, targets, colour)

    @cached_property
    def best(self) -> list[int]:
        return [int(index) for index in self.probabilities.argmax(axis=1)]

    @cached_property
    def filled_cells(self) -> dict[int, Pixels]:
        """The pixels of those that are not empty. Nobody has asked about the others."""
        if not (cells := cells_of(self.task)):
            return {}
        each = cells.cut(self.pixels).reshape(-1, cells.side, cells.side, cells.channels)
        return {cell: pixels for cell, pixels in enumerate(each) if pixels.any()}

    def is_right(self, answer: int) -> bool | None:
        return self.best[answer] == self.targets[answer] if self.targets[answer] >= 0 else None

    def likeliest(self, count: int) -> list[tuple[str, float]]:
        order = np.argsort(-self.probabilities[0], kind="stable")[:count]
        return [(self.task.classes[i], float(self.probabilities[0, i])) for i in order]

    @property
    def in_words(self) -> str:
        """To follow a model's name."""
        if not self.task.cells:
            ((name, chance),) = self.likeliest(1)
            verdict = {True: ", rightly", False: ", wrongly", None: ""}[self.is_right(0)]
            return f"answers {name} ({percent(chance)} sure){verdict}"
        names = ", ".join(self.task.classes[self.best[cell]] for cell in self.filled_cells)
        said = f"answers {names or 'nothing'}"
        verdicts = [x for x in map(self.is_right, range(len(self.best))) if x is not None]
        return f"{said}, with {sum(verdicts)} of {len(verdicts)} right" if verdicts else said


def draw_picture_answer(answer: PictureAnswer, size: int, drawing: Drawing, box: Rect) -> None:
    """In type of this size, with as many bars as the box has room for."""
    if cells := cells_of(answer.task):
        _draw_cells(answer, cells, size, drawing, box)
    else:
        _draw_bars(answer, size, drawing, box)


def cells_type_size(task: PictureTask[Any], width: float) -> float:
    """The largest in which all cells have room for their answers, side by side in this width."""
    unit = 20
    name = widest(task.classes, unit, bold=True) / unit
    return width / (task.cells * (name + _CELL_GAP + 0.3) - _CELL_GAP)


def cells_height(task: PictureTask[Any], size: int, width: float) -> float:
    """What the cells take, with their answers in type of this size."""
    return width + task.cells * _CELL_LINE * size


def _draw_bars(answer: PictureAnswer, size: int, drawing: Drawing, box: Rect) -> None:
    classes, pitch, right = answer.task.classes, PITCH * size, answer.is_right(0)
    for_share = width_of("99.9%", size, bold=True) + 0.4 * size
    for_name = 0.55 * (box.width - for_share)
    if len(classes) <= _FEW_CLASSES:
        for_name = min(for_name, widest(classes, size, bold=True) + 1.3 * size)
    if not (has_bars := box.width >= 9 * size):  # the name matters more
        for_name = box.width - for_share
    for rank, (name, chance) in enumerate(
        answer.likeliest(max(1, round(box.height / pitch - 0.3)))
    ):
        line, is_first = Rect(box.left, box.top + rank * pitch, box.width, pitch), rank == 0
        ink = "muted" if rank else "text" if right is None else answer_colours(right)[0]
        has_verdict = is_first and right is not None
        most = for_name - (1.2 if has_verdict else 0.3) * size
        words = drawing.text((line.left, line.centre_y), name, size, ink, bold=is_first, most=most)
        if has_verdict:
            drawing.verdict(
                (words.right + 0.55 * size, line.centre_y), 0.6 * size, right=bool(right)
            )
        track = line.adjusted(for_name, 0.2 * pitch, -for_share, -0.2 * pitch)
        if has_bars:
            drawing.rectangle(track, "chosen", None, 0.2 * size)
        if (width := chance * track.width) >= 0.5:
            fill = colour(answer.colour, 1 if is_first else 0.55)
            drawing.rectangle(track._replace(width=width), fill, None, min(0.2 * size, width / 2))
        at, ink = (line.right, line.centre_y), "text" if is_first else "muted"
        drawing.text(at, percent(chance), size, ink, "right", bold=is_first)
        drawing.spots.append(Spot(line, f"{name}: probability {chance:.3f}"))


def _draw_cells(
    answer: PictureAnswer, cells: PatchGrid, size: int, drawing: Drawing, box: Rect
) -> None:
    """The cells are pulled apart, each with its answer. Without room for both, only that shows."""
    count, gap, line = cells.rows, _CELL_GAP * size, _CELL_LINE * size
    across, down = ((side + gap) / count - gap for side in (box.width, box.height))
    side = min(across, down - line)
    side = side if side >= 1.5 * size else 0
    width = min(across, max(side, widest(answer.task.classes, size, bold=True) + 1.4 * size))
    height = min(down, side + line)
    whole = Rect.around(box.centre, count * (width + gap) - gap, count * (height + gap) - gap)
    for cell, (row, column) in enumerate(cells.places().tolist()):
        tile = Rect(whole.left, whole.top, width, height)
        tile = tile.translated(column * (width + gap), row * (height + gap))
        if cell not in answer.filled_cells:
            drawing.rectangle(tile, "inset", None, 0.25 * size)
            continue
        drawing.rectangle(tile, answer_colours(answer.is_right(cell))[1], None, 0.25 * size)
        if side:
            drawing.rectangle(tile._replace(height=side), Colour(0, 0, 0))
            place = Rect(tile.centre_x - side / 2, tile.top, side, side)
            draw_pixels(answer.filled_cells[cell], drawing, place)
        _draw_cell_answer(answer, cell, size, drawing, tile.adjusted(0, side, 0, 0))


def _draw_cell_answer(
    answer: PictureAnswer, cell: int, size: int, drawing: Drawing, box: Rect
) -> None:
    classes, best, right = answer.task.classes, answer.best[cell], answer.is_right(cell)
    said = f"Answers {classes[best]}, with probability {answer.probabilities[cell, best]:.2f}."
    if right is not None:
        said += f" The right answer is {classes[answer.targets[cell]]}."
    drawing.spots.append(Spot(box, said))
    if right is False:  # so that colour is not the only sign
        drawing.verdict((box.right - 0.45 * size, box.centre_y), 0.5 * size, right=False)
        box = box.adjusted(0, 0, -0.75 * size, 0)
    ink = "text" if right is None else answer_colours(right)[0]
    drawing.text(box.centre, classes[best], size, ink, "centre", bold=best > 0, most=box.width)
