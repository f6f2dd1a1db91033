"""The marking page. The rules behind it are tested in tests/lessons/test_marking.py."""

import time
from contextlib import nullcontext

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer.files.experiments import save_experiment
from tests.lessons.samples import SOLVING, hand_in, look_back, zipped
from tests.widgets.driver import enter

ANSWER = "<b>A wider</b> kernel."


@pytest.fixture
def handed_in(tmp_path):
    save_experiment(look_back(), tmp_path / "set.toml")
    members = {
        "group 10/a.toml": hand_in("<i>Ada</i>", SOLVING | {"lesson.answer": ANSWER}),
        "group 2/b.toml": hand_in("Bo", {}),
        "group 3/c.toml": "[task",
    }
    (path := tmp_path / "week 3.zip").write_bytes(zipped(members))
    return path


def cells(app):
    model = app.window.marking.desk.page.table.model()
    return [[model.index(row, x).data() for x in range(4)] for row in range(model.rowCount())]


def press(app, *key):
    QTest.keyClick(app.window.focusWidget(), *key)
    app.window.tick()
    app.shown()


def test_a_dropped_zip_is_marked_and_any_hand_in_opens_and_leads_back(launch, handed_in, tmp_path):
    app, before = launch(), handed_in.read_bytes()
    app.drop(handed_in)
    assert "2 hand-ins wait for the original of “look-back”" in app.text()
    app.dialog_answers.append(tmp_path / "set.toml")
    app.click("Choose the original")
    app.wait(lambda: "1 of 3 solved. 1 not graded." in app.text())
    assert f"Original of “look-back”: {(tmp_path / 'set.toml').as_posix()}" in app.text()
    assert cells(app) == [
        ["Bo", "group 2/b.toml", "not solved", "0 of 1"],
        ["", "group 3/c.toml", "not graded", ""],
        ["<i>Ada</i>", "group 10/a.toml", "solved", "1 of 1"],
    ]
    press(app, Qt.Key.Key_Right)
    press(app, Qt.Key.Key_PageDown)
    assert [row[2] for row in cells(app)] == ["not graded", "not solved", "solved"]
    assert ANSWER in app.text()
    table = cells(app)

    press(app, Qt.Key.Key_Return)
    assert app.session.experiment.models[0].layers[0].kernel == 2
    assert "<i>Ada</i>  ·  group 10/a.toml  ·  solved" in app.text()
    app.click("Previous hand-in")
    assert app.session.experiment.lesson.student == "Bo"
    app.dialog_answers.append(enter)
    app.key("Ctrl+S")
    assert (handed_in.read_bytes(), app.dialog_answers) == (before, [])
    app.key("Esc")  # the notice
    app.key("Esc")
    assert (cells(app), "DOES NOT HOLD" in app.text()) == (table, True)

    app.dialog_answers.append(enter)
    press(app, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    (sheet := tmp_path / "week 3-marks.csv").write_bytes(sheet.read_bytes() + b"Late,x\r\n")
    app.dialog_answers.append(sheet)
    app.click("Save marks")
    assert b"Late" in sheet.read_bytes()
    app.click("Replace it")
    assert b"Late" not in sheet.read_bytes()

    press(app, Qt.Key.Key_Return)
    app.key("F5")
    app.drop(handed_in)
    app.key("Ctrl+M")
    assert not any(word in app.text() for word in ("Marking", "Bo ", "not solved"))


def test_the_menu_and_the_command_line_lead_to_marking(launch, handed_in, tmp_path):
    (tmp_path / "late").mkdir()
    (tmp_path / "late" / "c.toml").write_text("[task")
    app = launch("late")
    assert cells(app) == [["", "c.toml", "not graded", ""]]
    app.key("Esc")
    assert "Marking" not in app.text()
    app.menu("Lesson", "Mark homework")
    app.dialog_answers.append(handed_in)
    app.click("Zip")
    assert len(cells(app)) == 3


def test_marking_waits_for_stop_and_for_a_class(launch, handed_in, tmp_path, monkeypatch):
    def grade_for_ever(engine, row, seconds, show, everything):
        while True:
            show(0, 1)
            time.sleep(0.005)

    app = launch(tmp_path / "set.toml")
    monkeypatch.setattr("explorer.session.background.PATIENCE", 0)
    monkeypatch.setattr("explorer.session.marking.Engine", lambda *_, **__: nullcontext())
    monkeypatch.setattr("explorer.session.marking.grade", grade_for_ever)
    app.drop(handed_in)
    app.wait(lambda: "Grading 1 of 2" in app.text())
    app.click("Stop")
    app.wait(lambda: not app.session.background.busy)
    app.click("Mark the other 2")
    app.key("F5")
    app.wait(lambda: not app.session.background.busy)
    app.key("F5")
    app.key("Ctrl+M")
    app.wait(lambda: "Grading 1 of 2" in app.text())
