"""The Network view, and the pages that ask why, through the real window."""

import numpy as np
import pytest
import torch
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from explorer.figures.lens import bars_of
from explorer.spec.explanation import number
from explorer.spec.model import COLOURS
from explorer.spec.scene import Scene
from explorer.spec.templates import TEMPLATES, template
from explorer.spec.views import VIEWS
from explorer.training.loaded_model import LoadedModel
from tests.widgets.driver import SMALL, middle
from tests.widgets.test_exports import svg_texts
from widgets.export.command import run as export
from widgets.kit import theme

EMPTY = """
task = { kind = "reverse", length = 6 }
training = { steps = 150, seeds = 1, learning_rate = 0.01 }
models = [{ name = "Mine", width = 16, position = "learned", layers = [] }]
"""
CHANGED = EMPTY.replace("150", "10").replace(
    "layers = []",
    'layers = [{ kind = "attention", heads = 4 }, { kind = "attention" }, { kind = "mlp" }], '
    'changes = [{ step = 5, layer = "layers.0", silence = 1 }]',
)


def opened(launch, source=SMALL):
    app = launch(source)
    app.show("network")
    app.settle()
    return app


def targets(app):
    app.settle()
    app.view.canvas.grab()
    return app.view.canvas.targets


def pictures(app):
    return {target.picture.title: target for target in targets(app) if target.picture}


def within(box, across, down):
    """The pixel so far from a box's upper left corner."""
    return QPointF(box.left + across, box.top + down).toPoint()


def press(app, part, action):
    target = next(t for t in targets(app) if (t.part, t.action) == (part, action))
    app.click(app.view.canvas, at=within(target.box, 6, 8))


def drop(app, title, at):
    """From the palette to a point of the diagram."""
    button, canvas = app.button(title, app.view.kinds), app.view.canvas
    end = button.mapFromGlobal(canvas.mapToGlobal(at))
    app.drag(button, button.rect().center(), QPoint(20, -30), end)
    app.settle()


def box(app, name):
    """Of a layer, or of the "readout", in pixels."""
    return next(t.box for t in targets(app) if t.part == name and not t.picture)


def kinds(app):
    return [layer.kind for layer in app.session.document.state.draft.models[-1].layers]


def test_a_two_block_transformer_is_built_by_dragging_and_trains(launch):
    app = opened(launch, EMPTY)
    assert app.frame.selected.value("accuracy") < 0.3
    for title in ("Per-token MLP", "Attention", "Per-token MLP"):
        drop(app, title, middle(box(app, "readout")))
    drop(app, "Attention", within(box(app, "layers.0"), 0, 0))
    assert kinds(app) == ["attention", "mlp", "attention", "mlp"]
    app.click("Play") if app.frame.step < 150 else None
    app.settle()
    assert app.frame.selected.value("accuracy") > 0.95
    titles = [card.title.text() for card in app.open_model(0).layers.cards]
    assert titles == ["Attention 1", "Per-token MLP 1", "Attention 2", "Per-token MLP 2"]
    app.show("inside")
    app.settle()
    heads = [picture.title for picture in app.view.pages["heads"].grid.pictures]
    assert heads[1::2] == ["Attention 1, head 2", "Attention 2, head 2"]
    app.key("Ctrl+Z")
    assert kinds(app) == ["mlp", "attention", "mlp"]


