"""A picture from Python: a path, an array, or an image of Pillow's."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from explorer.files.photos import as_it_looks, read_photo
from explorer.files.picture_sets.folders import UNPACKED_SIDE
from explorer.files.picture_sets.pixel_shapes import PixelShape
from explorer.files.picture_sets.pixel_tables import as_pixels
from explorer.spec import limits
from explorer.spec.patches import BRIGHTEST, Pixels
from explorer.spec.problems import BadInputError
from explorer.tasks.kinds.pictures import Pictures
from explorer.tasks.pictures.task import AS_TEXT, PictureTask
from explorer.tasks.task import Ints

_RULE = "a picture is a path, or an array of (height, width) or (height, width, 3)"


def pixels_given(picture: object, least_side: int = 0) -> Pixels:
    """As (height, width, 1 or 3). An array has shades from 0 to 255, or fractions from 0 to 1."""
    if isinstance(picture, str | os.PathLike):
        return read_photo(Path(os.path.expanduser(picture)), least_side)
    if isinstance(picture, Image.Image):
        return np.array(as_it_looks(picture.copy()))
    return _with_shades(_with_channels(_numbers(picture)))


def tokens_given(task: PictureTask[Any], picture: object) -> Ints:
    """Fitted to the task, and cut as its model reads it. A text may also be as a scene has it."""
    if isinstance(picture, str) and not _is_path(picture):
        return task.parse(picture)
    is_array = not isinstance(picture, str | os.PathLike | Image.Image)
    if is_array and isinstance(task, Pictures) and task.stored.shades:
        pixels = _as_in_table(_numbers(picture), task, task.stored.shades)
    else:
        pixels = pixels_given(picture, UNPACKED_SIDE if isinstance(task, Pictures) else 0)
    return task.tokens_of(task.fitted(pixels))


def _is_path(text: str) -> bool:
    """A slash alone does not show that, since it also parts the rows of `twins`."""
    if text.startswith(AS_TEXT):
        return False
    return os.path.isfile(os.path.expanduser(text)) or bool(re.search(r"\.\w+$", text))


def _numbers(picture: object) -> NDArray[Any]:
    try:
        numbers = np.asarray(picture)
    except (ValueError, TypeError, RuntimeError):
        raise BadInputError(f"{_RULE}. NumPy cannot make an array of this.") from None
    if numbers.dtype.kind not in "biuf":
        raise BadInputError(f"{_RULE}. This is of the type {type(picture).__name__}.")
    if not np.isfinite(numbers).all():
        raise BadInputError("the array has NaN or an infinite number, which is no shade.")
    return numbers


def _with_channels(numbers: NDArray[Any]) -> NDArray[Any]:
    """With the channels last, where torch has them first."""
    given = numbers.shape
    if numbers.ndim == 2:
        numbers = numbers[:, :, None]
    elif numbers.ndim == 3 and given[0] in (1, 3) and given[2] > 4:
        numbers = numbers.transpose(1, 2, 0)
    if numbers.ndim != 3 or numbers.shape[2] not in (1, 3, 4) or min(numbers.shape[:2]) < 2:
        several = " Give one picture at a time." if len(given) > 2 else ""
        raise BadInputError(f"{_RULE}. This has the shape {given}.{several}")
    if numbers.shape[0] * numbers.shape[1] > limits.PICTURE_PIXELS:
        raise BadInputError(f"a picture has at most {limits.PICTURE_PIXELS:,} pixels.")
    return numbers


def _are_fractions(numbers: NDArray[Any]) -> bool:
    return numbers.dtype.kind in "bf" and bool(0 <= numbers.min() <= numbers.max() <= 1)


def _with_shades(numbers: NDArray[Any]) -> Pixels:
    if numbers.min() < 0 or numbers.max() > BRIGHTEST:
        raise BadInputError(
            "an array's shades run from 0 to 255, or as fractions from 0 to 1. These run from "
            f"{numbers.min():g} to {numbers.max():g}."
        )
    pixels = as_pixels(numbers.astype(np.float32), (0, 1 if _are_fractions(numbers) else BRIGHTEST))
    return np.array(as_it_looks(Image.fromarray(pixels))) if pixels.shape[2] == 4 else pixels


def _as_in_table(numbers: NDArray[Any], task: Pictures, shades: tuple[float, float]) -> Pixels:
    """It may be one of the table's rows, and have the table's own shades, such as 0 to 16."""
    if numbers.ndim == 1:
        own = task.stored.pixels.shape[1:]
        shape = PixelShape.parse(task.spec.shape) if task.spec.shape else PixelShape(*own[:2])
        if len(numbers) != shape.numbers:
            raise BadInputError(
                f"a row has {shape.numbers:,} numbers without its label, and not {len(numbers):,}."
            )
        numbers = shape.pictures(numbers)[0]
    numbers, (black, white) = _with_channels(numbers), shades
    is_within = black <= numbers.min() and numbers.max() <= white and numbers.shape[2] != 4
    if is_within and not (white > 2 and _are_fractions(numbers)):
        return as_pixels(numbers.astype(np.float32), shades)
    return _with_shades(numbers)
