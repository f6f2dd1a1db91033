"""From a model's spec to its network, by way of a recipe that can also be printed as code."""

from explorer.layers import grid_positions, positions
from explorer.layers.conv.on_pictures import Averaging
from explorer.layers.recipe import Recipe
from explorer.layers.registry import recipe_of
from explorer.nets import network, patches
from explorer.nets.adapters import add_adapters
from explorer.plugins.running import seeded
from explorer.spec.layers import LayerSpec, Place
from explorer.spec.model import Model
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape
from explorer.spec.size import pools


def build(model: Model, shape: Shape, seed: int) -> network.Network:
    """A new network. Its initial weights depend on the seed alone."""
    with seeded(seed):
        built: network.Network = recipe(model, shape).make()
    if model.tied:
        built.tie()
    if model.lora:
        add_adapters(built, model, shape, seed)
    return built


def recipe(model: Model, shape: Shape) -> Recipe:
    shape = model.recut(shape)
    width, closing_norm = (
        model.width,
        {"norm": model.norm == "before", "normaliser": model.normaliser},
    )
    blocks = [
        Recipe(
            network.Block,
            layer=recipe_of(layer, model.place(name, shape)),
            width=width,
            norm=model.norm,
            normaliser=model.normaliser,
            residual=model.residual,
            dropout=model.dropout,
            **_shortcut(layer, model.place(name, shape)),
        )
        for name, layer in model.named_layers.items()
    ]
    encoder = {
        "embedding": _patch_embedding(model, shape.grid)
        if shape.grid
        else _embedding(model, shape.vocabulary, shape.length),
        "layers": blocks[: len(model.layers)],
    }
    pool: str = model.readout if pools(model, shape) else ""
    if shape.grid and shape.grid.class_token:
        pool = "first"
    readout = Recipe(network.Readout, width=width, classes=shape.classes, **closing_norm, pool=pool)
    if shape.cells and shape.grid:
        grids = [model.grid_after(name, shape) for name in model.streams]
        middles = {grid.length: grid.cell_positions(shape.cells) for grid in grids if grid}
        readout = Recipe(patches.CellReadout, **readout.arguments, middles=middles)
    if not model.decoder:
        return Recipe(network.Network, **encoder, readout=readout)
    answers = _embedding(model, (shape.classes + 1,), shape.answers)
    return Recipe(
        network.EncoderDecoder,
        **encoder,
        decoder_embedding=Recipe(
            network.DecoderEmbedding, embedding=answers, width=width, **closing_norm
        ),
        decoder=blocks[len(model.layers) :],
        readout=readout,
        answers=shape.answers,
    )


def _embedding(model: Model, vocabulary: tuple[int, ...], length: int) -> Recipe:
    position = {
        "sinusoidal": Recipe(positions.Sinusoidal, width=model.width),
        "learned": Recipe(
            positions.Learned, width=model.width, length=model.position_count(length)
        ),
    }.get(model.position)
    return Recipe(network.Embedding, vocabulary=vocabulary, width=model.width, position=position)


def _patch_embedding(model: Model, grid: PatchGrid) -> Recipe:
    position = {
        "sinusoidal": Recipe(
            grid_positions.GridSinusoidal, width=model.width, columns=grid.columns
        ),
        "learned": Recipe(grid_positions.GridLearned, width=model.width, length=grid.length),
    }.get(model.position)
    return Recipe(
        patches.PatchEmbedding,
        numbers=grid.numbers,
        width=model.width,
        position=position,
        class_token=grid.class_token,
    )


def _shortcut(layer: LayerSpec, place: Place) -> dict[str, Recipe]:
    """The block's argument for the way round a layer that makes its grid coarser."""
    if not place.grid or layer.coarsening == 1:
        return {}
    return {"shortcut": Recipe(Averaging, columns=place.grid.columns, step=layer.coarsening)}
