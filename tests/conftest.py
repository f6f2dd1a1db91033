"""No test touches the user's own folders or needs a display."""

import os
import sys
import tempfile
from importlib.resources import files

import pytest

_home = tempfile.TemporaryDirectory(prefix="attention-explorer-tests-")
os.environ["ATTENTION_EXPLORER_HOME"] = _home.name
os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":  # where that platform does not look for the system's fonts
    os.environ["QT_QPA_FONTDIR"] = str(files("ziafont") / "fonts")


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """What a test sees must not depend on the machine's speed. test_large_input.py never waits."""
    monkeypatch.setattr("explorer.session.background.PATIENCE", 600)


def pytest_unconfigure():
    _home.cleanup()
