"""Input that takes long to read. The reading is held back, and the window used meanwhile."""

import ast
import gc
import sys
import threading

import pytest
from PySide6.QtWidgets import QApplication

from explorer.files.sources import open_source
from explorer.session import background, importer, read_ahead
from explorer.sweeps import sweep
from tests.widgets.driver import PATIENCE, SMALL


@pytest.fixture
def hold(monkeypatch):
    """Makes a function wait, on any thread but the window's, until the returned event is set."""
    gate = threading.Event()

    def hold(module, name):
        real = getattr(module, name)

        def held(*arguments):
            assert threading.current_thread() is not threading.main_thread()
            gate.wait(PATIENCE)
            return real(*arguments)

        monkeypatch.setattr(background, "PATIENCE", 0)
        monkeypatch.setattr(module, name, held)
        return gate

    yield hold
    gate.set()


def test_the_race_stays_until_the_changed_task_is_ready(launch, hold):
    app = launch()
    usual = gc.isenabled(), sys.getswitchinterval()
    gate = hold(read_ahead, "problems")
    app.set("task", "pairs", 4)
    app.set("task", "pairs", 5)
    app.wait(lambda: "Preparing the task…" in app.text())
    assert (app.frame.task.spec.pairs, app.row("task", "pairs").control.text()) == (3, "5")
    gate.set()
    app.settle()
    assert (app.frame.task.spec.pairs, app.frame.step) == (5, 40)
    assert not app.window.wait_sheet.isVisible()
    assert (gc.isenabled(), sys.getswitchinterval()) == usual
    app.key("Ctrl+Z")
    app.settle()
    assert app.frame.task.spec.pairs == 4


def test_a_task_that_is_undone_while_it_is_made_never_arrives(launch, hold):
    app = launch()
    before, gate = app.session.experiment, hold(read_ahead, "problems")
    app.set("task", "pairs", 4)
    app.key("Ctrl+Z")
    gate.set()
    app.settle()
    assert (app.frame.experiment, app.session.document.unsaved) == (before, False)


def test_saving_meanwhile_stores_the_changed_task(launch, hold, tmp_path):
    app = launch()
    hold(read_ahead, "problems")
    app.set("task", "pairs", 4)
    app.key("Ctrl+S")
    assert open_source(tmp_path / "experiment.toml").experiment.task.pairs == 4


def test_the_file_that_was_chosen_last_is_the_one_that_opens(launch, hold, tmp_path):
    app = launch()
    app.choose("Pace", "full")  # which then holds for what is opened
    gate = hold(read_ahead, "source")
    for title in ("First", "Second"):
        (tmp_path / f"{title}.toml").write_text(SMALL.replace("Small", title), encoding="utf-8")
        app.drop(tmp_path / f"{title}.toml")
    app.wait(lambda: "Opening Second.toml…" in app.text())
    assert app.frame.experiment.title == "Small"
    gate.set()
    app.settle()
    assert app.frame.experiment.title == "Second"
    app.key("Ctrl+Z")
    assert app.frame.experiment.title == "Small"


def test_a_file_is_read_beside_the_window_and_cannot_be_started_before(launch, hold, tmp_path):
    app = launch()
    gate = hold(importer, "offer_for")
    (tmp_path / "rows.csv").write_text("input,target\nab,x\n", encoding="utf-8")
    app.drop(tmp_path / "rows.csv")
    app.wait(lambda: "Reading…" in app.text())
    assert not app.button("Start the race").isEnabled()
    gate.set()
    app.wait(lambda: "at least two different inputs" in app.text(app.window.files.sheet))
    assert app.frame.task.spec.kind == "lookup"


def test_a_sweep_can_be_stopped_while_it_is_planned_and_run_afterwards(launch, hold):
    app = launch(SMALL.replace("steps = 40", "steps = 5"))
    app.show("sweep")
    view = app.view
    view.fields[0].choose("task.pairs")
    view.fields[0].values.setText("2, 3")
    gate = hold(sweep, "_cell")
    app.click("Run", view)
    app.wait(lambda: "Checking each cell" in app.text())
    app.click("Stop", view)
    gate.set()
    app.settle()
    assert (view.sweep, app.window.wait_sheet.isVisible()) == (None, False)
    app.click("Run", view)
    app.wait(lambda: view.sweep and view.sweep.finished)
    assert view.sweep.done == 8


def test_code_folds_a_large_table_and_copies_all_of_it(launch, tmp_path):
    rows = "".join(f"{n:020b},{n % 3}\n" for n in range(3000))
    (tmp_path / "rows.csv").write_text(f"input,target\n{rows}", encoding="utf-8")
    app = launch("""
        task = { kind = "table", file = "rows.csv" }
        training = { steps = 0, seeds = 1 }
        models = [{ width = 8, layers = [{ kind = "attention" }] }]
    """)
    app.show("code")
    app.wait(lambda: "more lines. Copy" in app.text())
    app.click("Copy")
    shown, whole = app.view.code.toPlainText().splitlines(), QApplication.clipboard().text()
    hidden = set(whole.splitlines()) - set(shown)
    assert len(hidden) > 100
    assert not any(character.isalpha() for line in hidden for character in line)
    (table,) = (node for node in ast.parse(whole).body if getattr(node, "name", "") == "Table")
    values = {node.targets[0].id: node.value for node in table.body if isinstance(node, ast.Assign)}
    assert ast.literal_eval(values["answers"]) == app.frame.task.answers
    assert ast.literal_eval(values["_padded"].args[0]) == app.frame.task.every_input().tolist()
