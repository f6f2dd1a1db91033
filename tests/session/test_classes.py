"""Walking a class: ← undoes →, and every detour has a way back."""

import random
import time
from functools import partial
from types import SimpleNamespace

import pytest

from explorer.engine.engine import Engine
from explorer.files.presets import presets, shipped_classes
from explorer.lessons.class_slides import LessonTitle, name_of, title_of
from explorer.lessons.classes import open_class
from explorer.lessons.library import catalogue
from explorer.screens.preparation import Preparation
from explorer.session import authoring, saving, scene_order
from explorer.session.class_editor import ClassEditor
from explorer.session.document import State
from explorer.session.lesson_player import LessonPlayer
from explorer.session.poll import Poll
from explorer.session.saved_place import SavedPlace
from explorer.session.scene_words import words_so_far
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.classes import OwnSlide
from explorer.spec.lesson import slide_title
from explorer.spec.training import Intervention
from tests.session.hall import LESSON, Hall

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


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    for name, pairs in (("a", "3"), ("b", "4"), ("other", "2")):
        (tmp_path / f"{name}.toml").write_text(
            LESSON.replace("TITLE", name).replace("PAIRS", pairs)
        )
    (tmp_path / "class.toml").write_text(CLASS)
    return tmp_path


@pytest.fixture
def hall(engine, folder):
    hall = Hall(engine, folder / "other.toml")
    hall.classes.present(True)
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
    assert (hall.session.experiment.title, hall.player.poll) == ("b?", Poll())
    hall.go(-1, -1, -1)
    assert (hall.session.experiment.task.pairs, hall.player.poll.guess) == (5, 1)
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


@pytest.mark.parametrize("detour", [full_view, another_lesson])
def test_after_a_jump_ahead_a_detour_leads_back_to_the_slide_that_was_jumped_to(
    hall, folder, detour
):
    hall.classes.jump(HEAD)
    before = hall.on_show()
    assert hall.classes.place_to_keep.position == HEAD
    detour(hall, folder)
    hall.classes.go_back()
    assert hall.on_show() == before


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
    for question in hall.player.lesson.questions:
        hall.classes.move(1)
        assert hall.player.question is question
    hall.classes.move(1)
    assert isinstance(hall.player.cover, LessonTitle)
    assert hall.session.document.state.path == presets()["weights-exist"]
    hall.classes.move(-1)
    assert hall.session.document.state.path == presets()["why-attention"]
    assert hall.screen().count == f"{last + 1} / {last + 1}"


def test_a_restart_comes_back_to_the_slide_with_its_guesses_and_its_ink(engine, hall, folder):
    hall.go(1, 1, 1)
    hall.player.set_poll(Poll(1, (12, 30)))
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


def at_a_desk(engine, folder, position):
    hall = Hall(engine, folder / "other.toml")
    hall.classes.start(open_class(folder / "class.toml"), position)
    hall.settle()
    return hall


def reword(hall):
    hall.session.edit(partial(authoring.write, where=("lesson", "takeaway"), value="New words"))
    hall.settle()


def test_the_way_back_follows_its_slide_when_scenes_go(engine, folder):
    hall = at_a_desk(engine, folder, 7)
    hall.classes.jump(2)
    hall.session.edit(partial(scene_order.remove_scene, number=2))
    hall.classes.go_back()
    assert (hall.on_show()[0], hall.screen().title) == ("7 / 11", "Meanwhile")


@pytest.mark.parametrize(("saved_as", "pairs"), [("", 3), ("a.toml", 6), ("mine.toml", 3)])
def test_going_back_takes_back_an_edit_unless_it_was_saved_in_the_lesson(
    engine, folder, saved_as, pairs
):
    hall = at_a_desk(engine, folder, HEAD)
    hall.player.leave()
    hall.settle()
    hall.session.edit(partial(edits.apply, values={"task.pairs": 6}))
    if saved_as:
        saving.save(hall.session, folder / saved_as)
    hall.classes.go_back()
    assert (hall.on_show()[0], hall.session.experiment.task.pairs) == ("6 / 12", pairs)
    assert ("Undo brings" in "".join(hall.told), hall.session.document.unsaved) == (
        not saved_as,
        False,
    )


@pytest.mark.parametrize(("turns", "kept"), [(2, "a.toml"), (4, "b.toml")])
def test_presenting_another_lesson_is_a_detour_only_until_the_first_is_finished(
    engine, folder, turns, kept
):
    hall = Hall(engine, folder / "a.toml")
    hall.classes.present(True)
    hall.go(*[1] * turns)
    hall.classes.present(False)
    hall.open(folder / "b.toml")
    hall.classes.present(True)
    hall.go(1)
    assert SavedPlace.of(hall.classes.place, presenting=True).file.name == kept


