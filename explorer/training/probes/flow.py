"""One example's way through the whole network: its tensors, the lens, and the gradient."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.analysis.costs import is_large
from explorer.analysis.history import Floats
from explorer.analysis.questions import Flow, FollowExample, Lens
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
    if task.has_open_end:
        expected = np.where(truth.scored, truth.targets, every_logit.argmax(dim=-1).cpu().numpy())
        truth = Batch(truth.tokens, expected, truth.at)
    drawn = {part for part, _, own in named if own == "output"}
    is_costly = len(model.probed_streams) * every_logit.numel() * model.width > _LENS_BUDGET
    lensed = drawn if drawn and is_costly else drawn | set(model.probed_streams)
    if task.shape.cells:  # the diagram has every cell's answer
        lensed.add(model.streams[-1])
    with torch.no_grad():
        return Flow(
            _chosen(loaded, question, tensors),
            {x: _lens(loaded, truth, streams[x]) for x in model.answering_streams if x in lensed},
            to_numpy(logits.softmax(0)),
            gradients,
        )


def _gradient_norms(
    logits: Tensor, wanted: int, streams: dict[str, Tensor]
) -> dict[str, NDArray[np.float64]]:
    loss = answer_loss(logits, wanted)
    gradients = torch.autograd.grad(loss, list(streams.values()), materialize_grads=True)
    return {name: norms_by_position(each[0]) for name, each in zip(streams, gradients, strict=True)}


def wanted_class(truth: Batch, answer: int, logits: Tensor) -> int:
    """The right one; the model's own choice where that answer is not scored."""
    return int(truth.targets[0, answer] if truth.scored[0, answer] else logits.argmax())


def _lens(loaded: LoadedModel, truth: Batch, stream: Tensor) -> Lens:
    at = None if loaded.spec.model.decoder else loaded.tensor(truth.at)
    probabilities = to_numpy(loaded.network.readout(stream, at, Context())[0].softmax(dim=-1))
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
