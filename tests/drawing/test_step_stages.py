"""The stages of one step: their words are true, and their layout holds for any model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from explorer.analysis.questions import NUDGE, TakeStep, example_of
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.style import SLIDE_LEAST, VIEW_LEAST
from explorer.figures.gradients import distance_in_words
from explorer.figures.step import ShownStep
from explorer.files.stored_answers import load_answers, save_answers
from explorer.screens.step import draw_step
from explorer.screens.step_pane import describe_step
from explorer.session.shown_example import ShownExample
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants
from explorer.spec.views import STEP_STAGES
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes import answer
from tests import strategies as some
from tests.strategies import run, seeded

ROOMS = [
    (SLIDE_LEAST, Rect(0, 0, 1168, 440)),
    (SLIDE_LEAST, Rect(0, 0, 436, 900)),
    (VIEW_LEAST, Rect(0, 0, 960, 400)),
]


def step_of(spec, *chosen):
    loaded = LoadedModel(spec)
    shown = ShownExample(loaded.task, example_of(held_out(spec.task).row(0)), None)
    question = TakeStep(shown.example, shown.answer_index, *chosen)
    result = answer(loaded, 0, to_numpy(loaded.weights), question)
    return ShownStep(spec.model, spec.training, shown, result)


@seeded(12)
@given(some.ANY_MODEL, some.ANY_TASK)
def test_every_stage_of_any_model_is_drawn_whole_and_legibly(model, task):
    some.assume_fits(model, task_of(task).shape)
    step = step_of(entrants(Experiment(task=task, models=[model]))[0].runs[0])
    for stage in STEP_STAGES:
        assert step.words(stage)[0] in describe_step(step, stage)
        for least, room in ROOMS:
            draw_step(step, stage, drawing := Drawing(least), room)
            assert not drawing.abridged
            for text in drawing.texts:
                assert text.size >= least
                assert room.adjusted(-8, -8, 8, 8).encloses(text.box), (stage, room, text.text)


def test_a_step_that_prepare_has_stored_is_drawn_the_same(tmp_path):
    step = step_of(run("gru"))
    key = "run", 0, TakeStep(step.shown.example, 0, "embedding.table", (1, 2))
    save_answers(tmp_path / "answers", {key: step.result})
    stored = replace(step, result=load_answers(tmp_path / "answers")[key])
    for stage in STEP_STAGES:
        drawings = Drawing(), Drawing()
        for each, drawing in zip((step, stored), drawings, strict=True):
            draw_step(each, stage, drawing, ROOMS[-1][1])
        assert drawings[0].texts == drawings[1].texts


def test_the_way_back_counts_the_tokens_that_get_nothing():
    step = step_of(run({"kind": "conv", "causal": True}))  # its first answer sees one token
    assert step.words("back")[0].endswith("gets the most and 5 of the 6 tokens get none.")


def test_a_weight_is_named_by_its_own_axes_and_the_arrows_stay_within_its_tensor():
    name = "layers.0.layer.mix.weight"
    step = step_of(run("conv"), name, (7, 22))
    assert step.weight_name(7, 22) == f"{name}[7, 22]"
    step = replace(step, result=replace(step.result, shapes={name: (8, 8, 3)}))
    assert step.weight_name(7, 22) == f"{name}[7, 7, 1]"
    assert step.neighbour(1, 1, jumps=False) == (7, 23)
    assert step.neighbour(0, -1, jumps=True) == (7, 0)


@pytest.mark.parametrize(
    ("gradient", "change", "verdict"),
    [
        (0.5, 0.01, "raises the loss. A nudge confirms it."),
        (0, 0, "no reason to change it. A nudge confirms it."),
        (-1e-9, 0, "lowers the loss. That is too little for a nudge to measure"),
        (0.5, 0.005, "A nudge measures another slope"),
    ],
)
def test_a_nudge_is_said_to_confirm_only_what_it_does(gradient, change, verdict):
    step = step_of(run("mlp"))
    tensor = replace(
        step.result.tensor,
        gradient=np.full_like(step.result.tensor.gradient, gradient),
        nudged={-NUDGE: 2.0, NUDGE: 2.0 + change},
    )
    assert verdict in replace(step, result=replace(step.result, tensor=tensor)).words("gradient")[0]


@pytest.mark.parametrize(
    ("rate", "said"), [(0.01, "the loss falls from"), (1e30, "too large to represent")]
)
def test_the_answer_afterwards_says_what_became_of_the_loss(rate, said):
    step = step_of(run("mlp", norm="none", training={"learning_rate": rate}))
    assert said in step.words("after")[0]
    for stage in STEP_STAGES:
        draw_step(step, stage, drawing := Drawing(), ROOMS[-1][1])
        assert not any("nan" in text.text for text in drawing.texts)


@pytest.mark.parametrize(
    ("norms", "said"),
    [
        ([2, 0, 0], "none leaves the answer's own position"),
        ([2, 1, 0], "none gets further than 1 away"),
        ([2, 1, 0.5], "the furthest gets 25% of what"),
        ([2, 1, 2e-6], "the furthest gets only 1e−6 of what"),
    ],
)
def test_the_gradient_by_distance_is_put_into_words(norms, said):
    assert said in distance_in_words("A", np.array(norms, dtype=np.float32))
