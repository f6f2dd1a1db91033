"""No action of the user's destroys a file or an edit unasked."""

import os
import subprocess
import sys

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer.analysis.history import Ending
from explorer.files.opening import load_experiment
from explorer.files.recording import load_recording, save_recording
from explorer.files.starters import create_starter_plugin
from explorer.home import home
from tests.strategies import WORDS
from tests.widgets.driver import NO, SMALL, YES, enter

ON_TABLE = """
task = { kind = "table", file = "experiment.csv" }
training = { steps = 10, seeds = 1 }
models = [{ layers = [{ kind = "attention" }] }]
"""
ANSWER = "What did you change"


@pytest.fixture
def file(tmp_path):
    """The one that `launch` writes."""
    return tmp_path / "experiment.toml"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "experiment.csv").write_text(WORDS)
    return tmp_path / "experiment.csv"


def notice(app):
    return app.text(app.window.notice)


def type_unfinished(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)


def homework(launch):
    app = launch("challenge-lookup")
    app.click("Lesson", app.window.side)
    return app


def test_enter_alone_never_replaces_a_file(launch, tmp_path, file, table):
    app = launch(ON_TABLE)
    app.settle()
    for _ in range(2):
        app.dialog_answers.append(enter)
        app.menu("File", "Export", "Measurements")
    app.key("Ctrl+N")
    app.dialog_answers.append(enter)
    app.key("Ctrl+S")
    assert (table.read_text(), file.read_text()) == (WORDS, ON_TABLE)
    assert {path.name for path in tmp_path.glob("experiment-*")} == {
        "experiment-measurements.csv",
        "experiment-measurements-2.csv",
        "experiment-2.toml",
    }


def test_a_name_without_its_suffix_replaces_a_file_only_on_a_yes(launch, file):
    app = launch()
    app.key("Ctrl+N")
    app.dialog_answers += [file.with_suffix(""), NO]
    app.key("Ctrl+S")
    assert file.read_text() == SMALL
    app.dialog_answers += [file.with_suffix(""), YES]
    app.key("Ctrl+S")
    assert load_experiment(file).task.kind == "reverse"


def test_no_export_lands_on_a_file_that_the_experiment_reads(launch, tmp_path, file, table):
    app = launch(ON_TABLE)
    os.link(table, tmp_path / "link.csv")
    for path in (table, tmp_path / "link.csv"):
        app.dialog_answers.append(path)
        app.menu("File", "Export", "Measurements")
        assert "is read from this file" in notice(app)
    app.dialog_answers.append(file)
    app.window.commands["save_student"].trigger()
    assert (table.read_text(), file.read_text()) == (WORDS, ON_TABLE)


def test_an_editor_and_the_window_work_side_by_side(launch, file):
    app = launch()
    app.show("inside")
    for pairs in (4, 5):  # replaced, as most editors do, and then written in place
        text = SMALL.replace("pairs = 3", f"pairs = {pairs}")
        (file.with_suffix(".tmp") if pairs == 4 else file).write_text(text)
        if pairs == 4:
            file.with_suffix(".tmp").replace(file)
        app.wait(lambda pairs=pairs: app.frame.task.spec.pairs == pairs)
        assert not app.session.document.unsaved
    assert app.window.main_area.name == "inside"
    app.key("Ctrl+Z")
    assert (app.frame.task.spec.pairs, app.session.document.unsaved) == (4, True)
    app.key("Ctrl+S")
    assert load_experiment(file).task.pairs == 4


@pytest.mark.parametrize("choice", ["Load the file", "Replace the file", "Save mine as"])
def test_with_edits_on_both_sides_it_asks(launch, file, tmp_path, choice):
    app = launch()
    app.set("task", "pairs", 4)
    file.write_text(theirs := SMALL.replace("Small", "Theirs"))
    app.key("Ctrl+S")
    assert "has changed on disk" in notice(app)
    assert file.read_text() == theirs
    app.dialog_answers.append(tmp_path / "mine.toml")
    app.click(choice, app.window.notice)
    if choice == "Replace the file":
        assert (load_experiment(file).title, load_experiment(file).task.pairs) == ("Small", 4)
        return
    assert file.read_text() == theirs
    if choice == "Load the file":
        assert app.frame.experiment.title == "Theirs"
        app.key("Ctrl+Z")
        app.key("Ctrl+S")
        assert (app.frame.task.spec.pairs, file.read_text()) == (4, theirs)
    else:
        assert load_experiment(tmp_path / "mine.toml").task.pairs == 4


def test_a_comment_added_on_disk_is_no_conflict_and_stays(launch, file):
    app = launch()
    app.set("task", "pairs", 4)
    file.write_text("# Added later\n" + SMALL)
    app.key("Ctrl+S")
    assert file.read_text().startswith("# Added later")
    assert load_experiment(file).task.pairs == 4


