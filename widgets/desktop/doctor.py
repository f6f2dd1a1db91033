"""`doctor`: the versions in use, and a trial of each thing that the app needs of the machine.

torch and Qt are each tried in a process of their own, which may crash without harm.
"""

import platform
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from explorer.commands.terminal import print_lines
from explorer.engine.batch import train_all
from explorer.engine.engine import Engine
from explorer.files.disk import save_error, temporary_file_beside
from explorer.files.presets import OPENING_LESSON
from explorer.files.sources import open_source
from explorer.home import home
from explorer.processes.worker_process import usable_cores
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.system import VERSION, libraries
from explorer.system.machine import this_machine
from widgets.kit.application import NAME, NO_DISPLAY, has_display

_LIBRARIES = ("torch", "numpy", "PySide6-Essentials", "pydantic")
_STEPS = 20  # enough for a tape to be recorded and played
_PATIENCE = 120
_OPEN_QT = """
import sys
sys.path.append(sys.argv[1])
from explorer.spec.problems import BadInputError
from widgets.kit.application import application
try:
    app = application()
except BadInputError as error:
    sys.exit(str(error))
from widgets.kit import painting
screen = app.primaryScreen()
size, scale = screen.size(), screen.devicePixelRatio()
print(f"{app.platformName()}, {size.width()} by {size.height()} at {scale:.0%}")
"""


def _version_of(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"


def run() -> int:
    free = psutil.virtual_memory().available / 1e9
    facts = {
        NAME: VERSION,
        "System": f"{platform.platform()}, {usable_cores()} cores, {free:.1f} GB of memory free",
        "Python": f"{platform.python_version()}, {sys.executable}",
        **{name: _version_of(name) for name in _LIBRARIES},
    }
    print_lines(f"{name:20}{fact}" for name, fact in facts.items())
    trials: dict[str, Callable[[], str]] = {
        "Training": _train,
        "The window": _open_qt,
        "Saving": _save,
    }
    faults = 0
    for name, trial in trials.items():
        try:
            found = f"works: {trial()}"
        except BadInputError as error:
            found, faults = f"FAILS: {error}", faults + 1
        first, *others = found.splitlines()
        print_lines([f"{name:20}{first}", *(f"{'':20}{line}" for line in others)])
    if faults and (
        obstacle := this_machine().why_unsupported or this_machine().why_python_is_unsupported
    ):
        print_lines([obstacle])
    return int(bool(faults))


def _train() -> str:
    spec = entrants(open_source(OPENING_LESSON).experiment)[-1].runs[0]
    with Engine(1) as engine:
        (history,) = train_all(engine, [(spec, _STEPS)])
        if history.ending:
            raise BadInputError(history.ending.reason)
        return f"{_STEPS} steps on the CPU.\n{engine.remark}"


def _open_qt() -> str:
    if not has_display():
        absent = libraries.missing_libraries()
        raise BadInputError(f"{NO_DISPLAY}\n{libraries.how_to_install(absent) if absent else ''}")
    command = [sys.executable, "-P", "-X", "utf8", "-c", _OPEN_QT, str(Path(__file__).parents[2])]
    try:
        tried = subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired:
        raise BadInputError(f"Qt did not start within {_PATIENCE} s.") from None
    if tried.returncode:
        raise BadInputError(tried.stderr.strip() or f"Qt crashed. {libraries.advice_for_qt()}")
    if sys.platform == "linux" and not libraries.has_font():
        return f"{tried.stdout.strip()}\n{libraries.how_to_install([], font=True)}"
    return tried.stdout


def _save() -> str:
    try:
        home().mkdir(parents=True, exist_ok=True)
        with temporary_file_beside(home() / "trial"):
            return f"settings and drafts go to {home()}"
    except OSError as error:
        advice = "Name another folder in ATTENTION_EXPLORER_HOME."
        raise BadInputError(f"{save_error(home(), error)} {advice}") from None
