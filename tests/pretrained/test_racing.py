"""A published model in one race with a small network, on one text."""

import json
import re
import time

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import explorer
from explorer.analysis.questions import RunExample
from explorer.engine.engine import Engine
from explorer.figures.plots import measure_plot
from explorer.files.opening import load_experiment
from explorer.lessons.claims import assess_lesson
from explorer.screens.preparation import Preparation
from explorer.session.document import State
from explorer.session.frame import ProbeRequests
from explorer.session.prepared import is_prepared, prepared_histories, to_download
from explorer.session.session import Session
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.tasks.registry import task_of
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import Run
from tests.tiny import race_with, tiny

NAMES = 'kind = "text", corpus = "names"'


def written(folder, **changes):
    tiny(folder / "model")
    (folder / "race.toml").write_text(race_with("./model", **changes))
    return folder / "race.toml"


@pytest.fixture(scope="module")
def engine():
    with Engine(1) as shared:
        yield shared


def opened(engine, path):
    experiment = load_experiment(path)
    session = Session(engine, State(experiment, experiment, experiment))
    session.race.set_pace("full")
    return session


def settle(session):
    limit = time.monotonic() + 120
    while session.tick() or not session.settled:
        assert time.monotonic() < limit
        session.engine.wait(0.01)
    return session.frame


