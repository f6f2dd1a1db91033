"""Questions and progress through the window's own controls."""

from datetime import timedelta

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from explorer.lessons.library import catalogue
from explorer.session import progress
from explorer.session.progress import Progress
from tests.lessons.questions import ATTENDING, LESSON
from widgets.kit.text_entry import finish_typing


def test_a_student_answers_with_the_mouse_and_the_gallery_remembers(launch, tmp_path, monkeypatch):
    folder = tmp_path / "hôme dir" / "lessons"
    folder.mkdir(parents=True)
    (folder / "mine.toml").write_text(LESSON)
    app = launch(folder / "mine.toml")

    def click(words):
        app.click_text(words)
        app.settle()

    app.key("Right")
    app.key("Right")
    click("Questions")
    click("It needs more steps")
    assert "No. It stays at" in app.screen.accessibleDescription()
    click("See “One short”")
    assert app.screen.content.title == "One short"
    app.click("Back to the question")
    for words in ("It cannot see the answer", "Go on", "Wide", "Go on", "4"):
        click(words)
    assert "met" in app.text().splitlines()
    assert not app.window.side.isVisible()
    assert not app.session.document.unsaved

    later = progress.now() + timedelta(days=1)
    monkeypatch.setattr(progress, "now", lambda: later)
    app.key("Ctrl+L")
    assert app.button("Can a kernel of 3").accessibleDescription() == "finished"
    app.click("Try a missed question again")
    app.settle()
    app.key("2")
    app.key("Right")
    line = app.window.teaching.gallery.progress
    assert (line.isVisible(), line.again.isVisible()) == (True, False)

    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("Zoë <b>", True))
    app.dialog_answers.append(tmp_path / "mine")
    app.choose("My progress", "Save it to hand in")
    report = (tmp_path / "mine.txt").read_text("utf-8-sig")
    assert "Student: Zoë <b>\n" in report
    assert "Missed, and right when it came back: Why does Narrow fail?" in report
    for answer, kept in (("Keep it", 1), ("Clear it", 0)):
        app.choose("My progress", "Clear it")
        app.click(answer)
        assert len(Progress().records) == kept
    assert app.button("Can a kernel of 3").accessibleDescription() == ""


def test_an_example_is_typed_and_keys_then_work_again(launch):
    app = launch(ATTENDING)
    app.key("Q")
    app.settle()
    app.key("1")
    field = app.screen.field
    for text, stays_open in (("a=7 c=1 a? c?", True), ("b=1 c=7 c? b?", False)):
        field.selectAll()
        QTest.keyClicks(field, text)
        finish_typing()  # as saving does, and a look at the file on disk
        app.settle()
        assert (field.isVisible(), field.text()) == (True, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        app.settle()
        assert (field.isVisible(), app.screen.content.is_met) == (stays_open, not stays_open)
    app.key("Left")
    assert app.window.player.slide == "findings"
    assert app.window.side.isVisible()


def test_the_gallery_offers_the_next_lesson_and_shows_a_class_no_progress(launch):
    app, (first, second, *_) = launch(), catalogue()
    progress.note_finished(first)
    app.key("Ctrl+L")
    assert app.button(f"Next: {second.title}")
    app.key("F5")
    app.key("Ctrl+L")
    gallery = app.window.teaching.gallery
    assert (gallery.isVisible(), gallery.progress.isVisible()) == (True, False)
    assert not any(tile.is_finished for tile in gallery.lessons.tiles)


def test_the_editor_lists_and_removes_questions(launch):
    app = launch(LESSON)
    app.click("Lesson", within=app.window.side)
    app.click("Write this lesson")
    assert "Who does better?" in app.text()
    app.click("Remove this question")
    assert [x.title[:3] for x in app.session.experiment.lesson.questions] == ["Who", "Mak"]
    app.click("Go to this question")
    assert app.screen.content.title == "Who does better?"
