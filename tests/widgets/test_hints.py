"""A challenge's screens, its goals and its hints."""

import pytest

from explorer.files.experiments import parse_experiment
from explorer.lessons.homework import student_copy
from explorer.lessons.validate import lesson_problems, screen_problems
from explorer.spec import edits
from explorer.spec.problems import BadInputError

CHALLENGE = """
title = "Can you?"
task = { kind = "shift", length = 6 }
training = { steps = 5, seeds = 1 }
models = [{ name = "Yours", width = 4, layers = [{ kind = "conv" }] }]
[lesson]
challenge = "mine"
hints = ["It has <b>{layers}</b> layer.", 'Think of $x^2$.']
figures = { layers = { measure = "layers" }, score = {} }
scenes = [{ title = "Look", show = "example", step = 0 }, { title = "Your task" }]
claims = [
  { text = "At least 2 layers. Yours: {layers}.", figure = "layers", at_least = 2 },
  { text = "It has {layers}.", figure = "layers", at_least = 3 },
  { text = "At least 4 layers.", figure = "layers", at_least = 4 },
]
"""


def test_hints_come_one_at_a_time_beside_goals_that_say_each_number_once(launch):
    app = launch(CHALLENGE)
    heading = app.window.main_area.heading
    assert not heading.hints.next.isVisible()
    app.click("Get to work")
    assert [row.text.text() for row in heading.claims.rows] == [
        "At least 2 layers. Yours: 1.",
        "It has 1. Needs at least 3.",
        "At least 4 layers. Measured: 1.",
    ]
    assert "<b>" not in app.text()
    app.click("Hint 1 of 2")
    assert "It has <b>1</b> layer." in app.text(heading)
    assert "Think" not in app.text()
    app.click("Lesson", app.window.side)
    app.click("Hint 2 of 2")
    app.session.edit(lambda experiment: edits.apply(experiment, {"models.Yours.width": 8}))
    app.settle()
    assert heading.hints.text.text() == "Think of x²."
    app.click("The hint before")
    assert "It has <b>1</b> layer." in app.text(heading)
    app.click("Put the hints away")
    assert "<b>" not in app.text()


def test_a_teacher_writes_hints_and_the_students_copy_keeps_them(launch):
    app = launch(CHALLENGE)
    app.click("Lesson", app.window.side)
    app.click("Write this lesson")
    app.type(app.field("Hints"), "Count {layer}.")
    assert 'There is no figure "layer"' in app.text(app.window.side)
    app.type(app.field("Hints"), "Count {layers}.")
    assert student_copy(app.session.experiment).lesson.hints == ("Count {layers}.",)


def test_a_bad_hint_is_named_by_its_place():
    given = parse_experiment(CHALLENGE)
    bad = edits.apply(given, {"lesson.hints": ["{nothing}", r"$\nothing{x}$"]})
    assert [each.where for each in lesson_problems(bad)] == [("lesson", "hints", 0)]
    assert [each.where for each in screen_problems(bad)] == [("lesson", "hints", 1)]
    with pytest.raises(BadInputError, match="hints"):
        edits.apply(given, {"lesson.hints": ["one more"] * 7})
