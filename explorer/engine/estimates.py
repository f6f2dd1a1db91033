"""Rough times, from formulas. They steer scheduling and never affect a run's numbers."""

from explorer.analysis.plan import TEST_ROWS
from explorer.spec import size
from explorer.spec.run import RunSpec
from explorer.tasks.data import HELD_OUT_ROWS
from explorer.tasks.registry import task_of

_SLOW_MACHINE = 20  # times slower than the estimate, and still not hung


def _row_seconds(spec: RunSpec) -> float:
    cost = size.total(spec.model, task_of(spec.task).shape)
    return cost.work / 2e10


def step_seconds(spec: RunSpec) -> float:
    """Calls dominate a step in small models, and arithmetic in large ones."""
    return 3e-4 * (1 + len(spec.model.named_layers)) + spec.training.batch * _row_seconds(spec)


def longest_silence(spec: RunSpec) -> float:
    """The most that a healthy worker could need for a step, a measurement or a probe."""
    shape = task_of(spec.task).shape
    passes = shape.answers if spec.model.decoder or shape.next_token else 1
    rows = (HELD_OUT_ROWS + TEST_ROWS * len(spec.tests)) * passes
    return _SLOW_MACHINE * (step_seconds(spec) + rows * _row_seconds(spec) / 3)
