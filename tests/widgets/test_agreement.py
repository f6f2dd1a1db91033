"""The window, the commands, the exports and Python give the figures of each run trained alone."""

import csv
import io
import json
import random
import re
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
import torch

import explorer
from explorer.analysis.measures import format_value
from explorer.engine.store import Store
from explorer.files.experiments import to_toml
from explorer.spec.experiment import read_experiment
from explorer.spec.run import entrants
from explorer.training.run import train_run
from tests.widgets.driver import SMALL
from widgets import command_line

TASKS = [
    {"kind": "reverse", "length": 4, "symbols": 3},
    {"kind": "lookup", "pairs": 2},
    {"kind": "rule", "rule": "x[x[i]]", "length": 4, "symbols": 6},  # not every position is scored
    {"kind": "shift", "length": 5, "min_length": 3},
]
BODIES = [
    {"layers": [{"kind": "attention"}], "position": "learned"},
    {"layers": [{"kind": "conv"}], "dropout": 0.1},
    {"layers": [{"kind": "gru"}], "decoder": [{"kind": "cross_attention"}]},
]
STEPS = [0, 3, 10, 13, 20, 22, 30]  # some are stops, and some lie between


def random_experiment(seed):
    """Few bodies for many models, so that runs are shared, and end at different steps."""
    chance = random.Random(seed)

    def overrides():
        options = {"steps": STEPS, "seeds": [1, 2], "seed": [0, 1], "learning_rate": [0.03]}
        shares = {"steps": 0.7, "seeds": 0.2, "seed": 0.15, "learning_rate": 0.15}
        return {k: chance.choice(v) for k, v in options.items() if chance.random() < shares[k]}

    bodies = chance.sample(BODIES, 2)
    return read_experiment(
        {
            "task": chance.choice(TASKS),
            "training": {"steps": chance.choice(STEPS[2:]), "seeds": chance.choice([1, 2])},
            "models": [
                {"name": name, "width": 8, "training": overrides()} | bodies[name == "D"]
                for name in "ABCD"[: chance.randint(2, 4)]
            ],
            "variants": [
                {"name": name, "training": overrides()} for name in "VW"[: chance.randint(0, 2)]
            ],
        }
    )


@pytest.fixture
def command(workers, monkeypatch, capsys):
    """Runs a command on the shared workers, which first forget all that they have trained."""

    @contextmanager
    def afresh(count=None, *, snapshots=True):
        workers.want([])
        workers.ask([])
        workers.store, workers.snapshots = Store(), snapshots
        try:
            yield workers
        finally:
            workers.snapshots = True

    for module in ("explorer.engine.race", "widgets.export.command"):
        monkeypatch.setattr(f"{module}.Engine", afresh)
    return lambda line: (command_line._run(line.split()), *capsys.readouterr())


def table_of(text):
    rows = csv.DictReader(io.StringIO(text))
    return {
        (row["variant"], row["model"], int(row["seed"]), int(row["step"]), row["measure"]): float(
            row["value"]
        )
        for row in rows
        if row["measure"] != "seconds"
    }


def trained_alone(experiment, until=None):
    return {
        (entrant.variant or "Main", entrant.model.name, spec.seed, step, name): value
        for entrant in entrants(experiment)
        for spec in entrant.runs
        for step, found in train_run(spec, entrant.step_when_race_is_at(until)).measurements.items()
        for name, value in found.items()
        if name != "seconds"
    }


