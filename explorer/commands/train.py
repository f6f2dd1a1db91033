"""`train`: run an experiment without a window, and report how each run turned out."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from explorer.analysis.measures import format_value
from explorer.analysis.outcome import RunOutcome, Tested
from explorer.analysis.plan import checked
from explorer.commands.destination import writable
from explorer.commands.terminal import print_json, print_lines, print_table, progress_bar
from explorer.engine.race import race
from explorer.files.experiments import naming, table_paths
from explorer.files.recording import SUFFIX, save_recording
from explorer.files.sources import open_source
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment


def run(
    argument: str,
    training: Mapping[str, Any],
    *,
    workers: int | None = None,
    as_json: bool = False,
    out: Path | None = None,
) -> int:
    source = open_source(argument)
    with naming(argument):
        experiment = checked(with_training(source.experiment, **training))
    out = out and writable(out, [SUFFIX], table_paths(experiment))
    with progress_bar(experiment.title) as progress:
        raced = race(
            experiment, source.histories, workers=workers, snapshots=bool(out), progress=progress
        )
    outcomes = [run.outcome for run in raced]
    try:
        if as_json:
            print_json({"runs": [outcome.as_data() for outcome in outcomes]})
        else:
            _print_outcomes(experiment, outcomes)
    finally:  # a reader that has gone must not cost the recording, nor a full disk the results
        if out:
            save_recording(out, experiment, [run.history for run in raced])
            print(f"Saved {out}", file=sys.stderr)
    return int(any(outcome.status != "finished" for outcome in outcomes))


def _print_outcomes(experiment: Experiment, outcomes: Sequence[RunOutcome]) -> None:
    columns: dict[str, Callable[[RunOutcome], str]] = {
        "Variant": lambda o: o.variant or (experiment.race_name if experiment.variants else ""),
        "Model": lambda o: o.model,
        "Seed": lambda o: str(o.seed),
        "Status": lambda o: o.status,
        "Steps": lambda o: f"{o.steps:,}",
        "Parameters": lambda o: f"{o.parameters:,}",
        "Loss": lambda o: "" if o.loss is None else format_value(o.loss, share=False),
        "Accuracy": lambda o: _share(o.accuracy),
        "Whole": lambda o: _share(o.whole),
        "Forced": lambda o: _share(o.forced),
        "Generated": lambda o: _share(o.generated),
    }
    table = {title: list(map(cell, outcomes)) for title, cell in columns.items()}
    for test in experiment.tests:
        table[f"Test: {test.name}"] = [_tested(o.tests.get(test.name)) for o in outcomes]
    table = {title: cells for title, cells in table.items() if any(cells)}
    print_table(list(table), zip(*table.values(), strict=True), experiment.title)
    obstacles = (
        f'{outcome.label} cannot run on "{name}": {tested.cannot_run}.'
        for outcome in outcomes
        for name, tested in outcome.tests.items()
        if tested.cannot_run
    )
    print_lines([*dict.fromkeys(obstacles), *(o.ending for o in outcomes if o.ending)])


def _share(value: float | None) -> str:
    return "" if value is None else format_value(value, share=True)


def _tested(tested: Tested | None) -> str:
    if tested is None:
        return ""
    return "cannot run" if tested.cannot_run else _share(tested.accuracy)
