import math

import numpy as np
import pytest
import torch
from hypothesis import given
from torch.nn import functional

from explorer.analysis import plan
from explorer.analysis import questions as ask
from explorer.spec import fit, reach
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants
from explorer.spec.templates import TEMPLATES, template
from explorer.spec.training import Intervention, Training
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes import answer, example, gradient
from explorer.training.run import Run, train_run
from tests import strategies as some
from tests.strategies import SMALL_TASKS, run, seeded


class Probed:
    """A run after a few steps, with one of its held-out examples."""

    def __init__(self, spec, steps=3):
        trained = Run(spec)
        for _ in range(steps):
            trained.advance()
        self.measured = trained.measure()
        self.loaded, self.step, self.weights = LoadedModel(spec), steps, to_numpy(trained.weights)
        self.loaded.load(self.weights)
        self.tokens = held_out(spec.task).row(0)
        self.example = ask.example_of(self.tokens)

    def __call__(self, question):
        return answer(self.loaded, self.step, self.weights, question)

    def parameter(self, name):
        return to_numpy(self.loaded.network.get_parameter(name))


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-5)


def softmax(logits):
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def trains_and_answers_or_is_refused(model, task):
    experiment = Experiment(task=task, models=[model], training=Training(batch=4, seeds=1))
    if problems := plan.problems(experiment):
        assert all(p.where[:2] == ("models", 0) and p.message.endswith(".") for p in problems)
        return
    probed = Probed(entrants(experiment)[0].runs[0], steps=1)
    assert 0 <= probed.measured["accuracy"] <= 1
    assert probed.measured["loss"] > 0
    length = len(probed.tokens)
    answers = probed.loaded.task.answer_count(length)
    result = probed(ask.RunExample(probed.example))
    close(result.probabilities.sum(axis=1), np.ones(answers))
    assert result.influence.shape == (answers, length)
    assert ((result.influence >= 0) & (result.influence <= 1)).all()
    assert result.weights.keys() == model.attention_layers.keys()
    for name in model.named_layers:
        close(probed(ask.Inside(probed.example, name))["probabilities"], result.probabilities)
    scored = probed(ask.MeasureHeads())
    assert scored.accuracy == probed.measured["accuracy"]
    assert len(scored.heads) == sum(layer.heads for layer in model.attention_layers.values())
    assert all(0 <= head.entropy < 1.001 for head in scored.heads.values())
    assert np.isfinite(probed(ask.InputGradient())).all()
    assert all(0 <= accuracy <= 1 for accuracy in probed(ask.Beyond()).by_length.values())
    relates = any(x.kind == "attention" for x in model.named_layers.values())
    by_distance = relates and model.position in ("relative", "shaw", "alibi")
    assert bool(probed(ask.Positions())) == by_distance
    if model.position in ("sinusoidal", "learned") or (relates and model.position == "rotary"):
        assert (
            len(probed(ask.Embeddings(of_positions=True)).table) == probed.loaded.task.shape.length
        )


@seeded(150)
@given(some.ANY_MODEL, some.ANY_TASK)
def test_any_model_on_any_task_trains_and_answers_every_probe_or_is_refused(model, task):
    trains_and_answers_or_is_refused(model, task)


@pytest.mark.parametrize("task", SMALL_TASKS, ids=lambda fields: fields["kind"])
@pytest.mark.parametrize("name", ["Transformer", "Original transformer"])
def test_every_task_can_be_probed_with_and_without_a_decoder(task, name):
    trains_and_answers_or_is_refused(template(name).but(width=8), some.task(**task))


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_template_fits_every_task(name):
    for fields in SMALL_TASKS:
        task = some.task(**fields)
        model = fit.adapted_to_task(template(name), task_of(task).shape)  # as the panel adds it
        assert not plan.problems(Experiment(task=task, models=[model]))
    trains_and_answers_or_is_refused(template(name), some.task("add", digits=1))


