"""Going on from a trained model with other data, through a session with a real worker."""

from itertools import product

import pytest

from explorer.analysis.plan import checked
from explorer.files.experiments import parse_experiment, to_toml
from explorer.files.opening import load_experiment
from explorer.session.other_data import built_in_texts, other_tasks
from explorer.session.tuning import Tuning, go_on
from explorer.session.tuning_commands import begin_tuning, finish_tuning
from explorer.spec import edits
from explorer.spec.run import entrants
from explorer.spec.start import Start
from tests.session.hall import Hall

RACE = """
task = { kind = "text", file = "old.txt" }
training = { steps = 20, seeds = 1, batch = 8, optimiser = "sgd" }
variants = [{ name = "Short", training = { steps = 10 } }]
[[models]]
name = "Base"
width = 8
position = "learned"
layers = [{ kind = "attention", causal = true }, { kind = "mlp", hidden = 8 }]
"""
REVERSE = 'task = { kind = "reverse", length = 6 }\nmodels = [{ layers = [{ kind = "dense" }] }]'


def lines(letters, size):
    return "\n".join(map("".join, product(letters, repeat=size)))


@pytest.fixture
def hall(engine, tmp_path):
    (tmp_path / "old.txt").write_text(lines("abc", 3))
    (tmp_path / "new.txt").write_text(lines("ax", 5))
    (tmp_path / "race.toml").write_text(RACE)
    hall = Hall(engine, tmp_path / "race.toml")
    hall.session.race.set_pace("full")
    hall.session.race.play()
    hall.settle()
    return hall


def places(experiment):
    return [(each.variant, each.model.name) for each in entrants(experiment)]


def test_a_race_on_a_file_begins_at_the_step_on_show_and_is_one_edit(hall, tmp_path):
    session, before = hall.session, hall.session.experiment
    session.race.rewind(15)
    begin_tuning(session)
    session.tuner.choose_file(tmp_path / "new.txt")
    hall.settle()
    session.tuner.choose_what_trains("race")
    hall.settle()
    assert 'lacks: "x"' in session.tuner.preview.notes[0]
    finish_tuning(session)
    hall.settle()

    new = [("New", name) for name in ("From scratch", "All weights", "Last layers", "LoRA")]
    assert places(session.experiment) == [*places(before), *new]
    fresh, *tuned = session.frame.models
    assert not fresh.model.start
    assert fresh.model.layers == before.models[0].layers
    parent = session.engine.history(entrants(before)[0].runs[0]).measurements[15]
    for runs in tuned:
        assert runs.model.start == Start(model="Base", race="Main", step=15)
        losses, old = runs.curve("loss").mean, runs.curve("old_loss").mean
        assert losses[-1] < losses[0] - 0.3
        assert old[0] == pytest.approx(parent["loss"], abs=0.25)
        assert old[-1] > old[0] + 0.3
        assert runs.task.shape.length == 6  # its lines are not cut to the start's

    (tmp_path / "saved.toml").write_text(to_toml(session.experiment, tmp_path))
    again = load_experiment(tmp_path / "saved.toml")
    assert [x.runs[0].key for x in entrants(again)] == [
        x.runs[0].key for x in entrants(session.experiment)
    ]
    session.undo()
    hall.settle()
    assert places(session.experiment) == places(before)
    assert session.experiment.models == before.models


def test_a_table_is_read_as_prompts_and_answers_for_a_model_that_writes(hall, tmp_path):
    rows = (f"{line},{line[0]}" for line in lines("ab", 5).split())
    (tmp_path / "pairs.csv").write_text("\n".join(["prompt,answer", *rows]))
    begin_tuning(hall.session)
    hall.session.tuner.choose_file(tmp_path / "pairs.csv")
    hall.settle()
    (added,) = hall.session.tuner.preview.added
    assert added.task.targets == "answer"


def test_a_file_that_cannot_be_read_changes_nothing(hall, tmp_path):
    session, before = hall.session, hall.session.experiment
    begin_tuning(session)
    session.tuner.choose_file(tmp_path / "gone.txt")
    hall.settle()
    assert "gone.txt" in session.tuner.preview.problem
    finish_tuning(session)
    assert session.experiment is before


def test_the_old_models_keep_their_races_through_a_renaming_and_a_removal(hall):
    experiment = hall.session.experiment
    parent = entrants(experiment)[0]
    experiment = go_on(experiment, Tuning(parent, data=built_in_texts(parent)[0]))
    experiment = checked(edits.rename(experiment, ("variants", 0), "Brief"))
    assert places(experiment) == [("", "Base"), ("Brief", "Base"), ("Names", "Base tuned")]
    experiment = checked(edits.remove(experiment, ("variants", 0)))
    assert places(experiment) == [("", "Base"), ("Names", "Base tuned")]


def test_another_task_gets_the_length_that_the_models_weights_need():
    experiment = parse_experiment(REVERSE)
    parent = entrants(experiment)[0]
    (sort,) = (task for task in other_tasks(parent) if task.kind == "sort")
    tuned = entrants(checked(go_on(experiment, Tuning(parent, data=sort))))[-1]
    assert (tuned.variant, tuned.task.length) == ("Sort", 6)
