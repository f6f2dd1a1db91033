from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QLineEdit, QScrollBar

from explorer.files.plugins import PLUGINS
from explorer.spec import size
from explorer.spec.fields import settings_of
from explorer.spec.layers import LAYERS
from explorer.spec.model import Model
from explorer.spec.task import TASKS
from explorer.spec.templates import PICTURE_TEMPLATES, TEMPLATES
from explorer.spec.training import Training
from tests.plugins.sources import layer
from tests.strategies import TRAINED_TASKS
from widgets.views.panel.form import read_number, show_number, slider_stops

SPECS = [*LAYERS.values(), *TASKS.values(), Model, Training]


def test_an_impossible_setting_is_explained_in_place_while_the_race_goes_on(launch):
    app = launch()
    app.open_model(1)
    app.set("models", 1, "layers", 0, "heads", 3)
    said = app.row("models", 1, "layers", 0, "heads").problem.text()
    assert "cannot be split into 3 heads" in said
    assert "width 15" in said
    app.settle()
    assert app.frame.models[1].model.layers[0].heads == 2
    assert app.frame.step == 40

    app.set("models", 1, "width", 15)
    app.settle()
    assert "cannot be split" not in app.text()
    assert app.frame.models[1].model.layers[0].heads == 3

    app.set("models", 1, "width", "wide")
    assert "whole number" in app.row("models", 1, "width").problem.text()
    app.set("training", "batch", 10**6)
    assert "4,096" in app.row("training", "batch").problem.text()


def test_models_are_copied_renamed_hidden_and_removed_and_keep_their_colours(launch):
    app = launch()
    rows = app.panel.models.rows
    app.choose(rows[1].menu, "Copy")
    app.type(app.open_model(2).name, "Dense")
    assert "is taken" in app.text()
    app.type(rows[2].editor.name, "Twin & co")
    colours = {model.name: model.colour for model in app.session.experiment.models}
    assert list(colours) == ["Dense", "Attention", "Twin & co"]
    assert len(set(colours.values())) == 3
    app.click(rows[1].eye)
    assert [card.heading.content[0] for card in app.view.cards] == ["Dense", "Twin & co"]
    app.choose(rows[0].menu, "Remove")
    assert app.view.cards[0].heading.content[:2] == ("Twin & co", colours["Twin & co"])

    while app.session.document.can_undo:
        app.key("Ctrl+Z")
    assert app.session.experiment == app.session.document.state.original


def test_layers_are_dragged_into_order_and_show_their_size(launch):
    app = launch()
    layers = app.open_model(1).layers
    assert layers.cards[0].sizes.text() == f"{4 * 16 * 17 + 32:,} parameters · 6×16"
    assert "Reaches all 6 positions" in app.text(app.panel)
    grip = layers.cards[0].grip
    below = grip.mapFromGlobal(layers.cards[1].mapToGlobal(layers.cards[1].rect().bottomLeft()))
    app.drag(grip, QPoint(5, 5), below)
    assert [layer.kind for layer in app.session.experiment.models[1].layers] == ["mlp", "attention"]
    QTest.keyClick(layers.cards[1].grip, Qt.Key.Key_Up)
    assert [layer.kind for layer in app.session.experiment.models[1].layers] == ["attention", "mlp"]


def test_match_size_resizes_the_others(launch):
    app = launch()
    app.choose(app.panel.models.rows[1].menu, "Match size")
    dense, attention = (
        size.total(m, app.frame.task.shape).parameters for m in app.session.experiment.models
    )
    assert app.session.experiment.models[1].width == 16
    assert dense == pytest.approx(attention, rel=0.05)


def test_a_model_overrides_the_training(launch):
    app = launch()
    editor = app.open_model(0)
    app.choose(editor.training.add, "Steps")
    app.set("models", 0, "training", "steps", 15)
    app.settle()
    assert [runs.step for runs in app.frame.models] == [15, 40]
    app.click("Use the shared steps")
    app.settle()
    assert [runs.step for runs in app.frame.models] == [40, 40]


def test_one_drag_of_a_slider_is_one_undo(launch):
    app = launch()
    slider = app.row("task", "pairs").slider
    app.drag(
        slider,
        *(QPoint(x, 5) for x in range(10, slider.width(), 9)),
        between=lambda: QTest.qWait(70),
    )
    assert app.session.experiment.task.pairs >= 15
    app.key("Ctrl+Z")
    assert app.session.experiment.task.pairs == 3
    assert not app.session.document.can_undo


def test_a_rule_shows_examples_while_it_is_typed_and_mistakes_by_their_column(launch):
    app = launch()
    app.choose(app.panel.task.kind, "Your own rule")
    field = app.row("task", "rule").control
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "x[n-1-i]")
    app.wait(lambda: app.frame.task.spec.rule == "x[n-1-i]")
    given, answers = app.panel.task.preview.text().splitlines()[:2]
    assert answers.split()[1:] == given.split()[::-1]
    QTest.keyClicks(field, " + y")
    app.wait(lambda: "Column 12" in app.text())
    assert "+ ▸y" in app.text()
    app.settle()
    assert (app.frame.task.spec.rule, app.frame.step) == ("x[n-1-i]", 40)
    assert "Cannot see order" in app.text(app.view.cards[1])


