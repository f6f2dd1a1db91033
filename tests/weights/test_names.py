"""The formulas name every tensor as torch does, so a start is checked before anything is built."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.frozen import locks_by_part
from explorer.nets.build import build
from explorer.spec import size
from explorer.spec.shape import Shape
from explorer.spec.weights import count, weight_shapes
from explorer.tasks.registry import task_of
from tests.strategies import ANY_MODEL, ANY_TASK, assume_fits, model, seeded

SHAPE = Shape(6, 6, (10,), 10, pooled=False, answers_are_tokens=True)


@seeded(200)
@given(ANY_MODEL, ANY_TASK, st.booleans())
def test_names_shapes_and_order_are_those_of_the_network(spec, task, tied):
    shape = task_of(task).shape
    spec = spec.but(tied=tied and shape.answers_are_tokens and not spec.decoder)
    assume_fits(spec, shape)
    built = [(name, tuple(x.shape)) for name, x in build(spec, shape, 0).named_parameters()]
    assert list(weight_shapes(spec, shape).items()) == built
    assert count(weight_shapes(spec, shape)) == size.total(spec, shape).parameters


def test_freezing_layer_one_leaves_layer_ten():
    spec = model(*["mlp"] * 11, frozen=["Layers.1"])
    assert [part for part, lock in locks_by_part(spec, SHAPE).items() if lock] == ["layers.1"]


def test_a_part_may_be_frozen_in_part():
    spec = model("attention", norm="none", frozen=["layers.0.layer.query"])
    lock = locks_by_part(spec, SHAPE)["layers.0"]
    assert lock.frozen / lock.total == 0.25


@pytest.mark.parametrize("part", ["embedding", "readout"])
def test_a_tied_table_is_frozen_by_either_name(part):
    spec = model(tied=True, frozen=[part])
    assert spec.is_frozen("embedding.table")
    assert spec.is_frozen("readout.classify.weight")
