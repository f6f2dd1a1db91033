"""What differs from one laptop to the next: screens, clocks, fonts and keyboards."""

import subprocess
import sys
import time

import psutil
import pytest
from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QKeySequence, QScreen
from PySide6.QtWidgets import QAbstractButton

from explorer.home import home
from tests.widgets.driver import PATIENCE, SMALL
from widgets.app import open_window
from widgets.kit import keys


@pytest.mark.parametrize("size", [(1093, 566), (1366, 728), (1600, 860), (1920, 1040)])
def test_the_first_window_leaves_room_for_its_frame(launch, workers, monkeypatch, size):
    room = QRect(0, 25, *size)
    monkeypatch.setattr(QScreen, "availableGeometry", lambda screen: room)
    monkeypatch.setattr(QScreen, "availableSize", lambda screen: room.size())
    window = open_window(None, workers)
    framed = QRect(window.pos(), window.size() + QSize(16, 39))  # as on Windows 11
    window.close()
    window.deleteLater()
    assert room.contains(framed)
    assert framed.width() >= min(1600, room.width())


def test_log_axes_and_the_pace_are_remembered(launch):
    app = launch(pace=None)
    app.choose(app.window.toolbar.pace, "full speed")
    app.settle()
    app.click(app.view.charts[0].log_y)
    app.click(app.view.charts[1].log_x)
    app.show("gradients")
    app.click("Norms and diagnoses")
    app.click(app.view.norms.by_layer.log_y)
    app.session.select(model="Dense")
    app.settle()
    assert not app.view.norms.by_layer.canvas.plot.log_y

    app = launch(pace=None)
    app.settle()
    assert app.session.playback.pace == "full"
    axes = [(chart.canvas.plot.log_x, chart.canvas.plot.log_y) for chart in app.view.charts]
    assert axes == [(True, True), (True, False), (True, False)]
    app.show("gradients")
    app.click("Norms and diagnoses")
    assert (
        app.view.norms.by_layer.canvas.plot.log_y,
        app.view.norms.by_distance.canvas.plot.log_y,
    ) == (
        False,
        True,
    )


def test_a_scenes_pace_is_not_taken_for_the_users(launch):
    app = launch(SMALL + '[[lesson.scenes]]\ntitle = "A"\npace = "slow"\n', pace=None)
    assert app.session.playback.pace == "slow"
    app.key("Ctrl+N")
    assert app.session.playback.pace == launch(pace=None).session.playback.pace == "watch"


def test_frames_within_one_tick_of_the_clock_divide_nothing_by_zero(launch, monkeypatch):
    app = launch(pace="watch")
    with monkeypatch.context() as patch:
        now = time.perf_counter()
        stopped = type("Clock", (), {"perf_counter": lambda: now})
        patch.setattr("explorer.drawing.glide.time", stopped)
        app.wait(lambda: app.frame.step >= 15)
    assert all(chart.canvas.glide.tip is not None for chart in app.view.charts)


def test_a_draft_keeps_its_name_when_the_clock_is_set(launch, monkeypatch):
    app, started = launch(), psutil.Process().create_time()
    app.set("task", "pairs", 5)
    app.window.unsaved.keep()
    before = list(home().glob("drafts/*"))
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: started + 3600)
    assert app.window.unsaved.drafts.waiting() == []  # its own is not offered to it
    app.set("task", "pairs", 6)
    app.window.unsaved.keep()
    assert list(home().glob("drafts/*")) == before != []


def test_a_file_that_the_finder_hands_over_is_opened(tmp_path):
    """In a process of its own, since the tests' application is not the app's."""
    (tmp_path / "mine.toml").write_text(SMALL, encoding="utf-8")
    script = """if True:
        import sys, main, widgets.app as app
        from PySide6.QtCore import QTimer
        from PySide6.QtGui import QFileOpenEvent
        path = sys.argv.pop()
        def hand_over(window):
            window.start()
            window.files.opened.connect(lambda: print(window.session.experiment.title))
            window.files.opened.connect(window.close_soon)
            QTimer.singleShot(0, lambda: app.application().event(QFileOpenEvent(path)))
        app.finish_starting = hand_over
        main.main()
    """
    command = [sys.executable, "-c", script, str(tmp_path / "mine.toml")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)
    assert done.stdout.split() == ["Small"]


def test_on_a_mac_no_tip_and_no_help_says_ctrl(launch, monkeypatch):
    class MacKeys(QKeySequence):
        def toString(self, format):
            text = super().toString(format)
            is_native = format == self.SequenceFormat.NativeText
            return text.replace("Ctrl+", "⌘").replace("Shift+", "⇧") if is_native else text

    monkeypatch.setattr(keys, "QKeySequence", MacKeys)
    app = launch()
    app.key("F1")
    tips = " ".join(each.toolTip() for each in app.window.findChildren(QAbstractButton))
    assert "Undo (⌘Z)" in tips
    assert "(⌘: both axes)" in app.text()
    assert "Ctrl" not in tips + app.text()
