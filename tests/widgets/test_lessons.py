import re
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from explorer.files.opening import load_experiment
from explorer.home import home
from explorer.lessons.claims import assess_lesson
from explorer.lessons.homework import experiment_to_grade, originals
from explorer.lessons.library import catalogue
from explorer.lessons.validate import lesson_problems
from tests.strategies import WORDS
from tests.widgets.driver import NO_KEYS, SMALL
from widgets.kit import theme

LESSON = (
    SMALL
    + """
[lesson]
notes = "Ask who is surprised."
caveat = "Only {dense} so far."
prediction = { question = "Who wins?", options = ["Dense", "Attention"] }
figures = { dense = { model = "Dense" } }
claims = [{ text = "Dense gets {dense}.", figure = "dense", at_most = 0.6 }]
tries = [{ text = "One pair only", set = { "task.pairs" = 1, "training.learning_rate" = 0.05 } }]
[[lesson.scenes]]
title = "Begin"
step = 10
pace = "full"
example = "a=1 b=2 c=3"
knobs = ["task.pairs", "models.Attention.layers.0.heads"]
claims = [0]
[[lesson.scenes]]
title = "End"
text = "Dense has {dense}."
view = "inside"
page = "maths"
pace = "full"
claims = [0]
"""
)


@pytest.mark.parametrize("name", originals())
def test_one_click_leads_from_a_challenges_picture_to_the_full_view_with_its_goals(launch, name):
    app = launch(name)
    assert app.screen.content.illustrations
    app.click("Get to work")
    assert app.button("Hint 1 of").isEnabled()
    assert app.view.isVisible()
    assert app.window.main_area.heading.text.text()
    goals = app.window.main_area.findings.verdicts
    assert [goal.text in app.text() for goal in goals] == [True] * len(
        originals()[name].lesson.claims
    )
    assert "{" not in app.text(app.window.main_area)
    assert app.window.size().toTuple() == (1280, 720)


def test_saving_a_shipped_challenge_saves_an_answer_without_its_solution(launch, tmp_path):
    app = launch("challenge-reach")
    app.dialog_answers.append(tmp_path / "alice.toml")
    app.key("Ctrl+S")
    assert not load_experiment(tmp_path / "alice.toml").lesson.has_notes


def test_a_released_lesson_without_panes_still_plays_on_the_full_view(launch):
    app = launch(Path(__file__).parents[1] / "samples" / "lesson-1.toml")
    lesson = app.window.player.lesson
    assert lesson_problems(app.frame.experiment) == []
    assert lesson.prediction.options[0] in app.text(app.screen)
    assert "right answer" in app.text(app.screen)
    for scene in lesson.scenes:
        app.key("PgDown")
        assert (app.view.isVisible(), app.window.main_area.name) == (True, scene.view)
        assert app.view.capture()["page"] == scene.page
        app.session.race.set_pace("full")
        app.settle()
        assert scene.title in app.text()


def test_results_stay_hidden_until_the_prediction_is_made(launch):
    app = launch(LESSON)
    app.settle()
    assert (app.frame.step, app.session.playback.playing) == (0, False)
    app.click("Lesson", app.window.side)
    assert "Who wins?" in app.text()
    assert "Dense gets" not in app.text()
    app.click_text("Attention")
    app.click("Next slide")
    app.settle()
    assert (app.frame.step, app.frame.shown.names[0]) == (10, "a=1")
    assert "pending" in app.text(app.window.main_area)
    assert "Dense gets" not in app.text()
    app.key("PgDown")
    app.settle()
    measured = f"{app.frame.models[0].value('accuracy'):.0%}"
    assert f"Dense has {measured}.\nholds\nDense gets {measured}." in app.text(app.window.main_area)
    app.key("PgDown")
    assert "You predicted\nAttention" in app.text()
    app.key("PgUp")
    app.key("PgUp")
    app.settle()
    assert app.frame.step == 10


def test_after_an_edit_a_claim_says_so_and_one_key_restores_the_lesson(launch):
    app = launch(LESSON)
    for _ in range(3):
        app.key("PgDown")
    app.settle()
    app.click_text("The evidence")
    app.click_text("Try")
    app.click("Lesson", app.window.side)
    app.settle()
    assert "does not hold" in app.text()
    assert "The set-up has changed. Measured now" in app.text()
    app.key("R")
    app.settle()
    assert app.frame.task.spec.pairs == 3
    assert "does not hold" not in app.text()
    assert "has changed" not in app.text()