def test_layers_are_moved_and_removed_by_mouse_and_keys_and_a_change_stays_with_its_layer(launch):
    app = opened(launch, CHANGED)
    canvas, start = app.view.canvas, app.session.experiment

    def silenced():
        model = app.session.experiment.models[0]
        return [(c.layer, model.named_layers[c.layer].heads) for c in model.changes]

    grip = within(box(app, "layers.0"), 20, 10)
    app.drag(canvas, grip, grip + QPoint(40, 0), QPoint(-50, 50))  # dropped outside
    assert app.session.experiment == start
    app.drag(canvas, grip, grip + QPoint(40, 0), middle(box(app, "readout")))
    assert (kinds(app), silenced()) == (["attention", "mlp", "attention"], [("layers.2", 4)])
    for keys in ("Shift+Left", "Right", "Del"):  # at once, without waiting for a frame
        QTest.keySequence(canvas, keys)
    assert (kinds(app), silenced()) == (["attention", "attention"], [("layers.1", 4)])
    QTest.keySequence(canvas, "Right")
    QTest.keyClick(app.button("GRU", app.view.kinds), " ")
    assert (kinds(app), silenced()) == (["attention", "gru", "attention"], [("layers.2", 4)])
    press(app, "layers.2", "select")
    press(app, "layers.2", "remove")
    assert (kinds(app), silenced()) == (["attention", "gru"], [])
    for _ in range(5):
        app.key("Ctrl+Z")
    assert app.session.experiment == start


def test_an_impossible_layer_is_drawn_with_its_reason_and_can_be_taken_away(launch):
    app = opened(launch, EMPTY.replace("150", "0"))
    drop(app, "Cross-attention", QPoint(100, 100))
    drop(app, "Dense", middle(box(app, "readout")))
    assert "would see the answers still to come" in app.view.note.text()
    assert (app.view.canvas.diagram.faulty, app.view.canvas.diagram.flow) == ("decoder.1", None)
    press(app, "decoder.1", "remove")
    assert not app.session.document.problems
    assert pictures(app)["Cross-attention: weights, head 1"].picture.values.shape == (6, 6)


@pytest.mark.parametrize("lock", ["present", "lesson"])
def test_nothing_can_be_built_in_front_of_a_class_or_where_a_lesson_forbids_it(launch, lock):
    app = opened(launch, CHANGED + 'lesson = { hide = ["models"] }' * (lock == "lesson"))
    if lock == "present":
        app.key("F5")
    start = app.session.experiment
    for keys in ("Right", "Shift+Right", "Del"):
        QTest.keySequence(app.view.canvas, keys)
    assert not {"remove", "settings"} & {target.action for target in targets(app)}
    assert (app.session.experiment, app.view.kinds.isVisible()) == (start, False)
    assert app.session.selection.layer == "layers.0"


def test_the_drawn_tensors_are_the_networks_own_at_the_step_on_show(launch):
    app = opened(launch)
    seen = []
    for step in (40, 10):
        app.rewind(step)
        history, drawn = app.frame.selected.history, pictures(app)
        loaded = LoadedModel(history.spec)
        loaded.load(history.snapshots[step])
        network, (first, second) = loaded.network, loaded.network.layers
        with torch.no_grad():  # from the weights alone, without the app's hooks
            rows = torch.tensor(app.frame.example) + network.embedding.starts
            e = network.embedding.table[rows].sum(dim=1)
            layer, x = first.layer, first.before(e)
            q, k, v = (
                f(x).view(6, 2, 8).transpose(0, 1) for f in (layer.query, layer.key, layer.value)
            )
            weights = (q @ k.mT / 8**0.5).softmax(dim=-1)
            middle = e + layer.output((weights @ v).transpose(0, 1).flatten(1))
            hidden = second.layer.up(second.before(middle)).relu()
            last = middle + second.layer.down(hidden)
            answer = network.readout.classify(network.readout.norm(last[3])).softmax(0)
        by_head = {"queries": q, "keys": k, "weights": weights, "values": v, "message": weights @ v}
        expected = {
            f"Attention: {name}, head {h + 1}": t[h] for name, t in by_head.items() for h in (0, 1)
        }
        expected["Per-token MLP: hidden units"] = hidden
        for name, stream in (("Embedding", e), ("Attention", middle), ("Per-token MLP", last)):
            expected[f"{name}: the stream after it"] = stream
        assert drawn.keys() == {*expected, "The gradient at each position"}
        for title, tensor in expected.items():
            assert drawn[title].picture.values == pytest.approx(tensor.numpy(), abs=1e-5), title
        assert app.view.canvas.diagram.flow.probabilities == pytest.approx(answer.numpy(), abs=1e-5)

        cells, image = drawn["Attention: weights, head 2"].box, app.view.canvas.grab().toImage()
        blank, full = (theme.colour(name).redF() for name in ("inset", "weight"))
        for (row, column), weight in np.ndenumerate(weights[1].numpy()):
            at = within(cells, (column + 0.5) * cells.width / 6, (row + 0.5) * cells.height / 6)
            shade = (image.pixelColor(at).redF() - blank) / (full - blank)
            assert shade == pytest.approx(weight, abs=0.01)
        tip = drawn["Attention: weights, head 2"].describe(at.toTuple())
        assert tip.endswith(f"reading {app.frame.shown.names[5]} (position 5): {weight:.3g}")
        seen.append(weights)
    assert not torch.allclose(*seen, atol=0.01)


