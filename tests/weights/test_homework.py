"""A student cannot get round a challenge's budget with weights from elsewhere."""

from pathlib import Path

import pytest

from explorer.files.recording import recorded_experiment
from explorer.files.sources import open_source
from explorer.lessons.homework import experiment_to_grade, save_student_copy
from explorer.lessons.solutions import without_solutions
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from tests.weights.families import BASE, race_of, record


def challenge(*models, graded=("Mine",)):
    lesson = {
        "challenge": "tune",
        "scenes": [{"title": "Go", "text": "Tune it."}],
        "figures": {name.lower(): {"model": name} for name in graded},
        "claims": [{"text": "Good.", "figure": name.lower(), "at_least": 0.9} for name in graded],
    }
    return race_of(*models, lesson=lesson)


def graded_run(submission, original, name="Mine"):
    graded = experiment_to_grade(submission, {"tune": original})
    return next(each.runs[0] for each in entrants(graded) if each.model.name == name)


MINE = BASE | {"name": "Mine"}
TUNED = {"name": "Mine", "start": {"model": "Base"}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": {"model": "Mine"}}, "must start from its seed"),
        ({"start": {"file": "/home/trained.attx"}}, "must start from its seed"),
        ({"start": {"pretrained": "distilbert/distilgpt2"}}, "must start from its seed"),
        ({"weights": {"readout.classify.bias": [0, 0, 5]}}, "weights written by hand"),
        ({"votes": [{"chosen": "a", "rejected": "b"}]}, "has votes"),
    ],
)
def test_weights_from_elsewhere_are_not_graded(change, message):
    original = challenge(MINE)
    submission = original.but(models=[MINE | change])
    with pytest.raises(BadInputError, match=message):
        graded_run(submission, original)


def test_a_challenge_on_a_reward_keeps_what_is_learned_from_and_what_is_scored():
    mine = {"name": "Mine", "width": 8, "layers": [{"kind": "attention", "causal": True}]}
    rewarded = edits.apply(
        challenge(mine), {"task": {"kind": "text"}, "training.objective": "reward"}
    )
    scored = edits.apply(rewarded, {"lesson.figures.mine.measure": "reward"})
    for place in ("training", "models.Mine.training"):
        with pytest.raises(BadInputError, match='Set objective = "reward"'):
            graded_run(edits.apply(rewarded, {f"{place}.objective": "examples"}), rewarded)
        longer = edits.apply(scored, {f"{place}.reward": "long", f"{place}.leash": 0})
        with pytest.raises(BadInputError, match='Set reward = "vowels"'):
            graded_run(longer, scored)
        assert graded_run(longer, rewarded).training.reward == "long"  # which no claim is about


def test_locks_are_the_students_and_so_are_written_weights_where_the_challenge_has_some():
    original = challenge(MINE | {"weights": {"readout.classify.bias": [0, 0, 0]}})
    changes = {"frozen": ["layers"], "weights": {"readout.classify.bias": [0, 0, 5]}}
    model = graded_run(original.but(models=[MINE | changes]), original).model
    assert (model.frozen, model.weights) == (("layers",), changes["weights"])


def test_a_puzzles_given_table_cannot_be_written_under_its_other_name():
    given = MINE | {"tied": True, "weights": {"embedding.table": 1}, "frozen": ["embedding"]}
    original = challenge(given)
    original = original.but(lesson=original.lesson.but(hide=["models"]))
    cells = ("readout.classify.weight[0,0]", "readout.classify.bias[0]")
    submission = edits.apply(original, {f"models.Mine.weights.{cell}": 2 for cell in cells})
    submission = edits.apply(submission, {"models.Mine.weights.readout.classify.bias[ 0 ]": 3})
    weights = graded_run(submission, original).model.weights
    assert weights == {"embedding.table": 1, "readout.classify.bias[0]": 3}


@pytest.mark.parametrize("graded", [("Mine",), ("Mine", "Base")])
@pytest.mark.parametrize("path", ["models.Base.training.steps", "training.steps"])
def test_the_start_trains_no_longer_than_in_the_original(graded, path):
    original = challenge(BASE, TUNED, graded=graded)
    assert graded_run(edits.apply(original, {path: 60}), original).parent.training.steps == 6


def test_a_start_in_a_file_reaches_students_and_is_the_teachers_when_graded():
    record("base.attx", race_of(BASE))
    original = challenge({"name": "Mine", "start": {"file": "base.attx"}})
    with pytest.raises(BadInputError, match="Save it as a recording"):
        save_student_copy(original, Path("copy.toml"))
    save_student_copy(original, Path("copy.attx"))
    Path("base.attx").unlink()
    key = entrants(original)[0].runs[0].key
    assert entrants(open_source("copy.attx").experiment)[0].runs[0].key == key
    assert graded_run(recorded_experiment(Path("copy.attx").read_bytes()), original).key == key


def test_a_copy_for_students_keeps_a_hidden_start_and_loses_what_starts_from_a_solution():
    solution = BASE | {"name": "Solution", "width": 16}
    follower = {"name": "Follower", "start": {"model": "Solution"}}
    original = challenge(BASE | {"visible": False}, TUNED, solution, follower)

    def is_solved(experiment):
        return experiment.models[1].width == 16

    copy, _ = without_solutions(original, [], is_solved)
    assert [model.name for model in copy.models] == ["Base", "Mine"]
