"""One example of a task, and what the rows and columns of a model's maps of it stand for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.analysis.questions import Example, ExampleResult
from explorer.spec.model import Model, in_decoder
from explorer.spec.patches import PatchGrid, Pixels
from explorer.spec.task import TaskSpec
from explorer.tasks.pictures.covering import as_pictures, cells_of
from explorer.tasks.task import SOURCE, Batch, Ints, Task


@dataclass(frozen=True, eq=False)
class ShownExample:
    """An encoder's maps have a row for each token, and a decoder's a row for each answer."""

    task: Task[TaskSpec]
    example: Example
    token: int | None  # the selected position

    @cached_property
    def tokens(self) -> Ints:
        return np.array(self.example)

    @cached_property
    def names(self) -> list[str]:
        return self.task.names(self.tokens)

    @cached_property
    def solved(self) -> Batch:
        return self.task.one(self.tokens)

    @cached_property
    def answer_names(self) -> list[str]:
        """The token at which each answer is read; in a sequence, the answer's number."""
        at = self.solved.at[0].tolist()
        if self.task.sequence:
            return [str(number + 1) for number in range(len(at))]
        if cells := self.task.shape.cells:  # by row and column, whatever the patches are
            return [f"{row + 1},{column + 1}" for row, column in np.ndindex(cells, cells)]
        return [self.names[position] for position in at]

    @property
    def tokens_after_answers(self) -> int:
        """How many follow the last answer that is read: a published model gives only a few."""
        if self.task.sequence or self.task.pooled:
            return 0
        return len(self.example) - 1 - int(self.solved.at[0, -1])

    @cached_property
    def needs(self) -> Ints:
        return self.task.needs(self.tokens)

    @cached_property
    def sources(self) -> Ints:
        """As `needs`, for a head's map: with every token that holds an answer."""
        return np.where(self.task.holds_answer(self.tokens), SOURCE, self.needs)

    @cached_property
    def answer_index(self) -> int:
        """The answer at the selected token; else the task's usual one."""
        grid = self.task.shape.grid
        if grid and self.token is not None and (cells := cells_of(as_pictures(self.task))):
            return cells.position_of(self.token, grid)  # any token of its cell will do
        here = np.flatnonzero(self.solved.at[0] == self.token)
        return int(here[0] if len(here) else self.task.default_answer_index(self.solved))

    @property
    def answer_position(self) -> int:
        """Where that answer is read: at the input's end, if it is part of a sequence."""
        return min(int(self.solved.at[0, self.answer_index]), len(self.example) - 1)

    @property
    def target(self) -> int:
        """The right class for that answer; negative if it is not scored."""
        return int(self.solved.targets[0, self.answer_index])

    def axes(self, model: Model, result: ExampleResult, layer: str) -> tuple[list[str], list[str]]:
        """The names of a layer's queries and keys. A decoder's go by what it wrote there."""
        if grid := model.grid_before(layer, self.task.shape):
            places = [grid.name(position) for position in range(grid.length)]
            return places, places
        if not in_decoder(layer):
            return self.names, self.names
        best = np.nan_to_num(result.probabilities).argmax(axis=1)
        answers = [self.task.classes[index] for index in best]
        return answers, self.names if model.keys_are_tokens(layer) else ["start", *answers[:-1]]

    def query_row(self, layer: str) -> int:
        """The selected token, as a row of a layer's maps. After a stride, see `place_in`."""
        if in_decoder(layer):
            return self.answer_index
        if grid := self.task.shape.grid:
            return self.place_in(grid)
        if self.token is not None and self.token < len(self.example):
            return self.token
        return self.answer_position

    @cached_property
    def pixels(self) -> Pixels:
        """Of an example that is a picture."""
        return as_pictures(self.task).pixels_of(self.tokens)

    def place_in(self, grid: PatchGrid) -> int:
        """The selected token, as a position in any grid on the picture.

        Without one, it is where the answer is read, or else the middle of what the picture shows.
        """
        task = as_pictures(self.task)
        if self.token is not None and self.token < task.grid.length:
            return grid.position_of(self.token, task.grid)
        if task.cells:
            return grid.cell_positions(task.cells)[self.answer_index]
        if grid.class_token:
            return 0
        ink = abs(self.pixels - np.median(self.pixels, axis=(0, 1))).sum(axis=2) + 1e-9
        y, x = (np.average(places + 0.5, weights=ink) for places in np.indices(ink.shape))
        return grid.position_at(y, x)

    def token_at(self, layer: str | None, row: int) -> int | None:
        """The inverse of `query_row`; None outside the map. Without a layer, rows are answers."""
        by_answer = layer is None or in_decoder(layer)
        tokens = self.solved.at[0] if by_answer else range(len(self.example))
        return int(tokens[row]) if 0 <= row < len(tokens) else None

    def answer_at(self, model: Model, layer: str, row: int) -> int | None:
        """The selected answer, if it is read from this row of the layer's output."""
        shape = self.task.shape
        if shape.cells and (grid := model.grid_before(layer, shape)):
            is_middle = row == grid.cell_positions(shape.cells)[self.answer_index]
            return self.answer_index if is_middle else None
        is_read = (
            layer in model.answering_streams and self.token_at(layer, row) in self.solved.at[0]
        )
        return self.answer_index if is_read or self.task.pooled else None
