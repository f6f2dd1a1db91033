import copy
import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from explorer.nets.build import build
from explorer.spec.problems import BadInputError
from explorer.tasks.data import held_out, training_batch
from explorer.training.generation import continuation
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import Run, train_run
from tests.strategies import run

CAUSAL = {"kind": "attention", "causal": True}


def numbers(history):
    """All measurements but the time."""
    return {step: found | {"seconds": 0} for step, found in history.measurements.items()}


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
@pytest.mark.parametrize(
    "extra", [{}, {"weight_decay": 0.1, "clip": 0.2, "warmup": 4, "output_temperature": 2.0}]
)
def test_training_equals_a_plain_loop_with_torchs_optimiser(optimiser, extra):
    spec = run(
        "conv", "gru", "mlp", training={"optimiser": optimiser, "learning_rate": 0.01, **extra}
    )
    ours, training = Run(spec), spec.training
    network = build(spec.model, ours.task.shape, spec.seed)
    common = {"lr": 0.01, "weight_decay": training.weight_decay}
    if optimiser == "sgd":
        stock = torch.optim.SGD(network.parameters(), momentum=0.9, **common)
    else:
        stock = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), **common)
    for step in range(8):
        batch = training_batch(spec.task, spec.seed, step, training.batch)
        logits = network(torch.tensor(batch.tokens)) / training.output_temperature
        stock.zero_grad()
        functional.cross_entropy(logits.mT, torch.tensor(batch.targets)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), training.clip or math.inf)
        stock.param_groups[0]["lr"] = 0.01 * min(1, (step + 1) / (training.warmup or 1))
        stock.step()
        ours.advance()
    torch.testing.assert_close(ours.network.state_dict(), network.state_dict(), atol=1e-5, rtol=0)


def test_held_out_measures_equal_torchs_own_arithmetic():
    ours = Run(run(CAUSAL, position="learned", on={"kind": "rule", "length": 6}))
    for _ in range(5):
        ours.advance()
    found, batch, tensors = ours.measure(), held_out(ours.spec.task), {}
    logits = ours.logits(batch, ours.context(tensors)).detach()
    targets = torch.tensor(batch.targets)
    right = logits.argmax(dim=-1) == targets
    weights = tensors["layers.0.weights"][:8, :, 1:].detach()  # the first query sees one key
    entropy = torch.special.entr(weights).sum(dim=-1) / torch.arange(2, 7).log()
    scores = tensors["layers.0.logits"][:8].detach()
    squares = sum((i + 1) * scores[:, :, i, : i + 1].var(-1, correction=0).mean() for i in range(6))
    expected = {
        "loss": functional.cross_entropy(logits.mT, targets, ignore_index=-1),
        "accuracy": right[targets >= 0].float().mean(),
        "whole": (right | (targets < 0)).all(dim=1).float().mean(),
        "entropy": entropy.mean(),
        "spread": (squares / 21).sqrt(),
    }
    for name, value in expected.items():
        assert found[name] == pytest.approx(float(value), rel=1e-4), name


def test_the_parts_gradients_make_up_the_whole():
    found = Run(run("attention", "mlp")).measure()
    parts = {name: value for name, value in found.items() if name.startswith("gradient:")}
    assert [name[9:] for name in parts] == ["embedding", "layers.0", "layers.1", "readout"]
    assert math.hypot(*parts.values()) == pytest.approx(found["gradient"], rel=1e-5)


@pytest.mark.parametrize("pause", [0, 5, 7])
def test_a_checkpoint_resumes_with_the_same_numbers(pause):
    spec = run("attention", "lstm", dropout=0.2, augment_shuffle=True, training={"warmup": 9})
    resumed = Run(spec, copy.deepcopy(train_run(spec, pause).checkpoints[pause]))
    while resumed.step < 10:
        resumed.advance()
    straight = train_run(spec, 10)
    assert resumed.measure() | {"seconds": 0} == numbers(straight)[10]
    np.testing.assert_array_equal(resumed.weights, straight.snapshots[10])


def test_dropout_acts_in_training_only():
    plain, dropped = (train_run(run("mlp", dropout=share), 5).measurements for share in (0, 0.5))
    assert plain[0]["loss"] == dropped[0]["loss"]
    assert plain[5]["train_loss"] != dropped[5]["train_loss"]


@pytest.mark.parametrize(
    "change",
    [
        {"learning_rate": 0.1},
        {"output_temperature": 3},
        {"layer": "layers.0", "temperature": 0.1},
        {"layer": "layers.0", "silence": 1},
    ],
)
def test_a_branch_equals_the_original_up_to_its_step_and_then_differs(change):
    original = numbers(train_run(run("attention"), 15))
    branch = numbers(train_run(run("attention", changes=[{"step": 10, **change}]), 15))
    assert [branch[step] == original[step] for step in (0, 5, 10, 15)] == [True, True, True, False]


@pytest.mark.parametrize("rate", [30, 300, 1e4, 1e30])
def test_measuring_between_stops_does_not_change_where_a_run_diverges(rate):
    spec = run("mlp", "mlp", norm="none", training={"learning_rate": rate})
    watched = Run(spec)
    while not watched.ending and watched.step < 20 and (found := watched.measure()):
        assert all(map(math.isfinite, found.values()))
        watched.advance()
    assert watched.ending == train_run(spec, 20).ending
    assert watched.ending.status == "diverged"
    assert f"learning rate ({rate:g})" in watched.ending.reason


def test_a_test_set_that_a_model_cannot_run_has_no_figure():
    tests = [{"name": "long", "task": {"length": 12}}]
    assert "test:long" not in Run(run("dense", tests=tests)).measure()
    assert {"test:long", "new:long"} <= Run(run("conv", tests=tests)).measure().keys()


def test_a_model_that_peeks_scores_well_and_cannot_generate():
    task, training = {"kind": "copy", "length": 5}, {"batch": 32, "learning_rate": 0.02}
    found = train_run(run("conv", width=16, on=task, training=training), 60).measurements[60]
    assert found["accuracy"] > 0.75
    assert found["generated"] < 0.2


def test_attention_learns_to_look_up():
    task, training = {"kind": "lookup", "pairs": 4}, {"batch": 32}
    history = train_run(run("attention", "mlp", width=32, on=task, training=training), 200)
    assert history.measurements[0]["accuracy"] < 0.2
    assert history.measurements[200]["accuracy"] > 0.99


def test_an_absent_device_is_refused_in_plain_words():
    absent = "cuda" if torch.backends.mps.is_available() else "mps"
    with pytest.raises(BadInputError, match=f'"{absent}" is not available.*Use "cpu"'):
        Run(run("mlp", training={"device": absent}))


@pytest.mark.parametrize("causal", [True, False])
def test_the_final_answer_is_the_one_after_the_models_own_working(causal):
    on = {"kind": "working", "bits": 8, "min_length": 5}
    layer = {"kind": "attention", "causal": causal}
    spec = run(layer, "mlp", on=on, training={"learning_rate": 1e-2}, position="learned")
    history, loaded, batch = train_run(spec, 100), LoadedModel(spec), held_out(spec.task)
    loaded.load(history.snapshots[100])
    written = continuation(loaded, batch, cached=False)
    right = [(own == true)[true >= 0][-1] for own, true in zip(written, batch.targets, strict=True)]
    assert history.measurements[100]["final"] == pytest.approx(np.mean(right))
