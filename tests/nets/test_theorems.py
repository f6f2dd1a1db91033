"""What must hold of every model of a kind, whatever its weights."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.flop_counter import FlopCounterMode

from explorer.layers.context import Context
from explorer.nets.build import build
from explorer.spec import reach, size
from explorer.spec.shape import Shape
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from tests import strategies as some
from tests.strategies import ANY_MODEL, ANY_TASK, assume_fits, models, seeded

N = 8
SHAPE = Shape(N, N, (10,), 10, pooled=False)


def network_of(model, shape=SHAPE):
    assume_fits(model, shape)
    torch.manual_seed(0)
    network = build(model, shape, 0).double().eval().requires_grad_(False)
    for parameter in network.parameters():  # some start at zero, which would hide a mistake
        parameter += 0.3 * torch.randn_like(parameter)
    return network


def close(a, b):
    torch.testing.assert_close(a, b, atol=1e-5, rtol=1e-5)


@seeded(60)
@given(models(some.CAUSAL_LAYER), st.integers(1, N - 1))
def test_a_causal_model_ignores_the_future(model, cut):
    network, tokens = network_of(model), torch.randint(10, (3, N))
    other = torch.cat([tokens[:, :cut], (tokens[:, cut:] + 1) % 10], dim=1)
    assert torch.equal(network(tokens)[:, :cut], network(other)[:, :cut])
    assert not reach.sees_future(model, SHAPE)


_UNMASKED_DECODER = st.lists(
    st.one_of(some.attention(), some.conv(), some.gate(), some.MLP), min_size=1, max_size=2
).map(lambda layers: [*layers, {"kind": "cross_attention"}])


@seeded(50)
@given(models(decoder=some.DECODER | _UNMASKED_DECODER), st.integers(0, N - 1))
def test_a_decoder_never_sees_the_answer_that_it_is_writing(model, cut):
    network, (tokens, answers) = network_of(model), torch.randint(10, (2, 3, N))
    other = torch.cat([answers[:, :cut], (answers[:, cut:] + 1) % 10], dim=1)
    first, second = network(tokens, targets=answers), network(tokens, targets=other)
    assert torch.equal(first[:, : cut + 1], second[:, : cut + 1])


@seeded(25)
@given(models(decoder=some.DECODER))
def test_generated_answers_are_those_that_teacher_forcing_on_them_gives(model):
    network, tokens = network_of(model), torch.randint(10, (3, N))
    answers = network.generate(tokens, torch.ones(3, N, dtype=torch.bool))
    assert torch.equal(network(tokens, targets=answers).argmax(dim=-1), answers)


_BLIND = some.attention(score=st.sampled_from(some.SCORES[:-1]), causal=False, window=None)


@seeded(40)
@given(models(_BLIND | some.MLP, positions=["none"]), st.permutations(range(N)))
def test_unmasked_attention_without_positions_commutes_with_permutations(model, order):
    network, tokens = network_of(model), torch.randint(10, (3, N))
    close(network(tokens[:, order]), network(tokens)[:, order])
    assert not reach.sees_order(model)


@seeded(40)
@given(
    models(positions=["rotary", "relative", "shaw", "alibi"], layer=some.attention()),
    st.integers(1, 9),
)
def test_relative_schemes_ignore_a_common_offset(model, offset):
    network, tokens = network_of(model), torch.randint(10, (3, N))
    close(network(tokens, context=Context(offset=offset)), network(tokens))


def test_absolute_schemes_notice_an_offset():
    for position in ("sinusoidal", "learned"):
        network, tokens = (
            build(some.model("mlp", position=position), SHAPE, 0),
            torch.ones(1, N).long(),
        )
        assert not torch.allclose(network(tokens, context=Context(offset=1)), network(tokens))


@seeded(80)
@given(ANY_MODEL, st.booleans())
def test_no_answer_depends_on_a_token_beyond_its_reach(model, pooled):
    shape = Shape(N, 1 if pooled else N, (10,), 10, pooled)
    network, tokens = network_of(model, shape), torch.randint(9, (1, N))
    answers = torch.randint(10, (1, shape.answers))
    links = reach.answer_links(model, shape, N, shape.answers)
    unchanged = network(tokens, targets=answers)[0]
    for position, swap in enumerate(torch.eye(N, dtype=torch.long)):
        moved = (network(tokens + swap, targets=answers)[0] != unchanged).any(dim=-1).numpy()
        assert not (moved & ~links[:, position]).any()


@seeded(40)
@given(models(some.conv(), activation=st.just("tanh"), norm=st.just("none")))
def test_every_token_within_a_convolutions_reach_counts(model):
    network, tokens = network_of(model), torch.randint(9, (1, N))
    swapped = network(tokens + torch.eye(N, dtype=torch.long))
    moved = (swapped - network(tokens)).abs().amax(dim=-1).T > 1e-12
    np.testing.assert_array_equal(moved, reach.encoder_links(model, N))


@seeded(50)
@given(models(some.attention(), decoder=st.just([]) | some.DECODER))
def test_every_attention_row_sums_to_one_even_with_padding(model):
    network, context = network_of(model), Context(tensors={})
    tokens = torch.randint(10, (2, N))
    tokens[0, 3:] = -1
    network(tokens, targets=tokens, context=context)
    for name in model.attention_layers:
        weights = context.tensors[f"{name}.weights"]
        close(weights.sum(dim=-1), torch.ones_like(weights[..., 0]))
        assert (weights >= 0).all()


@seeded(120)
@given(ANY_MODEL, st.booleans(), st.integers(1, N - 1))
def test_a_padded_row_gives_the_answers_of_the_row_alone(model, pooled, length):
    shape = Shape(N, 1 if pooled else N, (10,), 10, pooled)
    network, count = network_of(model, shape), 1 if pooled else length
    tokens, answers = torch.randint(10, (2, N)), torch.randint(10, (2, shape.answers))
    tokens[0, length:], answers[0, count:] = -1, -1
    alone = network(tokens[:1, :length], targets=answers[:1, :count])
    close(network(tokens, targets=answers)[:1, :count], alone)


@seeded(100)
@given(ANY_MODEL, ANY_TASK)
def test_each_parts_parameter_count_equals_torchs(model, task):
    shape = task_of(task).shape
    network = network_of(model, shape)
    for part in size.parts(model, shape):
        owned = network.get_submodule(part.name).parameters()
        assert part.cost.parameters == sum(parameter.numel() for parameter in owned), part.name
    assert size.total(model, shape).parameters == sum(p.numel() for p in network.parameters())


@seeded(80)
@given(ANY_MODEL, ANY_TASK)
def test_multiply_adds_equal_torchs_flop_counter(model, task):
    """In double precision torch's LSTM is made of matrix products, so the counter sees it too."""
    shape, batch = task_of(task).shape, held_out(task)[:1]
    network = network_of(model, shape)
    with FlopCounterMode(display=False) as counter:
        network(*map(torch.tensor, (batch.tokens, batch.at, batch.targets)))
    assert counter.get_total_flops() == 2 * size.total(model, shape).multiply_adds


def test_initial_weights_depend_on_the_seed_alone_and_leave_torchs_stream_untouched():
    model, state = some.model("attention", "lstm", position="learned"), torch.get_rng_state()
    first = build(model, SHAPE, 3).state_dict()
    assert torch.equal(torch.get_rng_state(), state)
    torch.rand(5)
    torch.testing.assert_close(build(model, SHAPE, 3).state_dict(), first, atol=0, rtol=0)
    assert not torch.equal(build(model, SHAPE, 4).embedding.table, first["embedding.table"])
