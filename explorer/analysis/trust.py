"""How far a held-out score can be trusted: its uncertainty, and any flaw in the split behind it."""

import math
from functools import lru_cache

from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out, tested_task_of
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import TEST_ROWS

NOTICEABLE = 0.05  # a larger uncertainty is shown beside its score
_Z = 1.96  # for 95%
_ONE_FOR_EACH_ROW = ("whole", "final")
SCORES = ("accuracy", "forced", *_ONE_FOR_EACH_ROW)  # the measures that have an uncertainty


@lru_cache(maxsize=512)
def _independent_trials(spec: TaskSpec, tested: TaskSpec | None) -> tuple[int, float]:
    """How many rows, and how many answers, are right or wrong independently of each other."""
    task = tested_task_of(spec, tested) if tested else task_of(spec)
    batch = held_out(spec, tested, TEST_ROWS) if tested else held_out(spec)
    is_its_own = not tested or task.is_test
    rows = task.independent_rows(batch) if is_its_own else len(batch)
    # In a sequence, one slip spoils all that follows it. A test set of prompts is scored by rows.
    is_one_trial = task.sequence or (tested and isinstance(task, Pairs))
    return rows, rows if is_one_trial else int(batch.scored.sum()) * rows / len(batch)


def uncertainty(
    share: float, spec: TaskSpec, tested: TaskSpec | None = None, measure: str = "accuracy"
) -> float:
    """How far the score on endlessly many examples may lie from this one.

    It is the wider side of Wilson's 95% interval, which also holds at 0% and 100%.
    """
    rows, answers = _independent_trials(spec, tested)
    count = max(1, rows if measure in _ONE_FOR_EACH_ROW else answers)
    weight = _Z**2 / count
    middle = (share + weight / 2) / (1 + weight)
    half = math.sqrt(max(0, weight * share * (1 - share)) + weight**2 / 4) / (1 + weight)
    return abs(middle - share) + half


def uncertainty_text(share: float | None, uncertain_by: float | None) -> str:
    """What follows a score: " ±12", or " (76–100)" near an end. Empty if it is sure enough."""
    if share is None or uncertain_by is None or uncertain_by <= NOTICEABLE:
        return ""
    low, high = share - uncertain_by, share + uncertain_by
    if low >= 0 and high <= 1:
        return f" ±{100 * uncertain_by:.0f}"
    return f" ({100 * max(0, low):.0f}–{100 * min(1, high):.0f})"


def held_out_uncertainty_text(share: float, spec: TaskSpec, measure: str = "accuracy") -> str:
    """The words of `uncertainty_text`, for a score on the task's own held-out examples."""
    return uncertainty_text(share, uncertainty(share, spec, None, measure))


def flaw_of(run: RunSpec) -> str:
    """Why its scores mislead, as a sentence; empty if they do not."""
    for name, tested in (("", None), *run.tests):
        prepared = run.task.data_as_prepared(tested)
        if prepared and prepared.flaw:
            return f'Test set "{name}": {prepared.flaw}' if name else prepared.flaw
    return ""


def has_recorded_flaw(run: RunSpec) -> bool:
    """Whether a recording's split has a flaw that today's split of the same data has not."""
    recorded = (run.task.data_as_recorded(tested) for _, tested in (("", None), *run.tests))
    return any(each and each.can_be_mended for each in recorded)
