"""Walking through a lesson's screens in Present, and what must hold of each."""

import re
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QSizeF

from explorer.files.experiments import save_experiment
from explorer.lessons.glossary import without_stars
from explorer.spec import edits
from tests.widgets.driver import PATIENCE
from tests.widgets.legibility import faults

# The last is 1920×1080 at 200% scaling, in the units that the window gets.
SIZES = [QSizeF(1280, 720), QSizeF(1920, 1080), QSizeF(1024, 768), QSizeF(960, 540)]


def train(app):
    """Drawing every frame on the way would take a quarter of the training's time."""
    app.session.race.set_pace("full")
    app.window.setUpdatesEnabled(False)
    with patch("explorer.session.frames._FRAME_SPACING", 2.0):
        app.settle(5 * PATIENCE)
    app.window.setUpdatesEnabled(True)


def walk(app):
    """Each screen once training has got to its step, and then the evidence."""
    player = app.window.player
    for index in range(len(player.slides)):
        if index and player.ballot:  # where one press of a key would vote
            app.window.commands["next"].trigger()
        elif index:
            app.key("Right")
        train(app)
        assert player.index == index
        yield app.screen.content
    if player.slide == "findings":
        app.key("V")
        yield app.screen.content


def assert_described(screen):
    """Each picture says more to a screen reader than its title and note, and so does the screen."""
    for picture in screen.illustrations:
        from_data = replace(picture, title="", note="").description
        assert len(from_data.split()) > 3, (screen.title, from_data)
        assert not {"nan", "inf", "None"} & set(re.findall(r"\w+", from_data)), from_data
        assert without_stars(from_data) in screen.description


def assert_legible_and_true(launch, tmp_path, entry, *, all_seeds=False, runs=()):
    """Trains the lesson, apart from the given `runs`, and checks each screen, figure and claim."""
    experiment = entry.experiment if all_seeds else edits.with_training(entry.experiment, seeds=1)
    save_experiment(experiment, tmp_path / "lesson.toml")
    app = launch(tmp_path / "lesson.toml", runs=runs)
    app.key("F5")
    player, pictures = app.window.player, []
    for screen in walk(app):
        where = entry.name, player.index + 1
        for size in SIZES:
            assert faults(screen, size) == [], (*where, size)
        assert not any(each.waiting for each in screen.illustrations), where
        assert_described(screen)
        assert not {"{", "*"} & set(app.text()), where
        if scene := player.scene:
            goal = app.frame.total if scene.step is None else scene.step
            assert (app.frame.step, "pending" in app.text()) == (goal, False), where
            for pane, shown in zip(scene.show, screen.illustrations, strict=True):
                if pane.kind == "mixing" and shown.picture:
                    darkest = np.nanmax(abs(shown.picture.values), axis=1) / shown.picture.limit
                    assert darkest.min() > 0.4, (*where, "a row of the map is almost blank")
            pictures.append(
                repr((scene.show, scene.stage, scene.variant, scene.role, scene.prompt, goal))
            )
        app.screen.grab()
    assert len(set(pictures)) == len(pictures), "two scenes show the same picture"
    assert [history.ending for history in app.session.histories if history.ending] == []
    figures = app.window.main_area.findings.figures
    assert {name: found for name, found in figures.items() if isinstance(found, Exception)} == {}
    claims = screen.closing.claims
    assert [(claim.text, claim.measured) for claim in claims if claim.status != "holds"] == []
    assert len(claims) == len(entry.lesson.claims)
    assert screen.closing.marking.answer == entry.lesson.prediction.answer
    assert_questions_work(app, entry)
    return app


def assert_questions_work(app, entry):
    """Each choice has an answer. Each activity fails as given, and is met by its solution."""
    player, questions = app.window.player, entry.lesson.questions

    def legible_screen():
        train(app)
        screen = app.screen.content
        for size in SIZES:
            assert faults(screen, size) == [], (entry.name, screen.title, size)
        assert not any(each.waiting for each in screen.illustrations), (entry.name, screen.title)
        assert_described(screen)
        assert not {"{", "*", "…"} & set(screen.feedback), (entry.name, screen.feedback)
        return screen

    for number, question in enumerate(questions):
        app.key("Right" if number else "Q")
        assert player.question.title == question.title
        where, screen = (entry.name, question.title), legible_screen()
        if question.is_activity:
            assert not screen.is_met, where
            app.key("Right")
            assert legible_screen().is_met, where
            continue
        assert 0 < sum(option.is_right for option in screen.options) < len(screen.options), where
        for option in range(len(question.options)):
            app.key(str(option + 1))
            assert legible_screen().feedback == screen.options[option].why, where
    if questions:
        app.key("Q")
        app.settle()
    assert not app.session.document.unsaved
