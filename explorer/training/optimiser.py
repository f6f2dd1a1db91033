"""AdamW and SGD on one flat vector that holds all of a network's parameters.

At these sizes a step's time goes into calls, not arithmetic, so one call for all parameters is
much quicker than one for each. It also makes a snapshot a single copy.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from explorer.spec.training import Training
from explorer.training.private_torch import trial

BETAS = (0.9, 0.98)
EPSILON = 1e-8


def flatten(parameters: Sequence[Tensor]) -> Tensor:
    """Make the parameters views of one vector, and return that vector."""
    if not parameters:
        return torch.empty(0)
    flat = torch.cat([parameter.detach().flatten() for parameter in parameters])
    parts = torch.split(flat, [parameter.numel() for parameter in parameters])
    for parameter, part in zip(parameters, parts, strict=True):
        parameter.data = part.view_as(parameter)
    return flat


class Gradient(NamedTuple):
    vector: Tensor  # laid out as `flatten` lays out the weights
    # The indices of the parameters that the loss does not depend on. They have zeros in the vector.
    unused: tuple[int, ...] = ()


def flat_gradient(loss: Tensor, parameters: Sequence[Tensor]) -> Gradient:
    if not loss.requires_grad:
        return _joined([None] * len(parameters), parameters)
    return (_quick_gradient if _has_quick_gradient() else _gradient)(loss, parameters)


def _gradient(loss: Tensor, parameters: Sequence[Tensor]) -> Gradient:
    return _joined(torch.autograd.grad(loss, parameters, allow_unused=True), parameters)


def _joined(pieces: Sequence[Tensor | None], parameters: Sequence[Tensor]) -> Gradient:
    whole = [
        torch.zeros_like(p) if g is None else g for p, g in zip(parameters, pieces, strict=True)
    ]
    unused = tuple(index for index, piece in enumerate(pieces) if piece is None)
    return Gradient(torch.cat([piece.flatten() for piece in whole]), unused)


def _quick_gradient(loss: Tensor, parameters: Sequence[Tensor]) -> Gradient:
    """Without Python's loops over the parameters, which cost a twentieth of a small step."""
    pieces = torch.autograd.Variable._execution_engine.run_backward(
        (loss,), (torch.ones_like(loss),), False, False, tuple(parameters), True, False
    )
    used = [piece for piece in pieces if piece is not None]
    if len(used) < len(pieces):
        return _joined(pieces, parameters)
    return Gradient(torch._C._nn.flatten_dense_tensors(used))


@trial("gradient")
def _has_quick_gradient() -> bool:
    used, unused = (torch.tensor([1.0, 2.0], requires_grad=True) for _ in range(2))
    whole, part = (_quick_gradient((used * used).sum(), x) for x in ([used], [unused, used]))
    return (whole.vector.tolist(), part.vector.tolist()) == ([2, 4], [0, 0, 2, 4])


class Optimiser:
    """As in torch.optim, a step leaves a parameter without a gradient wholly alone.

    It does not decay, its momentum rests, and Adam does not count that step for it.
    """

    def __init__(self, weights: Tensor, training: Training, sizes: Sequence[int] = ()) -> None:
        """`sizes` are those of the parameters in the vector, if it has several."""
        self.weights, self.training, self._sizes = weights, training, sizes or [len(weights)]
        self.averages = weights.new_zeros(2 if training.optimiser == "adamw" else 1, len(weights))
        self.skipped = Counter[int]()  # the steps without a gradient, by the parameter's index
        self._whole = _Stretch(weights, self.averages, training)

    def update(self, gradient: Gradient, rate: float, done: int) -> None:
        """Take the step that follows `done` earlier ones."""
        if not (gradient.unused or self.skipped):
            self._whole.update(gradient.vector, rate, done + 1)
            return
        steps = [done + 1 - self.skipped[index] for index in range(len(self._sizes))]
        for index in gradient.unused:
            steps[index] = 0
            self.skipped[index] += 1
        at = slice(0, 0)
        for step, neighbours in groupby(zip(steps, self._sizes, strict=True), key=lambda x: x[0]):
            at = slice(at.stop, at.stop + sum(size for _, size in neighbours))
            if step:
                stretch = _Stretch(self.weights[at], self.averages[:, at], self.training)
                stretch.update(gradient.vector[at], rate, step)


class _Stretch:
    """Neighbouring weights that have been updated equally often, with their running averages."""

    def __init__(self, weights: Tensor, averages: Tensor, training: Training) -> None:
        self.weights, self.training = weights, training
        self._first, self._second = averages[0], averages[-1]
        self._count = weights.new_zeros(())

    def update(self, gradient: Tensor, rate: float, step: int) -> None:
        if self.training.optimiser == "sgd":
            velocity = self._first.mul_(self.training.momentum).add_(gradient)
            decay = self.training.weight_decay
            self.weights.sub_(velocity.add_(self.weights, alpha=decay), alpha=rate)
        elif _has_fused_adamw():
            self.fused_adamw(gradient, rate, step)
        else:
            self.adamw(gradient, rate, step)

    def adamw(self, gradient: Tensor, rate: float, step: int) -> None:
        """Loshchilov and Hutter (2019)."""
        mean = self._first.lerp_(gradient, 1 - BETAS[0]) / (1 - BETAS[0] ** step)
        square = self._second.lerp_(gradient.square(), 1 - BETAS[1]) / (1 - BETAS[1] ** step)
        self.weights.mul_(1 - rate * self.training.weight_decay)
        self.weights.addcdiv_(mean, square.sqrt() + EPSILON, value=-rate)

    def fused_adamw(self, gradient: Tensor, rate: float, step: int) -> None:
        """The kernel of torch.optim.AdamW(fused=True), whose constructor imports the compiler."""
        torch._fused_adamw_(
            [self.weights],
            [gradient],
            [self._first],
            [self._second],
            [],
            [self._count.fill_(step)],
            lr=rate,
            beta1=BETAS[0],
            beta2=BETAS[1],
            weight_decay=self.training.weight_decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )


@trial("AdamW")
def _has_fused_adamw() -> bool:
    training = Training(weight_decay=0.5)
    fused, plain = (_Stretch(torch.ones(2), torch.zeros(2, 2), training) for _ in range(2))
    for step, gradient in enumerate(torch.tensor([[1.0, -2.0], [3.0, 0.5]]), 1):
        fused.fused_adamw(gradient.clone(), 0.1, step)
        plain.adamw(gradient, 0.1, step)
    return torch.allclose(fused.weights, plain.weights)
