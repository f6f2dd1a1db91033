import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from explorer.engine import engine as engine_module
from explorer.engine.batch import train_all
from explorer.engine.engine import Engine
from explorer.engine.failures import reason_for
from explorer.engine.messages import Goal
from explorer.processes import worker_process as process
from explorer.spec.run import entrants
from tests.engine.driving import RUNS, assert_as_alone, reach, settle, until
from tests.strategies import run
from tests.weights.families import race_of

STEPS = 300


def start(engine):
    """Set the runs going, and return the process that holds the first."""
    reach(engine, RUNS, 150)
    engine.want((spec, Goal(STEPS)) for spec in RUNS)
    return psutil.Process(engine.schedule.placements[RUNS[0].key].worker.process.process.pid)


def finish(engine):
    reach(engine, RUNS, STEPS)
    for spec in RUNS:
        assert_as_alone(engine.history(spec), STEPS)


def test_a_killed_worker_is_replaced_and_the_numbers_stay(engine):
    start(engine).kill()
    finish(engine)
    assert (engine.replaced, len(engine.pids)) == (1, 2)


@pytest.mark.parametrize("objective", ["examples", "reward", "preferences"])
def test_a_killed_worker_does_not_change_adapters_that_learn_to_answer(engine, objective):
    base = {"name": "Base", "width": 8, "layers": [{"kind": "attention", "causal": True}]}
    tuned = {"start": {"model": "Base", "race": "Main"}, "only_in": "Pairs", "lora": 2}
    tuned["training"] = {"objective": objective}
    if objective == "preferences":
        tuned["votes"] = [{"prompt": "Who?", "chosen": "Mia", "rejected": "a key"}]
    pairs = {"kind": "table", "corpus": "story_questions"}
    race = race_of(
        base | {"only_in": "Main"},
        tuned,
        task={"kind": "text", "corpus": "stories", "tokens": "words"},
        variants=[{"name": "Pairs", "task": pairs}],
    )
    spec = entrants(race)[-1].runs[0]
    reach(engine, [spec], 10)
    engine.want([(spec, Goal(20))])
    psutil.Process(engine.schedule.placements[spec.key].worker.process.process.pid).kill()
    reach(engine, [spec], 20)
    assert_as_alone(engine.history(spec), 20)
    assert engine.replaced == 1


def test_a_hung_worker_is_replaced_and_the_numbers_stay(engine, monkeypatch):
    hung = start(engine)
    hung.suspend()
    with monkeypatch.context() as patch:
        patch.setattr(engine_module, "PATIENCE", 1.0)
        until(engine, lambda: hung.pid not in engine.pids)
    finish(engine)
    assert not hung.is_running()


def limit_memory(pid, spare):
    worker = psutil.Process(pid)
    worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + spare,) * 2)


needs_limits = pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="no memory limits here")


@needs_limits
def test_a_worker_out_of_memory_is_replaced_and_the_numbers_stay(engine):
    large = run({"kind": "mlp", "hidden": 8192}, width=8, training={"batch": 1024})
    limit_memory(engine.pids[0], 100 * 10**6)  # the first of two idle workers gets the run
    (history,) = train_all(engine, [(large, 1)])
    assert engine.replaced == 1
    assert_as_alone(history, 1)


@needs_limits
def test_a_run_that_kills_its_worker_every_time_is_stopped_and_explained():
    large = run({"kind": "mlp", "hidden": 8192}, width=8, training={"batch": 4096})
    with Engine(1) as engine:
        for _ in range(3):
            engine.want([])
            settle(engine)
            limit_memory(engine.pids[0], 300 * 10**6)
            deaths = engine.replaced
            engine.want([(large, Goal(5)), (RUNS[0], Goal(43))])
            until(engine, lambda deaths=deaths: engine.replaced > deaths)
        ending = engine.history(large).ending
        assert ending.status == "failed"
        assert "stopped its worker every time" in ending.reason
        reach(engine, [large, RUNS[0]], 43)
        assert_as_alone(engine.history(RUNS[0]), 43)
        assert engine.replaced == 3


@pytest.mark.parametrize(
    "words",
    [
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 4 bytes.",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 4 bytes.",
        "bad allocation",
        "CUDA out of memory. Tried to allocate 2.00 GiB",
    ],
)
def test_every_systems_words_for_a_lack_of_memory_end_the_worker(monkeypatch, words):
    monkeypatch.setattr(os, "_exit", sys.exit)
    with pytest.raises(SystemExit):
        reason_for(RuntimeError(words))


def test_workers_that_cannot_load_torch_fail_the_runs_with_the_reason(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ImportError('a library is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Engine(2) as engine:
        (history,) = train_all(engine, [(RUNS[0], 5)])
        assert history.ending.reason.startswith("torch could not be loaded: a library is missing. ")
        assert not engine.loading


def test_workers_that_die_at_once_are_not_started_for_ever(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Engine(2) as engine:
        (history,) = train_all(engine, [(RUNS[0], 5)])
        assert history.ending.reason == "The workers stop as soon as they start."


APP = """
import sys
from explorer.engine import engine as module
from explorer.engine.messages import Goal
from tests.strategies import run

module.PATIENCE = 2.0
spec = run("mlp")
with module.Engine(1) as engine:
    engine.want([(spec, Goal(10**6))])
    while True:
        engine.wait(0.05)
        if engine.poll() and engine.progress(spec):
            print(engine.progress(spec), engine.replaced, flush=True)
"""


def test_a_sleep_costs_no_worker_and_killing_the_app_leaves_none():
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", APP], cwd=root, stdout=subprocess.PIPE) as app:
        try:
            before = app.stdout.readline().split()
            parent = psutil.Process(app.pid)
            workers = parent.children(recursive=True)
            for each in (parent, *workers):
                each.suspend()
            time.sleep(3)  # longer than its patience
            for each in (parent, *workers):
                each.resume()
            lines = [app.stdout.readline().split() for _ in range(100)]
            assert int(lines[-1][0]) > int(lines[0][0])
            assert lines[-1][1] == before[1]
        finally:
            app.kill()

    def alive(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() != psutil.STATUS_ZOMBIE
        return False

    assert workers
    for _ in range(600):
        time.sleep(0.05 * any(map(alive, workers)))
    assert not any(map(alive, workers))


def test_the_number_of_workers_respects_cores_and_free_memory(monkeypatch):
    assert 1 <= process.usable_cores() <= os.cpu_count()
    memory = psutil.virtual_memory()
    monkeypatch.setattr(process, "usable_cores", lambda: 16)
    for free, expected in ((10**8, 1), (4 * 10**9, 5), (10**12, 16)):
        monkeypatch.setattr(psutil, "virtual_memory", lambda f=free: memory._replace(available=f))
        assert process.worker_count() == expected
