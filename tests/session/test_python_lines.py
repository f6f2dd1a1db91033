"""The lines with which Copy as Python loads an experiment, and how it writes values."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.as_python.experiment import experiment_lines
from explorer.as_python.source import Call, statement
from explorer.files.plugins import PLUGINS
from explorer.files.sources import open_source
from explorer.session.document import State
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from tests.plugins.sources import layer

TINY = {
    "task": {"kind": "reverse"},
    "training": {"steps": 2, "seeds": 1},
    "models": [{"name": "A.b", "width": 8, "layers": [{"kind": "attention"}]}],
}
_TEXTS = st.text(st.characters() | st.sampled_from("\"'\\\n #{}"), max_size=150)
_VALUES = st.recursive(
    _TEXTS | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_TEXTS, inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def opened(source):
    return State.of(open_source(source))


def reproduce(state, experiment=None):
    """The code, after running it in another folder has given the same runs; and its experiment."""
    experiment = experiment or state.experiment
    code, names = "\n".join(experiment_lines(state, experiment)), {"explorer": explorer}
    Path("elsewhere").mkdir(exist_ok=True)
    PLUGINS.begin()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("elsewhere")
        exec(code, names)
    keys = [
        [(each.model.name, each.steps, run.key) for each in entrants(x) for run in each.runs]
        for x in (experiment, names["experiment"]._spec)
    ]
    assert keys[0] == keys[1]
    return code, names["experiment"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(_VALUES)
def test_any_value_is_one_literal_and_reads_back(value):
    [assignment] = ast.parse(statement(Call("f", value), "x")).body
    [argument] = assignment.value.args
    assert ast.literal_eval(argument) == value


def test_a_lesson_goes_by_its_name_with_only_the_edits():
    state = opened("why-attention")
    assert reproduce(state)[0] == 'experiment = explorer.load("why-attention")'
    edited = edits.apply(state.experiment, {"task.pairs": 3, "models.Attention.width": 16})
    assert reproduce(state, edited)[0] == (
        'experiment = explorer.load("why-attention").change('
        '{"task.pairs": 3, "models.Attention.width": 16})'
    )
    reproduce(state, edits.put(edited, ("models", 0, "name"), 'x")\nimport os #'))


def test_without_its_file_it_is_a_dict_without_defaults():
    explorer.load(TINY).save("mine.toml")
    state = opened("mine.toml")
    assert Path("mine.toml").absolute().as_posix() in reproduce(state)[0]
    Path("mine.toml").write_text("broken")
    [assignment] = ast.parse(reproduce(state)[0]).body
    assert ast.literal_eval(assignment.value.args[0]) == TINY


def test_a_recording_keeps_its_runs_through_an_edit(monkeypatch):
    explorer.train(TINY, progress=False).save("mine.attx")
    state = opened("mine.attx")
    edited = edits.put(state.experiment, ("models", 0, "name"), "B")
    monkeypatch.setattr("explorer.engine.race.Engine", None)
    assert explorer.train(reproduce(state, edited)[1]).run("B").steps == 2


def test_data_is_found_by_its_path_and_much_data_without_a_file_is_refused():
    rows = [f"{n:b}{n % 7}{'abcdefgh' * 9},{'xy'[n % 2]}" for n in range(900)]
    Path("rows.csv").write_text("\n".join(["input,label", *rows]))
    state = opened("rows.csv")
    assert len(reproduce(state)[0]) < 3000
    Path("rows.csv").unlink()
    with pytest.raises(BadInputError, match="Save it as a recording"):
        reproduce(state)


def test_a_plugin_that_was_named_is_named_again():
    Path("my layer.py").write_text(layer())
    given = TINY | {"models": [{"name": "Own", "width": 8, "layers": [{"kind": "mine"}]}]}
    with pytest.raises(BadInputError, match="missing"):
        explorer.load(given, plugins=["missing.py"])
    explorer.load(given, plugins=["my layer.py"]).save("own.toml")
    state = opened("own.toml")
    assert "my layer.py" in reproduce(replace(state, path=None))[0]
