"""A program may import the widgets and make its QApplication in either order."""

import subprocess
import sys

import pytest

STEPS = {
    "pydantic": "from pydantic import BaseModel",
    "application": "from PySide6.QtWidgets import QApplication; app = QApplication([])",
    "widgets": "from widgets.shell.window import Window; from widgets.kit.controls import Button",
}
USE = "print(Button('Go', icon='close').grab().width() > 0)"


@pytest.mark.parametrize(
    "order",
    [
        "widgets application",
        "application widgets",
        "pydantic application widgets",
        "application pydantic widgets",
        "pydantic widgets application",
    ],
)
def test_a_widget_works_whatever_was_imported_first(order):
    code = "\n".join([*map(STEPS.get, order.split()), USE])
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stdout.strip()) == (0, "True"), ran.stderr
