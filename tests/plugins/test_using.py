"""Plug-ins from the command line, from Python, in sweeps and in recordings; and when not."""

import json
import re
import subprocess
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch

import explorer
from explorer.files.plugins import PLUGINS, plugin_folder
from explorer.files.recording import load_recording, save_recording
from tests.plugins.sources import BODY_LINE, MANUAL, MANUALS_EXAMPLES, RUNNING_MEAN, layer, task
from widgets import command_line

ROOT = Path(explorer.__file__).parents[1]
RACE = """
task = { kind = "my_rule", length = 4 }
training = { steps = 10, seeds = 1, batch = 8 }
[[models]]
name = "Mine"
width = 8
layers = [{ kind = "mine" }]
[[models]]
name = "Other"
width = 8
layers = [{ kind = "gru" }]
"""
NOTES_ITS_PROCESS = "\nopen('ran', 'a').write(f'{os.getpid()} ')\n"
BOTH = layer(RUNNING_MEAN, "gain: float = 1.0") + task("return x, x[::-1]")


@pytest.fixture
def command(capsys, tmp_path):
    (tmp_path / "race.toml").write_text(RACE)
    (tmp_path / "mine.py").write_text(BOTH + NOTES_ITS_PROCESS + f"# {tmp_path}")

    def run(line):
        return command_line._run(line.split()), *capsys.readouterr()

    yield run
    explorer.plugins.examiner.EXAMINER.close()  # the next test's must start in its own folder


def test_code_beside_an_experiment_a_recording_or_a_hand_in_is_never_run(command, tmp_path):
    assert command("train race.toml --plugin mine.py --out race.attx")[0] == 0
    with zipfile.ZipFile("race.attx") as recording:
        assert not any(b"cumsum" in recording.read(name) for name in recording.namelist())
    Path("ran").unlink(missing_ok=True)
    status, _, said = command("train race.toml")
    assert status == 2
    assert 'unknown kind "mine"' in said
    assert "--plugin" in said
    assert "never runs code" in command("train mine.py")[2]
    assert command("train race.attx")[0] == 0
    status, out, _ = command("train race.attx --steps 15")
    assert status == 1
    assert 'The layer "mine" needs the plug-in mine.py' in " ".join(out.split())
    assert "unknown kind" in "".join(command(f"check {tmp_path}")[1:])
    assert not Path("ran").exists()


def test_a_recording_keeps_its_curves_without_its_plugin_and_after_that_has_changed(command):
    trained = json.loads(command("train race.toml --plugin mine.py --out race.attx --json")[1])
    assert json.loads(command("train race.attx --json")[1]) == trained
    without = load_recording(Path("race.attx"))
    save_recording(Path("again.attx"), without.experiment, without.histories)
    assert json.loads(command("train again.attx --json --plugin mine.py")[1]) == trained
    further = json.loads(command("train again.attx --steps 15 --json --plugin mine.py")[1])
    assert [run["status"] for run in further["runs"]] == ["finished"] * 2

    Path("mine.py").write_text(BOTH.replace("self.mix(x.", "-self.mix(x."))
    anew = json.loads(command("train race.attx --json --plugin mine.py")[1])
    assert anew["runs"][0]["loss"] != trained["runs"][0]["loss"]
    changed = load_recording(Path("race.attx"))
    assert changed.histories[0].measurements[10]["loss"] == trained["runs"][0]["loss"]
    assert "has changed since" in changed.experiment.models[0].layers[0].definition.absence


def test_the_folder_counts_as_named_and_the_flag_goes_anywhere(command):
    assert "my_rule" not in command("list")[1]
    assert "my_rule" in command("--plugin mine.py list")[1]
    assert command("list --plugin absent.py")[0] == 2
    plugin_folder().mkdir(parents=True)
    Path("mine.py").rename(plugin_folder() / "mine.py")
    (plugin_folder() / "broken.py").write_text("def (")
    status, out, said = command("list")
    assert (status, "my_rule" in out) == (0, True)
    assert "broken.py, line 1: SyntaxError" in said
    assert not Path("ran").exists()


def test_a_sweep_varies_its_settings_and_is_not_served_an_old_versions_results(command):
    line = "sweep race.toml --plugin mine.py --json --workers 1 --vary task.length=3,4"
    line += " --vary models.Mine.layers.0.gain=1,2"
    status, first, _ = command(line)
    assert (status, command(line)[1]) == (0, first)
    Path("mine.py").write_text(BOTH.replace("self.mix(x.", "-self.mix(x."))
    assert command(line)[1] != first


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("while True: pass", "endless loop"),
        ("os._exit(1)", "crashed"),
        ("x = (-x * x).log()", "NaN"),
    ],
)
def test_a_mistake_in_the_middle_of_training_has_its_line_too(command, mistake, words):
    body = f"self.calls += len(x) == 8\nif self.calls > 6:\n    {mistake}\nreturn self.mix(x)"
    Path("mine.py").write_text(layer(body) + task("return x, x"))
    status, out, _ = command("train race.toml --plugin mine.py --json --workers 1")
    mine, other = json.loads(out)["runs"]
    assert (status, mine["status"], other["status"]) == (1, "failed", "finished")
    assert mine["reason"].startswith(f"mine.py, line {BODY_LINE + 2}: ")
    assert words in mine["reason"]


