from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from explorer.analysis.questions import InputGradient, RunExample, Script
from explorer.layers.attention.spec import ScoreFunction
from explorer.spec.model import COLOURS
from explorer.spec.views import VIEWS
from tests.widgets.driver import SMALL, middle
from widgets.kit import theme

SOLVED = SMALL.replace("steps = 40\nseeds = 2", "steps = 200\nseeds = 1\nlearning_rate = 0.01")
MIXED = """
[task]
kind = "reverse"
length = 5
[training]
steps = 10
seeds = 1
[[models]]
name = "Pair"
width = 8
position = "relative"
layers = [{ kind = "gru", bidirectional = true }]
decoder = [{ kind = "attention" }, { kind = "cross_attention", score = "additive" }]
[[models]]
name = "Fixed"
width = 8
position = "sinusoidal"
layers = [{ kind = "conv" }, { kind = "gate", hidden = 4 }, { kind = "lstm" }]
[[models]]
name = "Bare"
layers = []
[[models]]
name = "Doomed"
width = 8
position = "rotary"
layers = [{ kind = "attention" }]
training = { optimiser = "sgd", learning_rate = 1e20 }
"""


def visit_everything(app):
    for view in VIEWS:
        app.show(view)
        for page in VIEWS["inside"].pages if view == "inside" else [None]:
            if page:
                app.window.main_area.show_page(view, page)
            # The stopwatch has its own test, and takes seconds.
            app.shown() if view == "cost" else app.settle()
            app.window.grab()
            yield view, page


def test_a_rewound_step_looks_as_it_did_live(launch):
    app = launch(pace="watch")
    app.wait(lambda: app.frame.step >= 10)
    app.click("Pause")
    app.settle()
    step, live = app.frame.step, [card.grab().toImage() for card in app.view.cards]
    app.choose("Pace", "full")
    app.click("Play")
    app.settle()
    assert [card.grab().toImage() for card in app.view.cards] != live
    app.session.engine.store.answers.clear()
    app.rewind(step + 1)
    assert app.frame.step == step
    assert [card.grab().toImage() for card in app.view.cards] == live
    assert {chart.plot.now for chart in app.view.charts} == {step}
    app.key("]")
    assert app.frame.step == step + 5


def test_the_timeline_stays_under_the_hand(launch):
    app = launch()
    app.settle()
    timeline, values = app.window.toolbar.timeline, []

    def note():
        held = timeline.value()
        QTest.qWait(20)
        values.append((held, timeline.value()))

    app.drag(timeline, *(QPoint(x, 5) for x in range(timeline.width(), 0, -23)), between=note)
    assert all(held == later for held, later in values)
    assert any(held % 5 for held, _ in values)
    assert timeline.value() % 5 == 0


def test_looking_and_intervening_leave_the_numbers_unchanged(launch):
    app = launch()
    app.settle()
    untouched = app.numbers()
    app = launch(pace="slow")
    for view in ("network", "inside", "gradients", "beyond", "cost"):
        app.show(view)
        app.key("S")
        app.wait(lambda: not app.session.playback.moving)
        if view == "inside":
            app.click("Silence")
    app.show("race")
    app.choose("Pace", "full")
    app.key("Space")
    app.settle()
    assert app.numbers() == untouched


def test_a_hidden_view_asks_for_nothing(launch):
    app = launch()
    for view in ("network", "inside", "gradients", "beyond", "code"):
        app.show(view)
    app.show("race")
    app.settle()
    app.session.engine.store.answers.clear()
    app.set("training", "steps", 60)
    app.settle()
    asked = {type(probe.question) for probe in app.session.engine.store.answers}
    assert asked == {RunExample, InputGradient}  # the second is for the cards' diagnoses


