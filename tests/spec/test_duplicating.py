"""Duplicating a layer, or the block that it is in."""

import pytest

from explorer.analysis.plan import checked
from explorer.spec import limits
from explorer.spec.experiment import read_experiment
from explorer.spec.layer_edits import block_around, duplicate_layers
from explorer.spec.problems import BadInputError
from explorer.spec.templates import template


def race(*models):
    return read_experiment({"task": {"kind": "reverse"}, "models": models})


@pytest.mark.parametrize(
    ("name", "stack", "blocks"),
    [
        ("Causal transformer", "layers", [[0, 1], [2, 3]]),
        ("Compact transformer", "layers", [[0], [1, 2]]),
        ("CNN", "layers", [[0], [1], [2]]),
        ("Original transformer", "decoder", [[0, 1, 2]]),
    ],
)
def test_a_block_is_the_same_from_each_of_its_layers(name, stack, blocks):
    for block in blocks:
        names = [f"{stack}.{index}" for index in block]
        assert all(block_around(template(name), each) == names for each in names)


def test_what_names_a_layer_stays_with_it_and_the_copy_has_only_its_settings():
    layers = [
        {"kind": "attention", "heads": 4},
        {"kind": "mlp", "hidden": 2},
        {"kind": "attention"},
    ]
    base = {
        "name": "Base",
        "layers": layers,
        "frozen": ["layers.0", "layers.2"],
        "changes": [{"step": 5, "layer": "layers.2", "silence": 1}],
        "weights": {"layers.2.before.bias": [0.5] * 32},
    }
    before = checked(race(base, {"start": {"model": "Base"}, "frozen": ["layers.2"]}))
    model, heir = checked(duplicate_layers(before, 0, ["layers.0", "layers.1"])).models
    old = before.models[0].layers
    assert model.layers == (*old[:2], *old)
    assert (model.frozen, heir.frozen) == (("layers.0", "layers.4"), ("layers.4",))
    assert (model.changes[0].layer, list(model.weights)) == ("layers.4", ["layers.4.before.bias"])
    with pytest.raises(BadInputError, match="has the layers of its start, Base"):
        duplicate_layers(before, 1, ["layers.0"])


def test_the_limit_is_named():
    full = race({"layers": [{"kind": "mlp"}] * (limits.LAYERS - 1)})
    with pytest.raises(BadInputError, match=f"the limit is {limits.LAYERS}"):
        duplicate_layers(full, 0, ["layers.0", "layers.1"])
