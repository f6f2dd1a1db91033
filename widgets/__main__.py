"""The start from a menu entry or a double click, with no terminal in which to say what is wrong."""

import ctypes
import os
import sys
from contextlib import redirect_stderr, suppress
from io import StringIO

import platformdirs

from widgets import command_line

_TITLE = "Attention Explorer"


def _tell(text: str) -> None:
    if sys.platform == "win32":  # this works even if Qt is what has failed
        ctypes.windll.user32.MessageBoxW(None, text, _TITLE, 0x30)
    else:
        from widgets.kit.application import application, has_display

        print(text, file=sys.stderr)
        if has_display():
            application()
            from PySide6.QtCore import Qt
            from PySide6.QtWidgets import QMessageBox

            warning, plain = QMessageBox.Icon.Warning, Qt.TextFormat.PlainText
            QMessageBox(warning, _TITLE, text, textFormat=plain).exec()


def main() -> None:
    files = [os.path.abspath(name) for name in sys.argv[1:2]]
    with suppress(OSError):  # dialogs begin here, and a desktop starts programs in odd places
        os.chdir(os.path.expanduser("~"))
        os.chdir(platformdirs.user_documents_dir())
    said = StringIO()
    try:
        with redirect_stderr(said):
            command_line.main(["open", *files])
    except SystemExit as ending:
        if ending.code == 2:
            _tell(said.getvalue().strip()[-2000:])
        raise
    except Exception as error:
        _tell(f"It could not start: {error!r}\nThe command attention-explorer doctor may say why.")
        raise


if __name__ == "__main__":
    main()
