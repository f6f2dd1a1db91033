"""`export`, for what needs no drawing: the measurements, or a model as a script."""

import sys
from pathlib import Path

from explorer.commands.choice import choose, model_index
from explorer.commands.destination import DATA_SUFFIXES, writable
from explorer.commands.terminal import print_lines, progress_bar
from explorer.engine.race import race
from explorer.export.table import csv_bytes, measurements_csv
from explorer.files.disk import write_atomically
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError

__all__ = ["DATA_SUFFIXES", "run"]


def run(
    argument: str,
    to: Path,
    *,
    model: str | None = None,
    seed: int | None = None,
    step: int | None = None,
    workers: int | None = None,
) -> int:
    choice = choose(argument, model=model, seed=seed, step=step)
    to = writable(to, DATA_SUFFIXES, choice.source.files)
    if choice.spec.model.pretrained:
        raise BadInputError(
            f"{choice.spec.model.name} is pretrained, so it has no training to export. "
            "Export a figure, or use explorer.pretrained in Python."
        )
    endings: list[str] = []
    if to.suffix.lower() == ".py":
        from explorer.export.script import script_of

        data = script_of(choice.spec, choice.step).encode()
        what = f"the model {choice.spec.model.name!r}"
    else:
        seeds = None if seed is None else 1
        experiment = with_training(choice.experiment, seed=seed, seeds=seeds)
        if model is not None:
            experiment = experiment.but(models=[experiment.models[model_index(experiment, model)]])
        with progress_bar(experiment.title) as progress:
            raced = race(
                experiment, choice.source.histories, until=step, workers=workers, progress=progress
            )
        data = csv_bytes(measurements_csv(experiment, [r.history for r in raced], step))
        what = "the measurements"
        endings = [ending for r in raced if (ending := r.outcome.ending)]
    write_atomically(to, data)
    print_lines([*endings, f"Saved {what} as {to}"], sys.stderr)
    return int(bool(endings))
