"""Writing a lesson in the window: its text, scenes and claims, and what students may change."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from explorer.lessons.validate import lesson_problems
from explorer.session import authoring
from explorer.session.lesson_player import LessonPlayer
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.problems import Problem, Where
from explorer.spec.shortening import shortened
from explorer.spec.views import PANES
from widgets.kit.controls import Button, Label, MenuButton
from widgets.kit.layouts import STRETCH, Box, clear_layout, column, row
from widgets.kit.menus import add_menu_item
from widgets.views.lessons.claim_editor import ClaimCard, NewClaim
from widgets.views.lessons.text_field import TextField
from widgets.views.panel.form import ProblemLabel, Switch, show_problems
from widgets.views.panel.setting_menu import fill_settings_menu

_FIXED = (
    "Hand-ins will carry the name “{}”. The task and seeds are fixed while this is on. "
    "Students read the scenes and claims, so write the solution in the notes."
)
_NOTES = ("A note under its picture", "A note under its second picture")


def _beside_their_fields(experiment: Experiment) -> Iterator[Problem]:
    """The lesson's faults. A figure's is given to the claims on it, since they edit it."""
    claims = experiment.lesson.claims if experiment.lesson else ()
    for problem in lesson_problems(experiment):
        about = problem.where[1:3]
        users = [i for i, claim in enumerate(claims) if about == ("figures", claim.figure)]
        yield from (Problem(("lesson", "claims", index), problem.message) for index in users)
        if not users:
            yield problem


class _Prediction(TextField):
    def stored(self) -> str:
        lesson = self.session.document.state.draft.lesson
        text = authoring.question_text(lesson.prediction if lesson else None)
        return self.toPlainText() if self.toPlainText().split() == text.split() else text

    def commit(self) -> None:
        write = partial(authoring.set_question, text=self.toPlainText())
        self.session.edit(write, self.where, gesture=self.where)


class LessonEditor(QWidget):
    def __init__(
        self,
        player: LessonPlayer,
        capture: Callable[[], dict[str, Any]],
        actions: Mapping[str, QAction],
    ) -> None:
        super().__init__()
        self.player, self.session, self._capture = player, player.session, capture
        session = self.session
        self.capture = Button("+ Capture this view as a scene", self._add_scene)
        self.new_claim = NewClaim(session)
        self.switches = {name: Switch() for name in ("task", "models", "training", "challenge")}
        switch_rows = []
        for name, switch in self.switches.items():
            label = "Homework: make the claims true" if name == "challenge" else f"Hide the {name}"
            switch.setAccessibleName(label)
            switch.setObjectName(name)
            switch.clicked.connect(self._switched)
            switch_rows.append(row(Label(label, "muted"), STRETCH, switch))
        self.challenge = Label("", "small", wrap=True)
        self._scenes, self._claims = column(), column()
        self.setLayout(
            column(
                TextField(session, ("title",), "Title: a question", 2),
                TextField(session, ("description",), "Description", 2),
                Label("PREDICTION", "section"),
                _Prediction(
                    session,
                    ("lesson", "prediction"),
                    "Prediction: a question, then an option on each line; “* ” marks the right one",
                ),
                Label("SCENES", "section"),
                self.capture,
                self._scenes,
                Label("CLAIMS", "section"),
                self._claims,
                self.new_claim,
                ProblemLabel(()),
                Label("TO TAKE HOME", "section"),
                TextField(session, ("lesson", "takeaway"), "One sentence to take home", 2),
                Label("CAVEAT, SHOWN WITH THE EVIDENCE", "section"),
                TextField(session, ("lesson", "caveat"), "Caveat"),
                Label("NOTES, WHICH THE CLASS NEVER SEES", "section"),
                TextField(session, ("lesson", "notes"), "Notes for the teacher"),
                Label("FOR STUDENTS", "section"),
                *switch_rows,
                self.challenge,
                Button("Save in my lessons…", actions["save_lesson"].trigger, "primary"),
                Button("Save a copy for students…", actions["save_student"].trigger),
            )
        )
        self.cards: list[ClaimCard] = []
        self._counts: object = None
        self._checked: Experiment | None = None
        self._faults: list[Problem] = []

    def refresh(self) -> None:
        document = self.session.document
        draft, lesson = document.state.draft, authoring.as_lesson(document.state.draft).lesson
        assert lesson
        self.new_claim.setVisible(
            is_trained := not (self.session.task.spec.own_model or draft.task.own_model)
        )
        if is_trained:  # a pretrained model's figures are written in the file
            self.new_claim.show_models([model.name for model in draft.models])
        if self._counts != (counts := ([len(x.show) for x in lesson.scenes], len(lesson.claims))):
            self._counts = counts
            clear_layout(self._scenes)
            clear_layout(self._claims)
            for index in range(len(lesson.scenes)):
                self._scenes.addWidget(self._scene_card(("lesson", "scenes", index)))
            self.cards = [ClaimCard(self.session, index) for index in range(counts[1])]
            for card in self.cards:
                self._claims.addWidget(card)
        for card in self.cards:
            card.show_lesson(lesson)
        for field in self.findChildren(TextField):
            field.refresh()
        for name, switch in self.switches.items():
            switch.setChecked(
                bool(lesson.challenge) if name == "challenge" else name in lesson.hide
            )
        self.challenge.show_text(_FIXED.format(lesson.challenge) if lesson.challenge else "")
        if self._checked is not (experiment := document.state.experiment):
            self._checked, self._faults = experiment, list(_beside_their_fields(experiment))
        show_problems(self, [*filter(None, [document.refusal]), *self._faults])

    def _scene_card(self, where: Where) -> Box:
        remove = partial(self.session.edit, partial(authoring.remove_scene, index=int(where[-1])))
        tools = row(
            MenuButton(
                "Shows  ▾", partial(self._offer_panes, where), "link", tip="What fills the screen"
            ),
            MenuButton(
                "Knobs  ▾",
                partial(self._offer_knobs, where),
                "link",
                tip="Settings that stay on screen in Present",
            ),
            MenuButton(
                "Claims  ▾",
                partial(self._offer_claims, where),
                "link",
                tip="Claims shown with this scene",
            ),
            STRETCH,
            spacing=0,
        )
        title = TextField(self.session, (*where, "title"), "Scene title", 1)
        text = TextField(self.session, (*where, "text"), "What you say in this scene")
        panes = range(len(edits.value_at(self.session.document.state.draft, where).show))
        notes = [TextField(self.session, (*where, "show", i, "note"), _NOTES[i], 1) for i in panes]
        play = partial(self.player.go_to_scene, int(where[-1]))
        heading = row(
            (title, 1),
            Button("", play, icon="play", tip="Go to this scene"),
            Button("", remove, icon="close", tip="Remove this scene"),
            spacing=0,
        )
        return Box(
            column(heading, text, *notes, tools, ProblemLabel(where), spacing=3, margin=5), "inset"
        )

    def _toggle(self, where: Where, item: object) -> None:
        self.session.edit(partial(authoring.toggle, where=where, item=item), where)

    def _offer_panes(self, where: Where, menu: QMenu) -> None:
        shown = [
            pane.kind for pane in edits.value_at(self.session.document.state.draft, where).show
        ]
        for kind, about in PANES.items():
            toggle = partial(authoring.toggle_pane, where=where, kind=kind)
            add_menu_item(
                menu, about.title, partial(self.session.edit, toggle, where), checked=kind in shown
            )
        menu.addSeparator()
        beside = partial(authoring.add_beside, where=where, fields=self._capture())
        tip = "With its own model, example and heads, for a comparison"
        add_menu_item(
            menu,
            "Put the present view beside it",
            partial(self.session.edit, beside, where),
            tip=tip,
        )

    def _offer_knobs(self, where: Where, menu: QMenu) -> None:
        draft = self.session.document.state.draft
        chosen = edits.value_at(draft, where).knobs
        fill_settings_menu(menu, draft, partial(self._toggle, (*where, "knobs")), chosen)

    def _offer_claims(self, where: Where, menu: QMenu) -> None:
        draft = self.session.document.state.draft
        for index, claim in enumerate(edits.value_at(draft, ("lesson", "claims"))):
            toggle = partial(self._toggle, (*where, "claims"), index)
            add_menu_item(
                menu,
                shortened(claim.text, 60),
                toggle,
                checked=index in edits.value_at(draft, where).claims,
            )

    def _add_scene(self) -> None:
        self.session.edit(partial(authoring.add_scene, fields=self._capture()))

    def _switched(self, on: bool) -> None:
        name = self.sender().objectName()
        if name == "challenge":
            self.session.edit(partial(authoring.make_challenge, on=on))
        else:
            self._toggle(("lesson", "hide"), name)
