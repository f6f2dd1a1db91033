"""The questions that only a model of pictures can answer, and their answers."""

from dataclasses import dataclass, field

from explorer.analysis.history import Floats
from explorer.analysis.questions import Example, Question
from explorer.spec.model import Model
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape
from explorer.spec.training import Intervention


@dataclass(frozen=True)
class FilterPictures:
    part: str  # whose they are: "embedding" or "layers.0"
    pictures: Floats  # (filters, height, width, channels): what a bright pixel adds to each
    units: int  # how many filters the part has
    are_components: bool  # whether these are principal components, since it has so many


@dataclass(frozen=True)
class Filters(Question[FilterPictures]):
    """A first convolution's or dense layer's, seen through the embedding; else the embedding's."""


@dataclass(frozen=True)
class PatchLens:
    of_class: int  # the right one; the model's own answer, if none is known
    streams: dict[str, Floats]  # its probability, by position in each stream's own grid


@dataclass(frozen=True)
class LensByPatch(Question[PatchLens]):
    """What the read-out makes of each token alone, after each layer."""

    example: Example
    answer: int
    intervention: Intervention = field(default_factory=Intervention)


def grid_of_positions(model: Model, shape: Shape) -> PatchGrid:
    """Where the positions lie that `Embeddings` and `Positions` tell of.

    Those that are not added to the patches belong to the first attention layer.
    """
    first = next(iter(model.attention_layers), "embedding")
    grid = model.grid_before("embedding" if model.adds_positions else first, shape)
    assert grid
    return grid
