"""`train` and `write` on a user's own files."""

import json
from pathlib import Path

import pytest

import explorer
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
