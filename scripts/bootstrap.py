"""Sets up .venv with the tested versions, then starts the app or the checks in it.

This runs before anything is installed, so it uses only the standard library and `explorer.system`.
A Python that is too old or too new can read it, and looks for another. It writes only to stderr.
"""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import system_packages
from system_packages import say, succeeds

from explorer.system import machine

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "scripts" / "versions.txt"
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def run_app(arguments: Sequence[str]) -> NoReturn:
    prepare(extras="")
    become([PYTHON, str(ROOT / "main.py"), *arguments])


def run_checks(arguments: Sequence[str]) -> NoReturn:
    """Every check runs, even after one has failed.

    The slow checks of the source use one core, so they run beside the tests and report after them.
    """
    prepare(extras="[cluster,dev]")
    system_packages.install_browser()
    in_front = {
        "ruff check": [PYTHON, "-m", "ruff", "check"],
        "ruff format": [PYTHON, "-m", "ruff", "format", "--check"],
        "pytest": [PYTHON, "-m", "pytest", "--numprocesses=2", *map(_from_root, arguments)],
    }
    beside = {"mypy": [PYTHON, "-m", "mypy"], "lint-imports": [str(PROGRAMS / "lint-imports")]}
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or hundreds of processes compile anew
    failed = []
    try:
        with ThreadPoolExecutor(len(beside)) as pool:
            running = {name: pool.submit(_captured, beside[name], environment) for name in beside}
            for name, command in in_front.items():
                say(f"== {name}")
                if subprocess.call(command, cwd=ROOT, env=environment):
                    failed.append(name)
            for name, check in running.items():
                status, output = check.result()
                say(f"== {name}\n{output.rstrip()}")
                if status:
                    failed.append(name)
    except KeyboardInterrupt:
        sys.exit(130)
    say(f"Failed: {', '.join(failed)}." if failed else "All checks passed.")
    sys.exit(1 if failed else 0)


def _captured(command: Sequence[str], environment: dict[str, str]) -> tuple[int, str]:
    """Run a command in the repository's root. Returns its exit status and all that it wrote."""
    in_utf8 = {**environment, "PYTHONIOENCODING": "utf-8"}
    with tempfile.TemporaryFile() as output:
        status = subprocess.call(command, cwd=ROOT, env=in_utf8, stdout=output, stderr=output)
        output.seek(0)
        return status, output.read().decode(errors="replace")


def _from_root(argument: str) -> str:
    """A test's path as the user gave it, for a pytest that runs in the repository's root."""
    is_path = argument and os.path.exists(argument.partition("::")[0])
    return os.path.abspath(argument) if is_path and Path.cwd() != ROOT else argument


def become(command: Sequence[str]) -> NoReturn:
    """Hand this process over, so that signals and the exit status are the command's own."""
    if os.name != "nt":
        os.execv(command[0], list(command))
    signal.signal(signal.SIGINT, lambda *_: None)  # the console gives Ctrl+C to the command too
    sys.exit(subprocess.call(command))


def prepare(extras: str) -> None:
    """Each part leaves a stamp of what it was done for, and is skipped while that still holds."""
    wanted = str(ROOT).encode() + PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    packages = hashlib.sha256(wanted).hexdigest()

    def installed() -> bool:
        stamp = _stamp("packages")
        return stamp.startswith(packages + extras) and os.path.exists(PYTHON)

    if installed() and _stamp("system") == platform.node():
        return
    if obstacle := machine.this_machine().why_unsupported:
        sys.exit(obstacle)
    try:
        with _alone():
            if not installed():
                _create_environment()
                _install(extras)
                (VENV / "packages.stamp").write_text(packages + extras, encoding="utf-8")
            if _stamp("system") != platform.node() and system_packages.install_qt_requirements():
                (VENV / "system.stamp").write_text(platform.node(), encoding="utf-8")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Setting up {VENV} failed: {error}")


def _stamp(name: str) -> str:
    with suppress(OSError):
        return (VENV / f"{name}.stamp").read_text(encoding="utf-8")
    return "absent"


@contextmanager
def _alone() -> Iterator[None]:
    """Of two first starts at once, one sets up and the other waits."""
    with open(__file__, "rb") as lock:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some network drives have no locks
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _has_wheels(python: Sequence[str]) -> bool:
    return succeeds([*python, "-I", machine.__file__], quiet=True)


def _pythons() -> Iterator[list[str]]:
    """This one, then the others on the machine, newest first."""
    yield [sys.executable]
    for minor in range(machine.this_machine().newest_python, machine.OLDEST_PYTHON - 1, -1):
        if found := shutil.which(f"python3.{minor}"):
            yield [found]
        if launcher := shutil.which("py"):  # Windows' way to any of its Pythons
            yield [launcher, f"-3.{minor}"]


def _create_environment() -> None:
    if _has_wheels([PYTHON]) and succeeds([PYTHON, "-c", "import pip"], quiet=True):
        return
    python = next(filter(_has_wheels, _pythons()), None)
    if python is None:
        sys.exit(machine.this_machine().why_python_is_unsupported)
    if not succeeds([*python, "-c", "import ensurepip, venv"], quiet=True):
        system_packages.install_venv(python[0])
    say(f"Creating {VENV}")
    clear = ["--clear"] if (VENV / "pyvenv.cfg").exists() else []
    if not succeeds([*python, "-m", "venv", *clear, str(VENV)]):
        sys.exit(f"{VENV} could not be created. The lines above say why.")


def _install(extras: str) -> None:
    pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
    pins = (line.split()[0] for line in PINS.read_text().splitlines() if "!=" not in line)
    pin = next(each for each in pins if each.startswith("torch=="))  # the one for Linux
    check_pin = f"import importlib.metadata as m; assert m.version('torch').startswith({pin[7:]!r})"
    say("Installing the tested versions. This happens once, and may take a few minutes.")
    # Only on Linux does the usual build bring several gigabytes of CUDA with it.
    if sys.platform == "linux" and not succeeds([PYTHON, "-c", check_pin], quiet=True):
        cpu_build = [*pip, "--no-deps", "--retries=0", "--timeout=10", f"{pin}+cpu"]
        attempts = cpu_build, [*cpu_build, "--index-url", CPU_INDEX]  # pip may have a mirror set
        if not any(succeeds(attempt, quiet=True) for attempt in attempts):
            say("The CPU build of torch is out of reach, so the larger usual build is used.")
    if not succeeds([*pip, "--constraint", "scripts/versions.txt", "-e", f".{extras}"], cwd=ROOT):
        sys.exit("Installing failed. The lines above say why; start again to go on from here.")
