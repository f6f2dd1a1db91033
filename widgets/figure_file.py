"""Turns a figure from Python into a PDF or a PNG, in a process of its own, since that takes Qt.

Its marks come through standard input, and the file's contents leave through standard output.
"""

import os
import pickle
import sys

from explorer.spec.problems import BadInputError
from widgets.kit.application import application


def main() -> int:
    drawing, width, height, suffix = pickle.load(sys.stdin.buffer)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    try:
        application()
    except BadInputError as error:
        print(error, file=sys.stderr)
        return 2
    from PySide6.QtCore import QSize

    from widgets.export.figures import file_of
    from widgets.kit import style_sheet

    style_sheet.apply("light")
    sys.stdout.buffer.write(file_of(drawing, QSize(width, height), suffix))
    return 0


if __name__ == "__main__":
    sys.exit(main())
