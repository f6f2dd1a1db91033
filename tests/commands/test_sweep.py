import json
import sys

import pytest

LINE = "sweep race.toml --vary task.length=1,3,5 --vary models.Dense.width=4,8 --workers 2"


def test_a_sweep_reports_every_cell_and_then_comes_from_the_cache(command, forbid_workers):
    status, out, _ = command(f"{LINE} --json")
    runs = json.loads(out, parse_constant=pytest.fail)["runs"]
    assert (status, len(runs)) == (1, 3 * 2 * 2 * 2)
    assert len({tuple(run) for run in runs}) == 1
    assert runs[-1]["settings"] == {"task.length": 5, "models.Dense.width": 8}
    for run in runs:
        refused = run["settings"]["task.length"] == 1
        assert run["status"] == ("refused" if refused else "finished")
        assert (run["accuracy"] is None) == refused

    forbid_workers()
    assert command(f"{LINE} --json").out == out
    _, table, err = command(LINE)
    assert "from the cache: 12." in err
    assert '<b>=1+1"' in table
    assert "task.length=1, models.Dense.width=4: task.length: length must be at least 2" in table
    assert command("sweep race.toml --vary task.length=3").status == 0


def test_a_scheduler_without_dask_says_what_to_install(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = command(f"{LINE} --scheduler 127.0.0.1:1")
    assert status == 2
    assert "[cluster]" in err
