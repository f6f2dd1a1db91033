"""Training to the end while the caller waits, from nothing or from a recording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from explorer.analysis.history import Floats, History
from explorer.analysis.outcome import RunOutcome, interrupted_outcome, outcome_of
from explorer.analysis.plan import require_models
from explorer.engine.batch import Progress, Stopped, train_all
from explorer.engine.engine import Engine
from explorer.processes.worker_process import worker_count
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, RunSpec, racing_entrants


@dataclass(frozen=True)
class RacedRun:
    entrant: Entrant
    spec: RunSpec
    step: int
    history: History  # shared by models that differ only in name or in steps
    interrupted: bool = False  # then `step` is as far as it is reported, and not its last

    @property
    def is_over(self) -> bool:
        """False if the race was stopped first. It then has no outcome."""
        return self.history.has(self.step)

    @property
    def outcome(self) -> RunOutcome:
        find = interrupted_outcome if self.interrupted else outcome_of
        return find(self.spec, self.step, self.history, self.entrant.variant)


def race(
    experiment: Experiment,
    recorded: Iterable[History] = (),
    *,
    model: str | None = None,
    until: int | None = None,
    workers: int | None = None,
    snapshots: bool = False,
    progress: Progress | None = None,
    stopped: Stopped = lambda: False,
) -> list[RacedRun]:
    """Every run of a checked experiment, brought to its last step but not past `until`.

    With the name of a `model`, only that one's runs.
    """
    runs = [
        (each, spec, each.step_when_race_is_at(until))
        for each in racing_entrants(experiment)
        for spec in each.runs
        if model in (None, each.model.name)
    ]
    goals = [(spec, step) for _, spec, step in runs]
    histories = reach(
        goals, recorded, workers=workers, snapshots=snapshots, progress=progress, stopped=stopped
    )
    return [RacedRun(*run, history) for run, history in zip(runs, histories, strict=True)]


def as_far_as_all_got(raced: Sequence[RacedRun]) -> list[RacedRun]:
    """The runs of a stopped race at the last step that they share, so that they compare fairly.

    A finished model that another starts from stays finished, and one that has not begun holds
    no other back. The histories keep all that they have.
    """
    parents = {parent.key for run in raced for parent, _ in run.spec.ancestors}
    histories = {run.spec.key: run.history for run in raced}

    def all_seeds_have(run: RacedRun, step: int) -> bool:
        return all(histories[spec.key].has(step) for spec in run.entrant.runs)

    def is_settled(run: RacedRun) -> bool:
        is_parent = any(spec.key in parents for spec in run.entrant.runs)
        return is_parent and all_seeds_have(run, run.step)

    racing = [run for run in raced if all_seeds_have(run, 0) and not is_settled(run)]
    steps = sorted({step for run in racing for step in run.history.snapshots}, reverse=True)
    shared = next((s for s in steps if all(r.history.has(min(s, r.step)) for r in racing)), 0)

    def cut(run: RacedRun) -> RacedRun:
        step = min(shared, run.step) if all_seeds_have(run, 0) else 0
        if is_settled(run) or run.history.ended_by(step) or (step == run.step and run.is_over):
            return run
        return replace(run, step=step, interrupted=True)

    return list(map(cut, raced))


def reach(
    goals: Sequence[tuple[RunSpec, int]],
    recorded: Iterable[History] = (),
    *,
    workers: int | None = None,
    snapshots: bool = False,
    progress: Progress | None = None,
    stopped: Stopped = lambda: False,
) -> list[History]:
    """Bring each run to its step. No worker starts for what has been recorded already.

    The recorded runs stay as they are, and one that had failed gets another try. Raises
    `BadInputError` if a run needs a published model that is not on this machine.
    """
    known = {history.spec.key: history.copy() for history in recorded}
    for history in known.values():
        history.retry()
    due = {
        spec.key: spec for spec, step in goals if not known.get(spec.key, History(spec)).has(step)
    }
    if not due:
        return [known[spec.key] for spec, _ in goals]
    require_models(due.values())
    threads = max(spec.training.threads for spec in due.values())
    count = min(len(due), workers or max(1, worker_count() // threads))
    with Engine(count, snapshots=snapshots) as engine:
        engine.adopt(known.values())
        return train_all(engine, goals, progress, stopped)


def start_of(spec: RunSpec, recorded: Iterable[History] = ()) -> Floats | None:
    """The weights at step 0 of a model with a start. What it starts from may have to train."""
    if not spec.model.start or spec.model.reads_own_files:
        return None
    [history] = reach([(spec, 0)], recorded)
    if 0 not in history.snapshots:
        assert history.ending
        raise BadInputError(f"{spec.model.name} has no first weights. {history.ending.reason}")
    return history.snapshots[0]
