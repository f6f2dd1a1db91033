"""A pretrained model in the real window: getting it, and every view of it."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import explorer
from explorer.engine.messages import Unanswered
from explorer.figures import maps
from explorer.files.opening import load_experiment
from explorer.hub.folders import download_folder
from explorer.spec.views import VIEWS
from tests.tiny import experiment_on, race_with, tiny
from tests.widgets.driver import middle
from widgets.export.figures import figure_of
from widgets.views.inside.heads import HeadsPage
from widgets.views.inside.lens import LensPage
from widgets.views.inside.maths import MathsPage
from widgets.views.inside.patching import PatchingPage

TEXT = "the café   🎉 <b>at"


@pytest.fixture(autouse=True)
def _wall_of_heads(monkeypatch):
    """A tiny model's 12 heads are laid out as GPT-2's 144 are."""
    monkeypatch.setattr(maps, "_MANY_HEADS", 8)


def page_of(app, kind, tab):
    app.show("inside")
    app.click(tab, within=app.view.tools)
    app.settle()
    return app.visible(kind)[0]


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_every_view_shows_the_models_own_numbers_for_one_text(launch, tmp_path, family):
    model = explorer.pretrained(tiny(tmp_path / "model", family))
    app = launch(experiment_on("model"))
    app.view.prompt.selectAll()
    QTest.keyClicks(app.view.prompt, "the cat")
    app.show("inside")
    assert app.window.main_area.example.field.text() == "the cat"
    app.window.main_area.example.field.setText(TEXT)
    app.window.main_area.example.field.returnPressed.emit()
    weights, logits = model.attention(TEXT, start=True), model.logits(TEXT, start=True)

    heads = page_of(app, HeadsPage, "Heads")
    assert [picture.tag for picture in heads.grid.pictures][3:6] == ["0.3", "1.0", "1.1"]
    app.click(heads.grid, at=middle(heads.grid.layouts()[5].cells))
    np.testing.assert_allclose(heads.large.pictures[0].values, weights["layers.2"][1], atol=1e-5)
    assert {"<start>", "<c3>", "␣␣"} <= set(heads.large.pictures[0].columns)
    app.click("Leave out the first token")
    (picture,) = heads.large.pictures
    assert picture.describe(3, 0).endswith("left out")
    np.testing.assert_allclose(picture.values[:, 1:], weights["layers.2"][1][:, 1:], atol=1e-5)

    maths = page_of(app, MathsPage, "Maths")
    for stage in list(maths.stages.buttons):
        app.click(maths.stages.buttons[stage])
        app.window.grab()
    softmax = maths.arithmetic.stages["softmax"].numbers[-1].values[:, 0]
    np.testing.assert_allclose(softmax, weights["layers.2"][1, -1], atol=1e-5)
    (lens,) = page_of(app, LensPage, "Lens").map.pictures
    assert lens.rows[-2] == "After block 2"
    assert lens.texts[-2][-1] == app.frame.task.classes[logits[-1].argmax()]
    patching = page_of(app, PatchingPage, "Patching")
    assert patching.streams.pictures[0].values[-1, -1] == pytest.approx(1, abs=1e-3)
    assert np.isfinite(patching.heads.pictures[0].values).all()
    for tab in ("Embeddings", "Positions"):
        app.click(tab)
        app.settle()
        assert "Computing" not in app.text()
    app.show("network")
    app.settle()
    odds = np.exp(logits[-1]) / np.exp(logits[-1]).sum()
    np.testing.assert_allclose(app.view.canvas.diagram.flow.probabilities, odds, atol=1e-5)
    assert b"block 2" in figure_of(app.window.main_area, ".svg")

    app.show("write")
    assert app.view.prompt.text() == TEXT
    app.click("Next token")
    app.wait(lambda: len(app.session.example) == len(logits) + 1)


def test_beside_a_small_model_every_view_works_for_either(launch, tmp_path):
    tiny(tmp_path / "model")
    app = launch(race_with("./model"))
    app.settle()
    for card, runs in zip(app.view.cards, app.frame.models, strict=True):
        score = f"loss {runs.value('character_loss'):.2f}"
        assert card.heading.content[2:4] == (score, "per character")
    assert app.view.charts[0].plot.title == "Loss per character"
    for model in ("Small", "Published"):
        app.session.select(model=model)
        for name, view in VIEWS.items():
            app.show(name)
            app.settle()
            for page in view.pages.values() if name in ("race", "inside") else ():
                if page in app.text(app.view.tools):
                    app.click(page, within=app.view.tools)
                    app.settle()
    answers = app.session.engine.store.answers
    asked = {(probe.key, type(probe.question).__name__) for probe in answers}
    small, published = (
        {kind for key, kind in asked if key == runs.history.spec.key} for runs in app.frame.models
    )
    assert "TakeStep" in small  # which the published model, being wholly frozen, cannot take
    assert published == {*small, "Load"} - {"TakeStep"}
    (refusal,) = (answer for answer in answers.values() if isinstance(answer, Unanswered))
    assert "a stand-alone script cannot hold" in refusal.reason


def test_what_needs_training_is_absent_and_comes_back_with_the_next_task(launch, tmp_path):
    app = launch()
    app.drop(tiny(tmp_path / "model"))
    app.settle()
    assert list(app.window.main_area.heading.views.tabs.buttons) == ["write", "network", "inside"]
    assert not any(x.isVisible() for x in (app.window.toolbar.play, app.panel.models))
    for keys in ("Space", "S", "Ctrl+B", "Ctrl+R", *map(str, range(1, len(VIEWS) + 1))):
        app.key(keys)
        assert not VIEWS[app.window.main_area.name].needs_training
    app.choose(app.panel.task.kind, "Reverse")
    app.set("training", "steps", 5)
    app.session.race.play()
    app.settle()
    assert (app.frame.step, app.window.toolbar.play.isVisible()) == (5, True)
    assert app.session.engine.schedule.goals.keys() == {
        history.spec.key for history in app.session.runs.histories
    }

    models = app.session.experiment.models
    app.choose(app.panel.task.kind, "Pretrained")
    assert "Download (549 MB)" in [
        button.text() for button in app.visible(type(app.window.toolbar.play))
    ]
    app.dialog_answers[:] = [tmp_path / "model", tmp_path / "saved.toml"]
    app.choose(app.panel.pretrained.choice, "From a folder")
    app.settle()
    assert "12 in all" in app.text()
    app.key("Ctrl+S")
    assert 'model = "./model"' in (tmp_path / "saved.toml").read_text()
    assert load_experiment(tmp_path / "saved.toml").models == models


def test_a_text_is_kept_for_another_model_and_never_cut_in_silence(launch, tmp_path):
    tiny(tmp_path / "model")
    tiny(tmp_path / "other", "llama")
    app = launch(experiment_on("model"))
    app.show("inside")
    app.type(app.window.main_area.example.field, "the cat")
    for folder in ("nowhere", "other"):
        app.dialog_answers[:] = [tmp_path / folder]
        app.choose(app.panel.pretrained.choice, "From a folder")
        app.settle()
    assert (app.frame.task.model.family, app.frame.task.text(app.frame.shown.tokens)) == (
        "llama",
        "the cat",
    )
    app.show("write")
    app.view.prompt.insert(" and the cat" * 200)
    app.wait(lambda: "Any more was left out" in app.text())
    app.show("inside")
    assert f"last {len(app.frame.example) - 1} of " in app.text()


def test_heads_are_sorted_by_a_measured_role_and_silenced_together(launch, tmp_path):
    def with_heads_that_look_at_themselves(made):
        """Equal queries and keys, and large ones."""
        both = made["transformer.h.1.attn.c_attn.weight"]
        both[:, 24:48] = both[:, :24] = 5 * both[:, :24]
        return made

    tiny(tmp_path / "model", tensors=with_heads_that_look_at_themselves)
    app = launch(experiment_on("model"))
    heads = page_of(app, HeadsPage, "Heads")
    app.choose(heads.all.order, "role: itself")
    tags = [picture.tag.split() for picture in heads.grid.pictures]
    assert {name for name, _ in tags[:4]} == {"1.0", "1.1", "1.2", "1.3"}
    shares = [int(share[:-1]) for _, share in tags]
    assert shares == sorted(shares, reverse=True)
    app.click("Silence the")
    app.settle()
    silenced = app.session.selection.intervention.silenced
    assert {layer for layer, _ in silenced} == {"layers.2"}
    assert [picture.tag.split() for picture in heads.grid.pictures] == tags
    app.click(heads.grid, at=QPoint(12, 20))
    assert "(silenced)" in heads.one.title.text()
    app.show("write")
    assert app.view.warning.text() == "With your changes to its heads."


def test_a_download_is_offered_with_its_size_and_can_be_stopped_and_resumed(hub, launch):
    hub.cut_at, hub.waits = 60_000, True
    app = launch(experiment_on("tiny/gpt2"))
    assert ("is not here yet" in app.text(), hub.requests) == (True, [])
    app.click("Ask the hub for its size")
    card = app.window.main_area.model_card
    app.wait(lambda: card.fetch.isVisible() and card.fetch.text() == "Download (0.1 MB)")
    assert ("GET", "model.safetensors", 0) not in hub.requests
    app.click(card.fetch)
    download = app.session.downloads.of("tiny/gpt2")
    withheld = (hub.folder / "tiny/gpt2/model.safetensors").stat().st_size - hub.cut_at
    app.wait(lambda: download.total - download.done == withheld and card.bar.value() > 300)
    app.click("Cancel")
    assert "Stopped at 0.1 MB of 0.1 MB" in app.text()
    hub.cut_at = None
    app.click("Resume")
    hub.go_on.set()
    app.wait(lambda: not card.isVisible())
    app.settle()
    assert hub.requests[-1][2] >= 60_000
    assert "What comes after" in app.text()
    assert (app.session.document.unsaved, app.session.document.can_undo) == (False, False)

    path = download_folder("tiny/gpt2") / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-4] + bytes(4))
    app = launch(experiment_on("tiny/gpt2"))
    app.wait(lambda: "is damaged" in app.text())
    hub.status = 500
    app.click("Ask the hub")
    app.wait(lambda: "error 500" in app.text())


def test_a_scene_is_as_written_once_its_model_has_arrived(hub, launch):
    scene = 'title = "One"\nshow = ["diagram"]\nexample = "the cat"\nlayer = "layers.2"\nhead = 3'
    app = launch(f"{experiment_on('tiny/gpt2')}\n[[lesson.scenes]]\n{scene}")
    app.click("Ask the hub for its size")
    card = app.window.main_area.model_card
    app.wait(lambda: card.fetch.isVisible() and card.fetch.text() == "Download (0.1 MB)")
    app.click(card.fetch)
    app.wait(lambda: not card.fetch.isVisible())
    app.wait(lambda: card.fetch.isVisible() or not card.isVisible())
    assert not card.isVisible(), "the download is offered again"
    app.settle()
    assert app.frame.task.text(app.frame.shown.tokens) == "the cat"
    assert "Attention 1, head 3" in app.text()


def test_prepare_says_what_it_will_download_and_fetches_it(hub, launch):
    tiny(hub.folder / "openai-community" / "gpt2")
    app = launch("gpt2")
    app.key("Ctrl+L")
    gallery = app.window.teaching.gallery
    gallery.search.setText("ChatGPT")
    assert (gallery.prepare.button.text(), hub.requests) == ("Prepare, and download 549 MB", [])
    app.click(gallery.prepare.button)
    app.wait(
        lambda: gallery.prepare.button.text() == "Prepare" and gallery.lessons.tiles[0].prepared
    )
    app.key("Esc")
    app.settle()
    assert app.screen.isVisible()
