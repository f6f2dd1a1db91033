import copy
import errno
import os
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.analysis.cadence import STOPS
from explorer.analysis.history import Checkpoint, Ending, History
from explorer.engine.batch import train_all
from explorer.engine.engine import Engine
from explorer.files import recording
from explorer.files.opening import load_experiment
from explorer.files.recording import load_recording, save_recording
from explorer.files.sources import open_source
from explorer.spec import size
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, entrants
from explorer.tasks.registry import task_of
from explorer.training.run import Run, train_run

SAMPLE = Path(__file__).with_name("format-1.attx")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "leçon 1.attx"


def untimed(measured):
    return {name: value for name, value in measured.items() if name != "seconds"}


def test_everything_comes_back(small, small_histories, path):
    save_recording(path, small, iter(small_histories))
    loaded = load_recording(path)
    assert loaded.experiment == small
    assert {h.ending.status for h in loaded.histories if h.ending} == {"diverged"}
    for before, after in zip(small_histories, loaded.histories, strict=True):
        assert (after.spec.key, after.ending) == (before.spec.key, before.ending)
        assert after.measurements == before.measurements
        np.testing.assert_equal(after.snapshots, before.snapshots)
        np.testing.assert_equal(
            {step: vars(saved) for step, saved in after.checkpoints.items()},
            {step: vars(saved) for step, saved in before.checkpoints.items()},
        )


def test_a_run_saved_at_any_moment_trains_on_to_the_same_numbers(small, path):
    spec = entrants(small)[0].runs[0]
    whole = train_run(spec, 25)
    with Engine(1) as engine:
        for saved_at, checkpoint_at in [(0, 0), (10, 10), (13, 13), (13, 7), (13, None)]:
            history = train_run(spec, saved_at, snapshots=True)
            history.checkpoints = (
                {} if checkpoint_at is None else train_run(spec, checkpoint_at).checkpoints
            )
            save_recording(path, small, [history])
            (loaded,) = load_recording(path).histories
            engine.want([])
            engine.store.adopt(loaded)
            train_all(engine, [(spec, 25)])
            np.testing.assert_array_equal(loaded.snapshots[25], whole.snapshots[25])
            for step, measured in whole.measurements.items():
                assert untimed(loaded.measurements[step]) == untimed(measured)


def filled(spec, steps):
    """A history as large as a real one, without the wait."""
    count = size.total(spec.model, task_of(spec.task).shape).parameters
    history, weights = History(spec), np.ones(count, dtype=np.float32)
    for step in [*(stop for stop in STOPS if stop < steps), steps]:
        history.record(step, {"loss": 1.0, "accuracy": 0.5}, weights)
    history.keep(Checkpoint(steps, weights, np.stack([weights, weights]), {}))
    return history


def test_a_lesson_is_thinned_to_under_20_mb_and_the_live_histories_are_not(path):
    experiment = open_source("why-attention").experiment
    histories = [filled(spec, e.steps) for e in entrants(experiment) for spec in e.runs]
    histories[1].pinned.add(35)
    steps = [list(history.snapshots) for history in histories]
    assert sum(history.bytes for history in histories) > 40e6
    save_recording(path, experiment, histories)
    loaded = load_recording(path).histories
    assert 15e6 < path.stat().st_size < 20e6
    assert [list(history.snapshots) for history in histories] == steps
    assert all({0, own[-1]} <= h.snapshots.keys() for h, own in zip(loaded, steps, strict=True))
    assert 35 in loaded[1].snapshots.keys() & loaded[1].pinned
    assert len(loaded[0].snapshots) > len(loaded[2].snapshots)
    on_the_timeline = set.intersection(*(set(h.snapshots) for h in loaded if h.spec.seed == 0))
    assert len(on_the_timeline) > 20


