import csv
import io

import pytest

from explorer.analysis.history import History
from explorer.export.table import measurements_csv
from explorer.spec.experiment import read_experiment
from explorer.spec.run import entrants


def rows_of(name, variant="Long"):
    experiment = read_experiment(
        {
            "task": {"kind": "sort"},
            "training": {"steps": 5, "seeds": 2},
            "variants": [{"name": variant, "task": {"length": 20}}],
            "models": [{"name": name, "layers": []}],
        }
    )
    measured = {10: {"loss": 0.0}, 5: {"loss": 1 / 3}, 0: {"loss": 2.0, "accuracy": 0.125}}
    histories = [History(entrant.runs[1], measured) for entrant in entrants(experiment)]
    return list(csv.reader(io.StringIO(measurements_csv(experiment, histories), newline="")))


def test_there_is_one_exact_number_to_a_row_up_to_the_last_step():
    rows = rows_of("A")
    assert rows[:4] == [
        ["variant", "model", "seed", "step", "measure", "value"],
        ["Main", "A", "1", "0", "accuracy", "0.125"],
        ["Main", "A", "1", "0", "loss", "2.0"],
        ["Main", "A", "1", "5", "loss", repr(1 / 3)],
    ]
    assert [row[0] for row in rows[4:]] == ["Long"] * 3


@pytest.mark.parametrize("name", ['<b>=1+1"', "a,b;c\r\nd", "é"])
def test_a_name_is_kept_as_it_is(name):
    assert rows_of(name, name)[-1][:2] == [name, name]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " \t=1"])
def test_a_name_is_never_a_formula(name):
    assert rows_of(name, name)[-1][:2] == [f"'{name}"] * 2
