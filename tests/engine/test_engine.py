import numpy as np
import psutil
import pytest
import torch

from explorer.analysis import questions as ask
from explorer.engine import store
from explorer.engine.batch import answer_all, train_all
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe, Probes, Unanswered
from explorer.processes.worker_process import WorkerProcess
from explorer.spec.problems import BadInputError
from explorer.spec.training import Intervention
from explorer.tasks.data import held_out
from explorer.training.loaded_model import LoadedModel
from explorer.training.probes import answer
from tests.engine.driving import RUNS, alone, assert_as_alone, reach, settle, until
from tests.strategies import run

EXAMPLE = ask.example_of(held_out(RUNS[0].task).row(0))


def test_two_workers_give_the_numbers_of_training_alone_and_report_progress(engine):
    seen = []
    for history in train_all(
        engine, [(spec, 43) for spec in RUNS], lambda *done: seen.append(done)
    ):
        assert_as_alone(history, 43)
        assert 43 in history.checkpoints
    assert seen[-1] == (129, 129)


def test_one_worker_without_snapshots_gives_them_too_and_is_gone_after_closing():
    with Engine(1, snapshots=False) as engine:
        histories = train_all(engine, [(spec, step) for spec in RUNS for step in (20, 43)])
        pids = engine.pids
    for history in histories:
        assert_as_alone(history, 43)
        assert set(history.snapshots) == {20, 43}
    assert not any(map(psutil.pid_exists, pids))


def test_single_steps_and_probes_change_nothing(engine):
    silenced = Intervention(silenced=(("layers.0", 0),))
    questions = [
        ask.RunExample(EXAMPLE),
        ask.MeasureHeads(silenced),
        ask.InputGradient(),
        ask.Beyond(),
    ]
    for step in range(24):
        reach(engine, RUNS, step)
        (answer,) = answer_all(engine, [Probe(RUNS[0].key, step, questions[step % 4])])
        assert not isinstance(answer, Unanswered)
    reach(engine, RUNS, 43)
    for spec in RUNS:
        assert_as_alone(engine.history(spec), 43)


def test_a_rewound_step_equals_the_live_one_even_after_thinning(engine, monkeypatch):
    spec, question = RUNS[0], ask.RunExample(EXAMPLE)
    reach(engine, [spec], 15)
    history = engine.history(spec)
    (live,) = answer_all(engine, [Probe(spec.key, 15, question)])
    monkeypatch.setattr(store, "SNAPSHOT_BYTES", 8 * history.snapshots[0].nbytes)
    reach(engine, [spec], 200)
    assert 15 not in history.snapshots
    assert len(history.snapshots) == 8
    engine.store.answers.clear()
    for step in (133, 15):
        reach(engine, [spec], step)
        assert_as_alone(history, step)
    (rewound,) = answer_all(engine, [Probe(spec.key, 15, question)])
    np.testing.assert_array_equal(rewound.influence, live.influence)
    reach(engine, [spec], 210)
    assert_as_alone(history, 210)
    assert engine.replaced == 0


def test_a_step_whose_snapshot_was_lost_is_delivered_again(engine):
    train_all(engine, [(RUNS[0], 10)])
    del engine.history(RUNS[0]).snapshots[10]
    reach(engine, RUNS[:1], 10)
    assert_as_alone(engine.history(RUNS[0]), 10)
    assert engine.replaced == 0


def test_a_branch_equals_the_original_up_to_its_step(engine):
    branch = run("attention", changes=[{"step": 10, "layer": "layers.0", "silence": 0}])
    original, changed = train_all(engine, [(run("attention"), 15), (branch, 15)])
    np.testing.assert_array_equal(changed.snapshots[10], original.snapshots[10])
    assert (changed.snapshots[15] != original.snapshots[15]).any()
    assert_as_alone(changed, 15)


def test_a_diverged_run_stops_alone_and_can_be_rewound(engine):
    wild = run("mlp", "mlp", norm="none", training={"learning_rate": 30})
    diverged, healthy = train_all(engine, [(wild, 43), (RUNS[0], 43)])
    assert diverged.ending == alone(wild, 43).ending
    assert diverged.ending.status == "diverged"
    assert_as_alone(healthy, 43)
    reach(engine, [wild], diverged.ending.step - 1)
    assert diverged.ending.step - 1 in diverged.snapshots
    assert engine.replaced == 0


def test_a_run_that_was_dropped_comes_back_at_once(engine):
    reach(engine, RUNS[:1], 20)
    reach(engine, RUNS[1:], 20)
    assert engine.history(RUNS[0]).has(20)


def test_progress_over_probes_ends_at_the_whole(engine):
    reach(engine, RUNS, 5)
    seen = []
    probes = [Probe(spec.key, 5, ask.RunExample(EXAMPLE)) for spec in RUNS]
    answer_all(engine, probes, lambda *done: seen.append(done))
    assert (seen[0], seen[-1]) == ((0, 3), (3, 3))


def test_a_probe_that_fails_is_unanswered_and_harms_nothing(engine):
    reach(engine, RUNS[:1], 5)
    probes = [Probe(RUNS[0].key, 5, ask.Inside(EXAMPLE, name)) for name in ("layers.9", "layers.0")]
    bad, good = answer_all(engine, probes)
    assert isinstance(bad, Unanswered)
    assert "weights" in good
    assert engine.replaced == 0


