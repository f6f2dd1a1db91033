"""The one worker that holds a pretrained model, beside those that train."""

import psutil
import pytest
import torch

import explorer
from explorer.analysis.questions import NextToken, Write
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


@pytest.fixture(scope="module")
def engine():
    with Engine(2) as shared:
        yield shared


@pytest.fixture
def spec(engine, tmp_path):
    own = entrants(parse_experiment(experiment_on(tiny(tmp_path))))[0].runs[0]
    engine.want([])
    settle(engine)
    return own


def answered(engine, *probes):
    engine.ask(probes)
    until(engine, lambda: engine.answer(probes[0]) is not None)
    return engine.answer(probes[0])


def test_one_worker_is_lent_while_the_others_train_and_ends_with_the_model(engine, spec):
    before = engine.pids
    engine.want([(spec, Goal(0)), (RUNS[0], Goal(20))])
    assert sorted(engine.pids) == sorted(before)
    assert answered(engine, Probe(spec.key, 0, NextToken((1, 2)))).logits.shape == (264,)
    settle(engine)
    assert_as_alone(engine.history(RUNS[0]), 20)
    holder = engine.hosts[spec.key].process.process.pid
    engine.want([])
    until(engine, lambda: not psutil.pid_exists(holder))
    assert (len(engine.pids), holder in engine.pids) == (2, False)


def test_long_work_shows_its_parts_gives_way_and_ends_when_it_is_not_wanted(engine, spec):
    long, quick = (Probe(spec.key, 0, x) for x in (ENDLESS, NextToken((3,))))
    engine.want([(spec, Goal(0))])
    engine.ask([long])
    until(engine, lambda: engine.so_far(long))
    begun = engine.so_far(long)
    assert answered(engine, quick, long).first == 0
    until(engine, lambda: engine.so_far(long) is not begun)
    assert len(engine.so_far(long)[0].text) > len(begun[0].text)
    engine.ask([])
    assert not engine.busy
    assert answered(engine, Probe(spec.key, 0, NextToken((4,)))).first == 0
    assert engine.answer(long) is None


def test_a_worker_that_dies_is_replaced_once_and_then_explained(engine, spec):
    probe = Probe(spec.key, 0, NextToken((1,)))
    engine.want([(spec, Goal(0))])
    host = engine.hosts[spec.key]
    host.process.process.kill()
    assert answered(engine, probe).first == 0
    for _ in range(2):
        (process := host.process).process.kill()
        until(engine, lambda process=process: host.process is not process)
    assert "lack of memory" in host.failure
    assert isinstance(engine.answer(Probe(spec.key, 0, NextToken((2,)))), Unanswered)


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
