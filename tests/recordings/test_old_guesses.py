"""An experiment of format 1 opens, though its table is guessed otherwise today."""

import pytest

from explorer.files.opening import load_experiment
from explorer.spec.problems import BadInputError
from explorer.tasks.registry import task_of
from explorer.tasks.tables.settings import columns_of
from tests.files.written import REVIEWS, as_csv, as_jsonl

WITH_IDS = as_csv([("text_id", "text", "label"), *((f"K{n}", *x) for n, x in enumerate(REVIEWS))])


def loaded(folder, name, text, settings="", head=""):
    (folder / name).write_text(text, "utf-8")
    task = f'task = {{ kind = "table", file = "{name}"{settings} }}'
    (folder / "a.toml").write_text(f"{head}\n{task}\n[[models]]\nlayers = []")
    return load_experiment(folder / "a.toml")


def test_answers_stay_labels_for_models_that_cannot_write_digits(tmp_path):
    sums = as_csv((f"{a}+{b}", a + b) for a in range(30) for b in range(30))
    assert len(task_of(loaded(tmp_path, "a.csv", sums).task).classes) == 59


def test_a_saved_experiment_keeps_its_columns_and_any_other_gets_the_better_ones(tmp_path):
    for head, column in (("", 1), ("format = 2", 1), ("format = 1", 0)):
        task = loaded(tmp_path, "a.csv", WITH_IDS, head=head).task
        assert columns_of(task).roles == ((column,), 2)


def test_json_is_cut_at_its_commas_only_for_an_experiment_that_was_saved_so(tmp_path):
    text = as_jsonl({"label": y, "text": x.replace(",", "")} for x, y in REVIEWS)
    settings = ', separator = ",", header = false, input = "2", target = "1"'
    saved = loaded(tmp_path, "a.jsonl", text, settings, "format = 1")
    assert task_of(saved.task).classes == ('{"label": "good"', '{"label": "poor"')
    sequences = as_jsonl({"task": "turn", "input": x, "output": f"{x} ok"} for x, _ in REVIEWS)
    with pytest.raises(BadInputError, match="decoder"):
        loaded(tmp_path, "a.jsonl", sequences)
