"""Random commands, also while a lesson is being read, never lose the class."""

import random
import time
from functools import partial
from types import SimpleNamespace

import pytest

from explorer.engine.engine import Engine
from explorer.files.sources import open_source
from explorer.lessons.class_slides import LessonScreen, name_of
from explorer.lessons.classes import open_class
from explorer.session import authoring, saving, scene_order
from explorer.session.class_editor import ClassEditor
from explorer.session.document import State
from explorer.session.saved_place import SavedPlace
from explorer.session.walk import path_of
from explorer.spec import edits
from explorer.spec.classes import OwnSlide
from tests.session.hall import LESSON, Hall

SEEDS = 10
CLASS = """
[class]
items = [
  { slide = "Again" },
  { lesson = "a.toml" },
  { slide = "Again" },
  { lesson = "b.toml", screens = ["Predict", "A head", "Predict", "Take this home"] },
  { lesson = "race.toml" },
  { lesson = "gone.toml" },
  { lesson = "a.toml", screens = ["A head"] },
  { lesson = "c.toml" },
]
"""


class Lecturer:
    """Each command does what the window does for it."""

    def __init__(self, engine, folder, seed):
        self.folder, self.random, self.done = folder, random.Random(seed), []
        self.hall = Hall(engine, folder / "other.toml")
        self.session, self.player = self.hall.session, self.hall.player
        self.classes = self.hall.classes
        self.editor = ClassEditor(open_class(folder / "class.toml"), folder)
        self.classes.start(self.editor.open_class)
        self.wait()

    def act(self, commands):
        at_a_desk = () if self.player.is_presenting else commands
        self.done.append(name := self.random.choice([*IN_CLASS, *at_a_desk]))
        getattr(self, name)()
        self.player.follow_edits()
        self.classes.follow()

    def wait(self):
        while self.session.background.busy:
            self.session.background.poll()
            self.classes.follow()
            time.sleep(0.001)

    def read_ahead(self):
        self.classes.read_ahead()

    def next(self):
        self.classes.move(1)

    def previous(self):
        self.classes.move(-1)

    def jump(self):
        self.classes.jump(self.random.randrange(len(self.classes.walk.slides)))

    def go_back(self):
        self.classes.go_back()

    def full_view(self):
        self.player.show_aside("view")

    def present(self):
        """But not something else once the class is over, which rightly ends the way back."""
        if self.classes.detour and self.classes.detour.is_last:
            return
        self.classes.present(not self.player.is_presenting)

    def turn_a_knob(self):
        pairs = self.random.randint(1, 6)
        self.session.edit(partial(edits.apply, values={"task.pairs": pairs}))

    def restore(self):
        before = self.player.lesson.takeaway
        self.player.restore()
        assert self.player.lesson.takeaway == before

    def open_another(self):
        name = self.random.choice(["other", "a", "race"])
        self.session.open(State.of(open_source(self.folder / f"{name}.toml")))
        self.player.present(self.player.is_presenting)
        self.player.leave()
        self.player.begin()

    def leave(self):
        self.player.leave()

    def undo(self):
        before = self.session.document.state.identity
        self.random.choice([self.session.undo, self.session.undo, self.session.redo])()
        if self.session.document.state.identity != before:
            self.player.leave()

    def write(self):
        if self.player.slides:
            where, words = ("lesson", "takeaway"), f"Words {len(self.done)}"
            self.session.edit(partial(authoring.write, where=where, value=words))

    def add_scene(self):
        fields = {"title": f"Scene {len(self.done)}", "show": "models"}
        self.session.edit(partial(authoring.add_scene, fields=fields))

    def remove_scene(self):
        if count := len(self.player.lesson.scenes):
            number = self.random.randrange(count)
            self.session.edit(partial(scene_order.remove_scene, number=number))

    def save_as(self):
        self.session.finish_checking()
        if not self.session.document.problems:
            saving.save(self.session, self.folder / f"copy-{len(self.done)}.toml")

    def edit_class(self):
        editor, row = self.editor, self.random.randrange(len(self.editor.pieces))
        was_at = editor.open_class.path
        self.random.choice(
            [
                partial(editor.insert, row, [OwnSlide(slide="New")]),
                partial(editor.remove, [row] if len(editor.pieces) > 12 else []),
                partial(editor.nudge, [row], self.random.choice([-1, 1])),
                editor.undo,
            ]
        )()
        self.classes.take_up(editor.open_class, was_at)

    def check_the_place(self):
        """The slide on show is the one that is counted, and the place can be saved."""
        classes, player = self.classes, self.player
        if classes.position is not None:
            slide = classes.walk.slides[classes.position]
            if isinstance(slide, LessonScreen):
                shown = path_of(self.session.document.state), player.index, player.cover
                assert shown == (slide.entry.path, slide.index, None)
            else:
                assert name_of(player.cover) == name_of(slide)
        if classes.place:
            SavedPlace.of(classes.place, presenting=player.is_presenting)


IN_CLASS = [*["next"] * 4, "previous", "jump", "go_back", "full_view", "present", "wait", "wait"]
IN_CLASS += ["read_ahead", "turn_a_knob", "restore", "open_another"]
AT_A_DESK = {
    "exploring": ["leave", "undo"],
    "editing the class": ["leave", "edit_class", "edit_class"],
    "editing a lesson": ["leave", "undo", "write", "add_scene", "remove_scene"],
    "saving a lesson": ["leave", "undo", "save_as"],
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    never_quick = SimpleNamespace(done=())  # with no patience at all, a thread may still win
    monkeypatch.setattr("explorer.session.background.wait", lambda *given: never_quick)
    monkeypatch.setattr(Engine, "want", lambda engine, goals: None)
    for name in ("a", "b", "c", "other", "race"):
        text = LESSON.replace("TITLE", name).replace("PAIRS", "3")
        if name == "race":  # which has no slides
            text = text.partition("[lesson]")[0]
        (tmp_path / f"{name}.toml").write_text(text)
    (tmp_path / "class.toml").write_text(CLASS)
    return tmp_path


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("work", AT_A_DESK)
def test_no_order_of_commands_loses_the_class(folder, work, seed):
    with Engine([]) as engine:
        lecturer = Lecturer(engine, folder, seed)
        try:
            for _ in range(60):
                lecturer.act(AT_A_DESK[work])
                lecturer.check_the_place()
            lecturer.wait()
            lecturer.go_back()
            lecturer.wait()
            assert lecturer.classes.walk.is_chosen
            assert lecturer.classes.position is not None
        finally:
            print(*lecturer.done)  # shown if the test fails
            lecturer.session.background.close()
