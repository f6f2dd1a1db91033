"""A race that is on show goes on to the same numbers, whatever befalls its workers."""

import time

import psutil
import pytest

from explorer.analysis.questions import RunExample
from explorer.engine import engine as engine_module
from explorer.engine.engine import Engine
from explorer.files.experiments import parse_experiment
from explorer.session.document import State
from explorer.session.frame import ProbeRequests
from explorer.session.session import Session
from explorer.spec import edits

RACE = parse_experiment("""
task = { kind = "lookup", pairs = 3 }
training = { steps = 150, seeds = 2 }
[[models]]
name = "Dense"
width = 8
layers = [{ kind = "dense", hidden = 8 }]
[[models]]
name = "Attention"
width = 16
layers = [{ kind = "attention" }, { kind = "mlp", hidden = 16 }]
""")


def requests_of_the_race_view(frame):
    requests = ProbeRequests()
    for runs in frame.models:
        requests.add(frame, runs, RunExample(frame.example))
    return requests


def playing(engine, experiment, pace="full"):
    engine.keep_one_free = True  # as behind the window
    session = Session(engine, State(experiment, experiment, experiment))
    session.take_requests_from(requests_of_the_race_view)
    session.race.set_pace(pace)
    session.race.play()
    return session


def until(session, condition):
    """The limit only keeps a broken test from hanging."""
    limit = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < limit
        session.engine.wait(0.01)
        session.tick()


def final_numbers(session):
    """Every measurement at a stop, without the times."""
    until(session, lambda: session.settled)
    assert session.frame.step == session.experiment.training.steps
    return {
        (history.spec.key, step): values | {"seconds": 0}
        for history in session.histories
        for step, values in history.measurements.items()
        if step % 5 == 0 or step == session.frame.step
    }


def undisturbed(experiment):
    with Engine(2) as engine:
        return final_numbers(playing(engine, experiment))


@pytest.fixture(scope="module")
def expected():
    return undisturbed(RACE)


@pytest.mark.parametrize("fault", ["killed", "hung", "asleep"])
def test_the_race_goes_on_to_the_same_numbers_after_a_fault(expected, monkeypatch, fault):
    with Engine(2) as engine:
        session = playing(engine, RACE, "watch")
        until(session, lambda: session.frame and session.frame.step >= 10)
        processes = [psutil.Process(pid) for pid in engine.pids]
        session.race.set_pace("full")
        with monkeypatch.context() as patch:
            patch.setattr(engine_module, "PATIENCE", 3.0)
            if fault == "killed":
                processes[0].kill()
            elif fault == "hung":
                processes[0].suspend()
            else:  # the app stands still too, for longer than it would wait for a worker
                for process in processes:
                    process.suspend()
                time.sleep(4)
                session.tick()
                for process in processes:
                    process.resume()
            until(session, lambda: fault == "asleep" or engine.replaced)
        assert final_numbers(session) == expected
        assert bool(engine.replaced) == (fault != "asleep")


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="no memory limits here")
def test_a_worker_out_of_memory_is_replaced_and_the_numbers_stay():
    wide = edits.apply(RACE, {"models.Attention.layers.1.hidden": 8192})
    large = edits.with_training(wide, steps=1, seeds=1, batch=1024)
    with Engine(1) as engine:
        final_numbers(playing(engine, edits.with_training(RACE, steps=5)))
        worker = psutil.Process(engine.pids[0])
        worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + 100 * 10**6,) * 2)
        assert final_numbers(playing(engine, large)) == undisturbed(large)
        assert engine.replaced == 1
