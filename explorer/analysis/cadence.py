"""The steps at which every run is measured: its stops.

They thin out as training goes on, and do not depend on how long it will last. A task that must be
scored on many long rows uses only every second or fourth.
"""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from threading import Lock

from cachetools import LRUCache, cached

from explorer.analysis.costs import is_large
from explorer.spec import limits
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import HELD_OUT_ROWS, rows_within_time_budget

_SPACING = (
    (0, 200, 5),
    (200, 400, 10),
    (400, 1000, 20),
    (1000, 3000, 50),
    (3000, 10_000, 100),
    (10_000, 100_000, 500),
    (100_000, 2 * limits.STEPS, 5000),
)
STOPS = tuple(step for span in _SPACING for step in range(*span))
_RANKS = {step: rank for rank, step in enumerate(STOPS)}


@lru_cache(maxsize=512)
def stop_stride_of(spec: TaskSpec) -> int:
    """Its runs are measured at every so many stops, so that measuring does not outlast training."""
    if spec.own_model or (task := task_of(spec)).writes:
        return 1
    times = len(held_out(spec)) / rows_within_time_budget(
        HELD_OUT_ROWS, task.shape.length, task.shape.answers
    )
    if times >= 4:
        return 4
    # A picture is much to read even where it is cut into only a few tokens.
    return 2 if times >= 2 or task.shape.grid else 1


def stop_stride_of_run(run: RunSpec) -> int:
    """A large published model's also depends on its batch, which may be only a few rows."""
    if not (run.model.reads_own_files and run.training.steps):
        return stop_stride_of(run.task)
    return _stride_of_published(run)


@cached(LRUCache(512), key=lambda run: run.unseeded_key, lock=Lock())
def _stride_of_published(run: RunSpec) -> int:
    if not is_large(run.model, task_of(run.task).shape):
        return 1
    # A row costs at least twice as much in training, since it goes backwards too.
    times = len(held_out(run.task)) / (2 * run.training.batch * STOPS[1])
    return next((stride for stride in (1, 2, 4, 8) if stride >= times), 16)


def is_stop(step: int, stride: int = 1) -> bool:
    return step in _RANKS and _RANKS[step] % stride == 0


def stop_after(step: int, count: int = 1, stride: int = 1) -> int:
    return STOPS[((bisect_right(STOPS, step) - 1) // stride + count) * stride]


def stops_before(step: int) -> int:
    return bisect_left(STOPS, step)


def keeping_priority(step: int) -> int:
    """Snapshots with less of this are dropped first, so thinned runs keep the same steps."""
    rank = _RANKS.get(step)
    if rank is None:
        return 0
    return (rank & -rank).bit_length() if rank else 64
