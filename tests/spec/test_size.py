import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.spec import fit, reach, size
from explorer.spec.match import match_size
from explorer.spec.shape import Shape
from explorer.spec.templates import TEMPLATES, template
from tests.strategies import ANY_MODEL, assume_fits, model, seeded

SHAPE = Shape(16, 16, (10,), 10, pooled=False)


def parameters(spec):
    return size.total(spec, SHAPE).parameters


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("wanted", [10_000, 200_000])
def test_matching_comes_within_a_few_per_cent(name, wanted):
    assert parameters(match_size(template(name), SHAPE, wanted)) == pytest.approx(wanted, rel=0.07)


@seeded(30)
@given(ANY_MODEL, st.integers(1, 300_000))
def test_a_matched_model_still_fits_and_is_no_further_off(spec, wanted):
    assume_fits(spec, SHAPE)
    matched = match_size(spec, SHAPE, wanted)
    assert not fit.obstacles(matched, SHAPE, 8)
    assert abs(parameters(matched) - wanted) <= abs(parameters(spec) - wanted)
    assert match_size(spec, SHAPE, parameters(spec)) == spec


def test_attention_is_167_times_cheaper_than_a_dense_map_at_a_thousand_by_a_thousand():
    parts = size.parts(model("attention", width=1000), size.shape_at_length(SHAPE, 1000))
    assert round((1000 * 1000) ** 2 / parts[1].cost.multiply_adds) == 167


CAUSAL = {"kind": "conv", "causal": True}


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        (["mlp"], "Reaches only its own token."),
        ([CAUSAL, CAUSAL], "Reaches 4 back."),
        ([CAUSAL, CAUSAL | {"dilation": 2}], "Reaches 6 back."),
        ([{"kind": "conv", "dilation": 3}], "Reaches 3 back and 3 ahead, with holes."),
        ([{"kind": "attention", "window": 2}], "Reaches 2 back and 2 ahead."),
        (["lstm"], "Reaches all earlier positions."),
        (["attention"], "Reaches all 16 positions."),
    ],
)
def test_reach_is_put_into_words(layers, words):
    assert reach.describe_reach(model(*layers), SHAPE) == words


def test_a_model_that_can_see_the_next_token_is_cautioned():
    shape = Shape(8, 8, (10,), 10, pooled=False, next_token=True)
    assert "should predict" in fit.cautions(model("attention"), shape)[0]
    assert not fit.cautions(model({"kind": "attention", "causal": True}), shape)