def test_silencing_and_temperature_act_on_the_answers_at_once(launch):
    app = launch(SOLVED)
    app.show("inside")
    app.settle()
    page = app.view.pages["heads"]
    assert "same symbol" in page.grid.pictures[0].caption + page.grid.pictures[1].caption
    assert all(chip.right for chip in page.large.pictures[0].chips if chip)
    for at in list(page.grid.layouts()):
        app.click(page.grid, at=middle(at.switch))
    app.settle()
    before, after = (float(word[:-1]) for word in page.effect.text().split() if word.endswith("%"))
    assert before > 95
    assert after < 30
    app.click("Restore")
    app.drag(page.temperature, QPoint(page.temperature.width(), 5))
    app.settle()
    assert page.large.pictures[0].values.max() < 0.3

    app.move(page.grid, middle(page.grid.layouts()[1].cells))
    assert (page.one.title.text(), app.session.selection.head) == ("Head 2", 0)
    app.click(page.grid, at=middle(page.grid.layouts()[1].cells))
    assert app.session.selection.head == 1


def test_a_change_from_here_is_a_branch_that_is_saved_and_reproduces(launch, tmp_path):
    app = launch()
    app.settle()
    app.rewind(20)
    app.click("Change from here")
    app.type(app.window.findChild(type(app.window.focusWidget().parent())).value, "0,05")
    app.settle()
    numbers = app.numbers()
    for step in range(0, 45, 5):
        same = numbers["Attention from 20", 0, step] == numbers["Attention", 0, step]
        assert same == (step <= 20)
    app.key("Ctrl+S")
    app = launch(tmp_path / "experiment.toml")
    app.settle()
    assert app.numbers() == numbers


@pytest.mark.parametrize("score", ScoreFunction.__args__)
def test_the_maths_on_screen_multiplies_out(launch, score):
    layer = f'"attention", score = "{score}", causal = true, temperature = 2 }}'
    app = launch(
        SMALL.replace('"attention" }', layer).replace(
            "width = 16", 'width = 16\nposition = "alibi"'
        )
    )
    app.show("inside")
    app.click("Maths")
    app.settle()
    page, shown = app.view.pages["maths"], {}
    assert len(page.arithmetic.stages) == 7
    for stage in list(page.arithmetic.stages):
        app.click(page.stages.buttons[stage])
        formula = page.own.grab().toImage()
        assert len({formula.pixel(x, 25) for x in range(200)}) > 1
        shown |= {picture.title: picture.values.squeeze() for picture in page.pictures.pictures}
    x = np.pad(shown["The input x"], ((0, 0), (0, 1)), constant_values=1)  # for the bias
    products = {"query": "Queries q", "key": "Keys k", "value": "Values v"}
    for role in products.keys() - {"key" * (score == "location")}:
        assert x @ shown[f"The {role} matrix W"] == pytest.approx(shown[products[role]], abs=1e-5)
    if score.endswith("dot"):
        assert shown["Keys k"] @ shown["The query q"] == pytest.approx(shown["Scores s"], abs=1e-4)
    scale = 8**0.5 if score == "scaled_dot" else 1
    logits = ((shown["Scores s"] / scale + shown["Position bias b"]) / 2)[:4]
    assert np.isnan(shown["Logits ℓ"][4:]).all()
    weights = np.exp(logits) / np.exp(logits).sum()
    assert shown["Weights a"][:4] == pytest.approx(weights, abs=1e-5)
    assert weights @ shown["Values v"][:4] == pytest.approx(shown["Their weighted sum z"], abs=1e-5)
    runs = app.frame.selected
    result = app.frame.answer(runs, RunExample(app.frame.example, influence=False))
    assert shown["Probabilities p"] == pytest.approx(result.probabilities[0])


def test_parameters_stay_put_between_examples_and_attention_does_not(launch):
    app = launch()
    app.show("inside")
    app.click("Maths")
    app.settle()
    app.click("Weights")
    page = app.view.pages["maths"].weights
    for name in ("Attention", "Dense"):
        app.click(name, app.view.models)
        app.settle()
        fixed, computed = page.fixed.grab().toImage(), page.computed.pictures[0].values
        app.click("Next example")
        app.settle()
        assert page.fixed.grab().toImage() == fixed
        assert not np.allclose(page.computed.pictures[0].values, computed)


