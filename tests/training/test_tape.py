from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import assume, given

from explorer.analysis import plan
from explorer.spec.experiment import Experiment
from explorer.spec.run import entrants
from explorer.spec.templates import TEMPLATES, template
from explorer.spec.training import Training
from explorer.training import batch_gradient as batch_gradient
from explorer.training.run import Run
from explorer.training.tape import OffTapeError, Tape, can_record
from tests import strategies as some
from tests.strategies import run, seeded


def race(specs, steps, patience):
    """The runs take turns, as in a worker. Also counts the steps that autograd was spared."""
    played, play = [], batch_gradient._Recorded.play

    def spy(*arguments):
        played.append(play(*arguments))
        return played[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch_gradient, "_PATIENCE", patience)
        patch.setattr(batch_gradient._Recorded, "play", spy)
        runs = [Run(spec) for spec in specs]
        for _ in range(steps):
            for each in runs:
                each.advance()
    found = [vars(each.checkpoint()) for each in runs]
    for saved in found:
        saved["sums"].pop("seconds", None)
    return found, sum(result is not None for result in played)


def taped_steps(spec, steps=6):
    """Of two seeds, whose numbers must be those that autograd alone gives."""
    specs = spec, replace(spec, seed=1)
    taped, count = race(specs, steps, patience=1)
    np.testing.assert_equal(taped, race(specs, steps, patience=steps)[0])
    return count


@seeded(80)
@given(some.ANY_MODEL, some.ANY_TASK)
def test_a_tape_never_changes_a_bit_of_any_run(model, task):
    training = Training(batch=3, seeds=1, output_temperature=2.0)
    experiment = Experiment(task=task, models=[model], training=training)
    assume(not plan.problems(experiment))
    taped_steps(entrants(experiment)[0].runs[0])


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("shortest", [6, 5])
def test_every_template_is_played_from_a_tape(name, shortest):
    task = some.task("reverse", length=6, min_length=shortest)
    model = template(name).but(dropout=0.0)
    assert taped_steps(entrants(Experiment(task=task, models=[model]))[0].runs[0]) == 10


@pytest.mark.parametrize("fields", [{"dropout": 0.5}, {"changes": [{"step": 4, "silence": 0}]}])
def test_a_run_whose_steps_differ_is_left_to_autograd(fields):
    for change in fields.get("changes", ()):
        change["layer"] = "layers.0"
    assert taped_steps(run("attention", **fields)) == 0


def test_a_tape_that_disagrees_with_autograd_is_dropped(monkeypatch):
    assert can_record()
    monkeypatch.setattr(Tape, "play", lambda tape: None)
    assert taped_steps(run("mlp")) == 0


def test_a_tape_repeats_writes_in_place_and_notices_another_branch():
    x = torch.tensor([1.0, 2.0])

    def compute():
        total = torch.ones(2).add_(x).unsqueeze_(0)
        return [total * 2 if (x > 0).all() else total]

    tape = Tape(compute, [x])
    for values in ([3.0, 4.0], [5.0, 6.0]):
        x.copy_(torch.tensor(values))
        tape.play()
        assert torch.equal(tape.outputs[0], compute()[0])
    x[0] = -1
    with pytest.raises(OffTapeError):
        tape.play()


@pytest.mark.parametrize("compute", [lambda x: x + torch.rand(2), lambda x: x[x > 1]])
def test_chance_and_shapes_that_depend_on_values_cannot_be_recorded(compute):
    x = torch.tensor([1.0, 2.0])
    with pytest.raises(OffTapeError):
        Tape(lambda: [compute(x)], [x])


def test_a_result_that_is_read_again_late_is_not_overwritten_in_between():
    x = torch.arange(6.0)

    def compute():
        early = (x + 1).view(2, 3).T[1:]
        late = (((x * 2).exp() + 3).log() - x).sum()
        return [early * late, x.new_zeros(6).index_add_(0, torch.arange(6) // 2, x)]

    tape = Tape(compute, [x])
    for _ in range(2):
        x.mul_(-0.5)
        tape.play()
        assert all(map(torch.equal, tape.outputs, compute()))


@pytest.mark.parametrize("causal", [False, True])
def test_the_softmax_for_short_rows_gives_the_gradient_of_the_usual_one(causal, monkeypatch):
    found = []
    for register in (0, 1000):
        monkeypatch.setattr("explorer.training.loaded_model._REGISTER", register)
        spec = run({"kind": "attention", "causal": causal})
        assert taped_steps(spec) == 10
        started = Run(spec)
        found.append((*started.differentiate(), started.measure()["loss"]))
    torch.testing.assert_close(*found)
