"""The list of models, one of which is open for editing."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from explorer.hub.catalogue import LANGUAGE_MODELS
from explorer.session import compound_edits, reward_commands, tuning_commands, voting
from explorer.session.compound_edits import add_published_model, add_suited_model
from explorer.session.document import Edit
from explorer.session.draft_shapes import draft_shape
from explorer.session.session import Session
from explorer.spec import edits, limits
from explorer.spec.experiment import Experiment
from explorer.spec.shape import Shape
from explorer.spec.shortening import shortened
from explorer.spec.templates import template, templates_for
from explorer.tasks.registry import task_of
from widgets.kit.controls import Button, Label, MenuButton
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.menus import add_menu_item
from widgets.views.panel.form import ProblemLabel
from widgets.views.panel.model_editor import ModelEditor
from widgets.views.reward_menu import fill_reward_menu


class ModelRow(QWidget):
    toggled = Signal(int)
    reward_wanted = Signal(str, str)  # a model's name, and a reward's
    votes_wanted = Signal(str)

    def __init__(self, session: Session, index: int) -> None:
        super().__init__()
        self.session, self.index = session, index
        self.title = Button("", partial(self.toggled.emit, index), "quiet")
        self.title.setCheckable(True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.title.setStatusTip("Click to open or close this model.")
        self.eye = Button(
            "", self._toggle_visible, icon="eye-outline", tip="Hide or show this model"
        )
        self.menu = MenuButton(
            "", self._offer, icon="dots-horizontal", tip="Copy, start from, match size, remove"
        )
        self.editor: ModelEditor | None = None
        heading = row((self.title, 1), self.eye, self.menu, spacing=0)
        self._column = column(heading, ProblemLabel(("models", index)), spacing=2)
        self.setLayout(self._column)

    def show_draft(self, draft: Experiment, shape: Shape | None, *, is_open: bool) -> None:
        model = draft.models[self.index]
        self.title.show_text(f" {shortened(model.name, 22)}  {'▾' if is_open else '▸'}")
        self.title.setChecked(is_open)
        self.title.show_icon(marker=model.colour)
        self.eye.show_icon("eye-outline" if model.visible else "eye-off-outline")
        if is_open and not self.editor:
            self.editor = ModelEditor(self.session, self.index)
            self._column.addWidget(self.editor)
            self.editor.show()
        elif self.editor and not is_open:
            self.editor.hide()
            self.editor.deleteLater()
            self.editor = None
        if self.editor:
            self.editor.show_draft(draft, shape)

    def _toggle_visible(self) -> None:
        where = ("models", self.index, "visible")
        self.session.edit(lambda draft: edits.put(draft, where, not edits.value_at(draft, where)))

    def _offer(self, menu: QMenu) -> None:
        models, where = self.session.document.state.draft.models, ("models", self.index)
        add_menu_item(
            menu,
            f"{tuning_commands.TITLE}…",
            partial(tuning_commands.begin_tuning, self.session, models[self.index].name),
            tip=tuning_commands.ABOUT,
            enabled=len(models) < limits.MODELS,
        )
        name = models[self.index].name
        menu.addMenu(rewards := QMenu(reward_commands.TITLE, menu, toolTipsVisible=True))
        fill_reward_menu(self.session, name, partial(self.reward_wanted.emit, name), rewards)
        parent = self.session.runs.entrant_named(name, self.session.selection.variant)
        add_menu_item(
            menu,
            voting.TITLE,
            partial(self.votes_wanted.emit, name),
            tip=voting.ABOUT,
            enabled=bool(parent and task_of(parent.task).writes) and len(models) < limits.MODELS,
        )
        for text, change, tip, enabled in (
            (
                "Copy",
                partial(edits.add_model, model=models[self.index]),
                "",
                len(models) < limits.MODELS,
            ),
            (
                "Match size",
                partial(compound_edits.match_sizes, index=self.index),
                "Resize the other models to this one's parameter count",
                len(models) > 1,
            ),
            ("Remove", partial(edits.remove, where=where), "", len(models) > 1),
        ):
            add_menu_item(
                menu, text, partial(self.session.edit, change, where), tip=tip, enabled=enabled
            )


class ModelSection(QWidget):
    votes_wanted = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.rows: list[ModelRow] = []
        self.open_colour: str | None = None  # a model's colour outlasts its name and its place
        self._alone: str | None = None
        self._chosen = ""  # the name of the selected model, as last seen
        self._rows = column(spacing=0)
        self.add = MenuButton(
            "+ Add model", self._offer, "link", tip="Start a new model from a template"
        )
        heading = row(Label("MODELS", "section"), STRETCH, self.add)
        self.setLayout(column(heading, ProblemLabel(("models",)), self._rows, spacing=2))

    def show_draft(self, draft: Experiment) -> None:
        if len(draft.models) == 1 and self._alone != draft.title:  # a lone model opens by itself
            self._alone, self.open_colour = draft.title, draft.models[0].colour
        while len(self.rows) > len(draft.models):
            self.rows[-1].hide()
            self.rows.pop().deleteLater()
        while len(self.rows) < len(draft.models):
            self.rows.append(ModelRow(self.session, len(self.rows)))
            self.rows[-1].toggled.connect(self.toggle)
            self.rows[-1].reward_wanted.connect(self._go_on_with_reward)
            self.rows[-1].votes_wanted.connect(self.votes_wanted)
            self._rows.addWidget(self.rows[-1])
            self.rows[-1].show()
        shape = draft_shape(self.session)
        for row_, model in zip(self.rows, draft.models, strict=True):
            row_.show_draft(draft, shape, is_open=model.colour == self.open_colour)

    def follow_selection(self) -> None:
        """If a model is open, it is the one that was last chosen, here or in a view."""
        before, self._chosen = self._chosen, self.session.selection.model
        if self.open_colour and self._chosen != before:
            colours = {x.name: x.colour for x in self.session.document.state.draft.models}
            self.open_colour = colours.get(self._chosen, self.open_colour)

    def toggle(self, index: int) -> None:
        model = self.session.document.state.draft.models[index]
        self.open_colour = None if self.open_colour == model.colour else model.colour
        self.session.select(model=model.name)

    def _offer(self, menu: QMenu) -> None:
        shape = draft_shape(self.session)
        for name in templates_for(shape):
            add = partial(add_suited_model, model=template(name, shape))
            add_menu_item(menu, name, partial(self._add, add))
        if shape and shape.writes:
            menu.addSeparator()
            for name, offer in LANGUAGE_MODELS.items():
                add = partial(add_published_model, name=name)
                add_menu_item(menu, offer.title, partial(self._add, add), tip=offer.about)

    def _go_on_with_reward(self, name: str, reward: str) -> None:
        reward_commands.add_rewarded_model(self.session, name, reward)
        if not self.session.document.refusal:
            self.toggle(len(self.session.document.state.draft.models) - 1)

    def _add(self, add: Edit) -> None:
        """Make an edit that adds a model, and open that."""
        document = self.session.document
        index = len(document.state.draft.models)
        self.session.edit(add, ("models",))
        if not document.refusal:
            self.toggle(index)
