"""Walking a class: ← undoes →, and every detour has a way back."""

import random
import time
from functools import partial

import pytest

from explorer.engine.engine import Engine
from explorer.files.presets import presets, shipped_classes
from explorer.files.sources import open_source
from explorer.lessons.class_slides import LessonTitle, name_of, title_of
from explorer.lessons.classes import open_class
from explorer.screens.composing import compose
from explorer.screens.preparation import Preparation
from explorer.session import authoring
from explorer.session.class_editor import ClassEditor
from explorer.session.class_player import ClassPlayer
from explorer.session.document import State
from explorer.session.frame import ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.session.saved_place import SavedPlace
from explorer.session.session import Session
from explorer.session.vote import Vote
from explorer.spec import edits
from explorer.spec.classes import OwnSlide
from explorer.spec.training import Intervention

LESSON = """
title = "TITLE?"
task = { kind = "lookup", pairs = PAIRS }
training = { steps = 20, seeds = 1 }
models = [
  { name = "Dense", width = 8, layers = [{ kind = "dense", hidden = 8 }] },
  { name = "Attention", width = 8, layers = [{ kind = "attention", heads = 2 }, { kind = "mlp" }] },
]
[lesson]
takeaway = "Small networks guess."
prediction = { question = "Who?", options = ["Dense", "Nobody"], answer = 1, after = 1 }
figures = { dense = { model = "Dense" } }
claims = [{ text = "Dense gets {dense}.", figure = "dense", at_most = 0.9 }]
tries = [{ text = "One pair", set = { "task.pairs" = 1 } }]
scenes = [
  { title = "Begin", text = "A softmax.", show = "example", step = 0 },
  { title = "Nobody learns", text = "Watch.", show = "chart", pace = "full", claims = [0] },
  { title = "A head", text = "Its softmax is even.", show = "attention", head = 1, token = 3 },
]
"""
CLASS = """
[class]
title = "Week 3"
items = [
  { slide = "Welcome" },
  { lesson = "a.toml" },
  { slide = "Meanwhile", text = "Words" },
  { lesson = "b.toml", screens = ["Predict", "A head", "Take this home"] },
]
"""
RACE, HEAD, END_OF_A, TITLE_OF_B = 4, 5, 6, 8  # positions


@pytest.fixture(scope="module")
def engine():
    with Engine(1) as engine:
        yield engine


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    for name, pairs in (("a", "3"), ("b", "4"), ("other", "2")):
        (tmp_path / f"{name}.toml").write_text(
            LESSON.replace("TITLE", name).replace("PAIRS", pairs)
        )
    (tmp_path / "class.toml").write_text(CLASS)
    return tmp_path


class Hall:
    """A session that shows its screens, as the window does."""

    def __init__(self, engine, source):
        self.session = Session(engine, State.of(open_source(source)))
        self.player = LessonPlayer(self.session)
        self.classes, self.told = ClassPlayer(self.player), []
        self.classes.tell = self.told.append
        self.session.take_requests_from(self._requests)
        self.player.begin()
        self.classes.follow()

    def _requests(self, frame):
        if not self.player.on_screen:
            return ProbeRequests()
        return compose(self.player, frame, self.player.findings())[1]

    def settle(self):
        deadline = time.monotonic() + 120
        while not self.session.settled:
            assert time.monotonic() < deadline
            self.session.tick()
            self.session.engine.wait(0.002)
        self.classes.follow()

    def go(self, *moves):
        for by in moves:
            self.classes.move(by)
            self.settle()

    def open(self, path):
        self.session.open(State.of(open_source(path)))
        self.player.begin()
        self.settle()

    def screen(self):
        return compose(self.player, self.session.make_frame(), self.player.findings())[0]

    def on_show(self):
        """All that the class is told, and the data of every picture."""
        self.settle()
        assert self.player.on_screen
        return self.screen().count, self.screen().description


@pytest.fixture
def hall(engine, folder):
    hall = Hall(engine, folder / "other.toml")
    hall.player.present(True)
    hall.classes.start(open_class(folder / "class.toml"))
    hall.settle()
    return hall


def test_the_clicker_shows_each_slide_once_and_then_says_so(hall):
    shown = []
    while not hall.told:
        shown.append((hall.screen().count, title_of(hall.classes.walk.slide)))
        hall.go(1)
    titles = ["Welcome", "a?", "Begin", "Predict", "Nobody learns", "A head", "Take this home"]
    titles += ["Meanwhile", "b?", "Predict", "A head", "Take this home"]
    assert shown == [(f"{number} / 12", title) for number, title in enumerate(titles, 1)]
    assert hall.told == ["That was the last slide."]


def test_a_step_back_undoes_a_step_on_whatever_was_done_on_the_slide(hall):
    random_ = random.Random(0)
    for _ in range(11):
        if hall.player.is_asking:
            hall.player.make_guess(random_.randrange(2))
        elif hall.player.scene:
            hall.session.examples.show_next()
            hall.session.race.show_adjacent_step(-1)
        before = hall.on_show()
        hall.go(1, -1)
        assert hall.on_show() == before
        hall.go(1)
    for position in reversed(range(11)):
        hall.go(-1)
        assert hall.classes.position == position