def test_a_dropped_table_becomes_the_task_with_a_preview(launch, tmp_path):
    rows = [f"{n:0{3 + n % 3}d};{'odd' if n % 2 else 'even'}" for n in range(60)]
    table = tmp_path / "données.csv"
    table.write_bytes("\r\n".join(["My table", "Input;Target", *rows]).encode("utf-16"))
    app = launch()
    app.drop(table)
    app.click("Use the open models", app.sheet())
    app.settle()
    assert "60 examples of 3 to 5 characters" in app.text(app.panel)
    assert (app.frame.task.classes, app.frame.step) == (("even", "odd"), 40)
    table.write_text("input,target\n1,a\n2,\n")
    app.drop(table)
    assert "line 3" in app.text(app.sheet())


def test_a_test_set_that_a_model_cannot_run_on_says_so(launch):
    app = launch()
    app.click("+ Test set")
    app.settle()
    assert "Longer: cannot run" in app.text(app.view.cards[0])
    app.show("beyond")
    app.settle()
    assert "weights for 6 positions only" in app.text()
    assert app.view.scores.grid.rows[1][1][-1].endswith("%)")


def test_every_template_trains_on_every_task_in_the_window(launch):
    app = launch()
    app.set("training", "steps", 2)
    app.set("training", "seeds", 1)
    kinds = [TASKS[kind].title for kind in TRAINED_TASKS if kind != "table"]
    for names, tasks in ((TEMPLATES[:6], kinds[::2]), (TEMPLATES[6:], kinds[1::2])):
        while len(app.session.experiment.models) > 2:
            app.choose(app.panel.models.rows[2].menu, "Remove")
        for name in names:
            app.choose("+ Add model", name)
        for title in tasks:
            app.choose(app.panel.task.kind, title)
            app.settle()
            writes, cards = app.frame.task.writes, app.view.cards
            assert all(c.samples.drawing.spots if writes else c.map.pictures for c in cards), title
            assert {runs.step for runs in app.frame.models} == {2}
            app.window.grab()
        if len(names) == 6:
            app.choose("+ Add model", "MLP")
            assert "at most 8 models" in app.text()


def test_a_task_of_pictures_takes_the_models_along_and_offers_its_own_templates_and_settings(
    launch,
):
    app = launch()
    app.set("training", "steps", 2)
    app.set("training", "seeds", 1)
    app.open_model(0)
    assert "Patch" not in app.text()
    app.choose(app.panel.task.kind, "Shapes")
    for name in PICTURE_TEMPLATES:
        app.choose("+ Add model", name)
        if name == "CNN":
            assert all(
                word in app.text() for word in ("Patch", "Stride", "Pooling", "12 × 12 pixels")
            )
    for title in ("Twins", "Sort"):
        app.settle()
        assert [runs.step for runs in app.frame.models] == [2] * 8
        app.window.grab()
        app.choose(app.panel.task.kind, title)
    app.settle()
    assert not app.session.document.state.problems
    assert app.frame.task.spec.kind == "sort"


def test_every_control_has_an_accessible_name_and_can_be_reached_by_keyboard(launch):
    app = launch()
    app.open_model(1)
    for key in "12345678":
        app.key(key)
        for kind in (QAbstractButton, QLineEdit, QAbstractSlider):
            for control in app.window.findChildren(kind):
                if control.isVisible() and not isinstance(control, QScrollBar):
                    assert control.accessibleName().strip(), (control, control.parent())
                    assert control.focusPolicy() & Qt.FocusPolicy.TabFocus


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.__name__)
def test_every_setting_is_explained_and_its_slider_stays_within_its_limits(spec):
    for setting in settings_of(spec):
        assert setting.explanation.endswith(".")
        for stop in slider_stops(setting) if setting.type in (int, float) else ():
            assert stop is None or setting.least <= stop <= setting.most, setting.name
            assert read_number(setting, show_number(setting, stop)) == stop


@pytest.mark.parametrize("default", [0, 3, 100, -1, -10_000, 0.0, 0.5, 1e-3, -0.5, -2.0, -1e4])
def test_the_slider_of_a_users_argument_can_rest_at_its_default(tmp_path, default):
    (path := tmp_path / "mine.py").write_text(layer(arguments=f"amount={default}"))
    PLUGINS.begin([path])
    (setting,) = settings_of(LAYERS["mine"])
    stops = slider_stops(setting)
    assert default in stops
    assert stops == sorted(stops)
    assert 5 <= len(stops) <= 70
    assert "-0" not in [show_number(setting, stop) for stop in stops]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("learning_rate", "0,003", 0.003),
        ("learning_rate", " 3E-3", 0.003),
        ("steps", "2,000", 2000),
        ("steps", "2.000", 2000),
        ("steps", "1e3", 1000),
        ("clip", "Off", 0),
    ],
)
def test_numbers_are_read_as_people_type_them(name, text, value):
    setting = next(setting for setting in settings_of(Training) if setting.name == name)
    assert read_number(setting, text) == value


def test_an_edit_keeps_the_panels_place_and_another_experiment_starts_at_its_top(launch):
    app = launch()
    app.choose("Pace", "full")  # which then holds for what is opened
    app.open_model(1)
    app.settle()
    bar = app.panel.scroller.verticalScrollBar()
    app.wait(lambda: bar.maximum() > 20)
    bar.setValue(bar.maximum())
    app.set("training", "steps", 20)
    app.settle()
    assert bar.value() > 20
    app.window.files.open(Path("experiment.toml"))
    app.settle()
    assert bar.value() == 0 < bar.maximum()
