"""A plug-in's reward: in the key, in recordings, sweeps and scripts, and when it goes wrong."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from explorer.export.script import script_of
from explorer.files.opening import load_experiment
from explorer.files.own_kinds import with_current_plugins
from explorer.files.plugins import PLUGINS
from explorer.files.recording import load_recording
from explorer.plugins.examiner import EXAMINER
from explorer.plugins.running import PluginError
from explorer.spec.run import entrants
from explorer.training.run import train_run
from tests.export.test_script import imported
from widgets import command_line

RACE = """
task = { kind = "sort", length = 3, symbols = 4 }
training = { steps = 5, seeds = 1, batch = 8 }
[[models]]
name = "Mine"
width = 8
layers = []
training = { objective = "reward", reward = "mine" }
[[models]]
name = "Other"
width = 8
layers = []
training = { objective = "reward", reward = "right" }
"""
BODY_LINE = 6


def reward(body, arguments="text"):
    head = (
        f'import os, random\nimport explorer\n\n@explorer.reward("mine")\ndef mine({arguments}):\n'
    )
    return head + "".join(f"    {line}\n" for line in body.splitlines())


@pytest.fixture
def command(capsys):
    Path("race.toml").write_text(RACE)

    def run(line):
        return command_line._run(line.split()), *capsys.readouterr()

    return run


def runs_of(experiment=None):
    Path("race.toml").write_text(RACE)
    return [each.runs[0] for each in entrants(experiment or load_experiment(Path("race.toml")))]


def test_its_code_is_in_the_key_of_its_own_runs_and_a_save_changes_that(plugin):
    path = plugin(reward("return len(text)"))
    before = [run.key for run in runs_of()]
    experiment = load_experiment(Path("race.toml"))
    path.write_text(reward("return -len(text)"))
    assert PLUGINS.reload()
    assert [run.key for run in runs_of(experiment.but(title="The same"))] == before
    after = [run.key for run in runs_of(with_current_plugins(experiment))]
    assert (after[0] != before[0], after[1] == before[1]) == (True, True)


def test_it_gets_the_prompt_and_the_answer_and_its_dice_are_the_runs(plugin):
    body = "assert sorted(prompt.split()) == answer.split() and len(text.split()) == 3\n"
    plugin(reward(body + "return random.random()", "text, answer, prompt"))
    spec = runs_of()[0]
    one, other = (train_run(spec, 3, snapshots=True).snapshots for _ in range(2))
    np.testing.assert_array_equal(one[3], other[3])
    assert not np.array_equal(one[0], one[3])
    script = imported(script_of(spec, 1))
    assert 0 < float(script.report(script.train(), None).split()[1]) < 1


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("return 1 / 0", "ZeroDivisionError"),
        ("return float('nan')", "it gave nan, and a reward must be a finite number"),
        ("return float('-inf')", "it gave -inf"),
        ("return None", "it gave None"),
        ("return '1'", "it gave '1'"),
        ("return [1]", "it gave [1]"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_fault_is_told_with_its_line_and_its_sample(plugin, mistake, words):
    plugin(reward(f"if text[0] == '2':\n    {mistake}\nreturn text[0] == '0'"))
    with pytest.raises(PluginError) as raised:
        train_run(runs_of()[0], 5)
    assert str(raised.value).startswith(f"mine.py, line {BODY_LINE + 1}, on the sample '2 ")
    assert words in str(raised.value)


def test_one_that_hangs_stops_its_own_run_alone(command, monkeypatch):
    monkeypatch.setattr("explorer.engine.engine._PLUGIN_PATIENCE", 0.5)
    Path("mine.py").write_text(reward("while text[0] == '2': pass\nreturn 1"))
    status, out, _ = command("train race.toml --plugin mine.py --json --workers 1")
    mine, other = json.loads(out)["runs"]
    assert (status, mine["status"], other["status"]) == (1, "failed", "finished")
    assert mine["reason"].startswith(f"mine.py, line {BODY_LINE}, on the sample '2 ")
    assert "endless loop" in mine["reason"]


def test_a_recording_opens_without_it_and_never_runs_it(command):
    Path("mine.py").write_text(reward("open('ran', 'w').close()\nreturn text.count('3')"))
    line = "train race.toml --plugin mine.py --out race.attx --json --workers 1"
    trained = json.loads(command(line)[1])
    assert trained["runs"][0]["drift"] > 0
    with zipfile.ZipFile("race.attx") as recording:
        assert not any(b"text.count" in recording.read(name) for name in recording.namelist())
    Path("ran").unlink()
    assert 'unknown reward "mine"' in command("train race.toml")[2]
    assert json.loads(command("train race.attx --json --workers 1")[1]) == trained
    further = json.loads(command("train race.attx --steps 10 --json --workers 1")[1])["runs"]
    assert 'The reward "mine" needs the plug-in mine.py' in further[0]["reason"]
    assert (further[1]["status"], Path("ran").exists()) == ("finished", False)

    Path("mine.py").write_text(reward("return 1"))
    PLUGINS.begin([Path("mine.py")])
    changed = load_recording(Path("race.attx"))
    assert changed.histories[0].measurements[5]["reward"] == trained["runs"][0]["reward"]
    assert "has changed since" in runs_of(changed.experiment)[0].own_reward.definition.absence


def test_a_sweep_varies_the_leash_and_follows_a_file_that_the_reward_reads(command, monkeypatch):
    EXAMINER.warm_up()  # in another folder than the one in which the file lies
    Path("later").mkdir()
    monkeypatch.chdir("later")
    Path("race.toml").write_text(RACE)
    Path("liked.txt").write_text("3")
    Path("mine.py").write_text(reward("return text.count(open('liked.txt').read())"))
    line = "sweep race.toml --plugin mine.py --workers 1 --vary training.leash=0,100"
    first = json.loads(command(f"{line} --json")[1])["runs"]
    loose, tight = (run for run in first if run["model"] == "Mine")
    assert loose["drift"] > tight["drift"]
    assert "Reward: the mean over seeds" in command(line)[1]
    Path("liked.txt").write_text("0")
    assert json.loads(command(f"{line} --json")[1])["runs"][0]["reward"] != first[0]["reward"]