def test_present_is_large_keeps_its_knobs_and_ignores_stray_input(launch):
    app = launch(LESSON)
    app.key("F5")
    app.key("PgDown")
    app.settle()
    assert app.window.isFullScreen()
    assert app.window.presenter.awake.held
    assert not app.window.side.isVisible()
    assert theme.now().presenting
    knobs = app.window.toolbar.knobs.rows
    assert [knob.isVisible() for knob in knobs] == [True, True]
    app.set("task", "pairs", 4)
    edited = app.session.document.state
    assert edited.experiment.task.pairs == 4

    for widget in app.window.findChildren(QWidget):
        centre, phase = QPointF(widget.rect().center()), Qt.ScrollPhase.NoScrollPhase
        turn = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, NO_KEYS, phase, False
        QApplication.sendEvent(widget, QWheelEvent(centre, centre, *turn))
    for keys in ("End", "Return", "Del", "B", ".", "9", "Ctrl+Z", "Ctrl+N", "Ctrl+O"):
        app.key(keys)
    assert app.session.document.state is edited

    app.set("models", 1, "layers", 0, "heads", 3)
    assert "cannot be split" in app.text()
    assert QApplication.activeModalWidget() is None
    app.key("Esc")
    assert app.window.side.isVisible()
    assert (theme.now().scale, app.window.presenter.awake.held) == (1, False)


def test_the_gallery_searches_and_a_broken_own_lesson_harms_nothing(launch):
    app = launch()
    folder = home() / "lessons"
    folder.mkdir(parents=True)
    (folder / "mine.toml").write_text(LESSON.replace('"Small"', '"Quokka?"'))
    (folder / "broken.toml").write_text('[task]\nkind = "lokup"\n')
    app.key("Ctrl+L")
    gallery = app.window.teaching.gallery
    app.window.grab()
    assert len(gallery.lessons.tiles) == len(catalogue()) + 2
    assert 'Did you mean "lookup"' in gallery.lessons.tiles[-1].entry.error
    app.click("Language models", gallery)
    assert not gallery.lessons.isVisible()
    gallery.search.setText("grokking")
    app.shown()
    assert [(x.number, x.isVisible()) for x in gallery.lessons.tiles] == [("5.4", True)]
    app.click("All", gallery)
    assert "PART 1 · THE CORE" in app.text(gallery)
    app.type(gallery.search, "QUOKKA")
    assert app.frame.experiment.title == "Quokka?"
    assert not gallery.isVisible()


def test_a_prepared_lesson_replays_without_training_and_says_so(launch, monkeypatch):
    app = launch(SMALL.replace("pairs = 3", "pairs = 2"))
    (home() / "lessons").mkdir(parents=True)
    path = home() / "lessons" / "quokka.toml"
    path.write_text(LESSON)
    app.key("Ctrl+L")
    app.window.teaching.gallery.search.setText("quokka")
    app.click("Prepare")
    app.wait(lambda: app.window.teaching.gallery.lessons.tiles[0].prepared)

    app = launch(path)
    versions = [history.version for history in app.session.histories]
    assert app.frame.step == 0
    for _ in range(2):
        app.key("PgDown")
    app.settle()
    assert app.frame.step == 40
    assert [history.version for history in app.session.histories] == versions
    assert "Replay" in app.text(app.window.toolbar)
    app.set("task", "pairs", 4)
    assert "Replay" not in app.text(app.window.toolbar)

    monkeypatch.setattr("explorer.session.prepared.numbers_version", lambda: "later")
    app = launch(path)
    assert "Replay" not in app.text(app.window.toolbar)
    app.key("Ctrl+L")
    app.window.teaching.gallery.search.setText("quokka")
    app.click("Prepare")
    app.wait(lambda: app.window.teaching.gallery.lessons.tiles[0].prepared)
    assert sorted(path.suffix for path in home().glob("prepared/*")) == [".answers", ".attx"]


def test_a_teacher_writes_a_challenge_and_a_student_answers_it(launch, tmp_path):
    app = launch()
    app.click("Attention weights")
    app.settle()
    app.rewind(20)
    app.click("Lesson", app.window.side)
    app.click("Write this lesson")
    app.type(app.field("Title"), "Who finds the key?")
    app.type(app.field("Notes"), "A secret")
    app.click("+ Capture")
    app.type(app.field("What you say"), "Look at the heads.")
    app.choose("Knobs", "Task", "Pairs")
    app.type(app.window.side.lesson.editor.new_claim.value, "90%")
    app.click("+ Add this claim")
    app.choose("Claims", "Dense")
    app.click("Hide the training")
    app.click("Homework")
    app.dialog_answers += [home() / "lessons" / "keys", tmp_path / "students.toml"]
    app.click("Save in my lessons")
    app.click("Save a copy for students")
    app.wait((tmp_path / "students.toml").exists)

    saved = load_experiment(home() / "lessons" / "keys.toml")
    scene = saved.lesson.scenes[0]
    assert (saved.title, saved.lesson.notes) == ("Who finds the key?", "A secret")
    assert (scene.page, scene.step, scene.knobs, scene.claims) == (
        "attention",
        20,
        ("task.pairs",),
        (0,),
    )
    assert (scene.text, saved.lesson.claims[0].at_least) == ("Look at the heads.", 0.9)
    assert lesson_problems(saved) == []
    assert "secret" not in (tmp_path / "students.toml").read_text()

    app = launch(tmp_path / "students.toml")
    assert not app.panel.training.isVisible()
    assert not app.panel.task.isEnabled()
    app.click("Lesson", app.window.side)
    assert not app.window.side.lesson.writing.isVisible()
    app.type(app.field("What did you change"), "More heads.")
    app.dialog_answers.append(tmp_path / "answer")
    app.click("Save my answer")
    assert load_experiment(tmp_path / "answer.toml").lesson.answer == "More heads."


