"""What `start`, `frozen` and `weights` do to a run's numbers."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.flop_counter import FlopCounterMode

from explorer.nets.build import build
from explorer.spec import edits
from explorer.spec.run import entrants
from explorer.tasks.data import training_batch
from explorer.tasks.registry import task_of
from explorer.training.optimiser import BETAS
from explorer.training.run import Run, train_run
from tests.strategies import run, seeded
from tests.weights.families import family, weights_at

PARTS = ["embedding", "layers.0", "layers.0.layer.key", "layers.1", "readout.classify.bias"]


@seeded(8)
@given(st.lists(st.sampled_from(PARTS), min_size=1, unique=True), st.sampled_from(["adamw", "sgd"]))
def test_frozen_weights_keep_every_bit_and_the_others_move(frozen, optimiser):
    training = {"weight_decay": 0.5, "optimiser": optimiser}
    spec = run("attention", "mlp", frozen=frozen, training=training)
    history = train_run(spec, 20, snapshots=True)  # long enough for the tape to take over
    first, last = weights_at(history, 0), weights_at(history, 20)
    unfrozen = weights_at(train_run(run("attention", "mlp"), 0), 0)
    for name in first:
        assert first[name].tobytes() == unfrozen[name].tobytes()
        assert (first[name].tobytes() == last[name].tobytes()) == name.startswith(tuple(frozen))


def test_training_with_frozen_weights_agrees_with_stock_torch():
    training = {"weight_decay": 0.1, "clip": 0.5}
    spec = run("conv", "mlp", frozen=["embedding", "layers.1.layer.up"], training=training)
    network = build(spec.model, task_of(spec.task).shape, spec.seed)
    network.embedding.requires_grad_(False)
    network.layers[1].layer.up.requires_grad_(False)
    optimiser = torch.optim.AdamW(network.parameters(), 3e-3, BETAS, weight_decay=0.1)
    for step in range(15):
        batch = training_batch(spec.task, spec.seed, step, 8, ())
        logits = network(torch.tensor(batch.tokens))
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits.mT, torch.tensor(batch.targets)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
    own = weights_at(train_run(spec, 15), 15)
    for name, expected in network.state_dict().items():
        np.testing.assert_allclose(own[name], expected, atol=1e-5, err_msg=name)


def test_frozen_weights_cost_no_gradient():
    def work(**fields):
        trained = Run(run("mlp", "mlp", "mlp", **fields))
        with FlopCounterMode(display=False) as counter:
            gradient, _ = trained.differentiate()
        return counter.get_total_flops(), len(gradient), trained.checkpoint().optimiser.shape

    everything, frozen = work(), work(frozen=["embedding", "layers"])
    assert frozen[0] < 0.4 * everything[0]  # a backward pass is two thirds of a step
    readout = 2 * 8 + (8 + 1) * task_of(run().task).shape.classes
    assert frozen[1:] == (readout, (2, readout))


def test_a_run_with_frozen_weights_goes_on_from_a_checkpoint_with_the_same_bits():
    spec = run("attention", "mlp", frozen=["layers.0"])
    resumed = Run(spec, train_run(spec, 7).checkpoints[7])
    for _ in range(8):
        resumed.advance()
    assert resumed.checkpoint().weights.tobytes() == train_run(spec, 15).snapshots[15].tobytes()


def test_written_weights_replace_the_seeds_and_then_train():
    bias = list(range(task_of(run().task).shape.classes))
    history = train_run(run("mlp", weights={"readout.classify.bias": bias}), 5, snapshots=True)
    first, seeds = weights_at(history, 0), weights_at(train_run(run("mlp"), 0), 0)
    assert first.pop("readout.classify.bias").tolist() == bias
    assert all(np.array_equal(first[name], seeds[name]) for name in first)
    assert weights_at(history, 5)["readout.classify.bias"].tolist() != bias


@pytest.mark.parametrize(("race", "parents"), [("", [1, 4]), ("Shift", [4, 4]), ("Main", [1, 1])])
def test_a_model_starts_where_another_ends_seed_for_seed(race, parents):
    every = entrants(family(start={"model": "Base", "race": race}, frozen=["layers"]))
    for child, parent in zip((every[0], every[3]), parents, strict=True):
        for own, theirs in zip(child.runs, every[parent].runs, strict=True):
            first, last = weights_at(train_run(own, 0), 0), weights_at(train_run(theirs, 6), 6)
            assert first.keys() == last.keys()
            assert all(np.array_equal(first[name], last[name]) for name in first)


@pytest.mark.parametrize(
    ("path", "value", "retrained"),
    [
        ("models.Base.layers.0.hidden", 5, {"Base", "Tuned"}),
        ("models.Base.training.learning_rate", 0.1, {"Base", "Tuned"}),
        ("models.Base.training.steps", 7, {"Tuned"}),  # Base itself only goes on
        ("models.Base.colour", "red", set()),
        ("models.Other.width", 4, {"Other"}),
        ("models.Tuned.frozen", ["embedding"], {"Tuned"}),
        ("models.Tuned.weights.readout.norm.bias", [1] * 8, {"Tuned"}),
    ],
)
def test_editing_a_model_retrains_those_that_start_from_it(path, value, retrained):
    pairs = zip(entrants(family()), entrants(edits.apply(family(), {path: value})), strict=True)
    assert {a.model.name for a, b in pairs if a.runs[1].key != b.runs[1].key} == retrained


def test_a_start_follows_its_model_and_its_race_to_new_names():
    before = family(start={"model": "Base", "race": "Shift"})
    after = edits.rename(edits.rename(before, ("models", 1), "First"), ("variants", 0), "Early")
    assert (after.models[0].start.model, after.models[0].start.race) == ("First", "Early")
    assert entrants(after)[0].runs[0].key == entrants(before)[0].runs[0].key
    main = edits.put(family(start={"model": "Base", "race": "Main"}), ("race_name",), "Reverse")
    assert main.models[0].start.race == "Reverse"


def test_a_model_with_nothing_to_train_is_measured_once():
    still, base = (each.runs[0] for each in entrants(family(frozen=[""]))[:2])
    assert still.training.steps == 0
    assert train_run(still, 0).measurements[0]["loss"] == train_run(base, 6).measurements[6]["loss"]


def test_a_start_that_diverged_is_named():
    experiment = edits.apply(family(), {"models.Base.training.learning_rate": 1e20})
    ending = train_run(entrants(experiment)[0].runs[0], 6).ending
    assert (ending.status, ending.step) == ("failed", 0)
    assert "It starts from Base, which diverged" in ending.reason
