"""The four skeletons, filled in rightly, wrongly and in part."""

import re

import numpy as np
import pytest

from explorer.analysis.plan import checked
from explorer.files.opening import load_draft
from explorer.files.starters import exercises
from explorer.layers.own.spec import own_layers
from explorer.spec.run import entrants
from explorer.tasks.registry import task_of
from explorer.training.examining.exercises import KNOWN_MISTAKES
from explorer.training.run import train_run
from tests.plugins.sources import SOLUTIONS, exercise

RACES = {each.kind: each.race for each in exercises()}
SCORES, WEIGHTS, MIXED = SOLUTIONS["my_attention"]
JOIN, SPLIT = SOLUTIONS["my_heads"]
FUTURE = "torch.ones_like(scores).triu(1) > 0"


def tried(plugin, kind, *answers):
    plugin(exercise(kind, *answers))
    race = checked(load_draft(RACES[kind]))
    return race, own_layers(race.models[0], task_of(race.task).shape)[0][1]


@pytest.mark.parametrize("kind", RACES)
def test_a_skeleton_says_what_is_left_and_its_solution_trains_as_the_built_in_layer(plugin, kind):
    _, found = tried(plugin, kind)
    line = int(re.match(r"mine.py, line (\d+): .* yours to", found.fault)[1])
    assert re.search(r"\.\.\.\)|raise", exercise(kind).splitlines()[line - 1])
    assert not found.comparison
    race, found = tried(plugin, kind, *SOLUTIONS[kind])
    assert found.comparison.agrees
    assert not found.fault
    yours, built_in = (train_run(each.runs[0], 10).measurements[10] for each in entrants(race))
    assert yours["loss"] == pytest.approx(built_in["loss"], rel=1e-3)


@pytest.mark.parametrize(
    ("kind", "answers", "stage", "slips"),
    [
        ("my_attention", ["q @ k.mT", WEIGHTS, MIXED], "scores", ["unscaled"]),
        ("my_attention", ["q @ k.mT"], "scores", ["unscaled"]),
        ("my_attention", ["k @ q.mT / 32**0.5", WEIGHTS, MIXED], "scores", ["swapped"]),
        ("my_attention", [SCORES, "scores.softmax(1)", MIXED], "weights", ["down"]),
        ("my_attention", ["q @ k.mT", "scores.softmax(1)", MIXED], "scores", ["unscaled", "down"]),
        ("my_attention", [SCORES, "scores.sigmoid()", MIXED], "weights", []),
        ("my_causal", ["scores.softmax(-1).tril()"], "weights", ["mask after"]),
        ("my_causal", ["scores.tril().softmax(-1)"], "weights", ["zeros"]),
        ("my_causal", ["scores.softmax(-1)"], "weights", ["no mask"]),
        (
            "my_causal",
            [f"scores.masked_fill(({FUTURE}).mT, -1e9).softmax(-1)"],
            "weights",
            ["past"],
        ),
        ("my_heads", [JOIN, "x.view(len(x), self.heads, x.shape[1], -1)"], "queries", ["split"]),
        ("my_heads", ["mixed.reshape(x.shape)", SPLIT], "joined", ["join"]),
        (
            "my_heads",
            ["mixed.reshape(x.shape)", "x.view(len(x), self.heads, x.shape[1], -1)"],
            "queries",
            ["split", "join"],
        ),
        ("my_attention", [SCORES, WEIGHTS, "weights @ x"], "mixed", ["inputs"]),
        (
            "my_causal",
            ["scores.masked_fill(torch.ones_like(scores).triu() > 0, -torch.inf).softmax(-1)"],
            "weights",
            ["diagonal"],
        ),
        ("my_rotary", ["x"], "queries", ["unturned"]),
    ],
)
def test_the_first_stage_that_differs_is_shown_and_the_slip_named(
    plugin, kind, answers, stage, slips
):
    found = tried(plugin, kind, *answers)[1].comparison
    assert found.stage.partition(",")[0] == stage
    assert [slip for slip, words in KNOWN_MISTAKES.items() if words in found.verdict] == slips
    assert np.shape(found.yours) == np.shape(found.built_in)
    assert not np.allclose(found.yours, found.built_in, atol=1e-3)


def test_another_way_to_the_same_result_agrees(plugin):
    answers = "q @ k.mT", "(scores / 32**0.5).softmax(-1)", MIXED
    assert tried(plugin, "my_attention", *answers)[1].comparison.agrees


def test_a_stage_of_the_wrong_shape_is_told_in_words(plugin):
    found = tried(plugin, "my_attention", "q.mT @ k")[1].comparison
    assert "its shape is (2, 32, 32), not (2, 6, 6)" in found.verdict
