"""The Write view: a prompt, and one model's next token after it."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.analysis.questions import NextTokenResult
from explorer.as_python.on_show import OnShow
from explorer.figures.maps import head_label
from explorer.figures.plots import NO_MODELS
from explorer.screens.writing import TokenRun, draw_chances, draw_token_run
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.published_commands import use_chat_template
from explorer.session.session import Session
from explorer.session.voting import ABOUT, TITLE, go_on_with_votes
from explorer.session.writing import ShownWriting, Writing
from explorer.spec import fit, limits, reach
from explorer.spec.model import HeadName
from explorer.spec.sampling import Sampling
from explorer.spec.scene import Scene
from explorer.spec.shortening import shortened
from explorer.tasks.cutting import NEWLINE, as_typed
from explorer.tasks.kinds.pretrained import Pretrained
from widgets.charts.drawn import Drawn
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, ElidedLabel, Label, Tabs
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column, row
from widgets.kit.plain_text import set_tooltip
from widgets.kit.roles import set_role
from widgets.kit.titled import TitledCard
from widgets.views.view import FirstTokenSwitch, ModelTabs, View, by_block, step_remark
from widgets.views.write.dials import Dials
from widgets.views.write.samples_card import SamplesCard
from widgets.views.write.voting import VotingPage

_NO_TEXT = (
    "A model can write once it has learned a text. Choose the task Text, or drop a file here."
)
_FULL_PROMPT = (
    f"A prompt ends after {limits.PROMPT_CHARACTERS:,} characters. Any more was left out."
)
_BEGIN, _ASK = "Type a beginning, or leave it to the model", "Type a prompt for the model to answer"
_NEEDS_DATA = 'Votes need prompts and a held-out text. First use "Go on from here with other data".'
_TOKEN_MILLISECONDS = 70
_MOST_AT_ONCE = 200  # tokens, when it writes on by itself


class WriteView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models = ModelTabs(session)
        self.chat = Tabs({"chat": "Chat template", "raw": "Raw text"})
        self.chat.chosen.connect(self._use_template)
        self.begin_votes = Button(TITLE, self._begin_votes)
        self.begin_votes.setProperty("control", True)
        self.pages = Tabs({"votes": "Votes", "": "Next token"})  # of a model that takes votes
        self.pages.chosen.connect(self.refresh)
        self.voting = VotingPage(session)
        self.tools.setLayout(row(self.models, self.chat, self.pages, self.begin_votes, spacing=12))
        self.prompt = QLineEdit(placeholderText=_BEGIN)
        self.prompt.setMaxLength(limits.PROMPT_CHARACTERS)
        self.prompt.setAccessibleName("Prompt")
        set_role(self.prompt, "example")
        self.prompt.textEdited.connect(self._typed)
        self.prompt.returnPressed.connect(self._toggle_writing)
        self.one = Button("Next token", self._draw_token, tip="Draw one token from the bars")
        self.on = Button(
            "Write on", self._toggle_writing, "primary", tip="Token after token (Enter)"
        )
        self.back = Button("", self._take_back, icon="backspace-outline", tip="Take one token back")
        self.clear = Button("", self._clear, icon="restart", tip="Back to the prompt")
        for control in (self.one, self.on, self.back, self.clear):
            control.setProperty("control", True)
        self.head, self.tokens = Dropdown("Head", "choice"), Drawn("The text, token by token")
        self.first = FirstTokenSwitch(session)
        self.head.chosen.connect(self._choose_head)
        self.tokens.clicked.connect(self._look_at)
        self.key, self.warning = Label("", "small", wrap=True), Label("", "warn", wrap=True)
        self.text_card = TitledCard(
            "", (self.tokens, 1), self.key, self.warning, controls=[self.first, self.head]
        )
        self.bars, self.dials = Drawn("The next token's chances"), Dials()
        self.bars.clicked.connect(self._take_token)
        self.dials.changed.connect(self._turn_dial)
        self.bars_key = ElidedLabel("", "small")
        self.next_card = TitledCard("", (self.bars, 1), self.bars_key, self.dials)
        self.samples_card = SamplesCard(session)
        left = column((self.text_card, 11), (self.samples_card, 9), spacing=8)
        self.body = Box(
            column(
                row((self.prompt, 1), self.one, self.on, self.back, self.clear),
                (row((left, 3), (self.next_card, 2), spacing=8), 1),
                spacing=8,
            )
        )
        self.empty = Drawn("Why there is nothing to show")
        self.setLayout(column((self.body, 1), (self.voting, 1), (self.empty, 1)))
        self._timer = QTimer(self, interval=_TOKEN_MILLISECONDS)
        self._timer.timeout.connect(self._write_on)
        self._left = 0  # tokens that it has yet to write by itself

    def enter(self, scene: Scene) -> None:
        self.pages.mark(scene.page if scene.view == "write" else "votes")

    def capture(self) -> dict[str, Any]:
        return {"page": "votes"} if self.voting.isVisibleTo(self) else {}

    def on_show(self, frame: Frame, card: QWidget | None) -> OnShow:
        part = "samples" if card is self.samples_card else ""
        return OnShow("write", "votes" if self._voted_on(frame) else "", part)

    def _voted_on(self, frame: Frame) -> ModelRuns | None:
        """The selected model, if the page on show is that of its votes."""
        runs = frame.selected
        takes_votes = frame.text and runs and runs.model.votes is not None
        return runs if takes_votes and self.pages.value == "votes" else None

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        if voted := self._voted_on(frame):
            return self.voting.probe_requests(frame, voted)
        requests = ProbeRequests()
        if (text := frame.text) and (runs := frame.selected):
            requests.add(frame, runs, text.question(frame.intervention(runs)))
            self.samples_card.ask(requests, frame, text, runs)
        return requests

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        text, runs = frame.text, frame.selected
        self._show_template_switch(frame)
        voted, takes_votes = self._voted_on(frame), bool(runs and runs.model.votes is not None)
        self.pages.setVisible(takes_votes)
        self.begin_votes.setVisible(bool(text and runs) and not takes_votes)
        self.begin_votes.setEnabled(not frame.task.spec.own_model)
        set_tooltip(self.begin_votes, _NEEDS_DATA if frame.task.spec.own_model else ABOUT)
        self.voting.setVisible(voted is not None)
        self.body.setVisible(bool(text and runs and not voted))
        self.empty.setVisible(not (text and runs))
        if not (text and runs):
            self.empty.show_message(_NO_TEXT if runs else NO_MODELS)
            return
        if voted:
            self.voting.show_frame(frame, voted)
            return
        writing = self._writing  # the frame's may lag behind the keys
        if as_typed(self.prompt.text()) != writing.prompt:
            self.prompt.setText(writing.prompt.replace("\n", NEWLINE))
        self.dials.show_sampling(writing.sampling)
        for button in (self.back, self.clear):
            button.setEnabled(len(text.tokens) > len(text.given))
        cautions = fit.cautions(runs.model, frame.task.shape)[:1] if runs.entrant.steps else []
        if len(writing.prompt) >= limits.PROMPT_CHARACTERS:
            cautions.append(_FULL_PROMPT)
        if frame.intervention(runs):
            cautions.append(f"{step_remark(frame, runs)}.")
        self.warning.show_text(
            " ".join([*cautions, text.task.note_on(text.writing.prompt)]).strip()
        )
        question = text.question(frame.intervention(runs))
        outlook = frame.answer(runs, question)
        self._show_text(frame, text, runs, outlook)
        self._show_bars(text, runs, outlook, frame.placeholder(runs, question))
        self.samples_card.show_samples(frame, text, runs)

    def _show_template_switch(self, frame: Frame) -> None:
        task, answers = frame.task, bool(frame.text and frame.text.task.wraps_prompts)
        self.chat.setVisible(isinstance(task, Pretrained) and task.has_template)
        self.chat.mark("chat" if answers else "raw")
        hint = _ASK if answers else _BEGIN
        if suggested := frame.text and frame.text.task.suggested_prompt:
            hint = f"Type a prompt, such as: {shortened(suggested, 200)}".replace("\n", NEWLINE)
        self.prompt.setPlaceholderText(hint)

    def _use_template(self, choice: str) -> None:
        self._stop()
        use_chat_template(self.session, choice == "chat")

    def _show_text(
        self, frame: Frame, text: ShownWriting, runs: ModelRuns, outlook: NextTokenResult | None
    ) -> None:
        model, selection = runs.model, frame.selection
        head = selection.head_of(model) if selection.layer in model.attention_layers else None
        heads = {None: "Mean of all heads"} | {
            each: head_label(model, each) for each in model.heads
        }
        self.head.set(heads, head)
        self.head.groups = by_block(model, model.heads)
        self.first.show_frame(frame)
        self.head.setVisible(len(model.heads) > 1)
        run = TokenRun(text.names, len(text.given), text.chosen, skip_first=frame.hides_start_token)
        if outlook:
            run = replace(run, weights=text.attention(outlook, head), first=outlook.first)
        self.tokens.show_drawing(partial(draw_token_run, run, (theme.px(13), theme.px(42))))
        about = "What the outlined token attends to" if model.heads else "The text so far"
        late = "" if frame.intervention(runs) else step_remark(frame, runs)  # or it is a warning
        self.text_card.title.setText(". ".join(filter(None, [about, late])))
        shade = f"{'Brighter' if theme.now().dark else 'Darker'}: more weight."
        if not model.heads:
            shade = f"It has no attention. {reach.describe_reach(model, frame.task.shape)}"
        self.key.setText(f"{shade} Bold: written by the model. Click a token to look from there.")

    def _show_bars(
        self, text: ShownWriting, runs: ModelRuns, outlook: NextTokenResult | None, waiting: str
    ) -> None:
        names, sampling = text.task.classes, text.writing.sampling
        self.next_card.title.setText(f"What comes after “{text.names[text.chosen]}”?")
        reshaped = "Outline: before the sliders. " if sampling != Sampling() else ""
        taking = "Click a bar to take its token." if text.can_take_token else "This is the prompt."
        self.bars_key.setText(reshaped + taking)
        if not outlook:
            self.bars.show_message(waiting)
            return
        style = {"colour": runs.model.colour, "clickable": text.can_take_token}
        self.bars.show_drawing(
            partial(draw_chances, names, outlook.logits, sampling, theme.px(15), **style)  # type: ignore[arg-type]
        )

    @property
    def _writing(self) -> Writing:
        return self.session.writing

    def _change(self, writing: Writing) -> None:
        """By the user, who thereby takes the pen."""
        self._stop()
        self.session.examples.show_writing(writing)

    def _begin_votes(self) -> None:
        if runs := self.session.frame and self.session.frame.selected:
            self._stop()
            self.pages.mark("votes")
            go_on_with_votes(self.session, runs.model.name)
            self.voting.setFocus()  # for its arrows

    def _typed(self, prompt: str) -> None:
        self._change(self._writing.with_prompt(as_typed(prompt)))

    def _turn_dial(self, name: str, value: float) -> None:
        sampling = self._writing.sampling.but(**{name: value})
        self.session.examples.show_writing(replace(self._writing, sampling=sampling))

    def _choose_head(self, head: HeadName | None) -> None:
        layer, index = head or ("", 0)
        self.session.select(layer=layer, head=index)

    def _look_at(self, index: int) -> None:
        if text := self.session.frame and self.session.frame.text:
            self._change(text.looking_at(index))

    def _take_token(self, token: int) -> None:
        if text := self.session.frame and self.session.frame.text:
            self._change(text.with_token(token))

    def _take_back(self) -> None:
        self._change(replace(self._writing, written=self._writing.written[:-1], chosen=None))

    def _clear(self) -> None:
        self._change(self._writing.with_prompt(self._writing.prompt))

    def _draw_token(self) -> None:
        self._left += 1  # a click that comes before the bars is not lost
        self._timer.start()
        self._write_on()

    def _toggle_writing(self) -> None:
        if self._left > 1:
            self._stop()
        else:
            self._left = _MOST_AT_ONCE
            self.on.show_text("Stop")
            self._timer.start()

    def _write_on(self) -> None:
        frame = self.session.frame
        if not (frame and (text := frame.text) and (runs := frame.selected)):
            self._stop()
            return
        outlook = frame.answer(runs, text.question(frame.intervention(runs)))
        if text.writing != self._writing:  # the screen has yet to catch up
            return
        if text.has_finished_line or not text.can_take_token:
            self.session.examples.show_writing(text.looking_at(None))
        elif outlook:
            writing = text.with_drawn_token(outlook)
            self.session.examples.show_writing(writing)
            self._left -= 1
            full = len(writing.written) >= limits.WRITTEN_TOKENS
            if not self._left or full or text.task.is_end(writing.written[-1]):
                self._stop()

    def _stop(self) -> None:
        self._left = 0
        self._timer.stop()
        self.on.show_text("Write on")

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self._stop()