def test_what_a_notebook_defines_trains_with_its_helpers_as_they_are_now(command, monkeypatch):
    cell = type(sys)("__main__")
    monkeypatch.setitem(sys.modules, "__main__", cell)
    source = layer("return helper(self.mix(x))") + task("return x, x[::-1]")
    exec(compile(source + "def helper(x): return x", "<cell 1>", "exec"), vars(cell))
    experiment = explorer.load("race.toml")
    first = explorer.train(experiment, workers=1).run("Mine")
    assert first.status == "finished"
    logits = first.logits("1 2 3 4")
    assert isinstance(first.module().layers[0].layer.own, cell.Mine)

    exec(compile("def helper(x): return x.flip(1)", "<cell 2>", "exec"), vars(cell))
    second = explorer.train(experiment, workers=1).run("Mine")
    assert not np.array_equal(first.curve("loss")[1], second.curve("loss")[1])
    np.testing.assert_array_equal(first.logits("1 2 3 4"), logits)
    tokens, at, targets = map(torch.from_numpy, first.held_out())
    loss = torch.nn.functional.cross_entropy(first.module()(tokens, at).mT, targets)
    assert loss.item() == pytest.approx(first.loss, rel=1e-5)


def run_cell(source, name, monkeypatch):
    """As in a new kernel, which gives the same cell another name."""
    monkeypatch.setitem(sys.modules, "__main__", cell := type(sys)("__main__"))
    exec(compile(source, name, "exec"), vars(cell))


def test_a_notebooks_recording_knows_its_cell_again_in_another_kernel(command, monkeypatch):
    run_cell(BOTH, "<kernel 1>", monkeypatch)
    explorer.train("race.toml", workers=1).save("race.attx")
    run_cell(BOTH, "<kernel 2>", monkeypatch)
    monkeypatch.setattr("explorer.engine.race.Engine", None)  # nothing is trained again
    assert len(explorer.train("race.attx").run("Mine").predict("1 2 3 4")) == 4


def test_a_mistake_in_a_notebook_has_its_line_in_the_cell(command, monkeypatch, capsys):
    run_cell(layer("return x @ x") + task("return x, x"), "<cell>", monkeypatch)
    reason = explorer.train("race.toml", workers=1).run("Mine").reason
    assert reason.startswith(f"Mine, line {BODY_LINE}: ")
    assert capsys.readouterr().err == f"Mine failed. {reason}\n"


def test_a_recording_from_python_knows_its_file_again_whatever_its_comments(command, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("my_kinds.py").write_text(BOTH)
    monkeypatch.setitem(sys.modules, "my_kinds", import_module("my_kinds"))
    results = explorer.train("race.toml", workers=1)
    results.save("race.attx")
    assert "class Mine(nn.Module)" in results.run("Mine").script()
    explorer.plugins.marks.PROCESS_MARKS.clear()
    Path("my_kinds.py").write_text(f"# A comment.\n{BOTH}")
    PLUGINS.begin([Path("my_kinds.py")])
    assert not any(
        each.spec.lacks_plugin_code for each in load_recording(Path("race.attx")).histories
    )


def test_the_manuals_examples_work_as_printed(command):
    own_layer, _, own_task, own_reward, notebook = MANUALS_EXAMPLES
    assert len(list(filter(None, own_layer.splitlines()))) <= 10
    Path("mean.py").write_text(own_layer, encoding="utf-8")
    Path("tasks.py").write_text(own_task, encoding="utf-8")
    Path("mine.toml").write_text(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[0])
    line = re.findall(r"attention-explorer (train .*)", MANUAL)[0].partition("#")[0]
    status, out, _ = command(f"{line} --json")
    assert status == 0
    assert json.loads(out)["runs"][0]["accuracy"] > 0.9
    Path("rhymes.py").write_text(own_reward, encoding="utf-8")
    assert "rhymes" in command("list --plugin rhymes.py")[1]
    Path("cell.py").write_text(f"{own_layer}\n{notebook}", encoding="utf-8")
    assert "finished" in subprocess.check_output([sys.executable, "cell.py"], text=True)


def test_damage_to_what_a_recording_says_of_its_plugins_is_refused(command):
    command("train race.toml --plugin mine.py --out race.attx --steps 0 --workers 1")
    damages = {
        b'"gain"': b'"_gain"',
        b'"default": 1.0': b'"default": "x"',
        b'"1000"': b'"0000"',
        b'"rows": ': b'"rows": 1',
    }
    for before, after in damages.items():
        with zipfile.ZipFile("race.attx") as old, zipfile.ZipFile("bad.attx", "w") as new:
            assert before in old.read("recording.json")
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(before, after))
        status, _, said = command("train bad.attx")
        assert (status, "damaged" in said) == (2, True)


def test_the_stored_recording_with_plugins_opens_whole_without_them():
    run = explorer.train(ROOT / "tests" / "recordings" / "format-1-plugins.attx").run("Mine")
    assert (run.status, run.parameters, run.curve("loss")[0].tolist()) == (
        "finished",
        274,
        [0, 5, 10],
    )
    tokens, _, targets = run.held_out()
    assert np.array_equal(tokens[:, ::-1, 0], targets)
