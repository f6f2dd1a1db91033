"""`train` and `write` on a user's own files."""

import json
import shlex
from pathlib import Path

import pytest

import explorer
from tests.files.written import REVIEWS, as_csv, as_jsonl, as_xlsx
from tests.strategies import LINES


def test_train_reads_a_table_as_it_is_and_says_how(command):
    rows = [f"w{n} x{n % 5}\t{'ab'[n % 5 > 0]}" for n in range(100)] + ["w1 x1\ta", "w2 x2\t"]
    Path("rows.txt").write_text("\n".join(rows))
    status, out, _ = command("train rows.txt --steps 2 --workers 1 --json --out rows.attx")
    report = json.loads(out)["task"]
    assert status == 0
    assert [report[key] for key in ("examples", "measured", "targets", "classes")] == [
        100,
        20,
        "per_row",
        2,
    ]
    assert "line 102" in report["notes"][0]
    assert "more than one target" in report["notes"][1]
    table = command("train rows.attx").out
    assert all(f"Note: {note}" in table for note in report["notes"])
    assert all(x in table for x in ("Best guess", f"{report['best_guess']:.0%}", "20 rows"))


QUICK = "--steps 2 --workers 1 --json"
RIVALS = [("first part", "second", "label"), *((x, x.upper(), y) for x, y in REVIEWS)]


def test_the_same_data_in_any_format_trains_to_the_same_numbers(command):
    Path("a.csv").write_text(as_csv(REVIEWS), "utf-8")
    Path("a.jsonl").write_text(as_jsonl({"label": y, "text": x} for x, y in REVIEWS))
    Path("a.xlsx").write_bytes(as_xlsx(Data=[(n, *row) for n, row in enumerate(REVIEWS)]))
    found = [json.loads(command(f"train a.{x} {QUICK}").out) for x in ("csv", "jsonl", "xlsx")]
    columns = [(each["task"]["input"], each["task"]["target"]) for each in found]
    assert columns == [(1, 2), ("text", "label"), (2, 3)]
    assert len({tuple(run["loss"] for run in each["runs"]) for each in found}) == 1


def test_an_unclear_file_starts_no_race_and_the_lines_that_it_shows_do(command):
    Path("my data.xlsx").write_bytes(as_xlsx(May=RIVALS, June=RIVALS))
    line = ["train", "my data.xlsx"]
    for words in ("Which sheet", 'Its columns are "first part", "second", "label"'):
        status, out, err = command(line)
        assert (status, out, words in err) == (2, "", True)
        line = shlex.split(next(x for x in err.splitlines() if " train " in x))[1:]
    report = json.loads(command([*line, *QUICK.split(), "--out", "a.attx"]).out)["task"]
    assert (report["input"], report["target"]) == (["first part", "second"], "label")
    assert json.loads(command("train a.attx --json").out)["task"]["input"] == report["input"]
    assert "only for a data file" in command("train a.attx --target second").err


def test_python_is_asked_in_its_own_words_and_can_change_the_sheet(command):
    Path("a.xlsx").write_bytes(as_xlsx(May=RIVALS, June=RIVALS[:31]))
    with pytest.raises(explorer.BadInputError, match=r"explorer.load\('a.xlsx', sheet='May'\)"):
        explorer.load("a.xlsx")
    table = explorer.load("a.xlsx", sheet=1, input=[2, "first part"], target="label")
    assert table.get("task.input") == ["second", "first part"]
    assert table.change({"task.sheet": "June"}).get("task.contents").count("\n") == 30
    text = explorer.load("a.xlsx", sheet="May", input="second", text=True)
    assert text.change({"task.column": 1}).get("task.contents").startswith(REVIEWS[0][0])


def test_a_recorded_text_writes_without_its_file_as_the_api_does(command, forbid_workers):
    Path("items.txt").write_text(LINES)
    status, out, _ = command("train items.txt --steps 20 --workers 1 --out items.attx")
    assert (status, "counting tokens alone" in out, "Per character" in out) == (0, True, True)
    Path("items.txt").unlink()
    forbid_workers()
    options = "--prompt ab --samples 6 --temperature 0.8 --top-k 3 --seed 4"
    status, out, _ = command(f"write items.attx --model lstm {options} --json")
    run = explorer.train("items.attx").run("LSTM")
    assert (
        json.loads(out)["samples"] == run.write("ab", 6, 0.8, 3, 4) != run.write("ab", 6, 0.8, 3, 5)
    )
    assert command(f"write items.attx --model lstm {options}").out.split() == run.write(
        "ab", 6, 0.8, 3, 4
    )
    assert 'no token for "z"' in command("write items.attx --prompt z").err
    with pytest.raises(explorer.BadInputError, match="samples must be at least 1"):
        run.write(samples=0)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("write race.toml", "only a model trained on a text can write"),
        ("write names --temperature -1", "temperature must be at least 0"),
        ("write names --temperature nan", "finite"),
        ("write names --samples 5000", "at most 1,000"),
        ("write names --model Transfomer", 'Did you mean "Transformer"'),
        ("train absent.txt", "absent.txt: there is no such file"),
        ("absent.csv", "absent.csv: there is no such file"),
    ],
)
def test_bad_input_is_refused_before_any_training(command, line, words, monkeypatch):
    monkeypatch.setattr("explorer.commands.write.reach", None)
    status, _, err = command(line)
    assert (status, words in err) == (2, True), err
