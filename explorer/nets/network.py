"""From tokens to answers: embed, pass through the layers, read out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.layers.context import Context


class Embedding(nn.Module):
    """A token is the sum of its fields' vectors, and of its position's if there is one."""

    starts: Tensor

    def __init__(
        self, vocabulary: Sequence[int], width: int, position: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(sum(vocabulary), width))
        self.position = position
        starts = torch.tensor([0, *accumulate(vocabulary)][:-1])
        self.register_buffer("starts", starts, persistent=False)

    def forward(self, tokens: Tensor, context: Context) -> Tensor:
        rows = tokens.clamp(min=0) + self.starts  # (B, N, fields)
        x = self.table.index_select(0, rows.flatten()).view(*rows.shape, -1)
        x = context.show("tokens", x.sum(dim=2) if rows.shape[2] > 1 else x.squeeze(2))
        if self.position:
            places = torch.arange(x.shape[1], device=x.device) + context.offset
            x = x + context.show("positions", self.position(places).expand_as(x))
        return context.show("output", x)  # (B, N, D)


def norm_of(width: int, normaliser: str) -> nn.Module:
    """LayerNorm (Ba et al., 2016), or RMSNorm: g ⊙ x / √mean(x²) (Zhang and Sennrich, 2019)."""
    return nn.RMSNorm(width, eps=1e-5) if normaliser == "rms" else nn.LayerNorm(width)


class Block(nn.Module):
    """x + layer(norm(x)), or norm(x + layer(x)); the residual and the norm are optional."""

    def __init__(
        self,
        layer: nn.Module,
        width: int,
        *,
        norm: str = "before",
        normaliser: str = "layer",
        residual: bool = True,
        dropout: float = 0.0,
        shortcut: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.before = norm_of(width, normaliser) if norm == "before" else None
        self.layer = layer
        self.after = norm_of(width, normaliser) if norm == "after" else None
        self.residual, self.dropout = residual, dropout
        self.shortcut = shortcut  # shrinks x as the layer shrinks a picture

    def forward(self, x: Tensor, context: Context) -> Tensor:
        context.show("stream", x)
        y = self.update(context.show("input", self.before(x) if self.before else x), context)
        if self.training and self.dropout:
            kept = torch.rand(y.shape, generator=context.random) >= self.dropout
            y = y * kept.to(y) / (1 - self.dropout)
        y = context.show("update", y)
        if self.residual:
            y = (self.shortcut(x) if self.shortcut else x) + y
        return context.show("output", self.after(y) if self.after else y)

    def update(self, x: Tensor, context: Context) -> Tensor:
        """While generating, a layer with no cache of its own gets its earlier inputs again."""
        if context.cache is None or getattr(self.layer, "has_cache", False):
            y: Tensor = self.layer(x, context)
            return y
        whole = context.with_cached_tokens(
            "inputs", x, most=getattr(self.layer, "looks_back", None)
        )
        again: Tensor = self.layer(whole, replace(context, cache=None))
        return again[:, -x.shape[1] :]


class Readout(nn.Module):
    """Logits from the vectors at the answers' positions, or from all positions pooled into one.

    Attention pooling is Σᵢ softmax(w·xᵢ) xᵢ (Hassani et al., 2021).
    """

    def __init__(
        self,
        width: int,
        classes: int,
        *,
        norm: bool = True,
        normaliser: str = "layer",
        pool: str = "",
    ) -> None:
        super().__init__()
        self.norm = norm_of(width, normaliser) if norm else nn.Identity()
        self.pool = pool
        self.w = nn.Linear(width, 1, bias=False) if pool == "attention" else None
        self.classify = nn.Linear(width, classes)

    def forward(self, x: Tensor, at: Tensor | None, context: Context) -> Tensor:
        if at is not None and not self.pool:
            x = x.gather(1, at[:, :, None].expand(-1, -1, x.shape[2]))
        x = self.pooled(self.norm(x), context) if self.pool else self.norm(x)
        return context.show("logits", self.classify(context.show("input", x)))

    def pooled(self, x: Tensor, context: Context) -> Tensor:
        """(B, N, D) → (B, 1, D)"""
        real = x.new_ones(x.shape[:2], dtype=torch.bool) if context.real is None else context.real
        if self.pool == "first":  # a class token
            return x[:, :1]
        if self.pool == "last":
            return x[torch.arange(len(x)), real.sum(dim=1) - 1][:, None]
        if self.pool == "max":
            if context.real is not None:
                x = x.masked_fill(~real[:, :, None], -torch.inf)
            return x.amax(dim=1, keepdim=True)
        if self.w is None:
            return (x * real[:, :, None]).sum(1, keepdim=True) / real.sum(1)[:, None, None]
        scores = self.w(x).mT.masked_fill(~real[:, None], -torch.inf)
        return context.show("weights", scores.softmax(dim=-1)) @ x


class Network(nn.Module):
    """Tokens (B, N, fields), with −1 as padding, become logits (B, answers, classes)."""

    def __init__(self, embedding: Embedding, layers: Sequence[Block], readout: Readout) -> None:
        super().__init__()
        self.embedding, self.layers, self.readout = embedding, nn.ModuleList(layers), readout

    def tie(self) -> None:
        """An answer's logit is its own token's embedding · x (Press and Wolf, 2017)."""
        with torch.no_grad():  # at full size, the first logits would be far too large
            for table in self.embedding.parameters():
                table.mul_(table.shape[1] ** -0.5)
        self.readout.classify.weight = self.embedding.table

    def forward(
        self,
        tokens: Tensor,
        at: Tensor | None = None,
        targets: Tensor | None = None,
        context: Context | None = None,
    ) -> Tensor:
        """`at` (B, answers) says where each answer is read: at every position, if absent."""
        context = context or Context()
        x = self.encode(tokens, context)
        context.layer = "readout"
        logits: Tensor = self.readout(x, at, context)
        return logits

    def encode(self, tokens: Tensor, context: Context) -> Tensor:
        tokens = tokens if tokens.dim() == 3 else tokens[:, :, None]
        real = tokens[:, :, 0] >= 0
        context.real, context.layer = None if real.all() else real, "embedding"
        x: Tensor = self.embedding(tokens, context)
        for index, block in enumerate(self.layers):
            context.layer = f"layers.{index}"
            x = block(x, context)
        return x


class DecoderEmbedding(nn.Module):
    """Where a decoder begins: the encoder's closing norm, and an embedding of earlier answers."""

    def __init__(
        self, embedding: Embedding, width: int, *, norm: bool = True, normaliser: str = "layer"
    ) -> None:
        super().__init__()
        self.norm = norm_of(width, normaliser) if norm else nn.Identity()
        self.embedding = embedding


class EncoderDecoder(Network):
    """Writes its answers one by one, each from the input and the answers before it."""

    def __init__(
        self,
        embedding: Embedding,
        layers: Sequence[Block],
        decoder_embedding: DecoderEmbedding,
        decoder: Sequence[Block],
        readout: Readout,
        answers: int,
    ) -> None:
        super().__init__(embedding, layers, readout)
        self.decoder_embedding, self.decoder = decoder_embedding, nn.ModuleList(decoder)
        self.answers = answers

    def forward(
        self,
        tokens: Tensor,
        at: Tensor | None = None,
        targets: Tensor | None = None,
        context: Context | None = None,
    ) -> Tensor:
        """With `targets`, the earlier answers are the true ones: teacher forcing."""
        if targets is None:
            count = self.answers if at is None else at.shape[1]
            targets = self.generate(tokens, tokens.new_ones(len(tokens), count) > 0, context)
        return self.decode(targets, self.remember(tokens, context or Context()))

    def generate(self, tokens: Tensor, asked: Tensor, context: Context | None = None) -> Tensor:
        """Free running: each answer follows the model's own. Those not `asked` for are −1."""
        context = self.remember(tokens, replace(context or Context(), tensors=None))
        answers = torch.full_like(asked, -1, dtype=torch.long)
        rows, last = torch.arange(len(asked), device=asked.device), answers[:, 0]
        context.cache, first = {}, context.offset
        for index in range(asked.shape[1]):
            if not (going := asked[rows, index:].any(dim=1)).any():
                break
            if not going.all():  # short answers are done early
                rows, last, context = rows[going], last[going], context.select_rows(going)
            context.offset = first + index
            best = self.after(last[:, None], context)[:, 0].argmax(dim=-1)
            answers[rows, index] = last = torch.where(asked[rows, index], best, -1)
        return answers

    def remember(self, tokens: Tensor, context: Context) -> Context:
        """Run the encoder, and return the context in which the decoder works."""
        memory = self.decoder_embedding.norm(self.encode(tokens, context))
        last = -1 if context.real is None else context.real.sum(dim=1) - 1
        summary = memory[torch.arange(len(memory)), last]
        return replace(context, real=None, memory=memory, memory_real=context.real, summary=summary)

    def decode(self, answers: Tensor, context: Context) -> Tensor:
        return self.after(functional.pad(answers[:, :-1], (1, 0), value=-1), context)

    def after(self, earlier: Tensor, context: Context) -> Tensor:
        """Each position is given the answer before it. Row 0 of the embedding stands for "none"."""
        context.layer = "decoder_embedding"
        y: Tensor = self.decoder_embedding.embedding(earlier[:, :, None] + 1, context)
        for index, block in enumerate(self.decoder):
            context.layer = f"decoder.{index}"
            y = block(y, context)
        context.layer = "readout"
        logits: Tensor = self.readout(y, None, context)
        return logits
