"""Rough times, from formulas. They steer scheduling and never affect a run's numbers."""

from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached

from explorer.analysis.costs import is_large
from explorer.analysis.reinforcing import measured_samples
from explorer.layers.own.spec import own_layers
from explorer.processes.worker_process import usable_cores
from explorer.spec import size
from explorer.spec.model import Model
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.run import RunSpec
from explorer.spec.shape import Shape
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import HELD_OUT_ROWS, TEST_ROWS

_SLOW_MACHINE = 20  # times slower than the estimate, and still not hung
_SLOW_STEP, _SLOW_MEASURING = 0.3, 1.0  # seconds
_GENERATED_ROWS = 32
_CHUNK_ACTIVATIONS = 8_000_000
_LOADED_PER_SECOND = 5 * 10**7  # parameters
_MOST_THREADS, _WIDTH_PER_THREAD = 4, 192  # on narrow matrices, threads only wait for each other


@dataclass(frozen=True)
class Estimate:
    """How many seconds the parts of a run's work should take."""

    step: float
    measuring: float  # at one stop
    loading: float  # its read-only start
    silence: float  # the most that a healthy worker could go without a sign of progress

    @property
    def is_slow(self) -> bool:
        """Whether it would keep a worker from listening for longer than a user should wait."""
        return self.step > _SLOW_STEP or self.measuring > _SLOW_MEASURING


@cached(LRUCache(20_000), key=lambda spec: spec.unseeded_key, lock=Lock())
def estimate(spec: RunSpec) -> Estimate:
    return _estimate(spec, spec.model, task_of(spec.task).shape, spec.training.batch)


def _estimate(spec: RunSpec, model: Model, shape: Shape, batch: int) -> Estimate:
    cost = size.total(model, shape)
    row = cost.work / 2e10  # forwards and backwards; forwards is a third
    row += 3 * sum(
        findings.seconds for _, findings in own_layers(model, shape)
    )  # it may loop in Python
    step = 3e-4 * (1 + len(model.named_layers)) + batch * row  # calls dominate in a small model
    sampled = 0
    if spec.training.objective != "examples":  # it also writes, and asks the model of step 0
        sampled = 3 * measured_samples(spec)
        step *= 2
    tested = (HELD_OUT_ROWS if shape.answers == 1 else TEST_ROWS) * len(spec.tests)
    rows = len(held_out(spec.task)) + tested
    writers = _GENERATED_ROWS if task_of(spec.task).generates else 0
    if model.decoder:
        writers = rows
    written = writers * shape.answers / 3  # each answer from a pass over those before it
    loading = cost.parameters / _LOADED_PER_SECOND if read_only_start(spec) else 0.0
    # Each part of a batch counts as progress, and so does each written token, except a decoder's.
    rows_at_once = min(HELD_OUT_ROWS + tested, max(1, _CHUNK_ACTIVATIONS // cost.activations))
    passes = shape.answers if model.decoder else 1
    longest = loading + rows_at_once * passes * row / 3 + (step if spec.training.steps else 0)
    return Estimate(step, (rows + written + sampled) * row / 3, loading, _SLOW_MACHINE * longest)


def read_only_start(spec: RunSpec) -> str:
    """A name for the weights that a worker reads from files for this run; empty if there are none.

    Runs with the same name can share one copy of them.
    """
    model = spec.model
    if isinstance(model, PretrainedModel) and model.folder:
        return f"{model.folder} {model.stamp}"
    return ""


@cached(LRUCache(64), key=read_only_start, lock=Lock())
def large_start(spec: RunSpec) -> str:
    """The run's `read_only_start` if that is too large to load in every worker, or else empty."""
    start = read_only_start(spec)
    return start if start and is_large(spec.model, task_of(spec.task).shape) else ""


def run_threads(spec: RunSpec) -> int:
    """A model that is only looked at has no training settings, and its probes wait for it."""
    return probe_threads(spec) if spec.task.own_model else spec.training.threads


def probe_threads(spec: RunSpec) -> int:
    if not large_start(spec):
        return 1
    return min(_MOST_THREADS, usable_cores(), 1 + spec.model.width // _WIDTH_PER_THREAD)


def what_would_be_quicker(spec: RunSpec, *, training: bool) -> str:
    """The setting whose halving would save the most: on a step, or else on measuring."""
    model, shape, batch = spec.model, task_of(spec.task).shape, spec.training.batch
    if model.reads_own_files:  # its width is given, and a text is scored on as many characters
        return "A smaller batch would be quicker." if training else ""
    narrower = model.model_copy(update={"width": model.width // 2 or 1})
    size_field = (spec.task.size_field or "length").replace("_", " ")
    halved = {
        size_field: (model, size.shape_at_length(shape, shape.length // 2 or 1), batch),
        "width": (narrower, shape, batch),
        "batch": (model, shape, batch // 2 or 1),
    }

    def seconds(name: str) -> float:
        times = _estimate(spec, *halved.get(name, (model, shape, batch)))
        return times.step if training else times.measuring

    best = min(halved, key=seconds)
    return f"Half the {best} would be about {seconds('') / seconds(best):.0f} times as quick."
