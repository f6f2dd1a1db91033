"""The context of a forward pass: all that a layer may read beside its input."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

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
    tensors: dict[str, Tensor] | None = None  # give a dict to collect the named tensors
    wanted: Callable[[str], bool] | None = None  # those to collect, if not all
    replacements: dict[str, Callable[[Tensor], Tensor]] = field(default_factory=dict)  # by name
    random: torch.Generator | None = None  # for dropout
    losses: dict[str, Tensor] | None = None  # give a dict to collect those that layers add
    cache: dict[str, Tensor] | None = None  # while generating: what is kept of earlier tokens
    short: int = 0  # rows shorter than this get a quicker softmax, whose last digit may differ

    def show(self, name: str, tensor: Tensor) -> Tensor:
        """Give a tensor a name, such as "layers.0.queries". Compute on with what comes back."""
        name = f"{self.layer}.{name}"
        if name in self.replacements:
            tensor = self.replacements[name](tensor)
        if self.tensors is not None and (self.wanted is None or self.wanted(name)):
            self.tensors[name] = tensor
        return tensor

    def add_loss(self, name: str, loss: Tensor) -> None:
        """Add to what training minimises. Losses of one name are summed."""
        if self.losses is not None:
            self.losses[name] = self.losses.get(name, 0) + loss

    def recall(self, name: str) -> Tensor | None:
        """The tensor that this layer cached under the name for earlier tokens, or None."""
        return None if self.cache is None else self.cache.get(f"{self.layer}.{name}")

    def keep(self, name: str, tensor: Tensor) -> None:
        """Cache a tensor for the next tokens, if the model is generating. Its first axis is B."""
        if self.cache is not None:
            self.cache[f"{self.layer}.{name}"] = tensor

    def with_cached_tokens(self, name: str, new: Tensor, most: int | None = None) -> Tensor:
        """Put the cached tensor of earlier tokens in front of `new`, which is (…, N, units).

        The result is cached in turn, cut to its `most` latest tokens.
        """
        if self.cache is None:
            return new
        earlier = self.recall(name)
        whole = new if earlier is None else torch.cat([earlier, new], dim=-2)
        self.keep(name, whole[..., 0 if most is None else max(0, whole.shape[-2] - most) :, :])
        return whole

    def softmax(self, x: Tensor, kernel: Callable[[Tensor, int], Tensor] = torch.softmax) -> Tensor:
        """Softmax along the last axis.

        Short rows are turned into columns first, since torch is slow on a row that does not fill a
        vector register.
        """
        if x.shape[-1] < self.short:
            return kernel(x.movedim(-1, 0), 0).movedim(0, -1)
        return kernel(x, -1)

    def select_rows(self, rows: Tensor) -> "Context":
        """The context of some rows of the batch, which go on generating after the others end."""
        cache = self.cache and {name: kept[rows] for name, kept in self.cache.items()}
        memory, real, summary = (
            None if each is None else each[rows]
            for each in (self.memory, self.memory_real, self.summary)
        )
        return replace(self, memory=memory, memory_real=real, summary=summary, cache=cache)

    def blank_padding(self, x: Tensor) -> Tensor:
        """x with zeros at the padded positions, for a layer that would otherwise read them."""
        return x if self.real is None else x * self.real[:, :, None]
