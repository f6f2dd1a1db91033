"""Linear attention, the state space, grouped heads, RMSNorm and the gated MLP, by other means."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from explorer.layers.attention.module import Attention
from explorer.layers.attention.scores import Dot
from explorer.layers.context import Context
from explorer.layers.linear_attention import module as linear_attention
from explorer.layers.mlp.module import Mlp
from explorer.layers.ssm import module as ssm
from explorer.nets.network import Block
from explorer.spec import fit
from explorer.spec.layers import CHUNK
from explorer.tasks.registry import task_of
from tests.strategies import model, task

WIDTH, HEADS, SIZE = 12, 3, 4
LENGTHS = [1, 9, 2 * CHUNK + 5]


@pytest.fixture(autouse=True)
def _without_gradients():
    with torch.no_grad():
        yield


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), atol=1e-5, rtol=1e-5)


def affine(linear, vector):
    matrix = getattr(linear, "weight", torch.zeros(len(linear.bias), len(vector)))
    return matrix.double().numpy() @ np.asarray(vector) + linear.bias.double().numpy()


def silu(x):
    return x / (1 + np.exp(-x))


def with_derived(module, layer, x):
    context = Context(tensors={})
    y = layer(x, context)
    shown = {name[1:]: tensor[0] for name, tensor in context.tensors.items()}
    return y[0], shown | module.derived(layer, shown)


def assert_the_map_gives_the_message(shown):
    close(shown["weights"].nan_to_num() @ shown["values"], shown["mixed"])


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("causal", [False, True])
def test_linear_attention_equals_its_recurrent_form(length, causal):
    layer = linear_attention.LinearAttention(WIDTH, HEADS, causal=causal)
    x = torch.randn(2, length, WIDTH)

    def features(linear, vector):
        z = affine(linear, vector).reshape(HEADS, SIZE)
        return np.where(z > 0, z + 1, np.exp(z))

    states, totals = [np.zeros((HEADS, SIZE, SIZE))], [np.zeros((HEADS, SIZE))]
    for vector in x[0]:
        k, v = features(layer.key, vector), affine(layer.value, vector).reshape(HEADS, SIZE)
        states.append(states[-1] + [np.outer(*pair) for pair in zip(k, v, strict=True)])
        totals.append(totals[-1] + k)
    expected = []
    for t, vector in enumerate(x[0], 1):
        q, at = features(layer.query, vector), t if causal else -1
        heads = [q[h] @ states[at][h] / (q[h] @ totals[at][h]) for h in range(HEADS)]
        expected.append(affine(layer.output, np.concatenate(heads)))
    read = states[1:] if causal else states[-1:] * length
    y, shown = with_derived(linear_attention, layer, x)
    close(y, expected)
    close(shown["state"].movedim(1, 0), np.reshape(read, (length, HEADS, -1)))
    close(shown["weights"].nansum(dim=-1), np.ones((HEADS, length)))
    assert_the_map_gives_the_message(shown)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("selective", [False, True])
def test_the_state_space_equals_its_recurrence(length, selective):
    layer = ssm.StateSpace(WIDTH, HEADS, 5, selective=selective)
    x = torch.randn(2, length, WIDTH)
    layer.step.bias.copy_(torch.tensor([-4.0, -1, 1]))
    decay = np.exp(layer.log_decay.normal_(std=0.5).double().numpy())
    h, states, expected = np.zeros((HEADS, 5, SIZE)), [], []
    for vector in x[0]:
        step = np.log1p(np.exp(affine(layer.step, vector)))
        b, c, v = (
            affine(m, vector).reshape(HEADS, -1) for m in (layer.write, layer.read, layer.value)
        )
        for i in range(HEADS):
            h[i] = np.exp(-step[i] * decay[i]) * h[i] + step[i] * np.outer(b[i], v[i])
        z = np.concatenate([c[i] @ h[i] for i in range(HEADS)])
        states.append(h.reshape(HEADS, -1).copy())
        expected.append(affine(layer.output, z * silu(affine(layer.gate, vector))))
    y, shown = with_derived(ssm, layer, x)
    close(y, expected)
    close(shown["state"].movedim(1, 0), states)
    assert_the_map_gives_the_message(shown)


def test_a_fixed_state_space_is_a_convolution_and_a_selective_one_is_not():
    for selective in (False, True):
        layer = ssm.StateSpace(WIDTH, HEADS, 5, selective=selective)
        weights = with_derived(ssm, layer, torch.randn(1, 9, WIDTH))[1]["weights"].nan_to_num()
        assert torch.allclose(weights[:, 1:, 1:], weights[:, :-1, :-1], atol=1e-6) != selective


@pytest.mark.parametrize("kv_heads", [1, 2, 3, 6])
@pytest.mark.parametrize("causal", [False, True])
def test_grouped_heads_equal_torchs(kv_heads, causal):
    layer = Attention(WIDTH, 6, Dot(), scaled=True, causal=causal, kv_heads=kv_heads)
    x = torch.randn(2, 9, WIDTH)
    q, k, v = (
        m(x).view(2, 9, -1, 2).transpose(1, 2) for m in (layer.query, layer.key, layer.value)
    )
    assert k.shape[1] == kv_heads
    mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)
    close(layer(x, Context()), layer.output(mixed.transpose(1, 2).flatten(2)))


def test_groups_that_do_not_divide_the_heads_are_refused_with_some_that_do():
    uneven = model({"kind": "attention", "heads": 4, "kv_heads": 3})
    (problem,) = fit.obstacles(uneven, task_of(task("sort")).shape, 8)
    assert problem.where == ("layers", 0, "kv_heads")
    assert problem.message.endswith("Use 1 or 2 or 4.")


def test_the_gated_mlp_with_silu_is_swiglu():
    layer, x = Mlp(WIDTH, 7, nn.SiLU(), gated=True), torch.randn(1, 5, WIDTH)
    hidden = [silu(affine(layer.gate, vector)) * affine(layer.up, vector) for vector in x[0]]
    close(layer(x, Context())[0], [affine(layer.down, each) for each in hidden])


def test_rms_norm_scales_without_centring():
    block = Block(lambda x, context: x, WIDTH, normaliser="rms", residual=False)
    gain, x = block.before.weight.normal_().numpy(), torch.randn(1, 5, WIDTH) + 2
    expected = [gain * row / np.sqrt(np.mean(row**2) + 1e-5) for row in x[0].numpy()]
    close(block(x, Context())[0], expected)
