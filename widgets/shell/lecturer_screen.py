"""The lecturer's own screen in Present: the clock, this slide with its notes, and the next."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from explorer.lessons.answering import answer_in_words
from explorer.lessons.claims import Findings
from explorer.lessons.class_slides import (
    LessonScreen,
    minutes_of,
    notes_of,
    title_of,
)
from explorer.lessons.glossary import plain
from explorer.screens.ballot_screen import CHOICE_NAMES
from explorer.session.ballot_player import Choice
from explorer.session.class_player import ClassPlayer
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label
from widgets.kit.layouts import STRETCH, Box, VerticalScrollArea, column, row
from widgets.kit.style_sheet import style_sheet
from widgets.shell.clicker import Clicker
from widgets.shell.mirror import Mirror
from widgets.shell.pointer import Pointer
from widgets.shell.toolbar import action_tip
from widgets.views.classes.preview import Preview
from widgets.views.lessons.claims import ClaimList
from widgets.views.lessons.knobs import Knobs
from widgets.views.lessons.tries import Tries

_CONTROLS = (
    {"previous": "‹ Back", "next": "Next ›", "overview": "Overview"},
    {"full": "Full view", "lessons": "Lessons"},
    {"pen": "Pen", "wipe": "Wipe", "spotlight": "Spotlight", "blank": "Blank"},
    {"play": "Play", "another": "Example", "hands": "Hands", "restore": "Restore"},
)
_AFTER_THE_PROJECTOR = 200  # milliseconds, so that nothing here delays what the class sees


def _button(label: str, action: QAction, role: str = "") -> Button:
    return Button(label, action.trigger, role, tip=action_tip(action))


class LecturerScreen(Box):
    def __init__(
        self,
        hall: QWidget,
        mirror: Mirror,
        classes: ClassPlayer,
        pointer: Pointer,
        actions: Mapping[str, QAction],
        is_covered: Callable[[], bool],
    ) -> None:
        super().__init__(role="page")
        self.setParent(hall, Qt.WindowType.Window)
        self.setWindowTitle("Notes – Attention Explorer")
        self.setStyleSheet(style_sheet(replace(theme.now(), scale=1.2)))  # not the hall's
        self.classes, player = classes, classes.player
        self.number, self.clock = Label("", "title"), Label("", "title")
        self.elapsed, self.coming = ElidedLabel("", "muted"), ElidedLabel("", "strong")
        self.notes = Label("", "large", wrap=True)
        self.preview = Preview(classes.session, _AFTER_THE_PROJECTOR)
        self.knobs, self.claims = Knobs(classes.session), ClaimList("line")
        self.tries = Tries(player)
        self.back = _button("", actions["back"], "primary")
        self.mirror, self._pointer = mirror, pointer
        leave = Button("Leave", actions["present"].trigger, tip="Leave Present (Esc)")
        self._buttons: dict[str, Button] = {}
        controls = row(spacing=16)
        for group in _CONTROLS:
            buttons = {name: _button(label, actions[name]) for name, label in group.items()}
            controls.addLayout(row(*buttons.values(), spacing=4))
            self._buttons |= buttons
        for name in ("pen", "spotlight", "blank"):
            self._buttons[name].setCheckable(True)
        pointer.changed.connect(self._show_tools)
        top = row(self.number, self.back, (self.elapsed, 1), self.clock, leave, spacing=16)
        reading = column(self.notes, self.claims, self.tries, STRETCH, spacing=12)
        heading = Label("YOUR NOTES", "section")
        right = column(self.coming, self.preview, heading, (VerticalScrollArea(reading), 1))
        body = row((mirror, 3), (Box(right), 2), spacing=16)
        self._choices = {
            x: Button(name, partial(self._vote, x)) for x, name in CHOICE_NAMES.items()
        }
        self.ballot = Box(row(*self._choices.values(), spacing=4))
        whole = top, (body, 1), row(self.ballot, self.knobs, STRETCH), controls
        self.setLayout(column(*whole, spacing=10, margin=16))
        self.resize(1100, 680)
        Clicker(self, self, classes, actions, is_covered)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # or Space would press the first button
        self.setFocus()
        self._findings = Findings([], [], {})
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_THE_PROJECTOR)
        self._soon.timeout.connect(self._show_slide)
        self._ticking = QTimer(self, interval=500)
        self._ticking.timeout.connect(self._tick)
        self._ticking.start()
        self._trained: object = None  # how far the lesson had got when the next slide was drawn

    def refresh(self, findings: Findings) -> None:
        self._findings = findings
        self._show_words()
        if not self._soon.isActive():
            self._soon.start()

    def _show_words(self) -> None:
        classes, player, findings = self.classes, self.classes.player, self._findings
        walk, position = classes.walk, classes.position
        place = "Off the slides" if position is None else f"{position + 1} / {len(walk.slides)}"
        self.number.setText(place)
        self.back.setVisible(bool(classes.way_back))
        self.back.show_text(classes.way_back)
        self.notes.setText(plain(findings.fill(self._notes())))
        later = [] if position is None else walk.slides[position + 1 : position + 2]
        coming = plain(findings.fill(title_of(later[0]))) if later else ""
        self.coming.setText(f"Next: {coming}" if later else "No slide follows.")
        if self.preview.slide is not (slide := next(iter(later), None)):
            self.preview.show_slide(slide)
        if player.questions.has_something_to_reveal:
            self.coming.setText("Next: the answer")
        scene = player.scene
        self.ballot.setVisible(player.ballot is not None)
        can_start_again = bool(player.ballot and player.ballot.has_earlier_votes)
        self._choices["start_again"].setVisible(can_start_again)
        is_summing_up = (position is None or player.slide == "findings") and not player.question
        self.knobs.show_paths(scene.knobs if scene else ())
        claims = range(len(findings.verdicts) if is_summing_up else 0)
        self.claims.show_verdicts(findings, claims, changed=player.changed, secret=False)
        self.tries.setVisible(is_summing_up)
        self.tries.refresh(findings)
        self._show_time()

    def _vote(self, choice: Choice) -> None:
        if ballot := self.classes.player.ballot:
            ballot.take(choice)

    def _notes(self) -> str:
        """The lesson's own notes go with its title, or else with its first screen."""
        classes, lesson = self.classes, self.classes.player.lesson
        if question := classes.player.question:
            return answer_in_words(question, self._findings)
        if classes.position is None:
            return lesson.notes
        slide, earlier = classes.walk.slide, classes.walk.slides[: classes.position]
        is_first = isinstance(slide, LessonScreen) and not earlier
        own = notes_of(slide)
        return "\n\n".join(filter(None, [own, lesson.notes if is_first else ""]))

    def _show_slide(self) -> None:
        if self.mirror.shows_slide:
            self.mirror.refresh()
        session = self.classes.session
        if session.settled and self._trained != (
            trained := (session.experiment, session.playback.front)
        ):
            self._trained = trained
            self.preview.thumbnails.renew()

    def _tick(self) -> None:
        """Whatever is not a slide may change without a frame, and is copied now and then."""
        if self.mirror.picture.copy or not self.mirror.shows_slide:
            self.mirror.refresh()
        self._show_tools()
        self._show_time()

    def _show_tools(self) -> None:
        for tool in ("pen", "spotlight"):
            self._buttons[tool].setChecked(self._pointer.tool == tool)
        self._buttons["blank"].setChecked(self.mirror.is_blank)

    def _show_time(self) -> None:
        walk = (self.classes.place or self.classes).walk
        self.clock.setText(time.strftime("%H:%M"))
        minutes, seconds = divmod(int(time.time() - (walk.began or time.time())), 60)
        planned, whole = minutes_of(walk.slides[: walk.position]), walk.open_class.minutes
        self.elapsed.setText(
            f"{minutes}:{seconds:02} gone  ·  planned: {planned:.0f} of {whole:.0f} min"
        )
