"""What is amiss in a layer is said in the same words, and once, wherever it is trained."""

import json
import sys
from importlib import import_module
from pathlib import Path

import pytest

import explorer
from tests.plugins.sources import BODY_LINE, layer
from tests.plugins.test_layers import examined
from widgets import command_line

RACE = """
task = { kind = "reverse", length = 4, min_length = 2 }
training = { steps = 2, seeds = 2, batch = 4 }
models = [
  { name = "One", width = 8, layers = [{ kind = "mine" }, { kind = "mine" }] },
  { name = "Two", width = 8, layers = [{ kind = "mine" }] },
]
[lesson.figures]
size = { measure = "added:size", model = "One" }
[[lesson.claims]]
text = "It adds a loss of {size}."
figure = "size"
at_least = 0
"""
BODY = "y = self.mix(x) + x.mean(1, keepdim=True)\nexplorer.add_loss('size', y[0, 0].norm())"
NOTE = f"line {BODY_LINE}: this reads the padding"


@pytest.fixture(autouse=True)
def _files(_own_home):
    Path("race.toml").write_text(RACE)
    Path("mine.py").write_text(layer(f"{BODY}\nreturn y"))


@pytest.mark.parametrize("command", ["train", "check", "sweep --vary task.min_length=2,3,4"])
def test_a_command_notes_a_slip_once(command, capsys):
    assert command_line._run(f"{command} race.toml --plugin mine.py --workers 1".split()) == 0
    assert capsys.readouterr().out.count(f"Note: One, Two: mine.py, {NOTE}") == 1


def test_padding_is_no_slip_on_a_task_without_any(capsys):
    Path("race.toml").write_text(RACE.replace(", min_length = 2", ""))
    command_line._run(["train", "race.toml", "--plugin", "mine.py", "--json", "--workers", "1"])
    assert json.loads(capsys.readouterr().out)["task"]["notes"] == []


def test_a_cell_may_use_the_file_beside_it_and_is_told_its_line(monkeypatch, capsys):
    Path("my_parts.py").write_text("def doubled(x):\n    return 2 * x")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setitem(sys.modules, "my_parts", import_module("my_parts"))
    monkeypatch.setitem(sys.modules, "__main__", cell := type(sys)("__main__"))
    source = layer(f"{BODY}\nreturn doubled(y)") + "from my_parts import doubled"
    exec(compile(source, "<cell 1>", "exec"), vars(cell))
    run = explorer.train("race.toml", workers=1).run("Two")
    assert capsys.readouterr().err.count(f"Note: One, Two: Mine, {NOTE}") == 1
    assert run.curve("added:size")[1].all()


def test_a_plugin_is_told_that_it_cannot_import_the_file_beside_it(plugin):
    Path("my_parts.py").write_text("")
    plugin("import my_parts\n" + layer())
    assert examined()[1].fault.startswith("mine.py, line 1: a plug-in cannot import the files")
    plugin("import my_other_parts\n" + layer())
    assert "No module named 'my_other_parts'" in examined()[1].fault
