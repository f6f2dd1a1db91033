"""Choosing one setting to vary, and its values."""

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.fields import canonical_word
from explorer.spec.problems import BadInputError, Where
from explorer.spec.shortening import shortened
from explorer.sweeps.axis import AxisReader, parse_axis, split_values, value_text
from explorer.sweeps.kinds import offered_kinds, suggested_kinds
from widgets.kit.controls import MenuButton
from widgets.kit.layouts import STRETCH, row
from widgets.kit.menus import add_menu_item
from widgets.views.panel.form import slider_stops
from widgets.views.panel.setting_menu import fill_settings_menu


class AxisField(QWidget):
    """The values are typed. Where they are names, a menu ticks them too."""

    def __init__(self, session: Session, prompt: str) -> None:
        super().__init__()
        self.session, self.prompt, self.path = session, prompt, ""
        self.setting, self.values = MenuButton("", self._offer_settings), QLineEdit()
        self.values.setAccessibleName("Values, separated by commas")
        self.values.setPlaceholderText("values")
        self.names = MenuButton("▾", self._offer_names, tip="Choose values")
        self.names.setAccessibleName("Choose values")
        self._choices: dict[str, tuple[str, str]] = {}  # the label and the tip of each name
        self.setLayout(row(self.setting, (self.values, 100), self.names, STRETCH, spacing=4))
        self.choose("")

    def choose(self, path: str) -> None:
        """Vary this setting, with a few values suggested."""
        experiment, self.path, self._choices = self.session.experiment, path, {}
        values: list[Any] = []
        if path and (where := edits.locate(experiment, path))[-1] == "kind":
            for kind, spec in offered_kinds(experiment, where).items():
                is_plain = canonical_word(spec.title) == kind
                label = spec.title if is_plain else f"{spec.title} ({kind})"
                self._choices[kind] = label, spec.__doc__ or ""
            values = suggested_kinds(experiment, where)
        elif path:
            self._choices = {x: (x, "") for x in edits.setting_at(experiment, where).choices}
            values = list(self._choices) or self._around_present(where)
        self.setting.show_text(f"{shortened(path.removeprefix('models.'), 26) or self.prompt}  ▾")
        self.values.setText(", ".join(dict.fromkeys(map(value_text, values))))
        self.values.setVisible(bool(path))
        self.names.setVisible(bool(self._choices))

    def reader(self) -> AxisReader:
        return partial(parse_axis, text=f"{self.path}={self.values.text()}")

    def _around_present(self, where: Where) -> list[Any]:
        setting = edits.setting_at(self.session.experiment, where)
        now = edits.value_at(self.session.experiment, where)
        if where[-1] == "patch" and (grid := self.session.task.shape.grid):
            side = now or self.session.task.shape.usual_patch
            return [min(grid.fitting_sides, key=lambda s: abs(s - side * f)) for f in (0.5, 1, 2)]
        if not setting.display.slider:
            return [False, True] if setting.type is bool else [now]
        stops = [stop for stop in slider_stops(setting) if stop is not None]
        if not now:
            return stops[:: len(stops) // 3]
        factors = (0.1, 0.3, 1, 3) if setting.display.log and setting.type is float else (0.5, 1, 2)
        return [min(stops, key=lambda stop: abs(stop - now * f)) for f in factors]

    def _offer_settings(self, menu: QMenu) -> None:
        add_menu_item(menu, "Nothing", lambda: self.choose(""))
        fill_settings_menu(menu, self.session.experiment, self.choose, [self.path], kinds=True)

    def _typed(self) -> list[str]:
        """By their proper names, if all of them can be read."""
        with suppress(BadInputError):
            return list(map(value_text, self.reader()(self.session.experiment).values))
        with suppress(BadInputError):
            return list(split_values(self.values.text()))
        return []

    def _offer_names(self, menu: QMenu) -> None:
        typed = self._typed()
        for name, (label, tip) in self._choices.items():
            add_menu_item(menu, label, partial(self._toggle, name), tip=tip, checked=name in typed)

    def _toggle(self, name: str) -> None:
        typed = self._typed()
        words = [word for word in typed if word != name] if name in typed else [*typed, name]
        self.values.setText(", ".join(words))