@pytest.mark.parametrize("position", ["none", "rotary", "relative", "shaw", "alibi"])
def test_the_walk_through_multiplies_out_to_the_models_answer(position):
    layer = {"kind": "attention", "causal": True, "temperature": 2.0}
    probed = Probed(run(layer, position=position))
    heads = [probed(ask.Inside(probed.example, "layers.0", head)) for head in range(2)]
    for index, t in enumerate(heads):
        bias = probed.parameter("layers.0.layer.value.bias").reshape(2, 4)[index]
        close(t["input"] @ t["value matrix"].T + bias, t["values"])
        close(t["queries"] @ t["keys"].T, t["scores"])
        close(t["scores"] / math.sqrt(4), t["scaled"])
        close(np.where(np.tri(6), (t["scaled"] + t.get("bias", 0)) / 2, -np.inf), t["logits"])
        close(softmax(t["logits"]), t["weights"])
        close(t["weights"] @ t["values"], t["mixed"])

    def linear(name, x):
        return x @ probed.parameter(f"{name}.weight").T + probed.parameter(f"{name}.bias")

    t = heads[0]
    close(linear("layers.0.layer.output", np.hstack([h["mixed"] for h in heads])), t["update"])
    close(t["stream"] + t["update"], t["output"])
    normal = probed.loaded.network.readout.norm(torch.tensor(t["output"]))
    close(softmax(linear("readout.classify", to_numpy(normal))), t["probabilities"])
    real = probed.loaded.network(torch.tensor(probed.tokens)[None])[0].softmax(dim=-1)
    close(t["probabilities"], to_numpy(real))


