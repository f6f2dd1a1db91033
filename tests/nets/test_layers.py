"""The layers without attention, against torch's own modules and plain loops."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from explorer.layers.context import Context
from explorer.layers.conv.module import Conv
from explorer.layers.dense.module import Dense
from explorer.layers.gate.module import Gate
from explorer.layers.mlp.module import Mlp
from explorer.layers.rnn.module import Recurrent
from explorer.nets.network import Block, Embedding, Readout

N, WIDTH = 9, 6


@pytest.fixture(autouse=True)
def _without_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def x():
    return torch.randn(2, N, WIDTH)


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), atol=1e-5, rtol=1e-5)


def affine(linear, vector):
    return linear.weight.double().numpy() @ np.asarray(vector) + linear.bias.double().numpy()


@pytest.mark.parametrize(("kernel", "dilation"), [(1, 1), (3, 1), (4, 2), (5, 2)])
@pytest.mark.parametrize("form", ["zeros", "circular", "causal"])
def test_a_convolution_equals_torchs(x, kernel, dilation, form):
    causal, circular = form == "causal", form == "circular"
    layer = Conv(WIDTH, kernel, nn.ReLU(), dilation=dilation, causal=causal, circular=circular)
    before = kernel - 1 if causal else (kernel - 1) // 2
    margins = before * dilation, (kernel - 1 - before) * dilation
    wide = functional.pad(x.mT, margins, mode="circular" if circular else "constant")
    weight = layer.mix.weight.view(WIDTH, kernel, WIDTH).mT
    expected = functional.conv1d(wide, weight, layer.mix.bias, dilation=dilation).relu().mT
    close(layer(x, Context()), expected)


def test_a_per_token_mlp_is_two_convolutions_with_kernel_one(x):
    layer = Mlp(WIDTH, 5, nn.Tanh())
    hidden = functional.conv1d(x.mT, layer.up.weight[:, :, None], layer.up.bias).tanh()
    expected = functional.conv1d(hidden, layer.down.weight[:, :, None], layer.down.bias).mT
    close(layer(x, Context()), expected)


def test_a_dense_layer_reads_the_flattened_sequence(x):
    layer = Dense(WIDTH, N, 5, nn.ReLU())
    rows = [affine(layer.down, np.maximum(0, affine(layer.up, row.ravel()))) for row in x]
    close(layer(x, Context()), np.reshape(rows, x.shape))


@pytest.mark.parametrize("causal", [False, True])
def test_the_spatial_gate_follows_gmlp(x, causal):
    layer = Gate(WIDTH, N, 4, nn.Tanh(), causal=causal)
    assert layer.w.abs().max() < 1e-3
    assert (layer.b == 1).all()
    w, b = layer.w.normal_().numpy(), layer.b.normal_().numpy()
    z = [np.tanh(affine(layer.up, vector)) for vector in x[0]]
    normal = [(v[4:] - v[4:].mean()) / np.sqrt(v[4:].var() + 1e-5) for v in z]
    gates = [
        sum(w[i, j] * normal[j] for j in range(i + 1 if causal else N)) + b[i] for i in range(N)
    ]
    close(layer(x, Context())[0], [affine(layer.down, z[i][:4] * gates[i]) for i in range(N)])


def sigmoid(value):
    return 1 / (1 + np.exp(-value))


def states_by_hand(cell, inputs, h):
    w, u, b, c = (parameter.double().numpy() for parameter in cell.parameters())
    memory, states = h, []
    for vector in inputs:
        given, kept = w @ vector + b, u @ h + c
        if isinstance(cell, nn.LSTM):
            i, f, g, o = np.split(given + kept, 4)
            memory = sigmoid(f) * memory + sigmoid(i) * np.tanh(g)
            h = sigmoid(o) * np.tanh(memory)
        elif isinstance(cell, nn.GRU):
            reset, update, _ = np.split(sigmoid(given + kept), 3)
            h = (1 - update) * np.tanh(given[-WIDTH:] + reset * kept[-WIDTH:]) + update * h
        else:
            h = np.tanh(given + kept)
        states.append(h)
    return np.array(states)


@pytest.mark.parametrize("cell", [nn.RNN, nn.GRU, nn.LSTM])
def test_both_directions_of_a_recurrent_layer_follow_the_cells_equations(x, cell):
    layer, inputs = Recurrent(cell, WIDTH, bidirectional=True), x[0].numpy()
    rightwards = states_by_hand(layer.rightwards, inputs, np.zeros(WIDTH))
    leftwards = states_by_hand(layer.leftwards, inputs[::-1], np.zeros(WIDTH))[::-1]
    close(layer(x, Context())[0], rightwards + leftwards)


@pytest.mark.parametrize("cell", [nn.RNN, nn.GRU, nn.LSTM])
def test_a_decoders_state_starts_as_the_encoders_last_output(x, cell):
    layer, summary = Recurrent(cell, WIDTH), torch.randn(2, WIDTH)
    expected = states_by_hand(layer.rightwards, x[1].numpy(), summary[1].numpy())
    close(layer(x, Context(summary=summary))[1], expected)


def test_the_forget_bias_moves_only_the_forget_gate():
    def biases(forget_bias):
        torch.manual_seed(0)
        cell = Recurrent(nn.LSTM, WIDTH, forget_bias=forget_bias).rightwards
        return cell.bias_ih_l0 + cell.bias_hh_l0

    close(biases(5) - biases(0), np.repeat([0, 5, 0, 0], WIDTH))


@pytest.mark.parametrize("pool", ["last", "mean", "max", "attention"])
def test_each_read_out_pools_the_real_positions_only(x, pool):
    readout = Readout(WIDTH, 3, norm=False, pool=pool)
    real, vectors = torch.arange(N).expand(2, N) < 5, x[0, :5].numpy()
    if pool == "attention":
        powers = [np.exp(readout.w.weight[0].numpy() @ vector) for vector in vectors]
        pooled = sum(p * vector for p, vector in zip(powers, vectors, strict=True)) / sum(powers)
    else:
        pooled = {"last": vectors[-1], "mean": vectors.mean(0), "max": vectors.max(0)}[pool]
    close(readout(x, None, Context(real=real))[0, 0], affine(readout.classify, pooled))


def test_a_token_is_the_sum_of_its_fields():
    embedding = Embedding((3, 4), WIDTH)
    found = embedding(torch.tensor([[[2, 1]]]), Context())
    close(found[0, 0], embedding.table[2] + embedding.table[3 + 1])


def test_dropout_zeroes_its_share_in_training_only_and_keeps_the_mean():
    block = Block(lambda x, context: x, WIDTH, norm="none", residual=False, dropout=0.25)
    ones = torch.ones(100, 100, WIDTH)
    dropped = block(ones, Context())
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
    assert torch.equal(block.eval()(ones, Context()), ones)
