"""Questions that Python asks: all the numbers of which a view draws only a part."""

from dataclasses import dataclass

from explorer.analysis.history import Floats, Measurement
from explorer.analysis.questions import Example, Flow, Question
from explorer.spec.model import Model


@dataclass(frozen=True)
class LayerTensors(Question[dict[str, Floats]]):
    """What `Inside` gives, of several layers and all their heads, as "layers.0.queries".

    Those that are a layer's own parameters are read-only views, since they may be huge.
    """

    example: Example
    layers: tuple[str, ...]


@dataclass(frozen=True)
class LensLogits(Question[tuple[Floats, Flow]]):
    """(streams, answers, classes), and the summary of those that `FollowExample` gives."""

    example: Example


def lensed_streams(model: Model) -> list[str]:
    return [name for name in model.answering_streams if name in model.probed_streams]


@dataclass(frozen=True)
class MeasureHeldOut(Question[Measurement]):
    """What training measures at a stop, taken again under an intervention."""
