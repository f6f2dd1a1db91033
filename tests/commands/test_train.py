import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch

from explorer.commands.check_sources import classify_inputs
from explorer.files.sources import open_source
from explorer.spec.run import entrants
from explorer.training.run import train_run
from tests.strategies import WORDS
from tests.systems import link
from widgets import command_line

MIXED = """
task = { kind = "copy", length = 3 }
training = { steps = 6, seeds = 1 }
tests = [{ name = "Longer", task = { length = 5 } }]
variants = [{ name = "Slow", training = { learning_rate = 1e-4 } }]
models = [
  { name = "[red]Dense", layers = [{ kind = "dense" }] },
  { name = "Pair", layers = [{ kind = "gru" }], decoder = [{ kind = "gru" }] },
  { name = "Wild", layers = [{ kind = "mlp" }], training = { learning_rate = 1e20 } },
]
"""


def test_a_recording_trains_on_to_the_numbers_of_an_uninterrupted_run(command, forbid_workers):
    assert command("train race.toml --steps 7 --workers 1 --out part.attx").status == 0
    status, out, _ = command("train part.attx --steps 20 --workers 2 --json --out all.attx")
    runs = json.loads(out)["runs"]
    specs = [spec for e in entrants(open_source("race.toml").experiment) for spec in e.runs]
    assert status == 0
    assert list(runs[0])[:8] == [
        *("model", "variant", "seed", "status", "steps", "parameters", "loss", "accuracy")
    ]
    for run, spec in zip(runs, specs, strict=True):
        history = train_run(spec, 20)
        assert (run["model"], run["seed"], run["steps"]) == (spec.model.name, spec.seed, 20)
        assert (run["status"], run["parameters"]) == ("finished", len(history.snapshots[20]))
        assert run["loss"] == history.measurements[20]["loss"]
        assert run["accuracy"] == history.measurements[20]["accuracy"]
        assert run["tests"]["Longer"]["accuracy"] == history.measurements[20].get("test:Longer")

    forbid_workers()
    assert command("export all.attx --to all.CSV --model dense --seed 1").status == 0
    rows = list(csv.DictReader(Path("all.CSV").read_text().splitlines()))
    assert {(row["model"], row["seed"]) for row in rows} == {("Dense", "1")}
    last = {row["measure"]: float(row["value"]) for row in rows if row["step"] == "20"}
    assert last["loss"] == runs[1]["loss"]
    assert "seed 9 was not recorded" in command("export all.attx --to a.csv --seed 9").err


def test_a_task_with_working_reports_its_final_answer(command):
    status, table, _ = command("train working --steps 5 --seeds 1 --workers 1 --out working.attx")
    assert status == 0
    assert "Final answer" in table
    runs = json.loads(command("train working.attx --json").out)["runs"]
    specs = [each.runs[0] for each in entrants(open_source("working.attx").experiment)]
    finals = [train_run(spec, 5).measurements[5]["final"] for spec in specs]
    assert [run["final"] for run in runs] == finals


def test_divergence_and_what_cannot_run_are_explained(command, forbid_workers):
    Path("mixed.toml").write_text(MIXED)
    status, table, _ = command("train mixed.toml --workers 1 --out mixed.attx")
    assert status == 1
    for text in ("Variant", "Forced", "Generated", "Test: Longer", "Wild (Slow), seed 0, diverged"):
        assert text in table
    assert '[red]Dense cannot run on "Longer": the layer Dense' in table

    forbid_workers()
    status, out, _ = command("train mixed.attx --json")
    dense, pair, wild, slow = json.loads(out, parse_constant=pytest.fail)["runs"][:4]
    assert (status, dense["variant"], slow["variant"]) == (1, None, "Slow")
    assert (wild["status"], wild["loss"], wild["accuracy"]) == ("diverged", None, None)
    assert "learning rate" in wild["reason"]
    assert dense["tests"]["Longer"]["accuracy"] is dense["forced"] is dense["final"] is None
    assert "6 positions only" in dense["tests"]["Longer"]["cannot_run"]
    assert 0 <= pair["forced"] <= 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian race.toml", 'Did you mean "train"?'),
        ("why-atention", 'Did you mean "why-attention"?'),
        ("train why-atention", 'Did you mean "why-attention"?'),
        ("train absent.toml", "absent.toml: there is no such file"),
        ("train race.toml --seeds 0", "seeds must be at least 1"),
        ("train race.toml --steps many", "--steps"),
        ("train race.toml --out absent/a.attx", "there is no folder absent"),
        ("train race.toml --out race.toml", "must end in .attx"),
        ("train race.toml --out folder.attx", "it is a folder"),
        ("train large.toml --seeds 32", "Use fewer seeds"),
        ("export race.toml --to a.py --model Dens", 'Did you mean "Dense"?'),
        ("export race.toml --to a.py --step 13", "Use one from 0 to 12"),
        ("export race.toml --to a.csv --seed -1", "seed must be at least 0"),
        ("export race.toml --to absent/a.csv", "there is no folder absent"),
        ("sweep race.toml", "one or two settings"),
        ("sweep race.toml --vary task.lenght=2", 'Did you mean "length"?'),
        ("sweep race.toml --vary task.length=0,1", "no cell can run"),
        ("sweep atlas --vary task.kind=srot", 'Did you mean "sort"?'),
    ],
)
def test_bad_input_is_refused_before_any_training(command, forbid_workers, line, message):
    forbid_workers()
    Path("folder.attx").mkdir()
    Path("large.toml").write_text(
        'task.kind = "sort"\n'
        'models = [{ width = 256, layers = [{ kind = "dense", hidden = 4096 }] }]'
    )
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("line", ["train race.toml", "sweep race.toml --vary task.length=3"])
def test_an_absent_device_is_bad_input(command, line):
    device = "mps" if torch.cuda.is_available() else "cuda"
    status, out, err = command(f"{line} --workers 1 --device {device}")
    assert (status, out) == (2, "")
    assert f'"{device}" is not available' in err


