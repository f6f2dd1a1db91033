"""One example's way through the whole network: its tensors, the lens, and the gradient."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.analysis.questions import Flow, FollowExample, Lens
from explorer.layers.context import Context
from explorer.tasks.task import Batch
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.example import forward
from explorer.training.probes.inside import tensors_of


def follow(loaded: LoadedModel, question: FollowExample) -> Flow:
    model, truth = loaded.spec.model, loaded.task.one(np.array(question.example))
    if model.pretrained:
        return _follow_forwards(loaded, question, truth)
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN has no backward pass outside training
        _, tensors = forward(loaded, question.example)
    streams = {name: tensors[f"{name}.output"] for name in model.streams}
    logits = tensors["readout.logits"][0, question.answer]
    # In double precision, because a solved example's loss and a vanishing gradient underflow.
    loss = -logits.cpu().double().log_softmax(0)[wanted_class(truth, question.answer, logits)]
    gradients = torch.autograd.grad(loss, list(streams.values()), materialize_grads=True)
    with torch.no_grad():
        return Flow(
            _chosen(loaded, question, tensors),
            {name: _lens(loaded, truth, streams[name]) for name in model.answering_streams},
            to_numpy(logits.softmax(0)),
            {
                name: np.linalg.norm(to_numpy(gradient[0]).astype(np.float64), axis=1)
                for name, gradient in zip(streams, gradients, strict=True)
            },
        )


@torch.inference_mode()
def _follow_forwards(loaded: LoadedModel, question: FollowExample, truth: Batch) -> Flow:
    """No gradient, and the lens only where it is drawn. It looks for the model's own last word."""
    model, named = loaded.spec.model, [name.rpartition(".") for name, _ in question.tensors]
    lensed = [part for part, _, own in named if own == "output"] or model.milestones
    opened = (f"{part}." for part, _, own in named if own != "output")
    _, tensors = forward(loaded, question.example, ".output", *opened)
    logits = tensors["readout.logits"][0]
    expected = np.where(truth.scored, truth.targets, logits.argmax(dim=-1).numpy())
    truth = Batch(truth.tokens, expected, truth.at)
    return Flow(
        _chosen(loaded, question, tensors),
        {name: _lens(loaded, truth, tensors[f"{name}.output"]) for name in lensed},
        to_numpy(logits[question.answer].softmax(0)),
        {},
    )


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
    found = {}
    for name, head in question.tensors:
        part, _, own = name.rpartition(".")
        tensor = tensors[name][0] if name in tensors else of_layer(part)[own]
        if own == "weights" and part in model.attention_layers:
            tensor = tensor.masked_fill(tensors[f"{part}.logits"][0] == -torch.inf, torch.nan)
        found[name, head] = to_numpy(tensor if head is None else tensor[head])
    return found