def test_an_absent_device_is_one_complaint(engine):
    absent = "cuda" if torch.backends.mps.is_available() else "mps"
    runs = [(run("mlp", training={"device": absent, "seed": seed}), 5) for seed in range(3)]
    with pytest.raises(BadInputError, match=f'^The device "{absent}" is not available.*"cpu".$'):
        train_all(engine, runs)
    engine.want([])
    assert not engine.absent_device


def test_runs_move_to_a_worker_that_has_run_out_of_work(engine):
    specs = [run("mlp", training={"seed": seed}) for seed in range(4)]
    reach(engine, specs, 5)
    crowded = engine.schedule.placements[specs[0].key].worker
    together = [spec for spec in specs if engine.schedule.placements[spec.key].worker is crowded]
    assert len(together) == 2
    engine.want((spec, Goal(300)) for spec in together)
    assert len({engine.schedule.placements[spec.key].worker for spec in together}) == 2
    settle(engine)
    for spec in together:
        assert_as_alone(engine.history(spec), 300)


def test_goals_and_probes_replaced_wildly_leave_no_queue_even_if_no_worker_listens(
    engine, monkeypatch
):
    reach(engine, RUNS[:1], 5)
    sent = []
    for worker in engine.pool.workers:
        send = worker.process.send
        monkeypatch.setattr(worker.process, "send", lambda m, send=send: (sent.append(m), send(m)))
    workers = [psutil.Process(pid) for pid in engine.pids]
    try:
        for worker in workers:
            worker.suspend()
        for turn in range(1, 300):
            dragged = run("mlp", training={"learning_rate": turn / 1e4})
            engine.want([(dragged, Goal(turn)), (RUNS[0], Goal(300 - turn))])
            engine.ask([Probe(RUNS[0].key, 5, ask.Stopwatch(turn, 1000))])
            engine.poll()
    finally:
        for worker in workers:
            worker.resume()
    assert len(sent) < 60
    settle(engine)
    assert_as_alone(engine.history(dragged), 299)
    assert engine.answer(Probe(RUNS[0].key, 5, ask.Stopwatch(299, 1000))) is not None
    assert len(engine.schedule.placements) <= 2


def test_any_sequence_of_goals_is_reached_with_the_same_numbers(engine, monkeypatch):
    monkeypatch.setattr(store, "SNAPSHOT_BYTES", 1)
    random = np.random.default_rng(0)
    for turn in range(80):
        chosen = [spec for spec in RUNS if random.random() < 0.7]
        goals = [
            (spec, Goal(5 * int(random.integers(9)), random.random() < 0.5)) for spec in chosen
        ]
        engine.want(goals)
        engine.wait(0.01 * random.random())
        engine.poll()
        if turn % 4 == 0:
            settle(engine)
            for spec, goal in goals:
                found = engine.history(spec).snapshots[goal.step]
                np.testing.assert_array_equal(found, alone(spec, 43).snapshots[goal.step])
    assert engine.replaced == 0


def test_a_run_may_be_dropped_while_its_probe_is_in_flight(engine, monkeypatch):
    reach(engine, RUNS[:1], 5)
    monkeypatch.setattr(store, "EARLIER_BYTES", 0)
    engine.ask([Probe(RUNS[0].key, 5, ask.Beyond())])
    reach(engine, RUNS[1:], 43)
    until(engine, lambda: not engine.busy)
    assert set(engine.store.histories) == {spec.key for spec in RUNS[1:]}


def test_a_run_meets_all_its_goals_in_whatever_order_they_come(engine):
    engine.want((RUNS[0], Goal(step)) for step in (43, 7, 22))
    settle(engine)
    assert engine.history(RUNS[0]).snapshots.keys() >= {7, 22, 43}
    assert_as_alone(engine.history(RUNS[0]), 43)


def test_an_adopted_recording_trains_on_without_a_gap(engine):
    train_all(engine, [(RUNS[0], 20)])
    engine.adopt([alone(RUNS[0], 7).copy()])
    assert_as_alone(train_all(engine, [(RUNS[0], 43)])[0], 43)


def test_a_worker_is_sent_a_steps_weights_once_however_many_probes_need_them(monkeypatch):
    spec, carried = RUNS[0], []
    with Engine(1) as engine:
        reach(engine, [spec], 10)
        send = WorkerProcess.send

        def noting(process, message):
            if isinstance(message, Probes):
                carried.extend(weights is not None for weights in message.new.values())
            send(process, message)

        monkeypatch.setattr(WorkerProcess, "send", noting)
        examples = [ask.example_of(held_out(spec.task).row(row)) for row in range(3)]
        probes = [Probe(spec.key, step, ask.RunExample(x)) for step in (5, 10) for x in examples]
        engine.ask(probes)
        until(engine, lambda: all(map(engine.answer, probes)))
        assert carried == [True, False, False] * 2
        for probe in probes:
            weights = engine.history(spec).snapshots[probe.step]
            here = answer(LoadedModel(spec), probe.step, weights, probe.question)
            np.testing.assert_array_equal(engine.answer(probe).probabilities, here.probabilities)
