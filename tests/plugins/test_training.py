"""A user's layer trains as it would in plain torch: its unused weights, its seeds, its own loss."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from explorer.analysis.plan import checked
from explorer.analysis.questions import TakeStep, example_of
from explorer.export.script import script_of
from explorer.files.recording import load_recording, save_recording
from explorer.spec.experiment import read_experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.tasks.data import held_out, training_batch
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.optimiser import BETAS
from explorer.training.run import Run, train_run
from tests.export.test_script import imported
from tests.plugins.sources import BODY_LINE, EXPERTS, layer
from tests.plugins.test_layers import examined

# One matrix never has a gradient, and another only at some steps.
SOMETIMES = layer(
    "with torch.no_grad():\n    y = self.never(x)\n"
    "is_used = self.training and random.random() < 0.5\n"
    "return y + (self.sometimes(x) if is_used else x) + self.mix(x)",
    init="self.never, self.sometimes = nn.Linear(width, width), nn.Linear(width, width)",
)
# It keeps its loss too, so that a test can add it without the app.
PENALISED = layer(
    "y = self.mix(x)\nself.loss = self.gain * y[mask].square().mean()\n"
    "explorer.add_loss('size', self.loss)\nreturn y",
    arguments="gain: float = 1.0",
    init="self.gain = gain",
    takes="x, mask",
)
SEEDING = "torch.manual_seed(1); np.random.seed(1); random.seed(1); seed_torch(1)"
NAMES = {"kind": "text", "corpus": "names"}


def cross_entropy(loaded, step):
    spec = loaded.spec
    batch = training_batch(spec.task, spec.seed, step, spec.training.batch)
    return functional.cross_entropy(
        loaded.logits(batch).mT, torch.tensor(batch.targets), ignore_index=-1
    )


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
def test_a_weight_without_a_gradient_is_left_alone_as_by_torchs_optimisers(plugin, optimiser):
    plugin(SOMETIMES)
    training = {"optimiser": optimiser, "learning_rate": 0.01, "weight_decay": 0.5, "clip": 0}
    spec, _ = examined(training=training | ({"momentum": 0.9} if optimiser == "sgd" else {}))
    ours, plain = Run(spec), LoadedModel(spec)
    plain.network.train()
    never = ours.network.layers[0].layer.own.never.weight.clone()
    if optimiser == "sgd":
        theirs = torch.optim.SGD(plain.parameters, 0.01, momentum=0.9, weight_decay=0.5)
    else:
        theirs = torch.optim.AdamW(plain.parameters, 0.01, betas=BETAS, weight_decay=0.5)
    for step in range(15):
        ours.advance()
        theirs.zero_grad()
        with plain.seeded_at(step):
            cross_entropy(plain, step).backward()
        theirs.step()
    torch.testing.assert_close(ours.weights, plain.weights, atol=1e-5, rtol=0)
    assert torch.equal(ours.network.layers[0].layer.own.never.weight, never)
    assert 3 < min(ours.optimiser.skipped.values()) < 12


def test_it_goes_on_from_a_recording_with_the_same_numbers(plugin, tmp_path):
    plugin(SOMETIMES)
    models = [{"width": 8, "layers": [{"kind": "mine"}]}]
    training = {"seeds": 1, "steps": 10, "batch": 8}
    race = read_experiment({"task": {"kind": "parity"}, "training": training, "models": models})
    spec = entrants(checked(race))[0].runs[0]
    save_recording(tmp_path / "race.attx", race, [train_run(spec, 10)])
    resumed = Run(spec, load_recording(tmp_path / "race.attx").histories[0].checkpoints[10])
    for _ in range(5):
        resumed.advance()
    assert len(set(resumed.optimiser.skipped.values())) == 2
    assert np.array_equal(to_numpy(resumed.weights), train_run(spec, 15).snapshots[15])


def test_a_layers_own_seeds_change_nothing_in_a_run_or_for_its_caller(plugin):
    drawing = "self.mix.bias.data += np.random.rand() + random.random()"
    body = "return nn.functional.dropout(self.mix(x), 0.5, self.training)"
    plugin(layer(body, init=drawing))
    unseeded = train_run(examined("mine", "mine", "mlp")[0], 3).snapshots[3]

    plugin(
        layer(f"{SEEDING}\n{body}", init=f"{SEEDING}; {drawing}")
        + f"from torch import manual_seed as seed_torch\n{SEEDING}"
    )
    spec, _ = examined("mine", "mine", "mlp")
    before = torch.get_rng_state(), np.random.get_state()[1], random.getstate()  # noqa: NPY002
    assert np.array_equal(train_run(spec, 3).snapshots[3], unseeded)
    first, second = (LoadedModel(replace(spec, seed=seed)) for seed in (0, 1))
    first.logits(held_out(spec.task))
    after = torch.get_rng_state(), np.random.get_state()[1], random.getstate()  # noqa: NPY002
    assert torch.equal(before[0], after[0])
    np.testing.assert_equal(before[1:], after[1:])
    matrices = zip(first.parameters, second.parameters, strict=True)
    assert all((a != b).all() for a, b in matrices if a.dim() == 2)


def test_the_script_ignores_a_layers_seeds_too(plugin):
    seeding = "torch.manual_seed(1); np.random.seed(1)"
    init = f"{seeding}; self.mix.bias.data += np.random.rand()"
    plugin(layer(f"{seeding}\nreturn self.mix(x)", init=init) + "torch.manual_seed(2)")
    spec, _ = examined("mine", "mlp")
    theirs = imported(script_of(spec, 2)).train(0)
    torch.testing.assert_close(theirs.state_dict(), LoadedModel(spec).network.state_dict())


@pytest.mark.parametrize(
    "fields",
    [
        {"on": {"kind": "reverse", "length": 6, "min_length": 2}, "frozen": ["layers.1"]},
        {"on": {"kind": "sort"}, "decoder": [{"kind": "gru"}, {"kind": "mine"}]},
    ],
)
def test_added_losses_join_the_gradient_and_are_measured_apart(plugin, fields):
    plugin(PENALISED)
    run = Run(examined("mine", "mine", **fields)[0])
    gradient, measured = run.differentiate()
    loss = cross_entropy(run, 0)
    added = sum(each.loss for each in run.network.modules() if hasattr(each, "loss"))
    wanted = torch.autograd.grad(loss + added, run.parameters)
    torch.testing.assert_close(gradient, torch.cat([each.flatten() for each in wanted]))
    assert measured["train_loss"] == pytest.approx(loss.item())
    assert measured["added:size"] == pytest.approx(added.item())


@pytest.mark.parametrize("objective", ["examples", "reward", "preferences"])
def test_every_objective_minimises_an_added_loss_in_the_app_and_in_its_script(plugin, objective):
    plugin(PENALISED)
    training = {"objective": objective, "learning_rate": 0.03, "batch": 4}
    fields = {"on": NAMES}
    if objective == "reward":
        training["reward"] = "vowels"
    if objective == "preferences":
        fields["votes"] = [{"chosen": "anna", "rejected": "bob"}]
    spec, _ = examined({"kind": "mine", "gain": 9}, training=training, **fields)
    measured = train_run(spec, 10).measurements
    assert measured[10]["added:size"] < measured[0]["added:size"] / 3
    script, tokens = imported(script_of(spec, 10)), torch.tensor(held_out(spec.task).tokens)
    losses = []
    for model in (script.train(0), script.train(10)):
        model(tokens)
        losses.append(model.layers[0].layer.own.loss.item())
    assert losses[1] < losses[0] / 3
    assert script.added_losses is None


def test_one_step_follows_an_added_loss_and_spares_a_weight_without_a_gradient(plugin):
    plugin(PENALISED.replace("self.gain = gain", "self.gain, self.idle = gain, nn.Linear(9, 9)"))
    spec, _ = examined(training={"weight_decay": 0.5})
    loaded, example = LoadedModel(spec), example_of(held_out(spec.task).row(0))

    def stepped(name):
        question = TakeStep(example, 0, f"layers.0.layer.own.{name}.weight")
        return probes.answer(loaded, 0, to_numpy(loaded.weights), question)

    result = stepped("mix")
    assert result.losses[0] == pytest.approx(
        -np.log(result.probabilities[0][held_out(spec.task).targets[0, 0]]), rel=1e-5
    )
    assert result.added_loss > 0.1
    slope = result.tensor.gradient[result.tensor.cell]
    assert result.tensor.nudged_slope == pytest.approx(slope, rel=0.01)
    assert not stepped("idle").tensor.update.any()


def test_the_manuals_experts_share_the_tokens_only_with_their_loss(plugin):
    plugin(EXPERTS)

    def idlest_share(balance):
        training = {"learning_rate": 0.02, "batch": 16}
        spec, _ = examined({"kind": "experts", "balance": balance}, on=NAMES, training=training)
        run, batch, tensors = Run(spec), held_out(spec.task), {}
        for _ in range(60):
            run.advance()
        run.logits(batch, run.context(tensors))
        choices = tensors["layers.0.shown router"].argmax(-1)[batch.tokens[:, :, 0] >= 0]
        return choices.bincount(minlength=4).min() / len(choices)

    assert idlest_share(0.0) < idlest_share(0.1) / 2


def test_a_loss_that_goes_wrong_in_training_has_its_line_and_is_ignored_outside_it(plugin):
    plugin(layer("explorer.add_loss('a', self.mix(x).sum() / (len(x) != 8))\nreturn x"))
    spec, _ = examined()
    with pytest.raises(BadInputError, match=f'line {BODY_LINE}: the loss "a" is -?inf'):
        Run(spec).advance()
    assert LoadedModel(spec).network(torch.zeros(8, 6, dtype=torch.long)).isfinite().all()


def test_a_seed_in_a_fork_of_the_generator_holds_in_the_app_and_in_the_script(plugin):
    """As for a sparse pattern that is drawn at random, and must be the same in every call."""
    forked = "with torch.random.fork_rng():\n    torch.manual_seed(7)\n    shift = torch.rand(1)\n"
    plugin(layer(f"{forked}torch.manual_seed(1)\nreturn 0 * self.mix(x) + shift"))
    spec, findings = examined()
    assert not findings.cautions
    wanted = torch.rand(1, generator=torch.Generator().manual_seed(7))
    ours, theirs = LoadedModel(spec), imported(script_of(spec, 0))
    x, seed = torch.zeros(1, 2, spec.model.width), torch.initial_seed()
    assert (ours.network.layers[0].layer(x, ours.context()) == wanted).all()
    assert (theirs.OwnLayer({})(x) == wanted).all()
    assert torch.initial_seed() == seed != 1


def test_layers_that_run_in_several_threads_leave_the_callers_seeding_working(plugin):
    plugin(layer("import time; time.sleep(0.002)\nreturn self.mix(x)"))
    loaded, manual_seed = LoadedModel(examined()[0]), torch.manual_seed
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(loaded.logits, [held_out(loaded.spec.task)[:1]] * 16))
    assert torch.manual_seed is manual_seed
