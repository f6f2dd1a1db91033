"""`write`: train one model on a text, unless it is recorded, and print what it writes."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.analysis.outcome import outcome_of
from explorer.analysis.plan import require_models
from explorer.analysis.starts import snapshot_layout
from explorer.analysis.task_report import data_notes
from explorer.analysis.writing import write_question
from explorer.commands.choice import choose_run
from explorer.commands.terminal import print_json, print_lines, progress_bar
from explorer.engine.race import reach
from explorer.files.experiments import errors_prefixed_with
from explorer.spec import fit
from explorer.tasks.language import as_language
from explorer.tasks.registry import task_of


def run(
    argument: str,
    asked: Mapping[str, Any],
    *,
    model: str | None,
    workers: int | None,
    as_json: bool,
) -> int:
    chosen = choose_run(argument, model=model, seed=None, step=None)
    spec, step = chosen.spec, chosen.step
    with errors_prefixed_with(argument):
        task = as_language(task_of(spec.task))
    require_models([spec])
    question = write_question(spec.task, **asked)
    notes = [*data_notes(chosen.experiment), *fit.cautions(spec.model, task.shape)]
    notes += filter(None, [task.note_on(question.prompt)])
    print_lines((f"Note: {note}" for note in notes), sys.stderr)
    weights = np.empty(0, np.float32)
    if snapshot_layout(spec).shapes:  # or else its start's files have them all
        with progress_bar(spec.model.name) as progress:
            (history,) = reach(
                [(spec, step)], chosen.source.histories, workers=workers, progress=progress
            )
        if ending := outcome_of(spec, step, history).ending:
            print_lines([ending], sys.stderr)
            return 1
        weights = history.snapshots[step]

    from explorer.training import probes
    from explorer.training.loaded_model import on_cpu

    samples = probes.answer(on_cpu(spec), step, weights, question)
    if as_json:
        texts, copied = [each.text for each in samples], [bool(each.copied) for each in samples]
        print_json({"samples": texts, "copied": copied})
        return 0
    between = "\n" if task.by_lines else "\n\n* * *\n\n"
    print_lines(between.join(each.text for each in samples).split("\n"))
    if copies := sum(bool(each.copied) for each in samples):
        what = "are lines of" if task.by_lines else "have passages from"
        print_lines([f"Note: {copies} of {len(samples)} {what} the training text."], sys.stderr)
    return 0
