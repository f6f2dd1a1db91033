"""One example's way through the whole network: its tensors, the lens, and the gradient."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.analysis.costs import is_large
from explorer.analysis.history import Floats
from explorer.analysis.questions import Flow, FollowExample, Lens
from explorer.analysis.whole_questions import LensLogits, lensed_streams
from explorer.layers.context import Context
from explorer.tasks.task import Batch
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.example import forward
from explorer.training.probes.gradient import answer_loss, norms_by_position
from explorer.training.probes.inside import tensors_of

_LENS_BUDGET = 10**9  # multiply-adds. Past it, the diagram gets the lens only where it draws it.


def follow(loaded: LoadedModel, question: FollowExample) -> Flow:
    spec, task = loaded.spec, loaded.task
    model, truth = spec.model, task.one(np.array(question.example))
    named = [name.rpartition(".") for name, _ in question.tensors]
    opened = {f"{part}." for part, _, own in named if own != "output"}
    # The way back takes twice as long, which a large model that never trains is not worth.
    goes_back = spec.training.steps > 0 or not is_large(model, task.shape)
    _, tensors = forward(loaded, question.example, ".output", *opened, for_gradients=goes_back)
    streams = {name: tensors[f"{name}.output"] for name in model.streams}
    every_logit = tensors["readout.logits"][0]
    logits = every_logit[question.answer]
    wanted = wanted_class(truth, question.answer, logits)
    gradients = _gradient_norms(logits, wanted, streams) if goes_back else {}
    truth = _with_open_end_filled(loaded, truth, every_logit)
    drawn = {part for part, _, own in named if own == "output"}
    is_costly = len(model.probed_streams) * every_logit.numel() * model.width > _LENS_BUDGET
    lensed = drawn if drawn and is_costly else drawn | set(model.probed_streams)
    if task.shape.cells:  # the diagram has every cell's answer
        lensed.add(model.streams[-1])
    with torch.no_grad():
        lenses = {
            name: _lens(_read_out(loaded, truth, streams[name]), truth)
            for name in model.answering_streams
            if name in lensed
        }
        pictures = _chosen(loaded, question, tensors)
        return Flow(pictures, lenses, to_numpy(logits.softmax(0)), gradients)


@torch.inference_mode()
def lens_logits(loaded: LoadedModel, question: LensLogits) -> tuple[Floats, Flow]:
    _, tensors = forward(loaded, question.example, ".output")
    final, names = tensors["readout.logits"][0], lensed_streams(loaded.spec.model)
    truth = _with_open_end_filled(loaded, loaded.task.one(np.array(question.example)), final)
    logits, lenses = np.empty((len(names), *final.shape), dtype=np.float32), {}
    for row, name in enumerate(names):
        read = _read_out(loaded, truth, tensors[f"{name}.output"])
        logits[row], lenses[name] = to_numpy(read), _lens(read, truth)
    return logits, Flow({}, lenses, to_numpy(final[-1].softmax(0)), {})


def _with_open_end_filled(loaded: LoadedModel, truth: Batch, logits: Tensor) -> Batch:
    """Where nothing is known to come next, the model's own final answer counts as right."""
    if not loaded.task.has_open_end:
        return truth
    expected = np.where(truth.scored, truth.targets, logits.argmax(dim=-1).cpu().numpy())
    return Batch(truth.tokens, expected, truth.at)


def _gradient_norms(
    logits: Tensor, wanted: int, streams: dict[str, Tensor]
) -> dict[str, NDArray[np.float64]]:
    loss = answer_loss(logits, wanted)
    gradients = torch.autograd.grad(loss, list(streams.values()), materialize_grads=True)
    return {name: norms_by_position(each[0]) for name, each in zip(streams, gradients, strict=True)}


def wanted_class(truth: Batch, answer: int, logits: Tensor) -> int:
    """The right one; the model's own choice where that answer is not scored."""
    return int(truth.targets[0, answer] if truth.scored[0, answer] else logits.argmax())


def _read_out(loaded: LoadedModel, truth: Batch, stream: Tensor) -> Tensor:
    """(answers, classes) of logits, as if the model ended with this stream."""
    at = None if loaded.spec.model.decoder else loaded.tensor(truth.at)
    logits: Tensor = loaded.network.readout(stream, at, Context())[0]
    return logits


def _lens(logits: Tensor, truth: Batch) -> Lens:
    probabilities = to_numpy(logits.softmax(dim=-1))
    right = probabilities[np.arange(len(probabilities)), truth.targets[0]]
    right[~truth.scored[0]] = np.nan
    return Lens(probabilities.argmax(axis=1), probabilities.max(axis=1), right)


def _chosen(
    loaded: LoadedModel, question: FollowExample, tensors: dict[str, Tensor]
) -> dict[tuple[str, int | None], Floats]:
    model = loaded.spec.model
    of_layer = cache(lambda part: tensors_of(loaded, part, tensors))
    pictures = {}
    for name, head in question.tensors:
        part, _, own = name.rpartition(".")
        tensor = tensors[name][0] if name in tensors else of_layer(part)[own]
        if own == "weights" and part in model.attention_layers:
            tensor = tensor.masked_fill(tensors[f"{part}.logits"][0] == -torch.inf, torch.nan)
        pictures[name, head] = to_numpy(tensor if head is None else tensor[head])
    return pictures