def test_a_script_is_exported_without_training(command, forbid_workers):
    forbid_workers()
    assert command("export race.toml --to model.py --seed 7 --step 5").status == 0
    text = Path("model.py").read_text(encoding="utf-8")
    assert "NAME = '<b>=1+1\"'\nSEED = 7\nSTEPS = 5\n" in text


def test_the_list_has_lessons_tasks_and_layers(command):
    status, out, _ = command("LIST")
    assert status == 0
    assert all(word in out for word in ("why-attention", "induction", "lstm"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups to signal")
def test_ctrl_c_leaves_no_worker_and_no_traceback():
    line = [
        sys.executable,
        str(Path(command_line.__file__).parents[1] / "main.py"),
        "train",
        "why-attention",
        "--steps=99999",
        "--workers=2",
    ]
    with psutil.Popen(
        line,
        stderr=subprocess.PIPE,
        env=os.environ | {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stderr.read(1)  # the progress bar, drawn once the workers have started
            workers = process.children()
            os.killpg(process.pid, signal.SIGINT)
            _, err = process.communicate(timeout=60)
        finally:
            if process.poll() is None:
                process.kill()
    assert (process.returncode, len(workers)) == (130, 2), err
    assert b"Traceback" not in err
    assert not any(worker.is_running() for worker in workers)


def test_no_export_lands_on_the_experiments_table(command, tmp_path, forbid_workers):
    (tmp_path / "words.csv").write_text(WORDS)
    text = 'task = { kind = "table", file = "words.csv" }\nmodels = [{ layers = [] }]'
    (tmp_path / "words.toml").write_text(text)
    link(tmp_path / "link.png", "words.csv")
    link(tmp_path / "link.attx", "words.csv")
    forbid_workers()
    for line in (
        "export words.toml --to words.csv",
        "export words.toml --to link.png",
        "train words.toml --out link.attx",
    ):
        status, _, err = command(line)
        assert (status, "is read from this file" in err) == (2, True)
    assert (tmp_path / "words.csv").read_text() == WORDS


def test_a_csv_has_the_mark_that_excel_needs_only_if_it_needs_it(command, tmp_path):
    race = (tmp_path / "race.toml").read_text().replace("steps = 12, seeds = 2", "steps = 0")
    (tmp_path / "race.toml").write_text(race.replace("Dense", "Dot÷√d"), encoding="utf-8")
    assert command("train race.toml --out race.attx --workers 1").status == 0
    assert command("export race.attx --to all.csv").status == 0
    assert (tmp_path / "all.csv").read_bytes().startswith(b"\xef\xbb\xbfvariant,")
    assert "Dot÷√d" in (tmp_path / "all.csv").read_text(encoding="utf-8-sig")
    assert command('export race.attx --to one.csv --model <b>=1+1"').status == 0
    assert (tmp_path / "one.csv").read_bytes().startswith(b"variant,")


def test_check_spells_out_a_pattern_that_the_shell_has_left(command, tmp_path):
    (folder := tmp_path / "week [3]").mkdir()
    for name in ("ann.toml", "bob.toml", "notes.txt"):
        (folder / name).write_text("not TOML")
    found = classify_inputs([str(folder / "*.toml")], [], tmp_path / "marks.csv")
    assert [Path(each.name).name for each in found.hand_ins] == ["ann.toml", "bob.toml"]
    assert "*.attx: no file has such a name" in command("check *.attx").err
