"""Dragging, typing and zeroing weights in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from explorer.files.experiments import save_experiment
from explorer.files.presets import presets
from explorer.lessons.homework import originals
from tests.lessons.puzzle_solutions import SOLUTIONS
from tests.widgets.driver import middle
from tests.widgets.legibility import faults
from tests.widgets.lesson_walk import SIZES, assert_described, walk


def page(app):
    return app.view.pages["maths"].weights


def cell(app, row, column):
    return middle(page(app).editor.grid.layouts()[0].cell(row, column))


def shown(app):
    app.settle()
    return page(app).editor.table.picture.values


def test_a_weight_is_dragged_typed_and_zeroed_and_each_is_one_undo(launch):
    app = launch()
    app.show("inside")
    app.click("Maths")
    app.settle()
    app.click("Weights")
    editor, trained = page(app).editor, shown(app).copy()
    map_before, at = page(app).computed.pictures[0].values, cell(app, 1, 2)

    app.drag(editor.grid, at, at - QPoint(0, 30), at - QPoint(0, 60))
    dragged = shown(app).copy()
    assert np.argwhere(dragged != trained).tolist() == [[1, 2]]
    assert abs(dragged[1, 2] - trained[1, 2] - 3) < 0.001
    assert not np.allclose(page(app).computed.pictures[0].values, map_before)
    assert "before your changes" in app.text()

    QTest.keyClick(editor.grid, Qt.Key.Key_Down)
    QTest.keyClick(editor.grid, "2")
    QTest.keyClicks(editor.field, ",5")
    QTest.keyClick(editor.field, Qt.Key.Key_Return)
    assert shown(app)[2, 2] == 2.5
    assert app.session.view == "inside"

    for text, complaint in (("two", "is not a number"), ("nan", "between"), ("1e9", "between")):
        app.type(editor.field, text)
        assert complaint in app.text()
        assert shown(app)[2, 2] == 2.5

    app.click("Zero the row")
    assert not shown(app)[2].any()
    app.key("Ctrl+Z")
    app.key("Ctrl+Z")
    assert (shown(app) == dragged).all()
    app.key("Ctrl+Z")
    assert (shown(app) == trained).all()
    assert len(app.session.experiment.models) == 2


def test_the_first_puzzle_is_solved_with_the_mouse_and_then_raced(launch):
    app = launch("puzzle-previous")
    app.click("Get to work")
    app.settle()
    for position in range(1, 6):
        assert not app.window.main_area.heading.solved.isVisible()
        at = cell(app, 4 + position, 3 + position)
        app.drag(page(app).editor.grid, at, at - QPoint(0, 80))
        app.settle()
    assert "Held-out accuracy: 100%" in app.text()
    app.click("Solved")
    app.session.race.set_pace("full")
    app.settle()
    assert "Yours gets 100%" in app.screen.accessibleDescription()

    app.window.files.open(presets()["puzzle-previous"])
    app.settle()
    assert not app.session.document.unsaved
    app.click("Go on from there")
    app.click("Get to work")
    app.settle()
    assert "Held-out accuracy: 100%" in app.text()


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_puzzles_screens_are_legible(launch, tmp_path, name):
    brief = originals()[name].but(training={"steps": 10, "seeds": 1})
    save_experiment(brief, tmp_path / "puzzle.toml")
    app = launch(tmp_path / "puzzle.toml")
    app.key("F5")
    screens = [screen for screen in walk(app) if app.window.player.on_screen]
    assert len(screens) == 3
    assert all(shown.picture.chips for shown in screens[-1].illustrations), "the head that answers"
    for screen in screens:
        assert [fault for size in SIZES for fault in faults(screen, size)] == [], screen.title
        assert not any(each.waiting for each in screen.illustrations)
        assert_described(screen)
