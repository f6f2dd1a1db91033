"""The lens, the split of a logit, patching, and what heads and embeddings are measured to do."""

from itertools import accumulate, pairwise

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from torch.nn import functional

from explorer.analysis import plan
from explorer.analysis import questions as ask
from explorer.analysis.projection import aligned, vectors_of
from explorer.files.sources import open_source
from explorer.layers.context import Context
from explorer.spec import reach
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants
from explorer.spec.training import Intervention, Training
from explorer.tasks.contrasts import contrasts
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.training.loaded_model import to_numpy
from explorer.training.probes import patching
from explorer.training.probes.example import forward
from tests import strategies as some
from tests.strategies import SMALL_TASKS, run, seeded
from tests.training.plain_patching import assert_as_plainly_patched, share_that_comes_back
from tests.training.test_probes import Probed, close


def probed_on(model, task):
    experiment = Experiment(task=task, models=[model], training=Training(batch=4, seeds=1))
    assume(not plan.problems(experiment))
    probed = Probed(entrants(experiment)[0].runs[0], steps=2)
    return probed, int(held_out(task).scored[0].argmax())


def second_of(probed, answer):
    return ask.example_of(contrasts(probed.loaded.task, probed.tokens, answer)[0])


@seeded(60)
@given(some.ANY_MODEL, some.ANY_TASK)
def test_the_lens_ends_in_the_output_and_the_parts_add_up_to_the_logit(model, task):
    probed, answer = probed_on(model, task)
    probabilities = probed(ask.RunExample(probed.example, influence=False)).probabilities
    flow = probed(ask.FollowExample(probed.example, answer))
    assert list(flow.lens) == model.answering_streams
    close(flow.lens[model.streams[-1]].confidence, probabilities.max(axis=1))
    close(flow.probabilities, probabilities[answer])

    terms = probed(ask.SplitLogit(probed.example, answer))
    logs = np.log(probabilities[answer])
    assert terms.of_class == held_out(task).targets[0, answer]
    assert terms.total == pytest.approx(logs[terms.of_class] - logs.mean(), abs=1e-4)
    assert sum(terms.parts.values()) + terms.biases == pytest.approx(terms.total, abs=2e-3)
    assert set(terms.heads) == {head for head in model.heads if head[0] in flow.lens}


@pytest.mark.parametrize("readout", ["last", "mean", "max", "attention"])
def test_the_lens_is_the_model_without_its_later_layers(readout):
    spec = run("attention", "mlp", "gru", on={"kind": "majority", "length": 7}, readout=readout)
    probed = Probed(spec, steps=10)
    flow, network = probed(ask.FollowExample(probed.example, 0)), probed.loaded.network
    for name in reversed(spec.model.streams):
        shorter = to_numpy(network(torch.tensor(probed.tokens)[None])[0, 0].softmax(0))
        assert flow.lens[name].best[0] == shorter.argmax()
        close(flow.lens[name].right[0], shorter[held_out(spec.task).targets[0, 0]])
        network.layers = network.layers[:-1]


def test_without_norms_a_last_layers_head_adds_what_silencing_it_takes_away():
    probed = Probed(run("mlp", {"kind": "attention", "heads": 4}, norm="none"), steps=10)
    terms = probed(ask.SplitLogit(probed.example, 2))
    for head in terms.heads:
        silenced = probed(ask.SplitLogit(probed.example, 2, Intervention(silenced=(head,))))
        assert terms.heads[head] == pytest.approx(terms.total - silenced.total, abs=1e-5)
        assert abs(terms.heads[head]) > 1e-4
        assert silenced.heads[head] == 0


def test_the_gradient_is_that_of_the_answers_loss_by_finite_differences():
    probed = Probed(run("attention", "lstm", width=4, activation="tanh"))
    flow, network = probed(ask.FollowExample(probed.example, 3)), probed.loaded.network.double()
    tokens, target = torch.tensor(probed.tokens)[None], torch.tensor(probed.tokens[2])

    def loss(name, nudge):
        logits = network(tokens, context=Context(replacements={name: lambda x: x + nudge}))
        return functional.cross_entropy(logits[:, 3], target).item()

    nudges = 1e-5 * torch.eye(24, dtype=torch.float64).view(24, 6, 4)
    for part, norms in flow.gradients.items():
        name = f"{part}.output"
        slopes = np.array([(loss(name, each) - loss(name, -each)) / 2e-5 for each in nudges])
        close(norms, np.linalg.norm(slopes.reshape(6, 4), axis=1))