def test_a_token_is_followed_through_every_layer_and_each_part_opens_its_page(launch):
    app = opened(launch)
    hidden = pictures(app)["Per-token MLP: hidden units"].box
    app.click(app.view.canvas, at=within(hidden, 5, hidden.height - 3))
    QTest.keySequence(app.view.canvas, "Up")
    assert {t.picture.row for t in pictures(app).values() if t.rows} == {4}
    assert app.frame.shown.answer_index == 1
    for part, action, view, page in [
        ("layers.0", "maths", "inside", "maths"),
        ("layers.0", "mixing", "inside", "mixing"),
        ("layers.1", "lens", "inside", "lens"),
        ("embedding", "embeddings", "inside", "embeddings"),
        ("", "gradients", "gradients", "step"),
    ]:
        press(app, part, action)
        assert (app.window.main_area.name, app.view.capture().get("page")) == (view, page)
        if view == "gradients":
            assert app.view.capture()["stage"] == "back"
        app.show("network")
    press(app, "layers.1", "settings")
    assert app.panel.models.rows[1].editor.layers.cards[1].grip.hasFocus()
    app.click("Dense", app.view.models)
    assert pictures(app)["Dense: flattened"].picture.values.shape == (6 * 8, 1)


def test_the_diagram_never_mixes_up_rows_or_tokens(launch):
    layers = '[{ kind = "attention" }, { kind = "lstm" }]'
    long = EMPTY.replace("150", "0").replace("length = 6", "length = 20").replace("[]", layers)
    app = opened(launch, long)
    app.session.select(token=15, layer="layers.0")
    drawn = pictures(app)
    followed = {
        n: drawn[f"Attention: {n}, head 1"].picture.row for n in ("queries", "keys", "values")
    }
    assert followed == {"queries": 15, "keys": None, "values": None}
    app.session.select(layer="layers.1")
    cell, gate = (pictures(app)[f"LSTM: {name}"] for name in ("cell and state", "forget gate"))
    assert cell.rows == gate.rows
    assert (len(gate.rows) < 20, gate.rows[gate.picture.row]) == (True, 15)
    assert gate.picture.rows == [app.frame.shown.names[row] for row in gate.rows]


def test_a_model_that_is_behind_or_interfered_with_says_so(launch):
    app = opened(
        launch, EMPTY.replace("[]", '[{ kind = "attention" }] }, { name = "Other", layers = []')
    )
    said = set()

    def caught_up():
        said.add(app.view.step_remark.text())
        return app.session.settled

    app.click("LSTM", app.view.kinds)
    app.wait(caught_up)
    assert any(text.startswith("Catching up: step") and text.endswith("of 150") for text in said)
    app.settle()
    assert not app.view.step_remark.text()
    app.show("inside")
    app.settle()
    app.click("Silence")
    app.click("Lens")
    app.settle()
    assert app.view.step_remark.text() == "With your changes to its heads"


