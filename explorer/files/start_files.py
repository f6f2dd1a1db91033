"""Reading the weights that a model starts from: a run in a recording, or a safetensors file."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from explorer.analysis.starts import snapshot_layout
from explorer.files.disk import read_bytes
from explorer.files.recorded_starts import built_in_task
from explorer.files.recording import SUFFIX, Recording, load_recording
from explorer.spec import limits
from explorer.spec.fields import did_you_mean
from explorer.spec.lineage import NETWORK_SETTINGS
from explorer.spec.model import FoundStart, Model, NamedWeights
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, RunSpec, entrants
from explorer.spec.start import WEIGHTS_SUFFIX, Start


def read_start(start: Start) -> FoundStart:
    """What the start's file holds. If it cannot be used, the result's `absence` says why."""
    path = Path(start.file)
    try:
        if path.suffix.lower() not in (SUFFIX, WEIGHTS_SUFFIX):
            raise BadInputError(
                f"only a recording ({SUFFIX}) or a {WEIGHTS_SUFFIX} file holds weights. For a "
                "model's folder, write start = { pretrained = … }."
            )
        if not os.path.isfile(path):
            raise BadInputError("there is no such file. Put it back, or change the model's start.")
        if path.suffix.lower() == SUFFIX:
            return _recorded_start(load_recording(path), start)
        if start.model or start.race:
            raise BadInputError("it holds one set of weights. Remove model and race from start.")
        return FoundStart(weights={0: _tensors_in(path)})
    except BadInputError as error:
        return FoundStart(absence=f"it cannot start from {path}: {error.reason}")


def starts_in_file(path: Path) -> list[Start]:
    """One for each model and race of a recording. Reading a start explains any other file."""
    if path.suffix.lower() == SUFFIX:
        with suppress(BadInputError):
            racing = entrants(load_recording(path).experiment)
            return [Start(file=str(path), model=x.model.name, race=x.variant) for x in racing]
    return [Start(file=str(path))]


def _tensors_in(path: Path) -> NamedWeights:
    try:
        tensors = safetensors.numpy.load(read_bytes(path, limits.START_BYTES))
    except SafetensorError:
        raise BadInputError("this is not a safetensors file, or it is damaged.") from None
    except KeyError as number_type:
        raise BadInputError(f"it has tensors of type {number_type}. Save it as float32.") from None
    for name, tensor in tensors.items():
        if not (np.abs(tensor.astype(np.float64)) <= np.finfo(np.float32).max).all():
            raise BadInputError(f'"{name[:80]}" holds numbers that are not finite.')
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def _recorded_start(recording: Recording, start: Start) -> FoundStart:
    """The last weights of each of the model's seeds that has finished."""
    entrant = _named_entrant(recording, start)
    histories = {history.spec.key: history for history in recording.histories}
    layout, weights = snapshot_layout(entrant.runs[0]), {}
    for spec in entrant.runs:
        if spec.key in histories and entrant.steps in histories[spec.key].snapshots:
            weights[spec.seed] = layout.named(histories[spec.key].snapshots[entrant.steps])
    if not weights:
        raise BadInputError(
            f'no run of "{entrant.model.name}" in it has reached its last step, {entrant.steps:,}. '
            "Open it, train to the end, and save it again."
        )
    network, task = _network_of(entrant.runs[0]), entrant.task
    return FoundStart(network, weights, task.tokens_to_lend(), task=built_in_task(task))


def _network_of(run: RunSpec) -> Model:
    """A model that has the run's layers and adapters, and no more."""
    model = run.model
    if model.reads_own_files:
        return _published_origin(run).but(lora=model.lora)
    return Model(**{name: getattr(model, name) for name in NETWORK_SETTINGS}, lora=model.lora)


def _published_origin(run: RunSpec) -> Model:
    """The published model that a run goes back to, named as in a file."""
    model = run.model
    if run.parent:
        return _published_origin(run.parent)
    assert model.start
    assert model.found_start
    if model.start.file and model.found_start.model:
        return model.found_start.model
    return Model(layers=(), start=model.start, found_start=model.found_start)


def _named_entrant(recording: Recording, start: Start) -> Entrant:
    """A recording of one model needs no name."""
    main = recording.experiment.race_name
    by_race: dict[str, dict[str, Entrant]] = {}
    for entrant in entrants(recording.experiment):
        by_race.setdefault(entrant.variant or main, {})[entrant.model.name] = entrant
    race = start.race or main
    if race not in by_race:
        raise BadInputError(f'it has no race "{race}". {did_you_mean(race, by_race)}')
    by_name = by_race[race]
    if not start.model and len(by_name) > 1:
        raise BadInputError(f"it has several models. Name one as model: {', '.join(by_name)}.")
    if start.model and start.model not in by_name:
        hint = did_you_mean(start.model, by_name)
        raise BadInputError(f'it has no model "{start.model}". {hint}')
    return by_name[start.model] if start.model else next(iter(by_name.values()))