def test_a_half_written_file_is_neither_loaded_nor_saved_over(launch, file):
    app = launch()
    file.write_text(SMALL + "[[mod")
    app.wait(lambda: "does not open" in notice(app))
    app.key("Ctrl+S")
    assert (file.read_text(), app.frame.experiment.title) == (SMALL + "[[mod", "Small")


def test_a_question_about_one_file_is_not_answered_for_another(launch, file):
    app = launch()
    app.set("task", "pairs", 4)
    file.write_text(theirs := SMALL.replace("Small", "Theirs"))
    app.key("Ctrl+S")
    replace = app.button("Replace the file")
    app.session.undo()
    app.window.files.new()
    replace.act()
    assert file.read_text() == theirs


def test_a_changed_table_is_read_again(launch, table):
    app = launch(ON_TABLE)
    table.write_text(WORDS + "abcd,dcba\n")
    app.wait(lambda: "d" in app.frame.task.classes)
    assert not app.session.document.unsaved
    table.write_text("input,target\nab,\n")
    app.wait(lambda: "cannot be used" in notice(app))
    assert "d" in app.frame.task.classes


def test_nothing_is_reloaded_or_said_in_front_of_a_class(launch, file):
    app = launch()
    app.key("F5")
    file.write_text(SMALL.replace("Small", "Theirs"))
    app.window.files.watch.changed.emit()
    assert app.session.experiment.title == "Small"
    app.key("Esc")
    app.wait(lambda: app.frame.experiment.title == "Theirs")
    app.window.notice.hide()
    app.set("task", "pairs", 4)
    app.key("F5")
    app.window.files.open(file)
    assert not app.window.notice.isVisible()


@pytest.mark.parametrize("ending", ["quit", "crash"])
def test_every_unsaved_experiment_is_offered_again(launch, ending):
    app = homework(launch)
    type_unfinished(app.field(ANSWER), "My answer")
    app.key("Ctrl+N")
    app.click("Set-up", app.window.side)
    app.set("task", "length", 5)
    assert app.session.experiment.lesson is None
    if ending == "quit":
        app.window.commands["quit"].trigger()
    else:
        app.wait(lambda: not app.window.unsaved.drafts.outdated)
        app.crash()
    (home() / "drafts" / "2-2.json").write_text("{ damaged")

    app = launch()
    app.window.unsaved.offer()
    assert "1 more" in notice(app)
    found = []
    for _ in range(2):
        app.click("Restore", app.window.notice)
        found.append(app.frame.experiment)
    assert {x.lesson.answer if x.lesson else x.task.length for x in found} == {"My answer", 5}
    assert not app.window.notice.isVisible()
    assert len(list(home().glob("drafts/*.json"))) == 3


def test_unsaved_work_is_in_the_menu_until_it_is_saved_or_discarded(launch):
    app = launch()
    app.set("task", "pairs", 5)
    app.key("Ctrl+N")
    app.set("task", "length", 5)
    app.menu("File", "Unsaved work", "Small")
    assert app.frame.task.spec.pairs == 5
    app.key("Ctrl+S")
    app.menu("File", "Unsaved work", "Discard all")
    assert len(list(home().glob("drafts/*.json"))) == 1
    app.click("Discard", app.window.notice)
    app.window.close()
    assert not list(home().glob("drafts/*.json"))


def test_an_offer_of_unsaved_work_that_comes_late_stays_off_the_projector(launch):
    launch().set("task", "pairs", 5)
    app = launch()
    app.key("F5")
    app.window.unsaved.offer()
    app.settle()
    assert not app.window.notice.isVisible()
    app.key("F5")
    app.menu("File", "Unsaved work", "Small")
    assert app.frame.task.spec.pairs == 5


def test_the_drafts_of_another_running_copy_are_left_to_it(launch):
    app = launch()
    app.set("task", "pairs", 5)
    app.window.close()
    (kept,) = home().glob("drafts/*.json")
    app = launch()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        started = int(psutil.Process(other.pid).create_time())
        kept.rename(kept.with_name(f"{other.pid}-{started}-a.json"))
        assert app.window.unsaved.drafts.waiting() == []
        other.communicate(b"\n")
    assert len(app.window.unsaved.drafts.waiting()) == 1


def test_restoring_the_lesson_gives_up_settings_but_keeps_words(launch):
    app = homework(launch)
    app.type(app.field(ANSWER), "My answer")
    app.click("Set-up", app.window.side)
    app.set("training", "steps", 100)
    app.key("R")
    draft = app.session.document.state.draft
    assert (draft.training.steps, draft.lesson.answer) == (300, "My answer")


