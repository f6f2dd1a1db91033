"""The menu bar. Its lists are filled as their menu opens, so that they are never out of date."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

from explorer.session import reward_commands
from explorer.spec.views import VIEWS
from widgets.kit.menus import RefillableMenu

Fill = Callable[[QMenu], None]

# The names of commands, and of lists that the window fills. An empty name is a separator.
_MENUS = {
    "&File": (
        "new", "open", "open_pictures", "recent", "unsaved", "", "save", "save_as",
        "save_recording", "save_lesson", "", "save_student", "export", "plugins", "", "quit",
    ),
    "&Edit": ("undo", "redo", "", "python", "paste", "", "another"),
    "&Training": (
        "play", "step", "reset", "", "earlier", "later", "", "branch", "tune", "reward", "votes",
    ),
    "&View": (*VIEWS, "", "theme"),
    "&Lesson": (
        "lessons", "new_class", "exercises", "", "next", "previous", "overview", "back", "full",
        "evidence", "questions", "hands", "restore", "", "present", "", "mark",
    ),
    "&Help": ("shortcuts", "tour"),
}  # fmt: skip
_LISTS = {
    "recent": "Open recent",
    "unsaved": "Unsaved work",
    "export": "Export",
    "reward": reward_commands.TITLE,
    "exercises": "Coding exercises",
    "theme": "Theme",
}


def fill_menu_bar(
    bar: QMenuBar, commands: Mapping[str, QAction], lists: Mapping[str, Fill]
) -> None:
    for title, names in _MENUS.items():
        menu = QMenu(title, bar)
        bar.addMenu(menu)
        for name in names:
            if name in _LISTS:
                menu.addMenu(inner := RefillableMenu(_LISTS[name], menu, lists[name]))
                menu.aboutToShow.connect(inner.refill)  # which may disable it
            elif name:
                menu.addAction(commands[name])
            else:
                menu.addSeparator()
