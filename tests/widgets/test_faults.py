import os
import random
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PySide6.QtCore import QLocale, QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from explorer.files.presets import presets
from explorer.home import home
from explorer.spec.run import entrants
from tests.widgets.driver import SMALL
from widgets.shell.faults import FaultReporter

MAIN = Path(__file__).parents[2] / "main.py"
LONGER = SMALL.replace("steps = 40", "steps = 150")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_that_kills_every_worker_is_stopped_and_explained(launch):
    """The test plays the system's part, and kills whichever worker takes the run up."""
    app = launch(LONGER.replace("seeds = 2", "seeds = 1"))
    app.settle()
    engine = app.session.engine
    app.open_model(1)
    app.set("models", 1, "width", 1024)
    key = app.frame.models[1].history.spec.key

    def kill():
        if placement := engine.schedule.placements.get(key):
            worker = placement.worker
            careful = worker.process.process.args[-1] == "1"
            if not careful or worker.working_on == key:
                worker.process.process.kill()
        return "stopped its worker every time" in app.text(app.view.cards[1])

    app.wait(kill, 300)
    app.settle()
    assert app.frame.models[0].value("accuracy") is not None


def test_an_absent_device_gets_a_clear_message(launch):
    absent = "cuda" if sys.platform == "darwin" else "mps"
    app = launch(SMALL.replace("seeds = 2", f'seeds = 2\ndevice = "{absent}"'))
    app.settle()
    assert absent in app.window.notice.text.text()
    assert "cpu" in app.window.notice.text.text()


def test_wild_use_never_shows_a_stale_result_or_grows_a_queue(launch, monkeypatch):
    app = launch()
    stage, engine, draw = app.window.main_area, app.session.engine, app.window.main_area.show_frame
    checked = []

    def watch(frame):
        assert frame.experiment is app.session.experiment
        keys = {spec.key for entrant in entrants(frame.experiment) for spec in entrant.runs}
        draw(frame)
        assert {runs.history.spec.key for runs in frame.all_models} <= keys
        for card in app.view.cards if stage.name == "race" and app.view.isVisible() else ():
            for picture in card.map.pictures:
                empty = np.isposinf(picture.values if picture.wrapped else picture.values[0])
                assert (~empty).sum() == len(frame.example)
        assert all(
            worker.process.backlog < 100 and len(worker.probes) <= 4
            for worker in engine.pool.workers
        )
        checked.append(frame)

    monkeypatch.setattr(stage, "show_frame", watch)
    chance, slider = random.Random(0), app.row("task", "pairs").slider
    points = [QPoint(chance.randrange(slider.width()), 5) for _ in range(100)]
    app.drag(slider, *points, between=lambda: QTest.qWait(10))
    app.settle()
    app.click("Another")
    app.session.examples.show_next()
    app.window.tick()  # its probes are now in flight
    app.choose(app.panel.models.rows[0].menu, "Remove")
    for path in list(presets().values()):
        app.window.files.open(path)
        app.window.classes.move(1)
        QTest.qWait(100)
    app.key("Ctrl+N")
    app.set("training", "steps", 10)
    app.settle()
    assert len(checked) > 20
    assert [runs.step for runs in app.frame.models] == [10]


def test_an_unexpected_error_is_a_quiet_notice_and_a_log(launch, monkeypatch, capsys):
    app = launch()
    app.set("task", "pairs", 4)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", FaultReporter(app.window.notice))
        patch.setattr(app.view, "show_frame", lambda frame: 1 / 0)
        app.click("Another")
        app.wait(app.window.notice.isVisible)
        app.click("Copy details")
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert (home() / "errors.log").read_text().count("ZeroDivisionError") == 1
    QApplication.clipboard().clear()
    app.settle()
    assert (app.frame.task.spec.pairs, app.frame.step) == (4, 40)


def test_a_locale_with_decimal_commas_changes_nothing(launch, tmp_path):
    QLocale.setDefault(QLocale("de_DE"))
    try:
        app = launch()
        app.set("training", "learning_rate", "0,02")
        app.key("Ctrl+S")
    finally:
        QLocale.setDefault(QLocale.system())
    assert "learning_rate = 0.02\n" in (tmp_path / "experiment.toml").read_text()


@posix
def test_two_copies_run_at_once_and_no_ending_leaves_a_worker(tmp_path):
    environment = os.environ | {"ATTENTION_EXPLORER_HOME": str(tmp_path)}
    endings = {signal.SIGINT: 130, signal.SIGTERM: 143, signal.SIGKILL: -9}
    copies = {}
    for ending in endings:
        path = tmp_path / f"é {ending.name}.toml"
        path.write_text(SMALL.replace("steps = 40", "steps = 100000"))
        command = [sys.executable, MAIN, path, "--workers", "1"]
        copies[ending] = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE)
    try:
        for ending, copy in copies.items():
            (worker,) = until(psutil.Process(copy.pid).children)
            until(lambda worker=worker: worker.memory_info().rss > 200e6)
            until((tmp_path / "preferences.json").exists)
            copy.send_signal(ending)
            said = copy.communicate(timeout=120)[1]
            assert (copy.returncode, b"Traceback" in said) == (endings[ending], False)
            until(lambda worker=worker: gone(worker))
    finally:
        for copy in copies.values():
            copy.kill()


@posix
@pytest.mark.parametrize("module", ["shibokensupport", "widgets.app", "uharfbuzz"])
def test_an_interrupt_while_the_window_loads_ends_it_quietly(module):
    script = (
        "import main, signal, sys\n"
        "def interrupt(event, arguments):\n"
        f"    if event == 'import' and arguments[0] == {module!r}:\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(interrupt)\n"
        "main.main()\n"
    )
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=MAIN.parent, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)


def test_closing_the_window_leaves_no_worker():
    script = (
        "import main, psutil, sys, widgets.shell.window as w\n"
        "def tick(self, tick=w.Window.tick):\n"
        "    tick(self)\n"
        "    if self.session.frame and self.session.frame.step:\n"
        "        print(*self.session.engine.pids)\n"
        "        self.close()\n"
        "w.Window.tick = tick\n"
        "main.main()\n"
    )
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=MAIN.parent, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)
    pids = [int(pid) for pid in done.stdout.split()]
    assert pids
    assert not any(map(psutil.pid_exists, pids))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_window_says_what_works_instead():
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run([sys.executable, MAIN], env=bare, capture_output=True, text=True)
    assert done.returncode == 2
    assert "no display" in done.stderr
    assert "train" in done.stderr


def test_an_error_while_painting_does_not_end_the_app(launch, monkeypatch):
    app = launch()
    app.settle()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", FaultReporter(app.window.notice))
        patch.setattr("widgets.charts.heat_map.draw_values", lambda *arguments: [][1])
        app.click("Another")
        app.wait(lambda: "your work is safe" in app.text())
    app.window.grab()


def test_every_callback_from_qt_is_guarded():
    for path in (MAIN.parent / "widgets").rglob("*.py"):
        callbacks = re.findall(r"(.*)\n    def (\w*[eE]vent(?:Filter)?)\(", path.read_text("utf-8"))
        assert [name for above, name in callbacks if above != "    @guarded"] == [], path
