"""What is read from a user's layer, what is measured of it, and how it trains."""

import numpy as np
import pytest
import torch

from explorer.analysis import plan
from explorer.analysis.questions import Inside, example_of
from explorer.export.script import script_of
from explorer.files.experiments import parse_experiment
from explorer.files.own_kinds import with_current_plugins
from explorer.files.plugins import PLUGINS
from explorer.layers.own.spec import own_layers
from explorer.spec import fit, size
from explorer.spec.fields import settings_of
from explorer.spec.layers import LAYERS, Place, offsets
from explorer.spec.problems import BadInputError
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.training import probes
from explorer.training.generation import cache_difference
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.run import Run, train_run
from tests import strategies
from tests.export.test_script import imported
from tests.plugins.sources import BODY_LINE, MISTAKES, RUNNING_MEAN, layer

ATTENTION = """\
q = self.mix(x).view(*x.shape[:2], 2, -1).transpose(1, 2)
weights = explorer.show("weights", (q @ q.mT).softmax(-1))
explorer.show("output", q.sum(1))
explorer.show("w.size", self.mix.weight)
explorer.show("length first", x.norm(dim=-1).T)
return (weights @ q).transpose(1, 2).flatten(2)"""


def examined(*layers, **fields):
    spec = strategies.run(*layers or ["mine"], **fields)
    shape = task_of(spec.task).shape
    for name, each in spec.model.named_layers.items():
        each.examine(spec.model.place(name, shape))
    return spec, own_layers(spec.model, shape)[0][1]


