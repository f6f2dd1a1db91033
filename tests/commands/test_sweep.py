import csv
import json
import re
import sys
from pathlib import Path
from statistics import fmean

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


def test_any_measure_is_printed_and_joins_the_json_and_the_summary(command, forbid_workers):
    line = "sweep race.toml --vary task.kind=reverse,parity --workers 1 --measure gradient"
    status, out, _ = command(f"{line} --measure loss --out table.csv")
    assert status == 0
    assert ("Gradient norm: the mean" in out, "Held-out accuracy" in out) == (True, False)
    assert re.search(r"parity .* 0\.693", out)  # the loss of chance on its two answers
    assert "Test sets and variants of reverse are left out" in out

    forbid_workers()
    runs = json.loads(command(f"{line} --json").out)["runs"]
    first = next(csv.DictReader(Path("table.csv").read_text("utf-8-sig").splitlines()))
    assert (first["task.kind"], first["model"]) == ("reverse", "Dense")
    assert float(first["gradient_mean"]) == pytest.approx(fmean(x["gradient"] for x in runs[:2]))
    assert command(f"{line} --out table.csv").status == 0

    Path("mine.md").write_text("My report")
    for more, message in {
        "--out mine.md": "--force",
        "--out table.txt": "must end in",
        "--measure reward": "Use one of: accuracy",
        "--steps 3 --measure los": 'Did you mean "loss"',  # before anything trains
    }.items():
        status, _, err = command(f"{line} {more}")
        assert (status, message in err) == (2, True)
    assert Path("mine.md").read_text() == "My report"