def test_a_lesson_keeps_its_guess_and_its_knobs_while_the_class_is_in_the_next(hall):
    hall.go(1, 1, 1)
    hall.player.make_guess(1)
    hall.go(1, 1, 1)
    hall.session.edit(partial(edits.apply, values={"task.pairs": 5}))
    hall.go(1, 1, 1)
    assert (hall.session.experiment.title, hall.player.vote) == ("b?", Vote())
    hall.go(-1, -1, -1)
    assert (hall.session.experiment.task.pairs, hall.player.vote.guess) == (5, 1)
    assert hall.player.restore()
    assert "You were right" in hall.on_show()[1]


def full_view(hall, folder):
    hall.player.show_view("network")
    silenced = Intervention(silenced=(("layers.0", 1),))
    hall.session.select(model="Attention", layer="layers.1", token=0, intervention=silenced)
    hall.session.examples.show_typed("a=1 b=2 c=3 c?")
    hall.session.race.rewind(5)
    hall.session.edit(partial(edits.apply, values={"task.pairs": 6}))


def another_lesson(hall, folder):
    hall.open(folder / "other.toml")
    hall.go(1, 1)


def the_same_lesson_afresh(hall, folder):
    hall.open(folder / "a.toml")
    hall.go(1)


def a_jump(hall, folder):
    hall.classes.jump(TITLE_OF_B + 2)
    hall.settle()
    hall.classes.jump(0)
    hall.go(1, 1)


def a_try(hall, folder):
    hall.player.apply(hall.player.lesson.tries[0])


DETOURS = [full_view, another_lesson, the_same_lesson_afresh, a_jump, a_try]


@pytest.mark.parametrize("detours", [*([x] for x in DETOURS), DETOURS[:2], [a_jump, full_view]])
def test_one_command_comes_back_from_any_detour_to_the_slide_as_it_stood(hall, folder, detours):
    hall.go(*[1] * HEAD)
    hall.session.examples.show_next()
    hall.classes.ink.append(((0.1, 0.1), (0.2, 0.2)))
    before = hall.on_show()
    for detour in detours:
        detour(hall, folder)
        hall.settle()
        assert hall.classes.ink == []
    hall.classes.go_back()
    assert (hall.on_show(), len(hall.classes.ink)) == (before, 1)
    assert (hall.classes.detour, hall.session.document.state.edited) == (None, False)
    hall.go(1)
    assert hall.classes.position == END_OF_A


def test_the_end_of_another_lesson_leads_back_to_the_class(hall, folder):
    hall.go(1, 1)
    hall.open(folder / "other.toml")
    assert hall.classes.way_back == "Back to slide 3"
    hall.go(*[1] * 5)
    assert hall.on_show()[0] == "3 / 12"


def test_walking_on_from_a_jump_ahead_forgets_the_slide_that_was_left(hall):
    hall.classes.jump(TITLE_OF_B)
    hall.settle()
    assert hall.classes.way_back == "Back to slide 1"
    hall.go(1)
    assert hall.classes.way_back == ""


def test_at_a_desk_the_full_view_cannot_change_a_slide_but_an_edit_stays(engine, folder):
    hall = Hall(engine, folder / "a.toml")
    hall.go(1, 1, 1)
    before = hall.on_show()
    hall.player.show_aside("view")
    hall.session.select(model="Dense", layer="layers.0", token=0)
    hall.player.show_aside("view")
    assert hall.on_show() == before
    full_view(hall, folder)
    hall.player.show_aside("view")
    assert (hall.session.experiment.task.pairs, hall.session.selection.head) == (6, 1)


def test_a_shipped_lesson_leads_on_through_the_course_and_back_to_its_last_screen(
    engine, folder, monkeypatch
):
    monkeypatch.setattr(Engine, "want", lambda engine, goals: None)
    hall = Hall(engine, "why-attention")
    hall.player.go_to(last := len(hall.player.slides) - 1)
    hall.classes.move(1)
    assert isinstance(hall.player.cover, LessonTitle)
    assert hall.session.document.state.path == presets()["moved-motif"]
    hall.classes.move(-1)
    assert hall.session.document.state.path == presets()["why-attention"]
    assert hall.screen().count == f"{last + 1} / {last + 1}"


def test_a_restart_comes_back_to_the_slide_with_its_votes_and_its_ink(engine, hall, folder):
    hall.go(1, 1, 1)
    hall.player.set_vote(Vote(1, (12, 30)))
    hall.go(1, 1)
    hall.session.examples.show_next()
    hall.session.race.rewind(10)
    hall.classes.ink.append(((0.25, 0.5), (0.75, 0.5)))
    before = hall.on_show(), hall.classes.ink
    another_lesson(hall, folder)
    SavedPlace.of(hall.classes.place, presenting=True).store()

    again, saved = Hall(engine, folder / "other.toml"), SavedPlace.load()
    assert saved.is_interrupted
    saved.resume(again.classes, saved.place_in(None, None), lambda: None)
    assert (again.on_show(), again.classes.ink) == before
    again.go(1)
    assert "Nobody: 30 hands, 71%" in again.on_show()[1]
    assert not saved.model_copy(update={"written": time.time() - 12 * 3600}).is_interrupted


