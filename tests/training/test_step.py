"""One step on one answer, against finite differences and against torch's own optimisers."""

import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from explorer.analysis.questions import NUDGE, TILE, FollowExample, TakeStep, example_of
from explorer.spec.layers import LAYERS
from explorer.spec.training import Intervention
from explorer.tasks.data import held_out
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.optimiser import BETAS, EPSILON
from explorer.training.probes import step as step_probe
from explorer.training.run import Run
from tests.strategies import LINES, run

STEP, ANSWER = 3, 1


class Stepped:
    """A run after a few steps, and a plain copy of its network."""

    def __init__(self, spec):
        trained = Run(spec)
        for _ in range(STEP):
            trained.advance()
        self.loaded, self.weights = LoadedModel(spec), to_numpy(trained.weights)
        self.plain = copy.deepcopy(trained.network).eval()
        self.batch = trained.task.one(held_out(spec.task).row(0))
        self.example = example_of(self.batch.tokens[0])

    def ask(self, question):
        return probes.answer(self.loaded, STEP, self.weights, question)

    def step(self, *chosen, **more):
        return self.ask(TakeStep(self.example, ANSWER, *chosen, **more))

    def logits(self):
        batch = self.batch
        return self.plain(*map(torch.tensor, (batch.tokens, batch.at, batch.targets)))[0, ANSWER]

    def loss(self, temperature=1):
        target = torch.tensor(self.batch.targets[0, ANSWER])
        return functional.cross_entropy(self.logits() / temperature, target)


def with_layer(kind):
    if kind == "cross_attention":
        return run("gru", decoder=[{"kind": kind}], activation="tanh")
    return run(kind, position="learned", activation="tanh")


@pytest.mark.parametrize("kind", [kind for kind, layer in LAYERS.items() if not layer.version])
def test_every_tensors_gradient_agrees_with_finite_differences(kind):
    stepped = Stepped(with_layer(kind))
    stepped.plain.double()
    for name, parameter in stepped.plain.named_parameters():
        tensor = stepped.step(name).tensor
        matrix = parameter.data.view(len(parameter), -1)
        (top, left), (rows, columns) = tensor.corner, tensor.gradient.shape
        tile = matrix[top : top + rows, left : left + columns]
        np.testing.assert_array_equal(tensor.weights, tile)
        direction, losses = torch.randn_like(tile), []
        for move in (1e-6, -2e-6):
            tile += move * direction
            losses.append(stepped.loss().item())
        tile += 1e-6 * direction
        slope = (losses[0] - losses[1]) / 2e-6
        assert (tensor.gradient * direction.numpy()).sum() == pytest.approx(slope, 1e-3, 1e-5), name
        assert tensor.nudged_slope == pytest.approx(tensor.gradient[tensor.cell], 0.01, 1e-4), name


PLAIN_SGD = {"optimiser": "sgd", "momentum": 0, "learning_rate": 0.1}
FULL_SGD = {"optimiser": "sgd", "learning_rate": 0.1, "weight_decay": 0.2, "clip": 0.3}
FULL_ADAM = {"learning_rate": 0.02, "weight_decay": 0.5, "warmup": 8, "output_temperature": 2}
UPDATED = {
    "plain SGD": run("attention", training=PLAIN_SGD),
    "a decoder": run("rnn", decoder=[{"kind": "gru"}], training=FULL_SGD),
    "partly frozen": run("conv", "mlp", frozen=["embedding", "layers.1"], training=FULL_SGD),
    "Adam, with dropout": run("dense", dropout=0.5),
    "a text": run("lstm", tied=True, on={"kind": "text", "contents": LINES}, training=FULL_ADAM),
}


