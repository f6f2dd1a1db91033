"""`export`, for what needs no drawing: the measurements, the summary, or a model."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from explorer.analysis.outcome import outcome_of
from explorer.analysis.plan import published_models, require_models
from explorer.commands.choice import ChosenRun, choose_run
from explorer.commands.destination import (
    DATA_SUFFIXES,
    FOREIGN_FILE_REASON,
    checked_destination,
    existing_contents,
    has_contents,
    needs_force_error,
    refuse_to_lose_summary,
    refuse_to_overwrite_edited,
)
from explorer.commands.flaws import warn_of_flaws
from explorer.commands.terminal import print_lines, progress_bar
from explorer.engine.race import race, reach, start_of
from explorer.export.published import Form, check_destination, export_model
from explorer.export.summary.formats import FORMATS, is_unedited_summary, summary_file
from explorer.export.summary.rows import rows_of
from explorer.export.summary.table import summarise
from explorer.export.table import (
    RunName,
    csv_bytes,
    exported_runs,
    measurements_csv,
    runs_to_export,
)
from explorer.files.disk import write_atomically
from explorer.files.replacing import describe_runs
from explorer.processes.signals import signals_held
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError
from explorer.spec.run import racing_entrants

__all__ = ["DATA_SUFFIXES", "export_tuned", "run"]


def run(
    argument: str,
    to: Path,
    *,
    model: str | None = None,
    seed: int | None = None,
    step: int | None = None,
    workers: int | None = None,
    summary: bool = False,
    force: bool = False,
) -> int:
    choice = choose_run(argument, model=model, seed=seed, step=step)
    to = checked_destination(to, FORMATS if summary else DATA_SUFFIXES, choice.source.files)
    suffix = to.suffix.lower()
    if choice.spec.task.own_model:
        raise BadInputError(
            f"{choice.spec.model.name} is pretrained, so it has no training to export. "
            "Export a figure, or use explorer.pretrained in Python."
        )
    if suffix == ".py":
        return _export_script(choice, to, force=force)
    experiment = with_training(choice.experiment, seed=seed, seeds=None if seed is None else 1)
    only = None if model is None else choice.spec.model.name
    is_summary = summary or suffix != ".csv"
    if is_summary and not force:
        coming = [x for x in racing_entrants(experiment) if only in (None, x.model.name)]
        refuse_to_lose_summary(to, coming)
    elif not force:
        _refuse_to_lose_measurements(to, runs_to_export(experiment, only))
    with signals_held() as signals:  # Ctrl+C only stops the race, and takes effect after the save
        with progress_bar(experiment.title) as progress:
            raced = race(
                experiment,
                choice.source.histories,
                model=only,
                until=step,
                workers=workers,
                progress=progress,
                stopped=lambda: bool(signals),
            )
        is_over = all(run.is_over for run in raced)
        if not is_summary:
            data = csv_bytes(measurements_csv(experiment, [r.history for r in raced], step, only))
        elif is_over:
            rows = rows_of((run.entrant, run.outcome) for run in raced)
            data = summary_file(summarise(experiment, rows), suffix)
        else:
            data = b""
        if not is_over:
            _save_unfinished(to, data)
            return 130
        write_atomically(to, data)
    endings = [ending for r in raced if (ending := r.outcome.ending)]
    warn_of_flaws(experiment, sys.stderr)
    what = "summary" if is_summary else "measurements"
    print_lines([*endings, f"Saved the {what} as {to}"], sys.stderr)
    return int(bool(endings))


def export_tuned(
    argument: str,
    to: Path,
    form: Form,
    *,
    model: str | None,
    seed: int | None,
    step: int | None,
    workers: int | None,
    force: bool,
) -> int:
    """A tuned published model as a folder. It is trained first, unless it is recorded."""
    choice = choose_run(argument, model=model, seed=seed, step=step, prefers_tuned=True)
    spec, to = choice.spec, Path(os.path.expanduser(to))
    require_models([spec])
    others = published_models(choice.source.experiment)
    check_destination(spec, form, to, force=force, others=others)
    with progress_bar(spec.model.name) as progress:
        goal = spec, choice.step
        (history,) = reach([goal], choice.source.histories, workers=workers, progress=progress)
    if ending := outcome_of(spec, choice.step, history).ending:
        print_lines([ending], sys.stderr)
        return 1
    export_model(spec, history.snapshots[choice.step], form, to, force=force)
    what = "an adapter" if form == "adapter" else "a merged model"
    print_lines([f"Saved {spec.model.name!r} as {what} in {to}"], sys.stderr)
    return 0


def _export_script(choice: ChosenRun, to: Path, *, force: bool) -> int:
    if not force:
        refuse_to_overwrite_edited(to)
    from explorer.export.script import script_of

    start = start_of(choice.spec, choice.source.histories)
    write_atomically(to, script_of(choice.spec, choice.step, start).encode())
    print_lines([f"Saved the model {choice.spec.model.name!r} as {to}"], sys.stderr)
    return 0


def _refuse_to_lose_measurements(to: Path, coming: Mapping[RunName, int]) -> None:
    """Refuse to replace any table but an unedited one of runs that are exported again."""
    if not (present := existing_contents(to)):
        return
    if is_unedited_summary(present, ".csv"):
        raise needs_force_error(to, "it holds a summary, which only --summary writes")
    if (runs := exported_runs(present)) is None:
        raise needs_force_error(to, FOREIGN_FILE_REASON)
    lost = [(name[1], name[2], step) for name, step in runs.items() if coming.get(name, -1) < step]
    if lost:
        raise needs_force_error(to, f"it holds {describe_runs(lost)} that the new table would lack")


def _save_unfinished(to: Path, data: bytes) -> None:
    """An earlier table gives way only to a whole one."""
    if has_contents(to) or not exported_runs(data):
        print_lines(["Stopped. Nothing was saved."], sys.stderr)
    else:
        write_atomically(to, data)
        print_lines([f"Stopped. Saved the measurements so far as {to}"], sys.stderr)
