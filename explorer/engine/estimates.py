"""Rough times, from formulas. They steer scheduling and never affect a run's numbers."""

from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached

from explorer.layers.own.spec import own_layers
from explorer.spec import size
from explorer.spec.model import Model, Shape
from explorer.spec.run import RunSpec
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import HELD_OUT_ROWS, TEST_ROWS

_SLOW_MACHINE = 20  # times slower than the estimate, and still not hung
_SLOW_STEP, _SLOW_MEASURING = 0.3, 1.0  # seconds
_GENERATED_ROWS = 32


@dataclass(frozen=True)
class Estimate:
    """In seconds."""

    step: float
    measuring: float  # at one stop
    silence: float  # the most that a healthy worker could need for a step, a measurement or a probe

    @property
    def is_slow(self) -> bool:
        """Whether it would keep a worker from listening for longer than a user should wait."""
        return self.step > _SLOW_STEP or self.measuring > _SLOW_MEASURING


@cached(LRUCache(20_000), key=lambda spec: spec.unseeded_key, lock=Lock())
def estimate(spec: RunSpec) -> Estimate:
    return _estimate(spec, spec.model, task_of(spec.task).shape, spec.training.batch)


def _estimate(spec: RunSpec, model: Model, shape: Shape, batch: int) -> Estimate:
    row = size.total(model, shape).work / 2e10  # forwards and backwards; forwards is a third
    row += 3 * sum(found.seconds for _, found in own_layers(model, shape))  # it may loop in Python
    step = 3e-4 * (1 + len(model.named_layers)) + batch * row  # calls dominate in a small model
    tested = (HELD_OUT_ROWS if shape.answers == 1 else TEST_ROWS) * len(spec.tests)
    rows = len(held_out(spec.task)) + tested
    writers = rows if model.decoder else _GENERATED_ROWS * task_of(spec.task).generates
    written = writers * shape.answers / 3  # each answer from a pass over those before it
    passes = shape.answers if model.decoder or shape.next_token else 1
    most = step + (HELD_OUT_ROWS + tested) * passes * row / 3
    return Estimate(step, (rows + written) * row / 3, _SLOW_MACHINE * most)


def what_would_be_quicker(spec: RunSpec, *, training: bool) -> str:
    """The setting whose halving would save the most: on a step, or else on measuring."""
    model, shape, batch = spec.model, task_of(spec.task).shape, spec.training.batch
    narrower = model.model_copy(update={"width": model.width // 2 or 1})
    size_field = (spec.task.size_field or "length").replace("_", " ")
    halved = {
        size_field: (model, size.stretched(shape, shape.length // 2 or 1), batch),
        "width": (narrower, shape, batch),
        "batch": (model, shape, batch // 2 or 1),
    }

    def seconds(name: str) -> float:
        found = _estimate(spec, *halved.get(name, (model, shape, batch)))
        return found.step if training else found.measuring

    best = min(halved, key=seconds)
    return f"Half the {best} would be about {seconds('') / seconds(best):.0f} times as quick."
