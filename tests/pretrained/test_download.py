"""Downloading, from a hub of the tests' own."""

import errno
import json
import shutil
from concurrent.futures import CancelledError
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

import explorer
from explorer import BadInputError
from explorer.hub import folders
from explorer.hub.download import download, look_up
from explorer.lessons.library import catalogue
from tests.tiny import experiment_on, tiny
from widgets import command_line

NAME, WEIGHTS = "tiny/gpt2", "model.safetensors"


def fetch(progress=lambda done, total: None):
    download(look_up(NAME), progress)


def weights_asked_from(hub):
    return [first for method, name, first in hub.requests if (method, name) == ("GET", WEIGHTS)]


def assert_whole(hub):
    own = Path(folders.found(NAME).folder)
    assert (own / WEIGHTS).read_bytes() == (hub.folder / NAME / WEIGHTS).read_bytes()
    assert not list(own.glob("*.part"))


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.toml").write_text(experiment_on(NAME))
    return lambda line: (command_line._run(line.split()), *capsys.readouterr())


def test_it_reports_its_progress_and_then_needs_no_network(hub):
    seen = []
    fetch(lambda *count: seen.append(count))
    assert seen == sorted(seen)
    assert seen[-1] == (sum(x.stat().st_size for x in (hub.folder / NAME).iterdir()),) * 2
    hub.requests.clear()
    assert explorer.pretrained(NAME).logits("the").shape == (2, 264)
    assert hub.requests == []


@pytest.mark.parametrize("ignores_ranges", [False, True])
def test_a_cancelled_one_goes_on_from_where_it_stopped(hub, ignores_ranges):
    def cancel(done, total):
        if done > total / 2:
            raise CancelledError

    with pytest.raises(CancelledError):
        fetch(cancel)
    assert "has not been downloaded" in folders.found(NAME).absence
    hub.ignores_ranges = ignores_ranges
    fetch()
    assert (weights_asked_from(hub)[-1] > 50_000) != ignores_ranges
    assert_whole(hub)


def test_so_does_one_that_was_cut_off_unless_the_model_has_changed_since(hub):
    for first in (30_000, 0):
        hub.cut_at = 30_000
        with pytest.raises(BadInputError, match=r"cannot be reached.*kept"):
            fetch()
        hub.cut_at = None
        if not first:
            tiny(hub.folder / NAME, tensors=lambda made: {k: -x for k, x in made.items()})
        fetch()
        assert weights_asked_from(hub)[-1] == first
        assert_whole(hub)


def test_a_file_that_is_damaged_on_the_way_is_never_used(hub):
    hub.garbles = True
    with pytest.raises(BadInputError, match="damaged on the way"):
        fetch()
    assert not folders.is_downloaded(NAME)
    hub.garbles = False
    fetch()
    assert_whole(hub)


def test_one_that_is_damaged_later_is_noticed_and_the_advice_mends_it(hub, command):
    assert command(f"download {NAME}")[0] == 0
    path = folders.download_folder(NAME) / WEIGHTS
    data = bytearray(path.read_bytes())
    data[-4] ^= 1  # still a number, and nearly the same one
    path.write_bytes(data)
    status, _, err = command("write tiny.toml")
    assert (status, "is damaged" in err) == (2, True)
    assert command(err.split("attention-explorer ")[1])[0] == 0
    assert_whole(hub)


def test_a_full_disk_is_said_before_or_when_it_fills(hub, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10))
        with pytest.raises(BadInputError, match=r"disk is too full. It needs 0.1 MB more"):
            fetch()
    assert weights_asked_from(hub) == []

    def fill(done, total):
        if done > total / 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(BadInputError, match=r"disk is full.*kept"):
        fetch(fill)


def test_each_other_obstacle_has_its_own_words(hub, monkeypatch):
    def refused(message, name=NAME):
        with pytest.raises(BadInputError, match=message):
            explorer.pretrained(name)

    refused("no such model", "tiny/absent")
    refused("neither a folder nor a name", "two words")
    folders.download_folder(NAME).mkdir(parents=True)
    with FileLock(folders.download_folder(NAME) / "lock"):
        refused("another window or command")
    hub.status = 418
    refused("error 418")
    hub.shutdown()
    hub.server_close()
    refused("cannot be reached")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    refused("HF_HUB_OFFLINE")


def test_what_cannot_be_run_is_refused_before_its_weights_are_fetched(hub):
    tiny(hub.folder / "tiny" / "other", model_type="bert")
    pickled = tiny(hub.folder / "tiny" / "pickled")
    (pickled / WEIGHTS).rename(pickled / "pytorch_model.bin")
    for name, message in (("other", '"bert"'), ("pickled", "can run code")):
        with pytest.raises(BadInputError, match=message):
            explorer.pretrained(f"tiny/{name}")
    assert {name for method, name, _ in hub.requests if method == "GET"} == {"config.json"}


def test_a_copy_in_the_hubs_own_cache_serves(hub, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    from huggingface_hub import hf_hub_download

    for path in (hub.folder / NAME).iterdir():
        hf_hub_download(NAME, path.name)
    hub.requests.clear()
    assert explorer.pretrained(NAME).tokens(" the") == [" the"]
    assert hub.requests == []


def test_nothing_but_download_downloads_and_each_command_says_what_would(hub, command):
    catalogue()
    assert explorer.load("tiny.toml").models == ["gpt2"]
    for line in ("write tiny.toml", "export tiny.toml --to a.png", "check gpt2", "write gpt2"):
        status, out, err = command(line)
        assert (status, out) == (2, ""), line
        assert "has not been downloaded. To fetch it, run: attention-explorer download" in err
    for line in ("train tiny.toml", "export tiny.toml --to a.py", "export tiny.toml --to a.csv"):
        assert "is pretrained" in command(line)[2]
    assert hub.requests == []
    assert command("download tiny.toml")[0] == 0
    status, out, _ = command("write tiny.toml --prompt the --samples 2 --tokens 5 --json")
    assert json.loads(out)["samples"] == explorer.pretrained(NAME).write("the", 2, tokens=5)


def test_a_folder_beside_an_experiment_moves_with_it(tmp_path):
    tiny(tmp_path / "first" / "my model")
    (tmp_path / "first" / "a.toml").write_text(experiment_on("my model"))
    explorer.load(tmp_path / "first" / "a.toml").save(tmp_path / "first" / "b.toml")
    shutil.move(tmp_path / "first", tmp_path / "second")
    for source in ("b.toml", "my model", "my model/config.json"):
        task = explorer.load(tmp_path / "second" / source)._spec.task
        assert Path(task.own_model.folder) == tmp_path / "second" / "my model"
