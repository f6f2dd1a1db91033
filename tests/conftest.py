"""No test touches the user's own folders or needs a display."""

import gc
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest

from tests.forked_workers import ForkServer

pytest.register_assert_rewrite("tests.widgets.lesson_walk")

_LONGEST_FILES = (
    "test_gpt2.py",
    "test_chat_lesson.py",
    "test_vit_lesson.py",
    "test_monkey.py",
    "test_screens.py",
)
_home = tempfile.TemporaryDirectory(prefix="attention-explorer-tests-")
os.environ["ATTENTION_EXPLORER_HOME"] = _home.name
os.environ["HF_HOME"] = os.path.join(_home.name, "hub")  # whose cache the app would look in
os.environ["GOMP_SPINCOUNT"] = "1000"  # or torch's idle threads take the other tests' core
os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":  # where that platform does not look for the system's fonts
    os.environ["QT_QPA_FONTDIR"] = str(files("ziafont") / "fonts")


@pytest.fixture(autouse=True, scope="session")
def _forked_workers():
    """Only on Linux is it safe to fork a process that has loaded torch."""
    with closing(ForkServer()) as server, pytest.MonkeyPatch.context() as patch:
        if sys.platform == "linux":
            patch.setattr("explorer.processes.worker_process.subprocess", server)
        yield


@pytest.fixture
def unforked_workers(monkeypatch):
    """For a test that needs workers to start as slowly as they do for a user."""
    monkeypatch.setattr("explorer.processes.worker_process.subprocess", subprocess)


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """What a test sees must not depend on the machine's speed. test_large_input.py never waits."""
    monkeypatch.setattr("explorer.session.background.PATIENCE", 600)


@pytest.fixture(autouse=True)
def _no_place_left():
    """Or a later test's window would go on with the class that this one was presenting."""
    yield
    Path(_home.name, "place.json").unlink(missing_ok=True)


@pytest.fixture(autouse=True)
def _no_plugins_left():
    yield
    if marks := sys.modules.get("explorer.plugins.marks"):
        marks.PROCESS_MARKS.clear()
    if plugins := sys.modules.get("explorer.files.plugins"):
        plugins.PLUGINS.named, plugins.PLUGINS.complaints = [], []
        for kinds in plugins.KINDS.values():
            kinds.own = {}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It has the model tiny/gpt2, and the app's folder has none."""
    from tests.hub import serving
    from tests.tiny import tiny

    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    tiny(tmp_path / "hub" / "tiny" / "gpt2")
    with serving(tmp_path / "hub") as server:
        yield server


@pytest.fixture(autouse=True, scope="module")
def _lasting_objects_frozen():
    """So that collecting garbage need not go through all that has been imported and cached."""
    gc.collect()
    gc.freeze()


def pytest_collection_modifyitems(items):
    """The longest files begin, and short ones fill the end, so that both cores finish together.

    The window's tests stay together, to share their workers.
    """
    items.sort(key=lambda x: (x.path.parent.name != "widgets", x.path.name not in _LONGEST_FILES))


def pytest_unconfigure():
    _home.cleanup()
