"""The Gradients view opens on one step, whose stages and weights answer to mouse and keys."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from explorer.figures.step import amount

DEEP = """
task = { kind = "reverse", length = 4, symbols = 4 }
training = { steps = 10, seeds = 1, batch = 8, optimiser = "sgd", learning_rate = 0.01 }
[[models]]
name = "Ice"
frozen = [""]
layers = [{ kind = "mlp" }]
[[models]]
name = "Deep"
width = 4
layers = [{ kind = "attention" }, { kind = "mlp" }, { kind = "conv" }]
"""


def test_a_step_is_walked_and_any_weight_can_be_followed(launch):
    app = launch(DEEP)
    app.show("gradients")
    app.settle()
    page, numbers = app.view.step, app.numbers()
    canvas = page.canvas
    app.choose("Answer", f"{app.frame.shown.names[2]}  (position 2)")
    app.settle()
    right = app.frame.shown.names[1]
    assert f"the right answer is “{right}”" in canvas.accessibleDescription()

    app.click("Next: the way back")
    app.settle()
    app.click("Next: a weight's gradient")
    app.settle()
    app.choose("Tensor", "Attention", "Attention: Value")
    app.settle()
    box = canvas.maps[0].box
    point = QPointF(box.left + 0.3 * box.width, box.bottom - 2)
    assert canvas.spot_at(point).tip.startswith("layers.0.layer.value.weight[3, 1]\nweight ")
    app.click(canvas, at=point.toPoint())
    app.settle()
    QTest.keyClick(canvas, Qt.Key.Key_Up)
    app.settle()
    said, step = canvas.accessibleDescription(), canvas.step
    assert "Attention: Value, with row 2 and column 1 marked" in said
    assert f"gradient is {amount(step.result.tensor.gradient[2, 1])}" in said

    app.click("4  The update")
    app.settle()
    assert [cells.picture.values[2, 1] for cells in canvas.maps] == pytest.approx(
        [step.weight, step.gradient, -0.01 * step.gradient], abs=1e-6
    )
    scene = app.window.main_area.capture()
    assert (scene["show"], scene["stage"], scene["token"]) == (["step"], "update", 2)
    assert scene["tensor"] == "layers.0.layer.value.weight"
    app.click("5  The answer afterwards")
    app.settle()
    assert "the loss falls" in canvas.accessibleDescription()
    assert app.numbers() == numbers

    app.click("Norms and diagnoses")
    app.settle()
    norms = app.view.norms
    assert [each.name for each in norms.by_layer.plot.series] == ["Embedding", "Read-out"]
    app.click(norms.bars, at=QPointF(*norms.bars.drawing.spots[2].box.centre).toPoint())
    app.settle()
    assert norms.by_layer.plot.series[1].name == "Per-token MLP"

    app.click("One step")
    app.click("Ice")
    app.settle()
    assert "All of Ice is frozen" in canvas.accessibleDescription()
