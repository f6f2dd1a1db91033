"""Attention against torch's own modules, and against loops written from the papers."""

import itertools
import math

import numpy as np
import pytest
import torch
from torch import nn

from explorer.layers.context import Context
from explorer.layers.positions import Alibi, BucketBias, Learned, Sinusoidal
from explorer.nets.build import build
from explorer.nets.hooks import replacements_for
from explorer.spec import fit
from explorer.spec.shape import Shape
from explorer.spec.training import Intervention
from tests.strategies import SCORES, model

N, WIDTH = 7, 12
SHAPE = Shape(N, N, (10,), 10, pooled=False)


def layer_of(spec, name="layers.0"):
    layer = build(spec, SHAPE, 0).get_submodule(f"{name}.layer").requires_grad_(False)
    for parameter in layer.parameters():  # some start at zero, which would hide a mistake
        parameter += 0.1 * torch.randn_like(parameter)
    return layer


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), atol=1e-5, rtol=1e-5)


def copy_into(stock, layer):
    parts = layer.query, layer.key, layer.value
    stock.in_proj_weight.data = torch.cat([part.weight for part in parts])
    stock.in_proj_bias.data = torch.cat([part.bias for part in parts])
    stock.out_proj.load_state_dict(layer.output.state_dict())


@pytest.mark.parametrize("heads", [1, 3])
@pytest.mark.parametrize(
    "mask", [{}, {"causal": True}, {"window": 2}, {"causal": True, "window": 0}]
)
def test_scaled_dot_attention_equals_torchs(heads, mask):
    layer = layer_of(model({"kind": "attention", "heads": heads, **mask}, width=WIDTH))
    stock = nn.MultiheadAttention(WIDTH, heads, batch_first=True).requires_grad_(False)
    copy_into(stock, layer)
    blocked = [
        [
            (mask.get("causal") is True and j > i) or abs(i - j) > mask.get("window", N)
            for j in range(N)
        ]
        for i in range(N)
    ]
    x, context = torch.randn(2, N, WIDTH), Context(layer="it", tensors={})
    output, weights = stock(x, x, x, attn_mask=torch.tensor(blocked), average_attn_weights=False)
    close(layer(x, context), output)
    close(context.tensors["it.weights"], weights)


def test_the_original_transformer_equals_torchs_encoder_and_decoder_layers():
    decoder = [{"kind": kind} for kind in ("attention", "cross_attention", "mlp")]
    spec = model("attention", "mlp", width=WIDTH, norm="after", decoder=decoder)
    network = build(spec, SHAPE, 0).requires_grad_(False)
    encode = nn.TransformerEncoderLayer(WIDTH, 2, 64, 0.0, batch_first=True).requires_grad_(False)
    decode = nn.TransformerDecoderLayer(WIDTH, 2, 64, 0.0, batch_first=True).requires_grad_(False)
    for stock, blocks in ((encode, network.layers), (decode, network.decoder)):
        copy_into(stock.self_attn, blocks[0].layer)
        stock.linear1, stock.linear2 = blocks[-1].layer.up, blocks[-1].layer.down
    copy_into(decode.multihead_attn, network.decoder[1].layer)
    tokens, answers = torch.randint(10, (2, N)), torch.randint(10, (2, 4))
    earlier = torch.cat([torch.zeros(2, 1, dtype=torch.long), answers[:, :-1] + 1], dim=1)
    y = decode(
        network.decoder_embedding.embedding.table[earlier],
        encode(network.embedding.table[tokens]),
        tgt_mask=nn.Transformer.generate_square_subsequent_mask(4),
    )
    close(network(tokens, targets=answers), network.readout.classify(y))


