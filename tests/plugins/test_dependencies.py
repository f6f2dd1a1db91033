"""Nothing is served from an earlier run once the data or a module of a plug-in has changed."""

import zipfile
from pathlib import Path

import pytest

from explorer.analysis import plan
from explorer.engine.batch import train_all
from explorer.engine.engine import Engine
from explorer.files.experiments import parse_experiment
from explorer.files.plugins import PLUGINS
from explorer.files.recording import load_recording, save_recording
from explorer.plugins.examiner import EXAMINER
from explorer.plugins.own_spec import spec_class
from explorer.screens.preparation import Preparation
from explorer.session.document import State
from explorer.session.prepared import is_prepared, prepared_histories
from explorer.session.session import Session
from explorer.spec.run import entrants
from explorer.sweeps.axis import Axis
from explorer.sweeps.cache import Cache
from explorer.sweeps.sweep import Sweep
from explorer.tasks.registry import task_of
from tests.plugins.sources import layer, task

TRAINING = "training = { steps = 5, seeds = 1, batch = 8 }\n"
OWN_TASK = f"""{TRAINING}task = {{ kind = "my_rule", length = 2 }}
models = [{{ width = 8, layers = [] }}]"""
OWN_LAYER = f"""{TRAINING}task = {{ kind = "shift", length = 4, distance = 1 }}
models = [{{ width = 8, layers = [{{ kind = "mine" }}] }}]"""
HERE = "import pathlib, sys\nHERE = pathlib.Path(__file__).parent\n"
READ = HERE + "N = int((HERE / 'n.txt').read_text())\n"
IMPORT = HERE + "sys.path.insert(0, str(HERE))\nfrom my_numbers import N\nsys.path.pop(0)\n"
# By name: a plug-in, its experiment, and the file that holds its number N.
CASES = {
    "a task's file": (READ + task("return x, [t % N for t in x]"), OWN_TASK, "n.txt", "{}"),
    "a layer's file": (READ + layer("return N * self.mix(x)"), OWN_LAYER, "n.txt", "{}"),
    "a layer's module": (
        IMPORT + layer("return self.mix(x) * (N if self.training else 1)"),
        OWN_LAYER,
        "my_numbers.py",
        "N = {}",
    ),
}


@pytest.fixture(scope="module")
def engine():
    """One worker throughout, which must not keep what an earlier run has read."""
    with Engine(1) as shared:
        yield shared


class Case:
    def __init__(self, name, folder):
        source, self.text, file, self._form = CASES[name]
        self.plugin, self.file = folder / "mine.py", folder / file
        self.plugin.write_text(f"{source}# {folder}")  # so that no two tests share a run's key

    def write(self, number):
        self.file.write_text(self._form.format(number))

    def start(self, number):
        """As a new process would, which remembers nothing of what the plug-in has read."""
        self.write(number)
        spec_class.cache_clear()
        PLUGINS.__init__()
        PLUGINS.begin([self.plugin])
        return parse_experiment(self.text)


@pytest.fixture(params=CASES)
def case(request, tmp_path):
    return Case(request.param, tmp_path)


def trained(engine, experiment):
    (history,) = train_all(engine, [(entrants(plan.checked(experiment))[0].runs[0], 5)])
    assert not history.ending
    return history


def swept(engine, experiment):
    sweep = Sweep(experiment, [Axis("training.batch", (8,))], Cache())
    while goals := sweep.advance(engine):
        engine.want(goals)
        engine.wait(0.05)
        engine.poll()
    return sweep.cached, sweep.cells[0].results[0].outcomes[0].loss


def test_a_sweep_is_served_from_the_cache_only_for_the_same_data(case, engine):
    cached, first = swept(engine, case.start(3))
    assert (cached, swept(engine, case.start(3))) == (0, (1, first))
    changed = case.start(10)
    assert Sweep(changed, [Axis("training.batch", (8,))], Cache()).cached == 0
    case.write(3)
    assert PLUGINS.reload()
    assert swept(engine, parse_experiment(case.text)) == (1, first)


def test_an_open_session_trains_again_when_the_data_changes(case, engine):
    experiment = plan.checked(case.start(3))
    session = Session(engine, State(experiment, experiment, experiment))
    first = trained(engine, session.experiment)
    assert PLUGINS.dependencies == [case.file]
    case.write(3)
    session.reload_plugins()
    assert trained(engine, session.experiment) is first
    case.write(10)
    session.reload_plugins()
    second = trained(engine, session.experiment)
    assert second.measurements[5]["loss"] != first.measurements[5]["loss"]
    assert not session.document.unsaved


