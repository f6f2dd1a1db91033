"""The starts that a recording holds, so that it needs none of the files that they came from."""

from typing import Any

import numpy as np
import safetensors.numpy

from explorer.files.experiments import to_data
from explorer.files.recorded_runs import Stored
from explorer.spec.experiment import Experiment
from explorer.spec.lent import LentNames
from explorer.spec.model import FoundStart, Model, NamedWeights
from explorer.spec.start import Start
from explorer.spec.task import TASKS, FromFile, TaskSpec
from explorer.tasks.texts.prepared import LentTokens


class _Held(Stored):
    model: dict[str, Any] | None = None  # its layers, as an experiment writes them
    text_tokens: LentTokens | None = None
    names: LentNames | None = None
    task: dict[str, Any] | None = None  # a built-in one, as an experiment writes it


def built_in_task(task: TaskSpec) -> TaskSpec | None:
    """The task by its settings alone, if those give the same examples. It holds no user's data."""
    if task.kind not in TASKS.built_in or task.own_model:
        return None
    if isinstance(task, FromFile) and (task.file or task.contents):
        return None
    bare = task.with_own_tokens().model_copy(update={"recorded_data": None})
    digests = {data and data.digest for data in (task.data_as_prepared(), bare.data_as_prepared())}
    return None if len(digests) > 1 or bare.problem() else bare


def file_starts(experiment: Experiment) -> dict[Start, FoundStart]:
    """Each different start that was read from a file, in the order of the models."""
    starts: dict[Start, FoundStart] = {}
    for model in experiment.models:
        if model.start and model.start.file and model.found_start:
            starts.setdefault(model.start, model.found_start)
    return starts


def with_file_starts(experiment: Experiment, starts: dict[Start, FoundStart]) -> Experiment:
    """The inverse of `file_starts`."""
    models = [
        model.but(found_start=starts[model.start]) if model.start in starts else model
        for model in experiment.models
    ]
    return experiment.but(models=models) if starts else experiment


def packed_start(start: FoundStart) -> tuple[bytes, bytes]:
    """As JSON, and its weights as safetensors named "SEED/NAME"."""
    held = _Held(
        model=to_data(start.model),
        text_tokens=start.tokens if isinstance(start.tokens, LentTokens) else None,
        names=start.tokens if isinstance(start.tokens, LentNames) else None,
        task=to_data(start.task),
    )
    tensors = {
        f"{seed}/{name}": tensor.copy()
        for seed, weights in start.weights.items()
        for name, tensor in weights.items()
    }
    return held.model_dump_json().encode(), safetensors.numpy.save(tensors)


def unpacked_start(text: bytes, tensors: bytes) -> FoundStart:
    """Raises what the readers do if it is damaged."""
    held = _Held.model_validate_json(text)
    model = None if held.model is None else Model.model_validate(held.model)
    if model and model.start and not model.start.pretrained:
        raise ValueError("a held start can name only a published model")
    weights: dict[int, NamedWeights] = {}
    for key, tensor in safetensors.numpy.load(tensors).items():
        if tensor.dtype != np.float32:
            raise ValueError(key)
        seed, name = key.split("/", maxsplit=1)
        weights.setdefault(int(seed), {})[name] = tensor
    task = built_in_task(TASKS.read(held.task)) if held.task else None
    return FoundStart(model, weights, held.text_tokens or held.names, task=task)
