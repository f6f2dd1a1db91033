"""What a layer may know beside its input."""

from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass
class Context:
    """One forward pass: its padding, the encoder's output, and what an onlooker asked for."""

    real: Tensor | None = None  # (B, N), false at padding; None if there is no padding
    memory: Tensor | None = None  # (B, M, D), the encoder's output, in a decoder
    memory_real: Tensor | None = None
    summary: Tensor | None = None  # (B, D), the encoder's last output, in a decoder
    offset: int = 0  # the position of the first token
    layer: str = ""  # the name of the layer at work
    tensors: dict[str, Tensor] | None = None  # give a dict to collect every named tensor
    silenced: tuple[tuple[str, int], ...] = ()  # (layer, head)
    temperatures: dict[str, float] = field(default_factory=dict)
    random: torch.Generator | None = None  # for dropout

    def show(self, name: str, tensor: Tensor) -> Tensor:
        """Hand out a tensor as "layers.0.queries" and the like, and pass it on unchanged."""
        if self.tensors is not None:
            self.tensors[f"{self.layer}.{name}"] = tensor
        return tensor

    def blank_padding(self, x: Tensor) -> Tensor:
        return x if self.real is None else x * self.real[:, :, None]
