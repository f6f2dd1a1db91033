"""Models of text: what they can and cannot learn, and how they write."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.diagnoses import sees_the_answer
from explorer.analysis.questions import NextToken, Write
from explorer.analysis.sampling import chances, draw
from explorer.spec import fit, size
from explorer.spec.sampling import Sampling
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.measure import measure_held_out
from explorer.training.run import Run, train_run
from tests import strategies as some
from tests.strategies import LINES, run, seeded

CAUSAL = {"kind": "attention", "causal": True}
QUICK = {"batch": 32, "learning_rate": 2e-2, "schedule": "cosine", "steps": 150}


def stream(text):
    return {"kind": "text", "contents": text, "by": "stream", "length": 16}


def losses(spec):
    history = train_run(spec, spec.training.steps)
    return [found["loss"] for found in history.measurements.values()]


@pytest.mark.parametrize("layer", [CAUSAL, "gru"])
def test_on_random_text_the_loss_never_falls_below_the_entropy(layer):
    """The text is short enough to be learned by heart, which a leak would turn into a low loss."""
    text = "".join(np.random.default_rng(0).choice(list("abcdef"), 1500))
    spec = run(layer, "mlp", on=stream(text), training=QUICK, width=32, position="learned")
    assert min(losses(spec)) > math.log(6) - 0.02  # the noise of 135 answers


def test_on_a_markov_source_the_loss_comes_close_to_the_entropy():
    random = np.random.default_rng(1)
    odds, text, surprise = random.dirichlet([0.5] * 4, size=(4, 4)), [0, 0], []
    for chance in random.random(60_000):
        own = odds[text[-2], text[-1]]
        text.append(min(3, int(np.searchsorted(own.cumsum(), chance))))
        surprise.append(-math.log(own[text[-1]]))
    task = stream("".join("abcd"[token] for token in text)) | {"length": 48}
    assert losses(run("gru", on=task, training=QUICK, width=16))[-1] == pytest.approx(
        np.mean(surprise), abs=0.03
    )


def test_lines_measured_in_groups_give_the_loss_of_the_whole_batch():
    loaded = LoadedModel(run(CAUSAL, on={"kind": "text"}, position="learned"))
    whole, found = loaded.evaluate(held_out(loaded.spec.task)), measure_held_out(loaded)
    assert found["loss"] == pytest.approx(whole.share(whole.losses), rel=1e-5)
    assert found["character_loss"] == pytest.approx(found["loss"])


@seeded(60)
@given(some.ANY_MODEL)
def test_the_remedy_leaves_no_model_a_path_from_the_future(model):
    shape = task_of(some.task("induction", length=8)).shape
    if found := sees_the_answer(model, shape):
        model = model.but(**found.remedy.model)
    assert not fit.sees_next_token(model, shape)


def test_a_cosine_schedule_agrees_with_torchs_and_is_part_of_the_key():
    spec = run("mlp", training={"schedule": "cosine", "steps": 50, "learning_rate": 0.1})
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 50, eta_min=0.01)
    for step in range(1, 51):
        optimiser.step()
        schedule.step()
        assert spec.rate_at(step) == pytest.approx(schedule.get_last_lr()[0])
    assert (
        run("mlp", training={"schedule": "cosine", "steps": 60, "learning_rate": 0.1}).key
        != spec.key
    )
    assert run("mlp", training={"steps": 60}).key == run("mlp", training={"steps": 50}).key


def test_tied_embeddings_are_one_table_that_is_counted_once_and_stays_tied():
    spec = run(CAUSAL, on={"kind": "text", "contents": LINES}, tied=True, position="learned")
    trained, shape = Run(spec), task_of(spec.task).shape
    before = trained.network.embedding.table.detach().clone()
    for _ in range(20):  # past the start of the tape
        trained.advance()
    assert torch.equal(trained.network.readout.classify.weight, trained.network.embedding.table)
    assert not torch.equal(before, trained.network.embedding.table)
    untied = size.total(spec.model.but(tied=False), shape).parameters
    assert len(trained.weights) == size.total(spec.model, shape).parameters == untied - 8 * 5
    assert (
        "answers are tokens"
        in fit.obstacles(spec.model, task_of(some.task("add")).shape, 8)[0].message
    )


@seeded(200)
@given(
    st.lists(st.integers(-40, 40), min_size=1, max_size=8, unique=True),
    st.sampled_from([0.3, 1, 2.5]),
    st.integers(0, 9),
    st.sampled_from([0.0, 0.37, 0.83, 1.0]),
)
def test_chances_agree_with_a_plain_implementation(tenths, temperature, top_k, top_p):
    logits = np.array(tenths, dtype=np.float32) / 10
    ranked = sorted(range(len(logits)), key=lambda i: -logits[i])[: top_k or None]
    odds = torch.tensor(logits[ranked] / temperature).softmax(0).tolist()
    kept = next(
        n for n in range(1, len(odds) + 1) if n == len(odds) or (sum(odds[:n]) >= top_p != 1)
    )
    expected = np.zeros(len(logits))
    expected[ranked[:kept]] = np.array(odds[:kept]) / sum(odds[:kept])
    sampling = Sampling(temperature=temperature, top_k=top_k, top_p=top_p)
    np.testing.assert_allclose(chances(logits, sampling), expected, atol=1e-5)


def test_draws_come_as_often_as_their_chances_say():
    odds, random = np.array([0.6, 0.0, 0.3, 0.1]), np.random.default_rng(0)
    counts = np.bincount([draw(odds, random) for _ in range(10_000)])
    np.testing.assert_allclose(counts / 10_000, odds, atol=0.015)
    assert counts[1] == 0


def asker(task, steps):
    spec = run(CAUSAL, "mlp", on=task, training=QUICK, width=16, position="learned")
    weights, loaded = train_run(spec, steps).snapshots[steps], LoadedModel(spec)
    return loaded, lambda question: probes.answer(loaded, steps, weights, question)


def test_samples_are_repeatable_begin_with_their_prompt_and_copies_are_marked():
    loaded, ask = asker({"kind": "text", "contents": LINES}, 60)
    samples = ask(Write("a", 60))
    assert samples[:5] == ask(Write("a", 5)) != ask(Write("a", 5, seed=1))
    assert all(sample.text.startswith("a") and set(sample.text) <= set("abc") for sample in samples)
    trained = set(loaded.task.training_text.split())
    assert [bool(x.copied) for x in samples] == [x.text in trained for x in samples]
    assert {bool(sample.copied) for sample in samples} == {True, False}


def test_greedy_writing_follows_the_network_far_past_its_window():
    phrase = "the quick brown fox. "
    loaded, ask = asker(stream(phrase * 100), 150)
    (sample,) = ask(Write("the q", sampling=Sampling(temperature=0), tokens=100))
    assert sample.text == (phrase * 5)[:105]
    assert sample.copied == ((0, 105),)
    tokens = loaded.task.prompt_tokens(phrase)
    outlook = ask(NextToken(tuple(tokens)))
    own = loaded.network(torch.tensor([tokens[outlook.first :]]))[0, -1].detach().numpy()
    assert (outlook.first, outlook.weights["layers.0"].shape) == (len(phrase) - 15, (2, 15))
    np.testing.assert_allclose(outlook.logits[:-1], own[:-1], atol=1e-5)


def test_a_decoders_sequence_is_scored_as_it_would_be_written_and_ends_where_it_says():
    task = {"kind": "table", "contents": some.DOUBLED, "targets": "sequence"}
    spec = run("gru", on=task, decoder=[{"kind": "gru"}], training=QUICK, width=16)
    loaded, batch = LoadedModel(spec), held_out(spec.task)
    loaded.load(train_run(spec, 25).snapshots[25])
    right, end = loaded.evaluate(batch).right, len(loaded.task.classes) - 1
    for index in range(len(batch)):
        written = [*loaded.whole_answer(batch.row(index)).tolist(), end]
        truth = batch.targets[index][batch.scored[index]].tolist()
        assert right[index].sum() == sum(a == b for a, b in zip(written, truth, strict=False))
    assert 0 < right.sum() < batch.scored.sum()