def test_the_tour_and_the_shortcuts_never_block_the_window(launch):
    app = launch()
    app.menu("Help", "Take the tour")
    app.click("Next")
    assert "2 of 5" in app.text()
    app.click("Skip the tour")
    assert "2 of 5" not in app.text()
    app.key("F1")
    assert "Restore the lesson" in app.text()
    app.key("Esc")
    assert "Restore the lesson" not in app.text()


def test_a_challenge_made_in_the_window_shows_its_goal_and_judges_as_check_does(launch, tmp_path):
    alone = SMALL[: SMALL.index("[[models]]")] + SMALL[SMALL.rindex("[[models]]") :]
    app = launch(alone.replace("steps = 40", "steps = 13"))
    app.click("Lesson", app.window.side)
    app.click("Write this lesson")
    app.click("+ Add this claim")
    editor = app.window.side.lesson.editor
    app.choose(editor.new_claim.measure, "Parameters")
    app.click("+ Add this claim")
    app.click("Homework")
    assert [card.bounds["at_least"].field.text() for card in editor.cards] == ["99%", ""]
    assert editor.cards[0].step.field.text() == "13"
    app.type(editor.cards[0].bounds["at_least"].field, "97,5")
    app.type(editor.cards[1].bounds["at_most"].field, "17,802")
    app.type(editor.cards[1].bounds["at_most"].field, "many")
    assert "is not a number" in app.text()
    app.key("Ctrl+S")
    assert editor.isVisible()
    app.dialog_answers.append(tmp_path / "students.toml")
    app.click("Save a copy for students")
    app.wait((tmp_path / "students.toml").exists)

    app = launch(tmp_path / "students.toml")
    app.key("Ctrl+R")
    assert "right. Needs at least 97.5% by step 13" in app.text()
    assert re.search(r"Your model has [\d,]+ parameters. Needs at most 17,802", app.text())
    assert not app.row("training", "seeds").isEnabled()
    app.type(app.open_model(0).name, "Mine")
    app.set("training", "steps", 300)
    app.set("training", "learning_rate", 0.01)
    app.click("Play")
    app.settle()
    assert app.frame.selected.value("accuracy") > 0.975
    graded = experiment_to_grade(
        app.frame.experiment, originals([load_experiment(tmp_path / "experiment.toml")])
    )
    verdicts = assess_lesson(graded, app.session.engine.history, app.session.engine.answer).verdicts
    assert [verdict.status for verdict in verdicts] == ["fails", "holds"]
    assert verdicts == app.window.main_area.findings.verdicts


def test_a_lesson_follows_a_renamed_model(launch):
    app = launch(LESSON)
    for index, name in enumerate(("Flat", "Looking")):
        app.type(app.open_model(index).name, name)
    assert app.frame.experiment.lesson.figures["dense"].model == "Flat"
    assert lesson_problems(app.frame.experiment) == []


def test_a_teacher_is_told_of_a_challenge_that_is_faulty_or_already_solved(launch, tmp_path):
    def hand_out():
        app.dialog_answers.append(tmp_path / "students.toml")
        app.click("Save a copy for students")
        return app.text(app.window.notice)

    app = launch()
    for button in ("Lesson", "Write this lesson", "+ Add this claim", "Homework"):
        app.click(button, app.window.side)
    card = app.window.side.lesson.editor.cards[0]
    assert "carry the name “small”" in app.text()
    app.type(card.bounds["at_least"].field, "900")
    assert "at most 100%" in app.text(card)
    for _ in range(2):
        app.key("F5")
        assert "at most 100%" not in app.text()
    app.type(card.step.field, "9000")
    assert "Training ends at step 40" in app.text(card)
    app.key("Ctrl+S")
    assert "check would refuse it" in app.text(app.window.notice)
    assert hand_out().startswith("Not saved")
    assert not (tmp_path / "students.toml").exists()
    app.type(card.step.field, "40")
    app.settle()
    assert hand_out().startswith("Saved")
    handed_out = (tmp_path / "students.toml").read_bytes()
    app.type(card.bounds["at_least"].field, "0%")
    app.settle()
    assert "would give the solution away" in hand_out()
    assert (tmp_path / "students.toml").read_bytes() == handed_out

    app.drop(tmp_path / "students.toml")
    assert "Write this lesson" not in [b.text() for b in app.visible(QAbstractButton)]
    (tmp_path / "words.csv").write_text(WORDS)
    app.drop(tmp_path / "words.csv")
    keep = app.button("Use the open models", app.sheet())
    assert (keep.isEnabled(), "has fixed its task" in keep.toolTip()) == (False, True)
    app.key("Esc")
    assert app.session.document.state.draft.task.kind == "lookup"
    app.click("Set-up")
    assert "It is homework" in app.text()
    app.type(app.open_model(0).name, "Mine")
    assert app.frame.experiment.lesson.claims[0].text.startswith("Mine gets")
