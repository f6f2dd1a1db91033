"""Training to the end while the caller waits, from nothing or from a recording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from explorer.engine.batch import Progress, train_all
from explorer.engine.engine import Engine
from explorer.engine.process import worker_count
from explorer.results.history import History
from explorer.results.outcome import Outcome, outcome_of
from explorer.spec.experiment import Experiment
from explorer.spec.run import Entrant, RunSpec, entrants


@dataclass(frozen=True)
class Raced:
    entrant: Entrant
    spec: RunSpec
    history: History  # shared by models that differ only in name

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.spec, self.entrant.steps, self.history, self.entrant.variant)


def race(
    experiment: Experiment,
    recorded: Iterable[History] = (),
    *,
    workers: int | None = None,
    snapshots: bool = False,
    progress: Progress | None = None,
) -> list[Raced]:
    """Every run of a checked experiment, brought to its last step."""
    runs = [(entrant, spec) for entrant in entrants(experiment) for spec in entrant.runs]
    goals = [(spec, entrant.steps) for entrant, spec in runs]
    histories = reach(goals, recorded, workers=workers, snapshots=snapshots, progress=progress)
    return [Raced(*run, history) for run, history in zip(runs, histories, strict=True)]


def reach(
    goals: Sequence[tuple[RunSpec, int]],
    recorded: Iterable[History] = (),
    *,
    workers: int | None = None,
    snapshots: bool = False,
    progress: Progress | None = None,
) -> list[History]:
    """Bring each run to its step. No worker starts for what has been recorded already."""
    known = {history.spec.key: history for history in recorded}
    due = {
        spec.key: spec for spec, step in goals if not known.get(spec.key, History(spec)).has(step)
    }
    if not due:
        return [known[spec.key] for spec, _ in goals]
    threads = max(spec.training.threads for spec in due.values())
    count = min(len(due), workers or max(1, worker_count() // threads))
    with Engine(count, snapshots=snapshots) as engine:
        for history in known.values():
            engine.store.adopt(history)
        return train_all(engine, goals, progress)
