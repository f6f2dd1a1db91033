"""Editing the example where it is a picture, with real workers and no window."""

import time
from functools import partial

import numpy as np
import pytest

from explorer.analysis.questions import RunExample
from explorer.screens.descriptions.pictures import describe_example
from explorer.screens.picture_panes import example_in
from explorer.session import authoring, saving
from explorer.session.capture import captured
from explorer.session.drafts import Drafts
from explorer.session.frame import ProbeRequests
from explorer.spec import edits
from tests.session.hall import Hall

MODELS = """
training = { steps = 10, seeds = 1 }
models = [
  { name = "Dense", width = 4, layers = [{ kind = "dense", hidden = 4 }] },
  { name = "Fine", width = 4, patch = 2, layers = [{ kind = "attention", heads = 1 }] },
]
[[lesson.scenes]]
title = "Drag it"
show = "answers"
step = 0
"""
SHAPES = 'task = { kind = "shapes" }' + MODELS + 'example = "cup at 1, 1"'
SHUFFLED = SHAPES.replace('"shapes"', '"shapes", shuffled = true')
TWINS = 'task = { kind = "twins" }' + MODELS + 'example = "cup . key / . fish . / tree . cup"'


@pytest.fixture
def opened(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))

    def opened(source):
        if isinstance(source, str):
            (tmp_path / "given.toml").write_text(source, "utf-8")
        hall = Hall(engine, tmp_path / "given.toml" if isinstance(source, str) else source)
        hall.settle()
        return hall, hall.session, hall.session.examples.canvas

    return opened


def drag(canvas, *places, tool="move", copies=False):
    canvas.choose_tool(tool)
    canvas.press(places[0], copies=copies)
    for place in places[1:]:
        canvas.drag(place)
    canvas.release()


def pixels(session):
    return session.make_frame().shown.pixels.tolist()


def named(session, text):
    return session.task.pixels_of(session.task.parse(text)).tolist()


def next_frame(session):
    limit = time.monotonic() + 120
    while not (frame := session.tick()):
        assert time.monotonic() < limit
        session.engine.wait(0.002)
    return frame


@pytest.mark.parametrize("source", [SHAPES, SHUFFLED], ids=["plain", "shuffled"])
def test_a_dragged_cup_is_the_tasks_own_cup_in_that_place_for_every_model(opened, source):
    _, session, canvas = opened(source)
    drag(canvas, (3.5, 2.5), (40, -9), (9.4, 10.6))
    frame = session.make_frame()
    for runs in frame.models:
        shown = frame.for_model(runs).shown
        assert shown.pixels.tolist() == named(session, "cup at 7, 9")
        assert session.task.classes[shown.target] == "cup"


def test_on_twins_things_change_cells_and_the_right_answers_go_with_them(opened):
    hall, session, canvas = opened(TWINS)
    drag(canvas, (4, 4), (4, 12), (4, 20))
    assert pixels(session) == named(session, "key . cup / . fish . / tree . cup")
    drag(canvas, (12, 12), (12, 4), copies=True)
    assert example_in(session.make_frame()).framed == [2, 3, 4, 8]
    assert "twin in row 1 column 3, row 2 column 1, " in hall.on_show()[1]


@pytest.mark.parametrize("source", [SHAPES, TWINS], ids=["shapes", "twins"])
def test_no_answer_to_an_unknown_picture_is_called_right_or_wrong(opened, source):
    hall, _, canvas = opened(source)
    assert "ight answer" in (said := hall.on_show()[1])
    assert any(word in said for word in ("rightly", "wrongly", " right."))
    drag(canvas, *((y, x) for y in range(1, 24, 2) for x in (0, 24)), tool="draw")
    said = hall.on_show()[1]
    assert "No right answer is known. Dense answers" in said
    assert not any(word in said for word in ("rightly", "wrongly", " right."))


def test_each_stroke_can_be_undone_and_the_untouched_picture_comes_back(opened):
    _, session, canvas = opened(SHAPES)
    seen = [pixels(session)]
    for tool in ("draw", "erase", "cover", "move"):
        drag(canvas, (1.5, 1.5), (1.5, 6), (12, 12), tool=tool)
        seen.append(pixels(session))
        assert seen[-1] not in seen[:-1] or tool == "erase"
    canvas.shuffle()
    assert pixels(session) not in seen
    for earlier in reversed(seen):
        session.undo()
        assert pixels(session) == earlier
    assert not session.document.unsaved
    session.redo()
    canvas.restore()
    assert (pixels(session), session.document.unsaved) == (seen[0], False)
    session.undo()
    assert pixels(session) == seen[1]


def test_undo_takes_back_strokes_and_edits_of_the_experiment_in_their_order(opened):
    _, session, canvas = opened(SHAPES)
    drag(canvas, (3, 3), (3, 5))
    session.edit(partial(edits.put, where=("title",), value="Mine"))
    session.undo()
    assert session.experiment.title != "Mine"
    assert pixels(session) == named(session, "cup at 1, 3")
    session.undo()
    assert pixels(session) == named(session, "cup at 1, 1")


