"""Settings that differ from the experiment's: a model's own training, a test set, a variant."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from explorer.lessons.homework import fixed_settings
from explorer.session import variant_edits
from explorer.session.document import Edit
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.experiment import Experiment, task_with
from explorer.spec.fields import Frozen, settings_of
from explorer.spec.problems import BadInputError, Where
from widgets.kit.controls import Button, MenuButton
from widgets.kit.layouts import STRETCH, Box, clear_layout, column, row
from widgets.kit.menus import add_menu_item
from widgets.kit.roles import set_role
from widgets.kit.text_entry import TYPING_MILLISECONDS
from widgets.views.panel.form import ProblemLabel, SettingRow
from widgets.views.panel.objective_rows import setting_row
from widgets.views.panel.variant_task import VariantTask


class NameField(QLineEdit):
    def __init__(self, session: Session, where: Where) -> None:
        super().__init__()
        self.session, self.where = session, where
        self.setAccessibleName("Name")
        self.setStatusTip("Its name. Type to rename it.")
        self.setMaxLength(60)
        self._gesture = object()  # all of one typing is undone at once
        self._timer = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        self._timer.timeout.connect(self._rename_if_free)
        self.textEdited.connect(self._typed)
        self.editingFinished.connect(self._finish)

    def show_name(self, name: str) -> None:
        if not self.isModified() and name != self.text():
            self.setText(name)
            self.setCursorPosition(0)

    def _typed(self) -> None:
        if not self._timer.isActive():  # or steady typing would put it off for ever
            self._timer.start()

    def _rename_if_free(self) -> None:
        """Half a name may be empty or another's, and the lesson would lose track of its owner."""
        others = edits.value_at(self.session.document.state.draft, self.where[:1])
        if self.text().strip() not in ("", *(each.name for each in others)):
            self._rename()

    def _finish(self) -> None:
        self._timer.stop()
        if self.isModified():
            self.setModified(False)
            self._rename()
        self._gesture = object()

    def _rename(self) -> None:
        rename = partial(edits.rename, where=self.where, name=self.text().strip())
        self.session.edit(rename, self.where, self._gesture)


class Overrides(QWidget):
    """`where` ends in "task" or "training"."""

    def __init__(
        self, session: Session, where: Where, invitation: str, without: tuple[str, ...] = ()
    ) -> None:
        """The settings that it is `without` are shown elsewhere."""
        super().__init__()
        self._without = without
        self.session, self.where = session, where
        self.rows: dict[str, SettingRow] = {}
        self._spec: Frozen | None = None
        self._fixed: tuple[str, ...] = ()
        self._shown: object = None
        self._rows = column(spacing=1)
        self.add = MenuButton(f"{invitation}  ▾", self._offer, "link")
        self.setLayout(column(self._rows, ProblemLabel(where), row(self.add, STRETCH), spacing=1))

    def show_draft(self, draft: Experiment) -> None:
        given = edits.value_at(draft, self.where)
        spec: Frozen = draft.training if self.where[-1] == "training" else draft.task
        try:
            spec = task_with(draft.task, given) if spec is draft.task else spec.but(**given)
        except (BadInputError, ValueError):
            spec = spec.model_copy()  # the panel shows why; the rows stay, to be mended or removed
        self._spec, self._fixed = spec, fixed_settings(draft)
        listed = given.keys() - self._without
        settings = [setting for setting in settings_of(type(spec)) if setting.name in listed]
        if settings != self._shown:
            self._shown, self.rows = settings, {}
            clear_layout(self._rows)
            for setting in settings:
                where = (*self.where, setting.name)
                drop = Button(
                    "",
                    partial(self._set, where, None),
                    icon="close",
                    tip=f"Use the shared {setting.label.lower()}",
                )
                self.rows[setting.name] = setting_row(self.session, where, setting, extra=drop)
                self._rows.addWidget(self.rows[setting.name])
        for name, row_ in self.rows.items():
            row_.show_value(getattr(spec, name))

    def _offer(self, menu: QMenu) -> None:
        for setting in settings_of(type(self._spec)) if self._spec else ():
            value = getattr(self._spec, setting.name)
            if setting.name not in (*self.rows, *self._fixed, *self._without):
                action = partial(self._set, (*self.where, setting.name), value)
                add_menu_item(menu, setting.label, action, tip=setting.explanation)

    def _set(self, where: Where, value: object) -> None:
        self.session.edit(partial(edits.put, where=where, value=value), self.where)


class OverrideCard(Box):
    """A named test set or variant."""

    def __init__(self, session: Session, where: Where) -> None:
        super().__init__(role="inset")
        self.where = where
        self.name = NameField(session, (*where, "name"))
        set_role(self.name, "value")
        self.tables = [Overrides(session, (*where, "task"), "Change the task")]
        self.task: VariantTask | None = None
        remove: Edit = partial(edits.remove, where=where)
        if where[0] == "variants":
            self.task = VariantTask(session, int(where[1]))
            self.tables.append(Overrides(session, (*where, "training"), "Change the training"))
            remove = partial(variant_edits.without_variant, index=int(where[1]))
        close = Button("", partial(session.edit, remove, where[:1]), icon="close", tip="Remove")
        parts = row((self.name, 1), close), *filter(None, [self.task]), *self.tables
        self.setLayout(column(*parts, ProblemLabel(where), spacing=1, margin=6))

    def show_draft(self, draft: Experiment) -> None:
        self.name.show_name(edits.value_at(draft, self.where).name)
        if self.task:
            self.task.show_draft(draft)
            self.tables[0].setVisible(self.task.form is None)
        for table in self.tables:
            table.show_draft(draft)
