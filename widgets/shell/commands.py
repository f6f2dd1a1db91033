"""Everything that a key or a menu can do, in one table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence

from widgets.controls import Command
from widgets.shell.stage import VIEWS

if TYPE_CHECKING:
    from widgets.window import Window

# These alter the experiment or open a dialog, so no stray key may reach them in front of a class.
NOT_WHILE_PRESENTING = (
    "undo", "redo", "reset", "new", "open", "save", "save_as", "save_recording", "save_lesson",
    "save_student", "branch", "quit",
)  # fmt: skip


def make_actions(window: "Window") -> dict[str, QAction]:
    session, files = window.session, window.files
    table: dict[str, tuple[str, str, Callable[[], object]]] = {
        "play": ("Play or pause", "Space", window.toggle_play),
        "step": ("Step", "S", session.single_step),
        "reset": ("Reset the training", "Ctrl+R", session.reset),
        "earlier": ("Earlier step", "[", partial(session.move_along, -1)),
        "later": ("Later step", "]", partial(session.move_along, 1)),
        "another": ("Another example", "E", session.another_example),
        "branch": ("Change from here…", "Ctrl+B", window.change_from_here),
        "next": ("Next scene", "PgDown", partial(window.course.move, 1)),
        "previous": ("Previous scene", "PgUp", partial(window.course.move, -1)),
        "restore": ("Restore the lesson", "R", window.restore_lesson),
        "present": ("Present", "F5", window.toggle_present),
        "escape": ("Close, or leave Present", "Esc", window.escape),
        "lessons": ("Lessons", "Ctrl+L", window.toggle_gallery),
        "undo": ("Undo", "Ctrl+Z", session.undo),
        "redo": ("Redo", "Ctrl+Shift+Z;Ctrl+Y", session.redo),
        "new": ("New experiment", "Ctrl+N", files.new),
        "open": ("Open…", "Ctrl+O", files.choose_and_open),
        "save": ("Save", "Ctrl+S", files.save),
        "save_as": ("Save as…", "Ctrl+Shift+S", files.save_as),
        "save_recording": ("Save a recording…", "", files.save_recording),
        "save_lesson": ("Save in my lessons…", "", files.save_as_lesson),
        "save_student": ("Save a copy for students…", "", files.save_student_copy),
        "shortcuts": ("Shortcuts", "F1;?", window.show_shortcuts),
        "tour": ("Take the tour", "", window.show_tour),
        "quit": ("Quit", "Ctrl+Q", window.close),
    }
    for number, (name, title) in enumerate(VIEWS.items(), 1):
        table[name] = title, str(number), partial(window.stage.show_view, name)
    actions: dict[str, QAction] = {}
    for name, (text, keys, action) in table.items():
        actions[name] = Command(text, window, action)
        actions[name].setShortcuts([QKeySequence(key) for key in keys.split(";") if key])
        actions[name].setShortcutContext(
            Qt.ShortcutContext.ApplicationShortcut
        )  # for the notes too
        actions[name].setAutoRepeat(name in ("step", "earlier", "later", "undo", "redo"))
        window.addAction(actions[name])
    return actions
