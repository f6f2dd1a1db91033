"""Small controls in the app's style. Whatever text they are given stays plain text."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QWidget,
)

from explorer.spec.shortening import shortened
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.layouts import clear_layout, row
from widgets.kit.markers import marker_icon
from widgets.kit.menus import RefillableMenu, add_menu_item
from widgets.kit.plain_text import escape_ampersands, set_tooltip
from widgets.kit.roles import set_role


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        if wrap:
            self.setMinimumWidth(40)  # a long word must not widen the window
        set_role(self, role)

    def show_text(self, text: str, role: str | None = None) -> None:
        """Show the text, or nothing at all if it is empty."""
        self.setText(text)
        if role is not None:
            set_role(self, role)
        if self.parent() or not text:
            self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line that gives way to its neighbours: first with smaller type, then with an ellipsis."""

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font, size = self.font(), self.font().pixelSize()
            needed = self.fontMetrics().horizontalAdvance(self.text())
            if needed > self.width() and size > 15:
                font.setPixelSize(max(round(0.7 * size), size * self.width() // needed - 1))
            painter.setFont(font)
            painter.setPen(self.palette().color(self.foregroundRole()))
            text = painter.fontMetrics().elidedText(
                self.text(), Qt.TextElideMode.ElideRight, self.width()
            )
            painter.drawText(self.rect(), self.alignment(), text)


def claim_space_key(event: QEvent) -> bool:
    """Space presses a button that has the keyboard's focus, instead of playing or pausing."""
    is_space = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space
    if takes := is_space and event.type() == QEvent.Type.ShortcutOverride:
        event.accept()
    return takes


class Button(QPushButton):
    """With `icon` (a Material Design name) and no text, `tip` is its accessible name."""

    def __init__(
        self,
        text: str = "",
        clicked: Callable[[], object] | None = None,
        role: str = "",
        *,
        icon: str = "",
        tip: str = "",
    ) -> None:
        super().__init__(escape_ampersands(text))
        set_role(self, role or ("icon" if icon and not text else ""))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that Space after a click still pauses
        self.setAccessibleName(text or tip)
        set_tooltip(self, tip)
        self._icon, self._marker, self._action = icon, "", clicked
        self._styled: object = None
        self.clicked.connect(self.act)
        self._dress()

    def act(self) -> None:
        if self._action:
            self._action()

    def show_text(self, text: str) -> None:
        self.setText(escape_ampersands(text))
        self.setAccessibleName(text)

    def show_icon(self, icon: str = "", marker: str = "") -> None:
        """`marker` is a model's colour, for its shape."""
        self._icon, self._marker = icon, marker
        self._dress()

    @guarded
    def event(self, event: QEvent) -> bool:
        return claim_space_key(event) or super().event(event)

    @guarded
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_styled"):
            self._dress()

    def _dress(self) -> None:
        style = self._icon, self._marker, theme.now()
        if style != self._styled and (self._icon or self._marker):
            self._styled = style
            self.setIconSize(QSize(1, 1) * theme.px(13 if self._marker else 17))
            self.setIcon(marker_icon(self._marker) if self._marker else _icon(self._icon))


def _icon(name: str) -> QIcon:
    import qtawesome

    colours = {"color": theme.colour("muted"), "color_disabled": theme.colour("border")}
    icon: QIcon = qtawesome.icon(f"mdi6.{name}", **colours)
    return icon


class MenuButton(Button):
    """Its menu is filled each time that it opens."""

    def __init__(
        self, text: str, fill: Callable[[QMenu], None], role: str = "", **style: str
    ) -> None:
        super().__init__(text, None, role, **style)
        menu = RefillableMenu("", self, fill)
        menu.aboutToShow.connect(menu.refill)
        self.setMenu(menu)


class Dropdown(MenuButton):
    """One of several values. The wheel and stray keys do not change it."""

    chosen = Signal(object)

    def __init__(
        self, name: str, role: str = "", prefix: str = "", most_characters: int = 30
    ) -> None:
        super().__init__("", self._offer, role)
        self.name, self.prefix, self._most_characters = name, prefix, most_characters
        self.options: Mapping[Any, str] = {}
        self.tips: Mapping[Any, str] = {}
        self.groups: Mapping[Any, str] = {}  # the submenu of each, where there are very many
        self.value: Any = None

    def set(self, options: Mapping[Any, str], value: Any) -> None:
        self.options, self.value = options, value
        label = shortened(options.get(value, ""), self._most_characters)
        self.show_text(f"{self.prefix}{label}  ▾")
        self.setAccessibleName(self.name)

    def choose(self, value: Any) -> None:
        self.set(self.options, value)
        self.chosen.emit(value)

    def _offer(self, menu: QMenu) -> None:
        menus = {"": menu}
        for value, label in self.options.items():
            tip, group = self.tips.get(value, ""), self.groups.get(value, "")
            if group not in menus:
                menu.addMenu(menus.setdefault(group, QMenu(escape_ampersands(group), menu)))
            add_menu_item(
                menus[group],
                label,
                partial(self.choose, value),
                tip=tip,
                checked=value == self.value,
            )


class Tabs(QWidget):
    """One of a few values, all on show."""

    chosen = Signal(str)

    def __init__(self, options: Mapping[str, str] | None = None, role: str = "tab") -> None:
        super().__init__()
        self.buttons: dict[str, Button] = {}
        self.value, self._role = "", role
        self._row = row(spacing=2)
        self._shown: object = None
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        if options:
            self.set(options, next(iter(options)))

    def set(
        self, options: Mapping[str, str], value: str, markers: Mapping[str, str] | None = None
    ) -> None:
        if (shown := (list(options.items()), markers)) != self._shown:
            self._shown = shown
            clear_layout(self._row)
            self.buttons = {}
            for key, label in options.items():
                button = self.buttons[key] = Button(label, partial(self.choose, key), self._role)
                button.setCheckable(True)
                button.show_icon(marker=(markers or {}).get(key, ""))
                self._row.addWidget(button)
        self.mark(value)

    def mark(self, value: str) -> None:
        self.value = value
        for key, button in self.buttons.items():
            button.setChecked(key == value)
            button.setProperty("control", key != value)  # an export shows only what is chosen

    def choose(self, value: str) -> None:
        self.mark(value)
        self.chosen.emit(value)


class Slider(QSlider):
    """Jumps to where it is pressed, and leaves the wheel to whatever scrolls around it."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self._move_to(event.position().toPoint())

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self._move_to(event.position().toPoint())

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def _move_to(self, point: QPoint) -> None:
        share = (point.x() - 7) / max(1, self.width() - 14)
        self.setValue(
            round(self.minimum() + min(1, max(0, share)) * (self.maximum() - self.minimum()))
        )
