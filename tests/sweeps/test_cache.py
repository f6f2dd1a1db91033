import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from explorer.analysis import version
from explorer.analysis.history import History
from explorer.spec.run import entrants
from explorer.sweeps import cache as caching
from explorer.sweeps.cache import Cache
from explorer.sweeps.job import Job


@pytest.fixture
def job(experiment):
    return Job.of(entrants(experiment)[0].runs[0])


@pytest.fixture
def outcome(job):
    return job.outcome(History(job, {job.steps: {"loss": 1 / 3, "accuracy": 1.0}}))


def test_the_key_has_all_that_determines_a_run(job, outcome, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path))
    Cache().put(job, outcome)
    cache = Cache(tmp_path / "cache")
    assert cache.get(replace(job, model=job.model.but(name="Other"))) == outcome
    changes = {
        "seed": 5,
        "steps": 11,
        "task": job.task.but(symbols=5),
        "model": job.model.but(width=4),
        "training": job.training.but(threads=2),
    }
    assert not any(cache.get(replace(job, **{name: value})) for name, value in changes.items())
    assert Cache(place="a cluster").get(job) is None
    for name in ("explorer.analysis.version.code_version", "importlib.metadata.version"):
        with monkeypatch.context() as patch:
            patch.setattr(caching, "numbers_version", version.numbers_version.__wrapped__)
            assert Cache().get(job) is not None
            patch.setattr(name, lambda *_: "later")
            assert Cache().get(job) is None


def test_editing_a_layer_changes_the_code_version(tmp_path, monkeypatch):
    monkeypatch.setattr(version, "__file__", str(tmp_path / "results" / "version.py"))
    (tmp_path / "nets").mkdir()
    versions = []
    for source in (b"x = 1\n", b"x = 1\r\n", b"x = 2\n"):
        (tmp_path / "nets" / "attention.py").write_bytes(source)
        versions.append(version.code_version.__wrapped__())
    assert versions[0] == versions[1] != versions[2]


def test_failures_and_damaged_entries_are_trained_again(job, outcome, tmp_path):
    cache = Cache(tmp_path)
    cache.put(job, job.failure("Out of memory."))
    assert cache.get(job) is None
    cache.put(job, outcome)
    (path,) = cache.folder.iterdir()
    whole = path.read_bytes()
    without_measures = json.dumps(outcome.as_data()).encode()  # as earlier releases wrote it
    for damaged in (without_measures, b"", whole[:-9], b"[]", whole.replace(b"1.0", b"NaN")):
        path.write_bytes(damaged)
        assert cache.get(job) is None


def test_the_limit_holds_and_what_was_used_longest_ago_goes(job, outcome, tmp_path):
    cache = Cache(tmp_path, limit=10 * 4096)
    for seed in range(40):
        cache.put(replace(job, seed=seed), outcome)
        for path in cache.folder.iterdir():  # a minute passes
            os.utime(path, (0, path.stat().st_mtime - 60))
        assert cache.get(job)
        assert len(list(cache.folder.iterdir())) <= 10
    assert cache.get(replace(job, seed=39))
    assert not cache.get(replace(job, seed=1))


def test_two_copies_share_one_folder(job, outcome, tmp_path):
    def use(_):
        cache, found = Cache(tmp_path, limit=5 * 4096), []
        for seed in range(60):
            cache.put(replace(job, seed=seed % 9), replace(outcome, seed=seed % 9))
            found.append((seed % 7, cache.get(replace(job, seed=seed % 7))))
        return found

    with ThreadPoolExecutor(2) as pool:
        hits = [(seed, got) for found in pool.map(use, range(2)) for seed, got in found if got]
    assert hits
    assert all(got == replace(outcome, seed=seed) for seed, got in hits)


def test_a_full_disk_or_an_unwritable_home_only_costs_the_cache(
    job, outcome, tmp_path, monkeypatch
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "file").touch()
    monkeypatch.setattr(os, "fsync", full)
    for cache in (Cache(tmp_path / "file" / "cache"), Cache(tmp_path)):
        cache.put(job, outcome)
        assert cache.save_error
        assert cache.get(job) is None
    assert not list((tmp_path / "runs").iterdir())
