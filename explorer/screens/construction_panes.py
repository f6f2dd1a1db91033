"""The panes that set the two constructed networks of look-up side by side.

Both draw a square for each question and each pair. In the dense network every square has units of
its own, and in attention all squares share one table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from explorer.analysis.constructed import copy_table, match_table, unit_activity
from explorer.analysis.questions import example_of
from explorer.analysis.starts import snapshot_layout
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.picture import Picture
from explorer.drawing.short_forms import percent
from explorer.drawing.text import LINE, widest
from explorer.lessons.pane_fit import why_not_constructed
from explorer.screens.descriptions.phrases import listing, sentences
from explorer.screens.illustration import Illustration
from explorer.screens.page import LEAST, SMALL, is_upright
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.constructions import LookupSizes
from explorer.spec.model import NamedWeights
from explorer.spec.scene import Pane
from explorer.tasks.data import held_out

_HEADING = 21
_ABOVE, _BESIDE = 56, 40  # the room for a table's heading and names
_LARGEST_CELL = 54


@dataclass(frozen=True)
class Constructed:
    """A model with the layers of a construction, and its weights at the step on show."""

    frame: Frame
    runs: ModelRuns
    sizes: LookupSizes
    weights: NamedWeights

    @property
    def question(self) -> int:
        return self.frame.shown.answer_index

    @property
    def pair_names(self) -> list[str]:
        return self.frame.shown.names[: len(self.frame.example) // 2]

    @property
    def question_names(self) -> list[str]:
        return self.frame.shown.names[len(self.frame.example) // 2 :]


def constructed_on_show(pane: Pane, asker: Asker) -> Constructed:
    frame, runs = asker.focused(pane)
    if reason := why_not_constructed(pane.kind, runs.model):
        raise NotShownError(reason)
    if runs.snapshot_step is None:
        raise NotShownError(frame.placeholder(runs))
    sizes = LookupSizes.of(frame.task.spec)
    if len(frame.example) != 2 * sizes.pairs:  # as a scene's is, once a pair has been added
        frame = replace(frame, example=example_of(held_out(frame.task.spec).row(0)))
    weights = snapshot_layout(runs.history.spec).named(runs.history.snapshots[runs.snapshot_step])
    return Constructed(frame, runs, sizes, weights)


def detectors(pane: Pane, asker: Asker) -> Illustration:
    """Every unit of the dense network, and one square of them enlarged."""
    shown = constructed_on_show(pane, asker)
    sizes, question, colour = shown.sizes, shown.question, shown.runs.model.colour
    activity = unit_activity(shown.weights, sizes, shown.frame.shown.tokens)
    pair = int(activity[question].max(axis=(1, 2)).argmax())
    letters, numbers = shown.frame.task.fields[0], shown.frame.task.classes

    def units(question: int, pair: int) -> Picture:
        values, most = activity[question, pair].T, float(activity.max())
        titles = "number", "letter"
        return Picture(
            values,
            numbers,
            letters,
            *titles,
            quantity="activity",
            scale="signed",
            most=most,
            colour=colour,
        )

    def draw(drawing: Drawing, box: Rect) -> None:
        left, right = _parts(box, [0.56, 0.44])
        heading = f"{sizes.pairs**2} squares, each with units of its own"
        squares = _draw_squares(shown, heading, drawing, left)
        for (row, column), square in squares.items():
            _draw_cells(units(row, column), drawing, square)
        heading = f"One square: {sizes.letters * sizes.numbers} units"
        table = _draw_table(units(question, pair), heading, drawing, right)
        _draw_link(squares[question, pair], table, drawing, box)

    def describe() -> str:
        firing = [
            f"{shown.question_names[asked]} with {letters[letter]}={numbers[number]} "
            f"as pair {place + 1}"
            for asked, place, letter, number in np.argwhere(activity > 0)[: sizes.pairs].tolist()
        ]
        return sentences(
            "A square for each question and each pair holds a unit for each letter and number",
            f"Units that fire: {np.count_nonzero(activity)}, for {listing(firing)}",
        )

    return Illustration(
        draw, note=sizes.cases_in_words, note_colour=colour, least_width=700, describe=describe
    )


def comparison(pane: Pane, asker: Asker) -> Illustration:
    """Attention's weights on the example, and the two tables that all of them come from."""
    shown = constructed_on_show(pane, asker)
    frame, runs, pairs = shown.frame, shown.runs, len(shown.pair_names)
    result = asker.ask(frame, runs, frame.without_influence(runs))
    shares = result.weights["layers.0"][0, pairs:, :pairs]
    letters, numbers, colour = frame.task.fields[0], frame.task.classes, runs.model.colour
    match = Picture(
        match_table(shown.weights, shown.sizes), letters, letters, "asked for", "pair's letter",
        quantity="attention weight", share=True, colour=colour,
    )  # fmt: skip
    copy = Picture(
        copy_table(shown.weights, shown.sizes), numbers, numbers, "pair's number", "answer",
        quantity="probability", share=True, colour=colour,
    )  # fmt: skip

    def draw(drawing: Drawing, box: Rect) -> None:
        left, middle, right = _parts(box, [0.4, 0.35, 0.25])
        squares = _draw_squares(shown, f"{pairs**2} squares, which store nothing", drawing, left)
        for place, square in squares.items():
            _draw_share(float(np.nan_to_num(shares[place])), colour, drawing, square)
        table = _draw_table(match, "One table compares letters", drawing, middle)
        _draw_table(copy, "One copies numbers", drawing, right)
        every = squares[0, 0].united(squares[pairs - 1, pairs - 1]).adjusted(-2, -2, 2, 2)
        _draw_link(every, table, drawing, box)

    def describe() -> str:
        reads = [
            f"{name} gives {shown.pair_names[row.argmax()]} {percent(float(row.max()))}"
            for name, row in zip(shown.question_names, np.nan_to_num(shares), strict=True)
        ]
        return sentences(
            f"One table of letters serves every question and pair. {_diagonal(match, 'letters')}",
            f"Another turns a pair's number into an answer. {_diagonal(copy, 'numbers')}",
            f"Of its attention, {listing(reads)}",
        )

    return Illustration(draw, note_colour=colour, least_width=700, describe=describe)