def test_a_vanishing_gradient_fades(launch):
    layers = ", ".join(['{ kind = "mlp" }'] * 12)
    deep = f'residual = false, norm = "none", activation = "tanh", layers = [{layers}]'
    app = opened(launch, EMPTY.replace("150", "0").replace("layers = []", deep))
    ribbon = [target.box for target in targets(app) if target.action == "gradients"]
    image = app.view.canvas.grab().toImage()
    scale = ribbon[0].height / 34
    shades = [image.pixelColor(within(each, 26 * scale, 11.5 * scale)) for each in ribbon]
    assert shades[0].lightnessF() > 0.9 > 0.7 > shades[-1].lightnessF()


def test_every_kind_of_layer_has_numbers_in_all_its_pictures(launch):
    every = "conv", "gate", "dense", "rnn", "gru", "lstm"
    layers = ", ".join(f'{{ kind = "{kind}" }}' for kind in every)
    decoder = 'decoder = [{ kind = "lstm" }, { kind = "cross_attention", score = "location" }]'
    app = opened(launch, EMPTY.replace("150", "0").replace("[] }", f"[{layers}], {decoder} }}"))
    for name, layer in app.frame.selected.model.named_layers.items():
        QTest.keySequence(app.view.canvas, "Right")
        drawn = [
            t
            for t in targets(app)
            if t.part == name and t.action == "select" and (t.picture or t.rows)
        ]
        assert len(drawn) >= len(layer.sketch().panels), name
        assert all(np.isfinite(t.picture.values).all() for t in drawn if t.picture)


def test_zooming_keeps_the_point_under_the_mouse(launch):
    app = opened(launch)

    def centre():
        return pictures(app)["Attention: keys, head 1"].box.centre

    canvas, before, start = app.view.canvas, centre(), app.session.experiment
    canvas.zoom_by(4, QPointF(*before))
    assert centre() == pytest.approx(before)
    grip = QPointF(*before).toPoint()
    app.drag(canvas, grip, grip + QPoint(60, 0))
    assert centre()[0] == pytest.approx(before[0] + 60)
    assert app.session.experiment == start
    QTest.keySequence(canvas, "0")
    assert centre() == pytest.approx(before)


@pytest.mark.parametrize("names", [TEMPLATES[:5], TEMPLATES[5:]])
def test_every_template_exports_its_diagram(launch, tmp_path, names):
    app = launch(EMPTY.replace("150", "0"))
    models = [
        template(name).but(colour=colour) for name, colour in zip(names, COLOURS, strict=False)
    ]
    app.session.edit(lambda draft: draft.but(models=models))
    app.show("network")
    for model in models:
        app.click(app.view.models.cards[models.index(model)])
        app.settle()
        app.dialog_answers.append(path := tmp_path / f"{model.name}.svg")
        app.menu("File", "Export", "This view as")
        texts = "\n".join(svg_texts(path.read_bytes())[0])
        assert all(model.label(name, short=True)[:4] in texts for name in model.named_layers)
        assert "this answer's gradient" in texts
        assert not any(
            word in texts for word in ("Drop a layer", "Drag a layer", "Maths ›", "Computing")
        )


def test_the_command_line_exports_the_diagram(qapp, tmp_path):
    (tmp_path / "small.toml").write_text(SMALL, encoding="utf-8")
    to = tmp_path / "network.svg"
    assert (
        export(str(tmp_path / "small.toml"), to, view="network", model="Attention", workers=1) == 0
    )
    texts = svg_texts(to.read_bytes())[0]
    assert {"queries", "head 2", "After MLP", "this answer's gradient"} <= set(texts)


