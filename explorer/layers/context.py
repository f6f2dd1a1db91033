"""What a layer may know beside its input."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass
class Context:
    """One forward pass: its padding, the encoder's output, and the tensors to record or replace."""

    real: Tensor | None = None  # (B, N), false at padding; None if there is no padding
    memory: Tensor | None = None  # (B, M, D), the encoder's output, in a decoder
    memory_real: Tensor | None = None
    summary: Tensor | None = None  # (B, D), the encoder's last output, in a decoder
    offset: int = 0  # the position of the first token
    layer: str = ""  # the name of the layer at work
    tensors: dict[str, Tensor] | None = None  # give a dict to collect every named tensor
    replacements: dict[str, Callable[[Tensor], Tensor]] = field(default_factory=dict)  # by name
    random: torch.Generator | None = None  # for dropout

    def show(self, name: str, tensor: Tensor) -> Tensor:
        """Give a tensor a name, such as "layers.0.queries". Compute on with what comes back."""
        name = f"{self.layer}.{name}"
        if name in self.replacements:
            tensor = self.replacements[name](tensor)
        if self.tensors is not None:
            self.tensors[name] = tensor
        return tensor

    def blank_padding(self, x: Tensor) -> Tensor:
        """Zeros where a row is padded, for a layer that would otherwise read the padding."""
        return x if self.real is None else x * self.real[:, :, None]
