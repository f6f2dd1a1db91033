"""Every weight has a cell, and a cell's labels say what its weight joins."""

import numpy as np
import pytest
import torch

from explorer.figures.weight_tables import WeightTables, tensor_title
from explorer.layers.context import Context
from explorer.nets.build import build
from explorer.spec.layers import LAYERS
from explorer.spec.meanings import SPACE
from explorer.spec.model import Model
from explorer.spec.task import TASKS
from explorer.tasks.registry import task_of

TASK = task_of(TASKS.read({"kind": "reverse", "length": 3, "symbols": 3, "letters": True}))
KINDS = ["mlp", "dense", "conv", "gate", "rnn", "gru", "lstm", "ssm", "linear_attention"]
MODELS = [
    *({"layers": [{"kind": kind}]} for kind in KINDS),
    {"layers": [{"kind": "attention", "heads": 4, "kv_heads": 2}], "position": "relative"},
    {"layers": [{"kind": "attention", "score": "location"}], "tied": True},
    {"layers": [{"kind": "attention", "score": "additive"}], "position": "learned"},
    {"layers": [{"kind": "gru"}], "decoder": [{"kind": "cross_attention"}]},
]


def network_of(model):
    network = build(model, TASK.shape, 0)
    return network, {name: x.detach().numpy() for name, x in network.named_parameters()}


@pytest.mark.parametrize("fields", MODELS, ids=str)
def test_every_weight_can_be_reached_and_its_cell_shows_it(fields):
    model = Model(width=8, **fields)
    tensors = network_of(model)[1]
    reached = {name: set() for name in tensors}
    for part in {*model.every_head, *((layer, 0) for layer in model.named_layers)}:
        tables = WeightTables(model, TASK, tensors, part)
        for name in tables.names:
            table = tables.table(name)
            assert tensor_title(name)
            for cell, weight in np.ndenumerate(table.picture.values):
                assert tensors[name][table.index(*cell)] == weight
                assert table.cell_name(*cell)
                reached[name].add(table.index(*cell))
    assert {name: len(cells) for name, cells in reached.items()} == {
        name: tensor.size for name, tensor in tensors.items()
    }


@pytest.mark.parametrize(
    ("kind", "matrix", "row", "shown", "expected"),
    [
        ("conv", "mix", "letter b, 1 back", "update", [0, 0, 1]),
        ("conv", "mix", "letter b, 1 ahead", "update", [1, 0, 0]),
        ("dense", "up", "letter b at 1", "hidden", 1),
        ("dense", "up", "letter b at 2", "hidden", 0),
        ("mlp", "up", "letter c", "hidden", [0, 0, 1]),
    ],
)
def test_a_row_responds_to_what_its_label_names(kind, matrix, row, shown, expected):
    model = Model(width=3, norm="none", layers=[LAYERS.read({"kind": kind})])
    network, tensors = network_of(model)
    for tensor in tensors.values():
        tensor[...] = 0
    tensors["embedding.table"][...] = np.eye(3)
    name = f"layers.0.layer.{matrix}.weight"
    table = WeightTables(model, TASK, tensors, ("layers.0", 0)).table(name)
    rows = [label.replace(SPACE, " ") for label in table.picture.rows]
    tensors[name][table.index(rows.index(row), 0)] = 1

    seen = {}
    network(torch.tensor([[0, 1, 2]]), context=Context(tensors=seen))
    assert seen[f"layers.0.{shown}"][0, ..., 0].tolist() == expected


def test_a_plugins_single_number_is_a_table_of_one_cell():
    model, name = Model(width=4, layers=[{"kind": "mlp"}]), "layers.0.layer.own.gain"
    tensors = network_of(model)[1] | {name: np.array(2, dtype=np.float32)}
    table = WeightTables(model, TASK, tensors, ("layers.0", 0)).table(name)
    assert (table.picture.values.tolist(), table.index(0, 0)) == ([[2]], ())


def test_a_unit_loses_its_meaning_once_a_layer_adds_to_it():
    model = Model(width=4, norm="none", layers=[{"kind": "attention"}, {"kind": "mlp"}])
    tensors = network_of(model)[1]
    tensors["embedding.table"][...] = np.eye(3, 4)
    tensors["layers.0.layer.output.weight"][1:] = 0
    tensors["layers.0.layer.output.bias"][...] = 0
    table = WeightTables(model, TASK, tensors, ("layers.1", 0)).table("layers.1.layer.up.weight")
    rows = [label.replace(SPACE, " ") for label in table.picture.rows]
    assert rows == ["unit 0", "letter b", "letter c", "unused"]