@seeded(60)
@given(some.ANY_MODEL, some.ANY_TASK)
def test_patching_the_whole_difference_gives_one_and_what_cannot_reach_the_answer_zero(model, task):
    probed, answer = probed_on(model, task)
    own, at = probed.loaded.task, held_out(task).at[0, answer]
    near = [
        x for x in contrasts(own, probed.tokens, answer) if (x != probed.tokens).any(1).sum() == 1
    ]
    assume(near)
    changed = (near[0] != probed.tokens).any(axis=1)
    found = probed(ask.PatchExample(probed.example, ask.example_of(near[0]), answer))
    links = reach.answer_links(model, own.shape, len(changed), own.answer_count(len(changed)))
    if not links[answer, changed].any():
        assert not found.streams
    if found.streams:
        assert found.streams["embedding"] == pytest.approx(changed * 1.0, abs=0.02)
        for name, reached in reach.links_by_layer(model, len(changed)).items():
            assert not found.streams[name][~reached[:, changed][:, 0]].any()
        if not own.pooled and not model.decoder:
            last = found.streams[model.streams[-1]]
            assert last == pytest.approx(np.eye(len(last))[at], abs=0.02)


@seeded(40)
@given(some.ANY_MODEL, some.ANY_TASK)
def test_patching_any_model_is_one_whole_pass_for_each_piece(model, task):
    probed, _ = probed_on(model, task)
    answer = int(np.flatnonzero(held_out(task).scored[0])[-1])
    near = contrasts(probed.loaded.task, probed.tokens, answer)
    assume(near)
    question = ask.PatchExample(probed.example, ask.example_of(near[0]), answer)
    found = probed(question)
    assume(found.streams)
    assert_as_plainly_patched(probed.loaded, question, found)


@pytest.mark.parametrize("kind", ["attention", "linear_attention", "conv", "lstm", "ssm"])
def test_patching_from_the_first_difference_on_is_right_for_each_kind_of_cache(kind):
    layer = {"kind": kind} if kind in ("lstm", "ssm") else {"kind": kind, "causal": True}
    causal = {"kind": "attention", "causal": True}
    probed = Probed(run(layer, causal, layer, on={"kind": "induction", "length": 12}), steps=20)
    second = probed.tokens.copy()
    second[[4, 10]] = second[[5, 3]]
    question = ask.PatchExample(probed.example, ask.example_of(second), 7)
    found = probed(question)
    assert found.streams["embedding"] == pytest.approx(np.eye(12)[4], abs=1e-3)
    assert_as_plainly_patched(probed.loaded, question, found)


def test_each_cell_is_what_torchs_own_hooks_give():
    probed = Probed(run("attention", "conv", "attention", position="learned"), steps=20)
    second, network = second_of(probed, 1), probed.loaded.network
    found = probed(ask.PatchExample(probed.example, second, 1))

    def logits(example):
        return network(torch.tensor([example]))[0, 1].detach()

    def share(module, hook_kind, index):
        """Of the module's output, or of its input."""
        kept = []

        def hook(_, inputs, output=None):
            tensor = (inputs[0] if output is None else output).clone()
            kept.append(tensor.clone())
            tensor[index] = kept[0][index]
            return tensor

        with getattr(module, hook_kind)(hook):
            first, patched = logits(probed.example), logits(second)
        return share_that_comes_back(first, logits(second), patched)

    for name, shares in found.streams.items():
        module = network.get_submodule(name)
        theirs = [share(module, "register_forward_hook", np.s_[:, i]) for i in range(6)]
        assert shares == pytest.approx(theirs, abs=1e-3)
    for name, shares in found.heads.items():
        output = network.get_submodule(f"{name}.layer.output")
        halves = np.s_[..., :4], np.s_[..., 4:]
        theirs = [share(output, "register_forward_pre_hook", half) for half in halves]
        assert shares == pytest.approx(theirs, abs=1e-3)


def test_patching_a_silenced_head_brings_nothing_back():
    probed = Probed(run("attention", position="learned"), steps=20)
    silent = Intervention(silenced=(("layers.0", 0),))
    found = probed(ask.PatchExample(probed.example, second_of(probed, 0), 0, silent))
    assert found.heads["layers.0"] == pytest.approx([0, 1], abs=1e-3)


