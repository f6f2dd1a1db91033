"""The main window. It only puts the parts together, and keeps them moving."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
)
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QMainWindow,
    QMenu,
    QPlainTextEdit,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from explorer.drawing.formula import load_typesetter
from explorer.lessons.glossary import plain
from explorer.session.class_player import ClassPlayer
from explorer.session.frame import Frame
from explorer.session.lesson_player import LessonPlayer
from explorer.session.preferences import Preferences
from explorer.session.progress_keeper import ProgressKeeper
from explorer.session.reward_commands import add_rewarded_model
from explorer.session.session import Session
from explorer.session.tuning_commands import begin_tuning
from explorer.spec.views import VIEWS
from widgets.charts.log_axes import remembered
from widgets.kit import style_sheet
from widgets.kit.example_field import ExampleField
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column
from widgets.kit.menus import add_menu_item
from widgets.kit.overlays import Notice, Sheet
from widgets.shell.class_commands import ClassCommands
from widgets.shell.clicker import Clicker
from widgets.shell.commands import NOT_WHILE_PRESENTING, ONLY_WHILE_PRESENTING, make_actions
from widgets.shell.curtain import AutoHidingToolbar
from widgets.shell.files import Files
from widgets.shell.help import ShortcutSheet, Tour, tour_stops
from widgets.shell.marking import MarkingCommands
from widgets.shell.menus import Fill, fill_menu_bar
from widgets.shell.own_code import OwnCode
from widgets.shell.present import Presenter
from widgets.shell.side import SidePanel
from widgets.shell.slide_commands import SlideCommands
from widgets.shell.toolbar import Toolbar
from widgets.shell.unsaved_work import UnsavedWork
from widgets.shell.wait_sheet import WaitSheet
from widgets.views.main_area.area import MainArea
from widgets.views.reward_menu import fill_reward_menu

if TYPE_CHECKING:
    from widgets.shell.exporter import Exporter

_AWAITING, _BUSY, _IDLE = 3, 12, 400  # milliseconds between ticks
_LOAD_MATHS_AFTER = 5000  # so as not to slow the workers' start
_PANEL_WIDTH = 264
_LEAST = QSize(960, 560)
_FRAME = QSize(16, 48)  # the most that a title bar and borders add


class Window(QMainWindow):
    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__()
        self.session, self.preferences = session, preferences
        style_sheet.apply(preferences.theme)
        remembered.begin(preferences.log_axes, lambda chosen: preferences.change(log_axes=chosen))
        session.race.set_pace(preferences.pace)
        self.player, self.notice = LessonPlayer(session), Notice(self)
        self.progress = ProgressKeeper(self.player, self.notice.tell)
        self.files = Files(self, session, preferences, self.notice)
        self.own_code = OwnCode(self.files)
        self.marking = MarkingCommands(self.files, self.show_page)
        self.unsaved = UnsavedWork(self, session, self.notice)
        self.classes, self.main_area = ClassPlayer(self.player), MainArea(self.player)
        self.classes.on_opening = self.main_area.begin
        self.teaching = ClassCommands(self.classes, self.files, self.unsaved, self.show_page)
        self.commands: dict[str, QAction] = {}
        self.presenter = Presenter(self, self.main_area, self.classes, self.commands)
        show_experiment = partial(self.show_page, None)
        self.slides = SlideCommands(self.presenter, self.main_area, self.notice, show_experiment)
        self.commands |= make_actions(self, self.teaching.with_class_page(self._handlers()))
        lists: dict[str, Fill] = {
            "recent": self.files.fill_recent,
            "unsaved": self.unsaved.fill_menu,
            "export": self._fill_export_menu,
            "exercises": self.own_code.fill_exercises,
            "theme": self._fill_theme_menu,
            "reward": partial(
                fill_reward_menu, session, "", partial(add_rewarded_model, session, "")
            ),
        }
        fill_menu_bar(self.menuBar(), self.commands, lists)
        self.toolbar = Toolbar(session, self.commands)
        self.side = SidePanel(self.main_area, self.commands)
        self._exporter: Exporter | None = None
        self._must_close = False
        self._told: set[str] = set()  # what the engine has to say, and the user has seen
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.splitter.addWidget(self.side)
        self.splitter.addWidget(self.main_area)
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([min(500, preferences.panel_width) or _PANEL_WIDTH, 1000])
        self._pages = QStackedWidget()
        self._pages.addWidget(self.splitter)
        stacked = column(self.toolbar, self.marking.bar, (self._pages, 1), spacing=0)
        self.body = Box(stacked, "page")
        self.shy = AutoHidingToolbar(self.toolbar, self.main_area.lesson_screen)
        self.main_area.lesson_screen.mouse_moved.connect(self._offer_controls)
        self.main_area.lesson_screen.command_wanted.connect(self._run_command)
        self.wait_sheet = WaitSheet(self)
        Clicker(self, self.main_area, self.classes, self.commands, self.presenter.hides_slide)
        for name in ONLY_WHILE_PRESENTING:
            self.commands[name].setEnabled(False)
        self.setCentralWidget(self.body)
        self.body.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.body.setFocus()
        self.setAcceptDrops(True)
        self._pages.setMinimumSize(1, 1)  # a hidden page must not push a screen off the display
        self._least = _LEAST.boundedTo(room := self.screen().availableSize() - _FRAME)
        self.setMinimumSize(self._least)  # fixed, so no text can push the window off the screen
        self.setWindowTitle("Attention Explorer")
        if not self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode())):
            self.resize(room.boundedTo(QSize(1600, 900)))
            spare = (room - self.size()) / 2  # left to itself, a system may put it lower
            self.move(self.screen().availableGeometry().topLeft() + QPoint(*spare.toTuple()))
        self.toolbar.pace.chosen.connect(lambda pace: preferences.change(pace=pace))
        self.files.opened.connect(self.begin)
        self.files.source_opened.connect(self.unsaved.offer_earlier_attempt)
        self.unsaved.restored.connect(self.begin)
        self.main_area.settings_wanted.connect(self.side.show_layer)
        self.main_area.example.photo_wanted.connect(self.files.photos.choose)
        self.main_area.heading.moved.connect(self.slides.move)
        self.main_area.heading.overview_wanted.connect(self.commands["overview"].trigger)
        self.teaching.entered.connect(self._show_at_once)
        self.teaching.present_wanted.connect(self.begin_presenting)
        self.teaching.export_wanted.connect(self._export_class)
        self.teaching.exercise_chosen.connect(self.own_code.begin_exercise)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._restyle)
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.tick)
        self.toolbar.refresh()

    def _handlers(self) -> dict[str, Callable[[], object]]:
        session, files = self.session, self.files
        return {
            **self.slides.handlers,
            "step": session.race.single_step,
            "reset": session.race.reset,
            "earlier": partial(session.race.show_adjacent_step, -1),
            "later": partial(session.race.show_adjacent_step, 1),
            "another": session.examples.show_next,
            "branch": self.change_from_here,
            "votes": self.main_area.begin_votes,
            "tune": partial(begin_tuning, session),
            "present": self.toggle_present,
            "escape": self.escape,
            "lessons": self.teaching.toggle_gallery,
            "stay": self.teaching.upkeep.forget_way_back,
            "new_class": self.teaching.new,
            "mark": self.marking.toggle,
            "undo": partial(self._undo_or_redo, session.undo),
            "redo": partial(self._undo_or_redo, session.redo),
            "new": files.new,
            "open": files.choose_and_open,
            "open_pictures": files.photos.choose_folder,
            "python": lambda: self.exporter.copy_python(),
            "paste": files.paste,
            "save": files.save,
            "save_as": files.save_as,
            "save_recording": files.save_recording,
            "save_lesson": files.save_as_lesson,
            "save_student": files.student_copy.save,
            "save_answer": files.save_answer,
            "plugins": self.own_code.show_folder,
            "shortcuts": self.show_shortcuts,
            "tour": self.show_tour,
            "quit": self.close,
            **{name: partial(self.player.show_view, name) for name in VIEWS},
        }

    def start(self) -> None:
        self.session.call_on_action(self.wake)
        self._timer.start(_BUSY)
        self.tick()
        QTimer.singleShot(_LOAD_MATHS_AFTER, self, self._load_maths)

    def _load_maths(self) -> None:
        if self.isVisible():
            self.session.background.run("maths", "", load_typesetter, waiting=False)

    def wake(self) -> None:
        if self._timer.interval():
            self._timer.start(0)

    def tick(self) -> None:
        session = self.session
        self._timer.setInterval(_BUSY)  # first, so that an error below cannot make it spin
        edited = self.side.outdated  # what this tick takes up from the background can wait one
        self.player.follow_edits()
        frame = session.tick()
        self.toolbar.refresh()
        self._show_wait()
        self.teaching.upkeep.refresh()
        if frame:
            self._show_frame(frame)
        elif edited:
            self.side.refresh()
        self.files.refresh()
        self.own_code.refresh()
        self.marking.refresh()
        self.unsaved.keep_soon()
        pace = (
            _AWAITING
            if session.frame_is_pending and not (session.engine.loading or session.long_wait)
            else _IDLE
            if session.settled
            else _BUSY
        )
        if pace != self._timer.interval():
            self._timer.setInterval(pace)

    def _show_wait(self) -> None:
        """In Present, a screen has it in its foot, where it covers nothing."""
        wait = None if self.presenter.blank.isVisible() else self.session.long_wait
        screen = self.main_area.lesson_screen
        is_in_foot = self.presenter.on and screen.isVisible() and not self.player.cover
        screen.show_wait(wait if is_in_foot else None)
        self.wait_sheet.show_wait(None if is_in_foot else wait)

    def _show_frame(self, frame: Frame) -> None:
        session, player, classes = self.session, self.player, self.classes
        player.follow_models()
        self._place_toolbar()
        self.main_area.heading.show_class(classes)
        self.main_area.show_frame(frame)
        self.progress.follow(self.main_area.findings)
        self.presenter.pointer.follow_slide()
        self.side.setEnabled(not (player.cover and player.on_screen))
        self.side.setVisible(not (self.presenter.on or player.question))  # it has its own knobs
        self.side.refresh()
        self.toolbar.knobs.show_paths(
            player.scene.knobs if player.scene and self.presenter.on else ()
        )
        self.toolbar.full.setVisible(self.shy.is_hiding)
        self.commands["votes"].setVisible(session.trains and frame.task.writes)
        self.toolbar.show_way_back(classes.way_back)
        if self.presenter.notes:
            self.presenter.notes.refresh(self.main_area.findings)
        said = {session.engine.absent_device, session.engine.remark} - {""}
        for news in said - self._told:
            self.notice.tell(news, stay=True)
        self._told = said
        unsaved = "• " if session.document.unsaved else ""
        title = plain(self.teaching.class_title or f"{unsaved}{frame.experiment.title}")
        self.setWindowTitle(f"{title} – Attention Explorer".replace("[*]", "[ * ]"))

    def _place_toolbar(self) -> None:
        """It is the experiment's, so it goes when a page takes that one's place."""
        has_page = self.main_area.isHidden()
        self.shy.hide_until_needed(has_page or (self.presenter.on and self.player.on_screen))

    def _show_at_once(self) -> None:
        """The last frame may show a finished race, which the class must not get a glimpse of."""
        self._show_frame(self.session.make_frame())

    def _run_command(self, name: str) -> None:
        self.commands[name].trigger()

    def _offer_controls(self) -> None:
        self.shy.offer(self.classes.way_back)

    def begin(self, from_the_start: bool = True) -> None:
        """Take up the experiment that has just been opened."""
        self.show_page(None)
        self.player.present(self.presenter.on)
        self.main_area.begin()
        self.player.leave()
        self.session.race.set_pace(self.preferences.pace)  # not that of the last lesson's scene
        if from_the_start:
            self.player.begin()

    def _undo_or_redo(self, command: Callable[[], None]) -> None:
        """In another experiment, the place in this one's lesson means nothing."""
        before = self.session.document.state.identity
        command()
        if self.session.document.state.identity != before:
            self.player.leave()

    def begin_presenting(self) -> None:
        if not self.presenter.on:
            self.toggle_present()

    def toggle_present(self) -> None:
        """A class whose page is on show is entered first, and so is a lesson not yet begun."""
        if not self.presenter.on and (chosen := self.teaching.class_on_show):
            self.teaching.start_or_go_on(chosen, then=self.begin_presenting)
            return
        on = not self.presenter.on
        if on and self.classes.would_spoil_prediction:
            self.classes.begin_lesson()
            self._show_at_once()
        self.classes.present(on)
        self.session.forget_refusal()  # a slip in a field is nothing for the class to see
        for sheet in self.findChildren(Sheet):
            sheet.hide()
        self.show_page(None)
        self.side.setVisible(not on)
        self.menuBar().setVisible(not on)
        self.main_area.presenting = self.unsaved.quiet = on
        for name in ONLY_WHILE_PRESENTING:
            self.commands[name].setEnabled(on)
        for name in NOT_WHILE_PRESENTING:
            self.commands[name].setEnabled(not on)
        self.setMinimumSize(QSize(1, 1) if on else self._least)  # a projector at 200% is smaller
        self.presenter.set(on)
        self._place_toolbar()
        self._restyle()
        self.body.setFocus()

    def escape(self) -> None:
        sheets = [s for s in self.findChildren(Sheet) if s.isVisible() and s.closes_on_escape]
        typing = isinstance(QApplication.focusWidget(), QLineEdit | QPlainTextEdit)
        if self.slides.put_one_away():
            return
        if sheets and not (self.presenter.on and sheets == [self.notice]):
            sheets[-1].hide()
        elif self.teaching.shows_gallery:
            self.show_page(None)
        elif self.marking.escape(typing=typing):
            return
        elif self.presenter.on and not typing:
            self.toggle_present()
        for field in self.findChildren(ExampleField):
            field.forget_typing()
        self.body.setFocus()

    def show_page(self, page: QWidget | None) -> None:
        """Show a page in the place of the experiment, or the experiment again."""
        if page and self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
        self._pages.setCurrentWidget(page or self.splitter)
        self.main_area.setHidden(page is not None)
        self._place_toolbar()
        if page and self.presenter.notes:
            self.activateWindow()  # or the keys would stay with the lecturer's own screen
        if page and (tour := self.findChild(Tour)):
            tour.hide()  # what it points at is no longer there
        if not page:
            self.body.setFocus()
        self.session.request_frame()

    def change_from_here(self) -> None:
        from widgets.shell.branch_sheet import BranchSheet

        if self.session.posed:
            self.notice.tell("In a question, only its knobs change the set-up.")
            return
        (self.findChild(BranchSheet) or BranchSheet(self, self.session)).begin()

    def show_shortcuts(self) -> None:
        (self.findChild(ShortcutSheet) or ShortcutSheet(self, self.commands.values())).open()

    def show_tour(self) -> None:
        self.preferences.change(toured=True)
        (
            self.findChild(Tour) or Tour(self, tour_stops(self.main_area, self.side, self.toolbar))
        ).begin()

    def _restyle(self) -> None:
        hall = self.presenter.screens()[0].size() if self.presenter.on else None
        style_sheet.apply(self.preferences.theme, hall)
        self.session.request_frame()

    def choose_theme(self, name: str) -> None:
        self.preferences.change(theme=name)
        self._restyle()

    def _fill_theme_menu(self, menu: QMenu) -> None:
        for name, label in (("system", "As the system"), ("light", "Light"), ("dark", "Dark")):
            choose = partial(self.choose_theme, name)
            add_menu_item(menu, label, choose, checked=name == self.preferences.theme)

    @property
    def exporter(self) -> "Exporter":
        from widgets.shell.exporter import Exporter

        self._exporter = self._exporter or Exporter(self, self.main_area, self.files)
        return self._exporter

    def _fill_export_menu(self, menu: QMenu) -> None:
        self.exporter.fill_menu(menu, self.teaching.class_to_export)

    def _export_class(self, path: Path, suffix: str) -> None:
        self.exporter.export_class(path, suffix)

    @guarded
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.presenter.on:
            self.exporter.offer_figure(self.childAt(event.pos()), event.globalPos())

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        held = event.mimeData()
        is_text = held.hasText() and not held.hasUrls()
        event.setAccepted(is_text or any(url.isLocalFile() for url in held.urls()))

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        if paths := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            event.acceptProposedAction()
            if not self.teaching.add_to_class(paths):
                self.files.open(paths[0])
        if event.mimeData().hasText() and not event.mimeData().hasUrls():
            event.acceptProposedAction()
            self.files.paste(event.mimeData().text())

    def close_soon(self) -> None:
        """Safe to call from a signal handler, in the middle of anything."""
        QTimer.singleShot(0, self, self._close_all)

    def _close_all(self) -> None:
        self._must_close = True
        QApplication.closeAllWindows()
        QApplication.exit()

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        """Nothing is asked, as long as the unsaved edits can be kept for the next start."""
        self.body.setFocus()  # ends any typing
        is_kept = self.unsaved.keep()
        self.teaching.upkeep.close()
        if self.presenter.on:
            self.toggle_present()
        if not (is_kept or self._must_close):
            event.ignore()
            self.unsaved.warn_of_loss(self.close_soon)
            return
        self.session.call_on_action(lambda: None)
        self._timer.stop()
        self.files.watch.stop()
        self.own_code.watch.stop()
        self.session.background.close()
        geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.preferences.change(geometry=geometry, panel_width=self.side.width())
        if self._exporter:
            self._exporter.close()
