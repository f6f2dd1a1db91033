"""The page of Write on which a model gets its votes, and is compared with its start."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from explorer.engine.messages import Probe
from explorer.screens.vote_panes import after_title
from explorer.screens.votes import (
    changes_in_words,
    draw_before_and_after,
    draw_pair,
    on_one_line,
    vote_in_words,
)
from explorer.session.ballot import before_and_after, offered_pair, votes_of
from explorer.session.focus import NotShownError
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.session.voting import Voting
from explorer.spec import limits
from explorer.spec.votes import DOZEN, Vote
from explorer.tasks.cutting import NEWLINE, as_typed
from explorer.tasks.notes import counted
from widgets.charts.drawn import Drawn
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, VerticalScrollArea, clear_layout, column, row
from widgets.kit.plain_text import set_tooltip
from widgets.kit.roles import set_role
from widgets.kit.titled import TitledCard
from widgets.views.view import step_remark


class VotingPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._name = session, ""
        self._listed: tuple[Vote, ...] | None = None
        self._asked: set[Probe] = set()
        self.prompt = QLineEdit(placeholderText="Type a prompt, or leave it to the task")
        self.prompt.setMaxLength(limits.PROMPT_CHARACTERS)
        self.prompt.setAccessibleName("Prompt to vote on")
        set_role(self.prompt, "example")
        self.prompt.textEdited.connect(self._typed)
        self.prompt.returnPressed.connect(self.setFocus)
        self.pair = Drawn("Two samples to choose from")
        self.pair.clicked.connect(self._choose)
        self.left = Button("Left", partial(self._choose, 0), tip="The left one is better (←)")
        self.right = Button("Right", partial(self._choose, 1), tip="The right one is better (→)")
        self.skip = Button("Skip", self._skip, tip="Another pair (↓)")
        self.back = Button("Take back", self._take_back, tip="Remove the last vote (Backspace)")
        buttons = self.back, self.left, self.right, self.skip
        for button in buttons:
            button.setProperty("control", True)
        self.pair_card = TitledCard("", (self.pair, 1), row(STRETCH, *buttons, STRETCH))
        self.tune = Button("Tune now", self._tune, "link", tip="Do not wait for a dozen votes")
        self._rows = column(spacing=0)
        listed = VerticalScrollArea(column(self._rows, STRETCH))
        self.votes_card = TitledCard("", (listed, 1), controls=[self.tune])
        self.samples, self.key = Drawn("Samples before and after"), Label("", "small", wrap=True)
        others = Button(
            "Others", session.examples.show_other_samples, "link", tip="Draw other samples"
        )
        self.samples_card = TitledCard("", (self.samples, 1), self.key, controls=[others])
        voting = column((self.pair_card, 3), (self.votes_card, 2), spacing=8)
        cards = row((voting, 1), (self.samples_card, 1), spacing=8)
        self.setLayout(column(self.prompt, (cards, 1), spacing=8))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def probe_requests(self, frame: Frame, runs: ModelRuns) -> ProbeRequests:
        requests = ProbeRequests()
        for ask in (offered_pair, before_and_after):
            with suppress(NotShownError):
                ask(frame, runs, requests)
        self._asked = {*requests.needed, *requests.later}
        return requests

    def show_frame(self, frame: Frame, runs: ModelRuns) -> None:
        self._name, votes, requests = runs.model.name, votes_of(frame, runs), ProbeRequests()
        if as_typed(self.prompt.text()) != (prompt := self.session.writing.prompt):
            self.prompt.setText(prompt.replace("\n", NEWLINE))
        self._show_pair(frame, runs, requests)
        self._show_samples(frame, runs, requests)
        self._show_votes(votes, is_tuned=bool(runs.entrant.steps))
        if any(frame.answers(probe) is None for probe in set(requests.later) - self._asked):
            self.session.request_frame()  # an answer has raised further questions

    def _show_pair(self, frame: Frame, runs: ModelRuns, requests: ProbeRequests) -> None:
        self.pair_card.title.setText(f"Which is better? {runs.model.start_name} wrote both.")
        try:
            pair = offered_pair(frame, runs, requests)
            self.pair.show_drawing(partial(draw_pair, pair, theme.px(40), None))
        except NotShownError as error:
            self.pair.show_message(str(error))

    def _show_samples(self, frame: Frame, runs: ModelRuns, requests: ProbeRequests) -> None:
        remark = step_remark(frame, runs) if runs.catching_up else ""
        self.samples_card.title.setText(remark or "What it writes")
        try:
            rows = before_and_after(frame, runs, requests)
        except NotShownError as error:
            self.samples.show_message(str(error))
            self.key.setText("")
            return
        style = after_title(frame, runs), runs.model.colour, theme.px(15)
        self.samples.show_drawing(partial(draw_before_and_after, rows, *style))
        self.key.setText(changes_in_words(rows))

    def _show_votes(self, votes: tuple[Vote, ...], *, is_tuned: bool) -> None:
        waiting = f"{len(votes)} of {DOZEN} votes. Then it is tuned."
        self.votes_card.title.setText(counted(len(votes), "vote") if is_tuned else waiting)
        self.tune.setVisible(bool(votes) and not is_tuned)
        self.back.setEnabled(bool(votes))
        if votes == self._listed:
            return
        self._listed = votes
        clear_layout(self._rows)
        for number, vote in reversed(list(enumerate(votes))):
            chosen = ElidedLabel(f"{number + 1}. “{on_one_line(vote.chosen)}”")
            rejected = ElidedLabel(f"over “{on_one_line(vote.rejected)}”", "muted")
            for label in (chosen, rejected):
                label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
                set_tooltip(label, vote_in_words(vote))
            tip = f"Remove vote {number + 1}"
            remove = Button("", partial(self._remove, number), icon="close", tip=tip)
            remove.setProperty("control", True)
            self._rows.addLayout(row((chosen, 1), (rejected, 1), remove))

    @property
    def _voting(self) -> Voting:
        return Voting(self.session, self._name)

    def _typed(self, prompt: str) -> None:
        self.session.examples.show_writing(self.session.writing.with_prompt(as_typed(prompt)))

    def _choose(self, side: int) -> None:
        self._voting.choose(left=side == 0)
        self.setFocus()

    def _skip(self) -> None:
        self._voting.skip()

    def _take_back(self) -> None:
        self._voting.take_back()

    def _remove(self, number: int) -> None:
        self._voting.remove(number)

    def _tune(self) -> None:
        self._voting.tune()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In Present the arrows are the clicker's, which must always lead on."""
        buttons = {
            Qt.Key.Key_Left: self.left,
            Qt.Key.Key_Right: self.right,
            Qt.Key.Key_Down: self.skip,
            Qt.Key.Key_Backspace: self.back,
        }
        button = next((x for key, x in buttons.items() if key == event.key()), None)
        if not button or theme.now().presenting or not self.hasFocus():
            event.ignore()
        elif not event.isAutoRepeat():
            button.click()