@pytest.mark.parametrize("seed", range(8))
def test_all_ways_of_training_agree_and_every_race_ends(launch, command, tmp_path, seed):
    experiment = random_experiment(seed)
    expected = trained_alone(experiment)
    finals = {
        (name := (each.variant or "Main", each.model.name)): [
            expected[*name, spec.seed, each.steps, "accuracy"] for spec in each.runs
        ]
        for each in entrants(experiment)
    }
    shown = {name: format_value(sum(x) / len(x), share=True) for name, x in finals.items()}
    last = max(each.steps for each in entrants(experiment))

    app = launch(to_toml(experiment), pace="watch" if seed == 0 else "full")
    app.settle()
    assert app.frame.step == last
    for runs in app.frame.all_models:
        assert runs.values("accuracy") == finals[runs.entrant.variant or "Main", runs.model.name]
    app.dialog_answers += [tmp_path / "window.csv", tmp_path / "window.attx"]
    app.menu("File", "Export", "Measurements")
    app.menu("File", "Export", "Recording")
    assert table_of((tmp_path / "window.csv").read_text()) == expected
    app.window.close()

    runs = json.loads(command("train experiment.toml --json")[1])["runs"]
    assert [run["accuracy"] for run in runs] == [x for each in finals.values() for x in each]
    for source, until in (("experiment.toml", None), ("window.attx", last // 2)):
        option = "" if until is None else f"--step {until}"
        assert command(f"export {source} --to out.csv {option}")[0] == 0
        wanted = expected if until is None else trained_alone(experiment, until)
        assert table_of((tmp_path / "out.csv").read_text()) == wanted

    results = explorer.train(tmp_path / "experiment.toml")
    assert table_of(results.csv()) == expected
    for run in results.runs:
        assert results.run(run.model, run.seed, run.variant or "Main") is run
        steps, values = run.curve()
        name = run.variant or "Main", run.model, run.seed
        assert list(values) == [expected[*name, step, "accuracy"] for step in steps]
        tokens, at, targets = map(torch.from_numpy, run.held_out())
        right = run.module()(tokens, at).argmax(dim=-1) == targets
        assert right[targets >= 0].double().mean().item() == pytest.approx(run.accuracy)
        assert f"\nSTEPS = {run.steps}\n" in run.script()

    assert command("export experiment.toml --to out.svg")[0] == 0
    texts = [each.text for each in ElementTree.parse(tmp_path / "out.svg").iter() if each.text]
    assert any(text.startswith(f"step {last} of {last}") for text in texts)
    drawn = [text for text in texts if text.strip()]  # a card's score comes just before its name
    assert [drawn[drawn.index(m.name) - 1] for m in experiment.models] == [
        shown["Main", model.name] for model in experiment.models
    ]
    if seed % 4 == 1:  # PNG, PDF and GIF are the same drawing; the handout has a table of its own
        assert command("export experiment.toml --to out.html")[0] == 0
        rows = re.findall(
            r"<td>([A-D])</td><td>[\d,]+</td><td>(\d+)</td><td>(.*?)</td>",
            (tmp_path / "out.html").read_text("utf-8"),
        )
        assert rows == [
            (each.model.name, str(each.steps), shown[each.variant or "Main", each.model.name])
            for each in entrants(experiment)
        ]


def test_the_random_experiments_do_share_runs_that_end_apart():
    sharing = 0
    for seed in range(8):
        ends = {(x.runs[0].key, x.steps) for x in entrants(random_experiment(seed))}
        sharing += len(ends) > len({key for key, _ in ends})
    assert sharing >= 5


@pytest.mark.parametrize("suffix", ["png", "gif", "html"])
def test_an_export_that_has_not_reached_its_step_fails(
    launch, command, monkeypatch, tmp_path, suffix
):
    launch().window.close()
    monkeypatch.setattr("explorer.session.playback.Playback.goals", lambda *_, **__: [])
    status, _, said = command(f"export experiment.toml --to out.{suffix}")
    assert (status, "has not reached step" in said) == (2, True)
    assert not (tmp_path / f"out.{suffix}").exists()


def test_the_window_exports_no_figure_while_a_model_catches_up(launch, monkeypatch, tmp_path):
    app = launch()
    app.settle()
    monkeypatch.setattr(app.session.engine, "want", lambda goals: None)
    app.open_model(0)
    app.set("models", 0, "width", 12)
    app.dialog_answers.append(tmp_path / "view.svg")
    app.menu("File", "Export", "This view as")
    assert "Dense is at step 0, and has not reached step 40" in app.text()
    assert not (tmp_path / "view.svg").exists()


def test_a_model_that_ends_early_says_at_which_step_its_score_is(launch):
    app = launch(SMALL + "training = { steps = 13 }")
    app.settle()
    assert ["ended at step 13" in card.heading.accessibleName() for card in app.view.cards] == [
        False,
        True,
    ]


def test_a_log_axis_at_step_0_does_not_deny_the_measure(launch):
    app = launch()
    app.click("log x")
    app.key("Ctrl+R")
    app.settle()
    assert all("log axis" in chart.plot.note for chart in app.view.charts)


def test_a_sweep_is_shown_only_with_its_own_experiment(launch):
    app = launch(SMALL.replace("steps = 40", "steps = 5"))
    app.show("sweep")
    app.click("Run")
    app.wait(lambda: app.view.sweep.finished and app.view.map.pictures)
    app.set("training", "steps", 10)
    assert "from before your latest edits" in app.text()
    app.key("Ctrl+Z")
    app.session.edit(lambda draft: draft.but(title="Written since"))
    app.shown()
    assert "from before" not in app.text()
    app.view.map.clicked.emit(0, 0, 0)
    assert app.session.experiment.title == "Written since"
    assert app.session.experiment.task.pairs != 3
    app.key("Ctrl+N")
    app.show("sweep")
    assert (app.view.sweep, list(app.view.map.pictures)) == (None, [])
    assert app.view.fields[0].path == "task.length"
