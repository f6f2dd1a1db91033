import pytest

from explorer.spec import edits, limits
from explorer.spec.experiment import read_experiment
from explorer.spec.layer_edits import add_layer, move_layer, remove_layer
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.templates import template
from explorer.spec.training import Change

START = read_experiment(
    {
        "task": {"kind": "lookup"},
        "tests": [{"name": "More", "task": {"pairs": 8}}],
        "variants": [{"name": "Few", "task": {"pairs": 2}, "training": {"steps": 50, "batch": 8}}],
        "models": [
            {"name": "A", "layers": [{"kind": "attention"}, {"kind": "mlp"}, {"kind": "gru"}]},
            {"name": "A.2", "layers": [{"kind": "conv"}], "training": {"steps": 9}},
        ],
    }
)


def keys(experiment):
    return [[run.key for run in entrant.runs] for entrant in entrants(experiment)]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("task.pairs", 6, 4),
        ("training.learning_rate", 3e-3, 0.1),
        ("models.A.layers.0.heads", 2, 4),
        ("models.A.layers.0.window", None, 2),
        ("models.A.2.layers.0.kernel", 3, 5),
        ("models.A.training.warmup", 0, 7),
        ("tests.More.task.symbols", 10, 5),
        ("variants.Few.training.steps", 50, 60),
    ],
)
def test_a_path_leads_to_one_value(path, before, after):
    where, changed = edits.locate(START, path), edits.apply(START, {path: after})
    assert edits.path_of(START, where) == path
    assert (edits.value_at(START, where), edits.value_at(changed, where)) == (before, after)
    assert edits.setting_at(START, where).name == where[-1]
    assert keys(edits.put(changed, where, before)) == keys(START)


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("task.pair", 4, 'Did you mean "pairs"'),
        ("models.B.width", 4, 'nothing is named "B"'),
        ("models.A.layers.7.heads", 4, "counted from 0"),
        ("models.A.width", 0, "A: width must be at least 1, not 0"),
        ("models.A.width.more", 1, 'there is no "more"'),
        ("models.A.training.stepz", 1, 'Did you mean "steps"'),
        ("models.A.training.steps", -1, "at least 0"),
        ("variants.Few.task.pairs", "many", "whole number"),
        ("trainig.steps", 1, 'Did you mean "training"'),
        ("task.kind", "revers", 'Did you mean "reverse"'),
        ("", 1, "unknown key"),
    ],
)
def test_a_bad_edit_is_explained(path, value, words):
    with pytest.raises(BadInputError, match=words):
        edits.apply(START, {path: value})


def test_another_kind_of_task_starts_from_its_own_defaults():
    assert edits.apply(START, {"task.symbols": 4, "task.kind": "sort"}).task.symbols == 10


def test_none_removes_an_override():
    assert edits.apply(START, {"models.A.2.training.steps": None}).models[1].training == {}


def test_a_models_override_wins_over_a_variants_and_the_command_lines_over_both():
    assert [entrant.steps for entrant in entrants(START)] == [600, 9, 50, 9]
    forced = entrants(edits.with_training(START, steps=3, seed=None))
    assert [(e.steps, e.training.batch) for e in forced] == [(3, 32), (3, 32), (3, 8), (3, 8)]


def test_layers_can_be_moved_inserted_and_removed():
    changed = move_layer(START, 0, "layers.0", "layers.2")
    changed = remove_layer(add_layer(changed, 0, "rnn", "layers.1"), 0, "layers.0")
    assert [layer.kind for layer in changed.models[0].layers] == ["rnn", "gru", "attention"]


def test_names_and_colours_stay_apart_and_stay_put():
    full = START
    while len(full.models) < limits.MODELS:
        full = edits.add_model(full, template("MLP"))
    assert len({m.name for m in full.models}) == len({m.colour for m in full.models}) == 8
    assert edits.remove(full, ("models", 0)).models == full.models[1:]
    with pytest.raises(BadInputError, match="at most 8 models"):
        edits.add_model(full, template("MLP"))


def test_a_branch_stands_beside_the_original():
    branched = edits.branch(START, 0, [Change(step=20, learning_rate=0.5)])
    assert branched.models[:2] == START.models
    assert branched.models[2].name == "A from 20"
    run = entrants(branched)[2].runs[0]
    assert [run.setting_at(step, "learning_rate") for step in (20, 21)] == [3e-3, 0.5]


def test_a_runs_key_holds_what_determines_its_numbers_and_nothing_else():
    cosmetic = {"title": "T", "training.steps": 5, "models.A.colour": "red", "models.A.name": "Z"}
    assert keys(edits.apply(START, cosmetic)) == keys(START)
    assert keys(edits.apply(START, {"training.seed": 1}))[0][:2] == keys(START)[0][1:]
    wider = keys(edits.apply(START, {"models.A.width": 16}))
    assert [a == b for a, b in zip(wider, keys(START), strict=True)] == [False, True, False, True]
    for path in ("task.symbols", "training.threads", "training.warmup", "tests.More.task.pairs"):
        assert keys(edits.apply(START, {path: 3}))[0][0] != keys(START)[0][0]
