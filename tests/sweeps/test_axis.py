from functools import partial

import pytest

from explorer.spec.problems import BadInputError
from explorer.sweeps.axis import Axis, axis_of, parse_axis, read_axes, with_settings


@pytest.mark.parametrize(
    ("text", "path", "values"),
    [
        ("task.length=2,4,8", "task.length", (2, 4, 8)),
        (" Task.Length = 4, 4, 8,", "task.length", (4, 8)),
        ("training.learning-rate=1e-3,1", "training.learning_rate", (0.001, 1.0)),
        ("models.Loop.residual=TRUE,no", "models.Loop.residual", (True, False)),
        ("models.Loop.position=None,Rotary", "models.Loop.position", ("none", "rotary")),
        ("models.Loop.training.batch=4", "models.Loop.training.batch", (4,)),
        ('models.<b>=1.5".layers.0.window=1,none', 'models.<b>=1.5".layers.0.window', (1, None)),
        ("task.kind=sort,Parity", "task.kind", ("sort", "parity")),
        ("task.kind=Look-up,lookup", "task.kind", ("lookup",)),
    ],
)
def test_values_take_their_settings_type(experiment, text, path, values):
    axis = parse_axis(experiment, text)
    assert axis == Axis(path, values)
    assert list(map(type, axis.values)) == list(map(type, values))


def test_a_rule_keeps_its_own_commas_and_signs(experiment):
    rules = with_settings(experiment, {"task.length": 5, "task.kind": "rule"})
    assert rules.task.length == 5
    axis = parse_axis(rules, "task.rule=min(x[i], 3),x[i]==1")
    assert axis.values == ("min(x[i], 3)", "x[i]==1")


def test_another_kind_of_layer_keeps_the_settings_that_it_shares(experiment):
    (layer,) = with_settings(experiment, {"models.Loop.layers.0.kind": "gru"}).models[0].layers
    assert (layer.kind, layer.bidirectional) == ("gru", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task.length", "must name a setting and its values"),
        ("task.length=", "must name a setting and its values"),
        ("=3", "must name a setting and its values"),
        ("task=3", "not a single setting"),
        ("models.Loop=3", "not a single setting"),
        ("models.Loop.layers=3", "not a single setting"),
        ("tusk.length=3", 'Did you mean "task"'),
        ("models.Lop.width=3", 'Did you mean "Loop"'),
        ("models.Loop.layers.4.kind=gru", "counted from 0"),
        ("task.length=2.5", "not a whole number"),
        ("training.clip=nan", "not a number"),
        ("task.length=(3,4", "never closed"),
        ("training.optimiser=adam", 'Did you mean "adamw"'),
    ],
)
def test_a_mistake_is_named(experiment, text, message):
    with pytest.raises(BadInputError, match=message):
        parse_axis(experiment, text)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("task.length", "4", '"4" is not a whole number'),
        ("task.length", 2.5, "not a whole number"),
        ("task.length", True, "not a whole number"),
        ("task.length", None, "not a whole number"),
        ("training.clip", [1.0], "not a number"),
        ("models.Loop.residual", 1, "not true or false"),
        ("models.Loop.position", None, "Use one of: none, "),
        ("models.Loop.layers.0.kind", int, "Use one of: .*gru"),
    ],
)
def test_a_value_from_python_must_have_the_settings_type(experiment, path, value, message):
    with pytest.raises(BadInputError, match=message):
        axis_of(experiment, path, [value])


def test_a_setting_may_be_one_that_only_the_swept_kinds_have(experiment):
    texts = "models.Loop.layers.0.heads=1,2", "models.Loop.layers.0.kind=gru,attention"
    heads, _ = read_axes(experiment, [partial(parse_axis, text=text) for text in texts])
    assert heads == Axis("models.Loop.layers.0.heads", (1, 2))
    with pytest.raises(BadInputError, match='there is no "heads"'):
        read_axes(
            experiment, [partial(parse_axis, text=x.replace("attention", "rnn")) for x in texts]
        )


def test_labels_are_brief_but_never_the_same():
    assert Axis("", (10**-2.5, 1234.0, 1000)).labels == ["0.00316", "1234", "1000"]
    assert Axis("", (0.9991, 0.9992)).labels == ["0.9991", "0.9992"]
