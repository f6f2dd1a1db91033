"""Choosing a start and locking parts, as the panel does."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.diagnoses import Remedy, diagnose
from explorer.analysis.plan import checked
from explorer.session.compound_edits import choose_start, with_remedy
from explorer.spec import edits, layer_edits
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.start import Start
from explorer.spec.weight_edits import starts_in_experiment, with_lock
from explorer.spec.weights import weight_shapes
from explorer.tasks.registry import task_of
from explorer.training.run import train_run
from tests.strategies import seeded
from tests.weights.families import BASE, add_successor, family, race_of

PARTS = ["embedding", "layers.0", "layers.1", "layers.10", "readout"]
BEGINNINGS = [*PARTS, "", "layers", "layers.1.layer.up", "readout.classify", "lay"]


@seeded(40)
@given(
    st.lists(st.sampled_from(BEGINNINGS), max_size=3),
    st.sampled_from(PARTS),
    st.booleans(),
    st.booleans(),
)
def test_a_lock_changes_its_own_part_and_no_other(frozen, part, locked, tied):
    before = race_of({"width": 4, "layers": [{"kind": "mlp"}] * 11, "frozen": frozen, "tied": tied})
    shape = task_of(before.task).shape
    after = checked(with_lock(before, 0, part, shape, locked=locked))
    for name in weight_shapes(before.models[0], shape):
        is_own = name.startswith(f"{part}.") or (tied, part, name) == (
            True,
            "readout",
            "embedding.table",
        )
        expected = locked if is_own else before.models[0].is_frozen(name)
        assert after.models[0].is_frozen(name) == expected, name


def test_a_lock_and_written_weights_move_with_their_layer():
    weights = {"layers.1.before.bias": [1] * 4, "layers.0.before.bias": [2] * 4}
    layers = [{"kind": "mlp"}, {"kind": "conv"}]
    before = race_of({"width": 4, "layers": layers, "frozen": ["layers.1"], "weights": weights})
    model = checked(layer_edits.remove_layer(before, 0, "layers.0")).models[0]
    assert (model.frozen, model.weights) == (("layers.0",), {"layers.0.before.bias": [1] * 4})


def test_locks_follow_a_layer_that_is_moved_or_removed_in_the_start():
    base = {"name": "Base", "layers": [{"kind": "attention"}, {"kind": "mlp"}]}
    changes = [{"step": 2, "layer": "layers.0", "silence": 0}]
    child = {"name": "Child", "start": {"model": "Base"}, "frozen": ["layers.0"]}
    grandchild = {"start": {"model": "Child"}, "frozen": ["layers.1"], "changes": changes}
    before = race_of(base, child, grandchild, base | {"name": "Other", "frozen": ["layers.0"]})
    moved = checked(layer_edits.move_layer(before, 0, "layers.0", "layers.1")).models
    assert [x.frozen for x in moved[1:]] == [("layers.1",), ("layers.0",), ("layers.0",)]
    assert moved[2].changes[0].layer == "layers.1"
    removed = checked(layer_edits.remove_layer(before, 0, "layers.0")).models
    assert [x.frozen for x in removed[1:]] == [(), ("layers.0",), ("layers.0",)]


def test_no_start_on_offer_makes_a_circle():
    experiment = add_successor(family(), 0)
    assert {start.model for start in starts_in_experiment(experiment, 1)} == {"Other"}
    for index in range(len(experiment.models)):
        for start in starts_in_experiment(experiment, index):
            checked(choose_start(experiment, index, start))


def test_a_start_brings_its_layers_and_leaves_them_behind():
    started = checked(choose_start(family(), 2, Start(model="Base")))
    assert entrants(started)[2].model.layers == family().models[1].layers
    freed = checked(choose_start(started, 2, None))
    assert entrants(freed)[2].runs[0].key == entrants(family())[1].runs[0].key


def test_a_file_that_cannot_be_started_from_is_refused():
    Path("base.attx").write_bytes(b"PK")
    with pytest.raises(BadInputError, match="damaged"):
        choose_start(family(), 1, Start(file="base.attx"))


def test_inherited_layers_and_their_source_cannot_be_taken_away():
    with pytest.raises(BadInputError, match="has the layers of its start, Base"):
        layer_edits.add_layer(family(), 0, "mlp", "layers.0")
    with pytest.raises(BadInputError, match="Tuned starts from Base"):
        edits.remove(family(), ("models", 1))


def diagnoses_of(experiment, index):
    entrant = entrants(experiment)[index]
    return diagnose([train_run(entrant.runs[0], 6)], entrant.model, 6, None)


def test_a_remedy_that_changes_the_layers_gives_up_the_start():
    experiment = race_of(
        {"name": "Base", "layers": []}, {"name": "Tuned", "start": {"model": "Base"}}
    )
    [found] = diagnoses_of(experiment, 1)
    assert found.remedy.text.endswith("from random weights")
    cured = checked(with_remedy(experiment, found.remedy, "Tuned")).models[1]
    assert (cured.start, cured.layers[0].kind) == (None, "attention")


def test_a_remedy_that_adds_another_kind_of_layer_shows_in_the_models_name():
    experiment = race_of(BASE, {"name": "Tuned", "start": {"model": "Base"}})
    layers = [*BASE["layers"], {"kind": "attention"}]
    cured = with_remedy(experiment, Remedy("Add attention", {"layers": layers}), "Base")
    assert cured.models[0].name == cured.models[1].start.model == "Base + Attention"
    wider = with_remedy(experiment, Remedy("Widen it", {"width": 16}), "Base")
    assert wider.models[0].name == "Base"
