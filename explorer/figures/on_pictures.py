"""What the instruments have measured, laid over the picture. All follow the selected token."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.picture_questions import PatchLens
from explorer.analysis.questions import ExampleResult, Flow, PatchingResult
from explorer.drawing.patch_picture import PatchPicture, Shading, without_class_token
from explorer.drawing.short_forms import percent
from explorer.figures.maps import stream_label
from explorer.layers.conv.spec import ConvSpec
from explorer.session.shown_example import ShownExample
from explorer.spec import reach
from explorer.spec.explanation import LINKS, MIXING
from explorer.spec.layers import LayerSpec
from explorer.spec.model import HeadName, Model
from explorer.spec.patches import PatchGrid
from explorer.spec.shortening import shortened
from explorer.tasks.pictures.covering import as_pictures, covers_for, squares_of

_FAINTEST_FULL = 0.1  # the least share that gets the full colour, so that crumbs stay faint
_LONGEST_CLASS = 14  # characters
_ABOVE_EVEN = 2  # attention gets the full colour only from so many times an even share on


def grid_read_by(shown: ShownExample, model: Model, part: str) -> PatchGrid:
    grid = model.grid_before(part, shown.task.shape)
    assert grid
    return grid


def grid_written_by(shown: ShownExample, model: Model, part: str) -> PatchGrid:
    grid = model.grid_after(part, shown.task.shape)
    assert grid
    return grid


def _largest(values: Floats, least: float = _FAINTEST_FULL) -> float:
    return float(abs(values[np.isfinite(values)]).max(initial=least))


def _pointable(shown: ShownExample, grid: PatchGrid, shading: Shading) -> PatchPicture:
    return PatchPicture(shown.pixels, grid, shading, shown.place_in(grid), action="point")


def influence_on_picture(shown: ShownExample, result: ExampleResult) -> PatchPicture:
    """Where cells have answers, it is the influence on the marked cell's."""
    task = as_pictures(shown.task)
    squares = squares_of(task)
    values = np.full(squares.length, np.nan, dtype=np.float32)
    if result.influence is not None:
        values = result.influence[shown.answer_index]
    squares, values = replace(squares, class_token=False), values[squares.first :]
    shading = Shading(squares, values, "influence", _largest(values), missing="still to come")
    return (
        _pointable(shown, squares, shading)
        if task.cells
        else PatchPicture(shown.pixels, squares, shading)
    )


def about_influence(shown: ShownExample) -> str:
    """What the colour of `influence_on_picture` means, in a sentence."""
    task = as_pictures(shown.task)
    top, left, bottom, right = covers_for(task)[0]
    answer = "the marked cell's answer" if task.cells else "the answer"
    if bottom - top == task.usual_patch:
        return f"How much {answer} changes when that square is covered."
    size = f"{right - left} × {bottom - top} pixels"
    return f"How much {answer} changes, on average, under the grey covers of {size} that hide it."


def attention_on_picture(
    shown: ShownExample, model: Model, result: ExampleResult, head: HeadName
) -> PatchPicture:
    return _weights_on_picture(shown, model, head[0], result.weights[head[0]][head[1]])


def _weights_on_picture(
    shown: ShownExample, model: Model, layer: str, weights: Floats
) -> PatchPicture:
    grid = grid_read_by(shown, model, layer)
    row = weights[shown.place_in(grid)]
    most = _largest(row[grid.first :], min(1, _ABOVE_EVEN / grid.length))
    return _pointable(shown, grid, Shading(grid, row, "attention weight", most, missing="masked"))


def mixing_on_picture(
    shown: ShownExample, model: Model, layer: str, tensors: Mapping[str, Floats]
) -> PatchPicture:
    """What the marked token of a layer's output reads from its input, and how strongly."""
    read, written = grid_read_by(shown, model, layer), grid_written_by(shown, model, layer)
    if layer in model.attention_layers:
        return _weights_on_picture(shown, model, layer, tensors["weights"])
    computed = model.named_layers[layer].explanation().computed
    own = (x for x in computed if x.name == "weights" and x.name in tensors)
    about = next(own, MIXING if MIXING.name in tensors else LINKS)
    row = tensors[about.name][shown.place_in(written)]
    if about is LINKS:
        shading = Shading(read, row, "can be read", missing="not read", yes_or_no=True)
    else:
        name = MIXING.title if about is MIXING else "weight"
        shading = Shading(read, row, name, signed=bool((row < 0).any()), share=False)
    return _pointable(shown, written, shading)


