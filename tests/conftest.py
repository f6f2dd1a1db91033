"""No test touches the user's own folders or needs a display."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="attention-explorer-tests-")
os.environ["ATTENTION_EXPLORER_HOME"] = _home.name
os.environ["QT_QPA_PLATFORM"] = "offscreen"


def pytest_unconfigure():
    _home.cleanup()