def test_a_pre_norm_block_equals_torchs():
    network = build(model("attention", "mlp", width=WIDTH, activation="gelu"), SHAPE, 0)
    first, second = network.requires_grad_(False).layers
    stock = nn.TransformerEncoderLayer(WIDTH, 2, 64, 0.0, "gelu", batch_first=True, norm_first=True)
    copy_into(stock.requires_grad_(False).self_attn, first.layer)
    stock.linear1, stock.linear2 = second.layer.up, second.layer.down
    x = torch.randn(2, N, WIDTH)
    close(second(first(x, Context()), Context()), stock(x))


def t5_bucket(distance, buckets, max_distance, causal):
    """Half of the buckets are exact; the others grow logarithmically up to `max_distance`."""
    start = 0
    if causal:
        far = max(-distance, 0)
    else:
        buckets //= 2
        start, far = buckets * (distance > 0), abs(distance)
    exact = buckets // 2
    if far < exact:
        return start + far
    wide = math.log(far / exact) / math.log(max_distance / exact) * (buckets - exact)
    return start + min(buckets - 1, exact + int(wide + 1e-9))


def rotated(vector, position, base):
    pairs = vector[0::2] + 1j * vector[1::2]
    pairs = pairs * np.exp(1j * position * base ** (-2 * np.arange(len(pairs)) / len(vector)))
    return np.column_stack([pairs.real, pairs.imag]).ravel()


def by_the_papers(spec, settings, layer, x, source):
    p = {name: value.double().numpy() for name, value in layer.named_parameters()}
    size = WIDTH // settings.heads

    def project(name, vector, head):
        return (p[f"{name}.weight"] @ vector + p[f"{name}.bias"])[head * size : (head + 1) * size]

    def score(h, i, j):
        q = project("query", x[i], h)
        k = None if settings.score == "location" else project("key", source[j], h)
        if spec.position == "rotary":
            q, k = rotated(q, i, spec.rotary_base), rotated(k, j, spec.rotary_base)
        if spec.position == "shaw":
            k = (
                k
                + p["relative.table"][
                    np.clip(j - i, -spec.shaw_clip, spec.shaw_clip) + spec.shaw_clip
                ]
            )
        found = {
            "scaled_dot": lambda: q @ k / math.sqrt(size),
            "dot": lambda: q @ k,
            "general": lambda: q @ p["score.w"][h] @ k,
            "additive": lambda: (
                p["score.v"][h, :, 0] @ np.tanh(p["score.w"][h].T @ q + p["score.u"][h].T @ k)
            ),
            "cosine": lambda: p["score.beta"][h].item() * (q @ k) / math.sqrt((q @ q) * (k @ k)),
            "location": lambda: p["score.w"][h, :, j] @ q,
        }[settings.score]()
        if spec.position == "relative":
            found += 4 * p["relative.table"][h, t5_bucket(j - i, 8, 6, causal=False)]
        if spec.position == "alibi":
            found -= (1 / 16, 1 / 256, 1 / 4)[h] * abs(i - j)
        return found / settings.temperature

    rows = []
    for i in range(len(x)):
        mixed = []
        for h in range(settings.heads):
            powers = [math.exp(score(h, i, j)) for j in range(len(source))]
            values = [project("value", vector, h) for vector in source]
            mixed.append(sum(w * v for w, v in zip(powers, values, strict=True)) / sum(powers))
        rows.append(p["output.weight"] @ np.concatenate(mixed) + p["output.bias"])
    return rows


def _self_attention(score, position):
    layer = {"kind": "attention", "heads": 3, "score": score, "temperature": 0.7}
    sizes = {"rotary_base": 100, "buckets": 8, "max_distance": 6, "shaw_clip": 2}
    return model(layer, width=WIDTH, position=position, **sizes)


_PAIRS = itertools.product(SCORES, ["none", "rotary", "relative", "shaw", "alibi"])


@pytest.mark.parametrize(
    ("score", "position"), [p for p in _PAIRS if not fit.obstacles(_self_attention(*p), SHAPE, 1)]
)
def test_each_score_with_each_relative_scheme_follows_its_definition(score, position):
    spec = _self_attention(score, position)
    layer, x = layer_of(spec), torch.randn(N, WIDTH)
    close(
        layer(x[None], Context())[0],
        by_the_papers(spec, spec.layers[0], layer, x.numpy(), x.numpy()),
    )


