"""Scripts and tables of models with a start, frozen weights or written ones."""

import csv
import json
from pathlib import Path

import pytest

from explorer.export.script import script_of, weights
from explorer.files.experiments import save_experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.training.run import train_run
from tests.export.test_script import imported
from tests.weights.families import BASE, assert_same_bits, family, race_of, record, weights_at
from tests.weights.test_new_tokens import going_on
from widgets import command_line

WRITTEN = {
    "embedding.table": [[(row + 1) * column % 7 / 3 - 1 for column in range(8)] for row in range(3)]
}
IN_PARTS = {"embedding.table[1, 2]": 0.1, "embedding.table[1]": -1, "layers.0.layer.up.bias": 0}


def numbers_of(network):
    return {name: tensor.numpy().copy() for name, tensor in network.state_dict().items()}


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(
    "fields",
    [
        {"start": {"model": "Base"}, "frozen": ["layers.0", "readout.classify.weight"]},
        {"start": {"model": "Base"}, "weights": WRITTEN},
        {"start": {"model": "Base", "step": 3}, "weights": IN_PARTS},
        {"weights": WRITTEN, "frozen": ["embedding"]},
        {"start": {"model": "Base"}, "lora": 2},
        {"lora": 1},
    ],
)
def test_a_script_starts_where_the_run_does_and_trains_the_same_weights(fields, tied):
    base = BASE | {"tied": tied}
    spec = entrants(race_of(base, base | {"name": "Tuned"} | fields))[1].runs[1]
    history = train_run(spec, 0)
    text = script_of(spec, 6, history.snapshots[0])
    assert [line for line in text.splitlines() if len(line) > 100 or line != line.rstrip()] == []
    first = weights_at(history, 0)
    if tied:
        first["readout.classify.weight"] = first["embedding.table"]
    assert_same_bits(numbers_of(imported(text).train(0)), first)
    for name, last in numbers_of(imported(text).train()).items():
        assert (last.tobytes() == first[name].tobytes()) == spec.model.is_frozen(name), name


@pytest.mark.parametrize("decoder", [[], [{"kind": "gru"}]])
def test_a_script_has_the_tokens_and_positions_of_both_tasks(decoder):
    old, new = {"kind": "reverse", "length": 6}, {"kind": "sort", "length": 4, "symbols": 12}
    spec = entrants(going_on(old, new, {"decoder": decoder}))[1].runs[0]
    history = train_run(spec, 0)
    script = imported(script_of(spec, 2, history.snapshots[0]))
    assert_same_bits(numbers_of(script.train(0)), weights_at(history, 0))
    script.train()


def test_a_script_with_nothing_to_train_reports_its_accuracy(capsys):
    spec = entrants(race_of(BASE | {"frozen": [""]}))[0].runs[0]
    imported(script_of(spec, 0)).train()
    assert "step 0: held-out accuracy" in capsys.readouterr().out


def test_a_start_that_is_too_large_for_a_script_is_refused(monkeypatch):
    monkeypatch.setattr(weights, "MOST_START_PARAMETERS", 10)
    spec = entrants(family())[0].runs[0]
    with pytest.raises(BadInputError, match="over the limit of 10"):
        script_of(spec, 6, train_run(spec, 0).snapshots[0])


def test_the_command_line_trains_and_exports_a_model_with_a_start(capsys):
    experiment = family(frozen=["layers"])
    save_experiment(experiment, Path("family.toml"))
    tuned = record("family.attx", experiment)[0]

    assert command_line._run(["train", "family.attx", "--json"]) == 0
    runs = {run["model"]: run for run in json.loads(capsys.readouterr().out)["runs"]}
    assert runs["Tuned"]["trainable"] < runs["Base"]["trainable"] == runs["Tuned"]["parameters"]

    assert command_line._run(["export", "family.toml", "--model", "Tuned", "--to", "a.csv"]) == 0
    with open("a.csv", encoding="utf-8") as file:
        assert {row["model"] for row in csv.DictReader(file)} == {"Tuned"}

    assert command_line._run(["export", "family.attx", "--model", "Tuned", "--to", "a.py"]) == 0
    assert Path("a.py").read_text(encoding="utf-8") == script_of(tuned.spec, 6, tuned.snapshots[0])
