"""The task that a model's start was trained on is measured at every stop."""

import json
import zipfile
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM

from explorer.analysis.old_task import ORDINARY_ENGLISH, old_task, old_task_note
from explorer.files.experiments import save_experiment
from explorer.files.recording import load_recording
from explorer.spec.run import entrants
from explorer.tasks.registry import task_of
from explorer.training.run import train_run
from tests.tiny import tiny
from tests.weights.families import race_of, record
from tests.weights.test_new_tokens import BASE, going_on, table, text
from widgets import command_line

DECODER = {"layers": [{"kind": "gru"}], "decoder": [{"kind": "gru"}]}
REVERSE = {"kind": "reverse", "length": 5, "symbols": 4}
SAME_TOKENS = {
    "text": (text("abcd"), text("dca"), {}),
    "sub-words": (text("abcd", tokens="bpe"), text("dca"), {}),
    "table": (table("abcd", "ny"), table("bcd", "yn"), {}),
    "generated, and shorter": (REVERSE, {"kind": "shift", "length": 4, "symbols": 3}, {}),
    "longer": (REVERSE, {"length": 7}, {}),
    "decoder": (REVERSE, {"kind": "sort", "length": 4, "symbols": 3}, DECODER),
}


def scores(run, step, *names):
    measured = train_run(run, step).measurements[step]
    return [measured[name] for name in names]


@pytest.mark.parametrize(("old", "new", "base"), SAME_TOKENS.values(), ids=SAME_TOKENS)
def test_at_step_0_the_old_scores_are_the_parents_last(old, new, base):
    parent, tuned = (each.runs[1] for each in entrants(going_on(old, new, base)))
    last = scores(parent, 6, "loss", "accuracy")
    assert scores(tuned, 0, "old_loss", "old_accuracy") == pytest.approx(last, rel=1e-5)


@pytest.mark.parametrize("tied", [False, True])
def test_new_tokens_hardly_disturb_the_old_task_until_training_does(tied):
    base = {"tied": tied, "training": {"steps": 60, "learning_rate": 0.02}}
    experiment = going_on(text("abcd"), text("uvwxyz"), base, training={"learning_rate": 0.02})
    parent, tuned = (each.runs[0] for each in entrants(experiment))
    loss, accuracy = scores(parent, 60, "loss", "accuracy")
    measured = train_run(tuned, 30).measurements
    assert loss < measured[0]["old_loss"] < loss + 0.1
    assert measured[0]["old_accuracy"] == accuracy
    assert measured[30]["old_loss"] > loss + 0.5


def test_a_reward_on_the_same_task_shows_what_is_forgotten_of_it():
    tuned = {"start": {"model": "Base"}, "training": {"objective": "reward", "reward": "short"}}
    parent, run = (each.runs[0] for each in entrants(race_of(BASE, tuned, task=text("abc"))))
    assert scores(run, 0, "old_loss") == scores(parent, 6, "loss")


@pytest.mark.parametrize("through_a_model", [False, True])
def test_a_published_model_is_scored_on_ordinary_english_as_transformers_scores_it(through_a_model):
    tiny(Path("model"))
    published = {"name": "Published", "start": {"pretrained": "./model"}, "frozen": [""]}
    start = {"model": "Published"} if through_a_model else published["start"]
    run = entrants(race_of(published, {"start": start, "lora": 2}, task=text("abc")))[1].runs[0]
    old = old_task(run)
    assert old_task(run).is_stand_in
    assert not old_task_note(run)  # its chart says so, and it is no warning
    assert ORDINARY_ENGLISH.startswith(task_of(run.task).prompt_of(old.batch.tokens[0, :, 0]))
    logits = AutoModelForCausalLM.from_pretrained("model")(torch.tensor(old.batch.tokens[:, :, 0]))
    loss = torch.nn.functional.cross_entropy(logits.logits[0], torch.tensor(old.batch.targets[0]))
    assert scores(run, 0, "old_loss") == pytest.approx([loss.item()], rel=1e-4)


def test_a_recording_of_a_built_in_task_brings_it_along():
    (history, _) = record("base.attx", race_of(BASE, task=REVERSE))
    record("tuned.attx", race_of({"start": {"file": "base.attx"}}, task={"kind": "sort"}))
    Path("base.attx").unlink()
    run = entrants(load_recording(Path("tuned.attx")).experiment)[0].runs[0]
    (loss,) = scores(run, 0, "old_loss")
    assert loss == pytest.approx(history.measurements[6]["loss"], abs=0.25)
    assert len(old_task(run).batch) > 100


def test_a_recording_of_a_users_data_lends_none_of_it_and_says_what_to_do():
    record("base.attx", race_of(BASE, task=text("qrs")))
    experiment = race_of({"start": {"file": "base.attx"}}, task=text("abc"))
    (history, _) = record("tuned.attx", experiment)
    assert "train that model in this experiment" in old_task(history.spec).why_not
    assert "old_loss" not in history.measurements[0]
    with zipfile.ZipFile("tuned.attx") as archive:
        assert not any(b"qrsq" in archive.read(name) for name in archive.namelist())


def test_train_reports_it_in_its_table_and_its_json(capsys):
    experiment = going_on(REVERSE, {"kind": "sort", "length": 5, "symbols": 4})
    save_experiment(experiment, Path("race.toml").absolute())
    with pytest.raises(SystemExit, match="0"):
        command_line.main(["train", "race.toml", "--seeds", "1", "--json"])
    base, tuned = json.loads(capsys.readouterr().out)["runs"]
    assert base["old_loss"] is None
    expected = scores(entrants(experiment)[1].runs[0], 6, "old_loss", "old_accuracy")
    assert [tuned["old_loss"], tuned["old_accuracy"]] == pytest.approx(expected)
    with pytest.raises(SystemExit, match="0"):
        command_line.main(["train", "race.toml", "--seeds", "1"])
    assert f"{expected[0]:.3g}" in capsys.readouterr().out


def test_a_task_of_another_form_says_why_it_cannot_be_measured():
    run = entrants(going_on(REVERSE, {"kind": "majority"}))[1].runs[0]
    assert "another form" in old_task(run).why_not
    assert "old_loss" not in train_run(run, 0).measurements[0]
