import os
import pickle
from dataclasses import replace

import psutil
import pytest

import explorer
from explorer.files.own_kinds import plugin_specs, with_current_plugins
from explorer.files.plugins import KINDS, Plugins
from explorer.plugins import marks

SMALL = {"task": {"kind": "reverse", "length": 4}, "models": [{"layers": [{"kind": "dense"}]}]}


def windows_in(home):
    """Those that this test has opened, which alone have this folder as their own."""
    return [
        process
        for process in psutil.process_iter(["cmdline", "environ"])
        if "widgets.from_python" in (process.info["cmdline"] or ())
        and (process.info["environ"] or {}).get("ATTENTION_EXPLORER_HOME") == str(home)
    ]


def test_the_window_is_no_child_of_its_caller_and_leaves_no_file(tmp_path, monkeypatch):
    results = explorer.train(SMALL, steps=5, seeds=1)
    for name in ("ATTENTION_EXPLORER_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    results.open()
    windows = windows_in(tmp_path)
    try:
        assert windows
        assert os.getpid() not in [parent.pid for parent in windows[0].parents()]
    finally:
        for window in windows:
            window.terminate()
        psutil.wait_procs(windows, timeout=0.5)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {"preferences.json"}


@pytest.mark.skipif(not psutil.LINUX, reason="other systems always have a display")
def test_without_a_display_it_says_what_would_work(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(explorer.BadInputError, match=r"no display.*\.attx"):
        explorer.load(SMALL).open()


def test_a_window_takes_a_notebooks_task_as_it_was_trained():
    @explorer.task("flip")
    def flip(rng, length: int = 5):
        tokens = rng.integers(0, 6, length).tolist()
        return tokens, tokens[::-1]

    sent = pickle.dumps(explorer.load(SMALL | {"task": {"kind": "flip"}})._spec)
    marks.PROCESS_MARKS.clear()
    experiment, plugins = pickle.loads(sent), Plugins()
    [trained] = (spec.definition for spec in plugin_specs(experiment))
    plugins.take_over([trained, replace(trained, version="defined anew")])
    plugins.begin()
    assert not plugins.reload()
    assert KINDS["task"].own["flip"].definition == trained
    assert with_current_plugins(experiment) is experiment
