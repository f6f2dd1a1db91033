"""AdamW and SGD on one flat vector that holds all of a network's parameters.

At these sizes a step's time goes into calls, not arithmetic, so one call for all parameters is
much quicker than one for each. It also makes a snapshot a single copy.
"""

from collections.abc import Sequence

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


def flat_gradient(loss: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    """The gradient, laid out as `flatten` lays out the weights."""
    return (_quick_gradient if _has_quick_gradient() else _gradient)(loss, parameters)


def _gradient(loss: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    pieces = torch.autograd.grad(loss, parameters, materialize_grads=True)
    return torch.cat([piece.flatten() for piece in pieces])


def _quick_gradient(loss: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    """Without Python's loops over the parameters, which cost a twentieth of a small step."""
    pieces = torch.autograd.Variable._execution_engine.run_backward(
        (loss,), (torch.ones_like(loss),), False, False, tuple(parameters), True, False
    )
    whole = [
        torch.zeros_like(p) if g is None else g for p, g in zip(parameters, pieces, strict=True)
    ]
    flat: Tensor = torch._C._nn.flatten_dense_tensors(whole)
    return flat


@trial("gradient")
def _has_quick_gradient() -> bool:
    used, unused = (torch.tensor([1.0, 2.0], requires_grad=True) for _ in range(2))
    return _quick_gradient((used * used).sum(), [unused, used]).tolist() == [0, 0, 2, 4]


class Optimiser:
    def __init__(self, weights: Tensor, training: Training) -> None:
        self.weights, self.training = weights, training
        self.averages = weights.new_zeros(2 if training.optimiser == "adamw" else 1, len(weights))
        self._first, self._second = self.averages[0], self.averages[-1]
        self._count = weights.new_zeros(())

    def update(self, gradient: Tensor, rate: float, done: int) -> None:
        """Take the step that follows `done` earlier ones."""
        if self.training.optimiser == "sgd":
            velocity = self._first.mul_(self.training.momentum).add_(gradient)
            decay = self.training.weight_decay
            self.weights.sub_(velocity.add_(self.weights, alpha=decay), alpha=rate)
        elif _has_fused_adamw():
            self.fused_adamw(gradient, rate, done + 1)
        else:
            self.adamw(gradient, rate, done + 1)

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
    fused, plain = (Optimiser(torch.ones(2), Training(weight_decay=0.5)) for _ in range(2))
    for step, gradient in enumerate(torch.tensor([[1.0, -2.0], [3.0, 0.5]]), 1):
        fused.fused_adamw(gradient.clone(), 0.1, step)
        plain.adamw(gradient, 0.1, step)
    return torch.allclose(fused.weights, plain.weights)
