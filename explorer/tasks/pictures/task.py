"""What all tasks of pictures share: a kind gives pixels and labels, and these become tokens."""

import base64
import zlib
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from explorer.spec.patches import PatchGrid, Pixels
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.spec.shape import Shape
from explorer.spec.task import OnPictures, TaskSpec
from explorer.tasks.pictures.augmenting import mirrored, shifted
from explorer.tasks.pictures.scaling import fit_picture
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import HELD_OUT_ROWS
from explorer.tasks.task import Batch, Ints, Random, Spec, Task

AS_TEXT = "pixels:"  # begins a picture that is written out
_BLOCK_NUMBERS = 2**18
_HELD_OUT_STREAM = 1


class PictureTask(Task[Spec]):
    """Its pictures are the same for every model, however that cuts them into patches."""

    pooled = True
    is_test = True
    has_own_split = True
    augmentations: tuple[str, ...] = ("shift", "mirror")
    fields = (("patch",),)  # a patch is its pixels, and has no name
    cells: ClassVar[int] = 0  # along each side, if each has an answer. Then it is not `pooled`.
    has_class_token: ClassVar[bool] = False

    size: tuple[int, int, int]  # height, width and channels
    usual_patch: int

    @abstractmethod
    def pictures(self, random: Random, rows: int, held_out: bool) -> tuple[Pixels, Ints]:
        """Pictures from one side of the split, and their labels: (rows,) or (rows, cells²)."""

    @abstractmethod
    def labels_of(self, pixels: Pixels) -> Ints:
        """One picture's answers; `UNSCORED` where it is unknown, as a user's own drawing is."""

    @cached_property
    def grid(self) -> PatchGrid:
        side = self.spec.cut_side if isinstance(self.spec, OnPictures) else 0
        return PatchGrid(*self.size, side or self.usual_patch, self.has_class_token)

    def tokens_of(self, pixels: Pixels) -> Ints:
        """Of one picture or of many. Two bytes hold each number, since there are so many."""
        return cast(Ints, self.grid.cut(pixels).astype(np.int16))

    def fitted(self, pixels: Pixels) -> Pixels:
        """A picture of any size and colours, as one of this task's."""
        return fit_picture(pixels, *self.size)

    @property
    def is_shuffled(self) -> bool:
        """Whether the models get a picture's pixels in another order than they were drawn in."""
        return False

    def as_given(self, pixels: Pixels) -> Pixels:
        """A picture as it was drawn, in the order in which the models get it."""
        return pixels

    def as_drawn(self, pixels: Pixels) -> Pixels:
        """The inverse of `as_given`."""
        return pixels

    def pixels_of(self, tokens: Ints) -> Pixels:
        return self.grid.join(np.asarray(tokens)).astype(np.uint8)

    @cached_property
    def shape(self) -> Shape:
        return Shape(
            length=self.grid.length,
            answers=self.answer_count(self.grid.length),
            vocabulary=(),
            classes=len(self.classes),
            pooled=self.pooled,
            augmentations=self.augmentations,
            grid=self.grid,
            cells=self.cells,
            usual_patch=self.usual_patch,
        )

    def answer_count(self, length: int) -> int:
        return self.cells**2 or 1

    def labelled(self, pixels: Pixels, labels: Ints) -> Batch:
        """A batch of pictures whose answers are known already."""
        targets = labels.reshape(len(pixels), self.shape.answers).astype(np.int64)
        return Batch(self.tokens_of(pixels), targets, np.tile(self._answers_at, (len(pixels), 1)))

    @cached_property
    def _answers_at(self) -> Ints:
        if self.cells:
            return np.array(self.grid.cell_positions(self.cells))
        return np.array([0 if self.has_class_token else self.grid.length - 1])

    def batch(self, tokens: Ints) -> Batch:
        return self.labelled(self.pixels_of(tokens), self.solve(tokens))

    def solve(self, tokens: Ints) -> Ints:
        return np.array([np.ravel(self.labels_of(pixels)) for pixels in self.pixels_of(tokens)])

    def needs(self, tokens: Ints) -> Ints:
        """Nothing is known of where in a picture its answer lies, unless a kind says."""
        return np.zeros((self.shape.answers, len(tokens)), dtype=np.int64)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self.draw_from_split(random, rows, held_out=False)

    def draw_any_size(self, random: Random, rows: int) -> Ints:
        return self.draw_from_split(random, rows, held_out=False)

    def draw_from_split(self, random: Random, rows: int, held_out: bool) -> Ints:
        return self.examples_from_split(random, rows, held_out).tokens

    def examples_from_split(self, random: Random, rows: int, held_out: bool) -> Batch:
        return self.labelled(*self.pictures(random, rows, held_out))

    @cached_property
    def fixed_held_out(self) -> Batch:
        rows = HELD_OUT_ROWS // 2 if self.cells else HELD_OUT_ROWS
        random = np.random.default_rng(_HELD_OUT_STREAM)
        return self.examples_from_split(random, rows, held_out=True)

    @property
    def rows_per_block(self) -> int:
        """It does not depend on the patch, or the models of a race would get different pictures."""
        return max(64, min(1024, _BLOCK_NUMBERS // int(np.prod(self.size))))

    def task_for_test_set(self, other: TaskSpec) -> Task[TaskSpec]:
        tested = task_of(other.with_patch(self.grid.side))
        if tested.shape.grid != self.grid:
            raise CannotTestError("its pictures have another size than in training")
        if tested.classes != self.classes[: len(tested.classes)]:
            raise CannotTestError("it has answers that training does not")
        return tested

    def augmented(self, batch: Batch, augmentations: tuple[str, ...], random: Random) -> Batch:
        """Each picture shifted or mirrored at random. It keeps its label, rightly or not."""
        pixels, labels = self.pixels_of(batch.tokens), batch.targets
        for how in augmentations:
            change = shifted if how == "shift" else mirrored
            pixels, labels = change(pixels, labels, self.cells, random)
        return self.labelled(pixels, labels)

    def names(self, tokens: Ints) -> list[str]:
        return [self.grid.name(position) for position in range(len(tokens))]

    def text(self, tokens: Ints) -> str:
        """The picture as one word, which `parse` reads back."""
        return AS_TEXT + base64.b64encode(zlib.compress(self.pixels_of(tokens).tobytes())).decode()

    def parse(self, text: str) -> Ints:
        """Read a picture that `text` has written out."""
        count = int(np.prod(self.size))
        try:
            packed = base64.b64decode(text.strip().removeprefix(AS_TEXT), validate=True)
            numbers = zlib.decompressobj().decompress(packed, count + 1)
        except (ValueError, zlib.error):
            numbers = b""
        if len(numbers) != count:
            height, width, _ = self.size
            raise BadInputError(f'"{text[:30]}" is not a picture of {width} × {height} pixels.')
        return self.tokens_of(np.frombuffer(numbers, np.uint8).reshape(self.size))
