"""Writing a lesson in the window: its text, scenes and claims, and what students may change."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QHideEvent
from PySide6.QtWidgets import QWidget

from explorer.lessons.validate import lesson_problems, screen_problems
from explorer.session import authoring
from explorer.session.claim_trial import ClaimTrial
from explorer.session.lesson_player import LessonPlayer
from explorer.spec.experiment import Experiment
from explorer.spec.problems import Problem
from widgets.kit.controls import Button, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, clear_layout, column, row
from widgets.views.lessons.claim_editor import ClaimCard, NewClaim
from widgets.views.lessons.question_list import QuestionList
from widgets.views.lessons.scene_card import SceneCard
from widgets.views.lessons.text_field import TextField
from widgets.views.panel.form import ProblemLabel, Switch, show_problems

_FIXED = (
    "Hand-ins will carry the name “{}”. The task and seeds are fixed while this is on. "
    "Students read the scenes, claims and hints, so write the solution in the notes."
)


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


class _Hints(TextField):
    def stored(self) -> str:
        text = authoring.hints_text(self.session.document.state.draft.lesson)
        return self.toPlainText() if self.toPlainText().split() == text.split() else text

    def commit(self) -> None:
        write = partial(authoring.set_hints, text=self.toPlainText())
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
        self._trial = ClaimTrial(session)
        self.new_claim = NewClaim(session, self._trial.train)
        self.new_claim.changed.connect(self._show_verdicts)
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
        self.questions = QuestionList(player)
        self.setLayout(
            column(
                TextField(session, ("title",), "Title: a question", 2),
                TextField(session, ("description",), "Description", 2),
                ProblemLabel(("title",)),
                ProblemLabel(("description",)),
                Label("PREDICTION", "section"),
                _Prediction(
                    session,
                    ("lesson", "prediction"),
                    "Prediction: a question, then an option on each line; “* ” marks the right one",
                ),
                ProblemLabel(("lesson", "prediction")),
                Label("SCENES", "section"),
                self.capture,
                self._scenes,
                Label("CLAIMS", "section"),
                self._claims,
                self.new_claim,
                ProblemLabel(()),
                Label("TO TAKE HOME", "section"),
                TextField(session, ("lesson", "takeaway"), "One sentence to take home", 2),
                ProblemLabel(("lesson", "takeaway")),
                Label("CAVEAT, SHOWN WITH THE EVIDENCE", "section"),
                TextField(session, ("lesson", "caveat"), "Caveat"),
                ProblemLabel(("lesson", "caveat")),
                Label("QUESTIONS", "section"),
                self.questions,
                Label("NOTES, WHICH THE CLASS NEVER SEES", "section"),
                TextField(session, ("lesson", "notes"), "Notes for the teacher"),
                Label("FOR STUDENTS", "section"),
                *switch_rows,
                self.challenge,
                _Hints(session, ("lesson", "hints"), "Hints: one on each line, the gentlest first"),
                ProblemLabel(("lesson", "hints")),
                Button("Save in my lessons…", actions["save_lesson"].trigger, "primary"),
                Button("Save a copy for students…", actions["save_student"].trigger),
            )
        )
        self.scene_cards: list[SceneCard] = []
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
        if self._counts != (counts := (len(lesson.scenes), len(lesson.claims))):
            self._counts = counts
            clear_layout(self._scenes)
            clear_layout(self._claims)
            self.scene_cards = [
                SceneCard(self.player, number, self._capture, self._follow_move)
                for number in range(counts[0])
            ]
            self.cards = [ClaimCard(self.session, i, self._trial.train) for i in range(counts[1])]
            for scene_card in self.scene_cards:
                self._scenes.addWidget(scene_card)
            for card in self.cards:
                self._claims.addWidget(card)
        for scene_card in self.scene_cards:
            scene_card.show_lesson(lesson)
        for card in self.cards:
            card.show_lesson(lesson)
        self.questions.show_questions(lesson.questions)
        self._show_verdicts()
        for field in self.findChildren(TextField):
            field.refresh()
        for name, switch in self.switches.items():
            switch.setChecked(
                bool(lesson.challenge) if name == "challenge" else name in lesson.hide
            )
        self.challenge.show_text(_FIXED.format(lesson.challenge) if lesson.challenge else "")
        if self._checked is not (experiment := document.state.experiment):
            self._checked, self._faults = experiment, list(_beside_their_fields(experiment))
        lacking = screen_problems(experiment)  # a picture's file may come or go at any time
        show_problems(self, [*filter(None, [document.refusal]), *self._faults, *lacking])

    def _show_verdicts(self) -> None:
        """Those of the running experiment, which a draft that cannot run may have outgrown."""
        running, proposed = self.session.experiment, self.new_claim.proposed()
        own, *new = self._trial.verdicts([running, *filter(None, [proposed])])
        is_current = running.lesson == self.session.document.state.draft.lesson
        for index, card in enumerate(self.cards):
            card.verdict.show_verdict(own[index] if is_current else None)
        self.new_claim.verdict.show_verdict(new[0][-1] if new else None)

    def _follow_move(self, number: int, by: int) -> None:
        """The keyboard goes with the scene, so that the same key moves it further."""
        had_focus = any(x.hasFocus() for card in self.scene_cards for x in card.arrows.values())
        self.refresh()
        if had_focus and number in range(len(self.scene_cards)):
            arrows = self.scene_cards[number].arrows
            arrows[by if arrows[by].isEnabled() else -by].setFocus()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self._trial.stop()

    def _add_scene(self) -> None:
        self.session.edit(partial(authoring.add_scene, fields=self._capture()))

    def _switched(self, on: bool) -> None:
        name = self.sender().objectName()
        if name == "challenge":
            self.session.edit(partial(authoring.make_challenge, on=on))
        else:
            where = ("lesson", "hide")
            self.session.edit(partial(authoring.toggle, where=where, item=name), where)
