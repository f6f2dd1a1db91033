"""Generating with a cache gives what generating without one does, and keeps what Cost says."""

import numpy as np
import pytest
import torch
from hypothesis import given

from explorer.analysis.questions import Write
from explorer.spec import size
from explorer.spec.layers import CHUNK
from explorer.spec.run import RunSpec
from explorer.spec.templates import template
from explorer.spec.training import Intervention, Training
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.training.generation import Predictor, cache_difference, continuation
from explorer.training.loaded_model import LoadedModel
from explorer.training.probes.writing import write
from tests import strategies
from tests.strategies import (
    ANY_LAYER,
    CAUSAL_LAYER,
    DECODER,
    LINES,
    PROSE,
    assume_fits,
    models,
    seeded,
    task,
)

COPY = task("copy", length=5, min_length=2)
MODERN = ["Llama-style", "Mamba-style", "Hybrid"]


def loaded(model, on=COPY):
    assume_fits(model, task_of(on).shape)
    found = LoadedModel(RunSpec(on, model, Training(), 0))
    noise = torch.randn(len(found.weights), generator=torch.Generator().manual_seed(0))
    found.weights += 0.1 * noise  # a gate and a bias by distance begin as nothing
    return found


@seeded(80)
@given(models(CAUSAL_LAYER))
@torch.inference_mode()
def test_the_cache_gives_the_same_logits_and_holds_what_the_formula_says(model):
    own, tokens = loaded(model), np.random.default_rng(0).integers(10, size=(3, 10))
    predictor, whole = Predictor(own), own.network(torch.tensor(tokens))
    for length in (3, 4, 5, 8, 9, 10):
        logits = predictor.after(tokens[:, :length])
        torch.testing.assert_close(logits, whole[:, length - 1], atol=1e-5, rtol=1e-4)
        assert (
            predictor.kept == size.total(model, size.shape_at_length(own.task.shape, length)).kept
        )


@seeded(40)
@given(models(ANY_LAYER))
def test_any_model_continues_prompts_of_mixed_lengths_as_it_does_each_alone_without_a_cache(model):
    own, batch = loaded(model), held_out(COPY)[:6]
    together = continuation(own, batch)
    for index in range(len(batch)):
        alone = continuation(own, own.task.batch(batch.row(index)[None]), cached=False)[0]
        assert together[index, : len(alone)].tolist() == alone.tolist()


@seeded(40)
@given(models(decoder=DECODER))
@torch.inference_mode()
def test_a_decoder_writes_what_it_would_answer_to_its_own_writing(model):
    own = loaded(model, task("reverse", length=6, min_length=2))
    batch = held_out(own.spec.task)[:6]
    tokens, asked = torch.tensor(batch.tokens), torch.tensor(batch.scored)
    written = own.network.generate(tokens, asked)
    assert (written[~asked] == -1).all()
    assert torch.equal(own.network(tokens, None, written).argmax(dim=-1)[asked], written[asked])


@pytest.mark.parametrize("name", MODERN)
def test_the_cache_holds_across_chunks_and_under_an_intervention(name):
    own = LoadedModel(RunSpec(task("copy", length=CHUNK), template(name), Training(), 0))
    own.intervention = Intervention(silenced=tuple(own.spec.model.heads[:1]))
    assert 0 < cache_difference(own, held_out(own.spec.task).row(0)) < 1e-4


@pytest.mark.parametrize("name", [*MODERN, "Recurrent", "Transformer"])
@pytest.mark.parametrize("text", [{"contents": LINES}, {"contents": PROSE, "by": "stream"}])
def test_samples_are_the_same_with_the_cache_also_past_the_trained_length(name, text):
    own = LoadedModel(RunSpec(task("text", length=12, **text), template(name), Training(), 0))
    question = Write("ab", samples=6, tokens=20)
    assert write(own, question) == write(own, question, cached=False)


def test_with_the_cache_each_token_is_computed_once():
    spec = strategies.run({"kind": "attention", "causal": True}, on={"kind": "copy", "length": 8})
    own, lengths = LoadedModel(spec), []
    own.network.embedding.register_forward_pre_hook(lambda _, x: lengths.append(x[0].shape[1]))
    continuation(own, held_out(spec.task)[:4])
    assert lengths == [9, *[1] * 7]
