"""The set-up's decisions, with a stand-in for every command that would change the machine."""

import importlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from explorer.system import libraries
from explorer.system.machine import Machine

SCRIPTS = Path(__file__).parents[2] / "scripts"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="most of it concerns only Linux")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A copy of the scripts. `ran` lists their commands, of which those in `failing` fail."""
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    (tmp_path / "explorer").symlink_to(SCRIPTS.parent / "explorer")
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.syspath_prepend(tmp_path / "scripts")
    bootstrap, system = map(importlib.import_module, ("bootstrap", "system_packages"))
    machine = SimpleNamespace(bootstrap=bootstrap, ran=[], failing=["version('torch')"], missing=[])

    def call(command, stdout=None, **_):
        machine.ran.append(line := " ".join(command))
        if any(word in line for word in machine.failing):
            if hasattr(stdout, "write"):
                stdout.write(f"{line} has failed".encode())
            return 1
        if "-m venv" in line:
            bootstrap.PROGRAMS.mkdir(parents=True)
            Path(bootstrap.PYTHON).symlink_to(sys.executable)
        if "apt-get install" in line:
            machine.missing = []
        return int(command[0] == bootstrap.PYTHON and not os.path.exists(command[0]))

    for module in (bootstrap, system):
        monkeypatch.setattr(module, "subprocess", SimpleNamespace(call=call, DEVNULL=None))
    for module in (system, libraries):
        monkeypatch.setattr(module, "shutil", SimpleNamespace(which=lambda name: name == "apt-get"))
    monkeypatch.setattr(libraries, "missing_libraries", lambda: machine.missing)
    monkeypatch.setattr(libraries, "has_font", lambda *_: not machine.missing)
    machine.installs = lambda: [line for line in machine.ran if " install " in line]
    yield machine
    del sys.modules["bootstrap"], sys.modules["system_packages"]


def test_a_second_start_does_nothing_until_more_is_needed(machine):
    machine.bootstrap.prepare("")
    torch, rest = machine.installs()
    assert torch.endswith("torch==2.13.0+cpu")
    assert rest.endswith("--constraint scripts/versions.txt -e .")
    machine.ran.clear()
    machine.bootstrap.prepare("")
    assert machine.ran == []

    machine.bootstrap.prepare("[dev]")
    assert machine.installs()[-1].endswith("-e .[dev]")
    assert not any("-m venv" in line for line in machine.ran)
    machine.ran.clear()
    machine.bootstrap.prepare("")
    assert machine.ran == []
    machine.bootstrap.PINS.write_text("torch==2.99.0\n")
    machine.bootstrap.prepare("")
    assert machine.installs()[0].endswith("torch==2.99.0+cpu")


def test_without_the_cpu_build_the_usual_one_is_used(machine, capsys):
    machine.failing.append("+cpu")
    machine.bootstrap.prepare("")
    _, from_pytorch, rest = machine.installs()
    assert "--retries=0" in from_pytorch
    assert from_pytorch.endswith(machine.bootstrap.CPU_INDEX)
    assert rest.endswith("-e .")
    assert capsys.readouterr().out == ""


def test_a_failed_installation_is_tried_again(machine):
    machine.failing.append("--constraint")
    for _ in range(2):
        with pytest.raises(SystemExit, match="Installing failed"):
            machine.bootstrap.prepare("")


def pretend(machine, monkeypatch, *facts):
    monkeypatch.setattr(machine.bootstrap.machine, "this_machine", lambda: Machine(*facts))


@pytest.mark.parametrize("minor", [9, 15])
def test_a_python_without_wheels_gives_way_to_one_with_them_or_is_named(
    machine, monkeypatch, minor
):
    pretend(machine, monkeypatch, "linux", "x86_64", (2, 36), (3, minor, 0))
    others = {}
    monkeypatch.setattr(machine.bootstrap, "shutil", SimpleNamespace(which=others.get))
    machine.failing.append(f"{sys.executable} -I")
    with pytest.raises(SystemExit, match=rf"need Python 3\.11 to 3\.14, not 3\.{minor}"):
        machine.bootstrap.prepare("")
    others |= {f"python3.{minor}": f"/bin/python3.{minor}" for minor in (11, 13, 15)}
    machine.bootstrap.prepare("")
    assert [line.split()[0] for line in machine.ran if "-m venv" in line] == ["/bin/python3.13"]


def test_a_machine_that_cannot_work_is_told_before_anything_is_done(machine, monkeypatch):
    pretend(machine, monkeypatch, "darwin", "x86_64", (14,), (3, 12, 0))
    with pytest.raises(SystemExit, match="Intel Mac"):
        machine.bootstrap.prepare("")
    assert machine.ran == []


def test_system_packages_are_installed_with_the_right_and_named_without(
    machine, monkeypatch, capsys
):
    wanted = "apt-get install -y --no-install-recommends libegl1 fonts-inter"
    machine.missing = ["libEGL.so.1"]
    machine.failing.append("sudo -n true")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    machine.bootstrap.prepare("")
    assert f"\n  sudo apt-get update && sudo {wanted}\n" in capsys.readouterr().err
    assert not any("apt-get" in line for line in machine.ran)

    monkeypatch.setattr(os, "geteuid", lambda: 0)
    machine.bootstrap.prepare("")
    assert machine.ran[-1] == f"env DEBIAN_FRONTEND=noninteractive {wanted}"
    assert "sudo" not in capsys.readouterr().err


def test_every_check_runs_and_any_failure_fails_the_whole(machine, capsys):
    machine.failing.append("-m mypy")
    with pytest.raises(SystemExit, match="1"):
        machine.bootstrap.run_checks(["-k", "wheel"])
    checks = [line.removeprefix(f"{machine.bootstrap.PROGRAMS}/") for line in machine.ran[-5:]]
    assert set(checks) == {
        *("python -m ruff check", "python -m ruff format --check", "python -m mypy"),
        *("lint-imports", "python -m pytest --numprocesses=2 -k wheel"),
    }
    said = capsys.readouterr().err
    assert f"== mypy\n{machine.bootstrap.PYTHON} -m mypy has failed\n" in said
    assert "Failed: mypy." in said


def test_the_app_gets_the_users_folder_arguments_and_signals(machine, tmp_path):
    machine.bootstrap.prepare("")
    app = "import os, sys; print(os.getcwd(), sys.argv[1:], flush=True); sys.stdin.read()"
    (tmp_path / "main.py").write_text(app)
    (folder := tmp_path / "my lessons").mkdir()
    command = [sys.executable, "../scripts/run", "train", "a b.toml"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        assert process.stdout.readline() == f"{folder} ['train', 'a b.toml']\n"
        process.terminate()
        assert process.stdout.read() == ""  # it ends only when the app itself has
        assert process.wait() == -signal.SIGTERM
