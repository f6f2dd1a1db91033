"""How much of an answer's gradient reaches each input."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from explorer.analysis.history import Floats
from explorer.analysis.questions import InputGradient
from explorer.layers.context import Context
from explorer.spec.layers import steps_apart
from explorer.tasks.data import held_out
from explorer.tasks.task import PAD, Batch, Ints
from explorer.training.loaded_model import LoadedModel

_ROWS = 32


def last_answers(batch: Batch) -> Ints:
    indices: Ints = batch.targets.shape[1] - 1 - batch.scored[:, ::-1].argmax(axis=1)
    return indices


def answer_loss(logits: Tensor, right: int) -> Tensor:
    """−ln p(right), written so that a solved example's tiny loss is not rounded to zero."""
    logits = logits.cpu().double()
    others = torch.cat([logits[:right], logits[right + 1 :]])
    return functional.softplus(others.logsumexp(0) - logits[right])


def _with_gradient(stream: Tensor) -> Tensor:
    return stream if stream.requires_grad else stream.detach().requires_grad_()


def norms_by_position(gradient: Tensor) -> NDArray[np.float64]:
    """In double precision, because the squares of a vanishing gradient underflow."""
    norms: NDArray[np.float64] = np.linalg.norm(gradient.cpu().double().numpy(), axis=-1)
    return norms


def logits_for_gradients(loaded: LoadedModel, batch: Batch, context: Context) -> Tensor:
    """Every stream of this pass has a gradient, even where all weights before it are frozen."""
    for embedding in ("embedding", "decoder_embedding"):
        context.replacements[f"{embedding}.output"] = _with_gradient
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN has no backward pass outside training
        return loaded.logits(batch, context)


def input_gradient(loaded: LoadedModel, batch: Batch) -> Tensor:
    """(rows, length, width): the gradient of each row's last answer's loss at the embedding."""
    tensors: dict[str, Tensor] = {}
    chosen = np.arange(len(batch)), last_answers(batch)
    logits = logits_for_gradients(loaded, batch, loaded.context(tensors, "embedding.output"))
    targets = loaded.tensor(batch.targets[chosen])
    loss = functional.cross_entropy(logits[chosen], targets, reduction="sum")
    return torch.autograd.grad(loss, tensors["embedding.output"])[0]


def by_distance(loaded: LoadedModel, question: InputGradient) -> Floats:
    batch = next(loaded.chunks(held_out(loaded.spec.task)[:_ROWS]))
    norms = norms_by_position(input_gradient(loaded, batch))
    at = batch.at[np.arange(len(batch)), last_answers(batch)]
    if grid := loaded.task.shape.grid:  # in rows or columns, whichever is more
        apart = steps_apart(grid)[np.maximum(at - grid.first, 0)]
        return _mean_by_distance(apart.ravel(), norms[:, grid.first :].ravel())
    real = batch.tokens[:, :, 0] != PAD
    at = np.minimum(at, real.sum(axis=1) - 1)  # a sequence is written from the input's end
    distances = abs(at[:, None] - np.arange(norms.shape[1]))[real]
    return _mean_by_distance(distances, norms[real])


def _mean_by_distance(distances: Ints, norms: NDArray[np.float64]) -> Floats:
    return (np.bincount(distances, norms) / np.bincount(distances)).astype(np.float32)
