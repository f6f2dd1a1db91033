"""Which of a user's pictures train, and which are held out and scored."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from explorer.spec.patches import Pixels
from explorer.spec.prepared import Prepared
from explorer.spec.problems import BadInputError
from explorer.tasks.hashing import fingerprints
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.pictures.copies import has_copy_among
from explorer.tasks.pictures.stored import StoredPictures
from explorer.tasks.scoring import HELD_OUT_ROWS
from explorer.tasks.task import HELD_OUT_SHARE, Ints

Flags = NDArray[np.bool_]
_UNEQUAL = (
    4  # times as many pictures in the largest class as in the smallest, from which it is said
)


class PictureSplit(Prepared):
    """The pixels themselves are in the task's `contents`, so a recording holds them only once."""

    pictures: str  # the digest of those that are split
    size: tuple[int, int, int]  # at which models read them
    held_out: np.ndarray  # (pictures,): whether training never sees it
    scored: np.ndarray  # the numbers of the held-out pictures that models are measured on

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        """It may come from a damaged recording."""
        kinds = [array.dtype.kind + str(array.ndim) for array in self.arrays.values()]
        sound = (
            kinds == ["b1", "i1"]
            and 0 <= self.scored.min() <= self.scored.max() < len(self.held_out)
            and self.held_out[self.scored].all()
        )
        if not sound:
            raise ValueError("its arrays do not fit together")
        return self

    def suits(self, trained: Prepared | None) -> bool:
        return trained is not None or not self.held_out.all()


def split_pictures(stored: StoredPictures, pixels: Pixels) -> PictureSplit:
    """Hold out what lay in test/, or else a fifth of each class. Copies stay on one side.

    The `pixels` are the stored ones at the size at which models read them.
    """
    if len(stored.classes) < 2:
        raise BadInputError(
            f"all its pictures are of the class {quoted_list(stored.classes)}, and a model needs "
            "two or more to tell apart."
        )
    notes = []
    if stored.for_testing.any():
        held_out = stored.for_testing & ~np.isin(stored.groups, stored.groups[~stored.for_testing])
        if moved := int((stored.for_testing & ~held_out).sum()):
            notes.append(
                f"{counted(moved, 'picture')} for testing went to training, which has copies of "
                "them."
            )
    else:
        held_out = _fifth_of_each_class(stored)
    # Pictures that differ may become equal when they are made smaller.
    is_new = ~has_copy_among(pixels, pixels[~held_out], are_photos=False)
    if not (held_out & is_new).any():
        raise BadInputError(
            f"only {len(np.unique(stored.groups)):,} of its {counted(len(pixels), 'picture')} "
            "differ, which leaves none to hold out. Add more, that are no copies of these."
        )
    return PictureSplit(
        pictures=stored.digest,
        size=pixels.shape[1:],
        held_out=held_out,
        scored=scored_among(stored, held_out & is_new, HELD_OUT_ROWS),
        notes=(*notes, *_notes_on_classes(stored, held_out)),
    )


def scored_among(stored: StoredPictures, wanted: Flags, most: int) -> Ints:
    """One of each group of copies, with each class's share, in a shuffled order."""
    rows = np.flatnonzero(wanted)
    rows = rows[np.argsort(_hashes(stored)[rows], kind="stable")]
    rows = rows[np.sort(np.unique(stored.groups[rows], return_index=True)[1])]
    if len(rows) > most:
        by_class = np.argsort(stored.labels[rows], kind="stable")
        rows = rows[np.sort(by_class[(2 * np.arange(most) + 1) * len(rows) // (2 * most)])]
    return rows


def _hashes(stored: StoredPictures) -> NDArray[np.uint64]:
    """Of their pixels, so that neither the files' names nor their order decide the split."""
    parts = np.array_split(stored.pixels, 1 + len(stored.pixels) // 500)
    return np.concatenate(
        [fingerprints(part.reshape(len(part), -1, 1) + np.int64(0)) for part in parts]
    )


def _fifth_of_each_class(stored: StoredPictures) -> Flags:
    """A group of copies with several labels has no right answer, and is never held out."""
    groups, labels = stored.groups, stored.labels
    sizes, hashes = np.bincount(groups), _hashes(stored)
    is_mixed = np.isin(groups, groups[labels != labels[groups]])
    held = []
    for label in range(len(stored.classes)):
        rows = np.flatnonzero((labels == label) & ~is_mixed)
        in_order = list(dict.fromkeys(groups[rows[np.argsort(hashes[rows])]].tolist()))
        # A group that is most of its class is needed for training.
        small = [group for group in in_order if 2 * sizes[group] <= len(rows)]
        held += small[: max(1, round(HELD_OUT_SHARE * len(in_order)))]
    return np.isin(groups, held)


def _notes_on_classes(stored: StoredPictures, held_out: Flags) -> list[str]:
    notes, classes = [], stored.classes
    counts = np.bincount(stored.labels, minlength=len(classes))
    if unscored := _names(classes, np.setdiff1d(stored.labels, stored.labels[held_out])):
        notes.append(f"No picture of {unscored} is held out, so the score leaves that out.")
    if counts.max() >= _UNEQUAL * counts.min():
        notes.append(
            f"The classes are unequal: {_names(classes, [counts.argmax()])} has "
            f"{counted(counts.max(), 'picture')}, and {_names(classes, [counts.argmin()])} has "
            f"{counts.min():,}. Compare each score with the best guess."
        )
    if copies := len(stored.groups) - len(np.unique(stored.groups)):
        notes.append(
            f"Found {counted(copies, 'duplicate')}, exact or near. The copies of a picture stay "
            "on one side of the split, and are scored once."
        )
    return notes


def _names(classes: Sequence[str], labels: Ints | Sequence[np.intp]) -> str:
    return quoted_list(classes[int(label)] for label in labels)
