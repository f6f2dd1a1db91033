"""Starting Qt, or saying why it cannot start. Qt is imported only then."""

import os
import sys
from typing import TYPE_CHECKING

from explorer.spec.problems import BadInputError
from widgets.kit.signals import signals_held

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_NO_LIBRARIES = (
    "On Debian or Ubuntu, Qt needs: sudo apt-get install libegl1 libgl1 libdbus-1-3 "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)


def application() -> "QApplication":
    try:
        with signals_held():
            from PySide6.QtCore import QtMsgType, qInstallMessageHandler
            from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise BadInputError(f"Qt could not be loaded: {error}\n{_NO_LIBRARIES}") from None
    if isinstance(running := QApplication.instance(), QApplication):
        return running

    def instead_of_aborting(kind: QtMsgType, context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(f"The display cannot be opened. {_NO_LIBRARIES}", file=sys.stderr, flush=True)
            os._exit(2)
        print(message, file=sys.stderr)

    qInstallMessageHandler(instead_of_aborting)
    app = QApplication(["attention-explorer"])
    qInstallMessageHandler(None)
    return app
