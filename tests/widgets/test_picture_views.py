"""The diagram, the gradients, the costs, sweeps and the handout, where the task is of pictures."""

from PySide6.QtCore import QPointF

from explorer.drawing.marks import Photo
from explorer.drawing.svg import PagePhotos
from widgets.export.handout.pictures import figures_of

SHAPES = """
task = { kind = "shapes" }
training = { steps = 2, batch = 4, seeds = 1 }
[[models]]
name = "CNN"
width = 4
patch = 2
layers = [{ kind = "conv", pool = 2 }, { kind = "gru" }]
[[models]]
name = "Bare"
width = 4
layers = []
"""


def test_the_views_of_a_model_with_its_own_patches(launch):
    app = launch(SHAPES)
    app.settle()
    app.show("network")
    app.settle()
    canvas = app.view.canvas
    canvas.grab()
    box = next(target.box for target in canvas.targets if target.patches)
    app.click(canvas, at=QPointF(box.right - 3, box.top + 3).toPoint())
    assert canvas.diagram.followed_row("embedding") == 7
    assert canvas.diagram.followed_row("layers.0") == 3
    assert "cross_attention" not in [button.kind for button in app.view.kinds.buttons]
    app.click("Bare", within=app.view.models)
    assert canvas.diagram.followed_row("embedding") == 3  # the same corner, in larger patches

    app.session.select(model="CNN", layer="layers.1")
    app.window.main_area.show_page("inside", "mixing")
    app.settle()
    assert "which places it can read" in app.text()

    app.window.main_area.show_page("gradients", "norms")
    app.settle()
    assert {"CNN", "Bare"} <= {text.text for text in app.view.norms.on_picture.drawing.texts}
    assert not app.view.norms.by_distance.isVisible()

    app.show("cost")
    app.view.length.choose(32)
    app.shown()
    assert "Each model at a side of 32 pixels" in app.text()
    assert "kept" not in app.view.quantity.options

    app.show("sweep")
    app.view.fields[0].choose("models.Bare.patch")
    assert app.view.fields[0].values.text() == "2, 4, 8"


def test_a_picture_that_needs_a_wide_pane_has_a_form_for_phones(launch):
    scene = '[[lesson.scenes]]\ntitle = "Cut"\nshow = [{ kind = "diagram", layer = "embedding" }]\n'
    app = launch(SHAPES + scene)
    app.settle()
    app.key("PgDown")
    app.settle()
    assert any(isinstance(mark, Photo) for mark in app.screen.drawing.marks)
    (figures,) = figures_of([app.screen.content], PagePhotos(), 480)
    for svg in (figures.wide, figures.narrow[0].svg):
        assert svg.count("<image") == 4
        assert "flattened" in svg