@pytest.mark.parametrize("step", [0, 10])
def test_every_view_has_something_to_say_for_every_kind_of_model(launch, step):
    app = launch(MIXED)
    app.settle()
    app.rewind(step)
    for name in ("Pair", "Fixed", "Bare", "Doomed"):
        app.session.select(model=name)
        for view, page in visit_everything(app):
            assert "Computing" not in app.text(), (name, view, page)
            if page == "heads" and name == "Fixed":
                assert "has no attention" in app.text()
            if page and name == "Doomed" and step:
                assert "diverged at step" in app.text()


def test_cross_attention_has_two_different_axes(launch):
    app = launch(MIXED.replace('"reverse"\nlength = 5', '"lookup"\npairs = 3'))
    app.session.select(model="Pair", layer="decoder.1")
    app.show("inside")
    app.settle()
    picture = app.view.pages["heads"].large.pictures[0]
    assert picture.values.shape == (3, 6)
    assert picture.columns == app.frame.shown.names


def test_all_models_hidden_is_explained_in_every_view(launch):
    app = launch()
    for row in app.panel.models.rows:
        app.click(row.eye)
    assert "Every model is hidden" in app.text()
    for view, page in visit_everything(app):
        if view != "sweep":  # a sweep trains hidden models too
            assert "Every model is hidden" in app.text(app.view), (view, page)


def test_a_view_that_waits_for_its_answers_says_so(launch, monkeypatch):
    app = launch()
    app.settle()
    app.session.engine.store.answers.clear()
    monkeypatch.setattr(app.session.engine, "ask", lambda probes: None)
    pages = [("inside", page) for page in VIEWS["inside"].pages if page != "positions"]
    for view, page in [("race", ""), ("network", ""), *pages, ("beyond", "")]:
        app.window.main_area.show_page(view, page)
        app.wait(lambda view=view: app.frame.selection.view == view and app.view.isVisible())
        app.window.main_area.show_frame(app.frame)
        app.wait(lambda: "Computing" in app.text(app.view))


def test_a_diagnosis_has_a_remedy_that_works_on_a_click(launch):
    app = launch(SOLVED.replace('"lookup"\npairs = 3', '"reverse"\nlength = 5'))
    app.show("gradients")
    app.click("Norms and diagnoses")
    app.settle()
    assert "Attention: cannot see order" in app.text()
    assert [series.name for series in app.view.norms.by_distance.plot.series] == [
        "Dense",
        "Attention",
    ]
    layers = app.view.norms.by_layer.plot.series
    assert [each.name for each in layers] == ["Embedding", "Attention", "Per-token MLP", "Read-out"]
    inks = {theme.colour(each).name() for each in (*COLOURS, *(x.colour for x in layers))}
    assert len(inks) == len(COLOURS) + 4
    app.click("Add learned positions")
    app.settle()
    assert app.frame.models[1].value("accuracy") > 0.95
    assert "cannot see order" not in app.text()


def test_beyond_training_tells_whose_answer_follows_and_opens_the_worst_example(launch):
    app = launch(SOLVED)
    app.show("beyond")
    app.settle()
    assert app.view.rearranged.grid.rows[0][1][2] == "changed"
    assert app.view.rearranged.grid.rows[1][1][2] == "followed"
    dense, attention = (series.curve.x.max() for series in app.view.by_length.plot.series)
    assert (dense, attention) == (6, 24)
    worst = app.view.worst.mistakes[1].example
    app.click(app.view.worst.buttons[1])
    assert (app.window.main_area.name, app.frame.example) == ("race", worst)


