"""Using the window as a person does: by its visible controls, the mouse and the keys."""

import os
import time
from functools import partial

from PySide6 import __version_info__
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QHoverEvent, QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
)

from explorer.spec.views import VIEWS
from widgets.charts.canvas import Canvas
from widgets.charts.drawn import Drawn
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import Dropdown
from widgets.views.inside.lines import Lines
from widgets.views.lessons.screen_view import ScreenView
from widgets.views.lessons.text_field import TextField
from widgets.views.network.canvas import NetworkCanvas
from widgets.views.panel.form import SettingRow

PATIENCE = float(os.environ.get("TEST_PATIENCE", "120"))
LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier
YES, NO = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
SMALL = """
title = "Small"
[task]
kind = "lookup"
pairs = 3
[training]
steps = 40
seeds = 2
[[models]]
name = "Dense"
width = 8
layers = [{ kind = "dense", hidden = 8 }]
[[models]]
name = "Attention"
width = 16
layers = [{ kind = "attention" }, { kind = "mlp", hidden = 16 }]
"""


def middle(box):
    return QPoint(*map(round, box.centre))


def enter(suggestion):
    """The answer to a file dialog of somebody who only presses Enter."""
    return suggestion


class Driver:
    def __init__(self, window, qtbot, dialog_answers):
        self.window, self.session, self.qtbot = window, window.session, qtbot
        self.dialog_answers = dialog_answers

    @property
    def frame(self):
        return self.session.frame

    @property
    def view(self):
        return self.window.main_area.view

    @property
    def screen(self):
        return self.window.main_area.lesson_screen

    @property
    def panel(self):
        return self.window.side.setup

    def wait(self, condition, seconds=PATIENCE):
        """The limit only keeps a broken test from hanging."""
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"the window never got there: {self.state()}"
            QTest.qWait(5)
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def state(self):
        session, playback = self.session, self.session.playback
        runs = [
            (sorted(h.snapshots)[-3:], session.engine.progress(h.spec)) for h in session.histories
        ]
        return (
            playback.position,
            playback.aim,
            playback.playing,
            session.frame_is_pending,
            session.engine.busy,
            runs,
        )

    def shown(self):
        """Wait until the last action is on screen."""
        self.wait(lambda: not self.session.frame_is_pending)
        for _ in range(3):  # nested layouts take a round each
            QApplication.processEvents()

    def settle(self, seconds=PATIENCE):
        self.wait(lambda: self.session.settled, seconds)
        QTest.qWait(1)

    def key(self, keys):
        QTest.keySequence(self.window, QKeySequence(keys))
        self.shown()

    def show(self, view):
        """By its key."""
        self.key(str(list(VIEWS).index(view) + 1))

    def button(self, name, within=None):
        found = [
            button
            for button in (within or self.window).findChildren(QAbstractButton)
            if button.isVisible() and button.accessibleName().strip().startswith(name)
        ]
        assert found, f"no button {name!r} is on show"
        return found[0]

    def click(self, target, within=None, at=None):
        widget = self.button(target, within) if isinstance(target, str) else target
        assert widget.isVisible()
        QTest.mouseClick(widget, LEFT, NO_KEYS, at or widget.rect().center())
        self.shown()

    def click_text(self, words):
        """On a lesson's screen."""
        text = next(each for each in self.screen.drawing.texts if each.text == words)
        self.click(self.screen, at=(QPointF(*text.box.centre) * self.screen.scale).toPoint())

    def choose(self, target, *path, within=None):
        """Pick an entry of a button's menu, by the start of its text."""
        button = self.button(target, within) if isinstance(target, str) else target
        self._pick(button.menu(), path)

    def menu(self, title, *path):
        """The same in the menu bar."""
        bar = self.window.menuBar()
        assert bar.isVisible()
        self._pick(next(a.menu() for a in bar.actions() if a.iconText() == title), path)

    def _pick(self, menu, path):
        menu.aboutToShow.emit()
        for text in path:
            action = next(a for a in menu.actions() if a.text().startswith(text))
            assert action.isEnabled()
            menu = action.menu()
        action.trigger()
        self.shown()

    def type(self, field, text):
        assert field.isVisible()
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
        if isinstance(field, QLineEdit):
            QTest.keyClick(field, Qt.Key.Key_Return)
        self.window.body.setFocus()
        self.shown()

    def field(self, name):
        fields = (each for each in self.window.findChildren(TextField) if each.isVisible())
        return next(each for each in fields if each.accessibleName().startswith(name))

    def crash(self):
        """Stop the window as a kill would, without the chance to store anything."""
        self.window.unsaved.keep = self.window.unsaved.drafts.keep = lambda: True
        self.window.close()

    def row(self, *where):
        rows = (row for row in self.window.findChildren(SettingRow) if row.isVisible())
        return next(row for row in rows if row.where == where)

    def set(self, *where_and_value):
        *where, value = where_and_value
        control = self.row(*where).control
        if isinstance(control, Dropdown):
            self.choose(control, value)
        elif isinstance(control, QLineEdit):
            self.type(control, str(value))
        elif control.isChecked() != value:
            self.click(control)

    def open_model(self, index):
        row = self.panel.models.rows[index]
        if not row.editor:
            self.click(row.title)
        return row.editor

    def move(self, widget, at, buttons=Qt.MouseButton.NoButton):
        at = QPointF(at)
        kind, none = QEvent.Type.MouseMove, Qt.MouseButton.NoButton
        QApplication.sendEvent(
            widget, QMouseEvent(kind, at, widget.mapToGlobal(at), none, buttons, NO_KEYS)
        )

    def reach_for_controls(self):
        """In Present: point at the strip at the top."""
        self.move(self.screen, QPoint(300, 300))
        at = QPointF(5, 5)
        hover = QHoverEvent(QEvent.Type.HoverMove, at, at, at)
        QApplication.sendEvent(self.window.shy.strip, hover)
        self.shown()

    def drag(self, widget, *points, between=lambda: None):
        QTest.mousePress(widget, LEFT, NO_KEYS, points[0])
        for point in points[1:]:
            self.move(widget, point, LEFT)
            between()
        QTest.mouseRelease(widget, LEFT, NO_KEYS, points[-1])
        self.shown()

    def rewind(self, step):
        timeline = self.window.toolbar.timeline
        x = 7 + round((timeline.width() - 14) * step / timeline.maximum())
        self.drag(timeline, QPoint(x, 5))
        self.settle()

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        copy = Qt.DropAction.CopyAction
        at = QPointF(600, 20) if __version_info__ >= (6, 12) else QPoint(600, 20)
        QApplication.sendEvent(self.window, QDragEnterEvent(at, copy, data, LEFT, NO_KEYS))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(600, 20), copy, data, LEFT, NO_KEYS))
        self.shown()

    def sheet(self):
        """The import sheet, once its file has been read."""
        self.wait(lambda: not self.session.importer.busy)
        self.window.tick()
        self.shown()
        return self.window.files.sheet

    def visible(self, kind, within=None):
        return [each for each in (within or self.window).findChildren(kind) if each.isVisible()]

    def text(self, within=None):
        """The labels, and what maps and charts paint while they have nothing else to show."""
        visible = partial(self.visible, within=within)
        texts = [label.text() for label in visible(QLabel)]
        texts += [
            each.toPlainText() or each.placeholderText()
            for each in visible(QPlainTextEdit)
            if each.isReadOnly()
        ]
        texts += [each.message for each in visible(HeatMap) if not each.pictures]
        texts += [each.message for each in visible(Lines) if not each.picture]
        texts += [c.diagram.waiting if c.diagram else c.message for c in visible(NetworkCanvas)]
        texts += [each.plot.note for each in visible(Canvas) if not each.placed.strokes]
        texts += [text.text for each in visible(Drawn) for text in each.drawing.texts]
        screens = [within] if within is self.screen else visible(ScreenView)
        texts += [text.text for each in screens for text in each.drawing.texts]
        return "\n".join(texts)

    def numbers(self):
        """Every measurement at a stop, without the times."""
        return {
            (track.entrant.model.name, history.spec.seed, step): {
                name: value for name, value in values.items() if name != "seconds"
            }
            for track in self.session.playback.tracks
            for history in track.histories
            for step, values in history.measurements.items()
            if step % 5 == 0
        }