def _diagonal(table: Picture, noun: str) -> str:
    own = np.count_nonzero(table.values.argmax(axis=1) == np.arange(len(table.values)))
    return f"{own} of the {len(table.values)} {noun} score highest with themselves"


def _parts(box: Rect, shares: Sequence[float]) -> list[Rect]:
    """Side by side, or on a phone under each other."""
    if is_upright(box):
        edges = (box.top + box.height * np.cumsum([0, *shares])).tolist()
        return [Rect.between(box.left, top, box.right, end - 16) for top, end in pairwise(edges)]
    edges = (box.left + box.width * np.cumsum([0, *shares])).tolist()
    return [Rect.between(left, box.top, right - 16, box.bottom) for left, right in pairwise(edges)]


def _draw_names(rows: Sequence[str], columns: Sequence[str], drawing: Drawing, grid: Rect) -> None:
    """Beside and above a grid. Where they would collide, only some are written."""
    height, width = grid.height / len(rows), grid.width / len(columns)
    size = max(LEAST, int(min(_HEADING, height / LINE, (width - 4) / widest(columns, 1))))
    row_step = int(np.ceil(1.05 * size / height))
    column_step = int(np.ceil((widest(columns, size) + 4) / width))
    drawing.abridged |= max(row_step, column_step) > 1
    for index in range(0, len(rows), row_step):
        at = grid.left - 7, grid.top + (index + 0.5) * height
        drawing.text(at, rows[index], size, align="right")
    for index in range(0, len(columns), column_step):
        at = grid.left + (index + 0.5) * width, grid.top - 0.75 * size
        drawing.text(at, columns[index], size, align="centre")


