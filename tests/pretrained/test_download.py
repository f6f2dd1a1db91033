"""Downloading, from a hub of the tests' own."""

import errno
import json
import shutil
import sys
from concurrent.futures import CancelledError
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock
from huggingface_hub import close_session
from safetensors.numpy import load_file, save_file

import explorer
from explorer import BadInputError
from explorer.hub import folders
from explorer.hub.download import download, look_up
from explorer.lessons.library import catalogue
from explorer.session.downloads import Downloads
from tests.tiny import experiment_on, tiny

NAME, WEIGHTS = "tiny/gpt2", "model.safetensors"


def fetch(progress=lambda done, total: None):
    download(look_up(NAME), progress)


def weights_asked_from(hub):
    return [first for method, name, first in hub.requests if (method, name) == ("GET", WEIGHTS)]


def assert_whole(hub):
    own = Path(folders.find_model(NAME).folder)
    assert (own / WEIGHTS).read_bytes() == (hub.folder / NAME / WEIGHTS).read_bytes()
    assert not list(own.glob("*.part"))


@pytest.fixture
def command(command, tmp_path):
    (tmp_path / "tiny.toml").write_text(experiment_on(NAME))
    return command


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
    assert "has not been downloaded" in folders.find_model(NAME).absence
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


def test_it_goes_on_by_itself_however_often_the_connection_drops(hub):
    hub.most_at_once = 10_000
    hub.mishaps = {("HEAD", "config.json"): [0], ("GET", "config.json"): [0]}
    hub.mishaps |= {("HEAD", WEIGHTS): [0], ("GET", WEIGHTS): [0]}
    fetch()
    assert weights_asked_from(hub)[:12] == [0, *range(0, 110_000, 10_000)]
    assert_whole(hub)


def test_it_waits_as_long_as_a_busy_hub_says_but_not_for_ever(hub):
    hub.status = 429
    with pytest.raises(BadInputError, match="too many requests"):
        fetch()
    hub.status, hub.pauses[:] = None, []
    hub.mishaps = {
        (how, file): [429] for how in ("HEAD", "GET") for file in ("config.json", WEIGHTS)
    }
    hub.mishaps["GET", WEIGHTS].append(503)
    fetch()
    assert [pause >= 30 for pause in hub.pauses] == [True] * 5
    assert_whole(hub)


def test_a_stale_token_does_not_stop_a_public_model_and_is_named_for_another(hub, monkeypatch):
    hub.stale_token = "hf_stale"
    monkeypatch.setenv("HF_TOKEN", hub.stale_token)
    fetch()
    assert_whole(hub)
    hub.status = 401
    with pytest.raises(BadInputError, match=r"refused your token.*HF_TOKEN"):
        look_up("tiny/private")


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("ALL_PROXY", "socks5://127.0.0.1:{port}", "SOCKS proxy.*socksio"),
        ("ALL_PROXY", "socks://127.0.0.1:{port}", "proxy in ALL_PROXY.*socks5://"),
        ("SSL_CERT_FILE", "{folder}/absent.pem", "certificates in SSL_CERT_FILE"),
    ],
)
def test_a_network_setting_that_cannot_be_used_is_named(hub, monkeypatch, variable, value, message):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv(variable, value.format(port=hub.server_port, folder=hub.folder))
    close_session()
    with pytest.raises(BadInputError, match=message) as refusal:
        fetch()
    (in_window := Downloads().begin(NAME))._thread.join()
    assert in_window.words == str(refusal.value)


