"""How a run turned out, in the few figures that tables and JSON report."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from explorer.analysis import trust
from explorer.analysis.history import Ending, History
from explorer.analysis.measures import TEST, TEST_NEW
from explorer.analysis.plan import cannot_test
from explorer.spec import fit, size
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.spec.weights import trainable_count
from explorer.tasks.registry import task_of

SOLVED = 0.99  # the held-out accuracy at which a task counts as solved
Status = Literal["finished", "diverged", "failed", "interrupted"]


@dataclass(frozen=True)
class Tested:
    """One test set. A model that cannot run on it has a reason instead of an accuracy."""

    accuracy: float | None
    new_positions: float | None  # accuracy past the trained length
    cannot_run: str | None
    uncertainty: float | None


@dataclass(frozen=True)
class RunOutcome:
    """The fields are those of the command line's JSON. None stands for "does not apply"."""

    model: str
    variant: str | None
    seed: int
    status: Status
    steps: int  # the last step, or the one at which the run ended early
    parameters: int
    loss: float | None
    accuracy: float | None
    whole: float | None
    forced: float | None
    generated: float | None
    steps_to_solve: int | None
    tests: dict[str, Tested]
    reason: str | None
    final: float | None
    uncertainty: float | None  # of the accuracy
    flaw: str | None  # why its scores mislead
    trainable: int  # how many of the parameters train
    character_loss: float | None  # on a text: what compares models with different tokens
    reward: float | None = None
    preferred: float | None = None
    drift: float | None = None
    variety: float | None = None
    old_loss: float | None = None  # on the task that its start was trained on
    old_accuracy: float | None = None

    @property
    def label(self) -> str:
        return self.model + (f" ({self.variant})" if self.variant else "")

    @property
    def ending(self) -> str:
        """Why the run ended early, in words; empty if it did not."""
        what = f"{self.status} at step {self.steps:,}"
        return f"{self.label}, seed {self.seed}, {what}. {self.reason}" if self.reason else ""

    def as_data(self) -> dict[str, Any]:
        return asdict(self)


def outcome_of(spec: RunSpec, steps: int, history: History, variant: str = "") -> RunOutcome:
    """Of a run that has reached its last step, or ended before it."""
    ending = history.ended_by(steps)
    last = {} if ending else history.measurements[steps]

    def uncertain_by(name: str, tested: TaskSpec | None = None) -> float | None:
        return trust.uncertainty(last[name], spec.task, tested) if name in last else None

    tests = {
        name: Tested(
            last.get(TEST + name),
            last.get(TEST_NEW + name),
            cannot_test(spec.model, spec.task, tested) or None,
            uncertain_by(TEST + name, tested),
        )
        for name, tested in spec.tests
    }
    return RunOutcome(
        model=spec.model.name,
        variant=variant or None,
        seed=spec.seed,
        status=ending.status if ending else "finished",
        steps=ending.step if ending else steps,
        parameters=size.total(spec.model, task_of(spec.task).shape).parameters,
        trainable=trainable_count(spec.model, task_of(spec.task).shape),
        loss=last.get("loss"),
        accuracy=last.get("accuracy"),
        whole=last.get("whole"),
        forced=last.get("forced"),
        generated=last.get("generated"),
        steps_to_solve=None if ending else steps_to_solve(history, steps),
        tests=tests,
        reason=ending.reason if ending else None,
        final=last.get("final"),
        uncertainty=uncertain_by("accuracy"),
        flaw=trust.flaw_of(spec) or None,
        character_loss=last.get("character_loss"),
        reward=last.get("reward"),
        preferred=last.get("preferred"),
        drift=last.get("drift"),
        variety=last.get("variety"),
        old_loss=last.get("old_loss"),
        old_accuracy=last.get("old_accuracy"),
    )


def interrupted_outcome(spec: RunSpec, step: int, history: History, variant: str) -> RunOutcome:
    """Of a run that was stopped: with its scores at this step, or none if it had not begun."""
    if step not in history.snapshots:
        history = History(spec, ending=Ending("failed", step, "It had not begun."))
    return replace(outcome_of(spec, step, history, variant), status="interrupted")


def accuracy_measure_for(spec: RunSpec) -> Literal["accuracy", "generated"]:
    """A model that can see the token that it should predict is judged by what it generates."""
    return "generated" if fit.sees_next_token(spec.model, task_of(spec.task).shape) else "accuracy"


def steps_to_solve(history: History, last: int) -> int | None:
    """The first stop at which the task was solved."""
    name = accuracy_measure_for(history.spec)
    solved = (
        step for step, measures in history.reported(last).items() if measures.get(name, 0) >= SOLVED
    )
    return min(solved, default=None)
