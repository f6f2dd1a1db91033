"""What a student sees and saves has nothing of the teacher's."""

import pytest

from explorer.files.experiments import save_experiment
from explorer.files.opening import load_experiment
from explorer.files.presets import lesson_or_file_path
from explorer.files.recording import load_recording
from explorer.home import home
from explorer.lessons.homework import originals


def test_no_shipped_challenge_shows_or_saves_its_solution(launch, tmp_path):
    app = launch()
    app.click("Lesson", app.window.side)
    for name, challenge in originals().items():
        app.drop(lesson_or_file_path(name))
        app.type(app.field("Your name"), "Ada")
        assert challenge.lesson.notes not in app.text()
        app.dialog_answers.append(path := tmp_path / f"{name}.toml")
        app.key("Ctrl+S")
        saved = load_experiment(path).lesson
        assert (saved.student, saved.notes) == ("Ada", "")


@pytest.mark.parametrize("suffix", ["toml", "attx"])
def test_the_teachers_files_keep_what_the_students_copy_lacks(launch, tmp_path, suffix):
    shipped = load_experiment(lesson_or_file_path("challenge-lookup"))
    lesson = shipped.lesson.but(
        **dict.fromkeys(("notes", "caveat", "takeaway"), "A secret"),
        tries=[{"text": "A secret", "set": {"training.batch": 8}}],
        claims=[claim.but(argument="A secret") for claim in shipped.lesson.claims],
    )
    (folder := home() / "lessons").mkdir(parents=True)
    save_experiment(shipped.but(lesson=lesson), own := folder / "own.toml")
    own.write_text("# A secret\n" + own.read_text())
    app = launch(own)
    app.click("Lesson", app.window.side)
    assert "secret" not in app.text()
    app.type(app.field("Your name"), "Dr secret")
    app.type(app.field("What did you change"), "A secret")
    app.dialog_answers += [copy := folder / f"copy.{suffix}", tmp_path / "own.attx"]
    app.menu("File", "Save a copy for students")
    assert b"secret" not in copy.read_bytes()
    app.menu("File", "Save a recording, with your notes")
    assert "To pass it on" in app.text(app.window.notice)
    assert load_recording(tmp_path / "own.attx").experiment.lesson.notes == "A secret"
    app.key("Ctrl+L")
    names = [
        tile.accessibleName()
        for tile in app.window.teaching.gallery.lessons.tiles
        if tile.entry.own
    ]
    badges = [name.removeprefix(shipped.title).strip() for name in names]
    assert badges[-1] == "Teacher's copy"
    assert badges[:-1] == (["Copy for students"] if suffix == "toml" else [])