def test_shards_and_the_files_beside_the_tokenizer_come_too_and_old_ones_go(hub):
    fetch()
    there, places = hub.folder / NAME, {}
    tensors = list(load_file(there / WEIGHTS).items())
    for number in (1, 2):
        name, part = f"model-0000{number}-of-00002.safetensors", dict(tensors[number - 1 :: 2])
        save_file({key: -x for key, x in part.items()}, there / name)
        places |= dict.fromkeys(part, name)
    (there / WEIGHTS).unlink()
    (there / folders.INDEX).write_text(json.dumps({"weight_map": places}))
    (there / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    fetch()
    assert explorer.pretrained(NAME).tokens("the") == [" the"]
    assert (explorer.pretrained(NAME).logits("a") == explorer.pretrained(there).logits("a")).all()


def test_a_users_copy_of_a_download_may_be_edited(hub, tmp_path):
    fetch()
    copy = shutil.copytree(folders.download_folder(NAME), tmp_path / "copy")
    (copy / "config.json").write_text((copy / "config.json").read_text() + "\n")
    assert explorer.pretrained(copy).logits("a").shape == (1, 264)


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
    assert hub.pauses == []  # without a network, nobody is kept waiting
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    refused("HF_HUB_OFFLINE")


def test_what_cannot_be_run_is_refused_before_its_weights_are_fetched(hub):
    tiny(hub.folder / "tiny" / "other", model_type="bert")
    pickled = tiny(hub.folder / "tiny" / "pickled")
    (pickled / WEIGHTS).rename(pickled / "pytorch_model.bin")
    tiny(hub.folder / "tiny" / "odd", scale_logits=2)
    (tiny(hub.folder / "tiny" / "tuned") / "adapter_config.json").write_text("{}")
    reasons = {"other": '"bert"', "pickled": "can run code", "tuned": "Only a LoRA"}
    reasons["odd"] = "scale_logits.*hf download tiny/odd --local-dir"
    for name, message in reasons.items():
        with pytest.raises(BadInputError, match=message):
            explorer.pretrained(f"tiny/{name}")
    fetched = {name for method, name, _ in hub.requests if method == "GET"}
    assert fetched == {"config.json", "adapter_config.json"}


def test_an_adapter_comes_without_its_base_unless_the_command_asks_for_both(hub, command):
    (folder := hub.folder / "tiny" / "adapter").mkdir()
    settings = {"peft_type": "LORA", "r": 1, "base_model_name_or_path": NAME}
    (folder / "adapter_config.json").write_text(json.dumps(settings))
    name = "base_model.model.transformer.h.0.attn.c_proj.lora_{}.weight"
    tensors = {
        name.format("A"): np.ones((1, 24), "f4"),
        name.format("B"): np.eye(24, 1, dtype="f4"),
    }
    save_file(tensors, folder / "adapter_model.safetensors")
    with pytest.raises(BadInputError, match=f"download {NAME}"):
        explorer.pretrained("tiny/adapter")
    assert not weights_asked_from(hub)
    assert command("download tiny/adapter")[0] == 0
    tuned, base = (explorer.pretrained(each).logits("the") for each in ("tiny/adapter", NAME))
    assert not np.allclose(tuned, base)


def test_a_copy_in_the_hubs_own_cache_serves(hub, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    from huggingface_hub import hf_hub_download

    for path in (hub.folder / NAME).iterdir():
        hf_hub_download(NAME, path.name)
    hub.requests.clear()
    assert explorer.pretrained(NAME).tokens(" the") == [" the"]
    assert hub.requests == []


@pytest.mark.parametrize("filed_as", ["gpt2", "OpenAI-Community--GPT2"])
def test_so_does_one_under_another_spelling_with_a_shared_blob(
    hub, monkeypatch, tmp_path, filed_as
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache := tmp_path / "cache"))
    own, shared = cache / f"models--{filed_as}", cache / "blobs" / ("5e" * 32)
    snapshot = tiny(own / "snapshots" / ("a" * 40))
    for folder in (own / "refs", own / "blobs", shared.parent):
        folder.mkdir()
    (own / "refs" / "main").write_text(snapshot.name)
    (snapshot / WEIGHTS).rename(shared)
    (blob := own / "blobs" / folders.checksum(shared)).symlink_to(shared)
    (snapshot / WEIGHTS).symlink_to(blob)
    assert explorer.pretrained("gpt2").tokens(" the") == [" the"]
    assert hub.requests == []
    shared.write_bytes(shared.read_bytes()[:-4] + bytes(4))
    with pytest.raises(BadInputError, match="is damaged"):
        explorer.pretrained("gpt2")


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


def test_check_names_a_classs_missing_model_and_download_fetches_it(hub, command, tmp_path):
    (tmp_path / "week.toml").write_text('class.items = ["tiny.toml", "gone.toml"]')
    status, out, _ = command("check week.toml")
    assert (status, hub.requests) == (1, [])
    assert f"To fetch it, run: attention-explorer download {NAME}" in out
    status, _, err = command("download week.toml")
    assert (status, "gone.toml does not open" in err) == (0, True)
    assert_whole(hub)


def test_a_folder_beside_an_experiment_moves_with_it(tmp_path):
    tiny(tmp_path / "first" / "my model")
    (tmp_path / "first" / "a.toml").write_text(experiment_on("my model"))
    explorer.load(tmp_path / "first" / "a.toml").save(tmp_path / "first" / "b.toml")
    shutil.move(tmp_path / "first", tmp_path / "second")
    for source in ("b.toml", "my model", "my model/config.json"):
        task = explorer.load(tmp_path / "second" / source)._spec.task
        assert Path(task.own_model.folder) == tmp_path / "second" / "my model"