def test_a_costly_model_is_patched_in_spans_but_the_positions_that_matter_alone(monkeypatch):
    probed = Probed(run("attention", "mlp", on={"kind": "reverse", "length": 64}))
    question = ask.PatchExample(probed.example, second_of(probed, 4), 4)
    exact = probed(question)
    monkeypatch.setattr(patching, "_BUDGET", 1)
    rough = probed(question)
    assert (exact.together, rough.together) == (1, 4)
    for name, shares in exact.streams.items():
        assert rough.streams[name][[4, 59]] == pytest.approx(shares[[4, 59]], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_patching_finds_the_two_head_circuit_in_the_induction_lesson(seed):
    entrant = entrants(open_source("induction").experiment)[1]
    probed = Probed(entrant.runs[seed], entrant.steps)
    tokens = probed.loaded.task.parse("7 21 4 30 12 9 16 7 21 4 30 12 9 16 7 21 4 30 12 9")
    second = contrasts(probed.loaded.task, tokens, 7)[0]
    assert second[:4, 0].tolist() == [4, 21, 7, 30]  # so that 30 follows 7, where 21 did
    found = probed(ask.PatchExample(ask.example_of(tokens), ask.example_of(second), 7))
    assert found.answers == (21, 30)
    # The difference moves one place on in the first layer, and to the query in the second.
    for shares, places in zip(found.streams.values(), ([0, 2], [1, 3], [7]), strict=True):
        assert shares[places].min() > 3 * abs(np.delete(shares, places)).max()
    heads = probed(ask.MeasureHeads()).heads
    best = [heads[name, int(shares.argmax())].role for name, shares in found.heads.items()]
    assert best == ["previous token", "induction"]
    assert min(shares.max() for shares in found.heads.values()) > 0.25


@pytest.mark.parametrize("fields", SMALL_TASKS, ids=lambda fields: fields["kind"])
def test_a_suggested_second_example_is_valid_and_has_another_answer(fields):
    task = task_of(spec := some.task(**fields))
    batch = held_out(spec)
    differing = []
    for row in range(min(8, len(batch))):
        tokens, answer = batch.row(row), int(batch.scored[row].argmax())
        for second in contrasts(task, tokens, answer):
            assert task.parse(task.text(second)).tolist() == second.tolist() != tokens.tolist()
            differing.append(
                task.batch(second[None]).targets[0, answer] != batch.targets[row, answer]
            )
    assert len(differing) >= 8
    assert all(differing)


def test_a_look_up_head_looks_for_its_own_key_and_copies_the_value():
    task = {"kind": "lookup", "pairs": 3, "keys": 6, "symbols": 5}
    spec = run(
        {"kind": "attention", "heads": 1},
        on=task,
        width=16,
        training={"learning_rate": 0.01, "batch": 32},
    )
    probed = Probed(spec, steps=250)
    found = probed(ask.MeasureHabits("layers.0", 0))
    assert found.queries == [*"abcdef01234?"]
    assert found.looks_for[:6, :6].argmax(axis=1).tolist() == [*range(6)]
    assert found.copies[6:11].argmax(axis=1).tolist() == [*range(5)]
    seen = []
    for row in range(found.examples):
        tokens = held_out(spec.task).row(row)
        with torch.no_grad():
            weights = forward(probed.loaded, ask.example_of(tokens), ".weights")[1][
                "layers.0.weights"
            ][0, 0]
        seen += weights[tokens[:, 0] == 1][:, tokens[:, 1] == 4].flatten().tolist()
    assert found.looks_for[1, 10] == pytest.approx(np.mean(seen), abs=1e-5)


@pytest.mark.parametrize("normaliser", ["layer", "rms"])
def test_what_a_head_copies_passes_through_the_gain_of_the_closing_norm(normaliser):
    probed = Probed(run({"kind": "attention", "heads": 1}, normaliser=normaliser))
    before = probed(ask.MeasureHabits("layers.0", 0)).copies
    with torch.no_grad():
        probed.loaded.network.readout.norm.weight *= -2
    probed.weights = to_numpy(probed.loaded.weights)
    assert np.nanmax(abs(before)) > 0.01
    close(probed(ask.MeasureHabits("layers.0", 0)).copies, -2 * before)


@seeded(25)
@given(some.ANY_MODEL, some.ANY_TASK)
def test_every_head_and_embedding_can_be_measured(model, task):
    probed, _ = probed_on(model, task)
    vectors = probed(ask.Embeddings())
    close(vectors.table, probed.parameter("embedding.table")[:256])
    table = torch.tensor(vectors.table)
    close(vectors.similarity, functional.cosine_similarity(table[:, None], table, dim=2))
    for layer, head in model.heads[::2]:
        found = probed(ask.MeasureHabits(layer, head))
        assert found.looks_for.shape == (len(found.queries), len(found.keys))
        assert 0 <= np.nanmin(found.looks_for) <= np.nanmax(found.looks_for) < 1.001
        assert (found.copies is not None) == (layer in model.answering_streams)


def test_the_plane_never_jumps_and_keeps_nearly_what_principal_axes_would():
    random = np.random.default_rng(0)
    start, end = random.normal(size=(2, 20, 8)) * [
        [[3, 2, 1, 1, 1, 1, 1, 1]],
        [[1, 1, 1, 1, 1, 2, 4, 3]],
    ]
    tables = [start + share * (end - start) for share in np.linspace(0, 1, 400)]
    found = [vectors_of(table, start) for table in tables]
    drawn = accumulate((each.points for each in found), lambda last, new: aligned(new, last))
    assert max(abs(a - b).max() for a, b in pairwise(drawn)) < 0.05 * np.ptp(end)
    for table, vectors in zip(tables, found, strict=True):
        variances = np.linalg.svd(table - table.mean(axis=0), compute_uv=False) ** 2
        assert vectors.kept == pytest.approx(np.square(vectors.points).sum() / variances.sum())
        assert 0.8 < vectors.kept / (variances[:2].sum() / variances.sum()) < 1.0001
    assert vectors_of(start[:, :1], start[:, :1]).kept == pytest.approx(1)
