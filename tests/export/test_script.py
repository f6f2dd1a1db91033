import ast
import re
import subprocess
import sys
import types

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.analysis.questions import Script
from explorer.engine.batch import answer_all
from explorer.engine.engine import Engine
from explorer.engine.messages import Probe
from explorer.export.script import layers, script_of
from explorer.spec.experiment import read_experiment
from explorer.spec.run import RunSpec, entrants
from explorer.spec.templates import TEMPLATES, template
from explorer.spec.training import Training
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.registry import task_of
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import Run
from tests.engine.driving import reach
from tests.strategies import ANY_MODEL, ANY_TASK, LINES, TRAINED_TASKS, assume_fits, seeded

NAME = '<b>=1+1"'
TABLE = "input,target\n" + "".join(f"{n:b},\"'''{n % 3}\\\"\n" for n in range(1, 90))
TASK_SETTINGS = {
    "table": {"contents": TABLE, "targets": "per_row"},
    "rule": {"rule": "sum(x[:i:2]) % 3 + x[i+1]"},
}
ATTENTION = {"kind": "attention"}
OTHER_MODELS = [
    *({"position": p, "layers": [ATTENTION]} for p in ("rotary", "relative", "shaw", "alibi")),
    {"layers": [ATTENTION | {"score": s} for s in ("dot", "general", "cosine", "location")]},
    {"layers": [{"kind": "gru", "bidirectional": True}, {"kind": "rnn"}], "norm": "none"},
    {"layers": [{"kind": "conv", "padding": "circular"}], "activation": "gelu", "dropout": 0.2},
    {"layers": [{"kind": "lstm", "forget_bias": 2.0, "bidirectional": True}]},
    {"layers": []},
]
# Of one length, with two fields; of several lengths; and each of those with one answer.
FORMS = [
    {"kind": "lookup", "pairs": 3},
    {"kind": "shift", "length": 6, "min_length": 3},
    {"kind": "majority", "length": 6},
    {"kind": "sentence"},
]
CHANGES = [
    {"step": 2, "learning_rate": 0.02, "output_temperature": 2.0},
    {"step": 3, "layer": "layers.0", "silence": 1, "temperature": 0.5},
]


def spec_of(model, task=None, training=None):
    data = {"task": task or {"kind": "reverse", "length": 6}, "models": [model]}
    return entrants(read_experiment(data | {"training": training or {}}))[0].runs[1]


def imported(text):
    module = types.ModuleType("exported")
    sys.modules[module.__name__] = module  # dataclasses look for it there
    try:
        exec(compile(text, "exported.py", "exec"), vars(module))
    finally:
        del sys.modules[module.__name__]
    return module


@pytest.fixture(autouse=True)
def _leave_torch_as_it_was():
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=[]):
        yield
    torch.set_num_threads(threads)


def sections(text):
    """The lines of the model's definitions, and all lines."""
    model = text[text.index("\nclass ") : text.index("# ---- The task")]
    return model.strip().splitlines(), text.splitlines()


def rows_of(batch):
    return [batch.row(index) for index in range(len(batch))]


def assert_same_weights(theirs, ours):
    torch.testing.assert_close(theirs.state_dict(), ours.state_dict(), atol=0, rtol=0)


def assert_agrees(spec, steps=2):
    """The script starts as the app does, and gives the app's outputs from its trained weights."""
    text = script_of(spec, steps)
    assert [line for line in text.splitlines() if len(line) > 100 or line != line.rstrip()] == []
    script, loaded = imported(text), LoadedModel(spec)
    assert_same_weights(script.train(0), loaded.network)

    run = Run(spec)
    for _ in range(steps):
        run.advance()
    loaded.network.load_state_dict(run.network.state_dict())
    loaded.intervention = spec.intervention_at(steps)
    network = script.build_model()
    network.load_state_dict(loaded.network.state_dict(), strict=True)
    batch = held_out(spec.task)[:16]
    tokens, at, targets = (torch.tensor(x.copy()) for x in (batch.tokens, batch.at, batch.targets))
    for inputs in ([tokens.squeeze(2)], [tokens, at], [tokens, at, targets]):
        assert torch.equal(network(*inputs), loaded.network(*inputs, context=loaded.context()))
    accuracy = script.accuracy(network, *script.batch_of(rows_of(batch)))
    assert accuracy == pytest.approx(loaded.evaluate(batch).accuracy)
    return script


