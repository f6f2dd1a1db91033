"""Tuning a published model on a few lines of one's own, with nothing set."""

import pytest
import torch

from explorer.analysis import cadence, costs
from explorer.files.experiments import save_experiment
from explorer.files.opening import load_experiment
from explorer.session.compound_edits import set_value
from explorer.spec import edits
from explorer.spec.run import entrants
from explorer.spec.training import Training
from explorer.tasks.data import held_out, training_batch
from explorer.training.objectives.examples import Examples
from explorer.training.run import Run
from tests.tiny import race_with, tiny

HABIT = "prompt,answer\n" + "".join(f"say {x},the end\n" for x in "abcdefghijklmnopqrstuvwx")
BARE = """
task = { kind = "table", file = "habit.csv" }
[[models]]
start = { pretrained = "./tiny" }
lora = 4
"""
SMALL = '[[models]]\nlayers = [{ kind = "attention", causal = true }]\n'


@pytest.fixture
def opened(tmp_path):
    tiny(tmp_path / "tiny")
    (tmp_path / "habit.csv").write_text(HABIT)

    def opened(text):
        (tmp_path / "race.toml").write_text(text)
        return load_experiment(tmp_path / "race.toml")

    return opened


def settings(experiment):
    return [(x.steps, x.training.batch, len(x.runs)) for x in entrants(experiment)]


def test_a_file_gets_settings_for_tuning_wherever_it_states_none(opened):
    assert settings(opened(BARE)) == [(40, 4, 1)]
    assert opened(BARE).training.steps == 40  # so that the race's sliders act on it
    assert settings(opened(BARE + SMALL)) == [(40, 4, 1), (600, 32, 3)]
    assert settings(opened(f"training = {{ steps = 600, seeds = 3 }}{BARE}")) == [(600, 4, 3)]
    assert settings(opened(BARE + "training = { batch = 32 }")) == [(40, 32, 1)]
    variant = 'variants = [{ name = "Long", training = { steps = 90 } }]'
    assert settings(opened(variant + BARE)) == [(40, 4, 1), (90, 4, 1)]
    whole = opened(BARE.replace("lora = 4", 'frozen = ["embedding"]'))
    assert whole.training.learning_rate < opened(BARE).training.learning_rate / 10


@pytest.mark.parametrize("locks", ["", 'frozen = ["layers.0"]'])
def test_it_opens_with_the_same_settings_before_the_model_is_downloaded(opened, locks):
    experiment = opened(BARE.replace("./tiny", "distilbert/distilgpt2") + locks)
    assert "not been downloaded" in entrants(experiment)[0].model.absence
    assert settings(experiment) == [(40, 4, 1)]


@pytest.mark.parametrize("task", ['"text", by = "lines"', '"text", by = "stream"', '"table"'])
def test_the_quick_gradient_is_that_of_the_plain_loss(opened, task):
    corpus = "story_questions" if "table" in task else "stories"
    text = BARE.replace('"table", file = "habit.csv"', f'{task}, corpus = "{corpus}"')
    run = Run(spec := entrants(opened(text))[0].runs[0])
    run.advance()  # so that B is not zero
    batch = training_batch(spec.task, spec.seed, 1, spec.training.batch)
    logits, targets = run.logits(batch).flatten(0, 1), torch.tensor(batch.targets.ravel())
    loss = torch.nn.functional.cross_entropy(logits, targets, ignore_index=-1)
    wanted = torch.cat([x.flatten() for x in torch.autograd.grad(loss, run.parameters)])
    gradient, measured = Examples(run).gradient(1)
    assert measured["train_loss"] == pytest.approx(loss.item())
    torch.testing.assert_close(gradient.vector, wanted, atol=1e-5, rtol=1e-4)


def test_the_usual_settings_stay_if_they_were_chosen_and_saved(opened, tmp_path):
    chosen = edits.put(opened(BARE), ("training",), Training().model_dump())
    save_experiment(chosen, tmp_path / "saved.toml")
    assert load_experiment(tmp_path / "saved.toml").training == Training()


def test_a_large_model_is_measured_on_fewer_rows_than_it_trains_on(opened, monkeypatch):
    monkeypatch.setattr(costs, "LARGE_PARAMETERS", 1000)
    run = entrants(opened(race_with("./tiny", "lora = 3\ntraining = { batch = 4 }")))[1].runs[0]
    steps = cadence.stop_after(0, stride=cadence.stop_stride_of_run(run))
    assert steps > cadence.stop_after(0)
    assert 2 * steps * run.training.batch >= len(held_out(run.task))


def test_a_rank_in_the_panel_lets_a_frozen_model_train_with_those_settings(opened):
    frozen = opened(BARE.replace("lora = 4", 'frozen = [""]') + SMALL)
    assert settings(set_value(frozen, ("models", 0, "lora"), 2)) == [(40, 4, 1), (600, 32, 3)]
