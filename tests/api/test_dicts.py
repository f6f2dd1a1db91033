import copy
import tomllib
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.files.presets import PRESETS_FOLDER

SMALL = {
    "task": {"kind": "reverse", "length": 4},
    "models": [{"name": "Dense", "layers": [{"kind": "dense"}]}],
}


@pytest.mark.parametrize("lesson", ["why-attention", "fine-tuning"])
def test_a_dict_gives_the_experiment_that_its_file_gives(lesson, monkeypatch):
    monkeypatch.chdir(PRESETS_FOLDER)
    data = tomllib.loads(Path(f"{lesson}.toml").read_text(encoding="utf-8"))
    before = copy.deepcopy(data)
    assert explorer.load(data)._spec == explorer.load(lesson)._spec
    assert data == before


def test_a_notebooks_values_are_welcome_and_nothing_of_the_dict_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("x,y\n" + "".join(f"{i} {i % 7},{i % 2}\n" for i in range(80)))
    overrides = {"steps": np.int64(3)}
    experiment = explorer.load(
        {
            "task": {"kind": "table", "file": Path("rows.csv")},
            "training": {"learning_rate": np.float32(0.5), "batch": None},
            "models": ({"layers": ({"kind": "dense"},), "training": overrides},),
        }
    )
    overrides["steps"] = 4
    assert experiment.get("models")[0]["training"] == {"steps": 3}
    assert experiment.get("training.learning_rate") == 0.5
    monkeypatch.chdir(tmp_path.parent)
    experiment.save(tmp_path / "mine.toml")
    assert explorer.load(tmp_path / "mine.toml")._spec == experiment._spec


def test_a_mistake_in_a_dict_is_named_as_in_a_file(tmp_path):
    text = 'task = { kind = "reverse", lenght = 4 }\nmodels = [{ width = 0, layers = [] }]'
    (path := tmp_path / "slip.toml").write_text(text)
    with pytest.raises(explorer.BadInputError) as of_file:
        explorer.load(path)
    with pytest.raises(explorer.BadInputError) as of_dict:
        explorer.train(tomllib.loads(text))
    assert str(of_dict.value) == str(of_file.value).replace(f"{path}: ", "")


LOOP: dict = {}
LOOP["task"] = LOOP


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"task": None}, '"task" is missing'),
        ({"training": {3: 4}}, "training: each key must be a string"),
        ({"training": {"steps": {1}}}, "training.steps: a value is .* the type set"),
        ({"training": {"steps": 10**5000}}, "far too large"),
        ({"models": [{"layers": [dict]}]}, r"models.0.layers.0: .*@explorer.layer"),
        (LOOP, "holds itself"),
    ],
    ids=["none", "key", "set", "huge", "class", "loop"],
)
def test_what_no_file_could_hold_is_bad_input(change, message):
    with pytest.raises(explorer.BadInputError, match=message):
        explorer.load(SMALL | change)