def test_typed_keywords_become_settings_and_reach_the_code_as_it_spells_them(plugin):
    arguments = (
        "rank: int = 3, gain: float = 1, Loud: bool = False,"
        " how: Literal['Sum', 'max pool'] = 'Sum'"
        ", *, size: int | None = None, name='x', shape=(1, 2), third: float = 1 / 3, cost: int = 2"
    )
    plugin(layer(arguments=arguments))
    found = {each.name: (each.type, each.default) for each in settings_of(LAYERS["mine"])}
    assert found == {
        "rank": (int, 3),
        "gain": (float, 1.0),
        "loud": (bool, False),
        "how": (str, "sum"),
        "size": (int, None),
        "name": (str, "x"),
    }
    assert LAYERS["mine"].__doc__ == "Its <b>help</b>."
    spec = LAYERS.read({"kind": "Mine", "LOUD": True, "how": "Max pool", "rank": 5})
    assert spec.keywords.items() >= {"Loud": True, "how": "max pool", "rank": 5}.items()
    assert '"cost" is taken' in spec.name_clash_notes()[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_the_same_however_an_editor_saves_it(plugin, encoding):
    path = plugin(source := layer().replace("help", "café"))
    clean = LAYERS["mine"]
    path.write_bytes(source.replace("\n", "\r\n").encode(encoding))
    assert not PLUGINS.reload()
    assert LAYERS["mine"] is clean


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1", "nothing is defined"),
        (layer().replace('"mine"', '"attention"'), '"attention" is a built-in layer'),
        (layer().replace('("mine")', ""), "line 6: a layer needs a name"),
        (layer() * 2, "defined twice"),
        (layer("return ("), f"line {BODY_LINE}: SyntaxError"),
    ],
)
def test_a_named_file_that_gives_nothing_is_refused_with_the_cause(tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(BadInputError, match=words):
        PLUGINS.begin([tmp_path / "mine.py"])


def test_the_cost_is_measured_and_holds_at_other_sizes(plugin):
    plugin(layer(ATTENTION))
    spec, _ = examined()
    for width, length in ((8, 6), (64, 1000)):
        cost = spec.model.layers[0].cost(Place(width, length))
        assert cost.parameters == width * (width + 1)
        assert cost.multiply_adds == length * width**2 + 2 * length**2 * width
    assert size.total(spec.model, task_of(spec.task).shape).parameters == len(Run(spec).weights)


@pytest.mark.parametrize(
    ("body", "reads", "sees_order"),
    [
        ("return self.mix(x)", lambda d: d == 0, False),
        (RUNNING_MEAN, lambda d: d <= 0, True),
        (ATTENTION, lambda d: d == d, False),
        ("return nn.functional.pad(x, (0, 0, 2, 0))[:, :-2]", lambda d: np.isin(d, (0, -2)), True),
        # What starts at zero will not stay there.
        ("return self.shut * x.mean(1, keepdim=True).expand_as(x)", lambda d: d == d, False),
    ],
)
def test_the_reach_is_measured_and_holds_at_other_lengths(plugin, body, reads, sees_order):
    plugin(layer(body, init="self.shut = nn.Parameter(torch.zeros(1))"))
    spec, _ = examined(on={"kind": "copy"})
    own = spec.model.layers[0]
    for length in (16, 5, 100):
        assert np.array_equal(own.links(length), reads(offsets(length)))
    assert own.sees_order == sees_order
    assert fit.sees_next_token(spec.model, task_of(spec.task).shape) == reads(np.array(1))
    assert cache_difference(LoadedModel(spec), held_out(spec.task).row(0)) < 1e-5


def test_a_layer_that_looks_ahead_cannot_stand_in_a_decoder(plugin):
    plugin(layer(ATTENTION))
    text = (
        'task.kind = "sort"\n[[models]]\nlayers = []\ndecoder = [{kind = "gru"}, {kind = "mine"}]'
    )
    (problem,) = plan.problems(parse_experiment(text))
    assert "reads later positions" in problem.message


def test_what_it_shows_comes_back_with_its_axes_told_apart(plugin):
    plugin(layer(ATTENTION))
    spec, _ = examined(on={"kind": "reverse", "length": 8})  # as long as it is wide
    shown = spec.model.layers[0].explanation().computed
    assert [(each.title, each.axes, each.scale) for each in shown] == [
        ("weights", ("head", "query", "key"), "unit"),
        ("output", ("position", "unit"), "signed"),
        ("w.size", ("unit", "unit"), "signed"),
        ("length first", ("position", "unit"), "signed"),
    ]
    loaded, example = LoadedModel(spec), example_of(held_out(spec.task).row(0))
    found = probes.answer(loaded, 0, to_numpy(loaded.weights), Inside(example, "layers.0", 1))
    q = loaded.network.layers[0].layer.own.mix(torch.tensor(found["input"]))[:, 4:].detach()
    np.testing.assert_allclose(found["shown weights"], (q @ q.T).softmax(-1), atol=1e-6)
    assert found["output"].shape == (8, 8) != found["shown output"].shape


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        *(MISTAKES[name] for name in ("syntax", "name", "shape", "nan", "batch")),
        ("y = x\nreturn x, y", 1, "one tensor, not tuple"),
        ("y = x\nreturn x.double()", 1, "torch.float64"),
        ("y = x / 0\nreturn y * 0", 1, f"NaN, from the infinity of line {BODY_LINE}"),
        ("y = x\nsys.exit()", 1, "SystemExit"),
        ("y = self.mix(x)\ny = (y * (y > 0)).sqrt()\nreturn y + 1", 1, "gradient of this is NaN"),
        ("y = x\ny = y.softmax(0)\nreturn y * 2", 1, "mixes the examples"),
        ("y = x\ny = y.cumsum(0)\nreturn y * 2", 1, "mixes the examples"),
        ("y = x\nreturn self.norm(x.mT).mT", 1, "mixes the examples"),
        ("y = x\nreturn self.rnn(x)[0]", 1, "mixes the examples"),  # without batch_first
    ],
)
def test_a_mistake_is_told_with_its_line_and_its_code_does_not_run_again(plugin, body, line, words):
    plugin(layer(body, init="self.norm, self.rnn = nn.BatchNorm1d(width), nn.GRU(width, width)"))
    spec, found = examined()
    assert found.fault.startswith(f"mine.py, line {BODY_LINE + line}: ")
    assert words in found.fault
    with pytest.raises(BadInputError) as refusal:
        Run(spec)
    assert str(refusal.value) == found.fault


@pytest.mark.parametrize(
    "body",
    [
        "self.calls += self.training\nreturn self.mix(x) * (1 + (self.calls > 14))",
        "return self.mix(x) + torch.tensor(x.detach().numpy())",
    ],
)
def test_no_tape_stands_in_for_what_the_code_does(plugin, body):
    plugin(layer(body))
    spec, _ = examined()
    taped, plain = Run(spec), Run(spec)
    plain.objective.taped.batch_gradient = lambda *_: None
    for _ in range(20):
        taped.advance()
        plain.advance()
    assert torch.equal(taped.weights, plain.weights)
    assert not taped.objective.taped._tapes