def test_both_are_scored_on_the_same_characters_as_transformers_scores_them(tmp_path, command):
    path = written(tmp_path, task=NAMES)
    status, out, _ = command(f"train {path} --json")
    *small, published = json.loads(out)["runs"]
    assert (status, [run["model"] for run in small]) == (0, ["Small", "Small"])
    assert (published["status"], published["steps"], published["trainable"]) == ("finished", 0, 0)

    run = explorer.train(path).run("Small")
    assert run.character_loss == small[0]["character_loss"]
    classes = task_of(entrants(load_experiment(path))[0].task).classes
    lines = ["".join(classes[x] for x in row[row >= 0][:-1]) + "\n" for row in run.held_out()[2]]
    reference = AutoModelForCausalLM.from_pretrained(tmp_path / "model").eval()
    tokenizer, total = AutoTokenizer.from_pretrained(tmp_path / "model"), 0.0
    with torch.no_grad():
        for line in lines:
            ids = torch.tensor([[reference.config.bos_token_id, *tokenizer(line).input_ids]])
            total += reference(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    assert published["character_loss"] == pytest.approx(total / len("".join(lines)), rel=1e-5)


def test_no_steps_mean_the_same_as_freezing_all(tmp_path):
    frozen = entrants(load_experiment(written(tmp_path)))[1]
    (tmp_path / "idle.toml").write_text(race_with("./model", own="training = { steps = 0 }"))
    idle = entrants(load_experiment(tmp_path / "idle.toml"))[1]
    assert [run.key for run in idle.runs] == [run.key for run in frozen.runs]
    tiny(tmp_path / "model", tensors=lambda made: {name: 2 * x for name, x in made.items()})
    assert entrants(load_experiment(tmp_path / "idle.toml"))[1].runs[0].key != idle.runs[0].key


def test_runs_share_the_frozen_weights_and_training_leaves_them_as_published(tmp_path):
    path = written(tmp_path, own='frozen = ["embedding", "layers.0"]')
    spec = entrants(load_experiment(path))[1].runs[0]
    run = Run(spec)
    first = run.measure()["character_loss"]
    for _ in range(15):  # past the step from which a tape is played
        run.advance()
    assert run.measure()["character_loss"] < first
    published = explorer.pretrained(tmp_path / "model").module().state_dict()
    trained, untouched = run.network.state_dict(), LoadedModel(spec).network.state_dict()
    assert all(torch.equal(untouched[name], published[name]) for name in published)
    moved = {name for name in published if not torch.equal(trained[name], published[name])}
    shared = {x for x in published if trained[x].data_ptr() == untouched[x].data_ptr()}
    assert shared == {name for name in published if spec.model.is_frozen(name)}
    assert "layers.5.layer.up.weight" in moved
    assert not moved & shared


def test_too_much_to_train_is_refused_with_advice_that_works(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PRETRAINED_TRAINABLE", 10_000)
    with pytest.raises(BadInputError, match="Set lora = 4 to train small adapters"):
        explorer.load(written(tmp_path, own=""))
    assert explorer.load(written(tmp_path, own="lora = 4")).models[1] == "Published"
    with pytest.raises(BadInputError, match=r"Set lora = \d+ or less") as refusal:
        explorer.load(written(tmp_path, own="lora = 200"))
    advised = re.search(r"lora = \d+", str(refusal.value))[0]
    assert explorer.load(written(tmp_path, own=advised)).models[1] == "Published"


def test_a_task_that_is_no_text_is_refused(tmp_path):
    with pytest.raises(BadInputError, match='reads only text, and the task is "reverse"'):
        explorer.load(written(tmp_path, task='kind = "reverse"'))


def test_each_model_is_asked_in_its_own_tokens_and_the_frozen_one_is_a_level_line(engine, tmp_path):
    def ask(frame):
        requests = ProbeRequests()
        for runs in frame.models:
            own = frame.for_model(runs)
            requests.add(own, runs, own.without_influence(runs))
        return requests

    session = opened(engine, written(tmp_path))
    session.take_requests_from(ask)
    session.examples.show_typed("the cat")
    session.race.play()
    for chosen in ("Small", "Published"):
        session.select(model=chosen)
        frame = settle(session)
        shown = [frame.for_model(runs) for runs in frame.models]
        assert [len(own.example) for own in shown] == [7, 5]
        for own, runs in zip(shown, frame.models, strict=True):
            result = frame.answer(runs, RunExample(own.example, influence=False))
            assert result.probabilities.shape[1] == len(runs.task.classes)
        plot = measure_plot(frame, "character_loss")
        curve, level = (series.curve for series in plot.series)
        assert (curve.x.tolist(), level.x.tolist()) == ([0, 5, 10], [0, 10])
        assert level.mean.tolist() == [frame.models[1].value("character_loss")] * 2
        assert (len(plot.levels), measure_plot(frame, "accuracy").levels) == (3, [])


def test_a_missing_start_is_offered_and_never_fetched_unasked(hub, engine, tmp_path, command):
    tiny(hub.folder / "some" / "model")
    path = tmp_path / "race.toml"
    path.write_text(race_with("some/model"))
    status, _, err = command(f"train {path}")
    assert (status, "run: attention-explorer download some/model" in err) == (2, True)
    with pytest.raises(BadInputError, match="has not been downloaded"):
        explorer.train(path)
    session = opened(engine, path)
    session.race.play()
    settle(session)
    assert (list(session.why_published_models_cannot_run), hub.requests) == (["some/model"], [])
    assert to_download(session.experiment) == ["some/model"]
    session.downloads.begin("some/model")
    while session.downloads.running:
        settle(session)
    assert np.isfinite(settle(session).models[1].value("character_loss"))
    assert not session.why_published_models_cannot_run


FIGURES = """
[[variants]]
name = "Looked at"
task = { kind = "pretrained", model = "./model" }
[lesson.figures]
small = { model = "Small", measure = "role_count", role = "itself" }
loss = { model = "Published", measure = "character_loss" }
right = { variant = "Looked at" }
without = { variant = "Looked at", measure = "silenced", layer = "layers.2", head = 1 }
sure = { variant = "Looked at", measure = "lens", example = "the cat", layer = "layers.5" }
back = { variant = "Looked at", measure = "patched", example = "xyz", second = "wyz" }
copies = { model = "Published", measure = "copied", sampling = { top_k = 2 } }
"""


def test_prepare_stores_all_that_a_lesson_measures_so_that_it_needs_no_worker(engine, tmp_path):
    path = written(tmp_path, task=NAMES)
    path.write_text(path.read_text() + FIGURES)
    session = opened(engine, path)
    experiment, preparation = session.experiment, Preparation([session.experiment])
    session.race.start_job(preparation)
    settle(session)
    assert (preparation.errors, is_prepared(experiment)) == ([], True)
    live = assess_lesson(experiment, engine.history, engine.answer).figures
    with Engine([]) as idle:
        idle.adopt(prepared_histories(experiment))
        replayed = assess_lesson(experiment, idle.history, idle.answer)
    assert replayed.probes == []
    for name, figure in live.items():
        assert replayed.figures[name].least.tolist() == figure.least.tolist(), name
