"""Writing weights by hand, and the puzzles, through a session with a real worker."""

import numpy as np
import pytest
import torch

from explorer.figures.weight_tables import WeightTables, tensor_title
from explorer.files.experiments import parse_experiment, to_toml
from explorer.lessons.claims import figure_goals
from explorer.lessons.homework import experiment_to_grade, originals
from explorer.lessons.trial import train_and_assess
from explorer.nets.build import build
from explorer.session import hand_weights
from explorer.session.diagnosing import diagnoses_of
from explorer.spec import edits
from explorer.spec.meanings import SPACE
from explorer.spec.run import entrants
from explorer.spec.weight_edits import given_tensors
from explorer.tasks.data import held_out
from tests.lessons.puzzle_solutions import SOLUTIONS
from tests.session.hall import Hall

RACE = """
task = { kind = "reverse", length = 4, symbols = 4, letters = true }
training = { steps = 30, seeds = 2, learning_rate = 0.02, schedule = "cosine" }
[[models]]
name = "Attention"
width = 8
position = "learned"
layers = [{ kind = "attention" }]
"""
QUERY = "layers.0.layer.query.weight"
POSITIONS = "embedding.position.table"


@pytest.fixture
def hall(engine, tmp_path):
    (tmp_path / "race.toml").write_text(RACE)
    hall = Hall(engine, tmp_path / "race.toml")
    hall.session.race.set_pace("full")
    hall.settle()
    return hall


def on_show(hall):
    hall.settle()
    return hand_weights.weights_on_show(hall.session.frame.selected)


def table_on_show(hall, layer, title):
    tensors, frame = on_show(hall), hall.session.frame
    runs = frame.selected
    given = given_tensors(frame.experiment, runs.model)
    tables = WeightTables(runs.model, runs.task, tensors, (layer, 0), given)
    return tables.table(next(name for name in tables.names if tensor_title(name) == title))


def labels(names):
    return [name.replace(SPACE, " ") for name in names]


def write_by_labels(hall, layer, title, cells):
    table = table_on_show(hall, layer, title)
    rows, columns = labels(table.picture.rows), labels(table.picture.columns)
    written = {table.index(rows.index(row), columns.index(to)): x for row, to, x in cells}
    hand_weights.write_weights(hall.session, table.name, written)
    hall.settle()


@pytest.mark.parametrize(("step", "seed"), [(30, 0), (10, 1), (0, 1)])
def test_an_edit_changes_one_weight_of_the_run_on_show_and_torch_agrees_on_its_score(
    hall, step, seed
):
    session = hall.session
    session.select(seed=seed)
    session.playback.go_to(step)
    session.request_frame()
    expected = {name: tensor.copy() for name, tensor in on_show(hall).items()}
    expected[QUERY][2, 5] = 7

    hand_weights.write_weights(session, QUERY, {(2, 5): 7})

    np.testing.assert_equal(on_show(hall), expected)
    runs = session.frame.selected
    network = build(runs.model, runs.task.shape, seed=99).eval()
    network.load_state_dict({name: torch.tensor(x) for name, x in expected.items()})
    batch = held_out(runs.entrant.task)
    answers = network(torch.tensor(batch.tokens)).argmax(dim=-1).numpy()
    assert runs.value("accuracy") == pytest.approx((answers == batch.targets).mean())


def test_a_drag_is_one_edit_that_can_be_saved_trained_on_and_undone(hall):
    session, gesture = hall.session, object()
    before = session.experiment
    for weight in (1, 2, 3):
        hand_weights.write_weights(session, QUERY, {(0, 0): weight}, gesture)
    touched = on_show(hall)
    assert touched[QUERY][0, 0] == 3
    assert [model.name for model in session.experiment.models] == ["Attention", "Attention by hand"]
    saved = parse_experiment(to_toml(session.experiment))
    assert entrants(saved)[1].runs[0].key == session.frame.selected.history.spec.key

    hand_weights.train_on(session, session.experiment.models[1])
    assert on_show(hall)[QUERY][0, 0] != 3
    first = session.frame.selected.history.snapshots[0]
    np.testing.assert_equal(first, np.concatenate([x.ravel() for x in touched.values()]))

    session.undo()
    session.undo()
    assert session.experiment.models == before.models
    assert session.selection.model == "Attention"


