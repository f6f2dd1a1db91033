"""Run by test_extending.py, in a copy of the app to which the guide's files have been added."""

import numpy as np
import pytest

from explorer.analysis.questions import Inside

EMPTY = """
task = { kind = "reverse" }
training = { steps = 100, seeds = 1, learning_rate = 0.01 }
models = [{ name = "Mine", width = 16, norm = "none", layers = [] }]
"""


def test_the_new_layer_and_task_are_offered_train_and_are_drawn(launch):
    app = launch(EMPTY)
    app.choose("Task", "Record")
    app.choose("+ Add layer", "Running mean", within=app.open_model(0))
    app.set("models", 0, "layers", 0, "gain", 2)
    app.settle()
    runs = app.frame.selected
    assert (runs.model.layers[0].gain, runs.step) == (2, 100)
    assert runs.value("accuracy") > 0.7

    app.show("inside")
    app.settle()
    page = app.view.pages["maths"].weights
    assert page.fixed.pictures[0].values.tolist() == np.tri(12).tolist()
    x = app.frame.answer(runs, Inside(app.frame.example, "layers.0", 0))["input"]
    means = np.array([x[: end + 1].mean(axis=0) for end in range(12)])
    assert page.computed.pictures[0].title == "The mean"
    assert page.computed.pictures[0].values == pytest.approx(means.T, abs=1e-5)

    app.show("cost")
    assert "Running mean" in [name for _, (name, *_) in app.view.layers.rows]
    app.show("network")
    app.settle()
    app.view.canvas.grab()
    drawn = {t.picture.title: t.picture.values for t in app.view.canvas.targets if t.picture}
    assert drawn["Running mean: the mean"] == pytest.approx(means, abs=1e-5)
    assert app.button("Running mean", app.view.kinds)
    for view in ("race", "gradients", "beyond", "code"):
        app.show(view)
        app.settle()
        assert "Computing" not in app.text()
    assert "class Average(nn.Module)" in app.view.code.toPlainText()
