"""The quick ways in which a pretrained model is probed, against slow and plain ones."""

import numpy as np
import pytest
import torch

import explorer
from explorer.analysis import costs
from explorer.analysis import questions as ask
from explorer.analysis.questions import example_of
from explorer.layers.context import Context
from explorer.nets.hooks import Silence
from explorer.spec.training import Intervention
from explorer.training import loaded_model, probes
from explorer.training.progress import finished
from tests.tiny import tiny
from tests.training.plain_patching import assert_as_plainly_patched

SILENT = Intervention(silenced=(("layers.2", 1),))
AFTER_BLOCKS = ["layers.1", "layers.3", "layers.5"]
NO_WEIGHTS = np.empty(0, dtype=np.float32)  # the snapshot of a model with nothing to train


@pytest.fixture(params=["gpt2", "llama"])
def loaded(request, tmp_path, monkeypatch):
    """A tiny model, which is treated as a large one is."""
    monkeypatch.setattr(costs, "LARGE_PARAMETERS", 1000)
    monkeypatch.setattr(loaded_model, "_CHUNK_ACTIVATIONS", 1000)
    return explorer.pretrained(tiny(tmp_path, request.param))._loaded


def begin(loaded, question):
    return probes.begin(loaded, 0, NO_WEIGHTS, question)


def answer(loaded, question):
    return finished(begin(loaded, question))


@torch.inference_mode()
def plainly(loaded, tokens, **replacements):
    """The last logits, and every named tensor."""
    tensors = {}
    context = Context(tensors=tensors, replacements=replacements)
    return loaded.network(torch.tensor([np.ravel(tokens).tolist()]), context=context)[
        0, -1
    ], tensors


@pytest.mark.parametrize("intervention", [Intervention(), SILENT])
@pytest.mark.parametrize("other", ["the bat sat at x", "the bat sat at y", "The cat sat at x"])
def test_patching_is_one_whole_pass_for_each_piece(loaded, intervention, other):
    first, second = (loaded.task.parse(x) for x in ("the pat sat at x", other.replace(" c", " p")))
    question = ask.PatchExample(example_of(first), example_of(second), 7, intervention)
    found = answer(loaded, question)
    assert (list(found.streams), found.together) == (["embedding", *AFTER_BLOCKS], 1)
    silence = {"layers.2.mixed": Silence((1,))} if intervention else {}
    assert_as_plainly_patched(loaded, question, found, silence)


def test_patching_fills_in_and_never_takes_a_number_back(loaded):
    first, second = (example_of(loaded.task.parse(x + "y" * 50)) for x in "xz")
    work = begin(loaded, ask.PatchExample(first, second, 7))
    parts = [np.concatenate([*x().streams.values(), *x().heads.values()]) for x in work]
    missing = [np.isinf(part).sum() for part in parts]
    assert missing == sorted(set(missing), reverse=True)
    assert (len(missing) > 7, missing[-1]) == (True, 0)
    assert all((part == parts[-1])[np.isfinite(part)].all() for part in parts)


def test_a_difference_that_the_answer_cannot_see_is_nothing_to_trace(loaded):
    first, second = (example_of(loaded.task.parse(x)) for x in ("xyzxyzxyzq", "xyzxyzxyzw"))
    assert answer(loaded, ask.PatchExample(first, second, 3)).streams == {}


def test_the_next_token_does_not_depend_on_what_was_asked_before(loaded):
    long = tuple(range(150))
    for tokens, intervention in (
        *((x, Intervention()) for x in ((5,), (5, 6), (5, 6, 7), (5, 9, 7), (5,), long, long[:90])),
        *((long[:91], each) for each in (SILENT, Intervention(), SILENT)),
    ):
        outlook = answer(loaded, ask.NextToken(tokens, intervention))
        silence = {"layers.2.mixed": Silence((1,))} if intervention else {}
        logits, tensors = plainly(loaded, tokens, **silence)
        np.testing.assert_allclose(outlook.logits, logits, atol=1e-4)
        wanted = tensors["layers.4.weights"][0, :, -1]
        np.testing.assert_allclose(outlook.weights["layers.4"], wanted, atol=1e-5)


def test_the_lens_ends_at_the_answer_and_the_parts_add_up_to_its_logit(loaded):
    example = example_of(loaded.task.parse("the cat sat at the mat"))
    logits = plainly(loaded, example)[0]
    flow, terms = (answer(loaded, x(example, 7)) for x in (ask.FollowExample, ask.SplitLogit))
    assert flow.lens["layers.5"].right[7] == pytest.approx(logits.softmax(0).max().item(), abs=1e-5)
    assert terms.total == pytest.approx((logits.max() - logits.mean()).item(), abs=1e-4)
    assert sum(terms.parts.values()) + terms.biases == pytest.approx(terms.total, abs=1e-3)


def test_roles_are_the_weights_on_the_keys_that_they_name(loaded):
    rows = loaded.task.fixed_held_out.tokens[:, :, 0]
    assert (rows[:, 1:26] == rows[:, 26:]).all()
    assert {len(set(row)) for row in rows.tolist()} == {26}
    weights = np.array([plainly(loaded, row)[1]["layers.2.weights"][0, 3] for row in rows])
    again, later = np.arange(26, 51), np.arange(2, 51)
    found = answer(loaded, ask.MeasureHeads()).heads["layers.2", 3].patterns
    assert found == pytest.approx(
        {
            "induction": weights[:, again, again - 24].mean(),
            "same key": weights[:, again, again - 25].mean(),
            "previous token": weights[:, later, later - 1].mean(),
            "itself": weights[:, later, later].mean(),
            "first token": weights[:, later, 0].mean(),
        },
        abs=1e-5,
    )


def test_questions_that_take_turns_keep_their_own_interventions(loaded):
    asked = [ask.Write("the", 2, tokens=6, intervention=x) for x in (SILENT, Intervention())]
    alone = [answer(loaded, question) for question in asked]
    works = [begin(loaded, question) for question in asked]
    for work in works * 3:
        next(work)
    assert list(map(finished, works)) == alone
    assert alone[0] != alone[1]
