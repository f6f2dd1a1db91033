"""No command destroys a file unasked, and Ctrl+C costs no training."""

import csv
import io
import json
import re
import shutil
import signal
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from PIL import Image

import explorer
from explorer.engine.engine import Engine
from explorer.engine.store import Store
from explorer.files.recording import load_recording, save_recording
from explorer.files.seal import has_valid_checksum, with_checksum
from explorer.files.sources import open_source
from explorer.files.starters import create_starter_plugin
from explorer.spec.lesson import Lesson
from explorer.training.run import train_run
from tests.strategies import WORDS


@pytest.fixture(scope="module")
def engine():
    with Engine(1) as shared:
        yield shared


@pytest.fixture(autouse=True)
def _one_worker_for_all(engine, monkeypatch):
    """Loading torch takes longer than any of these races."""

    def as_new(*_, **__):
        engine.want([])
        engine.store = Store()
        return nullcontext(engine)

    monkeypatch.setattr("explorer.engine.race.Engine", as_new)


@pytest.fixture
def refused(command, monkeypatch):
    """Runs a command that must stop before it trains, and change no file. Returns its message."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def run(line):
        before = files()
        with monkeypatch.context() as patch:
            patch.setattr("explorer.engine.race.Engine", None)
            status, out, err = command(line)
        assert (status, out, files()) == (2, "", before)
        return err

    return run


@pytest.fixture
def ctrl_c(monkeypatch):
    """Presses it in the next race, once so many steps have been trained in all."""

    def press(module, after):
        @contextmanager
        def progress_bar(label):
            yield lambda done, total: done >= after and signal.raise_signal(signal.SIGINT)

        monkeypatch.setattr(f"explorer.commands.{module}.progress_bar", progress_bar)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield press
    signal.signal(signal.SIGINT, before)


def test_not_even_force_replaces_a_plugin(refused):
    _, in_folder = create_starter_plugin("layer")
    Path("named.py").write_text(in_folder.read_text().replace("my_layer", "named"))
    for plugin in ("named.py", in_folder):
        line = f"export race.toml --plugin named.py --to {plugin} --force"
        assert "is read from this file" in refused(line)


@pytest.mark.parametrize("suffix", ["csv", "py", "svg", "pdf", "png", "gif", "html", "attx"])
def test_a_file_of_the_users_own_is_not_replaced(refused, suffix):
    Path(f"mine.{suffix}").write_text("my,data\n")
    verb = "train race.toml --out" if suffix == "attx" else "export race.toml --to"
    assert "--force" in refused(f"{verb} mine.{suffix}")


@pytest.mark.parametrize(
    ("name", "old", "new"), [("a.py", b"STEPS = 12", b"STEPS = 13"), ("a.csv", b",2.", b",3.")]
)
def test_an_export_is_repeated_wherever_it_lies_until_it_is_edited(
    command, refused, name, old, new
):
    Path("race.toml").write_text(Path("race.toml").read_text().replace("symbols = 4", "symbols=9"))
    Path(name).touch()
    assert command(f"export race.toml --to {name}").status == 0
    moved = Path(shutil.move(name, f"moved-{name}"))
    assert command(f"export race.toml --to {moved}").status == 0
    written = moved.read_bytes()
    for edited in (written.replace(old, new, 1), written + b"# mine\n"):
        moved.write_bytes(edited)
        assert "edited since" in refused(f"export race.toml --to {moved}")
    assert command(f"export race.toml --to {moved} --force").status == 0
    assert b"# mine" not in moved.read_bytes()


@pytest.mark.parametrize("kind", ["png", "gif"])
def test_a_sealed_picture_is_the_same_picture(kind):
    picture = Image.radial_gradient("L")
    picture.save(stream := io.BytesIO(), kind)
    data = with_checksum(stream.getvalue(), f".{kind}")
    Image.open(io.BytesIO(data)).verify()
    assert Image.open(io.BytesIO(data)).convert("L").tobytes() == picture.tobytes()
    assert (
        has_valid_checksum(data, f".{kind}"),
        has_valid_checksum(stream.getvalue(), f".{kind}"),
    ) == (True, False)


def test_a_table_keeps_its_runs_and_its_checksum_changes_no_number(command, refused):
    command("train race.toml --out race.attx")
    assert command("export race.attx --to all.csv --step 5").status == 0
    assert command("export race.attx --to all.csv").status == 0
    for fewer in ("--seed 1", "--model Dense"):
        assert "would lack" in refused(f"export race.attx --to all.csv {fewer}")
    command("train race.toml --steps 5 --out short.attx")
    assert "would lack" in refused("export short.attx --to all.csv")
    rows = csv.DictReader(Path("all.csv").read_text().splitlines())
    last = {row["measure"]: float(row["value"]) for row in rows}
    assert last == load_recording(Path("race.attx")).histories[-1].measurements[12]


def test_a_recording_grows_but_does_not_shrink(command, refused):
    for source in ("race.toml", "race.toml", "race.attx --steps 15 --seeds 3"):
        assert command(f"train {source} --out race.attx").status == 0
    for fewer in ("--seeds 1 --steps 30", "--steps 5", "--seed 1"):
        assert "would lack" in refused(f"train race.attx {fewer} --out race.attx")
    assert "6 runs" in refused("train race.toml --out race.attx")
    assert command("train race.toml --out race.attx --force").status == 0
    assert len(load_recording(Path("race.attx")).histories) == 4
    assert command("train race.attx --seeds 1 --out race.attx --force").status == 0
    assert len(load_recording(Path("race.attx")).histories) == 2


def test_nor_does_python_shrink_the_recording_that_it_has_read(command):
    command("train race.toml --out race.attx")
    fewer = explorer.train("race.attx", seeds=1)
    with pytest.raises(explorer.BadInputError, match="force=True"):
        fewer.save("race.attx")
    assert len(load_recording(Path("race.attx")).histories) == 4
    fewer.save("race.attx", force=True)


def test_what_could_not_be_saved_is_not_trained(refused, monkeypatch):
    monkeypatch.setattr("explorer.files.recording.LARGEST_BYTES", 10_000)
    assert "larger than the limit" in refused("train race.toml --out race.attx")


def test_a_leaking_split_is_named_under_its_scores_and_retraining_mends_it(command, refused):
    shutil.copy(Path(__file__).parents[1] / "recordings" / "format-1-table.attx", "old.attx")
    after_the_table = command("train old.attx").out.partition("Scored on")[2]
    assert "Warning: Training has" in after_the_table
    assert "--retrain" in after_the_table
    assert "would lack" in refused("train old.attx --retrain --out old.attx")
    runs = json.loads(command("train old.attx --retrain --json").out)["runs"]
    assert [run["flaw"] for run in runs] == [None] * 4
    assert f"±{100 * runs[0]['uncertainty']:.0f}" in command("train old.attx --retrain").out


def test_training_on_a_table_is_repeated_over_its_own_recording(command):
    Path("words.csv").write_text(WORDS)
    for _ in range(2):
        line = "train words.csv --input input --target target --steps 1 --seeds 1 --out words.attx"
        assert command(line).status == 0


def test_a_recording_keeps_the_words_that_were_written_in_it(refused):
    written = open_source("race.toml").experiment.but(lesson=Lesson(notes="Mine"))
    save_recording(Path("race.attx"), written, [])
    assert "holds a lesson" in refused("train race.toml --out race.attx")


def test_ctrl_c_saves_a_recording_that_trains_on_to_the_same_numbers(command, ctrl_c):
    line = "train race.toml --seeds 1 --steps 99999 --out race.attx"
    ctrl_c("train", after=0)
    assert (command(line).status, Path("race.attx").exists()) == (130, False)
    ctrl_c("train", after=400)
    status, _, err = command(line)
    assert (status, "as far as it had got" in err) == (130, True)
    reached = [max(each.measurements) for each in load_recording(Path("race.attx")).histories]
    assert sum(reached) > 300

    ctrl_c("train", after=20)  # from the start again, and stopped sooner
    assert command(line).status == 130
    histories = load_recording(Path("race.attx")).histories
    assert all(max(x.measurements) >= step for x, step in zip(histories, reached, strict=True))

    ctrl_c("train", after=10**9)
    last = max(max(each.measurements) for each in histories) + 7
    runs = json.loads(command(f"train race.attx --steps {last} --json --out race.attx").out)["runs"]
    losses = [train_run(each.spec, last).measurements[last]["loss"] for each in histories]
    assert [run["loss"] for run in runs] == losses


def test_ctrl_c_saves_the_measurements_so_far_but_not_over_earlier_ones(command, ctrl_c):
    Path("race.toml").write_text(Path("race.toml").read_text().replace("= 12", "= 99999"))
    ctrl_c("export", after=60)
    assert command("export race.toml --to part.csv").status == 130
    assert ',5,"loss",' in (first := Path("part.csv").read_text())
    assert command("export race.toml --to part.csv").status == 130
    assert Path("part.csv").read_text() == first


def test_a_summary_replaces_only_an_unedited_summary(command, refused):
    assert command("train race.toml --out race.attx").status == 0
    summary = explorer.train("race.attx").summary()
    assert command("export race.attx --to all.csv").status == 0
    for name, option in (("t.md", ""), ("t.tex", ""), ("t.csv", "--summary")):
        line = f"export race.attx --to {name} {option}"
        summary.save(name)
        from_python = Path(name).read_bytes()
        assert "sums up 4 runs in 2 rows" in command(f"{line} --model Dense").err
        assert command(f"{line} --step 5 --model Dense --force").status == 0
        assert command(f"{line} --step 5 --model Dense").status == 0
        assert re.search(r"at step 5:|Dense,[\d,]+,5,", Path(name).read_text(encoding="utf-8"))
        assert command(line).status == 0
        assert Path(name).read_bytes() == from_python
        Path(name).write_bytes(from_python.replace(b"Dense", b"Mine"))
        assert "edited since" in refused(line)
        assert command(f"{line} --force").status == 0
    assert "it holds a summary" in refused("export race.attx --to t.csv")
    assert "it holds measurements" in refused("export race.attx --to all.csv --summary")
    assert ".md .tex .csv" in refused("export race.attx --to t.svg --summary")
    assert "only one of" in refused("export race.attx --to t.md --summary --scenes")
