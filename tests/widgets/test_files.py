import errno
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from explorer.files.opening import load_experiment
from explorer.home import home
from explorer.lessons.library import catalogue
from explorer.session.preferences import Preferences
from tests.widgets.driver import SMALL
from widgets.kit import theme
from widgets.views.lessons import gallery

MAIN = Path(__file__).parents[2] / "main.py"
SAMPLES = Path(__file__).parents[1] / "samples"


def test_saving_keeps_comments_and_the_file_is_recent(launch, tmp_path):
    app = launch("# Mine\n" + SMALL)
    app.set("task", "pairs", 4)
    assert app.window.windowTitle().startswith("•")
    path = tmp_path / "é x.toml"
    app.dialog_answers.append(path)
    app.key("Ctrl+Shift+S")
    assert not app.window.windowTitle().startswith("•")
    assert path.read_text().startswith("# Mine")
    app.key("Ctrl+N")
    assert app.frame.task.spec.kind == "reverse"
    app.menu("File", "Open recent", "é x.toml")
    assert app.frame.experiment == load_experiment(path)


def test_a_bad_file_is_named_and_nothing_is_lost(launch, tmp_path):
    app = launch()
    app.set("task", "pairs", 4)
    (tmp_path / "bad.toml").write_text(SMALL.replace("width = 8", "widht = 8"))
    (tmp_path / "cut.attx").write_bytes(b"PK\x03\x04 and no more")
    (tmp_path / "good.toml").write_text(SMALL.replace("Small", "Other"))
    app.drop(tmp_path / "bad.toml")
    assert "bad.toml" in app.window.notice.text.text()
    assert 'Did you mean "width"' in app.text()
    app.drop(tmp_path / "cut.attx")
    assert "cut.attx" in app.text()
    app.drop(tmp_path / "good.toml")
    assert app.frame.experiment.title == "Other"
    app.key("Ctrl+Z")
    assert (app.frame.experiment.title, app.frame.task.spec.pairs) == ("Small", 4)


@pytest.mark.parametrize("name", ["experiment.toml", "runs.attx"])
def test_a_full_disk_leaves_the_previous_file_and_the_edits(launch, tmp_path, monkeypatch, name):
    app = launch()
    app.dialog_answers.append(tmp_path / name)
    app.key("Ctrl+Shift+S")
    before = (tmp_path / name).read_bytes()
    app.set("training", "seeds", 3)

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    app.key("Ctrl+S")
    assert "No space left" in app.text()
    assert (tmp_path / name).read_bytes() == before
    assert app.session.document.unsaved
    assert not list(tmp_path.glob(".*.part"))


def test_a_recording_from_train_rewinds_and_trains_on_to_the_same_numbers(launch, tmp_path):
    app = launch(SMALL.replace("steps = 40", "steps = 60"))
    app.settle()
    uninterrupted = app.numbers()
    out = tmp_path / "run.attx"
    command = [MAIN, "train", tmp_path / "experiment.toml", "--steps", "33", "--out", out]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)

    app = launch(out)
    app.settle()
    assert (app.frame.step, app.session.playback.playing) == (33, False)
    app.rewind(10)
    assert [runs.snapshot_step for runs in app.frame.models] == [10, 10]
    assert all(card.map.pictures for card in app.view.cards)
    app.set("training", "steps", 60)
    app.click("Play")
    app.settle()
    assert app.numbers() == uninterrupted


def test_the_first_formats_of_preferences_and_drafts_still_open(launch):
    app = launch()
    shutil.copytree(SAMPLES / "home-1", home(), dirs_exist_ok=True)
    stored = Preferences.load()
    assert (stored.theme, stored.recent, stored.panel_width) == ("dark", ["/lessons/one.toml"], 300)
    assert (stored.lessons_folder, stored.toured) == ("/lessons", True)
    app.window.unsaved.offer()
    app.click("Restore", app.window.notice)
    assert (app.frame.experiment.title, app.frame.task.spec.length) == ("Kept", 5)


def test_a_draft_of_format_2_still_opens(launch):
    app = launch()
    shutil.copytree(SAMPLES / "home-2", home(), dirs_exist_ok=True)
    app.window.unsaved.offer()
    app.click("Restore", app.window.notice)
    assert (app.frame.task.spec.length, app.frame.selection.writing.prompt) == (5, "ab")


def test_a_recording_whose_split_leaks_says_so_and_retrains_at_a_click(launch, tmp_path):
    path = shutil.copy(SAMPLES.parent / "recordings" / "format-1-table.attx", tmp_path)
    app = launch()
    app.window.files.open(Path(path))
    app.settle()
    warning, recorded = app.window.main_area.heading.split, app.frame.models[0].history
    assert warning.isVisible()
    assert "scored rows too, with other capitals" in warning.text.text()
    assert "30% (0–63)" in app.view.cards[0].heading.accessibleName()
    app.click("Retrain on a sound split")
    app.wait(lambda: app.frame.step == 5 and app.frame.models[0].history is not recorded)
    assert warning.isHidden()
    app.menu("Edit", "Undo")
    assert (warning.isVisible(), app.frame.models[0].history) == (True, recorded)


def test_the_layout_and_the_theme_are_remembered(launch):
    app = launch()
    app.window.splitter.setSizes([330, 949])
    app.menu("View", "Theme", "Dark")
    app = launch()
    assert app.window.side.width() == 330
    assert app.window.grab().toImage().pixelColor(800, 3).lightness() < 60
    app.menu("View", "Theme", "As the system")


def test_the_theme_follows_the_system(launch, monkeypatch):
    app = launch()
    hints = QGuiApplication.styleHints()
    for scheme, dark in ((Qt.ColorScheme.Dark, True), (Qt.ColorScheme.Light, False)):
        monkeypatch.setattr(hints, "colorScheme", lambda scheme=scheme: scheme)
        hints.colorSchemeChanged.emit(scheme)
        app.shown()
        assert theme.now().dark == dark


@pytest.mark.parametrize(
    "damage", [b"", b"\xff\x00{", b'{"recent": 3}', b'{"geometry": "?!", "panel_width": -9}']
)
def test_corrupt_preferences_are_ignored(launch, damage):
    launch()
    (home() / "preferences.json").write_bytes(damage)
    app = launch()
    app.settle()
    assert app.frame.step == 40
    assert json.loads((home() / "preferences.json").read_text())["format"] == 1


def test_a_home_that_cannot_be_written_stops_nothing(launch, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")  # not even root can make a folder under a file
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "file" / "home"))
    app = launch()
    app.set("task", "pairs", 2)
    app.window.unsaved.keep()
    app.window.unsaved.offer()
    app.show("sweep")
    app.click("Run")
    app.wait(lambda: app.view.sweep.finished)
    (tmp_path / "quokka.toml").write_text(SMALL)  # quicker to prepare than a shipped lesson
    quick = [entry for entry in catalogue(tmp_path) if entry.name == "quokka"]
    monkeypatch.setattr(gallery, "catalogue", lambda own: catalogue(own) + quick)
    app.key("Ctrl+L")
    app.window.teaching.gallery.search.setText("quokka")
    app.click("Prepare")
    app.wait(lambda: re.search("Not a directory|cannot find|already exists", app.text()))

    assert not app.window.close()
    assert "“Small” would be lost" in app.text()
    app.key("Ctrl+S")
    assert app.window.close()
