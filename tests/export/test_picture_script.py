"""The scripts of models of pictures."""

import ast
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

from explorer.analysis import plan
from explorer.export.script import script_of
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants
from explorer.spec.templates import PICTURE_TEMPLATES, template
from explorer.spec.training import Training
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.pictures.stored import StoredPictures
from explorer.tasks.registry import task_of
from explorer.training.attempts import training_attempts
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import Run
from tests.export.test_script import (
    _leave_torch_as_it_was,  # noqa: F401
    assert_same_weights,
    imported,
    sections,
    spec_of,
)
from tests.strategies import PICTURE_MODEL, seeded, task

SHAPES, TWINS = {"kind": "shapes"}, {"kind": "twins"}
CONV, ATTENTION = {"kind": "conv"}, {"kind": "attention"}
SMALL = {"batch": 4}
POSITIONS = ("sinusoidal", "learned", "rotary", "relative", "shaw", "alibi")
MODELS = [
    {"layers": [CONV | {"kernel": 2, "dilation": 2, "pool": 3}], "norm": "after", "dropout": 0.2},
    {"layers": [CONV | {"causal": True, "stride": 3}], "norm": "none", "readout": "mean"},
    {"layers": [CONV | {"padding": "circular", "pool": 2}], "residual": False, "readout": "max"},
    {"layers": [CONV | {"stride": 2, "pool": 2}, CONV], "lora": 2, "readout": "attention"},
    {"layers": []},
]


def pictures_of(spec, batch):
    """As the script's task gives them."""
    own = task_of(spec.task)
    return own.pixels_of(batch.tokens), batch.targets[:, 0] if own.pooled else batch.targets


def assert_agrees(spec):
    """The script starts as the app does, and gives the app's outputs from its trained weights."""
    text = script_of(spec, 2)
    assert [line for line in text.splitlines() if len(line) > 100 or line != line.rstrip()] == []
    script, loaded, run = imported(text), LoadedModel(spec), Run(spec)
    script.accuracy, accuracy = lambda *_: 0, script.accuracy  # all held-out pictures take long
    assert_same_weights(script.train(0), loaded.network)
    for _ in range(2):
        run.advance()
    network, batch = script.build_model(), held_out(spec.task)[:8]
    for each in (network, loaded.network):
        each.load_state_dict(run.network.state_dict(), strict=True)
    tokens, targets = script.batch_of(*pictures_of(spec, batch))
    np.testing.assert_equal(tokens.numpy(), batch.tokens)
    ours = loaded.network(torch.tensor(batch.tokens), context=loaded.context())
    assert torch.equal(network(tokens), ours)
    assert accuracy(network, tokens, targets) == pytest.approx(loaded.evaluate(batch).accuracy)
    return script


@pytest.mark.parametrize("drawn", [SHAPES, TWINS], ids=lambda each: each["kind"])
@pytest.mark.parametrize("name", PICTURE_TEMPLATES)
def test_every_template_agrees_and_takes_no_branch(name, drawn):
    spec = spec_of(template(name, task_of(task(drawn["kind"])).shape), drawn, SMALL)
    assert_agrees(spec).train(1)
    model = ast.parse("\n".join(sections(script_of(spec, 1))[0]))
    assert not any(isinstance(node, ast.If | ast.IfExp) for node in ast.walk(model))


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_every_kind_of_convolution_agree(model):
    assert_agrees(spec_of(model | {"patch": 2, "width": 8}, SHAPES, SMALL))


@seeded(12)
@given(PICTURE_MODEL, st.sampled_from(["shapes", "twins"]))
def test_any_model_agrees(model, kind):
    model = model.but(patch=4 * model.patch)
    experiment = Experiment(task=task(kind), models=[model], training=Training(batch=3, seeds=1))
    assume(not plan.problems(experiment))
    assert_agrees(entrants(experiment)[0].runs[0]).train(1)


def own_pictures():
    """Oblong and in colour. Each has its mirror image among the others."""
    half = np.random.default_rng(0).integers(256, size=(30, 4, 8, 3), dtype=np.uint8)
    numbers = np.arange(60, dtype=np.int32)
    stored = StoredPictures(
        classes=CLASSES,
        pixels=np.concatenate([half, half[:, :, ::-1]]),
        labels=numbers % 2,
        groups=numbers,
        for_testing=numbers < 20,
    )
    return {"kind": "pictures", "contents": stored.as_text()}


CLASSES = ('"""\nraise SystemExit # \\', "{{ 1/0 }} é")
TASKS = [SHAPES | {"place": "top_left"}, SHAPES | {"shuffled": True, "things": "letters"}, TWINS]
TASKS.append(own_pictures())


