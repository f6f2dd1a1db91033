import builtins
import gc

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from explorer.engine.engine import Engine
from explorer.engine.race import race
from explorer.engine.store import Store
from explorer.files.experiments import parse_experiment
from tests.widgets.driver import NO, SMALL, Driver
from widgets.app import open_window
from widgets.kit import editor


@pytest.fixture(scope="package")
def workers():
    """Real workers, shared because loading torch takes longer than most tests."""
    with Engine(2) as engine:
        yield engine


@pytest.fixture(scope="package")
def small_runs():
    """The runs of SMALL, which most tests open and few need to see trained."""
    return [raced.history for raced in race(parse_experiment(SMALL), workers=1, snapshots=True)]


@pytest.fixture(autouse=True)
def edited(monkeypatch):
    """What was handed to the user's editor. No test's plug-in may have run in this process."""
    paths = []
    for name in ("open_in_editor", "show_in_system"):
        monkeypatch.setattr(editor, name, lambda path: paths.append(path) or True)
    yield paths
    assert not hasattr(builtins, "a_plugin_ran")


@pytest.fixture
def launch(qtbot, workers, small_runs, tmp_path, monkeypatch):
    """Opens the real window on a lesson's name, a path, or TOML text.

    `runs` are in memory, as if their experiment had been open before. Unless they are given, a text
    that begins with SMALL finds its own there, at full pace. All else is trained.
    """
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "hôme dir"))
    monkeypatch.chdir(tmp_path)
    drivers, answers = [], []

    def answer(parent=None, title="", suggestion="", *rest):
        """An answer may be a function of the name that the dialog suggests."""
        given = answers.pop(0) if answers else ""
        return str(given(suggestion) if callable(given) else given), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", answer)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", answer)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *a: ([answer()[0]], ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *a: answer()[0])

    monkeypatch.setattr(QMessageBox, "exec", lambda box: answers.pop(0) if answers else NO)

    def close_all():
        while drivers:
            window = drivers.pop().window
            window.close()
            window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def start(source=SMALL, engine=workers, *, pace="full", runs=None):
        close_all()
        engine.want([])
        engine.ask([])
        engine.store = Store()
        if isinstance(source, str) and "\n" in source:
            if runs is None and source.startswith(SMALL) and pace == "full":
                runs = small_runs
            (tmp_path / "experiment.toml").write_text(source, encoding="utf-8")
            source = tmp_path / "experiment.toml"
        engine.adopt(history.copy() for history in runs or ())
        window = open_window(source and str(source), engine)
        window.resize(1280, 720)
        if pace:
            window.session.race.set_pace(pace)
        window.start()
        drivers.append(Driver(window, qtbot, answers))
        drivers[-1].wait(lambda: window.session.frame is not None and window.isActiveWindow())
        drivers[-1].shown()
        return drivers[-1]

    yield start
    close_all()
    gc.collect()
    leaked = [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
    assert not leaked
