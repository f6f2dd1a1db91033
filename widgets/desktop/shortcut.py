"""`shortcut`: a menu entry with an icon, which also opens recordings. It needs no admin rights."""

import sys
from importlib.metadata import distributions

from explorer.commands.terminal import print_lines
from explorer.spec.problems import BadInputError
from widgets.kit.application import NAME

if sys.platform == "win32":
    from widgets.desktop import windows as system
elif sys.platform == "darwin":
    from widgets.desktop import mac as system
else:
    from widgets.desktop import linux as system


def run(*, remove: bool = False) -> int:
    if not remove and not any(distributions(name=NAME)):
        raise BadInputError("a shortcut needs the app to be installed. Use scripts/run shortcut.")
    try:
        if remove:
            system.remove()
            print_lines(["The shortcut is gone. Your lessons and settings stay."])
        else:
            entry = system.add()
            opens = "A double click on a recording (.attx) or a class (.attc) now opens it."
            print_lines([f"Added {entry}", opens])
    except OSError as error:
        raise BadInputError(f"the shortcut cannot be changed: {error}") from None
    return 0
