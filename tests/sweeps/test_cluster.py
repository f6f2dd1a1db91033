import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from distributed import Client

import explorer
from explorer.files.plugins import PLUGINS
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError
from explorer.sweeps import cluster
from explorer.sweeps.axis import Axis
from explorer.sweeps.local import run_locally
from explorer.sweeps.remote import train_job
from explorer.sweeps.sweep import Sweep
from tests.plugins import sources
from tests.systems import WINE

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
needs_dask = pytest.mark.skipif(
    WINE, reason="Dask waits for ever for a clock as coarse as that of real Windows"
)


@pytest.fixture
def dask(tmp_path):
    """Starts `dask` commands, and ends them afterwards."""
    environment = os.environ | {"PYTHONPATH": str(Path(explorer.__file__).parents[1])}
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environment))
            stack.callback(process.kill)
            return process

        yield start


def address_of(scheduler, folder):
    while True:
        assert scheduler.poll() is None
        time.sleep(0.05)
        with suppress(OSError, ValueError):
            return json.loads((folder / "scheduler.json").read_text())["address"]


@needs_dask
def test_a_cluster_that_loses_a_worker_gives_the_local_results(experiment, dask, tmp_path):
    scheduler = dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
    arguments = ["worker", "--scheduler-file", "scheduler.json", "--no-nanny", "--nthreads", "2"]
    workers = {name: dask(*arguments, "--name", name, "--local-directory", ".") for name in "ab"}
    experiment, axes = with_training(experiment, steps=150), [Axis("task.length", (3, 4, 5, 6))]
    local, remote = Sweep(experiment, axes), Sweep(experiment, axes)
    run_locally(local, 1, lambda *_: None)
    address = address_of(scheduler, tmp_path)

    killed_at = []
    with Client(address, set_as_default=False) as watcher:
        watcher.wait_for_workers(2, timeout=120)

        def kill_a_busy_worker(done, total):
            busy = [where for where, runs in watcher.processing().items() if runs]
            if done and busy and not killed_at:
                workers[watcher.scheduler_info()["workers"][busy[0]]["name"]].kill()
                killed_at.append(done)

        cluster.run_on_cluster(remote, address, kill_a_busy_worker, pytest.fail)
    assert 0 < killed_at[0] < remote.total
    assert {o.status for c in remote.cells for r in c.results for o in r.outcomes} == {"finished"}
    assert [r.outcomes for c in remote.cells for r in c.results] == [
        r.outcomes for c in local.cells for r in c.results
    ]

    endless = Sweep(with_training(experiment, steps=10**6), axes)
    with pytest.raises(BadInputError, match="has gone"):
        cluster.run_on_cluster(endless, address, lambda *_: scheduler.kill(), pytest.fail)


@needs_dask
def test_an_absent_scheduler_is_bad_input(experiment, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unheard.getsockname()[1]}", "", "what://127.0.0.1"):
            sweep = Sweep(experiment, [Axis("task.length", (3,))])
            with pytest.raises(BadInputError, match="no Dask scheduler answers"):
                cluster.run_on_cluster(sweep, address, pytest.fail, pytest.fail)


def test_a_worker_with_other_code_trains_nothing(experiment):
    job = Sweep(experiment, [Axis("task.length", (3,))]).jobs()[0]
    outcome = train_job(job, "another version")
    assert (outcome.status, outcome.accuracy) == ("failed", None)
    assert "another version" in outcome.reason


@needs_dask
def test_a_plugin_travels_to_a_worker_that_has_never_seen_its_file(
    experiment, dask, tmp_path, monkeypatch
):
    scheduler = dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
    dask("worker", "--scheduler-file", "scheduler.json", "--no-nanny", "--local-directory", ".")
    source = sources.layer() + sources.task("return x, x")
    (path := tmp_path / "mine.py").write_text(source)
    PLUGINS.begin([path])
    path.unlink()
    models = [{"layers": [{"kind": "mine"}]}]
    own = experiment.but(task={"kind": "my_rule"}, models=models, tests=(), variants=())
    local, remote = (Sweep(own, [Axis("task.length", (3, 4))]) for _ in range(2))
    run_locally(local, 1, lambda *_: None)
    cluster.run_on_cluster(remote, address_of(scheduler, tmp_path), lambda *_: None, print)
    assert [cell.results[0].outcomes for cell in remote.cells] == [
        cell.results[0].outcomes for cell in local.cells
    ]
    assert not any(cell.error for cell in remote.cells)

    # Python takes the user's own client, and leaves it open.
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path))
    path.write_text(source)  # which it reads again, as `train` does
    with Client(address_of(scheduler, tmp_path), set_as_default=False) as client:
        swept = explorer.sweep(explorer.Experiment(own), {"task.length": [3, 4]}, scheduler=client)
        assert client.submit(abs, -1).result() == 1
    assert swept.table()["loss"] == [x for each in local.results for x in each.values("loss")]
    with pytest.raises(BadInputError, match="closed"):
        explorer.sweep("parity", {"task.length": [3]}, scheduler=client)
