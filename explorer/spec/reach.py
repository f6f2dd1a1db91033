"""Which inputs each answer of a model can possibly depend on."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from explorer.spec.layers import LayerSpec, Links
from explorer.spec.model import Model
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape
from explorer.spec.size import pools


@lru_cache(maxsize=256)
def _links_after(
    layer: LayerSpec, packed: bytes, length: int, grid: PatchGrid | None, residual: bool
) -> bytes:
    """The links after a layer, from those before it. Eight to a byte, since there may be 10⁶."""
    before = np.frombuffer(packed, np.uint8).reshape(-1, (length + 7) // 8)
    links = layer.links_on(grid) if grid else layer.links(length)
    if grid and residual and layer.coarsening > 1:
        links = links | _averaged_into(grid.coarser(layer.coarsening), grid)
    return np.array([np.bitwise_or.reduce(before[read]) for read in links]).tobytes()


def _averaged_into(coarse: PatchGrid, fine: PatchGrid) -> Links:
    """The links of the residual path round a layer that makes its grid coarser."""
    holders = [coarse.position_of(position, fine) for position in range(fine.length)]
    links: Links = np.arange(coarse.length)[:, None] == np.array(holders)
    return links


def forget() -> None:
    """After a layer's reach has been measured, where it had only been assumed."""
    _links_after.cache_clear()


def _packed_by_layer(model: Model, length: int, grid: PatchGrid | None) -> list[bytes]:
    packed = [np.packbits(np.eye(length, dtype=np.bool_), axis=1).tobytes()]
    for layer in model.layers:
        packed.append(_links_after(layer, packed[-1], length, grid, model.residual))
        grid = grid and grid.coarser(layer.coarsening)
    return packed


def _unpacked(packed: bytes, length: int) -> Links:
    rows = np.frombuffer(packed, np.uint8).reshape(-1, (length + 7) // 8)
    return np.unpackbits(rows, axis=1, count=length).view(np.bool_)


def links_by_layer(model: Model, length: int, grid: PatchGrid | None = None) -> dict[str, Links]:
    """[i, j] is true where a path leads from input j to output i of each part of the encoder."""
    names = ["embedding", *(f"layers.{index}" for index in range(len(model.layers)))]
    found = zip(names, _packed_by_layer(model, length, grid), strict=True)
    return {name: _unpacked(packed, length) for name, packed in found}


def encoder_links(model: Model, length: int, grid: PatchGrid | None = None) -> Links:
    return _unpacked(_packed_by_layer(model, length, grid)[-1], length)


def answer_links(model: Model, shape: Shape, length: int, answers: int) -> Links:
    """[a, j] is true where a path leads from input j to answer a."""
    links = encoder_links(model, length, shape.grid)
    attends = any(layer.reads_encoder for layer in model.decoder)
    if attends or (pools(model, shape) and model.readout != "last"):
        # A stride that is longer than its kernel passes some patches by.
        read = links.any(axis=0) if shape.grid else np.ones(length, dtype=np.bool_)
        return np.tile(read, (answers, 1))
    if model.decoder:
        return np.repeat(links[-1:], answers, axis=0)
    if shape.cells and (grid := model.grid_before("readout", shape)):
        return links[grid.cell_positions(shape.cells)]
    return links[len(links) - answers :]


def span(model: Model, length: int) -> tuple[int, int]:
    """The furthest that any position of the encoder sees back, and ahead."""
    links = encoder_links(model, length)
    outputs = np.flatnonzero(links.any(axis=1))
    first, last = links[outputs].argmax(axis=1), length - 1 - links[outputs, ::-1].argmax(axis=1)
    return int((outputs - first).max()), int((last - outputs).max())


def furthest_back(model: Model, shape: Shape) -> int:
    """How far before its own position any answer can see."""
    answers, inputs = np.nonzero(answer_links(model, shape, shape.length, shape.answers))
    return int((shape.length - shape.answers + answers - inputs).max())


def describe_reach(model: Model, shape: Shape) -> str:
    if grid := model.recut(shape).grid:
        words = _field_in_words(model, shape, grid)
    else:
        words = _reach_in_words(model, shape)
    return f"{words[:-1]} (measured)." if model.plugin_versions else words


def _field_in_words(model: Model, shape: Shape, grid: PatchGrid) -> str:
    """The receptive field of the last layer's token that sees the most."""
    links = encoder_links(model, grid.length, grid)
    field = grid.as_map(links[links.sum(axis=1).argmax()])
    if len(links) > 1 and links[-1].all() and not links[0].all() and shape.cells:
        return "Reaches the earlier patches, row by row."
    if field.all():
        return "Reaches the whole picture."
    rows, columns = (
        _extent(np.unique(x), n) for x, n in zip(field.nonzero(), field.shape, strict=True)
    )
    holes = ", with holes" if field.sum() < rows * columns else ""
    then = ", then pools" if pools(model, shape) and model.readout != "last" else ""
    return f"Reaches {columns * grid.side} × {rows * grid.side} pixels{holes}{then}."


def _extent(reached: NDArray[np.intp], count: int) -> int:
    """The shortest stretch that holds these lines of so many. It may wrap round, as padding can."""
    longest_step = np.diff(reached, append=reached[0] + count).max()
    return int(count - longest_step + 1)


def _reach_in_words(model: Model, shape: Shape) -> str:
    n = shape.length
    links = encoder_links(model, n)
    if answer_links(model, shape, n, shape.answers).all() and (links[-1].all() or model.decoder):
        return f"Reaches all {n} positions."
    back, ahead = span(model, n)
    band = np.tri(n, k=ahead, dtype=np.bool_) & ~np.tri(n, k=-back - 1, dtype=np.bool_)
    holes = "" if (links == band).all() else ", with holes"
    then = ", then pools" if pools(model, shape) and model.readout != "last" else ""
    if back == ahead == 0:
        return f"Reaches only its own token{then}."
    if back == n - 1 and ahead == 0:
        return f"Reaches all earlier positions{holes}{then}."
    return f"Reaches {back} back{f' and {ahead} ahead' if ahead else ''}{holes}{then}."


def describe_mixing(model: Model) -> str:
    """How the model's most flexible layer moves information between positions."""
    layers = list(model.named_layers.values())
    adaptive = [layer for layer in model.attention_layers.values() if layer.compares_keys]
    if not adaptive and model.attention_layers:
        return "Chooses positions from the query alone, without reading keys."
    mixers = [*adaptive[::-1], *model.headed_layers.values(), *(x for x in layers if x.sees_order)]
    mixers += [layer for layer in layers if layer.attends]
    return mixers[0].mixing if mixers else "Moves nothing between positions."


def sees_order(model: Model) -> bool:
    """False where shuffling the input provably only shuffles the encoder's output."""
    if model.adds_positions:
        return True
    if model.position != "none" and any(
        name.startswith("layers") for name in model.attention_layers
    ):
        return True
    positional_decoder = any(layer.reads_encoder and layer.fixed_length for layer in model.decoder)
    return positional_decoder or any(layer.sees_order for layer in model.layers)


def sees_future(model: Model, shape: Shape) -> bool:
    links = answer_links(model, shape, shape.length, shape.answers)
    return bool(np.triu(links, shape.length - shape.answers + 1).any())
