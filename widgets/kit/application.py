"""Starting Qt, or saying why it cannot start. Qt is imported only then."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.processes.signals import signals_held
from explorer.spec.problems import BadInputError
from explorer.system.libraries import advice_for_qt

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

ICON = Path(__file__).with_name("icon.png")
NAME = "attention-explorer"
NO_DISPLAY = "There is no display for the window. The commands train, check and export need none."


def has_display() -> bool:
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(map(os.environ.get, displays))


def application() -> "QApplication":
    try:
        with signals_held():
            from PySide6.QtCore import QtMsgType, qInstallMessageHandler
            from PySide6.QtWidgets import QApplication

            from widgets.kit.desktop_application import DesktopApplication
    except ImportError as error:
        raise BadInputError(f"Qt could not be loaded: {error}\n{advice_for_qt()}") from None
    if isinstance(running := QApplication.instance(), QApplication):
        return running

    def instead_of_aborting(kind: QtMsgType, context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(f"The display cannot be opened. {advice_for_qt()}", file=sys.stderr, flush=True)
            os._exit(2)
        print(message, file=sys.stderr)

    qInstallMessageHandler(instead_of_aborting)
    app = DesktopApplication(NAME, ICON)
    qInstallMessageHandler(None)
    return app
