"""Training, from Python."""

import sys
from collections.abc import Mapping
from os import PathLike
from typing import Any

from pydantic import PositiveInt, TypeAdapter, ValidationError

from explorer.analysis.plan import checked
from explorer.analysis.task_report import model_notes
from explorer.api.arguments import flag, plain
from explorer.api.experiments import Experiment, load
from explorer.api.interrupts import hand_back, interrupts_held
from explorer.api.progress import progress_bar
from explorer.api.results import Results
from explorer.commands.terminal import print_lines
from explorer.engine.race import as_far_as_all_got, race
from explorer.files.own_kinds import notes_on_changed_code, with_current_plugins
from explorer.files.plugins import PLUGINS
from explorer.files.recorded_data import with_recorded_data
from explorer.spec import edits
from explorer.spec.problems import BadInputError


def train(
    experiment: Experiment | Results | str | PathLike[str] | Mapping[str, Any],
    *,
    steps: int | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    retrain: bool = False,
    progress: bool = True,
) -> Results:
    """Train every run in worker processes, and wait. Recorded runs go on from where they were.

    With `retrain` they start again, on data that is prepared and split anew. After an interrupt, a
    notebook gets the results so far, and a script a `KeyboardInterrupt` that has them as `results`.
    """
    try:
        workers = TypeAdapter(PositiveInt | None).validate_python(plain(workers))
    except ValidationError:
        message = f"workers must be at least 1, and a whole number, not {workers!r}."
        raise BadInputError(message) from None
    if isinstance(experiment, Results):
        experiment = experiment.experiment
    given = experiment if isinstance(experiment, Experiment) else load(experiment)
    if flag(retrain, "retrain"):
        given = Experiment(with_recorded_data(given._spec, None), (), given._source)
    values = plain({"steps": steps, "seed": seed, "seeds": seeds, "device": device})
    PLUGINS.reload()
    spec = checked(edits.with_training(with_current_plugins(given._spec), **values))
    changed = notes_on_changed_code(given._spec, spec) if given._recorded else []
    print_lines([f"Note: {note}" for note in (*changed, *model_notes(spec))], sys.stderr)
    with interrupts_held() as stopped, progress_bar("Training", progress) as update:
        raced = race(
            spec, given._recorded, workers=workers, snapshots=True, progress=update, stopped=stopped
        )
    endings = ((run.entrant.model.name, run.history.ended_by(run.step)) for run in raced)
    failures = (f"{name} failed. {x.reason}" for name, x in endings if x and x.status == "failed")
    print_lines(dict.fromkeys(failures), sys.stderr)
    if not stopped():
        return Results(spec, raced, given._source)
    results = Results(spec, as_far_as_all_got(raced), given._source)
    message = "Training had just finished when it was interrupted."
    if results.interrupted:
        message = f"{results._interruption()} explorer.train(results) goes on from there."
    hand_back(results, message)
    return results
