"""Pictures come in through the import sheet, in the real window."""

from PySide6.QtWidgets import QFileDialog, QMenu

from tests.files.pictured import blobs, pixel_rows, write_photos
from tests.files.written import as_csv


def test_a_dropped_folder_is_read_and_the_panel_gives_a_test_set_another(
    launch, tmp_path, monkeypatch
):
    folder = write_photos(tmp_path / "things", 5)
    (folder / "box" / "cut.png").write_text("x")
    app = launch()
    app.drop(folder)
    assert "box/cut.png" in app.text(app.sheet())
    app.choose(app.sheet().choices["resolution"], "8 pixels")
    app.click("Start the race", app.sheet())
    app.session.race.pause()
    assert (app.session.task.size, len(app.session.experiment.models)) == ((8, 8, 3), 4)

    more = write_photos(tmp_path / "more", 2, first=20)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(more))
    app.session.edit(lambda old: old.but(tests=[{"name": "New", "task": {"file": ""}}]))
    app.shown()
    app.click(button := app.row("tests", 0, "task", "file").control)
    button.findChild(QMenu).actions()[0].trigger()
    app.click("Use this data", app.sheet())
    app.wait(lambda: app.session.experiment.tests[0].task.get("file") == str(more))


def test_an_oblong_is_asked_about_before_any_race(launch, tmp_path):
    pixels, labels = blobs(45, 6, 10)
    (path := tmp_path / "a.csv").write_text(as_csv(pixel_rows(pixels, ["abc"[x] for x in labels])))
    app = launch()
    app.drop(path)
    assert not app.sheet().start.isEnabled()
    app.click("10 wide, 6 high → column 61", app.sheet())
    assert "45 grey pictures of 10 × 6 pixels" in app.text(app.sheet())
    app.choose(app.sheet().choices["shape"], "6 wide, 10 high")
    assert "45 grey pictures of 6 × 10 pixels" in app.text(app.sheet())


def test_the_file_menu_opens_a_folder_of_pictures(launch, tmp_path):
    app = launch()
    app.dialog_answers.append(write_photos(tmp_path / "things", 5))
    app.menu("File", "Open a folder of pictures…")
    app.click("Start the race", app.sheet())
    assert app.session.experiment.task.kind == "pictures"