def test_a_cover_is_the_tasks_patch_whatever_model_is_chosen_and_a_click_takes_it_off(opened):
    _, session, canvas = opened(SHAPES)
    session.select(model="Fine")
    expected = np.array(untouched := pixels(session))
    expected[4:8, 0:4] = 0
    drag(canvas, (5, 1), tool="cover")
    session.select(model="Dense")
    assert pixels(session) == expected.tolist() != untouched
    drag(canvas, (7, 3), tool="cover")
    assert pixels(session) == untouched


def test_a_quick_drag_covers_and_uncovers_every_patch_on_its_way(opened):
    _, _, canvas = opened(SHAPES)
    drag(canvas, (5, 1), (5, 15), tool="cover")
    assert canvas.sheet.covers == tuple((4, left, 8, left + 4) for left in (0, 4, 8, 12))
    drag(canvas, (5, 15), (5, 5), tool="cover")
    assert canvas.sheet.covers == ((4, 0, 8, 4),)


def test_the_keys_move_and_draw(opened):
    _, session, canvas = opened(SHAPES)
    for move in ((1, 0), (0, 1), (0, 1)):
        canvas.step(*move, drags=True)
    assert pixels(session) == named(session, "cup at 2, 3")
    canvas.clear()
    for _ in range(20):
        canvas.step(1, 1, drags=False)
    canvas.click_at_cursor()
    assert np.argwhere(pixels(session)).tolist() == [[15, 15, 0]]


def test_a_photo_of_any_size_is_fitted_and_becomes_the_untouched_picture(opened):
    _, session, canvas = opened(SHAPES)
    photo = np.zeros((300, 400, 3), np.uint8)
    photo[:140, :190] = 255
    canvas.show_picture(photo)
    fitted = pixels(session)
    assert (fitted[2][2], fitted[2][12], fitted[12][2]) == ([255], [0], [0])
    assert "stands at its top left" in describe_example(example_in(session.make_frame()))
    canvas.shuffle()
    canvas.restore()
    assert pixels(session) == fitted


def test_a_drawing_is_saved_kept_in_drafts_and_captured(opened, tmp_path):
    _, session, canvas = opened(SHAPES.split("[[lesson")[0])
    untouched = pixels(session)
    drag(canvas, (1, 1), (14, 9), tool="draw")
    drawing = pixels(session)
    assert Drafts(session.document).keep()
    _, other, _ = opened(TWINS)
    other.open(Drafts(other.document).waiting()[0].state)
    assert pixels(other) == drawing

    saving.save(session, tmp_path / "saved.toml")
    _, again, canvas = opened(tmp_path / "saved.toml")
    assert pixels(again) == drawing
    canvas.restore()
    assert pixels(again) == untouched

    fields = captured(session, {"view": "race"}, None, has_example=True)
    session.edit(partial(authoring.add_scene, fields=fields))
    saving.save(session, tmp_path / "lesson.toml")
    _, taught, _ = opened(tmp_path / "lesson.toml")
    assert (pixels(taught), taught.experiment.study) == (drawing, None)


def test_a_fast_drag_shows_frames_each_with_its_own_answers_while_training_waits(opened):
    hall, session, canvas = opened(SHAPES)
    session.race.run_to(None)
    session.race.play()
    canvas.press((3.5, 3.5))
    step, frames, moves = session.playback.position, [], 0
    while len(frames) < 5:  # a move before every tick, so there is always a newer picture
        moves += 1
        canvas.drag((3.5 + moves % 9, 3.5 + moves // 9 % 9))
        frames += filter(None, [session.tick()])
        session.engine.wait(0.002)
        assert moves < 50_000
        for frame in frames[-1:]:
            for runs in frame.models:
                question = frame.for_model(runs).without_influence(runs)
                assert session.engine.answer(runs.probe(question)) is not None
    assert session.playback.position == step
    canvas.release()
    hall.settle()
    assert (session.frame.example, session.frame.step) == (session.example, 10)


def test_a_slow_map_stays_until_the_next_is_there_but_only_during_the_drag(opened):
    hall, session, canvas = opened(SHAPES)
    is_asked = [True]

    def influence(frame):
        return frame.answer(frame.selected, RunExample(frame.example))

    def requests(frame):
        return ProbeRequests(later=[frame.selected.probe(RunExample(frame.example))] * is_asked[0])

    session.take_requests_from(requests)
    session.request_frame()
    hall.settle()
    first, is_asked[0] = influence(session.frame), False
    canvas.press((3.5, 3.5))
    canvas.drag((4.5, 10.5))
    assert influence(next_frame(session)) is first is not None
    canvas.release()
    assert influence(next_frame(session)) is None


def test_the_marked_place_stays_in_a_race_with_another_size_and_goes_on_sequences(opened):
    races = 'variants = [{ name = "Large", task = { kind = "twins" } }, '
    races += '{ name = "Rows", task = { kind = "lookup" } }]\n'
    _, session, _ = opened(races + SHAPES)
    session.select(model="Fine", token=7)  # the top right one of 8 × 8
    session.select(variant="Large")
    assert session.task.grid.name(session.selection.token) == "1,12"
    session.select(variant="Rows")
    assert session.selection.token is None
