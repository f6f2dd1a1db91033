"""A start's rows go to the tokens of the same name, and what it lacks is added openly."""

from itertools import product

import numpy as np
import pytest

from explorer.analysis.task_report import data_notes
from explorer.spec.run import entrants
from explorer.tasks.registry import task_of
from explorer.training.run import train_run
from tests.weights.families import first_weights, race_of, record, weights_at

CAUSAL = [{"kind": "attention", "causal": True}]
BASE = {"name": "Base", "width": 8, "position": "learned", "layers": CAUSAL, "only_in": "Main"}


def text(letters, **settings):
    lines = map("".join, product(letters, repeat=4))
    return {"kind": "text", "contents": "\n".join(lines)} | settings


def table(letters, labels):
    rows = (f"{' '.join(row)},{labels[row[0] > row[1]]}" for row in product(letters, repeat=3))
    contents = "\n".join(["text,label", *rows])
    return {"kind": "table", "contents": contents, "input": "text", "target": "label"}


def going_on(old, new, base=(), **tuned):
    """Base trains on the old task, and Tuned goes on from it with the new one."""
    start = {"model": "Base", "race": "Main"}
    model = {"name": "Tuned", "start": start, "only_in": "New", **tuned}
    return race_of(BASE | dict(base), model, task=old, variants=[{"name": "New", "task": new}])


def rows_by_name(run, weights):
    task = task_of(run.task)
    tokens = [(index, name) for index, field in enumerate(task.fields) for name in field]
    answers = zip(weights["readout.classify.weight"], weights["readout.classify.bias"], strict=True)
    rows = dict(zip(tokens, weights["embedding.table"].tolist(), strict=True))
    return rows | {name: [*w, b] for name, (w, b) in zip(task.classes, answers, strict=True)}


CASES = {
    "text": (text("bdf"), text("abc"), ["a", "c"]),
    "sub-words": (text("bdf", tokens="bpe"), text("abc", tokens="bpe"), ["a", "c"]),
    "table": (table("bdf", "ny"), table("abcd", "my"), ["m", "a", "c"]),
    "fewer symbols": ({"kind": "reverse", "symbols": 5}, {"kind": "shift", "symbols": 3}, []),
    "shorter": ({"kind": "reverse", "length": 6}, {"length": 4}, []),
    "letters": ({"kind": "reverse", "symbols": 2}, {"letters": True}, ["a", "b"]),
    "two fields": ({"kind": "lookup", "symbols": 3}, {"symbols": 4, "pairs": 7}, ["3"]),
}


@pytest.mark.parametrize(("old", "new", "added"), CASES.values(), ids=CASES)
def test_every_row_of_the_start_keeps_its_name(old, new, added):
    experiment = going_on(old, new)
    base, tuned = (each.runs[0] for each in entrants(experiment))
    before = rows_by_name(base, weights_at(train_run(base, 6), 6))
    after = rows_by_name(tuned, first_weights(experiment, 1))
    assert {name: after[name] for name in before} == before
    assert tuned.new_tokens == added
    assert tuned.model.new_tokens == len(added)
    named = ", ".join(f'"{name}"' for name in added)
    said = [note for note in data_notes(experiment) if "Added" in note]
    assert [note.partition("lacks: ")[2] for note in said] == ([f"{named}."] if added else [])


def test_new_rows_differ_from_each_other_and_follow_the_seed():
    experiment = going_on(text("bdf"), text("abc"))
    run = entrants(experiment)[1].runs[0]
    rows, again = (rows_by_name(run, first_weights(experiment, 1)) for _ in range(2))
    assert rows == again
    assert rows[0, "a"] != rows[0, "c"]
    assert rows["a"] != rows["c"]


def test_tokens_are_passed_on_through_a_recording_and_a_chain():
    record("first.attx", going_on(text("bdf"), text("abc")))
    start = {"file": "first.attx", "model": "Tuned", "race": "New"}
    experiment = race_of(
        {"name": "Third", "start": start, "only_in": "Main"},
        {"name": "Fourth", "start": {"model": "Third", "race": "Main"}, "only_in": "Last"},
        task=text("axb"),
        variants=[{"name": "Last", "task": text("fyx")}],
    )
    third, fourth = (each.runs[0] for each in entrants(experiment))
    assert (third.new_tokens, fourth.new_tokens) == (["x"], ["y"])
    assert set(task_of(fourth.task).classes) == {*"↵abcdfxy", "<?>"}
    recorded = third.model.found_start
    place = recorded.tokens.names.classes.index("d")  # which no later text has
    rows = rows_by_name(third, first_weights(experiment))
    assert rows[0, "d"] == recorded.weights[0]["embedding.table"][place].tolist()


@pytest.mark.parametrize(("letters", "tables_train"), [("abc", True), ("bd", False)])
def test_beside_adapters_the_tables_train_only_for_new_tokens(letters, tables_train):
    run = entrants(going_on(text("bdf"), text(letters), lora=2))[1].runs[0]
    history = train_run(run, 5, snapshots=True)
    first, last = (weights_at(history, step)["embedding.table"] for step in (0, 5))
    assert np.array_equal(first, last) != tables_train


def test_it_is_said_when_new_tokens_cannot_be_learned():
    def warnings(frozen):
        notes = data_notes(going_on(text("bdf"), text("abc"), frozen=frozen))
        return [note for note in notes if "cannot be learned" in note]

    assert not warnings(["layers"])
    assert "Its embedding is frozen" in warnings(["embedding"])[0]
    assert "Its embedding and read-out are frozen" in warnings(["embedding", "readout"])[0]
