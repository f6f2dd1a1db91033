"""AdamW and SGD on one flat vector that holds all of a network's parameters.

At these sizes a step's time goes into calls, not arithmetic, so one call for all parameters is
much quicker than one for each. It also makes a snapshot a single copy.
"""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from explorer.spec.training import Training

BETAS = (0.9, 0.98)
EPSILON = 1e-8


def flatten(module: nn.Module) -> Tensor:
    """Make every parameter a view of one vector, and return that vector."""
    parameters = list(module.parameters())
    flat = torch.cat([parameter.detach().flatten() for parameter in parameters])
    for parameter, part in zip(
        parameters, flat.split([p.numel() for p in parameters]), strict=True
    ):
        parameter.data = part.view_as(parameter)
    return flat


class Optimiser:
    def __init__(self, weights: Tensor, training: Training) -> None:
        self.weights, self.training = weights, training
        self.averages = weights.new_zeros(2 if training.optimiser == "adamw" else 1, len(weights))

    def update(self, gradient: Tensor, rate: float, done: int) -> None:
        """Take the step that follows `done` earlier ones."""
        decay = self.training.weight_decay
        if self.training.optimiser == "sgd":
            velocity = self.averages[0].mul_(self.training.momentum).add_(gradient)
            self.weights.sub_(velocity.add_(self.weights, alpha=decay), alpha=rate)
            return
        # The functional form, because constructing torch.optim.AdamW imports the compiler.
        adamw(
            [self.weights],
            [gradient],
            [self.averages[0]],
            [self.averages[1]],
            [],
            [self.weights.new_tensor(done)],
            fused=True,
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=rate,
            weight_decay=decay,
            eps=EPSILON,
            maximize=False,
        )
