"""A user's pictures as they were read, and the text in which a task's `contents` holds them."""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Self

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, model_validator

from explorer.spec import limits
from explorer.spec.problems import BadInputError

STORED_PICTURES = "Pictures, version 1\n"  # the text's first line
_SMALL_SIDE = 16  # up to which a picture is cut into patches of 2, and not of 4
_ARRAYS = ("pixels", "labels", "groups", "for_testing")


class StoredPictures(BaseModel):
    """It names no file, so it can be passed on as it is."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    classes: Annotated[tuple[str, ...], Field(min_length=1, max_length=limits.OWN_PICTURE_CLASSES)]
    pixels: np.ndarray  # (pictures, height, width, channels)
    labels: np.ndarray  # (pictures,): the number of each one's class
    groups: np.ndarray  # (pictures,): copies of one picture have the same number
    for_testing: np.ndarray  # (pictures,): whether it lay in a folder such as test/
    shades: tuple[float, float] | None = None  # a table's numbers for black and for white

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        """The text may come from a damaged recording."""
        count, height, width, channels = self.pixels.shape
        arrays = [getattr(self, name) for name in _ARRAYS]
        sound = (
            [array.dtype.name for array in arrays] == ["uint8", "int32", "int32", "bool"]
            and all(array.shape == (count,) for array in arrays[1:])
            and 0 < count <= limits.OWN_PICTURES
            and channels in (1, 3)
            and (height, width) == size_for(height, width)
            and 0 <= self.labels.min() <= self.labels.max() < len(self.classes)
            and 0 <= self.groups.min() <= self.groups.max() < count
            and (self.shades is None or self.shades[0] < self.shades[1])
        )
        if not sound:
            raise ValueError("its arrays do not fit together")
        return self

    @cached_property
    def digest(self) -> str:
        """Of the pictures with their answers."""
        digest = hashlib.sha256(json.dumps([self.classes, self.pixels.shape]).encode())
        digest.update(self.pixels.tobytes())
        digest.update(self.labels.tobytes())
        return digest.hexdigest()

    def as_text(self) -> str:
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in _ARRAYS}
        packed = base64.b64encode(zlib.compress(safetensors.numpy.save(arrays), 3)).decode()
        return f"{STORED_PICTURES}{self.model_dump_json(exclude=set(_ARRAYS))}\n{packed}"


@lru_cache(maxsize=4)
def stored_pictures(text: str) -> StoredPictures:
    """The inverse of `as_text`."""
    try:
        plain, packed = text.removeprefix(STORED_PICTURES).strip().split("\n")
        data = zlib.decompressobj().decompress(base64.b64decode(packed), limits.TEXT_BYTES)
        return StoredPictures.model_validate(json.loads(plain) | safetensors.numpy.load(data))
    except (ValueError, TypeError, KeyError, zlib.error, safetensors.SafetensorError):
        raise BadInputError(
            "its pictures are damaged. Choose their file or folder again."
        ) from None


def usual_patch(height: int, width: int) -> int:
    return 2 if max(height, width) <= _SMALL_SIDE else 4


def size_for(height: int, width: int, longest: int = limits.OWN_PICTURE_SIDE) -> tuple[int, int]:
    """The nearest size that is small enough, and that can be cut into its usual patches."""
    scale = min(1, longest / max(height, width))
    height, width = round(height * scale), round(width * scale)
    side = usual_patch(height, width)
    down, across = (max(2, (pixels + side // 2) // side) for pixels in (height, width))
    return down * side, across * side


def most_pictures(size: Sequence[int]) -> int:
    """How many of this height, width and number of channels are kept."""
    return min(limits.OWN_PICTURES, limits.OWN_PICTURE_NUMBERS // int(np.prod(size)))
