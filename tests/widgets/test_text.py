"""Writing and importing, in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import explorer
from explorer.analysis.sampling import chances
from explorer.files import proposals
from explorer.session.drafts import Drafts
from explorer.spec.sampling import Sampling
from explorer.spec.views import VIEWS
from tests.strategies import DOUBLED, LINES

NAMES = """
task = { kind = "text" }
training = { steps = 60, seeds = 1, learning_rate = 0.02 }
[[models]]
name = "Open"
width = 16
layers = [{ kind = "conv" }, { kind = "dense", hidden = 4 }]
[[models]]
name = "Masked"
width = 16
layers = [{ kind = "attention", causal = true }]
"""


def written(drawn):
    return [text.text for text in drawn.drawing.texts]


def click_on(app, drawn, words):
    text = next(each for each in drawn.drawing.texts if each.text == words)
    app.click(drawn, at=QPointF(*text.box.centre).toPoint())
    app.settle()


def test_cards_write_what_the_api_does_go_back_with_the_timeline_and_mark_copies(launch):
    app = launch(NAMES)
    app.settle()
    card = app.view.cards[1]
    run = explorer.train("experiment.toml").run("Masked")
    spots, trained = card.samples.drawing.spots, app.frame.task.training_text.split()
    expected = run.write(samples=len(spots))
    assert [spot.tip for spot in spots] == [
        name + ": in the training text" * (name in trained) for name in expected
    ]
    assert card.heading.content[2] == f"loss {run.loss:.2f}"
    assert [label for _, label in app.view.charts[0].canvas.plot.levels] == [
        "counting singles", "counting pairs", "counting triples"
    ]  # fmt: skip
    late = written(card.samples)
    app.rewind(0)
    assert written(card.samples) != late
    app.rewind(60)
    assert written(card.samples) == late


def test_a_model_that_sees_the_next_token_is_flagged_and_mended_by_one_click(launch):
    app = launch(NAMES)
    app.settle()
    flagged, sound = app.view.cards
    assert "Sees the token that it should predict" in app.text(flagged)
    assert not sound.mend.isVisible()
    cheated = app.frame.models[0].value("loss")
    app.click("Make it causal")
    app.settle()
    assert "Sees the token" not in app.text()
    assert app.frame.models[0].value("loss") > 2 > cheated


def test_the_prompt_box_shows_chances_and_attention_and_writes(launch):
    app = launch(NAMES)
    app.click("Write")
    view = app.view
    QTest.keyClicks(view.prompt, "Ma")
    app.settle()
    run = explorer.train("experiment.toml").run("Masked")
    names = app.frame.task.classes
    assert written(view.tokens) == ["↵", "m", "a"]
    weights = run.attention("ma")["layers.0"][:, -1].mean(axis=0)
    assert [x.tip for x in view.tokens.drawing.spots] == [f"{w:.0%} of the weight" for w in weights]
    assert written(view.bars)[0] == run.predict("ma")[-1]

    slider = view.dials.sliders["top_k"]
    app.drag(slider, QPoint(0, 5))
    assert written(view.bars)[1:4:2] == ["100%", "0"]
    app.click("Write on")
    app.wait(lambda: view.on.text() == "Write on")
    app.settle()
    (greedy,) = run.write("ma", top_k=1)
    assert "".join(written(view.tokens)).startswith(f"↵{greedy}")

    app.drag(slider, QPoint(slider.width(), 5))
    click_on(app, view.tokens, "m")
    outlook = app.frame.answer(
        app.frame.selected, app.frame.text.question(app.frame.intervention(app.frame.selected))
    )
    second = names[np.argsort(-chances(outlook.logits, Sampling()))[1]]
    click_on(app, view.bars, second)
    assert (view.prompt.text(), written(view.tokens)) == ("m", ["↵", "m", second])
    app.click("Next token")
    app.wait(lambda: len(written(view.tokens)) == 4)
    app.click("Back to the prompt")
    assert written(view.tokens) == ["↵", "m"]
    QTest.keyClicks(view.prompt, "<b>7")
    app.settle()
    assert 'no token for "<", ">", "7"' in app.text()


@pytest.fixture
def brief(monkeypatch):
    """The proposed races, for a few steps."""
    monkeypatch.setattr(proposals, "LEAST_STEPS", 10)
    monkeypatch.setattr(proposals, "MOST_STEPS", 5)


def test_a_dropped_table_races_after_one_click_and_every_view_takes_its_sequences(
    launch, tmp_path, brief
):
    (path := tmp_path / "twice.txt").write_text(DOUBLED.partition("\n")[2].replace(",", "\t"))
    app = launch()
    app.drop(path)
    sheet = app.sheet()
    assert {name: sheet.choices[name].value for name in ("separator", "header", "targets")} == {
        "separator": "\t", "header": False, "targets": "sequence"
    }  # fmt: skip
    assert written(sheet.preview)[:10] == ["line", "input", "target", "1", *"aaaaaa"]
    app.click("Start the race")
    app.settle()
    assert not sheet.isVisible()
    assert all(runs.model.decoder and runs.step == 10 for runs in app.frame.models)
    assert app.session.document.state.file is None, "Save must not write over the data"
    for example in ("", "ccccc"):  # one with a known answer, and one without
        if example:
            app.session.examples.show_typed(example)
            app.session.select(token=len(example) + 2)
        for name, view in VIEWS.items():
            for page in view.pages or [""]:
                app.window.main_area.show_page(name, page)
                app.settle()
                app.window.grab()
                assert "went wrong" not in app.text(), (name, page)


def test_each_guess_can_be_changed_and_the_sheet_reopens_on_the_task(launch, tmp_path, brief):
    rows = "".join(f"{n}::w{n % 7} x::{'ab'[n % 2]}\n" for n in range(60))
    (path := tmp_path / "odd.txt").write_text(rows)
    app = launch()
    app.drop(path)
    sheet = app.sheet()
    assert sheet.choices["kind"].value == "text"
    app.choose(sheet.choices["kind"], "a table")
    assert "Choose another separator" in app.text(app.sheet())
    app.choose(sheet.choices["separator"], "other")
    app.type(sheet.other, "::")
    app.click("column 2 → column 3", app.sheet())  # though most of its rows are repeats
    assert (app.sheet().choices["input"].value, sheet.choices["target"].value) == ("2", "3")
    app.choose(sheet.choices["input"], "column 3")
    assert app.sheet().choices["target"].value == "2"
    app.choose(sheet.choices["input"], "column 1")
    app.choose(app.sheet().choices["target"], "column 3")
    app.click("Start the race", app.sheet())
    app.settle()
    assert (app.frame.task.example_count, app.frame.task.classes) == (60, ("a", "b"))
    assert 'Not used: column "2"' in app.text(app.panel)

    models = app.session.experiment.models
    app.click("How it is read")
    app.choose(app.sheet().choices["header"], "a header")
    QTest.keyClick(app.sheet(), Qt.Key.Key_Return)
    app.settle()
    assert (app.frame.task.example_count, app.session.experiment.models) == (59, models)


def test_pasted_text_is_kept_as_unsaved_work_and_escape_changes_nothing(launch, brief):
    app = launch()
    QApplication.clipboard().setText(LINES)
    app.key("Ctrl+V")
    assert app.sheet().isVisible()
    app.key("Esc")
    assert (app.sheet().isVisible(), app.frame.task.spec.kind) == (False, "lookup")
    app.key("Ctrl+V")
    app.choose(app.sheet().choices["tokens"], "learned")
    app.click("Start the race", app.sheet())
    app.settle()
    assert "Loss per character" in [chart.canvas.plot.title for chart in app.view.charts]
    pasted = app.session.experiment
    app = launch()
    assert [draft.state.draft for draft in Drafts(app.session.document).waiting()] == [pasted]


def test_a_data_file_on_the_command_line_opens_its_sheet(launch, tmp_path):
    (path := tmp_path / "שלום.csv").write_text("ילד רואה,N V\nכלב אוכל,N V\nלחם טוב,N A\n", "utf-8")
    app = launch(path)
    app.click("column 1 → column 2", app.sheet())
    app.click("Use the open models", app.sheet())
    app.session.race.pause()
    app.wait(lambda: app.frame.task.spec.kind == "table")
    shown = app.window.main_area.example.field.text()
    assert shown.split() == [f"\u200e{name}" for name in app.frame.shown.names]
    assert app.frame.task.parse(shown).tolist() == app.frame.shown.tokens.tolist()
