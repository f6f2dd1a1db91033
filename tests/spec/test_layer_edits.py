import pytest

from explorer.lessons.validate import lesson_problems
from explorer.spec import edits
from explorer.spec.experiment import read_experiment
from explorer.spec.layer_edits import add_layer, move_layer, remove_layer
from explorer.spec.templates import template

SMALL, LARGE = {"kind": "attention", "heads": 1}, {"kind": "attention", "heads": 4}
KNOB = "models.A.layers.2.heads"
START = read_experiment(
    {
        "task": {"kind": "reverse"},
        "models": [
            {
                "name": "A",
                "layers": [SMALL, {"kind": "mlp"}, LARGE],
                "decoder": [{"kind": "cross_attention"}],
                "changes": [
                    {"step": 5, "layer": "layers.2", "silence": 0},
                    {"step": 9, "layer": "layers.2", "temperature": 2, "learning_rate": 0.5},
                ],
            },
            {"name": "B", "layers": [SMALL, SMALL, SMALL]},
        ],
        "lesson": {
            "figures": {
                "own": {"measure": "parameters", "layer": "layers.2"},
                "other": {"model": "B", "measure": "parameters", "layer": "layers.2"},
            },
            "scenes": [{"title": "One", "knobs": [KNOB, "models.B.layers.2.heads"]}],
            "tries": [{"text": "Two heads", "set": {KNOB: 2}}],
        },
    }
)


@pytest.mark.parametrize(
    ("edited", "name"),
    [
        (move_layer(START, 0, "layers.2", "layers.0"), "layers.0"),
        (move_layer(START, 0, "layers.0", "layers.2"), "layers.1"),
        (move_layer(START, 0, "layers.2", "decoder.0"), "decoder.0"),
        (add_layer(START, 0, "attention", "layers.1"), "layers.3"),
        (add_layer(START, 0, "attention", "layers.3"), "layers.2"),
        (remove_layer(START, 0, "layers.0"), "layers.1"),
    ],
)
def test_whatever_names_a_layer_follows_it(edited, name):
    model, lesson = edited.models[0], edited.lesson
    assert model.named_layers[name].heads == 4
    assert [change.layer for change in model.changes] == [name, name]
    assert [figure.layer for figure in lesson.figures.values()] == [name, "layers.2"]
    assert lesson.scenes[0].knobs == (f"models.A.{name}.heads", "models.B.layers.2.heads")
    assert edits.apply(edited, lesson.tries[0].set).models[0].named_layers[name].heads == 2
    assert (edited.models[1], lesson_problems(edited)) == (START.models[1], [])


def test_nothing_that_was_aimed_at_a_removed_layer_hits_the_one_that_takes_its_place():
    edited = remove_layer(add_layer(START, 0, "attention", "layers.3"), 0, "layers.2")
    assert [c.model_dump(exclude_defaults=True) for c in edited.models[0].changes] == [
        {"step": 9, "learning_rate": 0.5}
    ]
    assert (edited.lesson.scenes[0].knobs, edited.lesson.tries) == (
        ("models.B.layers.2.heads",),
        (),
    )
    assert [problem.where for problem in lesson_problems(edited)] == [
        ("lesson", "figures", "own", "layer")
    ]


def test_a_challenge_keeps_its_goal():
    challenge = START.but(lesson=START.lesson.but(challenge="week-1"))
    assert move_layer(challenge, 0, "layers.2", "layers.0").lesson == challenge.lesson


def test_layers_are_numbered_among_their_own_kind():
    model = template("Causal transformer")
    assert list(map(model.label, model.attention_layers)) == ["Attention 1", "Attention 2"]
    model = template("Original transformer")
    assert list(map(model.label, model.attention_layers)) == [
        "Attention",
        "Attention (decoder)",
        "Cross-attention",
    ]
