"""Finding the pictures that are copies of one another, which must not lie across the split."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.spec.patches import Pixels
from explorer.tasks.task import Ints

Floats = NDArray[np.float32]

# Saving a photo again, or resizing it, changes its fine detail and little else. So two pictures
# are compared as thumbnails, in shades from 0 to 255.
_THUMBNAIL_SIDE = 16
_MOST_OF_CONTRAST = 0.2  # their typical difference in brightness, as a share of their contrast
_UNNOTICED = 1.0  # a typical difference that is allowed even without contrast
_MOST_ANYWHERE = 28  # their difference in any colour, in any square of 2 × 2
_BLOCK = 512


def groups_of_copies(
    views: Sequence[Pixels], labels: Ints, *, are_photos: bool
) -> NDArray[np.int32]:
    """For each picture, the number of the first that is the same, or is so by way of others.

    Each view shows all the pictures, and being the same in one is enough. A mirror image counts if
    it has the same label. Only photos may differ a little.
    """
    groups = np.arange(len(labels), dtype=np.int32)
    pairs = _alike_pairs if are_photos else _equal_pairs

    def join(members: Ints) -> None:
        own = groups[members]
        if own.min() < own.max():
            groups[np.isin(groups, own)] = own.min()

    for pixels in views:
        for picture, others in pairs(pixels, pixels):
            join(np.append(others, picture))
        for picture, others in pairs(pixels[:, :, ::-1], pixels):
            join(np.append(others[labels[others] == labels[picture]], picture))
    return groups


def has_copy_among(pixels: Pixels, others: Pixels, *, are_photos: bool) -> NDArray[np.bool_]:
    """For each of the first pictures, whether one of the others is the same."""
    found = np.zeros(len(pixels), dtype=np.bool_)
    pairs = _alike_pairs if are_photos else _equal_pairs
    found[[picture for picture, _ in pairs(pixels, others)]] = True
    return found


def _equal_pairs(pixels: Pixels, others: Pixels) -> Iterator[tuple[int, Ints]]:
    """Each picture that is among the others, with the numbers of those that it equals."""
    places: dict[bytes, list[int]] = {}
    for number, picture in enumerate(others):
        places.setdefault(picture.tobytes(), []).append(number)
    for number, picture in enumerate(pixels):
        if equal := places.get(picture.tobytes()):
            yield number, np.array(equal)


def _alike_pairs(pixels: Pixels, others: Pixels) -> Iterator[tuple[int, Ints]]:
    """The same for pictures that look alike."""
    (greys, colours), (other_greys, other_colours) = _thumbnails(pixels), _thumbnails(others)
    allowed = (_UNNOTICED + _MOST_OF_CONTRAST * greys.std(axis=1)) ** 2 * greys.shape[1]
    squares, other_squares = (greys**2).sum(axis=1), (other_greys**2).sum(axis=1)
    for start in range(0, len(pixels), _BLOCK):
        block = slice(start, start + _BLOCK)
        distances = squares[block, None] + other_squares - 2 * greys[block] @ other_greys.T
        for number, is_near in enumerate(distances <= allowed[block, None], start):
            near = np.flatnonzero(is_near)
            alike = near[abs(other_colours[near] - colours[number]).max(axis=1) <= _MOST_ANYWHERE]
            if len(alike):
                yield number, alike


def _thumbnails(pixels: Pixels) -> tuple[Floats, Floats]:
    """A row for each picture: its brightness, and its colours at half of that size."""
    small = pixels.astype(np.float32) - 128
    if max(pixels.shape[1:3]) > _THUMBNAIL_SIDE:
        small = _halved(small)
    return small.mean(axis=3).reshape(len(pixels), -1), _halved(small).reshape(len(pixels), -1)


def _halved(pixels: Floats) -> Floats:
    rows = pixels[:, ::2] + pixels[:, 1::2]
    return ((rows[:, :, ::2] + rows[:, :, 1::2]) / 4).astype(np.float32)
