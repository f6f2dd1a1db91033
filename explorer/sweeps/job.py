"""One run of a sweep."""

from dataclasses import dataclass, fields
from functools import cached_property

from explorer.analysis.history import Ending, History
from explorer.analysis.outcome import RunOutcome, outcome_of
from explorer.spec.run import RunSpec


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

    def outcome(self, history: History) -> RunOutcome:
        return outcome_of(self, self.steps, history)

    def failure(self, reason: str) -> RunOutcome:
        return self.outcome(History(self, ending=Ending("failed", 0, reason)))
