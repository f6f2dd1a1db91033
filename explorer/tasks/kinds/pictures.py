"""A task made of the user's own pictures."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.patches import Pixels
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.spec.task import Column, FromFile, OnPictures, TaskSpec
from explorer.tasks.notes import counted
from explorer.tasks.pictures.copies import has_copy_among
from explorer.tasks.pictures.scaling import fit_picture
from explorer.tasks.pictures.split import PictureSplit, scored_among, split_pictures
from explorer.tasks.pictures.stored import StoredPictures, size_for, stored_pictures, usual_patch
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.recipes import cached_by_data_recipe, cached_per_test_set
from explorer.tasks.scoring import HELD_OUT_ROWS
from explorer.tasks.task import DIFFERENT_FORM_REASON, UNSCORED, Batch, Ints, Random

Size = tuple[int, int, int]


class PicturesSpec(FromFile, OnPictures):
    """Your own pictures: a folder with a folder for each class, or a table of pixels."""

    title = "Your own pictures"
    rank = 32
    data_origin: ClassVar[tuple[str, ...]] = (
        *FromFile.data_origin,
        *("target", "shape", "reading_notes"),
    )

    kind: Literal["pictures"] = "pictures"
    resolution: int = setting(
        0,
        "Scale the pictures down to about this many pixels along their longer side.",
        0,
        limits.OWN_PICTURE_SIDE,
        slider=(4, limits.OWN_PICTURE_SIDE),
        off="as read",
    )
    target: Column = ""  # a table's column of labels
    shape: str = Field("", max_length=20)  # of a table's pictures, such as "28x28"
    # What reading left out. It names the user's files, so no experiment file or recording has it.
    reading_notes: tuple[Annotated[str, Field(max_length=2000)], ...] = Field((), repr=False)

    @property
    def stored(self) -> StoredPictures:
        if not self.contents:
            raise BadInputError("choose a folder of pictures, or a table of pixels.")
        return stored_pictures(self.contents)

    def data_as_prepared(self, tested: TaskSpec | None = None) -> PictureSplit | None:
        if tested is None:
            return _split(self)
        if isinstance(tested, PicturesSpec):
            with suppress(CannotTestError):
                return _split_of_test(self.with_own_tokens(), tested)
        return None


@lru_cache(maxsize=8)
def _pixels(contents: str, size: Size) -> Pixels:
    pixels = stored_pictures(contents).pixels
    if pixels.shape[1:] == size:
        return pixels
    return np.stack([fit_picture(picture, *size) for picture in pixels])


def _size(spec: PicturesSpec) -> Size:
    _, height, width, channels = spec.stored.pixels.shape
    return *size_for(height, width, spec.resolution or limits.OWN_PICTURE_SIDE), channels


def _classes(spec: PicturesSpec) -> tuple[str, ...]:
    """Its own, and then its start's others, so that what a model forgets can be measured."""
    own, start = spec.stored.classes, spec.start_names
    kept = start.classes if start and start.pooled else ()
    return tuple(dict.fromkeys([*own, *kept]))


def _recorded(spec: PicturesSpec, tested: PicturesSpec | None = None) -> PictureSplit | None:
    split, stored = spec.data_as_recorded(tested), (tested or spec).stored
    if not isinstance(split, PictureSplit):
        return None
    found = split.pictures, split.size, len(split.held_out)
    if found != (stored.digest, _size(spec), len(stored.labels)):
        raise BadInputError("its recorded split is not that of its pictures.")
    return split


def _split(spec: PicturesSpec) -> PictureSplit:
    return _recorded(spec) or _new_split(spec)


@cached_by_data_recipe(8)
def _new_split(spec: PicturesSpec) -> PictureSplit:
    return split_pictures(spec.stored, _pixels(spec.contents, _size(spec)))


