"""One step of training on one answer, tried out and taken back."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.costs import is_large
from explorer.analysis.questions import NUDGE, TILE, SteppedTensor, StepResult, TakeStep
from explorer.layers.context import Context
from explorer.spec.training import Training
from explorer.training.added_losses import with_added_losses
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.optimiser import Gradient, Optimiser
from explorer.training.probes.gradient import answer_loss, logits_for_gradients, norms_by_position
from explorer.training.progress import counted

_AT_ONCE = 1_000_000  # weights that are updated together, so that the optimiser's state stays small
_FURTHER_NUDGES = (0.1, 0.2, 0.3, 0.4, 0.5)  # up and down, which show how the loss bends
_FEW_FURTHER_NUDGES = (0.1,)  # where a pass is slow


def take_step(loaded: LoadedModel, step: int, question: TakeStep) -> StepResult:
    """It holds about one more copy of the weights that train: their gradient, then their update."""
    spec, batch = loaded.spec, loaded.task.one(np.array(question.example))
    right = int(batch.targets[0, question.answer])
    temperature = spec.setting_at(step + 1, "output_temperature")
    rate = spec.rate_at(step + 1)
    loaded.freeze()
    parameters = {name: x for name, x in loaded.network.named_parameters() if x.requires_grad}

    @torch.no_grad()
    def logits_now(context: Context | None = None) -> Tensor:
        with loaded.seeded_at(step):  # a user's layer draws the same numbers in every pass
            return loaded.logits(batch, context)[0, question.answer] / temperature

    def whole_loss_now() -> float:
        context = replace(loaded.context(), losses={})
        return float(with_added_losses(answer_loss(logits_now(context), right), context))

    # Forwards, and back. A decoder is given the true earlier answers, as it is in training.
    tensors: dict[str, Tensor] = {}
    context = replace(loaded.context(tensors, ".output"), losses={})
    before = logits_for_gradients(loaded, batch, context)[0, question.answer] / temperature
    loss = answer_loss(before, right)
    whole_loss = with_added_losses(loss, context)
    streams = {name: tensors[f"{name}.output"] for name in spec.model.streams}
    gradients, unused = _gradients(whole_loss, streams | parameters)
    arriving = {name: norms_by_position(gradients.pop(name)[0]) for name in streams}

    # One weight, nudged.
    name = question.tensor if question.tensor in parameters else _steepest_tensor(gradients)
    weights = _as_matrix(parameters[name].detach())
    asked = question.weight if name == question.tensor else None
    chosen = _chosen_weight(_as_matrix(gradients[name]), asked)
    top, left = (index - index % TILE for index in chosen)
    tile = slice(top, top + TILE), slice(left, left + TILE)
    old, gradient = to_numpy(weights[tile]), to_numpy(_as_matrix(gradients[name])[tile])
    further = _FEW_FURTHER_NUDGES if is_large(spec.model, loaded.task.shape) else _FURTHER_NUDGES
    nudged = _nudged_losses(weights[chosen], (NUDGE, *further), whole_loss_now)

    # The update, and the answer afterwards.
    clipped_to = _share_after_clipping(list(gradients.values()), spec.training.clip)
    stepped = {
        own: _stepped(x.detach(), gradients.pop(own), clipped_to, spec.training, rate)
        for own, x in parameters.items()
    }
    stepped |= {own: x.detach() for own, x in parameters.items() if own in unused}  # no decay
    with _replaced(parameters, stepped):
        after = logits_now()
    update = to_numpy(_as_matrix(stepped[name])[tile]) - old
    return StepResult(
        (to_numpy(before.softmax(0)), to_numpy(after.softmax(0))),
        (loss.item(), answer_loss(after, right).item()),
        arriving,
        {own: tuple(x.shape) for own, x in parameters.items()},
        SteppedTensor(name, (top, left), chosen, old, gradient, update, nudged),
        rate,
        temperature,
        clipped_to,
        sum(int(torch.count_nonzero(stepped[own] != x)) for own, x in parameters.items()),
        (whole_loss - loss).item(),
    )


def _gradients(loss: Tensor, tensors: dict[str, Tensor]) -> tuple[dict[str, Tensor], set[str]]:
    """Of each tensor; and the names of those that the loss does not depend on, which get zeros."""
    pieces = torch.autograd.grad(loss, list(tensors.values()), allow_unused=True)
    found = dict(zip(tensors, pieces, strict=True))
    unused = {name for name, piece in found.items() if piece is None}
    return found | {name: torch.zeros_like(tensors[name]) for name in unused}, unused


def _as_matrix(tensor: Tensor) -> Tensor:
    """A vector is one column, and further axes are laid side by side."""
    return tensor.reshape(len(tensor) if tensor.dim() else 1, -1)


def _steepest_tensor(gradients: dict[str, Tensor]) -> str:
    matrices = [name for name, gradient in gradients.items() if gradient.dim() > 1]
    return max(
        matrices or gradients, key=lambda x: float(torch.linalg.vector_norm(gradients[x], math.inf))
    )


def _chosen_weight(gradient: Tensor, asked: tuple[int, int] | None) -> tuple[int, int]:
    rows, columns = gradient.shape
    if asked and 0 <= asked[0] < rows and 0 <= asked[1] < columns:
        return asked
    steepest = gradient.argmax() if gradient.max() > -gradient.min() else gradient.argmin()
    return divmod(int(steepest), columns)


def _nudged_losses(
    weight: Tensor, sizes: Sequence[float], loss_now: Callable[[], float]
) -> dict[float, float]:
    """`weight` is a view of one of the network's numbers."""
    losses, own = {}, weight.clone()
    try:
        for nudge in counted(sorted([*sizes, *(-size for size in sizes)]), "nudge"):
            weight.copy_(own + nudge)
            losses[nudge] = loss_now()
    finally:
        weight.copy_(own)
    return losses


def _share_after_clipping(gradients: Sequence[Tensor], clip: float) -> float:
    norm = math.hypot(*(float(torch.linalg.vector_norm(each)) for each in gradients))
    return clip / norm if 0 < clip < norm else 1.0


def _stepped(
    weights: Tensor, gradient: Tensor, share: float, training: Training, rate: float
) -> Tensor:
    """A copy of the weights, after a new optimiser's first step along a share of the gradient."""
    stepped = weights.flatten().clone()
    pieces = (torch.split(whole, _AT_ONCE) for whole in (stepped, gradient.flatten()))
    for own, slope in zip(*pieces, strict=True):
        Optimiser(own, training).update(Gradient(slope * share), rate, done=0)
    return stepped.view_as(weights)


@contextmanager
def _replaced(parameters: dict[str, torch.nn.Parameter], new: dict[str, Tensor]) -> Iterator[None]:
    """The network computes with other weights meanwhile, and its own are never written to."""
    own = {name: parameter.data for name, parameter in parameters.items()}
    try:
        for name, parameter in parameters.items():
            parameter.data = new[name]
        yield
    finally:
        for name, parameter in parameters.items():
            parameter.data = own[name]
