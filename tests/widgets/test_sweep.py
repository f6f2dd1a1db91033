"""Choosing kinds and measures in the Sweep view."""

import pytest
from PySide6.QtWidgets import QApplication

from tests.widgets.driver import SMALL, middle
from widgets.export.figures import figure_of


def test_two_tasks_are_chosen_from_menus_measured_exported_and_opened(launch):
    app = launch(SMALL.replace("steps = 40", "steps = 5"))
    app.show("sweep")
    tasks, layers = app.view.fields
    app.choose(tasks.setting, "Task", "Kind")
    assert tasks.values.text() == "lookup, reverse, sort"
    for name in ("Reverse", "Sort", "Parity"):
        app.choose(tasks.names, name)
    app.choose(layers.setting, "Attention", "Attention", "Kind")
    app.type(layers.values, "attention, GRU")
    app.click("Run")
    app.wait(lambda: app.view.sweep and app.view.run.text() == "Run" and app.view.maps)
    assert [axis.values for axis in app.view.sweep.axes] == [
        *(("lookup", "parity"), ("attention", "gru"))
    ]

    app.choose(app.view.measure, "Held-out loss")
    pictures = app.view.map.pictures
    assert [picture.title for picture in pictures] == ["Dense", "Attention", "chance"]
    exported = figure_of(app.view.card, ".svg").decode()
    assert ("Held-out loss at step 5" in exported, "Click" in exported) == (True, False)
    app.choose(app.view.measure, "Gradient norm")
    app.menu("File", "Export", "Summary table of the sweep", "Copy as CSV")
    assert {"task.kind", "gradient_mean"} < set(QApplication.clipboard().text().split(","))

    app.click(app.view.map, at=middle(app.view.map.layouts()[1].cell(1, 1)))
    app.settle()
    opened = app.frame.models[1]
    assert (app.frame.task.spec.kind, opened.model.layers[0].kind) == ("parity", "gru")
    assert opened.value("loss") == pytest.approx(pictures[1].values[1, 1])