def test_runs_are_found_again_when_keys_have_changed(small_bytes, path, monkeypatch):
    path.write_bytes(small_bytes)
    old = RunSpec.key.func
    monkeypatch.setattr(RunSpec, "key", property(lambda spec: f"later {old(spec)}"))
    loaded = load_recording(path)
    wanted = [spec.key for entrant in entrants(loaded.experiment) for spec in entrant.runs]
    assert [history.spec.key for history in loaded.histories] == wanted


def test_other_runs_are_left_out_twins_saved_once_and_a_failure_kept(small, small_histories, path):
    first = small.models[0]
    twins = small.but(models=[first, first.but(name="Twin")], variants=[])
    histories = copy.deepcopy(small_histories)
    histories[0].ending = Ending("failed", 13, "Out of memory.")
    save_recording(path, twins, histories)
    loaded = load_recording(path).histories
    assert [(h.spec.model.name, h.spec.seed, h.ending) for h in loaded] == [
        (first.name, 0, histories[0].ending),
        (first.name, 1, None),
    ]


def test_a_failed_run_is_tried_again_by_train(small, small_histories, path):
    histories = copy.deepcopy(small_histories)
    histories[0].ending = Ending("failed", 13, "Out of memory.")
    save_recording(path, small.but(models=small.models[:1], variants=[]), histories)
    assert {run.status for run in explorer.train(path, steps=15, workers=1).runs} == {"finished"}


def test_a_run_whose_last_loss_is_not_finite_opens_again(small, path):
    wild = with_training(small, steps=1, seeds=1, learning_rate=1e30)
    history = train_run(entrants(wild)[0].runs[0], 1)
    assert (history.ending, "loss" in history.measurements[1]) == (None, False)
    save_recording(path, wild, [history])
    assert load_recording(path).histories[0].measurements == history.measurements


def test_a_table_travels_without_its_folder(tmp_path, path):
    rows = "".join(f"{n:03},{n % 2}\n" for n in range(40))
    (tmp_path / "données.csv").write_text("input,target\n" + rows)
    text = 'task = { kind = "table", file = "données.csv" }\nmodels = [{ layers = [] }]'
    (tmp_path / "own.toml").write_text(text, encoding="utf-8")
    experiment = load_experiment(tmp_path / "own.toml")
    history = train_run(entrants(experiment)[0].runs[0], 2)
    save_recording(path, experiment, [history])
    (tmp_path / "données.csv").unlink()
    source = open_source(str(path))
    assert source.experiment.task.file == "données.csv"
    assert source.experiment.task.contents == experiment.task.contents
    assert source.histories[0].spec.key == history.spec.key
    assert tmp_path.name.encode() not in path.read_bytes()


def test_a_full_disk_leaves_the_previous_file_whole(small, small_bytes, path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_bytes(small_bytes)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BadInputError, match="No space left"):
        save_recording(path, small, [])
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == small_bytes


def test_what_could_not_be_opened_is_not_saved(small, small_histories, path, monkeypatch):
    monkeypatch.setattr(recording, "LARGEST_BYTES", 10_000)
    with pytest.raises(BadInputError, match="larger than the limit"):
        save_recording(path, small, small_histories)
    assert not path.exists()


def test_a_recording_of_format_1_still_means_the_same():
    """The sample is never made again: it stands for the files that users have."""
    loaded = load_recording(SAMPLE)
    assert [h.spec.model.name for h in loaded.histories] == ["Encoder", "Pair"]
    for history in loaded.histories:
        measured = Run(history.spec, history.checkpoints[20]).measure()
        assert measured["loss"] == pytest.approx(history.measurements[20]["loss"], rel=1e-4)


def test_a_source_knows_whether_it_is_a_preset(tmp_path):
    lesson = open_source("Why_Attention")
    (tmp_path / "mine.toml").write_bytes(lesson.path.read_bytes())
    mine = open_source(tmp_path / "mine.toml")
    assert (lesson.is_preset, mine.is_preset, open_source(SAMPLE).is_preset) == (True, False, False)
    assert (mine.experiment, mine.histories) == (lesson.experiment, [])
