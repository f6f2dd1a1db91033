"""`explorer.sweep`, as a student uses it."""

import json
import signal
from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.api import sweeps
from widgets import command_line

RACE = {
    "task": {"kind": "reverse", "length": 4, "symbols": 4},
    "training": {"steps": 6, "seeds": 3, "batch": 8},
    "tests": [{"name": "Longer", "task": {"length": 6}}],
    "models": [{"name": "<A&B>", "width": 8, "layers": [{"kind": "attention"}]}],
}
HEADS = "models.<A&B>.layers.0.heads"


@pytest.fixture(scope="module", autouse=True)
def _home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="module")
def swept():
    return explorer.sweep(RACE, {HEADS: np.arange(1, 4)}, workers=1)


def words_in(figure):
    return " ".join(ElementTree.fromstring(figure.svg()).itertext())


def test_it_shares_its_cache_and_its_numbers_with_the_command(swept, tmp_path, capsys):
    explorer.load(RACE).save(path := tmp_path / "race.toml")
    command_line._run(["sweep", str(path), "--vary", f"{HEADS}=1,2,3", "--json"])
    out, err = capsys.readouterr()
    assert "from the cache: 6." in err
    runs, table = json.loads(out)["runs"], swept.table()
    assert table[HEADS] == [run["settings"][HEADS] for run in runs] == [1] * 3 + [2] * 3 + [3] * 3
    for name in runs[0].keys() - {"settings", "tests", "variant"}:
        assert table[name] == [run[name] for run in runs]


def test_a_cell_trains_to_the_same_runs_with_every_measure(swept):
    runs = explorer.train(swept.cell({HEADS: np.int64(2)}), workers=1).runs
    frame = pd.DataFrame(swept.table())
    assert {"gradient", "entropy", "train_loss", "test:Longer"} < set(runs[0].measures)
    for name in set(runs[0].measures) - {"seconds"}:
        assert frame[frame[HEADS] == 2][name].tolist() == [x.curve(name)[1][-1] for x in runs]


def test_the_summary_is_what_pandas_makes_of_the_table(swept):
    summary = pd.DataFrame(swept.summary("entropy").table()).set_index(HEADS)
    groups = pd.DataFrame(swept.table()).groupby(HEADS)
    for name in ("accuracy", "loss", "entropy"):
        for statistic in ("mean", "std"):
            expected = groups[name].agg(statistic).tolist()
            assert summary[f"{name}_{statistic}"].tolist() == pytest.approx(expected, nan_ok=True)


def test_a_value_that_does_not_fit_is_told_wherever_one_looks(swept, capsys):
    explorer.sweep(RACE, {HEADS: range(1, 4)})
    reason = swept.table()["reason"][-1]
    assert swept.table()["status"] == ["finished"] * 6 + ["refused"] * 3
    for text in (capsys.readouterr().err, repr(swept)):
        assert f"{HEADS}=3: {reason}" in text
    assert "refused" in words_in(swept.figure())
    assert "refused" in swept.summary().markdown()


def test_every_measure_is_drawn_and_saved(swept, tmp_path):
    for name in swept.measures:
        assert "<A&B>" in words_in(swept.figure(name))
    assert "Held-out loss at step 6" in words_in(swept.figure("loss", only="chart"))
    swept.save(tmp_path / "a.svg")
    swept.save(tmp_path / "a.tex")
    assert (tmp_path / "a.svg").read_text("utf-8") == swept._repr_svg_()
    assert swept.summary().latex() in (tmp_path / "a.tex").read_text("utf-8")


def test_an_interrupt_keeps_the_finished_runs_and_the_same_call_goes_on(monkeypatch, tmp_path):
    @contextmanager
    def interrupting(*_):
        def update(done, total):
            if done:
                signal.raise_signal(signal.SIGINT)

        yield update

    settings = {"task.length": (2, 3), "training.batch": [2, 4]}
    with monkeypatch.context() as patch:
        patch.setattr(sweeps, "progress_bar", interrupting)
        with pytest.raises(KeyboardInterrupt, match="Interrupted after") as interrupt:
            explorer.sweep(RACE, settings, workers=1)
    part = interrupt.value.results
    assert part.interrupted
    assert "Interrupted after" in words_in(part.figure())
    assert "not finished" in part.summary().markdown()
    assert set(part.table()["status"]) == {"finished", "interrupted"}
    whole = explorer.sweep(RACE, settings, workers=1)
    assert whole._grid.cached == part.table()["status"].count("finished")
    assert set(whole.table()["status"]) == {"finished"}
    for each in (part, whole):
        each.save(tmp_path / "table.md")
    with pytest.raises(explorer.BadInputError, match="left as it is: these runs were interrupted"):
        part.save(tmp_path / "table.md")


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        (None, {}, "one or two settings, such as"),
        (["task.length"], {}, "takes a dict"),
        ({3: [4]}, {}, "a path is a string"),
        ({"": [4]}, {}, "not a single setting"),
        ({"task.lenght": [4]}, {}, 'Did you mean "length"'),
        ({"task.length": 4}, {}, r"such as \[4\]"),
        ({"task.kind": "sort"}, {}, r"such as \['sort'\]"),
        ({"task.length": []}, {}, "from 1 to 256"),
        ({"task.length": range(10**12)}, {}, "from 1 to 256"),
        ({"task.length": np.ones((2, 2))}, {}, "not a whole number"),
        ({"task.length": [0, 1]}, {}, "no cell can run"),
        ({"task.length": [4]}, {"seeds": "many"}, "seeds"),
        ({"task.length": [4]}, {"workers": 0}, "workers"),
        ({"task.length": [4]}, {"scheduler": 8786}, "distributed.Client"),
    ],
)
def test_a_wrong_argument_says_what_would_work(settings, options, message):
    with pytest.raises(explorer.BadInputError, match=message):
        explorer.sweep(RACE, settings, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.figure("los"), 'Did you mean "loss"'),
        (lambda x: x.figure("reward"), "Use one of: accuracy"),
        (lambda x: x.figure(only=True), '"chart" or "map"'),
        (lambda x: x.summary(["loss"]), "one of these names: accuracy"),
        (lambda x: x.save("a.gif"), r"\.svg, \.pdf, \.png, \.md"),
        (lambda x: x.cell(2), "a value for each swept path"),
        (lambda x: x.cell({"task.length": 4}), "a value for each swept path"),
        (lambda x: x.cell({HEADS: 8}), "swept over 1, 2, 3"),
        (lambda x: x.cell({HEADS: 3}), "was refused"),
    ],
)
def test_a_wrong_question_says_what_would_work(swept, call, message):
    with pytest.raises(explorer.BadInputError, match=message):
        call(swept)