@pytest.mark.parametrize("kind", ["lstm", "gru"])
@pytest.mark.parametrize("name", ["layers.0", "decoder.0"])
def test_the_gates_that_are_shown_reproduce_the_states(kind, name):
    probed = Probed(run(kind, decoder=[{"kind": kind}]))
    t = probed(ask.Inside(probed.example, name))
    w, u, b, c = (
        probed.parameter(f"{name}.layer.rightwards.{part}_l0")[16:24]
        for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    h = memory = np.zeros(8)
    if name == "decoder.0":
        last = torch.tensor(probed(ask.Inside(probed.example, "layers.0"))["output"][-1])
        h = memory = to_numpy(probed.loaded.network.decoder_embedding.norm(last))
    for i, x in enumerate(t["input"]):
        if kind == "lstm":
            candidate = np.tanh(w @ x + b + u @ h + c)
            memory = t["forget gate"][i] * memory + t["input gate"][i] * candidate
            h = t["output gate"][i] * np.tanh(memory)
        else:
            candidate = np.tanh(w @ x + b + t["reset gate"][i] * (u @ h + c))
            h = (1 - t["update gate"][i]) * candidate + t["update gate"][i] * h
        close(t["states"][i], h)


def test_a_dense_layers_mixing_is_the_norm_of_each_block_of_its_product():
    probed = Probed(run("dense"))
    down, up = (probed.parameter(f"layers.0.layer.{part}.weight") for part in ("down", "up"))
    blocks = np.sqrt(np.square(down @ up).reshape(6, 8, 6, 8).sum(axis=(1, 3)))
    close(probed(ask.Inside(probed.example, "layers.0"))["mixing"], blocks)


@seeded(25)
@given(
    some.ANY_MODEL.map(lambda model: model.but(activation="tanh", readout="mean")), some.ANY_TASK
)
def test_input_gradients_agree_with_finite_differences(model, task):
    experiment = Experiment(task=task, models=[model])
    spec = entrants(experiment)[0].runs[0]
    some.assume_fits(model, task_of(task).shape)
    loaded, batch = LoadedModel(spec), held_out(task)[:1]
    loaded.network.double()
    found = gradient.input_gradient(loaded, batch)
    direction, last = torch.randn_like(found), np.flatnonzero(batch.scored[0])[-1]

    def loss(step):
        hook = loaded.network.embedding.register_forward_hook(lambda _, x, y: y + step * direction)
        with hook:
            logits = loaded.logits(batch)[0, last]
        return functional.cross_entropy(logits, torch.tensor(batch.targets[0, last])).item()

    slope = (loss(1e-6) - loss(-1e-6)) / 2e-6
    assert float((found * direction).sum()) == pytest.approx(slope, rel=1e-4, abs=1e-7)


def test_the_input_gradient_ends_where_the_reach_does():
    found = Probed(run({"kind": "conv", "causal": True}))(ask.InputGradient())
    assert (found > 0).tolist() == [True] * 3 + [False] * 3


@seeded(25)
@given(some.models(some.conv() | some.MLP))
def test_influence_is_exactly_zero_beyond_a_convolutions_reach(model):
    spec = entrants(Experiment(task=some.task("reverse", length=15), models=[model]))[0].runs[0]
    probed = Probed(spec, steps=0)
    influence = probed(ask.RunExample(probed.example)).influence
    assert not influence[~reach.encoder_links(model, 15)].any()


def test_influence_is_the_mean_total_variation_over_the_swaps():
    probed = Probed(
        run("attention", position="learned", on={"kind": "sort", "symbols": 4, "length": 5})
    )
    result = probed(ask.RunExample(probed.example))
    for position, (token,) in enumerate(probed.example):
        moves = []
        for other in {0, 1, 2, 3} - {token}:
            swapped = (*probed.example[:position], (other,), *probed.example[position + 1 :])
            changed = probed(ask.RunExample(swapped, influence=False)).probabilities
            moves.append(abs(changed - result.probabilities).sum(axis=1) / 2)
        close(result.influence[:, position], np.mean(moves, axis=0))


def test_where_influence_is_too_costly_the_chosen_answers_sources_come_first(monkeypatch):
    probed = Probed(run("attention", on={"kind": "reverse", "length": 30}))
    monkeypatch.setattr(example, "_INFLUENCE_BUDGET", 0)
    measured = np.isfinite(probed(ask.RunExample(probed.example, answer=4)).influence).all(axis=0)
    assert measured.sum() == 8
    assert measured[25]


def test_a_solved_reversal_shows_a_mirror_head_that_the_answers_need():
    layer, training = {"kind": "attention", "heads": 1}, {"batch": 32, "learning_rate": 0.01}
    probed = Probed(run(layer, width=16, position="learned", training=training), steps=150)
    scored = probed(ask.MeasureHeads())
    assert scored.accuracy > 0.99
    assert scored.heads["layers.0", 0].role == "mirror"
    assert scored.heads["layers.0", 0].overlap > 0.8
    assert scored.heads["layers.0", 0].finds == 1
    assert probed(ask.RunExample(probed.example)).influence.argmax(axis=1).tolist() == [
        5,
        4,
        3,
        2,
        1,
        0,
    ]
    assert probed(ask.MeasureHeads(Intervention(silenced=(("layers.0", 0),)))).accuracy < 0.3
    flattened = probed(ask.MeasureHeads(Intervention(temperatures=(("layers.0", 1000.0),))))
    assert flattened.heads["layers.0", 0].role == "uniform"
    assert probed(ask.MeasureHeads()) == scored


def test_a_head_that_reads_the_next_token_has_its_weight_where_the_answer_is():
    layer, training = {"kind": "attention", "heads": 1}, {"batch": 32, "learning_rate": 0.02}
    on = {"kind": "induction", "length": 12}
    probed = Probed(run(layer, on=on, width=16, position="relative", training=training), steps=150)
    head = probed(ask.MeasureHeads()).heads["layers.0", 0]
    assert head.role == "next token"
    assert head.overlap > 0.8 * head.patterns["next token"]
    assert head.finds > 0.5


def test_masked_cells_differ_from_zeros():
    probed = Probed(run({"kind": "attention", "causal": True}))
    weights = probed(ask.RunExample(probed.example)).weights["layers.0"]
    assert (np.isnan(weights) == (np.tri(6) == 0)).all()


def test_a_fixed_length_model_is_said_not_to_run_on_longer_inputs():
    found = Probed(run("dense"))(ask.Beyond())
    assert max(found.by_length) == 6
    assert found.cannot_run == (8, "the layer Dense has weights for 6 positions only")


def test_weights_that_are_not_finite_can_still_be_looked_at():
    probed = Probed(run("attention", "lstm", position="relative"))
    probed.weights = np.full_like(probed.weights, np.nan)
    assert np.isnan(probed(ask.RunExample(probed.example)).probabilities).all()
    assert np.isnan(probed(ask.InputGradient())).all()
    assert len(probed(ask.MeasureHeads()).heads) == 2
    assert probed(ask.Beyond()).worst


def test_the_stopwatch_times_what_fits_and_skips_what_does_not():
    spec = run("attention", decoder=[{"kind": "gru"}])
    weights = train_run(spec, 0).snapshots[0]
    assert answer(LoadedModel(spec), 0, weights, ask.Stopwatch(12, 16)) > 0
    assert math.isnan(answer(LoadedModel(spec), 0, weights, ask.Stopwatch(1000, 1000)))
    assert math.isnan(answer(LoadedModel(spec), 0, weights, ask.Stopwatch(12, 7)))
