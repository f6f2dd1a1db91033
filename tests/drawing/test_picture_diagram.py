"""The diagram, the gradients and the costs of models of pictures. None of this needs Qt."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from explorer.analysis import costs
from explorer.analysis.questions import FollowExample, InputGradient, Stopwatch, example_of
from explorer.diagram.close_up import close_up_tensors
from explorer.diagram.contents import Diagram
from explorer.diagram.cutting import pulled_apart
from explorer.diagram.layout import LEAST_HEIGHT, LEAST_WIDTH, fit, lay_out
from explorer.diagram.network import draw_diagram
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.style import SLIDE_LEAST, VIEW_LEAST
from explorer.session.shown_example import ShownExample
from explorer.spec import reach, size
from explorer.spec.experiment import read_experiment
from explorer.spec.layers import LAYERS
from explorer.spec.model import Model
from explorer.spec.patches import PatchGrid
from explorer.spec.run import entrants
from explorer.spec.shape import Shape
from explorer.spec.templates import PICTURE_TEMPLATES, template
from explorer.tasks.data import held_out
from explorer.training.loaded_model import LoadedModel
from explorer.training.probes.flow import follow
from explorer.training.probes.gradient import by_distance
from explorer.training.probes.stopwatch import stopwatch

BOX = Rect(0, 0, 1200, 480)
CONV = {"kind": "conv"}
CNN = {"patch": 1, "width": 4, "layers": [CONV | {"pool": 2}, CONV | {"stride": 2}]}
GRIDS = [
    PatchGrid(24, 24, 1, 8),
    PatchGrid(16, 16, 1, 1),
    PatchGrid(8, 32, 3, 2),
    PatchGrid(224, 224, 3, 16, class_token=True),
]


def shape_of(grid):
    return Shape(
        length=grid.length,
        answers=1,
        vocabulary=(),
        classes=3,
        pooled=True,
        grid=grid,
        usual_patch=grid.side,
    )


def loaded_on(kind, model):
    experiment = read_experiment({"task": {"kind": kind}, "models": [model]})
    return LoadedModel(entrants(experiment)[0].runs[0])


def drawn(loaded, selected, least=VIEW_LEAST, token=None):
    model, shape = loaded.spec.model, loaded.task.shape
    shown = ShownExample(loaded.task, example_of(held_out(loaded.spec.task).row(0)), token)
    tensors = fit(model, shape, BOX.width, BOX.height, selected).tensors
    if least == SLIDE_LEAST:
        tensors = close_up_tensors(model, selected)
    flow = follow(loaded, FollowExample(shown.example, shown.answer_index, tensors))
    links = reach.links_by_layer(model, shape.length, shape.grid)
    diagram = Diagram(model, shown, flow, selected, links=links)
    targets = draw_diagram(diagram, drawing := Drawing(least), BOX)
    return diagram, drawing, targets


@pytest.mark.parametrize("grid", GRIDS, ids=lambda grid: str(grid.length))
@pytest.mark.parametrize("name", PICTURE_TEMPLATES)
def test_the_picture_overlaps_nothing(name, grid):
    model = template(name, shape_of(grid)).but(patch=0)
    for selected in ["", *model.named_layers]:
        layout = lay_out(model, shape_of(grid), LEAST_WIDTH, LEAST_HEIGHT, (selected, 0))
        boxes = [x for c in layout.columns for x in (c.picture, c.box, c.stream) if x]
        assert layout.width < LEAST_WIDTH * 1.15
        assert not any(a.intersects(b) for a, b in combinations([*boxes, layout.answer], 2))


def test_one_bright_patch_of_an_oblong_picture_stays_in_its_row_and_column():
    grid, pixels = PatchGrid(4, 6, 1, 2), np.zeros((4, 6, 1), np.uint8)
    pixels[2:, 4:] = [[[255], [255]], [[255], [0]]]
    bright = (pulled_apart(pixels, grid, pitch=6, gap=2) == 255).all(axis=2)
    expected = np.zeros((12, 18), bool)
    expected[7:9, 13:17] = expected[9:11, 13:15] = True
    np.testing.assert_equal(bright, expected)


def test_a_stream_that_gets_shorter_has_its_own_sizes_and_follows_the_same_place():
    diagram, drawing, targets = drawn(loaded_on("shapes", CNN), ("layers.1", 0), token=5 * 16 + 9)
    words = [text.text for text in drawing.texts]
    assert [x for x in words if "tokens ×" in x] == [f"{n} tokens × 4" for n in (256, 64, 16)]
    assert {"256 patches of one pixel", "sees 16 of 256"} <= set(words)
    maps = [target for target in targets if target.picture and target.picture.row is not None]
    followed = {len(x.picture.values): x.picture.rows[x.picture.row] for x in maps}
    assert followed == {256: "6,10", 64: "3,5", 16: "2,3"}
    for target in maps:  # a click on the followed row keeps to it
        token = diagram.token_at(target.part, target.picture.row, before=target.is_input)
        clicked = replace(diagram, shown=replace(diagram.shown, token=token))
        assert clicked.followed_row(target.part, before=target.is_input) == target.picture.row


@pytest.mark.parametrize("least", [VIEW_LEAST, SLIDE_LEAST])
def test_a_kernel_lies_on_the_grid_that_its_layer_reads(least):
    diagram, _, targets = drawn(loaded_on("shapes", CNN), ("layers.1", 0), least, 5 * 16 + 9)
    (kernel,) = (x for x in targets if x.patches and x.part == "layers.1")
    shading = kernel.patches.shading
    expected = np.zeros((8, 8), bool)
    expected[1:4, 3:6] = True  # around row 1 and column 2 of its output, at a stride of 2
    np.testing.assert_equal(shading.grid.as_map(shading.values) > 0, expected)
    top_right = kernel.row_at((kernel.box.right - 1, kernel.box.top + 1))
    assert diagram.token_at("layers.1", top_right, before=kernel.is_input) == 16 + 15


@pytest.mark.parametrize("kind", ["shapes", "twins"])
def test_every_kind_of_layer_has_a_close_up_and_so_has_the_cutting(kind):
    kinds = [name for name, layer in LAYERS.items() if not (layer.reads_encoder or layer.version)]
    layers = [CONV | {"stride": 2}, *({"kind": name} for name in kinds)]
    loaded = loaded_on(kind, {"patch": 4, "width": 4, "position": "learned", "layers": layers})
    for part in loaded.spec.model.streams:
        _, drawing, targets = drawn(loaded, (part, 0), SLIDE_LEAST)
        letters = [x.box.adjusted(1, x.size / 4, -1, -x.size / 4) for x in drawing.texts]
        assert not any(one.intersects(other) for one, other in combinations(letters, 2))
        assert not any(text.cut or text.size < SLIDE_LEAST for text in drawing.texts)
        assert any(target.has_map for target in targets)


def test_each_cell_has_its_answer_and_a_click_follows_it():
    loaded = loaded_on("twins", CNN | {"patch": 2})
    diagram, _, targets = drawn(loaded, ("", 0))
    cells = [target for target in targets if target.tip.startswith("For cell")]
    answers = loaded.logits(diagram.shown.solved)[0].argmax(dim=1).tolist()
    assert len(cells) == 9
    for index, (cell, answer) in enumerate(zip(cells, answers, strict=True)):
        assert f"answers {loaded.task.classes[answer]}" in cell.tip
        token = diagram.token_at(cell.part, cell.row_at(cell.box.centre))
        assert ShownExample(loaded.task, diagram.shown.example, token).answer_index == index


def test_the_gradient_by_distance_counts_rows_and_columns():
    loaded = loaded_on("twins", {"patch": 4, "width": 4, "layers": [CONV]})
    assert np.flatnonzero(by_distance(loaded, InputGradient())).tolist() == [0, 1]


def test_the_length_grows_with_the_pictures_side_and_falls_with_the_patch():
    model = Model(layers=[{"kind": "attention"}])
    for patch, side, length in ((4, 16, 8), (4, 32, 32), (8, 32, 8), (4, 30, 32)):
        shape = shape_of(PatchGrid(8, 16, 3, patch))
        assert costs.parts_at(model, shape, side, 32)[1].output == (length, 32)
    shape = shape_of(GRIDS[-1])
    assert costs.parts_at(model, shape, costs.own_size(shape), 32) == size.parts(model, shape)
    assert stopwatch(loaded_on("twins", CNN | {"patch": 4}), Stopwatch(32, 4)) > 0
