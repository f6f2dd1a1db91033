"""A user's module under examination: built at one width, and called on inputs of any size."""

import time
from collections.abc import Callable

import torch
from torch import Tensor

from explorer.layers.own import calling
from explorer.plugins.examiner import CALL_TIMEOUT_SECONDS, Request
from explorer.plugins.running import PluginError, seeded


class Trial:
    """A user's module, ready to be called on test inputs.

    Every call draws the same random numbers, and first says how long it may take.
    """

    def __init__(self, request: Request, allow: Callable[[float], None], times: int = 1) -> None:
        self.definition, self.width, self._allow = request.definition, times * request.width, allow
        allow(CALL_TIMEOUT_SECONDS + self.width**2 / 1e6)
        torch.manual_seed(0)
        self.module = calling.make_module(self.definition, self.width, request.settings)
        self.seconds = 0.0  # that the last call took
        self.masked = calling.takes_mask(self.module)

    def input(self, rows: int, length: int, seed: int = 1) -> Tensor:
        """A random input of this size, which is the same for the same seed."""
        return torch.randn(rows, length, self.width, generator=torch.Generator().manual_seed(seed))

    def mask(self, x: Tensor) -> Tensor | None:
        """A mask without padding for x, if the module takes a mask."""
        return torch.ones(x.shape[:2], dtype=torch.bool) if self.masked else None

    def __call__(self, x: Tensor, shown: dict[str, Tensor] | None = None) -> Tensor:
        self._allow(CALL_TIMEOUT_SECONDS + x.numel() * (self.width + x.shape[1]) / 2e8)
        torch.manual_seed(0)
        with seeded(0):
            started = time.perf_counter()
            y = calling.call_module(self.definition, self.module, x, self.mask(x), shown)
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
