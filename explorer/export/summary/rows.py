"""One row of a summary: the seeds of one model in one race."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.analysis import trust
from explorer.analysis.history import History
from explorer.analysis.measures import TEST
from explorer.analysis.old_task import forgetting_measure
from explorer.analysis.outcome import RunOutcome, outcome_of
from explorer.analysis.reinforcing import SAMPLE_MEASURES
from explorer.spec import fit, size
from explorer.spec.run import Entrant, RunSpec
from explorer.spec.task import TaskSpec
from explorer.spec.weights import trainable_count
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task

Labels = Mapping[str, str | int | float | bool]  # further columns, such as a sweep's settings


@dataclass(frozen=True)
class Spread:
    """A number over several seeds."""

    mean: float
    deviation: float | None  # the sample standard deviation, which one seed has not

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread | None":
        if not values:
            return None
        with np.errstate(all="ignore"):  # a loss may be infinite
            deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
            return cls(float(np.mean(values)), deviation)


@dataclass(frozen=True, eq=False)
class SummaryRow:
    entrant: Entrant
    outcomes: Sequence[RunOutcome]  # a seed that is still training has none
    labels: Labels = field(default_factory=dict)
    # Measures that an outcome lacks, by name: the value of each seed that finished.
    further: Mapping[str, Sequence[float]] = field(default_factory=dict)
    note: str = ""  # on what its labels mean for it

    @classmethod
    def at_step(cls, entrant: Entrant, histories: Iterable[History], step: int) -> "SummaryRow":
        """Each history has been measured at this step, or has ended before it."""
        pairs = zip(entrant.runs, histories, strict=True)
        return cls(entrant, [outcome_of(spec, step, x, entrant.variant) for spec, x in pairs])

    @property
    def spec(self) -> RunSpec:
        return self.entrant.runs[0]

    @property
    def task(self) -> Task[TaskSpec]:
        return task_of(self.entrant.task)

    @property
    def parameters(self) -> int:
        return size.total(self.spec.model, self.task.shape).parameters

    @property
    def trainable(self) -> int:
        return trainable_count(self.spec.model, self.task.shape)

    @property
    def is_text(self) -> bool:
        """A text goes on in many ways, so nobody can solve it."""
        return self.task.writes and not isinstance(self.task, Pairs)

    @property
    def peeks(self) -> bool:
        return fit.sees_next_token(self.spec.model, self.task.shape)

    @property
    def is_partial(self) -> bool:
        """Whether some seed has yet to reach its end."""
        return sum(each.status != "interrupted" for each in self.outcomes) < len(self.entrant.runs)

    @cached_property
    def averaged(self) -> list[RunOutcome]:
        """The seeds that finished. If none did, those that were interrupted with a score."""
        finished = [each for each in self.outcomes if each.status == "finished"]
        return finished or [each for each in self.outcomes if each.loss is not None]

    @property
    def steps_to_solve(self) -> list[int]:
        """Of those averaged seeds that have solved the task."""
        if self.is_text:
            return []
        return [each.steps_to_solve for each in self.averaged if each.steps_to_solve is not None]

    def suited_measures(self, *, has_mixed_tokens: bool) -> list[str]:
        """Scores for each token do not compare models that cut a text differently."""
        names = [*SAMPLE_MEASURES, "generated", "final"]
        if has_mixed_tokens and self.task.writes:
            names.append("character_loss")
        else:
            names += ["accuracy", "loss"]
        if self.task.sequence or isinstance(self.task, Pairs):  # an answer of several tokens
            names += ["whole", "forced"]
        if forgetting := forgetting_measure(self.spec):
            names.append(forgetting)
        return [*names, *(TEST + name for name, _ in self.spec.tests), *self.further]

    def spread(self, measure: str) -> Spread | None:
        if measure in self.further:
            return Spread.of(self.further[measure])
        values = (_value(each, measure) for each in self.averaged)
        return Spread.of([value for value in values if value is not None])

    def uncertainty(self, measure: str) -> float | None:
        """How far the true score may lie from the mean, since that rests on so many examples."""
        tested = next((task for name, task in self.spec.tests if TEST + name == measure), None)
        spread = self.spread(measure)
        if not spread or not (tested or measure in trust.SCORES):
            return None
        return trust.uncertainty(spread.mean, self.spec.task, tested, measure)

    def rests_on_few_rows(self, measure: str) -> bool:
        return (self.uncertainty(measure) or 0) > trust.NOTICEABLE

    def cannot_run(self, measure: str) -> str:
        """Why the model cannot run on this measure's test set; empty if it can."""
        if not (measure.startswith(TEST) and self.outcomes):
            return ""
        tested = self.outcomes[0].tests.get(measure.removeprefix(TEST))
        return (tested and tested.cannot_run) or ""


@dataclass(frozen=True)
class RefusedRow:
    """A cell of a sweep whose settings cannot run."""

    labels: Labels
    reason: str


def rows_of(runs: Iterable[tuple[Entrant, RunOutcome]]) -> list[SummaryRow]:
    """A row for each entrant, from its seeds' outcomes."""
    found: dict[tuple[str, str], tuple[Entrant, list[RunOutcome]]] = {}
    for entrant, outcome in runs:
        _, outcomes = found.setdefault((entrant.variant, entrant.model.name), (entrant, []))
        outcomes.append(outcome)
    return [SummaryRow(entrant, outcomes) for entrant, outcomes in found.values()]


def _value(outcome: RunOutcome, measure: str) -> float | None:
    if measure.startswith(TEST):
        tested = outcome.tests.get(measure.removeprefix(TEST))
        return tested.accuracy if tested else None
    value: float | None = getattr(outcome, measure)
    return value
