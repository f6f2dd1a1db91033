"""A user's module under examination: built at one width, and called on inputs of any size."""

import time
from collections.abc import Callable

import torch
from torch import Tensor

from explorer.layers.own import calling
from explorer.plugins.examiner import CALL_TIMEOUT_SECONDS, Request
from explorer.plugins.marks import AddedLoss
from explorer.plugins.running import PluginError, seeded


class Trial:
    """A user's module, ready to be called on test inputs.

    Every call draws the same random numbers unless it is given a seed, and
    first says how long it may take.
    """

    def __init__(self, request: Request, allow: Callable[[float], None], times: int = 1) -> None:
        self.definition, self.width, self._allow = request.definition, times * request.width, allow
        allow(CALL_TIMEOUT_SECONDS + self.width**2 / 1e6)
        with seeded(0):
            self.module = calling.make_module(self.definition, self.width, request.settings)
        self.losses: list[AddedLoss] = []  # that the last call added
        self.seconds = 0.0  # that the last call took
        self.masked = calling.takes_mask(self.module)

    def input(self, rows: int, length: int, seed: int = 1) -> Tensor:
        """A random input of this size, which is the same for the same seed."""
        return torch.randn(rows, length, self.width, generator=torch.Generator().manual_seed(seed))

    def mask(self, x: Tensor, padding: int = 0) -> Tensor | None:
        """The mask for x, whose last positions may be padding; None unless the module takes one."""
        real = torch.arange(x.shape[1]) < x.shape[1] - padding
        return real.repeat(len(x), 1) if self.masked else None

    def __call__(
        self, x: Tensor, shown: dict[str, Tensor] | None = None, *, seed: int = 0, padding: int = 0
    ) -> Tensor:
        self._allow(CALL_TIMEOUT_SECONDS + x.numel() * (self.width + x.shape[1]) / 2e8)
        mask, self.losses = self.mask(x, padding), []
        with seeded(seed):
            started = time.perf_counter()
            y = calling.call_module(self.definition, self.module, x, mask, shown, self.losses)
        self.seconds = time.perf_counter() - started
        return y

    def runs_on(self, x: Tensor, shown: dict[str, Tensor] | None = None) -> bool:
        """Whether the module takes this input without an error."""
        try:
            self(x, shown)
        except PluginError:
            return False
        return True

    def add_noise_to_weights(self) -> None:
        """Add noise to the weights, since a gate that starts at zero hides what a layer does."""
        random = torch.Generator().manual_seed(2)
        for parameter in self.module.parameters():
            parameter.data += 0.1 * torch.randn(parameter.shape, generator=random)
