from typing import NamedTuple

import pytest

from widgets import command_line

RACE = """
title = "[bold]Small"
task = { kind = "reverse", length = 4, symbols = 4 }
training = { steps = 12, seeds = 2, batch = 8 }
tests = [{ name = "Longer", task = { length = 6 } }]

[[models]]
name = "Dense"
width = 8
layers = [{ kind = "dense", hidden = 8 }]

[[models]]
name = '<b>=1+1"'
width = 8
layers = [{ kind = "attention" }]
"""


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in a folder that holds race.toml."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    (tmp_path / "race.toml").write_text(RACE)

    def run(line):
        words = line.split() if isinstance(line, str) else line
        return Ended(command_line._run(words), *capsys.readouterr())

    return run


@pytest.fixture
def forbid_workers(monkeypatch):
    def refuse(*_, **__):
        pytest.fail("a worker was started")

    return lambda: monkeypatch.setattr(
        "explorer.processes.worker_process.WorkerProcess.__init__", refuse
    )