def test_r_in_the_preview_of_a_lesson_being_written_keeps_it(launch):
    app = launch()
    app.key("Ctrl+N")
    app.set("task", "length", 5)
    for button in ("Lesson", "Write this lesson", "+ Capture", "Go to this scene"):
        app.click(button, app.window.side)
    written = app.session.experiment
    assert app.screen.isVisible()
    assert "R restores" not in app.text()
    app.key("R")
    assert app.session.experiment == written
    app.click("Set-up", app.window.side)
    app.set("task", "length", 6)
    assert "R restores" in app.text()
    app.key("F5")
    assert ("has been changed" in app.text(), "R restores" in app.text()) == (True, False)
    app.key("F5")
    app.key("R")
    assert app.session.experiment == written


@pytest.mark.parametrize("kind", ["answer", "name", "formula"])
def test_drafts_follow_typing_that_never_pauses(launch, kind):
    if kind == "answer":
        app = homework(launch)
        field = app.field(ANSWER)
    else:
        app = launch(SMALL.replace('kind = "lookup"\npairs = 3', 'kind = "rule"'))
        field = app.open_model(0).name if kind == "name" else app.row("task", "rule").control
    type_unfinished(field, "777")

    def type_until_kept():
        QTest.keyClicks(field, "7")
        QTest.keyClick(field, Qt.Key.Key_Backspace)
        return any(b'777"' in draft.read_bytes() for draft in home().glob("drafts/*.json"))

    app.wait(type_until_kept)
    assert field.hasFocus()


def test_save_asks_before_a_recording_loses_runs(launch, tmp_path):
    app = launch()
    app.settle()
    app.dialog_answers.append(path := tmp_path / "runs.attx")
    app.menu("File", "Save a recording")
    app.set("training", "seeds", 1)
    app.key("Ctrl+S")
    assert "holds 2 runs" in notice(app)
    assert len(load_recording(path).histories) == 4
    app.click("Replace the file")
    assert len(load_recording(path).histories) == 2


def test_no_script_lands_on_a_plugin(launch):
    _, plugin = create_starter_plugin("layer")
    code = plugin.read_bytes()
    app = launch()
    app.dialog_answers.append(plugin)
    app.menu("File", "Export", "The selected model")
    assert "is read from this file" in notice(app)
    assert plugin.read_bytes() == code


def test_save_takes_what_is_still_being_typed(launch, file):
    app = launch()
    type_unfinished(app.row("task", "pairs").control, "5")
    app.key("Ctrl+S")
    type_unfinished(app.open_model(0).name, "Renamed")
    app.key("Ctrl+S")
    app.click("Lesson", app.window.side)
    app.click("Write this lesson")
    type_unfinished(app.field("Notes"), "Just typed")
    app.key("Ctrl+S")
    saved = load_experiment(file)
    assert (saved.task.pairs, saved.models[0].name) == (5, "Renamed")
    assert saved.lesson.notes == "Just typed"
    assert app.field("Notes").hasFocus()


def test_refused_text_stays_in_its_field_and_save_says_that_it_lacks_it(launch):
    app = launch()
    app.click("Lesson", app.window.side)
    app.click("Write this lesson")
    type_unfinished(app.field("Title"), "x" * 201)
    app.key("Ctrl+S")
    assert "without the change that was refused" in notice(app)
    app.type(app.field("Notes"), "Another edit")
    assert app.field("Title").toPlainText() == "x" * 201


@pytest.mark.parametrize("forgetting", ["crash", "reset"])
def test_a_recording_never_shrinks(launch, tmp_path, forgetting):
    app = launch()
    app.settle()
    recorded = list(app.numbers().values())
    app.dialog_answers.append(path := tmp_path / "runs.attx")
    app.menu("File", "Save a recording")
    app = launch(path)
    app.type(app.open_model(0).name, "Renamed")
    if forgetting == "reset":
        app.key("Ctrl+R")
    else:
        app.wait(lambda: not app.window.unsaved.drafts.outdated)
        app.crash()
        app = launch(runs=())
        app.window.unsaved.offer()
        app.click("Restore", app.window.notice)
        assert (app.frame.step, app.session.playback.playing) == (40, False)
    app.key("Ctrl+S")
    assert load_recording(path).experiment.models[0].name == "Renamed"
    assert all(40 in history.checkpoints for history in load_recording(path).histories)
    app = launch(path)
    assert (app.frame.step, list(app.numbers().values())) == (40, recorded)


def test_a_recorded_failure_is_shown_and_can_be_tried_again(launch, tmp_path):
    app = launch(SMALL.replace("steps = 40", "steps = 10"))
    app.settle()
    app.session.histories[0].end(Ending("failed", 11, "Out of memory."))
    longer = app.session.experiment.but(training=app.session.experiment.training.but(steps=20))
    save_recording(tmp_path / "runs.attx", longer, app.session.histories)
    app = launch(runs=())
    app.choose("Pace", "full")  # which then holds for what is opened
    app.drop(tmp_path / "runs.attx")
    app.click("Play")
    app.settle()
    assert "failed at step 11. Out of memory." in app.text()
    app.click("Try again", app.window.notice)
    app.settle()
    assert "failed at" not in app.text()
    assert all(20 in history.measurements for history in app.session.histories)