def test_a_recording_keeps_its_runs_apart_from_those_on_other_data(case, engine, tmp_path):
    experiment = case.start(3)
    history = trained(engine, experiment)
    save_recording(Path("race.attx"), experiment, [history])
    with zipfile.ZipFile("race.attx") as recording:
        assert tmp_path.name.encode() not in recording.read("recording.json")
    for number in (3, 10):
        present = entrants(case.start(number))[0].runs[0]
        (recorded,) = load_recording(Path("race.attx")).histories
        assert recorded.measurements == history.measurements
        assert (recorded.spec.key == present.key) == (number == 3)
    own = recorded.spec.task if recorded.spec.task.version else recorded.spec.model.layers[0]
    assert own.definition.absence.startswith("The data of the ")


@pytest.mark.parametrize("number", [3, 10])
def test_a_plugin_that_arrives_takes_over_recorded_runs_only_on_its_data(engine, tmp_path, number):
    case = Case("a task's file", tmp_path)
    experiment = case.start(3)
    save_recording(Path("race.attx"), experiment, [trained(engine, experiment)])
    case.start(number)
    PLUGINS.begin()
    (recorded,) = load_recording(Path("race.attx")).histories
    PLUGINS.named = [case.plugin]
    assert (PLUGINS.reload(), PLUGINS.reload()) == (True, False)
    present = entrants(parse_experiment(case.text))[0].runs[0]
    assert (present.key == recorded.spec.key) == (number == 3)


def test_a_lesson_is_prepared_only_for_the_data_that_it_was_prepared_on(engine, tmp_path):
    case = Case("a task's file", tmp_path)
    preparation = Preparation([case.start(3)])
    while goals := preparation.advance(engine):
        engine.want(goals)
        engine.wait(0.05)
        engine.poll()
    assert prepared_histories(plan.checked(case.start(3)))
    changed = case.start(10)
    assert Preparation([changed]).waiting == [changed]
    assert (is_prepared(plan.checked(changed)), prepared_histories(changed)) == (False, [])


def test_a_new_file_in_a_folder_that_it_lists_counts_and_its_own_log_does_not(plugin, tmp_path):
    count = "N = 2 + len([each.read_text() for each in HERE.glob('*.txt')])\n"
    log = "open(HERE / 'log', 'a').write('.'); (HERE / 'log').read_text()\n"
    Path("a.txt").touch()
    plugin(HERE + count + log + task("return x, [t % N for t in x]"))
    assert len(task_of(parse_experiment(OWN_TASK).task).classes) == 3
    Path("log").write_text("other")
    assert not PLUGINS.reload()
    Path("b.txt").touch()
    assert PLUGINS.reload()
    assert len(task_of(parse_experiment(OWN_TASK).task).classes) == 4


@pytest.mark.parametrize(
    ("head", "file", "text"), [(READ, "n.txt", "3"), (IMPORT, "my_numbers.py", "N = 3")]
)
def test_a_fault_goes_once_the_missing_file_is_there(plugin, head, file, text):
    plugin(head + task("return x, x"))
    assert "NotFoundError" in plan.problems(parse_experiment(OWN_TASK))[0].message
    Path(file).write_text(text)
    assert PLUGINS.reload()
    assert plan.problems(parse_experiment(OWN_TASK)) == []


def test_a_test_set_is_recorded_for_every_race_that_has_it(plugin):
    plugin(task("return x[:length], [t % n for t in x]", "length: int = 2, n: int = 2"))
    others = "\nvariants = [{ name = 'V', task.n = 3 }]\ntests = [{ name = 'T', task.length = 1 }]"
    save_recording(Path("race.attx"), parse_experiment(OWN_TASK + others), [])
    PLUGINS.begin()
    assert len(entrants(load_recording(Path("race.attx")).experiment)) == 2


def test_a_late_crash_in_a_task_has_its_line_and_gets_another_try(plugin):
    crash = "calls.append(1)\nif len(calls) > 300: os._exit(1)\ntime.sleep(1e-3)\nreturn x, x"
    plugin(task(crash) + "import os, time\ncalls = []\n")
    (problem,) = plan.problems(parse_experiment(OWN_TASK))
    assert problem.message.startswith("mine.py, line 6: it crashed")
    assert PLUGINS.reload()
    EXAMINER.close()