def test_the_lens_and_patching_pages_follow_the_chosen_answer_and_second_example(launch):
    app = launch(
        SMALL.replace("steps = 40\nseeds = 2", "steps = 200\nseeds = 1\nlearning_rate = 0.01")
    )
    app.type(app.window.main_area.example.field, "a=1 b=2 c=3 c? a? b?")
    app.show("inside")
    app.click("Lens")
    app.settle()
    lens = app.view.pages["lens"]
    assert lens.map.pictures[0].texts[-2:] == [[*"312"], [*"312"]]
    app.click(lens.map, at=middle(lens.map.layouts()[0].cell(0, 1)))
    app.settle()
    runs = app.frame.selected
    terms = app.frame.answer(runs, list(lens.questions(app.frame, runs))[1][0])
    bars = bars_of(runs.model, terms, 20)
    assert [spot.tip for spot in lens.bars.drawing.spots] == [
        f"{row.name}: {number(x)}" for row, x in bars
    ]
    *parts, total = (value for row, value in bars if not row.within)
    assert "logit of “1”, the right answer" in lens.right.title.text()
    assert sum(parts) == pytest.approx(total, abs=1e-3)

    app.click("Patching")
    page = app.view.pages["patching"]
    compared = page.field.text()
    app.type(page.field, "a=7 b=2")
    assert "as many tokens as in the first: 6, not 4" in page.field.error.text()
    app.key("Esc")
    assert (page.field.text(), page.field.error.isVisible()) == (compared, False)
    app.type(page.field, "a=7 b=2 c=3 c? a? b?")
    app.settle()
    assert "answers 1 to the first example and 7 to the second" in page.about.text()
    assert page.streams.pictures[0].values == pytest.approx(np.eye(6)[[0, 4, 4]], abs=1e-3)
    assert page.streams.describe(0, 0, 0).endswith("share that comes back 100.0%")
    app.type(page.field, "a=1 b=2 c=3 c? a? b?")
    app.settle()
    assert "no difference to trace" in app.text()
    app.click("Suggest another")
    app.settle()
    assert page.field.text().split()[1:] == ["b=2", "c=3", "c?", "a?", "b?"]
    assert page.streams.pictures


def test_every_page_that_a_scene_can_name_opens_and_is_captured_as_itself(launch):
    app = launch()
    app.show("inside")
    for name in [x for x in VIEWS["inside"].pages if x != "answer"]:  # which test_vit.py opens
        app.view.enter(Scene(title="", view="inside", page=name))
        app.view.refresh()
        app.settle()
        assert app.window.main_area.capture()["page"] == name
        assert app.view.pages[app.view.tabs.value].isVisible()
        if name == "messages":
            assert app.view.pages["heads"].lines.isVisible()


def test_two_heads_fill_their_pane(launch):
    app = launch()
    app.show("inside")
    app.settle()
    grid = app.view.pages["heads"].grid
    used = grid.layouts()[0].margins.tile.united(grid.layouts()[1].margins.tile)
    assert used.width * used.height > 0.7 * grid.width() * grid.height()


def test_the_rarer_views_are_behind_one_menu_and_the_menu_bar_has_every_view(launch):
    app = launch()
    views = app.window.main_area.heading.views
    assert list(views.tabs.buttons) == ["race", "network", "inside", "gradients"]
    app.choose("More views", "Code")
    assert (app.window.main_area.name, views.more.text()) == ("code", "Code  ▾")
    app.menu("View", "Network")
    assert app.window.main_area.name == "network"
    app.key("F5")
    assert not app.window.menuBar().isVisible()


def test_a_block_or_a_layer_is_duplicated_by_mouse_and_keys_and_undone_at_once(launch):
    app = opened(launch, CHANGED)
    start = app.session.experiment
    press(app, "layers.1", "select")
    press(app, "layers.1", "duplicate")
    menu = QApplication.activePopupWidget()
    menu.actions()[0].trigger()
    menu.close()
    assert kinds(app) == ["attention", "attention", "mlp", "attention", "mlp"]
    assert app.session.selection.layer == "layers.3"
    QTest.keySequence(app.view.canvas, "Ctrl+Shift+D")
    assert kinds(app)[3:] == ["attention", "attention", "mlp"]
    QTest.keySequence(app.view.canvas, "Ctrl+D")
    assert kinds(app)[3:] == ["attention", "attention", "mlp", "attention", "mlp"]
    app.open_model(0)
    app.choose("Duplicate this layer", "Duplicate the layer")
    assert [layer.heads for layer in app.session.experiment.models[0].layers[:3]] == [4, 4, 2]
    for _ in range(4):
        app.key("Ctrl+Z")
    assert app.session.experiment == start
