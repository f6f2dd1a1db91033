"""The first weights that see more than a pixel, as small pictures."""

import torch
from torch import Tensor

from explorer.analysis.picture_questions import FilterPictures, Filters
from explorer.layers.conv.on_pictures import GridConv
from explorer.layers.dense.module import Dense
from explorer.nets.adapters import merged
from explorer.nets.network import Block
from explorer.spec.patches import PatchGrid
from explorer.spec.problems import BadInputError
from explorer.training.loaded_model import LoadedModel, to_numpy

_MOST = 64  # that are drawn as they are
_COMPONENTS = 32  # that stand for more than those


@torch.inference_mode()
def filters(loaded: LoadedModel, question: Filters) -> FilterPictures:
    if not (grid := loaded.task.shape.grid):
        raise BadInputError("only a model of pictures has filters that are pictures.")
    projection = merged(loaded.network.embedding).get_parameter("project.weight")
    block = next(iter(loaded.network.layers), None)
    layer = merged(block.layer) if isinstance(block, Block) else None
    part, across, down = "layers.0", grid.columns, grid.rows
    if isinstance(layer, GridConv) and isinstance(block, Block):
        weights = _through_convolution(layer, _responses(loaded, block, projection).mean(dim=0))
        across = down = layer.taps[-1] - layer.taps[0] + 1
    elif isinstance(layer, Dense) and isinstance(block, Block):
        by_place = layer.up.weight.view(layer.up.out_features, grid.length, -1)
        weights = torch.einsum("upd,pnd->upn", by_place, _responses(loaded, block, projection))
    else:
        part, across, down, weights = "embedding", 1, 1, projection[:, None]
    count, flat = len(weights), weights.flatten(1).cpu()
    if count > _MOST and flat.isfinite().all():
        flat = torch.linalg.svd(flat, full_matrices=False).Vh[:_COMPONENTS]
    seen = PatchGrid(down * grid.side, across * grid.side, grid.channels, grid.side)
    pictures = seen.join(to_numpy(flat[:_MOST]).reshape(-1, seen.length, seen.numbers))
    return FilterPictures(part, pictures, count, are_components=count > _MOST)


def _responses(loaded: LoadedModel, block: Block, projection: Tensor) -> Tensor:
    """(places, numbers, D): how the first layer's input changes when one pixel turns white.

    The rest of the picture is black. A norm makes this more than the embedding's own weights.
    """
    grid = loaded.task.shape.grid
    assert grid
    nothing = torch.zeros(1, grid.length, grid.numbers, device=loaded.device)
    black: Tensor = loaded.network.embedding(nothing, loaded.context())[0, :, None]
    lit = black + projection.T
    changes: Tensor = block.before(lit) - block.before(black) if block.before else lit - black
    return changes


def _through_convolution(layer: GridConv, responses: Tensor) -> Tensor:
    """(units, places under the kernel, numbers), with zeros in the gaps of a dilation."""
    kernel, dilation = layer.mix.kernel, layer.mix.dilation
    taps = layer.mix.weight.view(layer.mix.out_features, kernel, kernel, -1) @ responses.T
    side = (kernel - 1) * dilation + 1
    spread = taps.new_zeros(len(taps), side, side, len(responses))
    spread[:, ::dilation, ::dilation] = taps
    return spread.flatten(1, 2)
