import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

import explorer
from explorer.analysis.history import Ending, History
from explorer.engine.race import RacedRun, as_far_as_all_got
from explorer.spec.run import entrants

RACE = {
    "task": {"kind": "reverse", "length": 4, "symbols": 4},
    "training": {"steps": 5000, "seeds": 2},
    "models": [
        {"name": "Attention", "position": "learned", "layers": [{"kind": "attention"}]},
        {"name": "Dense", "layers": [{"kind": "dense"}]},
    ],
}


def interrupted(experiment, after, monkeypatch):
    """Ctrl+C in a script, once so many steps have been taken in all."""

    @contextmanager
    def bar(label, shown):
        yield lambda done, total: done >= after and signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr("explorer.api.training.progress_bar", bar)
        with pytest.raises(KeyboardInterrupt, match="interrupted at step") as caught:
            explorer.train(experiment, workers=1)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    return caught.value.results


def test_interrupted_runs_stand_at_one_step_and_go_on_to_the_same_numbers(tmp_path, monkeypatch):
    partial = interrupted(RACE, 40, monkeypatch)
    [step] = {run.steps for run in partial.runs}
    assert partial.interrupted
    assert set(partial.table()["status"]) == {"interrupted"}
    for said in (partial.figure().svg(), partial.summary().markdown(), partial.runs[0]):
        assert "interrupted" in str(said)
    assert max(int(line.split(",")[3]) for line in partial.csv().splitlines()[1:]) == step

    fresh = explorer.train(RACE, steps=step + 10)
    for kept, whole in zip(partial.runs, fresh.runs, strict=True):
        assert kept.loss == dict(zip(*whole.curve("loss"), strict=True))[step]
        assert kept.curve()[0][-1] == step
    np.testing.assert_array_equal(
        partial.runs[0].logits("0 1 2 3"), fresh.runs[0].at(step).logits("0 1 2 3")
    )
    partial.save(tmp_path / "partial.attx")
    for start in (partial, tmp_path / "partial.attx"):
        resumed = explorer.train(start, steps=step + 10)
        assert not resumed.interrupted
        assert [run.loss for run in resumed.runs] == [run.loss for run in fresh.runs]


def test_an_interrupt_before_the_first_step_costs_no_recording(tmp_path, monkeypatch):
    explorer.train(RACE, steps=5, seeds=1).save(path := tmp_path / "done.attx")
    before = path.read_bytes()
    nothing = interrupted(RACE, 0, monkeypatch)
    assert {(run.status, run.steps, run.loss) for run in nothing.runs} == {("interrupted", 0, None)}
    for said in (nothing.figure().svg(), nothing.runs[0].figure().svg()):
        assert "had not begun" in said
    nothing.summary().save(table := tmp_path / "table.md")
    assert "interrupted" in table.read_text("utf-8")
    with pytest.raises(explorer.BadInputError, match="these runs were interrupted"):
        nothing.summary().save(table)
    with pytest.raises(explorer.BadInputError, match="had not begun"):
        nothing.runs[0].predict("0 1 2 3")
    with pytest.raises(explorer.BadInputError, match="force=True"):
        nothing.save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("reached", "expected"),
    [
        # A quick model is reported where the slow one stands, unless its own steps end before.
        ({"Base": 15, "Rival": 30, "Short": 10}, {"Base": 15, "Rival": 15, "Tuned": 0}),
        ({"Base": 30, "Rival": 30, "Short": 10, "Tuned": 5}, {"Rival": 5, "Short": 5, "Tuned": 5}),
        ({"Base": 30, "Rival": 30, "Short": 10}, {"Tuned": 0}),
        ({"Base": 30, "Rival": 30, "Short": 10, "Tuned": 30}, {}),
    ],
)
def test_a_stopped_race_is_reported_at_the_step_that_its_models_share(reached, expected):
    models = [
        {"name": "Base", "layers": [{"kind": "dense"}]},
        {"name": "Rival", "layers": [{"kind": "mlp"}]},
        {"name": "Short", "layers": [{"kind": "conv"}], "training": {"steps": 10}},
        {"name": "Tuned", "start": {"model": "Base"}},
        {"name": "Wild", "layers": [{"kind": "attention"}]},
    ]
    spec = explorer.load(RACE | {"models": models, "training": {"steps": 30, "seeds": 1}})._spec
    raced = []
    for entrant in entrants(spec):
        history, name = History(entrant.runs[0]), entrant.model.name
        for step in range(0, reached.get(name, -1) + 1, 5):
            history.record(step, {}, np.zeros(1))
        if name == "Wild":
            history.record(0, {}, np.zeros(1))
            history.end(Ending("diverged", 2, "It blew up."))
        raced.append(RacedRun(entrant, history.spec, entrant.steps, history))
    cut = [run for run in as_far_as_all_got(raced) if run.interrupted]
    assert {run.entrant.model.name: run.step for run in cut} == expected


def test_another_thread_can_train_and_a_pipe_gets_no_bar(capfd):
    with ThreadPoolExecutor() as pool:
        results = pool.submit(explorer.train, RACE, steps=5, seeds=1).result()
    assert results.runs[0].status == "finished"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("progress", [True, False])
def test_a_terminal_gets_a_bar_unless_it_is_turned_off(progress, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    explorer.train(RACE, steps=5, seeds=1, progress=progress)
    assert ("100%" in capsys.readouterr().err) == progress


def run_cells(manager, client, *cells, stop=False):
    """As "Run all". Gives the outputs and each cell's status. `stop` is pressed once it trains."""
    last, outputs = [client.execute(cell) for cell in cells][-1], []
    while True:
        message = client.get_iopub_msg(timeout=120)
        kind, content = message["msg_type"], message["content"]
        if content.get("execution_state") == "idle" and message["parent_header"]["msg_id"] == last:
            return outputs, [client.get_shell_msg(timeout=120)["content"]["status"] for _ in cells]
        if kind not in ("status", "execute_input"):
            outputs.append((kind, content))
        if stop and kind == "update_display_data" and "(0%" not in content["data"]["text/plain"]:
            manager.interrupt_kernel()
            stop = False


def test_a_notebooks_stop_button_keeps_the_results_and_ends_the_loop_and_the_queue():
    manager, client = start_new_kernel(cwd=Path(explorer.__file__).parents[1])
    try:
        loop = f"import explorer\nkept = []\nfor _ in 'ab': kept += [explorer.train({RACE})]"
        outputs, statuses = run_cells(manager, client, loop, "print('later')", stop=True)
        assert statuses == ["error", "aborted"]
        kinds = [kind for kind, _ in outputs if kind != "update_display_data"]
        assert kinds == ["display_data", "stream", "error"]
        updates = [content["data"] for kind, content in outputs if kind == "update_display_data"]
        assert not any(updates[-1].values())
        assert "Training was interrupted at step" in dict(outputs)["stream"]["text"]
        assert len(dict(outputs)["error"]["traceback"]) == 1

        cells = "[first] = kept; first", "explorer.train(first, steps=0)", "first.figure('los')"
        outputs, statuses = run_cells(manager, client, *cells)
        assert statuses == ["ok", "ok", "error"]
        assert "(interrupted)" in outputs[0][1]["data"]["image/svg+xml"]
        assert outputs[-1][1]["traceback"] == [
            "Line 1: first.figure('los')",
            'BadInputError: "los" was not measured. Did you mean "loss"?',
        ]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
