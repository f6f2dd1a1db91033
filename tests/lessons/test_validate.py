import pytest

from explorer.lessons.validate import lesson_problems
from explorer.session import authoring, scene_order
from explorer.spec import edits
from tests.lessons.samples import taught

NEAR = {"model": "Near"}
CLAIM = {"text": "", "figure": "near", "at_least": 0}


def showing(**pane):
    return {"title": "", "show": {"kind": "bars", **pane}}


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
        ("scenes", {"title": "", "layer": "layers.1"}, 'Did you mean "layers.0"?'),
        ("scenes", {"title": "", "example": "1 2 3", "token": 3}, "there is no token 3"),
        ("scenes", {"title": "", "head": 2}, "there is no head 2"),
        ("scenes", {"title": "", "silence": [{"role": "previous"}]}, '"previous token"?'),
        ("scenes", {"title": "", "temperature": {"layers.0": 2}}, "no attention layer"),
        ("scenes", {"title": "", "stage": "softmax"}, "there is no stage"),
        ("scenes", {"title": "", "show": "step", "stage": "updat"}, 'Did you mean "update"?'),
        (
            "scenes",
            {"title": "", "show": "step", "tensor": "embedding.tabel"},
            '"embedding.table"?',
        ),
        ("scenes", {"title": "", "second": "9"}, '"9" is not a token'),
        ("scenes", showing(models=["Naer"]), 'show.0.models: there is no model "Naer"'),
        ("scenes", showing(model="Naer"), 'show.0.model: there is no model "Naer"'),
        ("scenes", showing(measures=["acuracy"]), 'Did you mean "accuracy"?'),
        ("scenes", showing(races=["Farther"]), 'Did you mean "Further"?'),
        ("scenes", showing(figures={"A": "naer"}), 'Did you mean "near"?'),
        ("scenes", showing(note="{row} {colum}"), 'Did you mean "column"?'),
        ("tries", {"text": "", "set": {"task.distance": 6}}, "nothing lies 6 back"),
        ("tries", {"text": "", "set": {"models.Far.width": 6}}, 'nothing is named "Far"'),
        ("tries", {"text": "", "set": {"task": 3}}, "cannot apply"),
    ],
)
def test_a_faulty_claim_scene_or_try_is_named_with_its_fix(lesson, table, item, message):
    problem = only_problem(taught(lesson, **{table: [item]}))
    assert problem.startswith(f"lesson.{table}.0")
    assert message in problem


@pytest.mark.parametrize(
    ("given", "message"),
    [({"answer": 2}, "no option 2"), ({"claims": [1]}, "no claim 1"), ({"after": 2}, "only 1")],
)
def test_a_faulty_prediction_is_named(lesson, given, message):
    asked = {"question": "Who?", "options": ["Near", "Alone"], **given}
    assert message in only_problem(taught(lesson, prediction=asked))


def test_panes_follow_a_renamed_model_race_and_test_set(lesson):
    pane = showing(models=["Near"], model="Near", races=["Further"], measures=["new:Longer"])
    renamed = taught(lesson, scenes=[pane])
    for table in ("models", "variants", "tests"):
        renamed = edits.rename(renamed, (table, 0), "Other")
    assert lesson_problems(renamed) == []
    assert renamed.lesson.scenes[0].show[0].measures == ("new:Other",)


def test_the_prediction_keeps_its_place_its_answer_and_its_claims_through_edits(lesson):
    asked = {"question": "Who?", "options": ["A", "B"], "answer": 1, "claims": [1], "after": 2}
    scenes, claims = [{"title": title} for title in "123"], [CLAIM, CLAIM]
    edited = taught(lesson, prediction=asked, scenes=scenes, claims=claims)
    assert authoring.question_text(edited.lesson.prediction) == "Who?\nA\n* B"
    edited = authoring.set_question(edited, "Who?\n* B\nA")
    edited = scene_order.remove_scene(authoring.remove_claim(edited, 0), 0)
    first, second, third, _ = edited.lesson.slides
    assert (first.title, second, third.title) == ("2", "prediction", "3")
    assert (edited.lesson.prediction.answer, edited.lesson.prediction.claims) == (0, (0,))


def test_the_last_step_need_not_be_a_stop(lesson):
    odd = taught(edits.with_training(lesson, steps=13), scenes=[{"title": "", "step": 13}])
    assert lesson_problems(odd) == []
