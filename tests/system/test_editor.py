"""Where opening a .py file would run it, it is handed to an editor instead."""

import os
import sys
from pathlib import Path

import pytest

from widgets.kit import editor


@pytest.mark.parametrize(
    ("system", "has_editor", "expected"),
    [
        ("win32", True, (Path("a.py"), "edit")),
        ("win32", False, ("notepad.exe", "a.py")),
        ("darwin", True, ("open", "-t", "a.py")),
    ],
)
def test_a_plugin_is_opened_for_editing_and_never_run(monkeypatch, system, has_editor, expected):
    calls, path = [], Path("a.py")

    def startfile(*arguments):
        if not has_editor:
            raise OSError
        calls.append(arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "startfile", startfile, raising=False)
        patch.setattr(editor, "_start", lambda *arguments: calls.append(arguments) or True)
        patch.setattr(sys, "platform", system)
        assert editor.open_in_editor(path)
    assert calls == [expected]
