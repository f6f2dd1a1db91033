"""`train`: run an experiment without a window, and report how each run turned out."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from explorer.analysis.history import History
from explorer.analysis.measures import format_value
from explorer.analysis.old_task import forgetting_measure
from explorer.analysis.outcome import RunOutcome, Tested
from explorer.analysis.plan import checked
from explorer.analysis.task_report import TaskReport, flaws, report_on, scored_on
from explorer.analysis.trust import NOTICEABLE, held_out_uncertainty_text, uncertainty_text
from explorer.commands.destination import checked_destination, has_contents, needs_force_error
from explorer.commands.flaws import warn_of_flaws
from explorer.commands.terminal import print_json, print_lines, print_table, progress_bar
from explorer.engine.race import RacedRun, race
from explorer.files.data_files import input_file_paths
from explorer.files.disk import refuse_to_overwrite_inputs, same_file
from explorer.files.experiments import errors_prefixed_with
from explorer.files.own_kinds import notes_on_changed_code, with_current_plugins
from explorer.files.recorded_data import with_recorded_data
from explorer.files.recording import (
    SUFFIX,
    Recording,
    check_savable,
    load_recording,
    save_recording,
)
from explorer.files.replacing import describe_lost_runs, describe_lost_writing
from explorer.files.sources import Source, is_recording, open_source
from explorer.lessons.claims import setup_changed
from explorer.processes.signals import signals_held
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants, racing_entrants
from explorer.spec.shortening import shortened
from explorer.spec.task import FromFile, TaskSpec
from explorer.tasks.baselines import baselines, counting_baselines
from explorer.tasks.cutting import NEWLINE
from explorer.tasks.kinds.table import Table
from explorer.tasks.notes import line_numbers_text
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.registry import task_of


def run(
    argument: str,
    training: Mapping[str, Any],
    *,
    chosen: Mapping[str, Any] | None = None,
    workers: int | None = None,
    as_json: bool = False,
    out: Path | None = None,
    force: bool = False,
    retrain: bool = False,
) -> int:
    source = open_source(argument, chosen)
    given = with_recorded_data(source.experiment, None) if retrain else source.experiment
    with errors_prefixed_with(argument):
        experiment = checked(with_training(with_current_plugins(given), **training))
        racing_entrants(experiment)
    out = out and checked_destination(out, [SUFFIX], input_file_paths(experiment))
    earlier = _runs_replaced(out, source, experiment, force=force) if out else []
    if out:
        check_savable(out, experiment)
    if source.histories and not retrain:
        print_lines(notes_on_changed_code(given, experiment), sys.stderr)
    report = report_on(experiment)
    if not as_json:  # before the wait, since a misread file is no use training on
        print_lines(_how_data_was_read(experiment, report))
    # With a recording to save, Ctrl+C only stops the race, and takes effect after the save.
    with ExitStack() as stack:
        signals = stack.enter_context(signals_held()) if out else []
        with progress_bar(experiment.title) as progress:
            raced = race(
                experiment,
                [] if retrain else source.histories,
                workers=workers,
                snapshots=bool(out),
                progress=progress,
                stopped=lambda: bool(signals),
            )
        if out and not all(run.is_over for run in raced):
            _save_unfinished(out, experiment, raced, earlier)
            return 130
        outcomes = [run.outcome for run in raced]
        try:
            if as_json:
                print_json({"runs": [each.as_data() for each in outcomes], "task": asdict(report)})
            else:
                _print_outcomes(experiment, outcomes)
        finally:  # a reader that has gone must not cost the recording, nor a full disk the results
            if out:
                save_recording(out, experiment, [run.history for run in raced])
                print(f"Saved {out}", file=sys.stderr)
    return int(any(outcome.status != "finished" for outcome in outcomes))


def _runs_replaced(
    out: Path, source: Source, experiment: Experiment, *, force: bool
) -> list[History]:
    """Those that the file holds now. Raises `BadInputError` if the new one would lose any."""
    if same_file(out, source.path):
        if not is_recording(source.path):
            refuse_to_overwrite_inputs(out, [source.path])
        lost = describe_lost_runs(Recording(source.experiment, source.histories), experiment)
        if lost and not force:
            raise needs_force_error(out, f"it holds {lost} that the new recording would lack")
        return source.histories
    if not has_contents(out):
        return []
    try:
        old = load_recording(out)
    except BadInputError:
        if force:
            return []
        raise needs_force_error(out, "it is not a recording that this app can read") from None
    lost = describe_lost_runs(old, experiment) or describe_lost_writing(old.experiment, experiment)
    if not (lost or old.histories) and setup_changed(old.experiment, experiment):
        lost = "another experiment"
    if lost and not force:
        raise needs_force_error(out, f"it holds {lost} that the new recording would lack")
    return old.histories


def _save_unfinished(
    out: Path, experiment: Experiment, raced: Sequence[RacedRun], earlier: Sequence[History]
) -> None:
    """The file keeps its own of any run that it had taken further."""
    if not any(run.history.measurements for run in raced):
        print("Stopped before training began, so nothing was saved.", file=sys.stderr)
        return
    new = [run.history for run in raced]
    shortest_first = sorted([*earlier, *new], key=lambda each: max(each.measurements, default=-1))
    furthest = {each.spec.key: each for each in shortest_first}
    save_recording(out, experiment, furthest.values())
    was_further = any(furthest[each.spec.key] is not each for each in new)
    kept = " It keeps the runs that it had taken further." if was_further else ""
    to_go_on = f'attention-explorer train "{out}" --out "{out}"'
    print(f"Stopped. Saved {out} as far as it had got.{kept} To go on: {to_go_on}", file=sys.stderr)


def _first_tokens(tokens: Sequence[str]) -> str:
    shown = " ".join(tokens[:16])
    return f"{shown} …" if len(tokens) > 16 else shown


def _how_data_was_read(experiment: Experiment, report: TaskReport) -> list[str]:
    task = task_of(experiment.task)
    lines = [task.explanation] if isinstance(experiment.task, FromFile) else []
    for row in task.examples.rows[:2] if isinstance(task, Table) and not task.is_recorded else ():
        given, target = _first_tokens(row.input), _first_tokens(row.target)
        lines.append(f"{line_numbers_text([row.line]).capitalize()}: {given} → {target}")
    for pair in task.pairs.training[:2] if isinstance(task, Pairs) else ():
        prompt, answer = (shortened(text, 60).replace("\n", NEWLINE) for text in pair[:2])
        lines.append(f"For example: {prompt} → {answer}")
    beside_the_scores = flaws(experiment)
    return lines + [f"Note: {note}" for note in report.notes if note not in beside_the_scores]


def _print_outcomes(experiment: Experiment, outcomes: Sequence[RunOutcome]) -> None:
    runs = {(x.variant or None, x.model.name): x.runs[0] for x in entrants(experiment)}
    tasks = {place: run.task for place, run in runs.items()}

    def may_forget(outcome: RunOutcome) -> bool:
        return bool(forgetting_measure(runs[outcome.variant, outcome.model]))

    def task_for(outcome: RunOutcome) -> TaskSpec:
        """In the model's own tokens."""
        return tasks[outcome.variant, outcome.model]

    def score(outcome: RunOutcome, measure: str) -> str:
        if (value := getattr(outcome, measure)) is None:
            return ""
        return _share_text(value) + held_out_uncertainty_text(value, task_for(outcome), measure)

    def whole(outcome: RunOutcome) -> str:
        """With one answer for each row, it is the accuracy."""
        task = task_of(task_for(outcome))
        is_text = task.writes and not isinstance(task, Pairs)
        return "" if is_text or task.pooled else score(outcome, "whole")

    columns: dict[str, Callable[[RunOutcome], str]] = {
        "Variant": lambda o: o.variant or (experiment.race_name if experiment.variants else ""),
        "Model": lambda o: o.model,
        "Seed": lambda o: str(o.seed),
        "Status": lambda o: o.status,
        "Steps": lambda o: f"{o.steps:,}",
        "Parameters": lambda o: f"{o.parameters:,}",
        "Reward": lambda o: _number_text(o.reward),
        "Preferred": lambda o: _share_text(o.preferred),
        "Drift": lambda o: _number_text(o.drift),
        "Variety": lambda o: _share_text(o.variety),
        "Loss": lambda o: _number_text(o.loss),
        "Per character": lambda o: _number_text(o.character_loss),
        "Accuracy": lambda o: score(o, "accuracy"),
        "Best guess": lambda o: _share_text(baselines(task_for(o)).best_guess),
        "Scored on": lambda o: scored_on(task_for(o)),
        "Whole": whole,
        "Forced": lambda o: score(o, "forced"),
        "Generated": lambda o: _share_text(o.generated),
        "Final answer": lambda o: score(o, "final"),
        "Old loss": lambda o: _number_text(o.old_loss) if may_forget(o) else "",
        "Old accuracy": lambda o: _share_text(o.old_accuracy) if may_forget(o) else "",
    }
    table = {title: list(map(cell, outcomes)) for title, cell in columns.items()}
    for test in experiment.tests:
        table[f"Test: {test.name}"] = [_tested(o.tests.get(test.name)) for o in outcomes]
    table = {title: cells for title, cells in table.items() if any(cells)}
    print_table(list(table), zip(*table.values(), strict=True), experiment.title)
    if any((outcome.uncertainty or 0) > NOTICEABLE for outcome in outcomes):
        print_lines(["Beside a score: where the true one may lie, since it rests on few rows."])
    waiting = (model.name for model in experiment.models if model.votes == ())
    print_lines(f"{name} has no votes yet, so it is still its start." for name in waiting)
    warn_of_flaws(experiment)
    obstacles = (
        f'{outcome.label} cannot run on "{name}": {tested.cannot_run}.'
        for outcome in outcomes
        for name, tested in outcome.tests.items()
        if tested.cannot_run
    )
    if losses := counting_baselines(experiment.task):
        said = ", ".join(f"{name} {loss:.2f}" for name, loss in losses.items())
        whose = " the race's own" if any(task.start_tokens for task in tasks.values()) else ""
        print_lines([f"The loss from counting{whose} tokens alone: {said}."])
    print_lines([*dict.fromkeys(obstacles), *(o.ending for o in outcomes if o.ending)])


def _number_text(value: float | None) -> str:
    return "" if value is None else format_value(value, share=False)


def _share_text(value: float | None) -> str:
    return "" if value is None else format_value(value, share=True)


def _tested(tested: Tested | None) -> str:
    if tested is None:
        return ""
    if tested.cannot_run:
        return "cannot run"
    return _share_text(tested.accuracy) + uncertainty_text(tested.accuracy, tested.uncertainty)
