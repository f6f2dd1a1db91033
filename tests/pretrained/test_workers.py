"""A published model among the workers. A large one has a worker to itself."""

import os

import psutil
import pytest
import torch

import explorer
from explorer.analysis import costs
from explorer.analysis.questions import NextToken, Write
from explorer.engine import engine as engine_module
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe, Unanswered
from explorer.files.experiments import parse_experiment
from explorer.files.recording import load_recording, save_recording
from explorer.lessons.trial import all_goals, train_and_assess
from explorer.lessons.validate import checked_lesson
from explorer.spec.run import entrants
from explorer.spec.sampling import Sampling
from tests.engine.driving import RUNS, assert_as_alone, settle, until
from tests.tiny import experiment_on, tiny

ENDLESS = Write("the", 4, Sampling(top_k=3), tokens=10_000)
DIES_OF_LOADING = "import os, safetensors; safetensors.safe_open = lambda *_: os._exit(3)"


@pytest.fixture(scope="module")
def engine():
    with Engine(2) as shared:
        yield shared


@pytest.fixture
def spec(engine, tmp_path, monkeypatch):
    """A tiny model, which counts as large."""
    monkeypatch.setattr(costs, "LARGE_PARAMETERS", 1000)
    own = entrants(parse_experiment(experiment_on(tiny(tmp_path))))[0].runs[0]
    engine.want([])
    engine.ask([])
    settle(engine)
    return own


def answered(engine, *probes):
    engine.ask(probes)
    until(engine, lambda: engine.answer(probes[0]) is not None)
    return engine.answer(probes[0])


def holder(engine):
    (worker,) = (worker for worker in engine.pool.workers if worker.start)
    return worker


def test_a_large_model_takes_one_worker_while_the_others_train_and_ends_it(engine, spec):
    before = engine.pids
    engine.want([(spec, Goal(0)), (RUNS[0], Goal(20))])
    assert sorted(engine.pids) == sorted(before)
    assert (engine.loading, list(holder(engine).goals.values())) == (True, [Goal(0)])
    assert answered(engine, Probe(spec.key, 0, NextToken((1, 2)))).logits.shape == (264,)
    engine.ask([Probe(spec.key, 0, ENDLESS)])
    until(engine, lambda: engine.history(RUNS[0]).has(20))
    assert_as_alone(engine.history(RUNS[0]), 20)
    ticket = engine.schedule.placements[spec.key].ticket
    assert [spec.key in worker.holds for worker in engine.pool.general] == [False]
    assert (engine.loading, holder(engine).goals) == (False, {ticket: None})
    pid = holder(engine).process.process.pid
    engine.want([])
    until(engine, lambda: not psutil.pid_exists(pid))
    assert (len(engine.pids), pid in engine.pids) == (2, False)


@pytest.mark.parametrize("large_from", [1000, costs.LARGE_PARAMETERS])
def test_long_work_shows_its_parts_gives_way_and_ends_when_it_is_not_wanted(
    engine, spec, monkeypatch, large_from
):
    monkeypatch.setattr(costs, "LARGE_PARAMETERS", large_from)
    long, quick = (Probe(spec.key, 0, x) for x in (ENDLESS, NextToken((3,))))
    engine.want([(spec, Goal(0))])
    assert engine.pool.reserved == (1 if large_from == 1000 else 0)
    pids = engine.pids
    engine.ask([long])
    until(engine, lambda: engine.so_far(long))
    begun = engine.so_far(long)
    assert answered(engine, quick, long).first == 0
    until(engine, lambda: engine.so_far(long) is not begun)
    assert len(engine.so_far(long)[0].text) > len(begun[0].text)
    engine.ask([])
    settle(engine)
    assert answered(engine, Probe(spec.key, 0, NextToken((4,)))).first == 0
    assert (engine.answer(long), engine.so_far(long), engine.pids) == (None, None, pids)


def test_a_worker_that_dies_is_replaced_and_one_that_always_does_is_explained(
    engine, spec, tmp_path, monkeypatch
):
    probe, later = (Probe(spec.key, 0, NextToken((token,))) for token in (1, 2))
    engine.want([(spec, Goal(0))])
    holder(engine).process.process.kill()
    assert answered(engine, probe).first == 0
    (tmp_path / "sitecustomize.py").write_text(DIES_OF_LOADING)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        holder(engine).process.process.kill()
        until(engine, lambda: engine.load_failure(spec))
    assert "lack of memory. Close other programs" in engine.load_failure(spec)
    assert engine.answer(later) == Unanswered(engine.load_failure(spec))
    engine.retry_loading()
    assert (answered(engine, later).first, engine.load_failure(spec)) == (0, "")