@pytest.mark.parametrize("variant", ["", "Longer", "Shorter"])
def test_a_copy_stays_in_the_race_that_it_was_made_in(hall, variant):
    session = hall.session
    races = [{"name": name, "task": {"length": n}} for name, n in (("Longer", 5), ("Shorter", 3))]
    session.edit(lambda experiment: experiment.but(variants=races))
    session.select(variant=variant)
    last = len(on_show(hall)[POSITIONS]) - 1

    hand_weights.write_weights(session, POSITIONS, {(last, 0): 4})

    assert on_show(hall)[POSITIONS][last, 0] == 4
    session.edit(lambda x: edits.rename(x, ("variants", 0), "Long"))
    session.edit(lambda x: edits.put(x, ("race_name",), "Four"))
    assert not session.document.problems
    made_in = [x.variant for x in entrants(session.experiment) if x.model.weights]
    assert made_in == [variant.replace("Longer", "Long")]


def test_no_remedy_gives_up_weights_that_were_set_by_hand(hall):
    session = hall.session
    session.edit(lambda x: edits.apply(x, {"models.Attention.position": "none"}))
    hall.settle()
    hand_weights.write_weights(session, QUERY, {(0, 0): 1})
    hall.settle()
    found = diagnoses_of(session.document.state, session.frame, session.frame.selected)
    assert found
    assert not any(each.remedy for each in found)


def test_a_copy_keeps_its_weights_when_its_start_trains_longer(hall):
    hall.session.edit(lambda x: edits.apply(x, {"training.schedule": "constant"}))
    hall.settle()
    hand_weights.write_weights(hall.session, QUERY, {(0, 0): 1})
    touched = on_show(hall)
    hall.session.edit(lambda x: edits.apply(x, {"training.steps": 40}))
    np.testing.assert_equal(on_show(hall), touched)


def test_a_model_that_trained_with_a_silenced_head_is_not_copied_without_it(hall):
    session, silence = hall.session, [{"step": 5, "layer": "layers.0", "silence": 0}]
    session.edit(lambda x: edits.apply(x, {"models.Attention.changes": silence}))
    hall.settle()
    hand_weights.write_weights(session, QUERY, {(0, 0): 1})
    assert "a copy would lose that" in session.document.refusal.message
    assert len(session.experiment.models) == 1


def test_trained_units_are_only_numbered_until_the_embedding_is_made_readable(hall):
    assert labels(table_on_show(hall, "layers.0", "Query").picture.rows)[:2] == ["unit 0", "unit 1"]
    hand_weights.make_readable(hall.session, hall.session.frame.selected)
    rows = labels(table_on_show(hall, "layers.0", "Query").picture.rows)
    assert rows == [f"letter {x}" for x in "abcd"] + [f"position {p}" for p in range(4)]
    assert hall.session.frame.selected.step == 30


def assessed(engine, experiment):
    findings = train_and_assess(engine, experiment, figure_goals(experiment))[0]
    return {verdict.status for verdict in findings.verdicts}


def verdicts(engine, handed_in):
    return assessed(engine, experiment_to_grade(parse_experiment(to_toml(handed_in)), originals()))


@pytest.mark.parametrize("name", [name for name in originals() if name.startswith("puzzle-")])
def test_a_puzzle_is_solved_by_its_last_hint_and_not_before(engine, name):
    hall, stages = Hall(engine, name), []
    hall.go(1)
    for layer, title, cells in SOLUTIONS[name]:
        stages.append(hall.session.experiment)
        write_by_labels(hall, layer, title, cells)
    assert [verdict.status for verdict in hall.player.findings().verdicts] == ["holds"]
    assert len(hall.session.experiment.models) == 2
    assert verdicts(engine, hall.session.experiment) == {"holds"}
    for unfinished in stages:
        assert verdicts(engine, unfinished) == {"fails"}


def test_a_puzzle_is_not_solved_by_training_or_by_changing_what_is_given(engine):
    hall = Hall(engine, "puzzle-previous")
    hall.go(1)
    hand_weights.write_weights(hall.session, "layers.0.layer.key.weight", {(0, 0): 3})
    assert "given" in hall.session.document.refusal.message

    given = hall.session.experiment
    trained = edits.apply(given, {"models.Yours.training.steps": 100, "models.Yours.frozen": []})
    assert verdicts(engine, trained) == {"fails"}

    # With these keys, a position is found by the next one's query for itself.
    keys = {"layers.0.layer.key.weight": np.eye(10, k=-1).tolist()}
    kept = {key: x for key, x in given.models[0].weights.items() if ".key.weight" not in key}
    weights = kept | keys | {QUERY: np.diag([0] * 5 + [9] * 5).tolist()}
    other = edits.apply(given, {"models.Yours.weights": weights})
    assert assessed(engine, other) == {"holds"}
    assert verdicts(engine, other) == {"fails"}
