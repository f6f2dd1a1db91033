"""Choosing what a model learns from, its reward and its leash."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from explorer.analysis.objectives import built_in_rewards_for
from explorer.plugins.own_spec import OwnSpec
from explorer.session import own_code
from explorer.session.session import Session
from explorer.spec.experiment import Experiment, training_with
from explorer.spec.fields import Setting, settings_of
from explorer.spec.problems import BadInputError, Where
from explorer.spec.rewards import BUILT_IN, REWARDS
from explorer.spec.training import OBJECTIVE_SETTINGS, Training
from widgets.kit.controls import Dropdown
from widgets.kit.layouts import Box, row
from widgets.views.edit_button import EditButton
from widgets.views.panel.form import Form, SettingRow


class RewardRow(SettingRow):
    """It offers the built-in rewards that suit the task, and those of plug-ins."""

    def __init__(
        self, session: Session, where: Where, setting: Setting, label: str, extra: QWidget | None
    ) -> None:
        self.edit_code = EditButton(session, icon=True)
        buttons = Box(row(*filter(None, [self.edit_code, extra]), spacing=0))
        super().__init__(session, where, setting, label, buttons)

    def _control(self) -> QWidget:
        self.choice = Dropdown(self.setting.label, "choice", most_characters=16)
        self.choice.chosen.connect(self._choose)
        return self.choice

    def show_value(self, value: Any) -> None:
        self.value = value
        own = [name for name in REWARDS if name not in BUILT_IN]
        names = [*built_in_rewards_for(self.session.task), *own, value]
        tips = BUILT_IN | {name: REWARDS[name].__doc__ or "" for name in own}
        self.choice.tips = tips | {"": own_code.ABOUT_A_REWARD}
        titles = {name: name.replace("_", " ") for name in names}
        self.choice.set(titles | {"": own_code.YOUR_OWN}, value)
        spec = REWARDS.own_named(value)
        self.edit_code.show_spec(spec if isinstance(spec, OwnSpec) else None)

    def _choose(self, name: str) -> None:
        if name:
            self.commit(name)
        else:
            own_code.write_reward(self.session, self.where)


def setting_row(
    session: Session, where: Where, setting: Setting, label: str = "", extra: QWidget | None = None
) -> SettingRow:
    kind = RewardRow if where[-2:] == ("training", "reward") else SettingRow
    return kind(session, where, setting, label, extra)


class ObjectiveForm(Form):
    """A model's own settings, which show the race's until they are changed."""

    def __init__(self, session: Session, index: int) -> None:
        settings = [
            replace(each, display=replace(each.display, advanced=False))
            for each in settings_of(Training)
            if each.name in OBJECTIVE_SETTINGS
        ]
        super().__init__(session, ("models", index, "training"), settings, setting_row)
        self._index = index

    def show_draft(self, draft: Experiment) -> None:
        own = draft.models[self._index].training
        training = draft.training
        # A model from random weights nearly always learns from examples.
        self.omitted = set() if draft.models[self._index].start else {"objective"}
        with suppress(BadInputError):  # the panel shows why
            training = training_with(training, {x: own[x] for x in OBJECTIVE_SETTINGS if x in own})
        self.show_spec(training)