@pytest.mark.parametrize("position", POSITIONS)
def test_a_script_agrees_on_the_users_own_pictures(position):
    layers = [ATTENTION | {"window": 1}, CONV | {"stride": 2}, ATTENTION]
    model = {"patch": 1, "width": 8, "position": position, "shaw_clip": 4, "layers": layers}
    assert assert_agrees(spec_of(model, TASKS[-1], SMALL)).task.classes == CLASSES


@pytest.mark.parametrize("drawn", TASKS, ids=lambda each: each["kind"])
def test_the_script_draws_shifts_and_mirrors_the_apps_pictures(drawn):
    spec = spec_of({"layers": [], "augment_shift": True, "augment_mirror": True}, drawn)
    script, own = imported(script_of(spec, 1)), task_of(spec.task)
    for side in (True, False):
        theirs, ours = (x.pictures(np.random.default_rng(5), 20, side) for x in (script.task, own))
        np.testing.assert_equal(theirs, ours)
    changed = own.augmented(own.labelled(*ours), spec.model.augmentations, np.random.default_rng(1))
    theirs = script.augmented(np.random.default_rng(1), *ours)
    np.testing.assert_equal(theirs, pictures_of(spec, changed))


@pytest.mark.parametrize("drawn", [SHAPES, TWINS], ids=lambda each: each["kind"])
def test_on_the_apps_batches_the_loop_takes_the_apps_steps(drawn):
    model = {"patch": 4, "width": 8, "position": "learned", "layers": [CONV | {"pool": 2}]}
    spec = spec_of(model, drawn, SMALL)
    script, run = imported(script_of(spec, 4)), Run(spec)
    batches = [pictures_of(spec, training_batch(spec.task, spec.seed, n, 4)) for n in range(4)]
    stream = iter(batches)
    script.task.pictures = lambda _, rows, held_out: batches[0] if held_out else next(stream)
    for _ in batches:
        run.advance()
    ours = run.network.state_dict()
    torch.testing.assert_close(script.train().state_dict(), ours, atol=2e-5, rtol=0)


@pytest.mark.parametrize("drawn", [SHAPES, TWINS], ids=lambda each: each["kind"])
def test_with_a_reward_it_gets_the_apps_gradient_from_the_same_samples(drawn):
    training = {"objective": "reward", "reward": "right", "batch": 16}
    spec = spec_of({"width": 8, "layers": [CONV], "readout": "mean"}, drawn, training)
    script, run = imported(script_of(spec, 1)), Run(spec)
    script.train()
    model = script.train(0)
    sampled, _, size = training_attempts(run, 0)
    parts = (torch.tensor(each).split(size) for each in (sampled.tokens, sampled.targets))
    groups = iter(zip(*parts, strict=True))
    script.sample_group = lambda *_: next(groups)
    asked = pictures_of(spec, training_batch(spec.task, spec.seed, 0, len(sampled) // size))
    loss = script.loss_of_step(model, model, list(zip(*asked, strict=True)), 1)
    weights = [model.get_parameter(name) for name, _ in run.network.named_parameters()]
    theirs = torch.cat([each.flatten() for each in torch.autograd.grad(loss, weights)])
    np.testing.assert_allclose(theirs, run.differentiate()[0], atol=2e-5)


def test_few_examples_come_again_and_noise_spares_empty_cells():
    spec = spec_of({"layers": []}, TWINS | {"examples": 5, "label_noise": 0.4})
    stream = imported(script_of(spec, 1)).training_batches(np.random.default_rng(0))
    tokens, targets = (torch.cat(x).numpy() for x in zip(next(stream), next(stream), strict=True))
    assert len(np.unique(tokens, axis=0)) == 5
    right = task_of(spec.task).solve(tokens)
    np.testing.assert_equal(targets >= 0, right >= 0)
    assert 0.1 < (targets != right)[right >= 0].mean() < 0.7


def test_no_script_has_a_missing_or_unused_name_or_odd_blank_lines(tmp_path):
    attending = [{"position": each, "layers": [ATTENTION]} for each in POSITIONS]
    for number, model in enumerate([*MODELS, *attending]):
        augmented = model | {"augment_shift": number % 3 == 0, "augment_mirror": number > 5}
        spec = spec_of(augmented, TASKS[number % len(TASKS)])
        (tmp_path / f"model{number}.py").write_text(script_of(spec, 1), encoding="utf-8")
    options = ["--isolated", "--no-cache", "--preview", "--select=F401,F8,E30"]
    command = [sys.executable, "-m", "ruff", "check", *options, tmp_path]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
