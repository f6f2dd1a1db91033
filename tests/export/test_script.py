import ast
import subprocess
import sys
import types

import numpy as np
import pytest
import torch

from explorer.analysis.questions import Script
from explorer.engine.batch import answer_all
from explorer.engine.engine import Engine
from explorer.engine.messages import Probe
from explorer.export.script import script_of
from explorer.spec.experiment import read_experiment
from explorer.spec.run import entrants
from explorer.spec.task import TASKS
from explorer.spec.templates import TEMPLATES, template
from explorer.tasks.data import held_out, training_batch
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import Run, train_run
from tests.engine.driving import reach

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
    {"layers": []},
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


@pytest.mark.parametrize("model", [*TEMPLATES, *OTHER_MODELS], ids=str)
def test_the_script_trains_and_gives_the_apps_outputs_from_the_apps_weights(model):
    spec = spec_of(template(model) if isinstance(model, str) else model)
    script, loaded = imported(script_of(spec, 3)), LoadedModel(spec)
    start = torch.nn.utils.parameters_to_vector(script.train(0).parameters())
    assert torch.equal(start, loaded.weights)
    network = script.train()
    assert not torch.equal(torch.nn.utils.parameters_to_vector(network.parameters()), start)

    loaded.load(train_run(spec, 3).snapshots[3])
    network.load_state_dict(loaded.network.state_dict())
    batch = held_out(spec.task)[:16]
    assert torch.equal(network.eval()(*script.tensors(batch)), loaded.logits(batch))
    accuracy = script.accuracy(network, batch, script.Context())
    assert accuracy == pytest.approx(loaded.evaluate(batch).accuracy)


@pytest.mark.parametrize("kind", TASKS)
def test_the_script_has_the_apps_task(kind, capsys):
    spec = spec_of({"layers": [ATTENTION]}, {"kind": kind} | TASK_SETTINGS.get(kind, {}))
    script, task = imported(script_of(spec, 2)), LoadedModel(spec).task
    theirs, ours = (
        t.batch(t.draw(np.random.default_rng(5), 20, task.sizes[-1])) for t in (script.task, task)
    )
    np.testing.assert_equal(vars(theirs), vars(ours))
    assert (script.task.fields, script.task.classes) == (task.fields, task.classes)
    script.train()
    assert "step 2: training loss" in capsys.readouterr().out


CHANGES = [
    {"step": 2, "learning_rate": 0.02, "output_temperature": 2.0},
    {"step": 3, "layer": "layers.0", "silence": 1, "temperature": 0.5},
]


@pytest.mark.parametrize(
    ("training", "changes"),
    [
        ({"warmup": 4, "clip": 0.1, "weight_decay": 0.5, "output_temperature": 3.0}, []),
        ({"optimiser": "sgd", "learning_rate": 0.1, "momentum": 0.5, "weight_decay": 0.5}, []),
        ({"optimiser": "sgd"}, CHANGES),
    ],
)
def test_on_the_apps_batches_the_loop_takes_the_apps_steps(training, changes):
    model = {"layers": [ATTENTION], "position": "learned", "changes": changes}
    spec = spec_of(model, training=training)
    script, run = imported(script_of(spec, 6)), Run(spec)
    batches = [training_batch(spec.task, spec.seed, step, 32) for step in range(6)]
    script.training_batches = lambda _: batches
    for _ in batches:
        run.advance()
    theirs = script.train().state_dict()
    for name, ours in run.network.state_dict().items():
        if "key.bias" not in name:  # its gradient is only rounding, which AdamW scales up
            torch.testing.assert_close(theirs[name], ours, atol=2e-5, rtol=0)


@pytest.mark.parametrize("examples", [0, 10])
def test_the_data_settings_hold_and_held_out_inputs_are_never_trained_on(examples):
    task = {"kind": "sort", "length": 3, "min_length": 2, "symbols": 4, "label_noise": 0.3}
    spec = spec_of({"layers": [], "augment_shuffle": True}, task | {"examples": examples})
    script = imported(script_of(spec, 1))
    held = script.held_out_batch()
    stream = script.training_batches(held)
    batches = [next(stream) for _ in range(20)]
    rows = {tuple(row) for batch in batches for row in batch.tokens[:, :, 0].tolist()}
    assert rows.isdisjoint(map(tuple, held.tokens[:, :, 0].tolist()))
    assert {sum(token >= 0 for token in row) for row in rows} == {2, 3}
    assert (len({tuple(sorted(row)) for row in rows}) <= 10) == bool(examples)
    assert len(rows) > 10
    wrong = [(b.targets != script.task.batch(b.tokens).targets)[b.scored].mean() for b in batches]
    assert 0.1 < np.mean(wrong) < 0.5


def test_only_what_the_model_needs_is_there():
    text = script_of(spec_of(template("CNN")), 1)
    defined = {node.name for node in ast.parse(text).body if isinstance(node, ast.ClassDef)}
    assert {"Conv", "Reverse"} <= defined
    assert defined.isdisjoint({"Attention", "Mlp", "EncoderDecoder", "Sort", "Learned"})
    assert len(text.splitlines()) < 400


def test_no_script_has_a_missing_or_unused_name(tmp_path):
    for number, kind in enumerate(TASKS):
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
        "--select=F401,F8",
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