@pytest.mark.parametrize("model", [*TEMPLATES, *OTHER_MODELS], ids=str)
def test_the_script_trains_and_gives_the_apps_outputs_from_the_apps_weights(model):
    script = assert_agrees(spec_of(template(model) if isinstance(model, str) else model))
    start, end = (torch.nn.utils.parameters_to_vector(script.train(n).parameters()) for n in (0, 2))
    assert not torch.equal(start, end)


@pytest.mark.parametrize("task", FORMS, ids=lambda task: task["kind"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_every_template_agrees_on_every_form_of_task(name, task):
    assert_agrees(spec_of(template(name), task))


@seeded(30)
@given(ANY_MODEL, ANY_TASK, st.sampled_from([0.0, 0.0, 0.2]))
def test_any_model_agrees_on_any_task(model, task, dropout):
    assume_fits(model, task_of(task).shape)
    assert_agrees(RunSpec(task, model.but(dropout=dropout), Training(batch=4), 3)).train(1)


@pytest.mark.parametrize("readout", ["last", "mean", "max", "attention"])
@pytest.mark.parametrize("shortest", [0, 2])
def test_every_read_out_agrees(readout, shortest):
    task = {"kind": "first", "length": 7, "min_length": shortest}
    assert_agrees(spec_of({"layers": [{"kind": "rnn"}], "readout": readout}, task))


@pytest.mark.parametrize("task", FORMS[:2], ids=lambda task: task["kind"])
@pytest.mark.parametrize("name", ["CNN", "Recurrent pair with attention", "Original transformer"])
def test_a_layer_without_a_template_is_quoted_and_agrees(name, task, monkeypatch):
    template_of, model = layers.template_of, template(name)
    monkeypatch.setattr(
        layers, "template_of", lambda x: template_of(x) if x.kind == "cross_attention" else None
    )
    changes = [
        {"step": 1, "layer": layer, "silence": 0, "temperature": 0.3}
        for layer in model.attention_layers
    ]
    script = assert_agrees(spec_of(model.but(changes=changes), task))
    assert hasattr(script, "Context")
    script.train()


@pytest.mark.parametrize("steps", [3, 4, 6])
def test_the_model_that_is_built_has_the_changes_made_by_the_last_step(steps):
    changes = [
        *CHANGES,
        {"step": 3, "layer": "layers.1", "temperature": 0.7},
        {"step": 5, "layer": "layers.0", "silence": 0, "temperature": 5.0},
    ]
    model = {"layers": [ATTENTION, ATTENTION | {"temperature": 3.0}, ATTENTION], "changes": changes}
    assert_agrees(spec_of(model), steps)


@pytest.mark.parametrize("kind", TRAINED_TASKS)
def test_the_script_has_the_apps_task(kind, capsys):
    model = {"layers": [ATTENTION], "decoder": [{"kind": "gru"}] * (kind == "dates")}
    spec = spec_of(model, {"kind": kind} | TASK_SETTINGS.get(kind, {}))
    script, task = imported(script_of(spec, 2)), task_of(spec.task)
    draw, last = (
        ("draw_from_split", True) if kind in ("text", "table") else ("draw", task.sizes[-1])
    )
    theirs, ours = (
        getattr(t, draw)(np.random.default_rng(5), 20, last) for t in (script.task, task)
    )
    np.testing.assert_equal(theirs, ours)
    batch = task.batch(ours)
    tokens, *at, targets = (x.numpy() for x in script.batch_of(rows_of(batch)))
    np.testing.assert_equal(tokens, batch.tokens[:, : tokens.shape[1]])
    width = targets.shape[1]  # the script pads only as far as the batch needs
    np.testing.assert_equal(
        np.pad(targets, ((0, 0), (0, batch.at.shape[1] - width)), constant_values=-1), batch.targets
    )
    assert task.pooled or (at[0] == batch.at[:, :width])[targets >= 0].all()
    if kind in ("motif", "sentence", "table"):  # whose numbers stand for words
        assert (script.task.fields, script.task.classes) == (task.fields, task.classes)
    assert_same_weights(script.train(0), LoadedModel(spec).network)
    script.train()
    assert "step 2: training loss" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("training", "changes"),
    [
        ({"warmup": 4, "clip": 0.1, "weight_decay": 0.5, "output_temperature": 3.0}, []),
        ({"optimiser": "sgd", "learning_rate": 0.1, "momentum": 0.5, "weight_decay": 0.5}, []),
        ({"optimiser": "sgd"}, CHANGES),
        ({"schedule": "cosine", "steps": 6, "warmup": 2}, []),
    ],
)
def test_on_the_apps_batches_the_loop_takes_the_apps_steps(training, changes):
    model = {"layers": [ATTENTION], "position": "learned", "changes": changes}
    spec = spec_of(model, training=training)
    script, run = imported(script_of(spec, 6)), Run(spec)
    batches = [training_batch(spec.task, spec.seed, step, 32) for step in range(6)]
    stream = iter(batches)
    script.draw_inputs = lambda _, count, held_out=False: rows_of(
        batches[0] if held_out else next(stream)
    )
    for _ in batches:
        run.advance()
    theirs = script.train().state_dict()
    for name, ours in run.network.state_dict().items():
        if "key.bias" not in name:  # its gradient is only rounding, which AdamW scales up
            torch.testing.assert_close(theirs[name], ours, atol=2e-5, rtol=0)


@pytest.mark.parametrize("task", FORMS, ids=lambda task: task["kind"])
def test_a_script_for_a_graphics_card_trains_on_the_device_that_it_names(task):
    spec = spec_of({"layers": [ATTENTION]}, task | {"label_noise": 0.1}, {"device": "cuda"})
    script = imported(script_of(spec, 1))
    assert script.DEVICE == "cuda"
    script.DEVICE = "meta"  # which every machine has, and which computes only shapes
    *inputs, targets = next(script.training_batches(np.random.default_rng(0)))
    assert {x.device.type for x in (*inputs, targets, script.train(0)(*inputs))} == {"meta"}


@pytest.mark.parametrize("examples", [0, 10])
def test_the_data_settings_hold_and_held_out_inputs_are_never_trained_on(examples):
    task = {"kind": "sort", "length": 3, "min_length": 2, "symbols": 4, "label_noise": 0.3}
    spec = spec_of({"layers": [], "augment_shuffle": True}, task | {"examples": examples})
    script = imported(script_of(spec, 1))
    random = np.random.default_rng(0)
    held = script.batch_of(script.draw_inputs(random, 256, held_out=True))[0]
    stream = script.training_batches(random)
    batches = [next(stream) for _ in range(20)]
    rows = {tuple(row) for tokens, _, _ in batches for row in tokens[:, :, 0].tolist()}
    assert rows.isdisjoint(map(tuple, held[:, :, 0].tolist()))
    assert {sum(token >= 0 for token in row) for row in rows} == {2, 3}
    assert (len({tuple(sorted(row)) for row in rows}) <= 10) == bool(examples)
    assert len(rows) > 10
    pairs = [(task_of(spec.task).batch(x.numpy()), y.numpy()) for x, _, y in batches]
    assert all(((y >= 0) == batch.scored).all() for batch, y in pairs)
    assert 0.1 < np.mean([(y != batch.targets)[batch.scored].mean() for batch, y in pairs]) < 0.5


@pytest.mark.parametrize(
    "task",
    [
        {"kind": "parity", "length": 2},
        {"kind": "reverse", "length": 2, "symbols": 2},
        {"kind": "table", "contents": "input,target\na,x\nb,y\n"},
    ],
    ids=lambda task: task["kind"],
)
def test_the_smallest_tasks_have_inputs_on_both_sides_of_the_split(task):
    script, random = imported(script_of(spec_of({"layers": []}, task), 1)), np.random.default_rng(0)
    held, trained = (
        {row.tobytes() for row in script.draw_inputs(random, 50, side)} for side in (True, False)
    )
    assert held.isdisjoint(trained)
    assert 0 < len(held) <= len(trained)


def test_an_augmentation_never_leaves_an_input_without_its_answer():
    spec = spec_of({"layers": [], "augment_shift": True}, {"kind": "motif", "length": 6})
    stream = imported(script_of(spec, 1)).training_batches(np.random.default_rng(0))
    assert all((next(stream)[-1] >= 0).all() for _ in range(5))


@pytest.mark.parametrize(
    "kind", sorted(set(TRAINED_TASKS) - {"sentence", "rule", "table", "dates", "text"})
)
def test_a_transformer_comes_first_and_is_short(kind):
    lesson = explorer.load("why-attention").get("models")
    for model in (template("Transformer"), next(m for m in lesson if m["name"] == "Attention")):
        text = script_of(spec_of(model, {"kind": kind}), 600)
        own, lines = sections(text)
        assert len(own) <= 62
        assert len(lines) <= (163 if kind in ("induction", "recall") else 160)
        assert lines.index("class Attention(nn.Module):") <= 10
        defined = re.findall(r"(?m)^(?:class|def) (\w+)", text)
        assert defined[:5] == ["Attention", "Mlp", "Block", "Model", "build_model"]


def test_only_what_the_model_needs_is_there():
    text = script_of(spec_of(template("CNN")), 1)
    defined = [node.name for node in ast.parse(text).body if isinstance(node, ast.ClassDef)]
    assert defined == ["Conv", "Block", "Model", "Reverse"]

    text = script_of(spec_of(template("Transformer")), 1)
    unused = (
        "crossatt|memory|window|silenc|causal|mask|temperature|dropout|pad|context|noise|clip|warm"
    )
    assert re.findall(unused, text, re.IGNORECASE) == []


@pytest.mark.parametrize("task", FORMS, ids=lambda task: task["kind"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_a_model_branches_only_on_how_it_is_called(name, task):
    model = ast.parse("\n".join(sections(script_of(spec_of(template(name), task), 1))[0]))
    tests = {ast.unparse(x.test) for x in ast.walk(model) if isinstance(x, ast.If | ast.IfExp)}
    assert tests <= {"at is None", "at is not None", "targets is None"}


def test_layers_share_a_class_only_if_they_have_the_same_structure():
    forms = [{}, {"heads": 4}, {"causal": True}, {"score": "cosine"}]
    text = script_of(spec_of({"layers": [ATTENTION | form for form in forms]}), 1)
    assert re.findall(r"class (\w*Attention\d*)", text) == [
        "Attention",
        "CausalAttention",
        "Attention2",
    ]


def test_no_script_has_a_missing_or_unused_name_or_odd_blank_lines(tmp_path):
    for number, kind in enumerate(TRAINED_TASKS):
        model = template(TEMPLATES[number % len(TEMPLATES)])
        spec = spec_of(model, {"kind": kind} | TASK_SETTINGS.get(kind, {}))
        (tmp_path / f"{kind}.py").write_text(script_of(spec, 1), encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        "--preview",
        "--select=F401,F8,E30",
    ]
    checked = subprocess.run([*command, tmp_path], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize("name", [NAME, '"""\nraise SystemExit # \\', "{{ 1/0 }} é\u2028\0"])
def test_a_name_stays_text(name):
    assert name == imported(script_of(spec_of({"name": name, "layers": []}), 1)).NAME


def test_the_script_stands_alone_and_learns(tmp_path):
    spec = spec_of(template("Transformer").but(name=NAME), training={"learning_rate": 0.01})
    text = script_of(spec, 150)
    (tmp_path / "model.py").write_text(text, encoding="utf-8")
    needs = {line.split()[1] for line in text.splitlines() if line.startswith(("import ", "from "))}
    assert {name.split(".")[0] for name in needs} - sys.stdlib_module_names == {"torch", "numpy"}
    lines = subprocess.check_output([sys.executable, "model.py"], cwd=tmp_path, text=True)
    assert lines.startswith(f"{NAME}: ")
    assert float(lines.split()[-1].rstrip("%")) > 95


def test_a_worker_answers_with_the_script_under_the_name_that_is_asked_for():
    spec = spec_of({"name": "Old", "layers": []})
    with Engine(1) as engine:
        reach(engine, [spec], 0)
        (text,) = answer_all(engine, [Probe(spec.key, 0, Script(7, "New"))])
    assert text == script_of(spec_of({"name": "New", "layers": []}), 7)


@pytest.mark.parametrize("by", ["lines", "stream"])
def test_a_script_on_a_text_has_tied_embeddings_and_writes(by):
    model = template("Causal transformer").but(tied=True)
    script = assert_agrees(
        spec_of(model, {"kind": "text", "contents": LINES, "by": by, "length": 8})
    )
    network = script.train(1)
    assert network.readout.classify.weight is network.embedding.table
    assert 1 < len(written := script.write(network, 20)) <= 21
    assert set(written) <= {*"abc↵", "<?>"}


def test_a_script_on_prompts_scores_the_same_tokens_and_answers_one():
    rows = "".join(f'Shout {word},"{word.upper()}!\n""\\"\n' for word in "abcdefghij")
    task = {"kind": "table", "contents": "prompt,answer\n" + rows, "targets": "answer"}
    script = assert_agrees(spec_of(template("Causal transformer"), task))
    row = script.task.held_out_rows[0]
    given = script.task.prompt_length(row)
    assert script.answer(script.train(1), row[:given])[given - 1] == "<answer>"
