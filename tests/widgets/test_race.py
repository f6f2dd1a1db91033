import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from explorer.engine.engine import Engine
from explorer.files.presets import OPENING_LESSON
from explorer.lessons.library import catalogue
from tests.widgets.driver import NO_KEYS, SMALL, middle
from tests.widgets.lesson_walk import assert_legible_and_true

MAIN = Path(__file__).parents[2] / "main.py"


def cell_colour(image, cell):
    """Near the cell's corner, where no mark lies."""
    corner = QPointF(cell.left + 0.15 * cell.width, cell.top + 0.15 * cell.height)
    return image.pixelColor(corner.toPoint())


def test_a_short_sentence_stays_on_one_line_and_a_decoders_scores_are_named(launch):
    app = launch("""
        task = { kind = "sentence" }
        training = { steps = 5, seeds = 1 }
        models = [{ layers = [{ kind = "gru" }] }]
    """)
    app.type(app.window.main_area.example.field, "man bites dog who?")
    app.settle()
    assert app.view.cards[0].map.pictures[0].texts == [["man", "bites", "dog", "who?"]]
    app = launch(SMALL + 'decoder = [{ kind = "gru" }]')
    app.settle()
    assert f"Tokens {app.frame.models[1].value('accuracy'):.0%} · whole answers" in app.text()


@pytest.mark.usefixtures("unforked_workers")
def test_with_no_argument_the_opening_race_trains_live_and_its_lesson_holds(launch, tmp_path):
    with Engine(2) as engine:
        app = launch(None, engine, pace="watch")
        assert "Attention Explorer" in app.window.windowTitle()
        assert "Starting the workers" in app.text()
        first = app.window.main_area.example.field.text()
        app.click("Another")
        app.wait(lambda: app.window.main_area.example.field.text() != first)

        seen = {}

        def watch():
            cards, charts = app.view.cards, app.view.charts
            if all(card.map.pictures for card in cards) and not app.session.frame_is_pending:
                assert {runs.step for runs in app.frame.models} == {app.frame.step}
                assert {s.curve.x[-1] for c in charts for s in c.plot.series} == {app.frame.step}
                gradient = charts[2].plot.series[3].curve.mean[-1]
                seen[app.frame.step] = cards[3].map.pictures[0].values.tobytes(), gradient
            return app.session.settled

        app.wait(watch, 300)
    assert len(seen) > 30
    assert len({picture for picture, _ in seen.values()}) > 30
    assert len({gradient for _, gradient in seen.values()}) == len(seen)
    scores = {runs.model.name: runs.values("accuracy") for runs in app.frame.models}
    assert app.frame.step == 600
    assert [len(values) for values in scores.values()] == [3] * 4
    assert min(scores.pop("Attention")) >= 0.99
    assert max(map(max, scores.values())) < 0.5

    (entry,) = (entry for entry in catalogue() if entry.name == OPENING_LESSON)
    assert_legible_and_true(launch, tmp_path, entry, all_seeds=True, runs=app.session.histories)


