"""A task that is one function."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from explorer.analysis import plan
from explorer.export.script import script_of
from explorer.files.experiments import parse_experiment
from explorer.files.plugins import known_definition
from explorer.plugins.examiner import Request
from explorer.plugins.running import PluginError
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.registry import task_of
from explorer.training.examining import task as examining
from tests import strategies
from tests.export.test_script import imported
from tests.plugins.sources import task


def examples(made, batch):
    for index in range(len(batch)):
        targets = [made.classes[t] if t >= 0 else None for t in batch.targets[index]]
        yield made.names(batch.row(index)), targets


def test_its_examples_follow_the_function_and_none_that_is_held_out_is_trained_on(plugin):
    plugin(task("return x, [None, *(a * b for a, b in zip(x, x[1:]))]"))
    spec = strategies.task("my_rule", length=4)
    made, seen = task_of(spec), training_batch(spec, 0, 0, 4000)
    for given, wanted in examples(made, held_out(spec)):
        assert wanted == [
            None,
            *(str(int(a) * int(b)) for a, b in pairwise(given)),
        ]
    assert made.classes[:12] == tuple(map(str, [*range(11), 12]))
    assert not {x.tobytes() for x in seen.tokens} & {x.tobytes() for x in held_out(spec).tokens}
    longer = held_out(spec, strategies.task("my_rule", length=7))
    assert longer.tokens.shape[1] == 7
    script = imported(script_of(strategies.run("gru", on={"kind": "my_rule", "length": 3}), 1))
    assert np.array_equal(script.task.solve(np.array([[[2], [3], [1]]])), [[-1, 6, 3]])


def test_a_test_set_with_other_settings_loses_the_inputs_that_training_has(plugin):
    plugin(task("x[0] %= firsts\nreturn x, x", "length: int = 3, firsts: int = 10"))
    spec, other = strategies.task("my_rule"), strategies.task("my_rule", firsts=5)
    tested, trained = (
        {tuple(given) for given, _ in examples(task_of(spec), batch)}
        for batch in (held_out(spec, other), training_batch(spec, 0, 0, 4000))
    )
    assert len(tested) > 50
    assert tested.isdisjoint(trained)


@pytest.mark.parametrize(
    ("body", "form"),
    [
        ("return x, 'big' if sum(x) > 27 else 'small'", "pooled"),
        ("return x[: 2 + x[0] % 3], [max(x[:2])]", "pooled"),
        ("return x, sorted(set(x))", "sequence"),
        ("return x[:-1], x[1:]", "next_token"),
        ("return ''.join(map(str, x)), ''.join(map(str, x[::-1]))", ""),
    ],
)
def test_the_targets_say_what_form_it_has(plugin, body, form):
    plugin(task(body))
    shape = task_of(strategies.task("my_rule")).shape
    assert "".join(x for x in ("pooled", "sequence", "next_token") if getattr(shape, x)) == form


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return x", "must return two things"),
        ("return x, [t / 3 for t in x]", "a whole number or a word"),
        ("return [1], [1]", "at least two different inputs"),
        ("return x, [x[9]]", "IndexError"),
        ("return x * 200, 1", "1 to 1,024 tokens"),
    ],
)
def test_a_mistake_is_told_with_its_line(plugin, body, words):
    plugin(task(body))
    (problem,) = plan.problems(parse_experiment('task.kind = "my_rule"\n[[models]]\nlayers = []'))
    assert problem.message.startswith("mine.py, line 5: ")
    assert words in problem.message


def test_a_target_too_few_is_pointed_out_beside_the_task(plugin):
    plugin(task("return x, x[1:]"))
    found = plan.problems(parse_experiment('task.kind = "my_rule"\n[[models]]\nlayers = []'))
    assert "6 tokens has 5 targets" in next(x.message for x in found if x.where[0] == "task")


def examined_here(plugin, monkeypatch, seconds_a_call):
    """On a clock that only the function moves."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(examining, "time", clock)

    def slow(random):
        clock.now += seconds_a_call
        return random.integers(10, size=48), 1

    monkeypatch.setattr(examining, "load_plugin", lambda _: slow)
    plugin(task("return x, x"))
    return examining.examine(
        Request(known_definition(("task", "my_rule")), {}), lambda seconds: None
    )


def test_a_long_task_that_takes_minutes_gets_all_its_examples(plugin, monkeypatch):
    assert examined_here(plugin, monkeypatch, 0.01).rows == 20_000


def test_a_task_that_would_take_hours_is_refused_with_the_time(plugin, monkeypatch):
    with pytest.raises(PluginError, match=r"would take 333 minutes.*limit is 10\. Make"):
        examined_here(plugin, monkeypatch, 1)
