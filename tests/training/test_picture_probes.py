"""Every probe on pictures, against plain computations on the pixels."""

from functools import cache

import numpy as np
import pytest
import torch

from explorer.analysis import questions as ask
from explorer.analysis.picture_questions import Filters, LensByPatch, grid_of_positions
from explorer.analysis.whole_questions import LayerTensors, LensLogits, MeasureHeldOut
from explorer.spec.experiment import Experiment
from explorer.spec.patches import PatchGrid
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.task import TASKS
from explorer.spec.templates import PICTURE_TEMPLATES, template
from explorer.tasks.contrasts import contrasts
from explorer.tasks.pictures import covering
from explorer.tasks.registry import task_of
from explorer.training import probes
from explorer.training.probes.picture_heads import mean_reach
from tests.strategies import PICTURE_TASKS
from tests.training.test_probes import Probed, close

DRAWN_TASKS = [kind for kind in PICTURE_TASKS if kind != "pictures"]
ATTENTION, CONV = {"kind": "attention"}, {"kind": "conv"}


def probed(kind, **model):
    experiment = Experiment(
        task={"kind": kind},
        models=[{"name": "Model", "width": 8} | model],
        training={"batch": 4, "seeds": 1},
    )
    return Probed(entrants(experiment)[0].runs[0], steps=1)


@cache
def probed_template(kind, name):
    shape = task_of(TASKS[kind]()).shape
    return probed(kind, **template(name, shape).but(width=8).model_dump())


def probabilities_of(run, pixels):
    example = ask.example_of(run.loaded.task.tokens_of(pixels))
    return run(ask.RunExample(example, influence=False)).probabilities


@pytest.mark.parametrize("name", PICTURE_TEMPLATES)
@pytest.mark.parametrize("kind", DRAWN_TASKS)
def test_every_question_is_answered_or_refused_plainly(kind, name):
    run = probed_template(kind, name)
    model, task, example = run.loaded.spec.model, run.loaded.task, run.example
    shape, answer = task.shape, int(np.flatnonzero(task.one(run.tokens).scored[0])[-1])
    second = ask.example_of(contrasts(task, run.tokens, answer)[0])
    answered = [
        ask.Load(),
        ask.RunExample(example),
        *(ask.Inside(example, layer) for layer in model.named_layers),
        ask.FollowExample(example, answer),
        ask.SplitLogit(example, answer),
        ask.PatchExample(example, second, answer),
        ask.Positions(),
        ask.MeasureHeads(),
        ask.TakeStep(example, answer),
        ask.Beyond(),
        ask.InputGradient(),
        ask.Stopwatch(shape.length, 8),
        *(ask.MeasureHabits(*head) for head in model.heads[:1]),
        *([ask.Embeddings(of_positions=True)] if model.adds_positions else []),
        Filters(),
        LensByPatch(example, answer),
        LayerTensors(example, tuple(model.named_layers)),
        LensLogits(example),
        MeasureHeldOut(),
    ]
    found = {type(question): run(question) for question in answered}
    refused = ask.Embeddings(), ask.MeasureUnits("layers.0"), ask.CacheDifference(example)
    for question in refused:
        with pytest.raises(BadInputError, match=r"patches|picture"):
            run(question)
    of_texts = {ask.NextToken, ask.Write, ask.ScoreAnswers, ask.MeasureHabits}
    assert set(probes._PROBES) <= {*found, *map(type, refused), *of_texts}

    terms = found[ask.SplitLogit]
    assert sum(terms.parts.values()) + terms.biases == pytest.approx(terms.total, abs=1e-4)
    last = found[ask.FollowExample].lens[model.streams[-1]]
    close(last.confidence, found[ask.RunExample].probabilities.max(axis=1))
    for stream in model.probed_streams:
        length = model.grid_after(stream, shape).length
        assert len(found[LensByPatch].streams[stream]) == length
        patched = found[ask.PatchExample].streams
        assert not patched or (
            len(patched[stream]) == length and np.isfinite(patched[stream]).all()
        )
    for head in found[ask.MeasureHeads].heads.values():
        assert 0 < head.reach < task.grid.width * 2**0.5
        assert set(head.patterns) == {"itself", "neighbours", "same row", "same column"}


