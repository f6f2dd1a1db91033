"""One run of a sweep."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from explorer.analysis.history import Ending, History, Measurement
from explorer.analysis.outcome import RunOutcome, outcome_of
from explorer.spec.run import RunSpec


@dataclass(frozen=True, kw_only=True)
class JobOutcome(RunOutcome):
    """An outcome with all that was measured at the last step, since a sweep keeps no history.

    The new fields have no defaults, so a cached entry that lacks them cannot be read.
    """

    measured: Measurement  # empty if the run ended early
    seconds: float | None = field(compare=False)  # apart, since it is never the same twice

    def as_data(self) -> dict[str, Any]:
        """As the JSON of `train` has it."""
        data = super().as_data()
        return {each.name: data[each.name] for each in fields(RunOutcome)}

    def value(self, measure: str) -> float | None:
        """A measure by its name, or a field such as "parameters"."""
        value: float | None = self.measured.get(measure, vars(self).get(measure))
        return value


@dataclass(frozen=True, eq=False)
class Job(RunSpec):
    """A run with the step at which it stops.

    Its key includes that step, since the outcome that is cached under the key depends on it.
    """

    steps: int = 0

    @classmethod
    def of(cls, spec: RunSpec) -> "Job":
        given = {each.name: getattr(spec, each.name) for each in fields(RunSpec) if each.init}
        job = cls(**given, steps=spec.training.steps)
        vars(job)["unseeded_key"] = spec.unseeded_key
        return job

    @cached_property
    def key(self) -> str:
        return f"{self.unseeded_key}-{self.seed}-{self.steps}"

    def outcome(self, history: History) -> JobOutcome:
        last = {} if history.ended_by(self.steps) else dict(history.measurements[self.steps])
        seconds = last.pop("seconds", None)
        outcome = outcome_of(self, self.steps, history)
        return JobOutcome(**vars(outcome), measured=last, seconds=seconds)

    def failure(self, reason: str) -> JobOutcome:
        return self.outcome(History(self, ending=Ending("failed", 0, reason)))
