"""Going on with a reward in a session: it survives what any run survives."""

import numpy as np
import psutil
import pytest

from explorer.analysis.plan import checked
from explorer.engine.engine import Engine
from explorer.files.experiments import parse_experiment
from explorer.files.opening import with_files_read
from explorer.session.compound_edits import set_value
from explorer.session.diagnosing import diagnoses_of, has_failed
from explorer.session.reward_commands import add_rewarded_model
from explorer.session.reward_edits import go_on_with_reward
from explorer.spec import edits
from explorer.spec.run import entrants
from explorer.training.run import train_run
from tests.engine.driving import assert_as_alone
from tests.session.test_faults import playing, until
from tests.tiny import race_with, tiny

RACE = parse_experiment("""
task = { kind = "working", bits = 4 }
training = { steps = 5, seeds = 1, optimiser = "sgd" }
[[models]]
name = "Base"
width = 8
layers = [{ kind = "attention", causal = true }]
""")


def test_a_rewarded_successor_outlives_its_worker_and_is_not_judged_by_its_accuracy():
    with Engine(1) as engine:
        session = playing(engine, RACE)
        until(session, lambda: session.settled)
        add_rewarded_model(session)
        session.edit(lambda draft: edits.put(draft, ("models", 1, "training", "steps"), 60))
        runs = session.make_frame().selected
        assert (runs.entrant.training.reward, runs.entrant.training.optimiser) == ("right", "adamw")
        until(session, lambda: runs.history.checkpoints)
        psutil.Process(engine.pids[0]).kill()
        until(session, lambda: engine.replaced and session.settled)
        frame = session.frame
        assert_as_alone(frame.selected.history, 60)
        assert frame.selected.value("accuracy") < 0.9
        assert not has_failed(frame.selected)
        assert diagnoses_of(session.document.state, frame, frame.selected) == []


def test_choosing_the_objective_chooses_a_reward_that_suits_the_task():
    chosen = set_value(RACE, ("models", 0, "training", "objective"), "reward")
    assert checked(chosen).models[0].training == {"objective": "reward", "reward": "right"}


def test_a_published_model_goes_on_with_adapters_which_the_reward_trains(tmp_path):
    race = parse_experiment(race_with(tiny(tmp_path / "tiny")))
    added = checked(go_on_with_reward(with_files_read(race, tmp_path), "Published"))
    spec = entrants(edits.with_training(added, batch=4))[-1].runs[0]
    history = train_run(spec, 2)
    assert spec.model.lora
    assert history.measurements[0]["drift"] == pytest.approx(0, abs=1e-6)
    assert history.measurements[2]["drift"] > 1e-3
    assert np.isfinite(history.snapshots[2]).all()
