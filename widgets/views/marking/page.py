"""Marking homework: the progress, the originals in use, the table, and one hand-in's details."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QMenu, QProgressBar

from explorer.lessons.results import tally
from explorer.session.marking import Challenge, Marking
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, ElidedLabel, Label, MenuButton
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, clear_layout, column, row
from widgets.kit.menus import add_menu_item
from widgets.views.marking.details import HandInDetails
from widgets.views.marking.table import MarksTable, one_line

_TIME_LIMITS = {10.0: "10 s", 60.0: "1 minute", 300.0: "5 minutes", 1800.0: "30 minutes"}
_CHALLENGES_SHOWN = 5
_FULL = 1000
_INVITATION = (
    "Drop the folder or the zip with your students' files here, as the learning platform gives "
    "it. Each hand-in is trained again and judged against the original challenge, so no number "
    "that a student has written is trusted."
)


class MarkingPage(Box):
    folder_wanted = Signal()
    zip_wanted = Signal()
    original_wanted = Signal()
    save_wanted = Signal()
    open_wanted = Signal()  # of the selected hand-in
    closed = Signal()

    def __init__(self, marking: Marking) -> None:
        super().__init__(role="page")
        self.marking = marking
        self.source = ElidedLabel("", "muted")
        self.save = Button("Save marks…", self.save_wanted.emit, "primary", tip="As CSV (Ctrl+S)")
        top = row(
            Label("Marking", "title"),
            (self.source, 1),
            Button("Folder…", self.folder_wanted.emit, tip="Mark a folder of hand-ins"),
            Button("Zip…", self.zip_wanted.emit, tip="Mark a zip of hand-ins"),
            self.save,
            Button("", self.closed.emit, icon="close", tip="Back to the experiment (Esc)"),
            spacing=10,
        )
        self.fault = Label("", "bad", wrap=True)
        self.invitation = Label(_INVITATION, "large", wrap=True)
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.invitation.setMargin(80)
        self.status, self.bar = Label("", "strong"), QProgressBar(textVisible=False, maximum=_FULL)
        self.bar.setFixedSize(theme.px(220), theme.px(6))
        self.bar.setAccessibleName("How much has been marked")
        self.stop = Button("Stop", self._stop_or_go_on)
        self.limit = Dropdown("Time limit for each hand-in", prefix="Time for each: ")
        self.limit.chosen.connect(marking.set_time_limit)
        self.table, self.details = MarksTable(), HandInDetails(self.open_wanted.emit)
        self.table.selected.connect(self._show_details)
        self.table.chosen.connect(self.open_wanted)
        self._originals = column(spacing=2)
        self.marks = Box(
            column(
                row(self.status, self.bar, self.stop, STRETCH, self.limit, spacing=10),
                self._originals,
                (row((self.table, 3), (self.details, 2), spacing=10), 1),
                spacing=8,
            )
        )
        self.setLayout(
            column(top, self.fault, (self.invitation, 1), (self.marks, 1), spacing=8, margin=16)
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._shown: object = None
        self._challenges: object = None

    def refresh(self) -> None:
        marking, homework = self.marking, self.marking.homework
        self.bar.setValue(round(_FULL * marking.share))
        if self._shown == (shown := (marking.version, theme.now())):
            return
        self._shown = shown
        self.fault.show_text(marking.fault[:900])
        self.invitation.setVisible(not homework)
        self.marks.setVisible(bool(homework))
        self.save.setEnabled(bool(homework))
        if not homework:
            return
        self.source.setText(one_line(str(homework.path)))
        waiting, left = marking.waiting, marking.left
        total = sum(bool(each.experiment) for each in homework.rows)
        self.status.setText(
            f"Grading {total - len(waiting) + 1} of {total}…" if waiting else tally(homework.rows)
        )
        self.bar.setVisible(bool(waiting))
        self.stop.setVisible(bool(left))
        self.stop.show_text("Stop" if waiting else f"Mark the other {len(left)}")
        self.limit.set(_TIME_LIMITS, marking.seconds)
        self.table.show_marks(marking)
        self._show_details()
        if self._challenges is not homework.challenges:
            self._challenges = homework.challenges
            clear_layout(self._originals)
            for challenge in homework.challenges[:_CHALLENGES_SHOWN]:
                self._originals.addLayout(self._original_line(challenge))
            self.table.setFocus()

    def _stop_or_go_on(self) -> None:
        if self.marking.waiting:
            self.marking.stop()
        else:
            self.marking.mark_the_rest()

    def _show_details(self) -> None:
        homework, place = self.marking.homework, self.table.place
        if homework and place is not None:
            self.details.show_row(
                homework.rows[place],
                homework.short_name(homework.rows[place]),
                waiting=place in self.marking.waiting,
                opens=homework.hand_ins[place].experiment is not None,
            )

    def _original_line(self, challenge: Challenge) -> QHBoxLayout:
        """It says which original is used, or asks for it."""
        words = Label(_about(challenge), "muted" if challenge.origin else "warn", wrap=True)
        title, role = ("Change…", "small") if challenge.origin else ("Choose the original…", "")
        if any(each.origin != challenge.origin for each in challenge.search.candidates):
            return row((words, 1), MenuButton(title, partial(self._offer, challenge), role))
        return row((words, 1), Button(title, self.original_wanted.emit, role))

    def _offer(self, challenge: Challenge, menu: QMenu) -> None:
        for each in challenge.search.candidates:
            use = partial(self.marking.use_original, each)
            add_menu_item(menu, each.origin, use, checked=each.origin == challenge.origin)
        add_menu_item(menu, "Another file…", self.original_wanted.emit)

    @guarded
    def event(self, event: QEvent) -> bool:
        """The keys that would act on the hidden experiment are this page's while it is on show."""
        if isinstance(event, QKeyEvent) and event.type() != QEvent.Type.KeyRelease:
            saves = event.matches(QKeySequence.StandardKey.Save)
            pages = event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
            commanding = event.modifiers() & (
                Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
            )
            types = event.text() and event.text().isprintable() and not commanding
            if event.type() == QEvent.Type.ShortcutOverride and (saves or pages or types):
                event.accept()
                return True
            if event.type() == QEvent.Type.KeyPress and saves:
                self.save.click()
                return True
        return super().event(event)


def _about(challenge: Challenge) -> str:
    name, search = f"“{one_line(challenge.name)}”", challenge.search
    if challenge.origin:
        return f"Original of {name}: {challenge.origin}"
    count = "1 hand-in waits" if challenge.hand_ins == 1 else f"{challenge.hand_ins} hand-ins wait"
    if search.faults:
        return f"{count} for the original of {name}. Yours has a fault: {search.faults[0]}"
    if search.candidates:
        return f"{count} for the original of {name}: {len(search.candidates)} of yours could be it."
    return f"{count} for the original of {name}, which is neither open nor among your lessons."