def test_a_class_that_was_only_looked_at_does_not_take_the_place_of_a_presented_lesson(
    engine, folder
):
    hall = at_a_desk(engine, folder, 0)
    hall.open(folder / "other.toml")
    hall.classes.present(True)
    hall.go(*[1] * 5)
    saved = SavedPlace.of(hall.classes.place_to_keep, presenting=True)
    assert (saved.file.name, hall.told) == ("other.toml", ["That was the last slide."])


def test_a_restart_at_a_title_in_the_course_begins_that_lesson(engine, folder, monkeypatch):
    monkeypatch.setattr(Engine, "want", lambda engine, goals: None)
    hall = Hall(engine, "why-attention")
    hall.classes.present(True)
    hall.player.go_to(len(hall.player.slides) - 1)
    hall.classes.move(1)
    place = SavedPlace.of(hall.classes.place, presenting=True).place_in(None, None)
    assert (place.walk.open_class.lessons[0].name, place.position) == ("weights-exist", 0)


@pytest.mark.parametrize("has_file", [True, False])
def test_going_back_survives_a_hasty_key_and_a_file_that_has_gone(
    hall, folder, monkeypatch, has_file
):
    hall.go(*[1] * HEAD)
    before = hall.on_show()
    hall.open(folder / "other.toml")
    hall.classes.read_ahead()
    if not has_file:
        (folder / "a.toml").unlink()
    never_quick = SimpleNamespace(done=())
    monkeypatch.setattr("explorer.session.background.wait", lambda *given: never_quick)
    hall.classes.go_back()
    hall.classes.move(1)
    assert hall.on_show() == before


def test_a_class_shows_a_lessons_unsaved_words_and_a_fix_that_was_saved_meanwhile(engine, folder):
    hall = Hall(engine, folder / "b.toml")
    reword(hall)
    hall.classes.start(open_class(folder / "class.toml"))
    hall.go(*[1] * TITLE_OF_B)
    assert hall.player.lesson.takeaway == "New words"
    hall.open(folder / "a.toml")
    reword(hall)
    saving.save(hall.session, folder / "a.toml")
    hall.classes.go_back()
    hall.go(-1, -1)
    assert (hall.session.experiment.title, hall.player.lesson.takeaway) == ("a?", "New words")


def test_restoring_in_present_keeps_words_that_were_written_between_two_presents(hall):
    hall.go(*[1] * (END_OF_A + 1))
    hall.classes.present(False)
    reword(hall)
    hall.go(1)
    hall.classes.present(True)
    hall.go(-1, -1)
    hall.player.restore()
    assert hall.player.lesson.takeaway == "New words"


def test_two_slides_that_are_alike_have_their_own_ink(engine, folder):
    (folder / "class.toml").write_text("[class]\nitems = [{ slide = '' }, { slide = '' }]")
    hall = at_a_desk(engine, folder, 0)
    hall.classes.ink.append(((0, 0), (1, 1)))
    hall.go(1)
    assert (hall.classes.position, hall.classes.ink) == (1, [])


def test_no_result_is_stated_before_its_picture_bears_it_out(hall):
    hall.go(1, 1, 1)
    hall.session.race.reset()  # an earlier test may have trained it
    hall.classes.move(1)
    early = hall.screen()
    assert (early.title, early.text) == ("a?", "Watch.")
    hall.classes.move(1)
    assert hall.screen().title == "a?"
    assert hall.screen().text == "Watch it train. This screen’s own words follow at step 20."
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


@pytest.mark.parametrize(
    ("name", "title", "waits"),
    [
        ("fine-tuning", "First, pretraining", False),
        ("fine-tuning", "The stories give a lead", True),
        ("fine-tuning", "Now it answers", True),
        ("fine-tuning", "Three ways to fine-tune", False),
        ("reward", "It does as it is paid", True),
        ("reward", "Before and after your votes", False),
        ("chat", "We teach the base model a habit", False),
    ],
)
def test_words_wait_for_training_only_if_they_would_give_the_prediction_away(name, title, waits):
    experiment = next(entry.experiment for entry in catalogue() if entry.name == name)
    session = Session(Engine([]), State(experiment, experiment, experiment))
    player = LessonPlayer(session)
    player.go_to([slide_title(slide) for slide in player.slides].index(title))
    words = words_so_far(player, player.scene, session.make_frame(), player.findings())
    assert (words.title, bool(words.text)) == (experiment.title if waits else title, True)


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
    poll = Poll().counting_at(0, 3)
    for key in keys:
        if key == ">":
            poll = poll.counting_at(poll.counting + 1, 3)
        else:
            poll = poll.without_last_digit(3) if key == "<" else poll.with_digit(int(key), 3)
    assert poll.hands == hands
    assert poll.counting_at(0, 3).with_digit(1, 3).hands[0] == 1
