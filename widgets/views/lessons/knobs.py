"""The few settings that a scene keeps within the lecturer's reach."""

from contextlib import suppress

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.session.knobs import knob_setting
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.fields import Setting
from explorer.spec.problems import BadInputError, Where
from explorer.spec.shortening import shortened
from widgets.kit.layouts import clear_layout, row
from widgets.views.panel.form import SettingRow
from widgets.views.panel.objective_rows import setting_row


class Knobs(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.rows: list[SettingRow] = []
        self._row = row()
        self._row.setContentsMargins(8, 0, 0, 0)
        self.setLayout(self._row)
        self._shown: object = None

    def show_paths(self, paths: tuple[str, ...]) -> None:
        draft = self.session.document.state.draft
        self.setVisible(bool(paths))
        if self._shown == (paths, draft):
            return
        self._shown = paths, draft
        found: list[tuple[Where, Setting]] = []
        for path in paths:
            with suppress(BadInputError):  # an edit has removed what it pointed at
                where = edits.locate(draft, path)
                found.append((where, knob_setting(draft, where)))
        if found != [(each.where, each.setting) for each in self.rows]:
            clear_layout(self._row)
            self.rows = []
            self._row.setSpacing(24 if len(found) < 3 else 10)
            for where, setting in found:
                label = setting.label
                if len(where) > 2:
                    owner = edits.value_at(draft, where[:2]).name
                    twins = [w for w, _ in found if (w[:2], w[-1]) == (where[:2], where[-1])]
                    layer = f" {where[-2] + 1}" if twins[1:] and isinstance(where[-2], int) else ""
                    owner = shortened(owner, 12 if len(found) > 2 else 20)
                    label = f"{owner}: {label.lower()}{layer}"
                self.rows.append(setting_row(self.session, where, setting, label))
                self.rows[-1].label.setContentsMargins(0, 0, 6, 0)
                if isinstance(field := self.rows[-1].control, QLineEdit):
                    field.setAlignment(Qt.AlignmentFlag.AlignLeft)
                self._row.addWidget(self.rows[-1])
        for each in self.rows:
            each.show_value(edits.value_at(draft, each.where))