def test_a_transformer_built_in_the_panel_shows_the_anti_diagonal_on_reverse(launch):
    app = launch()
    app.choose(app.panel.task.kind, "Reverse")
    app.set("task", "length", 8)
    app.set("training", "seeds", 1)
    app.set("training", "steps", 400)
    app.choose("+ Add model", "MLP")
    for _ in range(2):
        app.choose(app.panel.models.rows[0].menu, "Remove")
    editor = app.open_model(0)
    app.click(editor.layers.cards[0].remove)
    app.choose(editor.layers.add, "Attention")
    app.choose(editor.layers.add, "Per-token MLP")
    app.set("models", 0, "layers", 0, "heads", 2)
    app.set("models", 0, "position", "learned")
    app.click("Attention weights")
    app.settle()

    card = app.view.cards[0]
    assert app.frame.models[0].value("accuracy") >= 0.99
    darkness = np.zeros((8, 8))
    for head in range(2):
        app.click(card.heads, at=middle(card.heads.layouts()[head].cells))
        image, layout = card.map.grab().toImage(), card.map.layouts()[0]
        for row, column in np.ndindex(8, 8):
            darkness[row, column] += 255 - cell_colour(image, layout.cell(row, column)).lightness()
    assert darkness.argmax(axis=1).tolist() == [7, 6, 5, 4, 3, 2, 1, 0]
    picture = card.map.pictures[0]
    assert (picture.row_title, picture.column_title) == ("query", "key")
    assert picture.values.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_the_window_paused_and_stepped_gives_the_numbers_of_train(launch, tmp_path):
    app = launch(pace="watch")
    app.wait(lambda: app.frame.step >= 5)
    app.click("Pause")
    app.settle()
    paused = app.frame.step
    for _ in range(3):
        app.click("Step")
    app.settle()
    assert app.frame.step == paused + 3
    assert {runs.step for runs in app.frame.models} == {paused + 3}
    app.choose("Pace", "full")
    app.click("Play")
    app.settle()

    command = [
        sys.executable,
        MAIN,
        "train",
        tmp_path / "experiment.toml",
        "--json",
        "--workers",
        "1",
    ]
    runs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["runs"]
    assert len(runs) == 4
    for run in runs:
        ours = app.numbers()[run["model"], run["seed"], 40]
        assert (ours["loss"], ours["accuracy"]) == (run["loss"], run["accuracy"])


def test_an_edit_retrains_that_model_alone_and_leaves_a_ghost(launch):
    app = launch()
    app.settle()
    dense, attention = (runs.history for runs in app.frame.models)
    version, before = dense.version, app.frame.models[1].curve("accuracy").mean
    app.open_model(1)
    app.set("models", 1, "layers", 0, "heads", 4)
    app.settle()
    assert app.frame.models[0].history is dense
    assert dense.version == version
    assert [runs.step for runs in app.frame.models] == [40, 40]
    ghosts = [s for s in app.view.charts[1].plot.series if s.style == "ghost"]
    assert [ghost.name for ghost in ghosts] == ["Attention"]
    assert ghosts[0].curve.mean.tolist() == before.tolist()

    version = attention.version
    app.key("Ctrl+Z")
    app.settle()
    assert app.frame.models[1].history is attention
    assert attention.version == version
    app.key("Ctrl+Y")
    assert app.row("models", 1, "layers", 0, "heads").control.text() == "4"


def test_more_steps_continue_and_reset_repeats_the_same_run(launch):
    app = launch(runs=())
    app.settle()
    history = app.frame.models[0].history
    version = history.version
    app.set("training", "steps", 60)
    app.settle()
    assert (app.frame.step, history.version) == (60, version + 4)
    first = app.numbers()
    app.click("Reset")
    app.settle()
    assert app.frame.step == 0
    assert {step for _, _, step in app.numbers()} == {0}
    app.key("Space")
    app.settle()
    assert app.numbers() == first


def test_a_diverged_run_stops_alone_and_says_why(launch):
    app = launch(SMALL + 'training = { optimiser = "sgd", learning_rate = 1e6 }\n')
    app.settle()
    assert app.frame.models[0].step == 40
    said = app.text(app.view.cards[1])
    assert "diverged at step" in said
    assert "learning rate" in said
    assert "nan" not in said.lower()
    assert "diverged" not in app.text(app.view.cards[0])


def test_a_typed_example_reaches_every_card_and_a_bad_one_is_explained(launch):
    app = launch()
    field = app.window.main_area.example.field
    app.type(field, "A=1, b = 2 c=3 c?")
    app.settle()
    for card in app.view.cards:
        assert card.map.pictures[0].columns == ["a=1", "b=2", "c=3", "c?", "a?", "b?"]
    picture = app.view.cards[0].map.pictures[0]
    assert [chip.right for chip in picture.chips] == [
        c.text == t for c, t in zip(picture.chips, "312", strict=True)
    ]
    assert (picture.marks == 2).argmax(axis=1).tolist() == [2, 0, 1]

    app.type(field, "a=1 a=2")
    assert "two values" in app.text()
    assert app.frame.shown.names[0] == "a=1"
    app.type(field, "a=1 b=2 c=3 d=4")
    app.settle()
    assert "Cannot run" in app.view.cards[0].map.message
    assert len(app.view.cards[1].map.pictures[0].columns) == 8


