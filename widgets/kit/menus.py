"""Menus that are filled as they open, and their items."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QMenu,
    QWidget,
)

from widgets.kit.plain_text import escape_ampersands, plain_tooltip
from widgets.kit.text_entry import finish_typing


class RefillableMenu(QMenu):
    """`refill` gives it the entries of the moment."""

    def __init__(self, title: str, parent: QWidget, fill: Callable[[QMenu], None]) -> None:
        super().__init__(title, parent)
        self._fill = fill
        self.setToolTipsVisible(True)

    def refill(self) -> None:
        for child in self.findChildren(QMenu):
            child.deleteLater()
        self.clear()
        self._fill(self)


class MenuAction(QAction):
    def __init__(self, text: str, owner: QWidget, action: Callable[[], object]) -> None:
        super().__init__(escape_ampersands(text), owner)
        self._action = action
        self.triggered.connect(self._act)

    def _act(self) -> None:
        finish_typing()
        self._action()


def add_menu_item(
    menu: QMenu,
    text: str,
    action: Callable[[], object],
    *,
    tip: str = "",
    checked: bool | None = None,
    enabled: bool = True,
) -> None:
    item = MenuAction(text, menu, action)
    item.setToolTip(plain_tooltip(tip or text))
    item.setCheckable(checked is not None)
    item.setChecked(bool(checked))
    item.setEnabled(enabled)
    menu.addAction(item)
