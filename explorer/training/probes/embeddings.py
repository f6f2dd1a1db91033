"""The vectors that stand for tokens and positions, and the schemes that know only distances."""

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.analysis.picture_questions import grid_of_positions
from explorer.analysis.projection import vectors_of
from explorer.analysis.questions import Embeddings, Positions, Vectors
from explorer.layers.grid_positions import GridShaw
from explorer.layers.positions import Relative, Rotary, Shaw
from explorer.nets.build import build
from explorer.nets.network import Embedding
from explorer.spec import limits
from explorer.spec.layers import SoftmaxAttentionLayer
from explorer.spec.problems import BadInputError
from explorer.training.loaded_model import LoadedModel, to_numpy


@torch.inference_mode()
def embeddings(loaded: LoadedModel, question: Embeddings) -> Vectors:
    spec, shape = loaded.spec, loaded.task.shape
    if shape.grid and not question.of_positions:
        raise BadInputError("patches have no vocabulary. Their filters say what becomes of them.")

    def table(embedding: Embedding) -> Tensor:
        like = next(embedding.parameters())
        places = torch.arange(shape.length, device=like.device)
        if question.tokens:
            return embedding.table[list(question.tokens)]
        if not question.of_positions:
            return embedding.table[: limits.DRAWN_VOCABULARY]
        if embedding.position:
            vectors: Tensor = embedding.position(places)
            return vectors
        layer, relative = _relative(loaded)
        if layer and isinstance(relative, Rotary):  # what becomes of one vector at each position
            pairs = spec.model.width // layer.heads // 2
            places = (
                places[: grid_of_positions(loaded.spec.model, loaded.task.shape).length]
                if shape.grid
                else places
            )
            return relative.turn(like.new_tensor([1, 0]).repeat(len(places), pairs), places)
        raise BadInputError("this model has no vectors for its positions.")

    if spec.model.reads_own_files:  # its seed never drew a table, and its own hardly moves
        return vectors_of(own := to_numpy(table(loaded.network.embedding)), own)
    # The embedding is the first part to be initialised, so the layers can be left out.
    initial = build(spec.model.but(layers=(), decoder=()), shape, spec.seed).embedding
    return vectors_of(to_numpy(table(loaded.network.embedding)), to_numpy(table(initial)))


@torch.inference_mode()
def positions(loaded: LoadedModel, question: Positions) -> dict[str, Floats]:
    length, (layer, relative) = loaded.task.shape.length, _relative(loaded)
    if relative and loaded.task.shape.grid:
        return _by_offset(loaded, relative)
    distances = torch.arange(1 - length, length, device=loaded.device)
    if isinstance(relative, Shaw):
        return {"vectors": to_numpy(relative.table)}
    if relative and (bias := relative.bias(loaded.weights, distances[None])) is not None:
        masked = (distances > 0) & getattr(layer, "causal", False)
        return {"bias": to_numpy(bias[:, 0].masked_fill(masked, np.nan))}
    return {}


def _by_offset(loaded: LoadedModel, relative: Relative) -> dict[str, Floats]:
    """On a picture: "bias" (heads, queries, keys), or "vectors" (down, right, numbers)."""
    if isinstance(relative, GridShaw):
        down, right = relative.most
        return {"vectors": to_numpy(relative.table).reshape(2 * down + 1, 2 * right + 1, -1)}
    places = torch.arange(
        grid_of_positions(loaded.spec.model, loaded.task.shape).length, device=loaded.device
    )
    bias = relative.bias(loaded.weights, places - places[:, None])
    return {} if bias is None else {"bias": to_numpy(bias)}


def _relative(loaded: LoadedModel) -> tuple[SoftmaxAttentionLayer, Relative] | tuple[None, None]:
    """The first attention layer that knows distances."""
    for name, layer in loaded.spec.model.attention_layers.items():
        for part in loaded.network.get_submodule(name).modules():
            if isinstance(part, Relative):
                return layer, part
    return None, None