def test_hovering_gives_the_tokens_and_the_value(launch):
    app = launch()
    app.settle()
    heat_map = app.view.cards[1].map
    app.move(heat_map, middle(heat_map.layouts()[0].cell(1, 2)))
    picture = heat_map.pictures[0]
    for part in (picture.rows[1], picture.columns[2], f"{picture.values[1, 2]:.3f}"):
        assert part in QToolTip.text()
    QToolTip.hideText()
    app.wait(lambda: not QToolTip.isVisible())


def test_zoom_and_crosshair_are_shared_and_outlast_new_data(launch):
    app = launch()
    app.settle()
    canvases = [chart.canvas for chart in app.view.charts]
    centre = QPointF(*canvases[0].placed.area.centre)
    app.move(canvases[0], centre)
    assert all(canvas.crosshair == pytest.approx(20, abs=1) for canvas in canvases)
    step, values = canvases[1].placed.readings(canvases[1].crosshair)
    mean = np.mean([app.numbers()["Dense", seed, 20]["accuracy"] for seed in (0, 1)])
    assert (step, values[0][1]) == (20, f"{mean:.0%}")

    no_button, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    where = canvases[0].mapToGlobal(centre)
    wheel = QWheelEvent(centre, where, QPoint(), QPoint(0, 360), no_button, NO_KEYS, phase, False)
    QApplication.sendEvent(canvases[0], wheel)
    zoomed = canvases[0].placed.x_span
    assert 5 < zoomed[0] < zoomed[1] < 35
    app.set("training", "steps", 80)
    app.settle()
    assert all(canvas.placed.x_span == pytest.approx(zoomed) for canvas in canvases)


def test_log_axes_keep_their_curves_and_x_can_be_time_or_work(launch):
    app = launch()
    app.settle()
    chart = app.view.charts[0]
    app.click(chart.log_y)
    app.click(chart.log_x)
    assert all(each.canvas.plot.log_x for each in app.view.charts)
    assert all(
        np.isfinite(stroke.y).all() and len(stroke.x) == 8 for stroke in chart.canvas.placed.strokes
    )
    app.choose("Charts", "Against seconds")
    seconds = np.mean([h.measurements[40]["seconds"] for h in app.frame.models[0].track.histories])
    assert chart.plot.series[0].curve.x[-1] == pytest.approx(seconds)
    app.choose("Charts", "Against multiply")
    assert chart.plot.series[0].curve.x[-1] == 40 * 32 * 3 * (2 * 48 * 8 + 3 * 8 * 10)


def test_masked_cells_do_not_look_like_zeros(launch):
    app = launch(
        SMALL.replace('"attention" }', '"attention", causal = true, temperature = 0.001 }')
    )
    app.click("Attention weights")
    app.settle()
    heat_map = app.view.cards[1].map
    values, image = heat_map.pictures[0].values, heat_map.grab().toImage()
    assert np.isnan(values[np.triu_indices(6, 1)]).all()

    def colours(row, column):
        box = QRectF(*heat_map.layouts()[0].cell(row, column)).toRect()
        return {image.pixel(x, box.top() + 3) for x in range(box.left() + 2, box.right() - 2)}

    assert len(colours(*np.argwhere(values < 1e-6)[0])) == 1
    assert len(colours(0, 5)) > 1
    assert heat_map.describe(0, 0, 5).endswith("masked")


def test_a_card_marks_a_silenced_head_and_says_that_its_scores_leave_that_out(launch):
    app = launch("induction")
    app.settle()
    model = app.frame.models[-1].model
    app.session.select(model=model.name)
    app.show("inside")
    app.settle()
    app.click("Silence")
    app.show("race")
    app.settle()
    card = app.view.cards[-1]
    assert [each.switch for each in card.heads.pictures].count(False) == 1
    assert "not in the scores" in app.text(card) or "scores leave out" in app.text(card)