def test_a_worker_that_hangs_in_a_probe_is_replaced_and_a_long_probe_is_no_hang(
    engine, spec, monkeypatch
):
    long, quick = (Probe(spec.key, 0, x) for x in (ENDLESS, NextToken((5,))))
    engine.want([(spec, Goal(0))])
    engine.ask([long])
    until(engine, lambda: engine.so_far(long))
    replaced, hung = engine.replaced, psutil.Process(holder(engine).process.process.pid)
    monkeypatch.setattr(engine_module, "PATIENCE", 2.0)
    until(engine, lambda: (late := holder(engine).late) and late.seconds > 3)
    assert engine.replaced == replaced
    hung.suspend()
    engine.ask([quick])
    until(engine, lambda: hung.pid not in engine.pids)
    monkeypatch.setattr(engine_module, "PATIENCE", 20.0)
    assert (answered(engine, quick).first, engine.replaced) == (0, replaced + 1)


def test_a_worker_that_hangs_while_it_loads_is_replaced_and_the_model_is_measured(
    engine, spec, monkeypatch
):
    hung = psutil.Process(engine.pids[0])  # the first idle one is reserved
    hung.suspend()
    replaced = engine.replaced
    engine.want([(spec, Goal(0))])
    assert holder(engine).process.process.pid == hung.pid
    monkeypatch.setattr(engine_module, "PATIENCE", 1.0)
    until(engine, lambda: hung.pid not in engine.pids)
    monkeypatch.setattr(engine_module, "PATIENCE", 20.0)
    until(engine, lambda: not engine.loading)
    assert (engine.replaced, engine.load_failure(spec)) == (replaced + 1, "")
    assert engine.history(spec).measurements[0]["loss"] > 0


def test_a_model_that_cannot_be_loaded_says_why_until_it_is_wanted_anew(engine, spec, tmp_path):
    weights = tmp_path / "model.safetensors"
    weights.rename(tmp_path / "away")
    engine.want([(spec, Goal(0))])
    until(engine, lambda: not engine.loading)
    assert "cannot be loaded" in engine.load_failure(spec)
    probe = Probe(spec.key, 0, NextToken((6,)))
    assert answered(engine, probe) == Unanswered(engine.load_failure(spec))
    (tmp_path / "away").rename(weights)
    engine.want([])
    engine.want([(spec, Goal(0))])
    assert answered(engine, probe).first == 0


BESIDE = """
task = {{ kind = "induction", length = 8 }}
training = {{ steps = 5, seeds = 1 }}
variants = [{{ name = "Real", task = {{ kind = "pretrained", model = '{}' }} }}]
models = [{{ name = "Toy", width = 8, layers = [{{ kind = "attention", causal = true }}] }}]
[lesson.figures]
toy = {{ measure = "probability", example = "1 2 3 1 2" }}
right = {{ variant = "Real" }}
heads = {{ variant = "Real", measure = "heads" }}
sure = {{ variant = "Real", measure = "probability", example = "the cat" }}
last = {{ variant = "Real", measure = "lens", example = "the cat", layer = "layers.5" }}
x = {{ variant = "Real", measure = "probability", example = "the cat", answer = " the" }}
two = {{ variant = "Real", measure = "probability", example = "the cat", answer = "zq" }}
back = {{ variant = "Real", measure = "patched", example = "xyz", second = "wyz" }}
loss = {{ variant = "Real", measure = "loss" }}
"""


def test_a_lesson_measures_a_toy_beside_it_and_a_recording_keeps_the_toy(engine, tmp_path):
    experiment = checked_lesson(parse_experiment(BESIDE.format(tiny(tmp_path / "model"))))
    findings, histories = train_and_assess(engine, experiment, all_goals(experiment))
    failed = {name: str(x) for name, x in findings.figures.items() if isinstance(x, Exception)}
    assert failed == {
        "two": '"zq" is not one token.',
        "loss": "A pretrained model has no figure loss.",
    }
    found = {name: x.least[0] for name, x in findings.figures.items() if name not in failed}
    model = explorer.pretrained(tmp_path / "model")
    odds = model.module()(torch.tensor([model.ids("the cat", True)]))[0, -1].softmax(0)
    wanted = 12, odds.max().item(), odds.max().item(), odds[model.ids(" the")[0]].item()
    assert [found[x] for x in ("heads", "sure", "last", "x")] == pytest.approx(wanted, abs=1e-5)

    save_recording(tmp_path / "both.attx", experiment, histories)
    (tmp_path / "model" / "model.safetensors").unlink()
    assert [x.spec.model.name for x in load_recording(tmp_path / "both.attx").histories] == ["Toy"]
