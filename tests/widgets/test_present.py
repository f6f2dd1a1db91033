"""What a scene does, and how a class is led through the scenes."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QToolTip

from explorer.analysis.questions import MeasureHeads
from explorer.drawing.marks import Cells
from explorer.files.opening import load_experiment
from explorer.files.presets import presets
from explorer.lessons.validate import lesson_problems
from explorer.spec.scene import Heads
from tests.widgets.driver import SMALL, middle

LESSON = (
    SMALL
    + """
[lesson]
takeaway = "Small networks guess."
prediction = { question = "Who learns?", options = ["Dense", "Nobody"], answer = 1, after = 1 }
figures = { dense = { model = "Dense" } }
claims = [{ text = "Dense gets {dense}.", figure = "dense", at_most = 0.6 }]
tries = [{ text = "One pair only", set = { "task.pairs" = 1, "training.learning_rate" = 0.05 } }]
[[lesson.scenes]]
title = "Begin"
text = "A *token* meets the softmax, 2 * 3 * 4 times."
show = "example"
example = "a=1 b=2 c=3 b?"
step = 0
[[lesson.scenes]]
title = "Race"
show = "chart"
pace = "full"
knobs = ["task.pairs"]
claims = [0]
[[lesson.scenes]]
title = "Heat"
show = [{ kind = "attention", temperature = {}, note = "{row}: {cell} on {column}" }, "attention"]
head = 1
token = 3
temperature = { "layers.0" = 1000 }
[[lesson.scenes]]
title = "Softmax"
show = "maths"
stage = "softmax"
example = "c=5 b=2 a=1"
"""
)
SHIFT = """
task = { kind = "shift", distance = 1, length = 8 }
training = { steps = 100, seeds = 1, learning_rate = 0.02 }
[[models]]
name = "One"
position = "relative"
layers = [{ kind = "attention", heads = 4, causal = true }]
"""


def maps_on(app):
    return [mark.picture for mark in app.screen.drawing.marks if isinstance(mark, Cells)]


def go(app, *keys):
    for key in keys:
        app.key(key)
    app.settle()


@pytest.mark.parametrize(
    ("guess", "said", "unsaid"),
    [
        ("1", "Your guess was wrong\nDense\nWhat happened\nNobody", "You were right"),
        ("2", "You were right\nNobody", "What happened"),
        ("Shift", "What happened\nNobody", "You"),
    ],
)
def test_the_prediction_is_marked_beside_the_sentence_to_take_home(launch, guess, said, unsaid):
    app = launch(LESSON)
    go(app, "Right", guess, *["Right"] * 4)
    assert "Small networks guess." in app.text(app.screen)
    assert said in app.text(app.screen)
    assert unsaid not in app.text(app.screen)
    assert "Dense gets" not in app.text(app.screen)
    app.click_text("The evidence")
    assert "Dense gets" in app.text(app.screen)
    assert "needs at most 60%" in app.text(app.screen)


def test_a_prediction_is_not_marked_by_a_run_that_does_not_bear_it_out(launch):
    app = launch(LESSON.replace("at_most = 0.6", "at_least = 0.99"))
    go(app, "Right", "2", *["Right"] * 4)
    assert "did not come out as the lesson expects" in app.text()
    assert "You were right" not in app.text()
    app = launch(LESSON)
    go(app, "Right", "2", *["Right"] * 4)
    app.set("task", "pairs", 4)
    app.settle()
    assert "has changed since" in app.text()
    assert "You were right" not in app.text()


def test_a_curve_ends_in_its_name_and_its_score(launch):
    app = launch(LESSON)
    go(app, "Right", "Right")
    for runs in app.frame.models:
        assert f"{runs.model.name}\n{runs.value('accuracy'):.0%}" in app.text(app.screen)


def test_an_example_stays_until_a_scene_changes_it(launch):
    app = launch(LESSON)
    go(app, "Right", "Right")
    assert app.frame.shown.names[:4] == ["a=1", "b=2", "c=3", "b?"]
    go(app, "E")
    own = app.frame.example
    go(app, "Right")
    assert app.frame.example == own
    go(app, "Right")
    assert app.frame.shown.names[0] == "c=5"
    go(app, "Left")
    assert app.frame.example == own
    go(app, "R")
    assert app.frame.shown.names[0] == "a=1"


def test_at_a_desk_arrows_never_lead_away_from_a_field_the_gallery_or_homework(launch):
    app = launch(LESSON)
    field = app.row("task", "pairs").control
    field.setFocus()
    QTest.keyClick(field, Qt.Key.Key_Down)
    go(app, "Ctrl+L", "Right", "Esc")
    assert app.window.player.index == 0
    app = launch("challenge-lookup")
    app.key("Right")
    assert app.frame.experiment.lesson.challenge == "challenge-lookup"


def test_a_scene_sets_a_temperature_highlights_a_cell_and_goes_to_a_stage(launch):
    app = launch(LESSON)
    go(app, *["Right"] * 3)
    plain, heated = maps_on(app)
    result = app.frame.answer(app.frame.selected, app.frame.without_influence(app.frame.selected))
    assert np.array_equal(heated.values, result.weights["layers.0"][1][3:])
    assert np.allclose(heated.values, 1 / 6, atol=0.01)
    assert not np.allclose(plain.values, 1 / 6, atol=0.01)
    best = plain.values[0].argmax()
    assert (plain.row, plain.column) == (0, best)
    assert f"b?: {plain.values[0, best]:.0%} on {plain.columns[best]}" in app.text()
    go(app, "Right")
    assert not app.frame.selection.intervention
    assert "The weights are positive" in app.text()
    go(app, "F")
    assert app.view.capture() == {"page": "maths", "stage": "softmax"}
    go(app, "F")
    assert app.screen.isVisible()


def test_a_scene_silences_heads_by_the_role_that_they_are_measured_to_have(launch):
    app = launch(f"""{SHIFT}
        [[lesson.scenes]]
        title = "Cut"
        show = [{{ kind = "answers", silence = [] }}, "answers"]
        silence = [{{ role = "previous token" }}]
        role = "previous token"
        pace = "full"
    """)
    app.settle()
    runs = app.frame.selected
    app.session.keep_asking(runs.probe(MeasureHeads()), True)
    app.settle()
    heads = app.frame.answer(runs, MeasureHeads()).heads
    looking_back = {name for name, head in heads.items() if head.role == "previous token"}
    assert looking_back
    assert set(app.frame.selection.intervention.silenced) == looking_back
    best = max(heads, key=lambda name: heads[name].patterns["previous token"])
    assert app.frame.selection.head_of(runs.model) == best
    tips = [spot.tip for spot in app.screen.drawing.spots if spot.tip.startswith("Answers")]
    right = [tip[8] == tip[-2] for tip in tips]
    assert all(right[:7])
    assert not all(right[7:])


def test_capturing_records_the_stage_the_token_and_what_was_done_to_the_heads(launch, tmp_path):
    app = launch(SHIFT)
    app.show("inside")
    app.settle()
    page, runs = app.view.page(app.frame.selected), app.frame.selected
    heads = app.frame.answer(runs, MeasureHeads()).heads
    for index, head in enumerate(heads.values()):
        if head.role == "previous token":
            app.click(page.grid, at=middle(page.grid.layouts()[index].switch))
    page.temperature.setValue(10)
    app.session.select(token=5)
    app.click("Maths")
    app.settle()
    app.click("5  Softmax")
    before = app.frame.selection
    for button in ("Lesson", "Write this lesson", "+ Capture"):
        app.click(button, app.window.side)
    app.click("Heads")
    app.click("Restore")
    app.choose("Shows", "Put the present view beside it")
    app.type(app.field("A note under its second"), "Untouched")
    app.type(app.field("Prediction"), "Which?")
    app.key("Ctrl+S")

    saved = load_experiment(tmp_path / "experiment.toml")
    (scene,) = saved.lesson.scenes
    assert lesson_problems(saved) == []
    assert (scene.stage, scene.token, scene.temperature) == ("softmax", 5, {"layers.0": 10})
    assert scene.silence == (Heads(layer="layers.0", role="previous token"),)
    app = launch(tmp_path / "experiment.toml")
    go(app, "Right")
    assert app.frame.selection.intervention == before.intervention
    assert "Weights a" in app.text()
    assert "Untouched" in app.text()
    assert app.screen.content.illustrations[1].title == "One: head 1"


def test_a_word_is_defined_where_it_first_appears_and_on_hover(launch):
    app = launch(LESSON)
    said = app.text(app.screen).replace("\n", " ")
    assert "A token meets the softmax, 2 * 3 * 4 times." in said
    assert "softmax : turns scores" in said
    assert "one piece of the input" not in said
    word = next(text for text in app.screen.drawing.texts if text.text == "token")
    app.move(app.screen, QPointF(*word.box.centre) * app.screen.scale)
    assert "one piece of the input" in QToolTip.text()
    QToolTip.hideText()
    app.wait(lambda: not QToolTip.isVisible())


def test_in_present_the_controls_wait_for_the_mouse_and_one_key_gives_the_full_view(launch):
    app = launch(LESSON)
    go(app, "Ctrl+Return", "Down", "Down")
    assert app.visible(QAbstractButton) == []
    assert app.screen.size() == app.window.size()
    app.move(app.screen, QPoint(300, 300))
    strip = app.window.shy.strip
    assert (app.screen.size(), app.visible(QAbstractButton)) == (app.window.size(), [])
    first_words = min(text.box.top for text in app.screen.drawing.texts) * app.screen.scale
    assert strip.isVisible()
    assert strip.geometry().bottom() < first_words
    app.reach_for_controls()
    assert app.window.toolbar.geometry().bottom() < app.screen.mapTo(app.window, QPoint()).y()
    knob = app.row("task", "pairs").control
    knob.setFocus()
    knob.selectAll()
    QTest.keyClicks(knob, "4")
    app.window.shy.timer.timeout.emit()
    assert knob.isVisible()
    QTest.keyClick(knob, Qt.Key.Key_Return)
    assert (app.session.experiment.task.pairs, QApplication.focusWidget() is knob) == (4, False)
    app.window.shy.timer.timeout.emit()
    assert app.visible(QAbstractButton) == []
    go(app, "F")
    assert app.view.charts[0].isVisible()
    assert app.window.toolbar.isVisible()
    go(app, "Up")
    assert (app.window.player.slide, app.window.toolbar.isVisible()) == ("prediction", False)
    go(app, "Esc")
    assert (
        app.window.toolbar.geometry().bottom() < app.window.splitter.mapTo(app.window, QPoint()).y()
    )


def test_in_present_restoring_takes_back_a_knob_and_keeps_unsaved_work(launch):
    app = launch(LESSON)
    app.set("training", "steps", 20)
    go(app, "F5", "Right", "Right")
    app.reach_for_controls()
    app.set("task", "pairs", 4)
    go(app, "R")
    experiment = app.frame.experiment
    assert (experiment.task.pairs, experiment.training.steps) == (3, 20)


def test_undoing_into_another_experiment_leaves_the_scenes(launch):
    app = launch(LESSON)
    app.window.files.open(presets()["parity"])
    go(app, "Right", "Ctrl+Z")
    assert (app.frame.experiment.title, app.window.player.slide) == ("Small", None)


@pytest.mark.parametrize("key", ["B", "."])
def test_a_blank_screen_is_black_and_comes_back_without_moving_on(launch, key):
    app = launch(LESSON)
    go(app, key)
    assert not app.window.presenter.blank.isVisible()
    go(app, "F5", key)
    image = app.window.grab().toImage()
    assert not np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3].any()
    go(app, "PgDown")
    assert (app.window.presenter.blank.isVisible(), app.window.player.index) == (False, 0)


@pytest.mark.parametrize("size", [(1920, 1080), (1024, 768), (960, 540), (640, 360)])
def test_a_screen_fills_the_display_whatever_was_shown_before(launch, size):
    app = launch(LESSON)
    go(app, "Ctrl+L", "Esc", "3", "5", "F5", "Right")
    app.window.showNormal()
    app.window.resize(*size)
    go(app, "Right")
    assert app.screen.size() == QSize(*size)
    assert app.screen.mapTo(app.window, QPointF()) == QPointF()


@pytest.mark.parametrize("size", [(0, 600), (900, 0), (3, 3)])
def test_a_screen_that_has_no_room_yet_is_laid_out_whole(launch, size):
    """On Windows it is drawn once before it has any width."""
    app = launch(LESSON)
    said = []
    for each in ((960, 720), size):
        app.screen.resize(*each)
        said.append(" ".join(text.text for text in app.screen.drawing.texts))
    assert said[0] == said[1]
    assert "A token meets the softmax" in said[0]


AT_200_PERCENT = """
import sys
from PySide6.QtCore import QRectF
from PySide6.QtTest import QTest
from explorer.engine.engine import Engine
from widgets.app import open_window
with Engine(1) as engine:
    window = open_window("parity", engine)
    window.start()
    window.toggle_present()
    window.player.go_to(window.player.slides.index("prediction"))
    screen = window.main_area.lesson_screen
    while not (options := [s for s in screen.drawing.spots if s.action == "guess"]):
        QTest.qWait(20)
    QTest.qWait(100)
    image, scale = window.grab().toImage(), 2 * screen.scale
    print(image.width(), image.height())
    for spot in options:
        box = QRectF(*(scale * side for side in spot.box)).toRect()
        words = image.copy(box.adjusted(box.height(), 6, -6, -6))
        rows = range(words.height())
        print(sum(any(words.pixelColor(x, y).lightness() < 99 for x in range(200)) for y in rows))
    window.close()
"""


def test_at_200_percent_scaling_the_options_can_be_read(tmp_path):
    (tmp_path / "screens.json").write_text('{"screens": [{"width": 1920, "height": 1080}]}')
    scaled = {"QT_SCALE_FACTOR": "2", "QT_QPA_PLATFORM": "offscreen:configfile=screens.json"}
    environment = os.environ | scaled | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-c", AT_200_PERCENT]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    width, height, *inked_rows = map(int, done.stdout.split())
    assert (width, height, len(inked_rows)) == (1920, 1080, 4)
    assert min(inked_rows) >= 0.022 * height
