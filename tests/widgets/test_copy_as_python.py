"""Copy as Python, on every view and page: the code is run, and must give the window's numbers."""

import re

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QMenu

import explorer
from explorer.spec.training import Intervention
from tests.tiny import chatting, experiment_on, tiny
from tests.widgets.copied import close, compare, copied, executed, pages_of
from tests.widgets.driver import SMALL
from tests.widgets.test_choosing_heads import DECODER, PICTURES, click_cell, page

TEXT = """
task = { kind = "text" }
training = { steps = 4, batch = 4, seeds = 1, schedule = "cosine" }
[[models]]
name = "It's \\"mine\\""
width = 8
position = "alibi"
layers = [{ kind = "attention", heads = 2, causal = true }]
"""


@pytest.fixture(autouse=True)
def _trained_once(monkeypatch):
    train, kept = explorer.train, {}

    def once(experiment, **options):
        key = str(experiment), str(options)
        if key not in kept:
            kept[key] = train(experiment, **options, workers=1, progress=False)
        return kept[key]

    monkeypatch.setattr(explorer, "train", once)


def interfere(app):
    app.settle()
    model = app.frame.selected.model
    (first, *_), (layer, head) = model.heads, model.heads[-1]
    own = Intervention(silenced=(first,) if model.heads[1:] else (), temperatures=((layer, 0.5),))
    app.session.select(model=model.name, layer=layer, head=head, intervention=own)


def check_pages(app, pages):
    for view, name in pages:
        app.window.main_area.show_page(view, name)
        app.settle()
        code = copied(app)
        assert "Copied as Python" in app.text(), (view, name)
        assert max(map(len, code.splitlines())) <= 100
        assert compare(app, executed(code)), code


def from_menu(app, widget):
    app.window.exporter.offer_figure(widget, widget.pos())
    [menu] = app.visible(QMenu)
    next(action for action in menu.actions() if action.text() == "Copy as Python").trigger()
    menu.close()
    return executed(QApplication.clipboard().text())


def test_every_page_of_an_edited_race_at_another_seed_and_step(launch):
    app = launch(SMALL)
    app.open_model(1)
    app.set("models", 1, "position", "learned")
    interfere(app)
    app.rewind(10)
    app.session.select(seed=1, row=3, token=4)
    unprobed = ("cost", "code")
    check_pages(app, [(view, name) for view, name in pages_of(app) if view not in unprobed])

    for view, name in (("beyond", ""), ("gradients", "norms")):
        app.window.main_area.show_page(view, name)
        app.settle()
        names = executed(copied(app))
        assert [(x.model, x.seed, x.steps) for x in names["others"]] == [("Dense", 1, 10)]
        assert ">Dense<" in names["last"].figure().svg()
    for wrong in ("Dense", [names["run"]], names["others"] * 2):
        with pytest.raises(explorer.BadInputError, match="each other model"):
            names["run"].beyond(beside=wrong)
    assert app.window.notice.geometry().bottom() <= app.window.menuBar().height() + 4

    app.window.main_area.show_page("race", "influence")
    app.settle()
    assert type(executed(copied(app))["last"]).__name__ == "Influence"
    dense = app.frame.models[0]
    assert from_menu(app, app.view.cards[0])["run"].model == "Dense"
    names = from_menu(app, app.view.charts[0])
    assert "loss" in names["last"].svg().lower()
    close(names["results"].run("Dense").loss, dense.values("loss")[0])

    app.window.main_area.show_page("cost", "thousand")
    app.shown()
    assert executed(copied(app))["cost"]["width"] == [1000, 1000]


