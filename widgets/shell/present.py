"""Present: full screen for the class, and the notes on the lecturer's own screen."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication, QScreen
from PySide6.QtWidgets import QWidget

from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.session.lesson_player import LessonPlayer
from explorer.spec.lesson import slide_title
from widgets.kit import theme
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import STRETCH, Box, VerticalScrollArea, column, row
from widgets.kit.style_sheet import style_sheet
from widgets.shell.awake import KeepAwake
from widgets.shell.clicker import Clicker
from widgets.views.lessons.claims import ClaimList
from widgets.views.lessons.knobs import Knobs
from widgets.views.lessons.tries import Tries

_CONTROLS = {
    "previous": "Back",
    "next": "Next scene",
    "play": "Play",
    "full": "Full view",
    "blank": "Blank",
    "another": "Example",
    "restore": "Restore",
}


class NotesWindow(Box):
    def __init__(
        self, parent: QWidget, player: LessonPlayer, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__(role="page")
        self.setParent(parent, Qt.WindowType.Window)
        self.setWindowTitle("Notes – Attention Explorer")
        self.setStyleSheet(style_sheet(replace(theme.now(), scale=1.35)))  # not the hall's
        self.player = player
        self.title, self.text = Label("", "title", wrap=True), Label("", "lead", wrap=True)
        self.coming, self.notes = Label("", "muted", wrap=True), Label("", wrap=True)
        self.knobs, self.claims, self.tries = (
            Knobs(player.session),
            ClaimList("line"),
            Tries(player),
        )
        buttons = [Button(label, actions[name].trigger) for name, label in _CONTROLS.items()]
        leave = Button("Leave", actions["present"].trigger, tip="Leave Present (Esc)")
        controls = row(*buttons, STRETCH, leave)
        body = column(
            self.title,
            self.text,
            self.coming,
            Label("FOR THE TEACHER", "section"),
            self.notes,
            self.claims,
            self.tries,
            STRETCH,
            spacing=10,
        )
        self.setLayout(
            column(
                controls,
                row(self.knobs, STRETCH),
                (VerticalScrollArea(body), 1),
                spacing=10,
                margin=16,
            )
        )
        self.resize(1000, 640)
        Clicker(self, self, player, actions)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # or Space would press the first button
        self.setFocus()

    def refresh(self, findings: Findings) -> None:
        player, slide, scene = self.player, self.player.slide, self.player.scene
        self.title.setText(
            findings.fill(slide_title(slide)) if slide else player.session.experiment.title
        )
        self.text.setText(glossary.without_stars(findings.fill(scene.text)) if scene else "")
        later = player.slides[0 if player.index is None else player.index + 1 :]
        self.coming.setText(f"Next: {slide_title(later[0]) if later else 'the next lesson'}")
        self.notes.setText(findings.fill(player.lesson.notes))
        self.knobs.show_paths(scene.knobs if scene else ())
        self.claims.show_verdicts(
            findings, range(len(findings.verdicts)), changed=player.changed, secret=False
        )
        self.tries.refresh(findings)


class Presenter:
    def __init__(
        self, window: QWidget, player: LessonPlayer, actions: Mapping[str, QAction]
    ) -> None:
        self.window, self.player, self.actions = window, player, actions
        self.on = False
        self.awake = KeepAwake()
        self.notes: NotesWindow | None = None
        self._before = window.saveGeometry()

    def screens(self) -> tuple[QScreen, QScreen | None]:
        """The class's screen, and the lecturer's own if that is another."""
        own = QGuiApplication.primaryScreen()
        others = [screen for screen in QGuiApplication.screens() if screen is not own]
        if not others:
            return own, None
        return (self.window.screen() if self.window.screen() in others else others[0]), own

    def set(self, on: bool) -> None:
        self.on = on
        self.awake.hold(on)
        if self.notes:
            self.notes.close()
            self.notes.deleteLater()
            self.notes = None
        if not on:
            self.window.showNormal()
            self.window.restoreGeometry(self._before)
            return
        self._before = self.window.saveGeometry()
        hall, own = self.screens()
        if own:
            self.window.setScreen(hall)
            self.window.move(hall.geometry().topLeft())
            self.notes = NotesWindow(self.window, self.player, self.actions)
            self.notes.setScreen(own)
            self.notes.move(own.availableGeometry().topLeft())
            self.notes.show()
        self.window.showFullScreen()
