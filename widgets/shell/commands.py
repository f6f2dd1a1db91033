"""Everything that a key or a menu can do, in one table."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from explorer.session import tuning_commands, voting
from explorer.spec.views import VIEWS
from widgets.kit.menus import MenuAction

# These alter the experiment or open a dialog, so no stray key may reach them in front of a class.
NOT_WHILE_PRESENTING = (
    "undo", "redo", "reset", "new", "open", "save", "save_as", "save_recording", "save_lesson",
    "save_student", "save_answer", "branch", "votes", "paste", "quit", "mark",
    "new_class", "open_pictures", "python",
)  # fmt: skip
ONLY_WHILE_PRESENTING = ("blank", "pen", "wipe", "spotlight")


# An experiment with only pretrained models goes without these.
FOR_TRAINING = (
    "play", "step", "reset", "earlier", "later", "branch", "save_recording",
    *(name for name, view in VIEWS.items() if view.needs_training),
)  # fmt: skip

# By name: the text, and the keys.
_COMMANDS = {
    "play": ("Play or pause", "Space"),
    "step": ("Step", "S"),
    "reset": ("Reset the training", "Ctrl+R"),
    "earlier": ("Earlier step", "["),
    "later": ("Later step", "]"),
    "another": ("Another example", "E"),
    "branch": ("Change from here…", "Ctrl+B"),
    "tune": (f"{tuning_commands.TITLE}…", "Ctrl+T"),
    "votes": (voting.TITLE, ""),
    "next": ("Next slide", "PgDown"),
    "previous": ("Previous slide", "PgUp"),
    "full": ("Full view, and back", "F"),
    "overview": ("Overview of the slides", "O"),
    "back": ("Go back to my slide", "G"),
    "stay": ("Forget the way back", ""),
    "hands": ("Count hands", "H"),
    "pen": ("Pen", "P"),
    "wipe": ("Wipe the pen's marks", "X"),
    "spotlight": ("Spotlight", "L"),
    "evidence": ("The evidence", "V"),
    "questions": ("The lesson's questions, and back", "Q"),
    "blank": ("Blank the screen", "B;."),
    "restore": ("Restore the lesson's set-up", "R"),
    "present": ("Present", "F5;Ctrl+Return;Shift+F5"),
    "escape": ("Close, or leave Present", "Esc"),
    "lessons": ("Lessons", "Ctrl+L"),
    "new_class": ("New class", ""),
    "mark": ("Mark homework…", "Ctrl+M"),
    "undo": ("Undo", "Ctrl+Z"),
    "redo": ("Redo", "Ctrl+Shift+Z;Ctrl+Y"),
    "new": ("New experiment", "Ctrl+N"),
    "open": ("Open…", "Ctrl+O"),
    "open_pictures": ("Open a folder of pictures…", ""),
    "python": ("Copy as Python", "Ctrl+Shift+C"),
    "paste": ("Paste a text or a table…", "Ctrl+V"),
    "save": ("Save", "Ctrl+S"),
    "save_as": ("Save as…", "Ctrl+Shift+S"),
    "save_recording": ("Save a recording, with your notes…", ""),
    "save_lesson": ("Save in my lessons…", ""),
    "save_student": ("Save a copy for students…", ""),
    "save_answer": ("Save my answer…", ""),
    "plugins": ("Show the plug-in folder", ""),
    "shortcuts": ("Shortcuts", "F1;?"),
    "tour": ("Take the tour", ""),
    "quit": ("Quit", "Ctrl+Q"),
    **{name: (view.title, str(number)) for number, (name, view) in enumerate(VIEWS.items(), 1)},
}


def make_actions(
    window: QWidget, handlers: Mapping[str, Callable[[], object]]
) -> dict[str, QAction]:
    actions: dict[str, QAction] = {}
    for name, (text, keys) in _COMMANDS.items():
        actions[name] = MenuAction(text, window, handlers[name])
        actions[name].setShortcuts([QKeySequence(key) for key in keys.split(";") if key])
        actions[name].setShortcutContext(
            Qt.ShortcutContext.ApplicationShortcut
        )  # for the notes too
        actions[name].setAutoRepeat(name in ("step", "earlier", "later", "undo", "redo"))
        window.addAction(actions[name])
    return actions