def test_the_script_and_a_sweep(launch):
    app = launch(TEXT)
    app.show("code")
    app.settle()
    app.click("Copy", within=app.view)
    script = QApplication.clipboard().text()
    app.key("Ctrl+Shift+C")
    assert executed(QApplication.clipboard().text())["run"].script() == script

    app.show("sweep")
    assert (copied(app), "No sweep is on show" in app.text()) == ("", True)
    app.view.fields[0].choose("training.batch")
    app.view.fields[0].values.setText("2, 4")
    app.click("Run")
    app.wait(lambda: app.view.sweep and app.view.sweep.finished)
    app.view.measure.choose("loss")
    code = copied(app)
    assert code.endswith('sweep.figure("loss")\n')
    losses = [x.loss for cell in app.view.sweep.cells for x in cell.results[0].outcomes]
    close(executed(code)["sweep"].table()["loss"], losses)


def test_a_text_with_its_prompt_its_dials_and_what_was_written(launch):
    app = launch(TEXT)
    interfere(app)
    app.rewind(2)  # its schedule needs all the steps, so the code must go back
    app.show("write")
    app.type(app.view.prompt, "an")
    app.wait(lambda: app.session.writing.written and not app.view._left)
    app.view.dials.changed.emit("top_k", 3)
    check_pages(app, [("write", ""), ("race", "writing"), ("inside", "positions")])


def test_a_ranking_of_a_decoders_heads(launch):
    app = launch(DECODER)
    app.session.select(layer="decoder.0", head=1)
    heads = page(app, "heads")
    click_cell(app, heads.large, 4, 2)
    names = from_menu(app, heads.all)
    ranking = names["last"]
    assert list(zip(ranking["layer"], ranking["head"], strict=True)) == heads.all.heads[:2]
    drawn = executed(copied(app))["last"].svg()
    assert re.search(r"By weight: \S+ at 4 → \S+ at 2", drawn)
    assert all(f">{weight:.0%}<" in drawn for weight in ranking["weight"])


def test_all_races_are_compared(launch):
    app = launch('variants = [{ name = "Slow", training.learning_rate = 0.0001 }]' + TEXT)
    app.window.main_area.show_page("race", "variants")
    app.settle()
    names = executed(copied(app))
    assert "in each race" in names["last"].svg()
    with pytest.raises(explorer.BadInputError, match="several races"):
        names["results"].figure(variant="Slow", compare=True)


def test_a_picture_that_was_drawn(launch):
    app = launch(PICTURES)
    interfere(app)
    task = app.session.task
    pixels = np.random.default_rng(0).integers(256, size=task.size, dtype=np.uint8)
    app.session.examples.show_typed(task.text(task.tokens_of(pixels)))
    check_pages(app, [("race", "influence"), ("inside", "patching"), ("gradients", "norms")])


def test_a_published_model_with_and_without_its_template(launch, tmp_path):
    tiny(tmp_path / "model")
    chatting(tmp_path / "model")
    app = launch(experiment_on("model"))
    interfere(app)
    app.show("write")
    app.settle()
    app.click("Next token", within=app.view.body)  # a reply, which no typed text gives
    app.wait(lambda: app.session.writing.written)
    check_pages(app, [("write", ""), ("inside", "heads")])
    app.show("write")
    app.click("Raw text")
    app.session.examples.show_typed("the cat and the hat")
    app.session.select(token=len(app.session.example) - 2)
    check_pages(app, [("inside", "lens"), ("network", ""), ("inside", "embeddings")])
    app.show("write")
    app.session.select(skip_first=True, layer="")
    app.settle()
    assert "leaving out the first" in executed(copied(app))["last"].svg()


def test_a_run_that_diverged_is_taken_from_before_that(launch):
    app = launch(TEXT.replace("steps = 4,", 'steps = 40, optimiser = "sgd", learning_rate = 10,'))
    app.settle()
    assert app.frame.selected.endings
    check_pages(app, [("inside", "heads")])
    app.show("race")
    assert executed(copied(app))["results"].runs[0].status == "diverged"


def test_a_slide_points_to_its_full_view(launch):
    app = launch(SMALL + '[[lesson.scenes]]\ntitle = "One"\nshow = "chart"\n')
    app.window.player.begin()
    app.shown()
    assert (copied(app), "Press F" in app.text()) == ("", True)