def test_a_lesson_that_has_gone_is_passed_over(hall, folder):
    (folder / "a.toml").unlink()
    hall.go(1)
    assert (hall.on_show()[0], hall.screen().title) == ("2 / 6", "Meanwhile")
    assert hall.told == ["a? is left out. there is no such file."]


def test_a_class_that_is_edited_on_the_way_goes_on_at_the_same_slide(hall, folder):
    hall.go(*[1] * HEAD)
    editor = ClassEditor(open_class(folder / "class.toml"), folder)
    editor.insert(0, [OwnSlide(slide="First")])
    hall.classes.take_up(editor.open_class, folder / "class.toml")
    assert (hall.on_show()[0], hall.player.scene.title) == ("7 / 13", "A head")
    hall.session.edit(partial(authoring.add_scene, fields={"title": "New", "show": "models"}))
    hall.go(1)
    assert (hall.on_show()[0], hall.player.scene.title) == ("8 / 14", "New")


def test_no_result_is_stated_before_its_picture_bears_it_out(hall):
    hall.go(1, 1, 1)
    hall.classes.move(1)
    early = hall.screen()
    assert (early.title, early.text) == ("a?", "Watch.")
    hall.classes.move(1)
    assert (hall.screen().title, hall.screen().text) == ("a?", "")
    hall.classes.move(1)
    assert "Small networks guess" not in hall.screen().description
    assert "Small networks guess" in hall.on_show()[1]
    hall.classes.jump(RACE)
    hall.settle()
    final = hall.screen()
    assert final.title == "Nobody learns"
    assert final.statements[0].text.startswith("Dense gets")
    hall.session.race.rewind(0)
    assert hall.screen().title == "a?"
    assert hall.screen().statements[0].text == f"At step 20: {final.statements[0].text}"


def test_a_title_whose_claim_fails_is_not_shown(engine, folder):
    (folder / "a.toml").write_text((folder / "a.toml").read_text().replace("at_most", "at_least"))
    hall = Hall(engine, folder / "a.toml")
    hall.go(1, 1)
    assert (hall.screen().title, hall.screen().statements[0].status) == ("a?", "fails")


def test_a_class_that_leaves_out_screens_still_sets_out_the_task_and_defines_its_terms(hall):
    def terms():
        return [term.word for term in hall.screen().footnotes]

    hall.classes.jump(HEAD)
    assert "softmax" not in terms()
    hall.classes.jump(TITLE_OF_B + 1)
    assert len(hall.screen().illustrations) == 1
    hall.go(1)
    assert "softmax" in terms()


def test_an_overview_that_the_class_sees_holds_back_only_what_follows_an_open_prediction(hall):
    def held_back():
        return [i for i in range(12) if hall.classes.walk.is_held_back(i)]

    assert held_back() == [RACE, HEAD, END_OF_A, 10, 11]
    hall.go(*[1] * RACE)
    assert held_back() == [10, 11]


def test_a_prepared_class_asks_no_worker_for_anything(engine, folder):
    opened, hall = open_class(folder / "class.toml"), Hall(engine, folder / "other.toml")
    hall.session.race.start_job(work := Preparation([x.experiment for x in opened.lessons]))
    hall.settle()
    assert work.errors == []
    with Engine([]) as idle:
        hall = Hall(idle, folder / "a.toml")
        hall.classes.start(opened)
        for position in range(len(opened.slides)):
            hall.classes.jump(position)
            hall.session.race.show_as_it_was(
                0 if hall.player.is_asking else hall.session.playback.limit
            )
            screen = hall.screen()
            assert not any(each.waiting for each in screen.illustrations), position
            assert "pending" not in [each.status for each in screen.statements], position


@pytest.mark.parametrize("name", shipped_classes())
def test_a_shipped_class_is_whole_and_has_no_slide_twice(name):
    opened = open_class(shipped_classes()[name])
    assert opened.problems == []
    assert len(set(map(name_of, opened.slides))) == len(opened.slides)
    if name.endswith("minutes"):
        assert 0.8 <= opened.minutes / int(name[:2]) <= 1
        assert len(opened.slides) <= 35


@pytest.mark.parametrize(
    ("keys", "hands"),
    [("12>7>", (12, 7, 0)), ("123<>>4", (12, 0, 4)), ("99999", (9999, 0, 0)), ("5<", ())],
)
def test_hands_are_typed_as_into_a_column_of_fields(keys, hands):
    vote = Vote().counting_at(0, 3)
    for key in keys:
        if key == ">":
            vote = vote.counting_at(vote.counting + 1, 3)
        else:
            vote = vote.without_last_digit(3) if key == "<" else vote.with_digit(int(key), 3)
    assert vote.hands == hands
    assert vote.counting_at(0, 3).with_digit(1, 3).hands[0] == 1