@pytest.mark.parametrize("body", ["return self.plain[0](x)", "return nn.Linear(8, 8)(x)"])
def test_weights_that_would_never_train_are_cautioned(plugin, body):
    plugin(layer(body, init="self.plain = [nn.Linear(width, width)]"))
    assert "nn.ModuleList" in examined()[1].cautions[0]


def test_a_renamed_kind_is_followed_through_a_syntax_error_and_back(plugin):
    path = plugin(source := layer(arguments="gain: float = 1.0"))
    race = parse_experiment('task.kind = "sort"\n[[models]]\nlayers = [{kind = "mine", gain = 2}]')
    renamed = source.replace('"mine"', '"better"')
    for text, kind in ((renamed + "(", "mine"), (renamed, "better"), (source, "mine")):
        path.write_text(text)
        assert PLUGINS.reload()
        (own,) = (race := with_current_plugins(race)).models[0].layers
        assert (own.kind, own.gain, own.definition.code) == (kind, 2, text)


def test_a_layer_that_keeps_count_is_cautioned(plugin):
    plugin(layer("self.calls += 1\nreturn self.mix(x) * self.calls"))
    spec, _ = examined()
    assert "one call to the next" in fit.cautions(spec.model, task_of(spec.task).shape)[0]


def test_random_numbers_from_anywhere_give_the_same_run_again_and_from_a_checkpoint(plugin):
    body = "return nn.functional.dropout(self.mix(x), 0.3) * self.gain"
    body += " + random.random() * np.random.rand()"
    plugin(layer(body, init="self.gain = np.random.rand()"))
    spec, found = examined()
    assert not any("one call to the next" in said for said in found.cautions)
    resumed = Run(spec, train_run(spec, 5).checkpoints[5])
    for _ in range(5):
        resumed.advance()
    assert np.array_equal(train_run(spec, 10).snapshots[10], to_numpy(resumed.weights))


def test_it_may_change_its_input_freeze_a_parameter_and_take_a_mask(plugin):
    body = "x *= mask[:, :, None]\nreturn self.mix(x.sum(1, True) / mask.sum(1)[:, None, None] + x)"
    plugin(layer(body, init="self.mix.bias.requires_grad_(False)", takes="x, mask"))
    on = {"kind": "reverse", "length": 6, "min_length": 2}
    spec, _ = examined(on=on, norm="none", training={"weight_decay": 0.5})
    run = Run(spec)
    bias = run.network.layers[0].layer.own.mix.bias.clone()
    run.advance()
    assert torch.equal(run.network.layers[0].layer.own.mix.bias, bias)
    batch = held_out(spec.task)
    short = int((batch.tokens >= 0).sum(axis=(1, 2)).argmin())
    alone = run.logits(run.task.batch(batch.row(short)[None]))[0]
    torch.testing.assert_close(run.logits(batch)[short, : len(alone)], alone)


@pytest.mark.parametrize("shortest", [0, 2])
def test_its_script_stands_alone_and_computes_the_same(plugin, shortest):
    source = layer(
        f"x = x * mask[:, :, None] * self.gain * D\n{ATTENTION}",
        "gain=1.0",
        "self.gain = gain",
        "x, mask",
    )
    plugin(source + "D, Block = 2, None  # names that the script has too\n")
    on = {"kind": "reverse", "length": 6, "min_length": shortest}
    spec, _ = examined({"kind": "mine", "gain": 0.5}, "mlp", on=on)
    text = script_of(spec, 2)
    assert "explorer" not in text
    theirs, ours = imported(text).train(0), LoadedModel(spec).network
    torch.testing.assert_close(theirs.state_dict(), ours.state_dict(), atol=0, rtol=0)
    tokens = torch.tensor(held_out(spec.task).tokens)
    assert torch.equal(theirs(tokens), ours(tokens))


def test_a_runs_key_has_the_code_in_it(plugin):
    keys = []
    for body in ("return x", "return -x", "return x"):
        plugin(layer(body))
        keys.append(strategies.run("mine").key)
    assert keys[0] == keys[2] != keys[1]