@pytest.mark.parametrize("name", ["CNN", "Vision transformer"])
@pytest.mark.parametrize("kind", DRAWN_TASKS)
def test_influence_is_the_change_when_a_square_turns_black_whatever_the_patch(kind, name):
    run = probed_template(kind, name)
    task, side = run.loaded.task, run.loaded.task.usual_patch
    pixels, expected = task.pixels_of(run.tokens), []
    for top, left in side * np.array(list(np.ndindex(*[len(pixels) // side] * 2))):
        hidden = pixels.copy()
        hidden[top : top + side, left : left + side] = 0
        change = probabilities_of(run, hidden) - probabilities_of(run, pixels)
        expected.append(abs(change).sum(axis=1) / 2)
    influence = run(ask.RunExample(run.example)).influence
    assert influence.any()
    np.testing.assert_allclose(influence, np.transpose(expected), atol=2e-5)


def test_on_photos_large_grey_covers_come_in_parts_after_the_answer(monkeypatch):
    run = probed_template("shapes", "Vision transformer")
    monkeypatch.setattr(covering, "background_of", lambda spec: None)
    monkeypatch.setattr(probes.covering, "_PART", 1)
    work = probes.begin(run.loaded, run.step, run.weights, ask.RunExample(run.example))
    first, *parts = (so_far() for so_far in work)
    pixels = run.loaded.task.pixels_of(run.tokens)
    close(first.probabilities, probabilities_of(run, pixels))
    assert np.isnan(first.influence).all()
    assert np.isfinite(parts[3].influence).all()  # the four covers that lie furthest apart
    assert len(parts) == 9
    hidden = pixels.copy()
    hidden[:8, 8:] = 128  # the only cover on the top right square
    change = abs(probabilities_of(run, hidden) - first.probabilities).sum() / 2
    close(parts[-1].influence[0, 3], change)


def test_patching_the_one_square_that_differs_brings_everything_back():
    run = probed("shapes", patch=1, readout="mean", layers=[CONV | {"stride": 2}, ATTENTION])
    task = run.loaded.task
    other = task.pixels_of(run.tokens)
    other[4:8, 8:12] = 255 - other[4:8, 8:12]
    found = run(ask.PatchExample(run.example, ask.example_of(task.tokens_of(other)), 0))
    expected = np.zeros((16, 16))
    expected[4:8, 8:12] = 1
    np.testing.assert_allclose(task.grid.as_map(found.streams["embedding"]), expected, atol=1e-2)


@pytest.mark.parametrize("kind", DRAWN_TASKS)
def test_the_second_picture_has_another_answer_and_a_cell_keeps_its_own_thing(kind):
    run = probed_template(kind, "Vision transformer")
    task = run.loaded.task
    for answer in np.flatnonzero(task.one(run.tokens).scored[0]):
        second = contrasts(task, run.tokens, answer)[0]
        labels = [task.one(tokens).targets[0, answer] for tokens in (run.tokens, second)]
        assert 0 <= labels[0] != labels[1] >= 0
        if task.cells:
            assert np.flatnonzero((second != run.tokens).any(axis=1)).tolist() != [answer]


@pytest.mark.parametrize(
    ("layer", "patch"), [({"kind": "dense"}, 4), (CONV, 1), (CONV | {"dilation": 2}, 2)]
)
def test_a_filter_is_what_one_white_pixel_adds_to_its_unit(layer, patch):
    run = probed("shapes", patch=patch, layers=[layer])
    pictures, task, network = run(Filters()).pictures, run.loaded.task, run.loaded.network
    first, seen = network.layers[0].layer, []
    is_dense = layer["kind"] == "dense"
    (first.up if is_dense else first.mix).register_forward_hook(lambda *x: seen.append(x[2][0]))
    lit = np.zeros((2, *task.size), dtype=np.uint8)
    lit[1, 8, 9] = 255
    with torch.no_grad():
        for tokens in task.tokens_of(lit):
            network(torch.from_numpy(tokens)[None])
    added = (seen[1] - seen[0]).numpy()
    if is_dense:
        close(pictures[:, 8, 9, 0], added)
    else:  # the token whose kernel has that pixel under its top right tap
        step = layer.get("dilation", 1)
        own = added[8 // patch + step, 9 // patch - step]
        close(pictures[:, 0, 2 * step * patch + 9 % patch, 0], own)


@pytest.mark.parametrize("position", ["sinusoidal", "rotary", "relative", "alibi", "shaw"])
def test_positions_are_those_of_the_grid_that_they_act_on(position):
    run = probed("shapes", patch=2, position=position, layers=[CONV | {"pool": 2}, ATTENTION])
    grid = grid_of_positions(run.loaded.spec.model, run.loaded.task.shape)
    assert grid.side == (2 if position == "sinusoidal" else 4)
    if position in ("sinusoidal", "rotary"):
        assert len(run(ask.Embeddings(of_positions=True)).table) == grid.length
    elif position == "shaw":
        assert run(ask.Positions())["vectors"].shape[:2] == (7, 7)
    else:
        close(run(ask.Positions())["bias"][0], run(ask.Inside(run.example, "layers.1"))["bias"])


def test_reach_is_in_pixels_and_leaves_out_the_class_token():
    grid = PatchGrid(4, 12, 1, 4, class_token=True)
    weights = np.zeros((1, 2, 4, 4), dtype=np.float32)
    weights[..., 0] = 0.5
    weights[0, 0, [1, 2, 3], [1, 2, 3]] = 0.5  # each patch at itself
    weights[0, 1, :, 1] = 0.5  # all at the left one, from 0, 4 and 8 pixels away
    close(mean_reach(weights, grid), [0, 4])
