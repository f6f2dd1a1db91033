"""AdamW and SGD on one flat vector that holds all of a network's parameters.

At these sizes a step's time goes into calls, not arithmetic, so one call for all parameters is
much quicker than one for each. It also makes a snapshot a single copy.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from explorer.spec.training import Training

BETAS = (0.9, 0.98)
EPSILON = 1e-8


def flatten(module: nn.Module) -> Tensor:
    """Make every parameter a view of one vector, and return that vector."""
    parameters = list(module.parameters())
    flat = torch.cat([parameter.detach().flatten() for parameter in parameters])
    parts = torch.split(flat, [parameter.numel() for parameter in parameters])
    for parameter, part in zip(parameters, parts, strict=True):
        parameter.data = part.view_as(parameter)
    return flat


def flat_gradient(loss: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    """The gradient, laid out as `flatten` lays out the weights.

    This is `torch.autograd.grad` and `torch.cat`, without their Python loops over the parameters,
    which cost a twentieth of a small model's step.
    """
    pieces = torch.autograd.Variable._execution_engine.run_backward(
        (loss,), (torch.ones_like(loss),), False, False, tuple(parameters), True, False
    )
    whole = [
        torch.zeros_like(p) if g is None else g for p, g in zip(parameters, pieces, strict=True)
    ]
    flat: Tensor = torch._C._nn.flatten_dense_tensors(whole)
    return flat


class Optimiser:
    def __init__(self, weights: Tensor, training: Training) -> None:
        self.weights, self.training = weights, training
        self.averages = weights.new_zeros(2 if training.optimiser == "adamw" else 1, len(weights))
        self._first, self._second = self.averages[0], self.averages[-1]
        self._count = weights.new_zeros(())

    def update(self, gradient: Tensor, rate: float, done: int) -> None:
        """Take the step that follows `done` earlier ones."""
        decay = self.training.weight_decay
        if self.training.optimiser == "sgd":
            velocity = self._first.mul_(self.training.momentum).add_(gradient)
            self.weights.sub_(velocity.add_(self.weights, alpha=decay), alpha=rate)
            return
        # The kernel of torch.optim.AdamW(fused=True), whose constructor imports the compiler.
        torch._fused_adamw_(
            [self.weights],
            [gradient],
            [self._first],
            [self._second],
            [],
            [self._count.fill_(done + 1)],
            lr=rate,
            beta1=BETAS[0],
            beta2=BETAS[1],
            weight_decay=decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )
