"""Attention in torch."""

from typing import Any

import torch
from torch import Tensor, nn

from explorer.layers.attention.scores import Additive, Cosine, Dot, General, Location
from explorer.layers.attention.spec import AttentionSpec, ScoredAttentionSpec
from explorer.layers.context import Context
from explorer.layers.grid_positions import GridAlibi, GridBias, GridRotary, GridShaw, steps_apart
from explorer.layers.positions import Alibi, BucketBias, Relative, Rotary, Shaw
from explorer.layers.recipe import Recipe
from explorer.spec.layers import Place


class Attention(nn.Module):
    """softmax((score(q, k) / √d + bias) / temperature) v, for each head (Vaswani et al., 2017).

    Queries come from the layer's input. So do keys and values, unless `cross` takes them from
    the encoder. Only `scaled` scores are divided by √d, and only `relative` positions add a bias.
    With fewer `kv_heads`, neighbouring heads share their keys and values (Ainslie et al., 2023).
    """

    has_cache = True  # while generating: the keys and values

    def __init__(
        self,
        width: int,
        heads: int,
        score: nn.Module,
        *,
        scaled: bool = False,
        keys: bool = True,
        relative: Relative | None = None,
        temperature: float = 1.0,
        causal: bool = False,
        window: int | None = None,
        cross: bool = False,
        kv_heads: int | None = None,
        columns: int | None = None,
    ) -> None:
        super().__init__()
        self.heads, self.kv_heads, self.temperature = heads, kv_heads or heads, temperature
        self.causal, self.window, self.cross = causal, window, cross
        self.columns = columns  # of a picture's patches, on which a window is a square
        self.scale = (width // heads) ** -0.5 if scaled else 1.0
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width // heads * self.kv_heads) if keys else None
        self.value = nn.Linear(width, width // heads * self.kv_heads)
        self.output = nn.Linear(width, width)
        self.score, self.relative = score, relative

    def forward(self, x: Tensor, context: Context) -> Tensor:
        q, k, v = self.project(x, context)  # (B, H, N, d)
        scores = self.compare(q, k, context)  # (B, H, queries, keys)
        logits = context.show("logits", self.mask(scores, context))
        weights = context.show("weights", context.softmax(logits))  # each row sums to 1
        mixed = context.show("mixed", weights @ v)  # (B, H, N, d)
        y: Tensor = self.output(join_heads(mixed))  # (B, N, D)
        return y

    def project(self, x: Tensor, context: Context) -> tuple[Tensor, Tensor, Tensor]:
        """What each token looks for (q), what it can be found by (k), and what it passes on (v)."""
        q = self.turn(split_heads(self.query(x), self.heads), context)
        source = context.memory if self.cross and context.memory is not None else x
        source = context.show("source", source)
        v = self.keys_or_values("values", self.value, source, context)
        k = (
            self.keys_or_values("keys", self.key, source, context) if self.key else v
        )  # only N is read
        return context.show("queries", q), context.show("keys", k), context.show("values", v)

    def keys_or_values(
        self, name: str, linear: nn.Linear, source: Tensor, context: Context
    ) -> Tensor:
        """Project the source to keys or values. While generating, earlier ones are cached."""
        if self.cross and (kept := context.recall(name)) is not None:
            return kept
        x = split_heads(linear(source), self.kv_heads)
        x = self.turn(x, context) if name == "keys" else x
        x = context.with_cached_tokens(name, x, most=self.window if self.key else None)
        sharing = self.heads // self.kv_heads
        return x if sharing == 1 else x.repeat_interleave(sharing, dim=1)

    def turn(self, x: Tensor, context: Context) -> Tensor:
        """Rotate queries or keys by their positions, if the model has rotary positions."""
        if not self.relative:
            return x
        return self.relative.turn(x, torch.arange(x.shape[2], device=x.device) + context.offset)

    def compare(self, q: Tensor, k: Tensor, context: Context) -> Tensor:
        """A score for each query and each key."""
        bias = None
        if self.relative:
            bias = self.relative.bias(q * self.scale, distances(q, k.shape[2]))
        scores = context.show("scores", self.score(q, k))
        scores = context.show("scaled", scores * self.scale)
        if bias is not None:
            scores = scores + context.show("bias", bias.expand_as(scores))
        return scores if self.temperature == 1 else scores / self.temperature

    def mask(self, scores: Tensor, context: Context) -> Tensor:
        """−∞ where a query may not see a key, which the softmax turns into a weight of 0."""
        hidden = self.hidden_keys(scores, context)
        return scores if hidden is None else scores.masked_fill(hidden, -torch.inf)

    def hidden_keys(self, scores: Tensor, context: Context) -> Tensor | None:
        """True at the future, outside the window, and at padding; None if every key is seen."""
        if self.cross:
            return None if context.memory_real is None else ~context.memory_real[:, None, None]
        if not self.causal and self.window is None and context.real is None:
            return None
        ahead = distances(scores, scores.shape[3])
        hidden = (ahead > 0) & self.causal
        if self.window is not None:
            apart = steps_apart(ahead, self.columns) if self.columns else ahead.abs()
            hidden = hidden | (apart > self.window)
        if context.real is not None:  # padding still sees itself, so that no row is empty
            hidden = hidden | (~context.real[:, None, None] & (ahead != 0))
        return hidden


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(B, N, D) → (B, H, N, d)"""
    return x.view(*x.shape[:2], heads, -1).transpose(1, 2).contiguous()


def join_heads(x: Tensor) -> Tensor:
    """(B, H, N, d) → (B, N, D)"""
    return x.transpose(1, 2).flatten(2)


def distances(x: Tensor, keys: int) -> Tensor:
    """[i, j] is j − i, where the queries of x (B, H, N, …) stand at the last of the keys."""
    positions = torch.arange(keys, device=x.device)
    return positions - positions[keys - x.shape[2] :, None]


def recipe(layer: AttentionSpec, place: Place) -> Recipe:
    """How to build a self-attention layer from its settings."""
    return Recipe(
        Attention,
        **head_settings(layer, place.width, place.length),
        relative=_relative_positions_recipe(layer, place),
        causal=layer.causal,
        window=layer.window,
        kv_heads=layer.kv_heads,
        columns=place.grid and place.grid.columns,
    )


def head_settings(layer: ScoredAttentionSpec, width: int, keys: int) -> dict[str, Any]:
    """The arguments that self-attention and cross-attention share."""
    sizes = {"heads": layer.heads, "size": width // layer.heads}
    score = {
        "scaled_dot": Recipe(Dot),
        "dot": Recipe(Dot),
        "general": Recipe(General, **sizes),
        "additive": Recipe(Additive, **sizes),
        "cosine": Recipe(Cosine, **sizes),
        "location": Recipe(Location, **sizes, length=keys),
    }[layer.score]
    return {
        "width": width,
        "heads": layer.heads,
        "score": score,
        "scaled": layer.score == "scaled_dot",
        "keys": layer.compares_keys,
        "temperature": layer.temperature,
    }


def _relative_positions_recipe(layer: AttentionSpec, place: Place) -> Recipe | None:
    """How to build the model's relative position scheme; None if it has none."""
    if grid := place.grid:
        sizes = {"rows": grid.rows, "columns": grid.columns}
        size, clip = place.width // layer.heads, place.shaw_clip
        return {
            "rotary": Recipe(GridRotary, base=place.rotary_base, columns=grid.columns),
            "relative": Recipe(GridBias, heads=layer.heads, **sizes),
            "shaw": Recipe(GridShaw, size=size, clip=clip, **sizes),
            "alibi": Recipe(GridAlibi, heads=layer.heads, columns=grid.columns),
        }.get(place.position)
    return {
        "rotary": Recipe(Rotary, base=place.rotary_base),
        "relative": Recipe(
            BucketBias,
            heads=layer.heads,
            buckets=place.buckets,
            max_distance=place.max_distance,
            causal=layer.causal,
        ),
        "shaw": Recipe(Shaw, size=place.width // layer.heads, clip=place.shaw_clip),
        "alibi": Recipe(Alibi, heads=layer.heads),
    }.get(place.position)


def derived(layer: Attention, shown: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each head's share of the projections: matrices (H, d, D), and (H, D, d) for the output."""
    tensors = {"output matrix": torch.stack(layer.output.weight.chunk(layer.heads, dim=1))}
    for name, linear in (("query", layer.query), ("key", layer.key), ("value", layer.value)):
        if linear:
            size = linear.in_features // layer.heads
            sharing = linear.in_features // linear.out_features
            bias = (
                linear.weight.new_zeros(linear.out_features) if linear.bias is None else linear.bias
            )
            for part, values in (("matrix", linear.weight), ("bias", bias)):
                by_head = torch.unflatten(values, 0, (-1, size))
                tensors[f"{name} {part}"] = by_head.repeat_interleave(sharing, dim=0)
    return tensors
