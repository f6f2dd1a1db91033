"""The commands that edit the example, where that is a picture."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from explorer.analysis.questions import Example, example_of
from explorer.session import sheet as edits
from explorer.session.selection import Selection, typed_example
from explorer.session.sheet import Place, Sheet
from explorer.spec.experiment import Experiment
from explorer.spec.patches import PatchGrid, Pixels
from explorer.spec.task import TaskSpec
from explorer.tasks.pictures.covering import (
    GREY,
    Box,
    as_pictures,
    background_of,
    cells_of,
    squares_of,
)
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.task import Task

Tool = Literal["move", "draw", "erase", "cover"]
_UNDO_DEPTH = 100
_STEPS_ACROSS = 16  # so many presses of an arrow key cross a large picture


class CanvasOwner(Protocol):
    """The part of a `Session` that editing a picture needs."""

    selection: Selection

    @property
    def experiment(self) -> Experiment: ...

    @property
    def task(self) -> Task[TaskSpec]: ...

    @property
    def example(self) -> Example: ...

    def select_smoothly(self, changes: dict[str, Any], *, is_dragging: bool) -> None: ...


@dataclass
class _Gesture:
    """From a press to its release."""

    before: Sheet
    pressed: Place
    last: Place
    copies: bool
    lifted: Sheet  # as `before`, with the thing that is being moved in front


@dataclass
class _Work:
    """All that has been done to one example."""

    selected: object  # what the selection holds while it shows this
    sheet: Sheet
    untouched: Sheet
    untouched_fields: dict[str, Any]  # of the selection, which show that again
    past: list[Sheet] = field(default_factory=list)
    future: list[Sheet] = field(default_factory=list)
    gesture: _Gesture | None = None
    experiment: Experiment | None = None  # at the last edit, and without its study


class Canvas:
    """Places are in the picture's pixels. Edits are forgotten when another example is chosen."""

    def __init__(self, session: CanvasOwner) -> None:
        self._session = session
        self._tool: Tool = "move"
        self._cursor = 0.5, 0.5  # in shares of the picture, so that it suits any task
        self._kept: _Work | None = None
        self._chosen: object = None  # the last example that was typed or picked, and not drawn
        self._random = np.random.default_rng(0)

    @property
    def is_in_use(self) -> bool:
        return isinstance(self._session.task, PictureTask)

    @property
    def task(self) -> PictureTask[Any]:
        return as_pictures(self._session.task)

    @property
    def tool(self) -> Tool:
        return self._tool

    @property
    def sheet(self) -> Sheet:
        """The picture as it is drawn, before any task shuffles its pixels."""
        return self._work.sheet

    @property
    def cursor(self) -> Place:
        """Where the keys work, which is also where the pointer last did."""
        return self._cursor[0] * self.task.grid.height, self._cursor[1] * self.task.grid.width

    @property
    def can_undo(self) -> bool:
        return self.is_in_use and bool(self._work.past)

    @property
    def can_redo(self) -> bool:
        return self.is_in_use and bool(self._work.future)

    @property
    def is_touched(self) -> bool:
        return self.is_in_use and self._work.sheet is not self._work.untouched

    @property
    def has_last_edit(self) -> bool:
        """Whether the picture was edited later than the experiment, so that Undo means it."""
        return self.is_in_use and self._work.experiment == self._without_study

    @property
    def tool_grid(self) -> PatchGrid | None:
        """The squares that the tool works on: patches, or a task's cells. None for pixels."""
        task = self.task
        if self._tool == "cover":
            return replace(squares_of(task), class_token=False)
        return cells_of(task) if self._tool == "move" else None

    def box_aimed_at(self, place: Place) -> Box | None:
        """Around the patch, the cell or the thing that the tool would take there, or has taken."""
        if squares := self.tool_grid:
            return squares.box(squares.position_at(*place))
        if self._tool != "move" or self.sheet.is_photo:
            return None
        things = (self.sheet if self._work.gesture else edits.lifted(self.sheet, place)).things
        return things[-1].box if things else None

    def choose_tool(self, tool: Tool) -> None:
        self.release()
        self._tool = tool
        self._session.select_smoothly({}, is_dragging=False)

    # The pointer

    def press(self, place: Place, *, copies: bool = False) -> None:
        """With `copies`, a cell that is dragged also stays where it was."""
        self.release()
        work, place = self._work, self._within(place)
        lifts = self._tool == "move" and not self.tool_grid
        lifted = edits.lifted(work.sheet, place) if lifts else work.sheet
        work.gesture = _Gesture(work.sheet, place, place, copies, lifted)
        self._session.select_smoothly({}, is_dragging=True)
        self.drag(place)

    def drag(self, place: Place) -> None:
        if not self.is_in_use or not (gesture := self._work.gesture):
            return
        work, grid = self._work, self.task.grid
        sheet = self._after_drag(work.sheet, gesture, place)
        gesture.last, (y, x) = place, self._within(place)
        self._cursor = y / grid.height, x / grid.width
        self._show(sheet, is_dragging=True)

    def release(self) -> None:
        if not self.is_in_use or not (gesture := self._work.gesture):
            return
        work, sheet = self._work, self._work.sheet
        work.gesture = None
        if _look_alike(sheet, gesture.before):
            sheet = gesture.before
        else:
            self._remember(gesture.before)
        self._show(sheet)

    def _after_drag(self, sheet: Sheet, gesture: _Gesture, place: Place) -> Sheet:
        squares, pressed = self.tool_grid, gesture.pressed
        if self._tool == "draw":
            return edits.drawn_on(sheet, gesture.last, place)
        if self._tool == "erase":
            return edits.erased(sheet, gesture.last, place)
        if not squares:
            down, across = round(place[0] - pressed[0]), round(place[1] - pressed[1])
            return edits.dragged(gesture.lifted, down, across)
        if self._tool == "move":
            start, end = squares.position_at(*pressed), squares.position_at(*place)
            return edits.with_cell_moved(gesture.before, squares, start, end, copy=gesture.copies)
        uncovers, colour = edits.cover_at(gesture.before, pressed), background_of(self.task.spec)
        for passed in _places_between(gesture.last, place):
            if uncovers:
                sheet = edits.without_cover(sheet, self._within(passed))
            elif box := squares.box(squares.position_at(*passed)):
                sheet = edits.with_cover(sheet, box, colour or (GREY,))
        return sheet

    def _within(self, place: Place) -> Place:
        grid = self.task.grid
        return min(max(0.5, place[0]), grid.height - 0.5), min(max(0.5, place[1]), grid.width - 0.5)

    # The keys

    def step(self, down: int, across: int, *, drags: bool, copies: bool = False) -> None:
        """Move the cursor by one pixel, patch or cell. If it `drags`, the tool works on the way."""
        grid, squares = self.task.grid, self.tool_grid
        stride = squares.side if squares else max(1, grid.width // _STEPS_ACROSS)
        y, x = (int(each) + 0.5 for each in self.cursor)
        if drags:
            self.press((y, x), copies=copies)
            self.drag((y + stride * down, x + stride * across))
            self.release()
        else:
            y, x = self._within((y + stride * down, x + stride * across))
            self._cursor = y / grid.height, x / grid.width

    def click_at_cursor(self) -> None:
        self.step(0, 0, drags=True)

    # The whole picture

    def shuffle(self) -> None:
        """Put the patches in a random order."""
        self._edit(edits.shuffled(self.sheet, squares_of(self.task), self._random))

    def clear(self) -> None:
        """Begin on an empty picture, with the pen in hand."""
        sheet, self._tool = self.sheet, "draw"
        self._edit(Sheet.of(np.zeros_like(sheet.flat) + sheet.ground))

    def take_as_untouched(self) -> None:
        """Restoring will lead back to the example that has just been chosen."""
        self._chosen, self._kept = self._session.selection.typed, None

    def restore(self) -> None:
        """Go back to the untouched picture. That can be undone too."""
        if self.is_touched:
            self._edit(self._work.untouched)

    def show_picture(self, pixels: Pixels) -> None:
        """One of any size and colours. It becomes the untouched picture."""
        work, sheet = self._work, Sheet.of(self.task.fitted(pixels))
        self._edit(sheet)
        work.untouched, work.untouched_fields = sheet, self._fields_for(sheet)

    def undo(self) -> None:
        self._move_through_history(self._work.past, self._work.future)

    def redo(self) -> None:
        self._move_through_history(self._work.future, self._work.past)

    def _move_through_history(self, source: list[Sheet], destination: list[Sheet]) -> None:
        self.release()
        if source:
            destination.append(self.sheet)
            self._show(source.pop())

    def _edit(self, sheet: Sheet) -> None:
        self.release()
        self._remember(self.sheet)
        self._show(sheet)

    def _remember(self, before: Sheet) -> None:
        work = self._work
        work.past[:] = [*work.past[-_UNDO_DEPTH:], before]
        work.future.clear()
        work.experiment = self._without_study

    @property
    def _without_study(self) -> Experiment:
        return self._session.experiment.model_copy(update={"study": None})

    # From the selection to the sheet, and back

    @property
    def _selected(self) -> object:
        selection = self._session.selection
        return selection.typed, selection.row, self.task.spec.with_own_tokens()

    @property
    def _work(self) -> _Work:
        if not self._kept or self._kept.selected != self._selected:
            self._kept = self._begin_work()
        return self._kept

    def _begin_work(self) -> _Work:
        """A drawing that a study has brought leads back to the task's own picture."""
        session, task = self._session, self.task
        selection = session.selection
        untouched = sheet = Sheet.of(task.as_drawn(task.pixels_of(np.array(session.example))))
        if selection.typed and selection.typed != self._chosen:
            selection = replace(selection, typed=None, text="")
            own = task.pixels_of(np.array(selection.example_for(task.spec)))
            untouched = Sheet.of(task.as_drawn(own))
        fields = {"typed": selection.typed, "text": selection.text}
        return _Work(self._selected, sheet, untouched, fields)

    def _fields_for(self, sheet: Sheet) -> dict[str, Any]:
        task = self.task
        return typed_example(task, example_of(task.tokens_of(task.as_given(sheet.pixels))))

    def _show(self, sheet: Sheet, *, is_dragging: bool = False) -> None:
        work = self._work
        has_changed = not np.array_equal(sheet.pixels, work.sheet.pixels)
        work.sheet = sheet
        if is_dragging and not has_changed:
            return
        fields = work.untouched_fields if sheet is work.untouched else self._fields_for(sheet)
        self._session.select_smoothly(fields, is_dragging=is_dragging)
        work.selected = self._selected


def _places_between(start: Place, end: Place) -> list[Place]:
    """At most a pixel apart, since a quick pointer is reported only now and then."""
    return [
        (y, x) for y, x in np.linspace(start, end, math.ceil(math.dist(start, end)) + 1).tolist()
    ]


def _look_alike(one: Sheet, other: Sheet) -> bool:
    return one.covers == other.covers and np.array_equal(one.pixels, other.pixels)