@cached_per_test_set
def _split_of_test(spec: PicturesSpec, tested: PicturesSpec) -> PictureSplit:
    """A test set is scored at the training's size, without the pictures that training has."""
    if recorded := _recorded(spec, tested):
        return recorded
    trained, stored = _split(spec), tested.stored
    if not {*stored.classes} <= {*spec.stored.classes}:
        raise CannotTestError("it has answers that training does not")
    unseen = ~has_copy_among(
        _pixels(tested.contents, trained.size),
        _pixels(spec.contents, trained.size)[~trained.held_out],
        are_photos=stored.shades is None,
    )
    if not unseen.any():
        raise CannotTestError("all its inputs also occur in training")
    notes = []
    if not unseen.all() and tested.contents != spec.contents:
        count = counted(int((~unseen).sum()), "picture")
        notes.append(f"Left out {count} that training has, or nearly so.")
    return PictureSplit(
        pictures=stored.digest,
        size=trained.size,
        held_out=unseen,
        scored=scored_among(stored, unseen, HELD_OUT_ROWS),
        notes=tuple(notes),
    )


class Pictures(PictureTask[PicturesSpec]):
    """The task made of a user's pictures. It knows the answers of those alone."""

    def __init__(self, spec: PicturesSpec, trained: "Pictures | None" = None) -> None:
        """For a test set, `trained` is the training task, whose size and classes it takes."""
        super().__init__(spec)
        self.stored = spec.stored
        self._split = (
            _split_of_test(trained.spec.with_own_tokens(), spec) if trained else _split(spec)
        )
        self.size, self.classes = self._split.size, trained.classes if trained else _classes(spec)
        self.usual_patch = usual_patch(*self.size[:2])
        self.pixels = _pixels(spec.contents, self.size)
        self.labels = np.array([*map(self.classes.index, self.stored.classes)])[self.stored.labels]
        self._training = np.flatnonzero(~self._split.held_out)

    @property
    def prepared(self) -> PictureSplit:
        return self._split

    def pictures(self, random: Random, rows: int, held_out: bool) -> tuple[Pixels, Ints]:
        """No picture comes twice before all have come once."""
        among = self._split.scored if held_out else self._training
        chosen = np.resize(random.permutation(among), rows)
        return self.pixels[chosen], self.labels[chosen]

    @cached_property
    def fixed_held_out(self) -> Batch:
        return self.labelled(self.pixels[self._split.scored], self.labels[self._split.scored])

    @cached_property
    def _numbers(self) -> dict[bytes, int]:
        """The number of each picture, by its pixels."""
        return {picture.tobytes(): number for number, picture in enumerate(self.pixels)}

    def labels_of(self, pixels: Pixels) -> Ints:
        number = self._numbers.get(pixels.tobytes())
        return np.array([UNSCORED if number is None else self.labels[number]])

    @cached_property
    def _held_out_pixels(self) -> set[bytes]:
        return {picture.tobytes() for picture in self.pixels[self._split.held_out]}

    def augmented(self, batch: Batch, augmentations: tuple[str, ...], random: Random) -> Batch:
        """A picture stays as it was where the change would make it a held-out one."""
        changed = super().augmented(batch, augmentations, random)
        leaks = [each.tobytes() in self._held_out_pixels for each in self.pixels_of(changed.tokens)]
        changed.tokens[leaks] = batch.tokens[leaks]
        return changed

    def fitted(self, pixels: Pixels) -> Pixels:
        """By the same steps as its own pictures, so that it knows one of those again."""
        if pixels.shape != self.size:
            pixels = fit_picture(pixels, *self.stored.pixels.shape[1:])
        return fit_picture(pixels, *self.size)

    def task_for_test_set(self, other: TaskSpec) -> "Pictures":
        if not isinstance(other, PicturesSpec):
            raise CannotTestError(DIFFERENT_FORM_REASON)
        return Pictures(other.with_patch(self.grid.side), self)

    def independent_rows(self, batch: Batch) -> int:
        return len(batch)

    @property
    def example_count(self) -> int:
        return len(self.pixels)

    @property
    def explanation(self) -> str:
        height, width, channels = self.size
        said = (
            f"{len(self.pixels):,} {'grey' if channels == 1 else 'colour'} pictures of {width} × "
            f"{height} pixels, each of one of {len(self.classes):,} classes."
        )
        if shades := self.stored.shades:
            said += f" In the table, {shades[0]:g} is black and {shades[1]:g} is white."
        elif self.stored.for_testing.any():
            said += " Its folders say which are held out."
        return said

    @property
    def notes(self) -> list[str]:
        return [*self.spec.reading_notes, *self.spec.decoding_notes, *self._split.notes]
