"""The app's own folder."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder for preferences, drafts, prepared lessons, plug-ins, models and the log."""
    chosen = os.environ.get("ATTENTION_EXPLORER_HOME")
    return Path(chosen) if chosen else platformdirs.user_data_path("attention-explorer", False)