def _draw_heading(words: str, drawing: Drawing, box: Rect) -> None:
    at = box.centre_x + _BESIDE / 2, box.top + _HEADING / 2
    drawing.text(at, words, _HEADING, align="centre", bold=True, most=box.width - _BESIDE / 2)


def _draw_squares(
    shown: Constructed, heading: str, drawing: Drawing, box: Rect
) -> dict[tuple[int, int], Rect]:
    """Draw the names of the questions and pairs. Returns the square of each question and pair."""
    count, grid = len(shown.pair_names), box.adjusted(_BESIDE, _ABOVE, -20, 0)
    _draw_heading(heading, drawing, box)
    _draw_names(shown.question_names, shown.pair_names, drawing, grid)
    width, height = grid.width / count, grid.height / count
    gap = min(3, height / 12)
    first = Rect(grid.left, grid.top, width, height).adjusted(gap, gap, -gap, -gap)
    return {
        (row, column): first.translated(column * width, row * height)
        for row, column in np.ndindex(count, count)
    }


def _draw_cells(picture: Picture, drawing: Drawing, box: Rect) -> None:
    """With lines between them, so that they can be counted."""
    (rows, columns), ink = picture.values.shape, theme.colour("muted", 0.35)
    drawing.cells(box, picture)
    if min(box.height / rows, box.width / columns) >= 3:
        for y in np.linspace(box.top, box.bottom, rows + 1)[1:-1].tolist():
            drawing.line([(box.left, y), (box.right, y)], ink, 1, flat_ends=True)
        for x in np.linspace(box.left, box.right, columns + 1)[1:-1].tolist():
            drawing.line([(x, box.top), (x, box.bottom)], ink, 1, flat_ends=True)
    drawing.rectangle(box, None, "muted", width=1)


def _draw_table(picture: Picture, heading: str, drawing: Drawing, box: Rect) -> Rect:
    """With square cells, and what its rows and columns are. Returns the box of the cells."""
    rows, columns = picture.values.shape
    room = box.adjusted(_BESIDE + 14, _ABOVE, 0, -1.4 * SMALL)
    cell = min(_LARGEST_CELL, room.height / rows, room.width / columns)
    grid = Rect(room.centre_x - cell * columns / 2, room.top, cell * columns, cell * rows)
    _draw_heading(heading, drawing, box)
    _draw_names(picture.rows, picture.columns, drawing, grid)
    _draw_cells(picture, drawing, grid)
    below, beside = (grid.centre_x, grid.bottom + 0.8 * SMALL), (grid.left - 42, grid.centre_y)
    drawing.text(below, picture.column_title, SMALL, "muted", "centre")
    drawing.text(beside, picture.row_title, SMALL, "muted", "centre", turned=True)
    return grid


def _draw_share(share: float, colour: str, drawing: Drawing, box: Rect) -> None:
    drawing.rectangle(box, theme.colour(colour, 0.5 * share), "muted", width=1)
    drawing.spots.append(Spot(box, f"attention weight {percent(share)}"))
    size = min(_HEADING, box.height / LINE, box.width / 2.9)
    if size >= LEAST:
        drawing.text(box.centre, f"{share:.0%}", size, align="centre", bold=share > 0.5)


def _draw_link(source: Rect, table: Rect, drawing: Drawing, box: Rect) -> None:
    """Frame a table and the squares that it serves. Side by side, a funnel joins them."""
    drawing.rectangle(source, None, HIGHLIGHT, 2, 3)
    drawing.rectangle(table, None, HIGHLIGHT, 2, 3)
    if is_upright(box):
        return
    corners = [
        (source.right, source.top),
        (table.left, table.top),
        (table.left, table.bottom),
        (source.right, source.bottom),
    ]
    drawing.area(corners, theme.colour(HIGHLIGHT, 0.13))