@pytest.mark.parametrize("score", SCORES)
def test_cross_attention_reads_keys_and_values_from_the_encoder(score):
    spec = model("mlp", width=WIDTH, decoder=[{"kind": "cross_attention", "score": score}])
    layer, x, memory = layer_of(spec, "decoder.0"), torch.randn(3, WIDTH), torch.randn(N, WIDTH)
    expected = by_the_papers(spec, spec.decoder[0], layer, x.numpy(), memory.numpy())
    close(layer(x[None], Context(memory=memory[None]))[0], expected)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("buckets", "max_distance"), [(32, 128), (4, 3), (9, 20), (16, 100)])
def test_distances_fall_into_t5s_buckets(buckets, max_distance, causal):
    found = BucketBias(1, buckets, max_distance, causal).bucket(torch.arange(-300, 301))
    assert found.tolist() == [t5_bucket(d, buckets, max_distance, causal) for d in range(-300, 301)]


def test_alibi_slopes_are_geometric_and_interleaved_between_powers_of_two():
    assert Alibi(8).slopes == [2**-k for k in range(1, 9)]
    assert Alibi(6).slopes == [1 / 4, 1 / 16, 1 / 64, 1 / 256, 1 / 2, 1 / 8]


@pytest.mark.parametrize("width", [1, 7, 32])
def test_sinusoidal_positions_have_the_closed_form(width):
    expected = [
        [
            (math.cos if i % 2 else math.sin)(p / 10_000 ** (i // 2 * 2 / width))
            for i in range(width)
        ]
        for p in range(64)
    ]
    close(Sinusoidal(width)(torch.arange(64)), expected)


def test_untrained_positions_are_the_same_at_every_length():
    learned = Learned(4, 3)
    assert torch.equal(learned(torch.arange(3)), learned.table)
    assert torch.equal(learned(torch.arange(5)), learned(torch.arange(9))[:5])


def test_a_silenced_head_is_a_head_without_output_weights():
    spec = model("attention", "attention", width=WIDTH)
    layer, x = layer_of(spec), torch.randn(2, N, WIDTH)
    hooks = replacements_for(spec, Intervention(silenced=(("layers.0", 1), ("layers.1", 0))))
    silenced = layer(x, Context(layer="layers.0", replacements=hooks))
    layer.output.weight[:, WIDTH // 2 :] = 0
    close(silenced, layer(x, Context()))


def test_a_temperature_from_outside_is_that_of_a_layer_built_with_it():
    def at(temperature):
        settings = {"kind": "attention", "temperature": temperature, "causal": True}
        return model(settings, width=WIDTH, position="alibi")

    layer, warmer, x = layer_of(at(0.5)), layer_of(at(3)), torch.randn(2, N, WIDTH)
    warmer.load_state_dict(layer.state_dict())
    hooks = replacements_for(at(0.5), Intervention(temperatures=(("layers.0", 3),)))
    close(layer(x, Context(layer="layers.0", replacements=hooks)), warmer(x, Context()))
    assert not torch.allclose(layer(x, Context()), warmer(x, Context()))


@pytest.mark.parametrize(
    "name", ["queries", "keys", "values", "scores", "scaled", "bias", "logits", "weights", "mixed"]
)
def test_every_named_tensor_can_be_replaced_and_is_then_recorded_so(name):
    layer = layer_of(model("attention", width=WIDTH, position="alibi"))
    x, plain = torch.randn(2, N, WIDTH), Context(layer="it", tensors={})
    doubled = Context(layer="it", tensors={}, replacements={f"it.{name}": lambda each: 2 * each})
    assert not torch.allclose(layer(x, plain), layer(x, doubled))
    assert torch.equal(doubled.tensors[f"it.{name}"], 2 * plain.tensors[f"it.{name}"])
