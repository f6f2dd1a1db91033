"""No test touches the user's own folders or needs a display."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="attention-explorer-tests-")
os.environ["ATTENTION_EXPLORER_HOME"] = _home.name
os.environ["QT_QPA_PLATFORM"] = "offscreen"


def pytest_unconfigure():
    _home.cleanup()


def pytest_configure(config):
    """The app's workers run at a low priority, so a test on the other core would starve them."""
    if hasattr(config, "workerinput") and hasattr(os, "nice"):
        os.nice(10)