def receptive_fields(shown: ShownExample, model: Model) -> list[PatchPicture]:
    """For the marked place: the pixels that can reach it, after each layer that adds to those."""
    grid, pictures = as_pictures(shown.task).grid, list[PatchPicture]()
    before, with_edges = None, _with_edges(model)
    unwrapped = with_edges and reach.links_by_layer(with_edges, grid.length, grid)
    for name, links in reach.links_by_layer(model, grid.length, grid).items():
        if before is not None and np.array_equal(links, before):
            continue
        before, own = links, grid_written_by(shown, model, name)
        field = links[shown.place_in(own)]
        shading = Shading(
            grid, field.astype(np.float32), "can reach the marked place", 1,
            missing="out of its reach", yes_or_no=True,
        )  # fmt: skip
        title = "Its own patch" if name == "embedding" else f"After {model.label(name, short=True)}"
        words = _field_size(grid, grid.as_map(field))
        if unwrapped:  # every caption then has two lines, so that the pictures hold still
            wraps = not field.all() and (field != unwrapped[name][shown.place_in(own)]).any()
            words += "\nwraps round the edge" if wraps else "\n "
        pictures.append(replace(_pointable(shown, own, shading), title=title, caption=words))
    return [replace(picture, legend=False, lines=False) for picture in pictures]


def is_circular(layer: LayerSpec) -> bool:
    return isinstance(layer, ConvSpec) and layer.padding == "circular"


def _with_edges(model: Model) -> Model | None:
    """The same model without circular padding. None if it has none."""
    if not any(map(is_circular, model.layers)):
        return None
    layers = [x.but(padding="zero") if is_circular(x) else x for x in model.layers]
    return model.but(layers=layers)


def _field_size(grid: PatchGrid, field: np.typing.NDArray[np.bool_]) -> str:
    if field.all():
        return "the whole picture"
    if field.sum() * grid.side**2 <= 1:
        return "1 pixel" if field.any() else "no pixel"
    rows, columns = (np.ptp(np.flatnonzero(field.any(axis=axis))) + 1 for axis in (1, 0))
    if field.sum() < rows * columns:
        return f"{field.sum() * grid.side**2:,} pixels"
    return f"{columns * grid.side} × {rows * grid.side} pixels"


def bias_on_picture(shown: ShownExample, grid: PatchGrid, bias: Floats) -> list[PatchPicture]:
    """For each head of (heads, queries, keys), what relative positions add to the marked row."""
    shadings = [Shading(grid, x[shown.place_in(grid)], "bias", 0, True, False) for x in bias]
    pictures = [_pointable(shown, grid, shading) for shading in shadings]
    return on_one_scale([replace(x, title=f"Head {i + 1}") for i, x in enumerate(pictures)])


def _streams_on_picture(
    shown: ShownExample,
    model: Model,
    streams: Mapping[str, Floats],
    quantity: str,
    *,
    signed: bool = False,
) -> list[PatchPicture]:
    """A share for each token of each stream, such as patching's or the lens's, on one scale."""
    grids = {name: grid_written_by(shown, model, name) for name in streams}
    most = _largest(np.hstack([streams[name][grid.first :] for name, grid in grids.items()]))
    pictures = []
    for name, grid in grids.items():
        values = streams[name]
        shading = Shading(grid, values, quantity, most, signed, missing="still to come")
        picture = PatchPicture(shown.pixels, grid, shading, lines=False, legend=False)
        if shown.task.shape.cells:  # pointing chooses the answer
            picture = replace(picture, marked=shown.place_in(grid), action="point")
        pictures.append(replace(picture, title=stream_label(model, name)))
    return pictures


def patching_on_picture(
    shown: ShownExample, model: Model, found: PatchingResult
) -> list[PatchPicture]:
    return _streams_on_picture(shown, model, found.streams, "share that comes back", signed=True)


def lens_on_picture(
    shown: ShownExample, model: Model, flow: Flow, by_patch: PatchLens
) -> list[PatchPicture]:
    """The colour is what each token says alone, and the caption what the read-out makes of all."""
    classes, answer = shown.task.classes, shown.answer_index
    quantity = f"probability of “{shortened(classes[by_patch.of_class], _LONGEST_CLASS)}”"
    pictures = map(
        without_class_token, _streams_on_picture(shown, model, by_patch.streams, quantity)
    )
    captions = (
        f"{shortened(classes[lens.best[answer]], _LONGEST_CLASS)} "
        + percent(float(lens.confidence[answer]))
        for lens in (flow.lens[name] for name in by_patch.streams)
    )
    return [replace(x, caption=words) for x, words in zip(pictures, captions, strict=True)]


def on_one_scale(pictures: Sequence[PatchPicture]) -> list[PatchPicture]:
    """For a wall, which draws that scale once."""
    most = max(picture.shading.limit for picture in pictures if picture.shading)
    return [
        replace(x, shading=x.shading and replace(x.shading, most=most), legend=False)
        for x in pictures
    ]


def scale_of_heads(pictures: Sequence[PatchPicture]) -> Shading:
    """Each head keeps its own scale, or one that looks at a single patch would blank the others."""
    assert pictures[0].shading
    return replace(
        pictures[0].shading, quantity="weight, on each head's own scale", ends=("none", "most")
    )
