"""What the views say about a model that has a start and frozen parts."""

from PySide6.QtTest import QTest

from tests.widgets.test_exports import svg_texts

TUNED = """
task = { kind = "lookup", pairs = 3 }
training = { steps = 10, seeds = 1 }
[[models]]
name = "Base"
width = 8
layers = [{ kind = "attention" }, { kind = "mlp", hidden = 4 }]
[[models]]
name = "Tuned"
start = { model = "Base" }
frozen = ["embedding", "layers.0"]
"""


def test_every_view_tells_what_is_frozen_and_inherited_layers_cannot_be_edited(launch, tmp_path):
    app = launch(TUNED)
    app.settle()
    app.session.select(model="Tuned")
    mlp, readout = 16 + 9 * 4 + 5 * 8, 16 + 9 * app.frame.task.shape.classes
    assert app.view.cards[1].heading.content[4].startswith(f"{mlp + readout} of ")

    app.show("gradients")
    app.settle()
    app.click("2  The way back")
    app.settle()
    assert "all that lies further back is frozen" in app.view.step.canvas.accessibleDescription()
    assert {name.split(".")[1] for name in app.view.step.tensors.options} == {
        "1",
        "norm",
        "classify",
    }
    app.click("Norms and diagnoses")
    app.settle()
    plot = app.view.norms.by_layer.plot
    assert [series.name for series in plot.series] == ["Per-token MLP", "Read-out"]
    assert all(series.curve.mean[-1] > 0 for series in plot.series)
    assert plot.key == "frozen, so no gradient: Embedding, Attention"

    app.show("cost")
    assert app.view.layers.heading[2] == "train"
    assert [cells[2] for _, cells in app.view.layers.rows] == ["0", "0", str(mlp), str(readout)]

    app.show("network")
    app.settle()
    canvas, start = app.view.canvas, app.session.experiment
    canvas.grab()
    assert len([target for target in canvas.targets if target.tip.startswith("Frozen:")]) == 2
    assert not {"remove", "settings"} & {target.action for target in canvas.targets}
    for keys in ("Right", "Shift+Right", "Del"):
        QTest.keySequence(canvas, keys)
    assert (app.session.experiment, app.view.kinds.isVisible()) == (start, False)
    assert "These layers come with its start, Base" in app.text()
    assert app.session.selection.layer == "layers.0"
    app.dialog_answers.append(path := tmp_path / "tuned.svg")
    app.menu("File", "Export", "This view as")
    assert "Starts from Base" in svg_texts(path.read_bytes())[0]
