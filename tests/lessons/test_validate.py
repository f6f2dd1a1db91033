import pytest

from explorer.lessons.validate import lesson_problems
from explorer.spec import edits
from tests.lessons.samples import taught

NEAR = {"model": "Near"}
CLAIM = {"text": "", "figure": "near", "at_least": 0}


def only_problem(experiment):
    (problem,) = lesson_problems(experiment)
    return problem.describe()


def test_a_sound_lesson_and_a_plain_experiment_have_no_problems(lesson):
    assert lesson_problems(lesson) == lesson_problems(lesson.but(lesson=None)) == []


def test_an_experiment_that_cannot_run_says_so_first(lesson):
    assert "nothing lies 9 back" in only_problem(edits.apply(lesson, {"task.distance": 9}))


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"model": "Naer"}, 'model: there is no model "Naer". Did you mean "Near"?'),
        ({"variant": "Farther"}, 'Did you mean "Further"?'),
        ({"measure": "steps to solve"}, 'Did you mean "steps_to_solve"?'),
        ({"measure": "test:Long"}, 'Did you mean "test:Longer"?'),
        ({"test": "longer"}, 'Did you mean "Longer"?'),
        ({"measure": "can_run"}, "needs the name of a test set"),
        ({"measure": "silenced", "role": "previous"}, 'Did you mean "previous token"?'),
        ({"measure": "role_weight"}, "needs a role"),
        ({"measure": "parameters", "layer": "layers.1"}, 'Did you mean "layers.0"?'),
        ({"measure": "loss", "test": "Longer"}, "loss takes no test"),
        ({"length": 100}, "accuracy takes no length"),
        ({"step": 13}, "not measured at step 13. Use 15."),
        ({"step": 45}, "training ends at step 40"),
        ({"over": "nera"}, 'Did you mean "near"?'),
        ({"over": "it"}, "is itself a ratio"),
    ],
)
def test_a_faulty_figure_is_named_with_its_fix(lesson, figure, message):
    problem = only_problem(taught(lesson, figures=lesson.lesson.figures | {"it": figure}))
    assert problem.startswith("lesson.figures.it.")
    assert message in problem


@pytest.mark.parametrize(
    ("table", "item", "message"),
    [
        ("claims", CLAIM | {"figure": "naer"}, 'Did you mean "near"?'),
        ("claims", CLAIM | {"minus": "alon"}, 'Did you mean "alone"?'),
        ("claims", CLAIM | {"text": "It is {nears}."}, 'text: there is no figure "nears"'),
        ("claims", CLAIM | {"at_least": None}, "can never fail"),
        ("claims", CLAIM | {"at_most": -1}, "can never hold"),
        ("claims", CLAIM | {"basis": "theorem"}, "needs its argument"),
        ("scenes", {"title": "", "model": "Alon"}, 'Did you mean "Alone"?'),
        ("scenes", {"title": "", "view": "inside", "page": "math"}, 'Did you mean "maths"?'),
        ("scenes", {"title": "", "knobs": ["task.distanse"]}, 'Did you mean "distance"?'),
        ("scenes", {"title": "", "knobs": ["models.Near.layers"]}, "not a single setting"),
        ("scenes", {"title": "", "charts": ["new:Long"]}, 'Did you mean "new:Longer"?'),
        ("scenes", {"title": "", "example": "1 2 9"}, '"9" is not a token'),
        ("scenes", {"title": "", "example": "1 2", "variant": "Further"}, "at least 4 tokens"),
        ("scenes", {"title": "", "claims": [1]}, "there is no claim 1"),
        ("scenes", {"title": "", "step": 7}, "Use 10."),
        ("tries", {"text": "", "set": {"task.distance": 6}}, "nothing lies 6 back"),
        ("tries", {"text": "", "set": {"models.Far.width": 6}}, 'nothing is named "Far"'),
        ("tries", {"text": "", "set": {"task": 3}}, "cannot apply"),
    ],
)
def test_a_faulty_claim_scene_or_try_is_named_with_its_fix(lesson, table, item, message):
    problem = only_problem(taught(lesson, **{table: [item]}))
    assert problem.startswith(f"lesson.{table}.0")
    assert message in problem


def test_the_last_step_need_not_be_a_stop(lesson):
    odd = taught(edits.with_training(lesson, steps=13), scenes=[{"title": "", "step": 13}])
    assert lesson_problems(odd) == []
