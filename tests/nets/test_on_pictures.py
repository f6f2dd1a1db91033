"""The layers on a picture's grid, against torch's own and against their formulas."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from explorer.layers.context import Context
from explorer.layers.registry import derived_tensors
from explorer.nets.adapters import merged
from explorer.nets.build import build
from explorer.spec import fit, reach, size
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape
from explorer.spec.weights import weight_shapes
from tests.strategies import GRID_CONV, PICTURE_MODEL, assume_fits, model, seeded


def shape_of(height, width, side=1, channels=1, cells=0):
    grid = PatchGrid(height, width, channels, side)
    answers = cells**2 or 1
    return Shape(grid.length, answers, (), 5, not cells, grid=grid, cells=cells, usual_patch=side)


SHAPES = st.sampled_from([shape_of(6, 10, 2), shape_of(8, 6, 2, 3), shape_of(6, 6, 2, cells=3)])


def pictures(grid, rows=2):
    size = (rows, grid.height, grid.width, grid.channels)
    return np.random.default_rng(0).integers(256, size=size)


def run(spec, shape, network=None):
    """The named tensors of a pass over random pictures."""
    grid, tensors = spec.recut(shape).grid, {}
    network = network or build(spec, shape, 0)
    network(torch.tensor(grid.cut(pictures(grid))), context=Context(tensors=tensors))
    return tensors


def planes(x, grid):
    return x.mT.reshape(len(x), -1, grid.rows, grid.columns)


@pytest.mark.parametrize("class_token", [False, True])
def test_a_patch_of_an_oblong_picture_is_the_token_of_its_own_row_and_column(class_token):
    grid = PatchGrid(4, 6, 3, 2, class_token)
    pixels = np.zeros((4, 6, 3), np.uint8)
    pixels[2, 5, 1] = 9
    tokens = grid.cut(pixels)
    (lit,) = np.flatnonzero(tokens.any(axis=1))
    assert (lit, grid.name(lit), grid.box(lit)) == (grid.position_at(2, 5), "2,3", (2, 4, 4, 6))
    assert np.argwhere(grid.as_map(tokens.any(axis=1))).tolist() == [[1, 2]]
    assert np.array_equal(grid.join(tokens), pixels)


def test_the_patch_embedding_is_a_convolution_whose_stride_is_its_kernel():
    spec, shape = model(width=4), shape_of(6, 9, 3, channels=3)
    network, own = build(spec, shape, 0), nn.Conv2d(3, 4, 3, stride=3)
    project = network.embedding.project
    own.weight.data = project.weight.view(4, 3, 3, 3).permute(0, 3, 1, 2)
    own.bias.data = project.bias
    expected = own(torch.tensor(pictures(shape.grid)).permute(0, 3, 1, 2) / 255)
    found = planes(run(spec, shape, network)["embedding.output"], shape.grid)
    torch.testing.assert_close(found, expected)


@seeded(30)
@given(
    st.sampled_from([1, 3, 5]),
    *[st.integers(1, 3)] * 3,
    st.sampled_from(["zero", "circular"]),
)
def test_the_convolution_is_torchs(kernel, dilation, stride, pool, padding):
    settings = {"kernel": kernel, "dilation": dilation, "stride": stride}
    spec = model({"kind": "conv", "pool": pool, "padding": padding, **settings}, width=4)
    shape = shape_of(7, 10)
    network = build(spec, shape, 0)
    mode = "zeros" if padding == "zero" else padding
    conv = nn.Conv2d(4, 4, kernel, stride, kernel // 2 * dilation, dilation, padding_mode=mode)
    mix = network.layers[0].layer.mix
    conv.weight.data = mix.weight.view(4, kernel, kernel, 4).permute(0, 3, 1, 2)
    conv.bias.data = mix.bias
    own = nn.Sequential(conv, nn.ReLU(), nn.MaxPool2d(pool, ceil_mode=True))
    shown = run(spec, shape, network)
    stream, normed = (planes(shown[f"layers.0.{x}"], shape.grid) for x in ("stream", "input"))
    expected = own(normed) + nn.AvgPool2d(stride * pool, ceil_mode=True)(stream)
    found = planes(shown["layers.0.output"], spec.grid_after("layers.0", shape))
    torch.testing.assert_close(found, expected)


@seeded(30)
@given(GRID_CONV)
def test_any_convolution_is_its_formula_and_its_map_joins_what_it_links(layer):
    spec, shape = model(layer | {"pool": 1}, width=3, activation="none"), shape_of(4, 5)
    network, (conv,) = build(spec, shape, 0), spec.layers
    shown, module = run(spec, shape, network), network.layers[0].layer
    x = shown["layers.0.input"].view(2, 4, 5, 3)
    matrices = module.mix.weight.view(3, conv.kernel, conv.kernel, 3)
    expected = []
    for row, column in product(range(0, 4, conv.stride), range(0, 5, conv.stride)):
        total = module.mix.bias.expand(2, 3)
        for (s, down), (t, right) in product(enumerate(conv.taps), repeat=2):
            r, c = row + down, column + right
            if conv.padding == "circular" or (0 <= r < 4 and 0 <= c < 5):
                total = total + x[:, r % 4, c % 5] @ matrices[:, s, t].T
        expected.append(total)
    torch.testing.assert_close(shown["layers.0.update"], torch.stack(expected, dim=1))
    pooling = model(layer, width=3)
    module = build(pooling, shape, 0).layers[0].layer
    mixing = derived_tensors(pooling.layers[0], module, {"input": x[0].flatten(0, 1)})["mixing"]
    assert np.array_equal(mixing > 0, pooling.layers[0].links_on(shape.grid))


@seeded(60)
@given(PICTURE_MODEL, SHAPES, st.sampled_from([0, 2]))
def test_the_formulas_give_the_networks_weights_and_streams(spec, shape, lora):
    spec = spec.but(lora=lora)
    assume_fits(spec, shape)
    network = build(spec, shape, 0)
    built = [(name, tuple(x.shape)) for name, x in network.named_parameters()]
    assert list(weight_shapes(spec, shape).items()) == built
    assert size.total(spec, shape).parameters == sum(x.numel() for x in network.parameters())
    shown = run(spec, shape, network)
    *streams, readout = size.parts(spec, shape)
    assert [x.output for x in streams] == [shown[f"{x}.output"].shape[1:] for x in spec.streams]
    assert readout.output == shown["readout.logits"].shape[1:]


@pytest.mark.parametrize("layer", [{"stride": 2}, {"pool": 2, "kernel": 2}, {"dilation": 2}])
def test_the_multiply_adds_are_those_that_torch_counts(layer):
    spec, shape = model({"kind": "conv"} | layer, "attention", "mlp"), shape_of(6, 10, 2, 3)
    network = build(spec, shape, 0)
    with FlopCounterMode(display=False) as counter:
        run(spec, shape, network)
    assert counter.get_total_flops() == 2 * 2 * size.total(spec, shape).multiply_adds


@seeded(60)
@given(PICTURE_MODEL, SHAPES)
def test_no_answer_moves_with_a_patch_out_of_reach(spec, shape):
    assume_fits(spec, shape)
    shape, network = spec.recut(shape), build(spec, shape, 0).double()
    tokens = np.repeat(shape.grid.cut(pictures(shape.grid, 1)), shape.length + 1, axis=0)
    tokens[np.arange(shape.length) + 1, np.arange(shape.length)] //= 3
    logits = network(torch.tensor(tokens)).detach().numpy()
    moved = np.abs(logits[1:] - logits[0]).max(axis=2).T > 1e-9
    assert not (moved & ~reach.answer_links(spec, shape, shape.length, shape.answers)).any()


@seeded(30)
@given(st.lists(GRID_CONV, min_size=1, max_size=3), st.booleans())
def test_the_receptive_field_is_exactly_what_moves_a_token(layers, residual):
    spec = model(*layers, width=2, activation="none", norm="none", residual=residual)
    shape, tensors = shape_of(5, 7), {}
    network = build(spec, shape, 0).double()
    for name, weight in network.named_parameters():  # so that nothing cancels or hides a patch
        nn.init.constant_(weight, 1.0 if name.endswith("weight") else 0.0)
    network(torch.eye(35, dtype=torch.long)[:, :, None], context=Context(tensors=tensors))
    for name, links in reach.links_by_layer(spec, 35, shape.grid).items():
        assert np.array_equal(tensors[f"{name}.output"].any(dim=2).T, links)


def test_a_convolution_that_wraps_round_answers_the_same_wherever_a_thing_stands():
    spec = model(*[{"kind": "conv", "padding": "circular"}] * 2, readout="max")
    shape = shape_of(5, 7)
    network, pixels = build(spec, shape, 0), pictures(shape.grid)
    moved = np.roll(pixels, (2, 3), axis=(1, 2))
    torch.testing.assert_close(*(network(torch.tensor(shape.grid.cut(x))) for x in (pixels, moved)))


@pytest.mark.parametrize("position", ["rotary", "relative", "shaw", "alibi"])
def test_relative_positions_know_the_offset_in_rows_and_columns_and_nothing_else(position):
    spec, shape = model("attention", width=16, position=position), shape_of(3, 4)
    network, tensors = build(spec, shape, 0), {}
    if position == "relative":
        nn.init.normal_(network.layers[0].layer.relative.table)
    network(torch.full((1, 12, 1), 200), context=Context(tensors=tensors))
    logits, by_offset = tensors["layers.0.logits"][0, 0].detach(), {}
    for (i, here), (j, there) in product(enumerate(shape.grid.places()), repeat=2):
        first = by_offset.setdefault(tuple(there - here), float(logits[i, j]))
        assert float(logits[i, j]) == pytest.approx(first, abs=1e-5)
    # Both pairs are one token apart, if the rows are laid end to end.
    assert by_offset[0, 1] != pytest.approx(by_offset[1, -3], abs=1e-4)
    assert by_offset[1, 0] != pytest.approx(by_offset[2, 0], abs=1e-4)


def test_sinusoidal_positions_give_half_their_numbers_to_the_row_and_half_to_the_column():
    shape = shape_of(3, 4)
    vectors = run(model(width=8, position="sinusoidal"), shape)["embedding.positions"][0]
    for vector, (row, column) in zip(vectors, shape.grid.places(), strict=True):
        angles = np.array([row, row / 100, column, column / 100])
        np.testing.assert_allclose(vector[0::2], np.sin(angles), atol=1e-6)
        np.testing.assert_allclose(vector[1::2], np.cos(angles), atol=1e-6)


def test_a_window_is_a_square_that_does_not_wrap_into_the_next_row():
    spec, shape = model({"kind": "attention", "window": 1}), shape_of(3, 4)
    seen = run(spec, shape)["layers.0.weights"][0, 0] > 0
    assert seen[3].nonzero().ravel().tolist() == [2, 3, 6, 7]
    assert np.array_equal(seen, spec.layers[0].links_on(shape.grid))


def test_an_adapter_on_a_convolution_can_be_merged_into_its_kernels():
    spec, shape = model({"kind": "conv", "stride": 2}, lora=2), shape_of(5, 6)
    network = build(spec, shape, 0)
    before = run(spec, shape, network)["readout.logits"]
    nn.init.normal_(network.layers[0].layer.mix.lora_b)
    after = run(spec, shape, network)["readout.logits"]
    assert not torch.allclose(before, after)
    torch.testing.assert_close(run(spec, shape, merged(network))["readout.logits"], after)


CONV = {"kind": "conv"}


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (model("mlp"), "Reaches 1 × 1 pixels."),
        (model(CONV, CONV, patch=2), "Reaches 10 × 10 pixels."),
        (model(CONV | {"pool": 2}, CONV, readout="max"), "Reaches 8 × 8 pixels, then pools."),
        (model(CONV | {"padding": "circular"}), "Reaches 3 × 3 pixels."),
        (model(CONV | {"dilation": 2}), "Reaches 5 × 5 pixels, with holes."),
        (model("dense"), "Reaches the whole picture."),
    ],
)
def test_the_receptive_field_is_put_into_words(spec, words):
    assert reach.describe_reach(spec, shape_of(16, 16)) == words


@pytest.mark.parametrize(
    ("spec", "shape", "words"),
    [
        (
            model(patch=3),
            shape_of(8, 12),
            "12 × 8 cannot be cut into patches of 3. Use one of: 1, 2, 4.",
        ),
        (model(), shape_of(64, 64), "4,096 tokens, and the limit is 1,024. Use one of: 2, 4,"),
        (model("gru", decoder=[{"kind": "gru"}]), shape_of(4, 4), "no decoder"),
        (model("attention", width=12, position="rotary"), shape_of(4, 4), "Use width 16"),
        (model(CONV | {"pool": 2}), replace(shape_of(4, 4), grid=None), "Set pool = 1"),
    ],
)
def test_what_cannot_be_built_is_refused_with_what_would_work(spec, shape, words):
    assert words in fit.obstacles(spec, shape, 8)[0].message


@seeded(30)
@given(PICTURE_MODEL, SHAPES)
def test_a_model_that_is_taken_to_another_task_still_fits(spec, shape):
    assume_fits(spec, shape)
    sequences = Shape(6, 1, (4,), 3, pooled=True)
    for other in (sequences, shape_of(9, 9, 3)):
        assert not fit.obstacles(fit.adapted_to_task(spec, other), other, 8)
