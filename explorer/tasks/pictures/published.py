"""Any picture, as a published vision transformer reads it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from PIL import Image

from explorer.spec.fields import did_you_mean
from explorer.spec.patches import Pixels
from explorer.spec.pretrained import PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.spec.shortening import shortened
from explorer.spec.task import TaskSpec
from explorer.tasks.pictures.covering import GREY, Box, covered
from explorer.tasks.pictures.sketches import SKETCHES, sketch
from explorer.tasks.pictures.task import AS_TEXT, PictureTask
from explorer.tasks.task import UNSCORED, Batch, Ints, Random

_LONG_LABEL, _LONGEST_LABEL = 20, 80  # characters
_SHUFFLED = "shuffled"  # always in the same way
_NO_BACKGROUND = "background covered"  # every patch that has only the colour of the first pixel


class PublishedPictures(PictureTask[TaskSpec]):
    """No picture has a right answer. Its examples are sketches, which scenes call by name."""

    has_class_token = has_open_end = True

    def __init__(self, spec: TaskSpec, model: PretrainedVit) -> None:
        super().__init__(spec)
        grid = model.grid
        self.model, self.classes = model, _names_of(model.labels)
        self.size, self.usual_patch = (grid.height, grid.width, grid.channels), grid.side

    @property
    def explanation(self) -> str:
        return f"{self.model.name} says what a picture shows. Drop a photo on the window."

    def fitted(self, pixels: Pixels) -> Pixels:
        """Stretched to the model's size, as the image processor of `transformers` does."""
        height, width, channels = self.size
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        image = image.convert("L" if channels == 1 else "RGB")
        return np.array(image.resize((width, height), self.model.resample)).reshape(self.size)

    @cached_property
    def _sketches(self) -> dict[str, Pixels]:
        return {name: self.fitted(np.array(sketch(name))) for name in SKETCHES}

    def pictures(self, random: Random, rows: int, held_out: bool) -> tuple[Pixels, Ints]:
        every = np.stack(list(self._sketches.values()))
        return every[np.arange(rows) % len(every)], np.full(rows, UNSCORED)

    def labels_of(self, pixels: Pixels) -> Ints:
        return np.array([UNSCORED])

    @cached_property
    def fixed_held_out(self) -> Batch:
        return self.examples_from_split(np.random.default_rng(0), len(SKETCHES), held_out=True)

    def parse(self, text: str) -> Ints:
        """Such as "mug", "mug, shuffled" or "mug, top half covered"; or what `text` has written."""
        if text.startswith(AS_TEXT):
            return super().parse(text)
        name, _, change = (part.strip() for part in text.lower().partition(","))
        if name not in SKETCHES:
            raise BadInputError(f'There is no sketch "{name[:30]}". {did_you_mean(name, SKETCHES)}')
        pixels, halves = self._sketches[name], self._halves()
        if change in halves:
            return self.tokens_of(covered(self, pixels, halves[change]))
        tokens = self.tokens_of(pixels)
        if change == _SHUFFLED:
            tokens[self.grid.first :] = np.random.default_rng(0).permutation(
                tokens[self.grid.first :]
            )
        elif change == _NO_BACKGROUND:
            patches = tokens[self.grid.first :]
            blank = np.tile(pixels[0, 0], self.grid.side**2)
            patches[(patches == blank).all(axis=1)] = GREY
        elif change:
            hint = did_you_mean(change, [_SHUFFLED, _NO_BACKGROUND, *halves])
            raise BadInputError(f'A sketch cannot be "{change[:30]}". {hint}')
        return tokens

    def _halves(self) -> dict[str, Box]:
        height, width, _ = self.size
        return {
            "top half covered": (0, 0, height // 2, width),
            "bottom half covered": (height // 2, 0, height, width),
            "left half covered": (0, 0, height, width // 2),
            "right half covered": (0, width // 2, height, width),
        }


def _names_of(labels: Sequence[str]) -> tuple[str, ...]:
    """A long list of synonyms, as ImageNet has, goes by its first, if no other class does."""
    whole = [shortened(" ".join(label.split()), _LONGEST_LABEL) for label in labels]
    firsts = [label.partition(", ")[0] for label in whole]
    uses = Counter(firsts)
    return tuple(
        first if len(label) > _LONG_LABEL and uses[first] == 1 else label
        for label, first in zip(whole, firsts, strict=True)
    )
