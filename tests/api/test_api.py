import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import explorer

ROOT = Path(explorer.__file__).parents[1]
RACE = """
task = { kind = "reverse", length = 4, symbols = 4 }
training = { steps = 12, seeds = 2 }
variants = [{ name = "Long", task = { length = 6 }, training = { seeds = 1 } }]

[[models]]
name = "Branch"
position = "learned"
layers = [{ kind = "attention", causal = true }]
changes = [{ step = 4, layer = "layers.0", silence = 0 }]

[[models]]
name = "Dense"
layers = [{ kind = "dense" }]

[[models]]
name = "Wild"
layers = [{ kind = "mlp" }]
training = { learning_rate = 1e20 }
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "race.toml"
    path.write_text(RACE)
    return explorer.train(path, workers=1)


def python(code, folder):
    (folder / "script.py").write_text(f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{code}")
    ran = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


def test_the_public_names_are_these_and_importing_them_is_put_off(tmp_path):
    released = {"BadInputError", "Experiment", "Results", "Run", "load", "train"}
    marks = {"add_loss", "layer", "reward", "show", "task"}
    assert set(explorer.__all__) == released | marks | {
        "Figure",
        "Pretrained",
        "PretrainedVision",
        "Summary",
        "Sweep",
        "pretrained",
        "sweep",
    }
    assert all(callable(getattr(explorer, name)) for name in explorer.__all__)
    code = "before = set(sys.modules); import explorer; print(*set(sys.modules) - before)"
    assert python(code, tmp_path).split() == ["explorer"]


def test_the_manuals_examples_run_as_a_script_without_a_guard_or_qt(tmp_path):
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    lines = python(f"{code}\nprint('PySide6' in sys.modules)", tmp_path).splitlines()
    promised = re.findall(r"^print\(.*  # (.*)$", code, re.MULTILINE)
    assert len(promised) > 3
    assert lines == [*promised, "False"]


@pytest.mark.parametrize("model", ["Branch", "Dense"])
def test_the_module_gives_the_reported_loss(results, model):
    run = results.run(model, seed=1)
    tokens, at, targets = map(torch.from_numpy, run.held_out())
    module = run.module()
    loss = torch.nn.functional.cross_entropy(module(tokens, at).mT, targets)
    assert loss.item() == pytest.approx(run.loss, rel=1e-5)
    assert sum(parameter.numel() for parameter in module.parameters()) == run.parameters
    for parameter in module.parameters():
        parameter.data.zero_()
    best = run.module()(tokens[:1], at[:1]).argmax(-1)[0].tolist()
    assert run.predict(" ".join(map(str, tokens[0, :, 0].tolist()))) == list(map(str, best))


def test_curves_and_attention_are_arrays(results):
    run = results.run("Branch", variant="Long")
    steps, values = run.curve("loss")
    assert (steps.tolist(), values[-1]) == ([0, 5, 10, 12], run.loss)
    weights = run.attention("1 2 3")["layers.0"]
    assert np.isnan(weights[0]).tolist() == np.triu(np.ones((3, 3), dtype=bool), 1).tolist()
    np.testing.assert_allclose(np.nansum(weights, axis=2), 1, rtol=1e-5)


def test_training_on_leaves_earlier_results_as_they_were(results, tmp_path):
    results.save(tmp_path / "race.attx")
    before = results.csv()
    longer = explorer.train(results.experiment, steps=np.int64(20), seeds=1, workers=1)
    assert results.csv() == before
    # Only a run that was not trained again from the start has the same time at step 10.
    seconds = [r.run("Dense").curve("seconds")[1][2] for r in (results, longer)]
    assert (longer.run("Dense").steps, seconds[0]) == (20, seconds[1])
    assert explorer.train(tmp_path / "race.attx").csv() == before


def test_a_change_makes_a_checked_copy(results, tmp_path):
    changed = results.experiment.change({"task.length": np.int64(9)})
    assert (changed.get("task.length"), results.experiment.get("task.length")) == (9, 4)
    changed.save(tmp_path / "changed.toml")
    assert str(explorer.load(tmp_path / "changed.toml")) == str(changed)


def test_changing_a_tables_file_reads_the_new_one(results, tmp_path):
    experiment = results.experiment.change({"variants": [], "task.kind": "sort"})
    for name in ("older", "newer"):
        rows = "".join(f"{n:03},{name}\n" for n in range(40))
        (tmp_path / f"{name}.csv").write_text("input,target\n" + rows)
        experiment = experiment.change(
            {"task.kind": "table", "task.file": tmp_path / f"{name}.csv"}
        )
        assert name in experiment.get("task.contents")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda r: r.run("dense"), 'Did you mean "Dense"'),
        (lambda r: r.run("Dense", seed=5), "Use one of: 0, 1"),
        (lambda r: r.run("Dense").curve("acuracy"), 'Did you mean "accuracy"'),
        (lambda r: r.run("Dense").predict("1 2 3 0 1"), "4 positions only"),
        (lambda r: r.run("Dense").predict("1 9"), "not a token"),
        (lambda r: r.run("Wild").module(), "diverged at step"),
        (lambda r: r.save("race.toml"), r"must end in \.attx"),
        (lambda r: r.experiment.change({"models.Branch.width": 7}), "cannot be split"),
        (lambda r: r.experiment.change({"titel": "A"}), 'Did you mean "title"'),
        (lambda r: explorer.train(r.experiment, seeds=0), "at least 1"),
        (lambda r: explorer.train(r.experiment, workers=0), "at least 1"),
        (lambda _: explorer.load("why-atention"), 'Did you mean "why-attention"'),
    ],
)
def test_a_mistake_is_named(results, mistake, message):
    with pytest.raises(explorer.BadInputError, match=message):
        mistake(results)


def test_the_main_race_goes_by_its_name_in_the_csv_and_results_train_on(results):
    assert results.run("Dense", variant="Main") is results.run("Dense")
    longer = explorer.train(results, steps=np.int64(13), seeds=1, workers="1")
    assert (longer.run("Dense").steps, results.run("Dense").steps) == (13, 12)


@pytest.mark.parametrize(
    "call",
    [
        lambda results: explorer.load(3),
        lambda results: explorer.train(None),
        lambda results: explorer.train([results.experiment]),
        lambda results: explorer.train(results, workers="two"),
        lambda results: explorer.train(results, workers=1.5),
        lambda results: explorer.train(results, steps=[1]),
        lambda results: explorer.train(results, device=torch),
        lambda results: results.experiment.get(0),
        lambda results: results.experiment.change([("task.length", 5)]),
        lambda results: results.experiment.change({0: 5}),
        lambda results: results.experiment.save(None),
        lambda results: results.save(sys.stdout),
        lambda results: results.save("race.attx", force="no"),
        lambda results: results.save("~nobody of this name/race.svg"),
        lambda _: explorer.load("~nobody of this name/race.toml"),
        lambda _: explorer.load("why-attention", plugins=["~nobody of this name/mine.py"]),
        lambda _: explorer.load("why-attention", text=np.arange(2)),
        lambda results: results.run(np.arange(2)),
        lambda results: results.run(["Dense"]),
        lambda results: results.run("Dense", seed="0"),
        lambda results: results.run("Dense", seed=np.arange(2)),
        lambda results: results.run("Dense", variant=0),
        lambda results: results.run("Dense").curve(["loss"]),
        lambda results: results.run("Dense").predict([1, 2, 3, 0]),
        lambda results: results.run("Branch").attention(None),
    ],
)
def test_an_argument_of_the_wrong_type_is_bad_input(results, call):
    with pytest.raises(explorer.BadInputError):
        call(results)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_training_works_with_more_than_1024_files_open(tmp_path):
    (tmp_path / "race.toml").write_text(RACE)
    code = """
import resource, explorer
resource.setrlimit(resource.RLIMIT_NOFILE, (2048, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
files = [open("race.toml") for _ in range(1100)]
print(explorer.train("race.toml", steps=2, workers=1).runs[0].status)
"""
    assert python(code, tmp_path) == "finished\n"
