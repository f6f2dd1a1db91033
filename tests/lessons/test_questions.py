"""A lesson's questions in its file: what is refused, and what `check` makes of them."""

import json

import pytest

from explorer.files.experiments import parse_experiment
from explorer.lessons.answering import answer_key
from explorer.lessons.claims import figure_goals
from explorer.lessons.posing import pose
from explorer.lessons.question_check import check_question
from explorer.lessons.trial import train_and_assess
from explorer.lessons.validate import checked_lesson, lesson_problems
from explorer.spec import edits, layer_edits
from tests.lessons.questions import ATTENDING, LESSON, MEASURING

EXPERIMENT = parse_experiment(LESSON)


def edited(old, new, text=LESSON):
    assert old in text
    return parse_experiment(text.replace(old, new, 1))


def right_options(engine, experiment, number):
    question = experiment.lesson.questions[number]
    posed = pose(experiment, question, {})
    return answer_key(question, train_and_assess(engine, posed, figure_goals(posed))[0]).right


def test_the_run_decides_which_option_is_right(engine):
    assert [right_options(engine, EXPERIMENT, number) for number in (0, 1)] == [{1}, {1}]
    assert right_options(engine, edited('"highest"', '"lowest"'), 1) == {0}
    kernels = {"models.Narrow.layers.0.kernel": 4, "models.Wide.layers.0.kernel": 3}
    swapped = edits.apply(EXPERIMENT, kernels)
    assert [right_options(engine, swapped, number) for number in (0, 1)] == [set(), {0}]


def test_a_question_trains_no_variant_that_it_does_not_use():
    experiment = EXPERIMENT.but(variants=[{"name": name} for name in ("Used", "Unused")])
    question = experiment.lesson.questions[2].but(variant="Used")
    assert [variant.name for variant in pose(experiment, question, {}).variants] == ["Used"]


def test_a_figure_of_the_first_model_is_not_read_from_another():
    lesson = EXPERIMENT.lesson
    question = lesson.questions[2].but(models=["Wide"], knobs=lesson.questions[2].knobs[:1])
    lesson = lesson.but(figures=lesson.figures | {"narrow": {}}, questions=[question])
    posed = pose(EXPERIMENT.but(lesson=lesson), question, {})
    assert 'no model "Narrow"' in lesson_problems(posed)[0].message


def test_a_model_whose_layers_the_student_chooses_loses_its_name():
    question = EXPERIMENT.lesson.questions[2]
    knob = {"path": "models.Narrow.layers.0", "values": [{"kind": "gru"}], "names": ["GRU"]}
    posed = pose(EXPERIMENT, question.but(knobs=[knob]), {knob["path"]: {"kind": "gru"}})
    assert [(x.name, x.layers[0].kind) for x in posed.models] == [("Yours", "gru")]
    assert lesson_problems(posed) == []


def test_a_question_follows_a_layer_that_moves():
    longer = layer_edits.add_layer(EXPERIMENT, model=0, kind="mlp", to="layers.0")
    assert lesson_problems(longer) == []
    assert longer.lesson.questions[2].solution == {"models.Narrow.layers.1.kernel": 4}


def test_figures_that_read_the_same_are_equally_right(engine):
    level = edits.apply(EXPERIMENT, {"models.Narrow.layers.0.kernel": 4})
    assert right_options(engine, level, 1) == {0, 1}
    assert not check_question(engine, level, level.lesson.questions[1]).works


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("at_least = 0.9", "at_least = 0.01", "It is met as given."),
        ('kernel" = 4 }', 'kernel" = 2 }', "Its solution misses the goals"),
    ],
)
def test_an_activity_must_fail_as_given_and_be_met_by_its_solution(engine, old, new, said):
    experiment = checked_lesson(edited(old, new))
    report = check_question(engine, experiment, experiment.lesson.questions[2])
    assert not report.works
    assert said in report.measured


def test_a_knob_may_change_only_what_is_measured(engine):
    experiment = checked_lesson(parse_experiment(MEASURING))
    reports = [check_question(engine, experiment, x) for x in experiment.lesson.questions]
    assert [report for report in reports if not report.works] == []
    assert reports[1].measured.startswith("From 320 ")  # a key and a value of 16, for 10 tokens


def test_a_typed_example_is_measured(engine):
    experiment = checked_lesson(parse_experiment(ATTENDING))
    assert check_question(engine, experiment, experiment.lesson.questions[0]).works


def test_check_fails_a_lesson_whose_question_does_not_work(tmp_path, check):
    (tmp_path / "mine.toml").write_text(LESSON.replace('kernel" = 4 }', 'kernel" = 2 }'))
    status, printed, _ = check("mine.toml", "--json")
    assert status == 1
    (lesson,) = json.loads(printed)["lessons"]
    assert [question["works"] for question in lesson["questions"]] == [True, True, False]


@pytest.mark.parametrize(
    ("old", "new", "where", "said"),
    [
        ('see = "The task"', 'see = "The tusk"', "0.options.2.see", 'Did you mean "The task"?'),
        ("right = true, ", "", "0.options", "exactly one option"),
        (', why = "There is a rule."', "", "0.options.2.why", "explain why"),
        ("stays at {narrow}", "stays at {narow}", "0.options.0.why", 'no figure "narow"'),
        ("claims = [0]\noptions", "claims = [1]\noptions", "0.claims", "no claim 1"),
        ('pick = "highest"', "", "1.pick", "which of the figures wins"),
        ("Who does better?", "Make Narrow learn it", "1.title", "another question"),
        ('models = ["Narrow"]', 'models = ["Wide"]', "2.figures.narrow.model", "no model"),
        ("[2, 3, 4]", "[2, 4]", "2.knobs.1.values", "begins with"),
        ("[2, 3, 4]", "[3, 4, -1]", "2.knobs.1", "cannot apply"),
        ("[2, 3, 4]", "[2, 3]", "2.solution", "does not offer 4"),
        ('"training.steps"', '"steps"', "2.knobs.0.path", "no path"),
        ('"training.steps", values = [60, 80]', '"head"', "2.knobs.0", "own figures"),
        (", at_least = 0.9", "", "2.goals.0", "can never fail"),
        ('show = "chart"\n', 'show = "attention"\n', "2.show.0", "has no attention"),
        ('show = "chart"\n', "", "2.show", "missing"),
    ],
)
def test_a_fault_is_named_with_its_place(old, new, where, said):
    fault = lesson_problems(edited(old, new))[0].describe()
    assert fault.startswith(f"lesson.questions.{where}: ")
    assert said in fault


def test_a_solution_may_not_use_a_forbidden_word():
    (fault,) = lesson_problems(edited('"a=1 c=7', '"A = 7 c=7', ATTENDING))
    assert "may not type" in fault.message
