"""What a session hands to students, and what Restore takes back."""

from functools import partial

import pytest

from explorer.engine.store import Store
from explorer.files.opening import load_experiment
from explorer.lessons.homework import experiment_to_grade, originals, student_copy
from explorer.lessons.trial import all_goals, train_and_assess
from explorer.session import authoring, saving
from explorer.session.document import State
from explorer.session.hand_out import HandOut
from explorer.session.lesson_player import LessonPlayer
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from tests.lessons.samples import claiming, taught

SOLVING = {"models.Near.layers.0.kernel": 2}


@pytest.fixture
def opened(engine):
    engine.want([])
    engine.store = Store()
    yield lambda experiment: Session(engine, State(experiment, experiment, experiment))
    engine.want([])
    engine.ask([])


def hand_out(session, path):
    job = HandOut(session, path)
    while not (said := job.try_to_save()):
        session.tick()
        session.engine.wait(0.02)
    job.stop()
    return said, load_experiment(path)


def test_a_teacher_who_has_solved_it_hands_out_the_model_that_was_opened(
    opened, challenge, tmp_path
):
    session = opened(challenge)
    session.edit(partial(edits.apply, values=SOLVING | {"title": "Reworded"}))
    said, copy = hand_out(session, tmp_path / "copy.toml")
    assert (copy.models, copy.title) == (challenge.models, "Reworded")
    assert "You have solved it" in said
    session.edit(partial(edits.apply, values={"models.Near.layers.0.kernel": 1}))
    session.edit(partial(edits.apply, values={"models.Near.width": 12}))
    assert hand_out(session, tmp_path / "copy.toml")[1].models[0].width == 12


@pytest.mark.parametrize("measure", ["accuracy", "input_gradient"])  # the second needs a probe
def test_a_challenge_with_no_unsolved_start_is_refused(opened, challenge, tmp_path, measure):
    solved = claiming(edits.apply(challenge, SOLVING), {"measure": measure})
    with pytest.raises(BadInputError, match="give the solution away"):
        hand_out(opened(solved), tmp_path / "copy.toml")
    assert not (tmp_path / "copy.toml").exists()


def test_a_solution_beside_the_students_model_is_left_out(opened, challenge, engine, tmp_path):
    near, alone = challenge.models
    solution = edits.apply(challenge, SOLVING).models[0].but(name="Key", colour="pink")
    hidden = alone.but(name="Hidden", colour="red", visible=False)
    teachers = taught(
        challenge.but(models=[near, alone, solution, hidden]),
        figures=challenge.lesson.figures | {"key": {"model": "Key"}},
        scenes=[{"title": "A", "model": "Key"}, {"title": "B", "text": "{key}"}, {"title": "C"}],
        prediction={"question": "Which?", "after": 3},
    )
    said, copy = hand_out(opened(teachers), tmp_path / "copy.toml")
    assert [model.name for model in copy.models] == ["Near", "Alone"]
    assert ([scene.title for scene in copy.lesson.scenes], "Key, Hidden" in said) == (["C"], True)
    graded = experiment_to_grade(edits.apply(copy, SOLVING), originals([teachers]))
    assert [x.status for x in train_and_assess(engine, graded, all_goals(graded))[0].verdicts] == [
        "holds"
    ]


def test_a_variant_whose_training_solves_it_is_left_out(opened, challenge, tmp_path):
    too_slow = edits.apply(challenge, SOLVING | {"training.learning_rate": 1e-6})
    rates = {"Key": 2e-2, "Slower": 1e-7}
    variants = [{"name": name, "training": {"learning_rate": x}} for name, x in rates.items()]
    copy = hand_out(opened(too_slow.but(variants=variants)), tmp_path / "copy.toml")[1]
    assert [variant.name for variant in copy.variants] == ["Slower"]


def edit(player, change):
    """Returns whether the screen would then say that the set-up has changed."""
    player.session.edit(change)
    return player.changed


def test_restore_takes_back_settings_and_names_but_no_words(opened, lesson):
    player = LessonPlayer(opened(lesson))
    assert edit(player, partial(edits.apply, values={"task.distance": 2}))
    assert edit(player, partial(edits.rename, where=("models", 0), name="Mine"))
    words = {"title": "Another", "lesson.notes": "Jotted", "lesson.answer": "Because"}
    assert edit(player, partial(edits.apply, values=words))
    assert player.restore()
    assert player.session.experiment == edits.apply(lesson, words)


def test_a_lesson_is_about_the_setup_in_which_it_was_last_written(opened, lesson):
    player = LessonPlayer(opened(lesson))
    assert edit(player, partial(edits.apply, values={"task.distance": 2}))
    assert not edit(player, partial(authoring.add_scene, fields={"text": "Two back"}))
    written = player.session.experiment
    assert not player.restore()
    assert edit(player, partial(edits.apply, values={"task.distance": 3}))
    assert player.restore()
    assert (player.session.experiment, player.changed) == (written, False)


def test_a_copy_lacks_what_the_teacher_was_looking_at(challenge):
    assert student_copy(challenge.but(study={"example": "1 2 3"})).study is None


def test_saving_the_solved_challenge_does_not_lose_the_start_to_hand_out(
    opened, challenge, tmp_path
):
    session = opened(challenge)
    session.edit(partial(edits.apply, values=SOLVING))
    saving.save(session, tmp_path / "mine.toml")
    assert hand_out(session, tmp_path / "copy.toml")[1].models == challenge.models