@pytest.mark.parametrize("case", UPDATED)
def test_the_update_and_the_answer_afterwards_are_those_of_torchs_optimisers(case, monkeypatch):
    monkeypatch.setattr(step_probe, "_AT_ONCE", 50)
    stepped = Stepped(UPDATED[case])
    found, given = stepped.step(), stepped.loaded.spec.training
    trained = {name: x for name, x in stepped.plain.named_parameters() if x.requires_grad}
    before = {name: x.detach().clone() for name, x in trained.items()}
    rate = given.learning_rate * ((STEP + 1) / given.warmup if given.warmup else 1)
    shared = {"params": trained.values(), "lr": rate, "weight_decay": given.weight_decay}
    if given.optimiser == "sgd":
        optimiser = torch.optim.SGD(**shared, momentum=given.momentum)
    else:
        optimiser = torch.optim.AdamW(**shared, betas=BETAS, eps=EPSILON)
    (loss := stepped.loss(given.output_temperature)).backward()
    torch.nn.utils.clip_grad_norm_(trained.values(), given.clip or np.inf)
    optimiser.step()

    assert found.shapes == {name: tuple(x.shape) for name, x in trained.items()}
    after = stepped.loss(given.output_temperature).item()
    assert found.losses == pytest.approx((loss.item(), after), rel=1e-4)
    probabilities = (stepped.logits() / given.output_temperature).softmax(0).detach()
    np.testing.assert_allclose(found.probabilities[1], probabilities, atol=1e-5)
    updates = {name: x.detach() - before[name] for name, x in trained.items()}
    for name, update in updates.items():
        tile = update.view(len(update), -1)[:TILE, :TILE]
        np.testing.assert_allclose(stepped.step(name, (0, 0)).tensor.update, tile, atol=2e-6)
    assert found.moved == pytest.approx(sum(int((x != 0).sum()) for x in updates.values()), abs=9)


def test_a_frozen_tensor_is_not_offered_though_the_gradient_passes_through_it():
    stepped = Stepped(run("attention", "mlp", frozen=["layers", "readout"]))
    found = stepped.step("layers.1.layer.up.weight", (0, 0))
    assert list(found.shapes) == [found.tensor.name] == ["embedding.table"]
    assert abs(found.tensor.gradient[found.tensor.cell]) == abs(found.tensor.gradient).max() > 0


def test_the_way_back_is_the_diagrams_also_with_a_head_silenced():
    stepped, off = Stepped(run("attention", "mlp")), Intervention(silenced=(("layers.0", 0),))
    found = stepped.step("layers.0.layer.value.weight", intervention=off)
    flow = stepped.ask(FollowExample(stepped.example, ANSWER, intervention=off))
    for part, norms in flow.gradients.items():
        np.testing.assert_allclose(found.arriving[part], norms, rtol=1e-5)
    assert not found.tensor.gradient[0].any()
    assert found.tensor.gradient[-1].any()


def test_of_a_large_tensor_only_the_tile_with_the_chosen_weight_is_sent():
    stepped, name = Stepped(run({"kind": "dense", "hidden": 200})), "layers.0.layer.up.weight"
    tensor = stepped.step(name, (130, 5)).tensor
    assert (tensor.corner, tensor.cell, tensor.update.shape) == ((128, 0), (2, 5), (TILE, 48))
    with torch.no_grad():
        stepped.plain.get_parameter(name)[130, 5] += NUDGE
    assert tensor.nudged[NUDGE] == pytest.approx(stepped.loss().item(), rel=1e-5)


def test_a_step_is_taken_back_bit_for_bit_even_if_it_fails(monkeypatch):
    stepped = Stepped(run("lstm", "attention", training={"weight_decay": 0.1}))
    question = FollowExample(stepped.example, ANSWER)
    before, first = stepped.ask(question).probabilities, stepped.step()
    for passes in (3, 13):  # during a nudge, and while the updated weights are in place
        losses = iter(range(passes))
        with monkeypatch.context() as patch:
            real = stepped.loaded.network.readout.forward
            patch.setattr(
                stepped.loaded.network.readout,
                "forward",
                lambda *args, left=losses, real=real: (next(left), real(*args))[1],
            )
            with pytest.raises(RuntimeError):
                stepped.step()
    assert stepped.step().losses == first.losses
    np.testing.assert_array_equal(to_numpy(stepped.loaded.weights), stepped.weights)
    np.testing.assert_array_equal(stepped.ask(question).probabilities, before)


def test_a_solved_example_keeps_a_loss_that_its_gradient_agrees_with():
    stepped = Stepped(run("mlp"))
    bias = stepped.loaded.layout.named(stepped.weights)["readout.classify.bias"]
    bias[target := stepped.batch.targets[0, ANSWER]] += 60
    found = stepped.step("readout.classify.bias", (target, 0))
    assert 0 < found.losses[0] < 1e-20
    assert found.tensor.gradient[target, 0] == pytest.approx(-found.losses[0], rel=1e-3, abs=0)
