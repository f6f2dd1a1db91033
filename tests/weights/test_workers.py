"""Runs that start from one another, on real workers and in a session."""

import time

import pytest

from explorer.engine.engine import Engine
from explorer.engine.store import Store
from explorer.session.document import State
from explorer.session.long_wait import WaitWatcher
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.run import entrants
from explorer.sweeps.axis import Axis
from explorer.sweeps.sweep import Sweep
from explorer.training.run import train_run
from tests.engine.driving import assert_as_alone, reach, settle
from tests.weights.families import add_successor, assert_same_bits, family, weights_at


@pytest.fixture(scope="module")
def _pair():
    with Engine(2) as engine:
        yield engine


@pytest.fixture
def engine(_pair):
    _pair.want([])
    settle(_pair)
    _pair.store, _pair.snapshots = Store(), True
    return _pair


@pytest.mark.parametrize("snapshots", [True, False])
def test_wanting_a_run_trains_those_that_it_starts_from(engine, snapshots):
    engine.snapshots = snapshots
    grandchildren = entrants(add_successor(family(frozen=["layers"]), 0))[3].runs
    reach(engine, grandchildren, 3)
    for spec in grandchildren:
        assert_as_alone(engine.history(spec), 3)
        assert [engine.history(each).has(6) for each, _ in spec.ancestors] == [True, True]


def test_runs_end_when_their_start_diverges(engine):
    wild = edits.apply(add_successor(family(), 0), {"models.Base.training.learning_rate": 1e20})
    spec = entrants(wild)[3].runs[0]
    reach(engine, [spec], 3)
    assert engine.history(spec).ending == train_run(spec, 3).ending
    assert "It starts from Base, which diverged" in engine.history(spec).ending.reason
    settle(engine)


def shown(session):
    limit = time.monotonic() + 120
    while not session.settled:
        assert time.monotonic() < limit
        session.engine.wait(0.01)
        session.tick()
    return {runs.model.name: runs.history for runs in session.frame.models}


def test_a_session_shows_step_0_and_follows_an_edit_of_the_start(engine):
    experiment = family()
    session = Session(engine, State(experiment, experiment, experiment))
    watcher = WaitWatcher(engine)
    for now in (0.0, 1.0):
        watcher.look(now, drawn=False)
    assert watcher.wait.doing == "Training “Base” first: step 0 of 6."

    before = shown(session)
    assert session.frame.step == 0
    session.edit(lambda draft: edits.apply(draft, {"models.Base.width": 4}))
    after = shown(session)
    assert after["Other"] is before["Other"]
    assert_same_bits(weights_at(after["Tuned"], 0), weights_at(after["Base"], 6))
    session.undo()
    assert shown(session)["Tuned"] is before["Tuned"]


def test_a_sweep_of_the_start_trains_each_cells_own(engine):
    sweep = Sweep(family(), [Axis("models.Base.training.steps", (2, 9))])
    while wanted := sweep.advance(engine):
        engine.want(wanted)
        engine.wait(0.25)
        engine.poll()
    for cell in sweep.cells:
        expected = [
            train_run(x, 6).measurements[6]["loss"] for x in entrants(cell.experiment)[0].runs
        ]
        assert [outcome.loss for outcome in cell.results[0].outcomes] == expected