def test_cost_has_formulas_far_past_what_fits_and_times_what_does(launch):
    app = launch()
    app.show("cost")
    app.choose("Length", "1,000")
    app.choose("Width", "1,000")
    attention = app.view.layers.rows[1][1]
    assert attention[:3] == ["Attention", "4.01M", "6G"]  # 4·N·D² + 2·N²·D
    app.choose("Length", "the task")
    app.choose("Width", "each")
    app.settle()
    assert app.view.formulas["length"].plot.series[0].curve.x.max() == 10_000
    for series in app.view.timings["length"].plot.series:
        assert len(series.curve) >= 4
        assert (series.curve.mean > 0).all()


def test_the_code_beside_a_model_is_its_script(launch):
    app = launch()
    app.show("code")
    app.settle()
    code = app.view.code.toPlainText()
    assert "class Attention(nn.Module)" in code
    assert "class Dense" not in code
    compile(code, "shown", "exec")
    assert replace(Script(40), name="Attention") in {
        p.question for p in app.session.engine.store.answers
    }


def test_a_sweep_fills_its_map_and_a_cell_opens_its_race(launch):
    app = launch()
    app.show("sweep")
    app.type(app.view.fields[0].values, "2, 4, 9000")
    app.click("Run")
    app.wait(lambda: app.view.sweep.finished and app.view.run.text() == "Run")
    picture = app.view.map.pictures[0]
    assert np.isfinite(picture.values).tolist() == [[True, True, False]] * 3
    assert picture.rows == ["Dense", "Attention", "best guess"]
    assert picture.texts[0][2] == "refused"
    assert [len(series.curve) for series in app.view.chart.plot.series] == [2, 2, 2]
    app.click(app.view.map, at=middle(app.view.map.layouts()[0].cell(1, 1)))
    app.settle()
    assert (app.window.main_area.name, app.frame.task.spec.pairs) == ("race", 4)
    assert app.frame.models[1].value("accuracy") == pytest.approx(picture.values[1, 1])


def test_an_edit_that_removes_a_silenced_head_ends_the_silencing(launch):
    app = launch()
    app.session.select(model="Attention", layer="layers.0", head=1)
    app.show("inside")
    app.settle()
    app.click("Silence")
    assert app.frame.intervention(app.frame.selected).silenced == (("layers.0", 1),)
    app.open_model(1)
    app.set("models", 1, "layers", 0, "heads", 1)
    app.settle()
    assert [picture.switch for picture in app.view.pages["heads"].grid.pictures] == [True]


def test_a_single_answer_has_its_influence_set_in_lines_of_tokens(launch):
    app = launch(SMALL.replace('"lookup"\npairs = 3', '"first"\nlength = 23'))
    app.settle()
    heat_map = app.view.cards[0].map
    picture = heat_map.pictures[0]
    result = app.frame.answer(app.frame.models[0], RunExample(app.frame.example))
    assert len(picture.values) > 1
    assert picture.values.ravel()[:23].tolist() == result.influence[0].tolist()
    assert [text for line in picture.texts for text in line if text] == app.frame.shown.names
    position = picture.values.shape[1] + 2
    assert heat_map.describe(0, 1, 2).startswith(
        f"{app.frame.shown.names[position]}, at position {position}"
    )


def test_heads_and_maths_show_the_same_recorded_temperature_at_every_step(launch):
    change = 'changes = [{ step = 20, layer = "layers.0", temperature = 4 }]'
    app = launch(f"{SMALL}{change}\n")
    app.show("inside")
    app.settle()
    for step in (15, 20, 25):
        app.rewind(step)
        app.click("Heads")
        app.settle()
        heads = app.view.pages["heads"]
        degrees, row = heads.degrees.text(), app.frame.shown.query_row("layers.0")
        weights = heads.large.pictures[0].values[row]
        app.click("Maths")
        app.settle()
        stages = app.view.pages["maths"].arithmetic.stages.values()
        shown = {each.title: each.values.squeeze() for stage in stages for each in stage.numbers}
        temperature = float(degrees.split()[-1])
        assert temperature == (4 if step > 20 else 1)
        assert shown["Logits ℓ"] == pytest.approx(shown["Scores s"] / 8**0.5 / temperature)
        assert shown["Weights a"] == pytest.approx(weights)
