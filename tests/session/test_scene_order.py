"""Reordering a lesson's scenes, and writing their notes."""

from dataclasses import replace

import pytest

from explorer.analysis.questions import example_of
from explorer.files.experiments import parse_experiment, to_toml
from explorer.session.authoring import without_notes_of
from explorer.session.document import State
from explorer.session.scene_order import move_scene, place_after_edit, remove_scene
from explorer.session.selection import Selection
from explorer.session.written_for import WrittenFor, restored
from explorer.spec import edits
from explorer.spec.lesson import slide_title
from explorer.tasks.registry import task_of

TEXT = """
task = { kind = "lookup", pairs = 3 }
models = [{ name = "Only", layers = [{ kind = "attention" }] }]

[lesson]
prediction = { question = "Who?", after = 1 }

# About A
[[lesson.scenes]]
title = "A"

# About B
[[lesson.scenes]]
title = "B"  # beside B
example = "a=1 b=2 c=3"
notes = "Shipped"

# About C
[[lesson.scenes]]
title = "C"
"""
LESSON = parse_experiment(TEXT)


def titles(experiment):
    return "".join(x.title if x != "prediction" else "?" for x in experiment.lesson.slides)


@pytest.mark.parametrize(
    ("number", "by", "order"),
    [(2, -1, "A?CB"), (1, -1, "AB?C"), (0, 1, "?ABC"), (0, -1, "A?BC"), (2, 1, "A?BC")],
)
def test_a_scene_moves_by_one_slide_and_the_slide_on_show_follows(number, by, order):
    moved = move_scene(LESSON, number, by)
    assert titles(moved) == order
    before, after = LESSON.lesson.slides, moved.lesson.slides
    for index, slide in enumerate(before):
        assert slide_title(after[place_after_edit(before, after, index)]) == slide_title(slide)


def test_every_scene_keeps_the_example_that_it_had():
    for changed in (move_scene(LESSON, 2, -1), remove_scene(LESSON, 1)):
        assert (changed.lesson.scenes[1].title, changed.lesson.scenes[1].example) == (
            "C",
            "a=1 b=2 c=3",
        )
    b, a, c = move_scene(move_scene(LESSON, 0, 1), 0, 1).lesson.scenes
    first = Selection().example_for(LESSON.task)
    assert example_of(task_of(LESSON.task).parse(a.example)) == first
    assert b.example == c.example == "a=1 b=2 c=3"
    assert titles(remove_scene(LESSON, 0)) == "?BC"


def test_the_files_comments_go_with_their_scenes():
    text = to_toml(move_scene(LESSON, 2, -1), previous=TEXT)
    said = ["# About A", '"A"', "# About C", '"C"', "# About B", '"B"  # beside B']
    assert sorted(said, key=text.index) == said


def test_a_scenes_notes_are_not_about_the_set_up_and_outlast_restoring_it():
    state = State(LESSON, LESSON, LESSON)
    written_for = WrittenFor(state)
    for where, value in ((("task", "pairs"), 4), (("lesson", "scenes", 2, "notes"), "Mine")):
        draft = edits.put(state.draft, where, value)
        earlier = written_for.of(state := replace(state, draft=draft, experiment=draft))
    back = restored(state.draft, earlier)
    assert (back.task.pairs, back.lesson.scenes[2].notes) == (3, "Mine")
    answer = without_notes_of(back, LESSON.lesson)
    assert [scene.notes for scene in answer.lesson.scenes] == ["", "", "Mine"]


def test_writing_in_a_scene_does_not_lead_to_its_twin():
    scene = LESSON.lesson.scenes[0]
    assert place_after_edit([scene, scene], [scene, scene.but(title="New")], 1) == 1
