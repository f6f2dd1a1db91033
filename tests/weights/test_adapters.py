"""LoRA: what trains, what it computes, and how far it has moved. tests/hub compares with peft."""

import re
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torch.utils.flop_counter import FlopCounterMode

from explorer.analysis import questions
from explorer.analysis.costs import cost_of_a_step, cost_of_its_start
from explorer.analysis.starts import snapshot_layout
from explorer.engine.free_memory import require_free_memory
from explorer.figures.weight_tables import WeightTables, tensor_title
from explorer.nets.adapters import merged
from explorer.nets.build import build
from explorer.spec import size
from explorer.spec.adapters import is_adapter
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.weights import count, weight_shapes
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import Run, train_run
from tests.strategies import ANY_MODEL, ANY_TASK, assume_fits, run, seeded
from tests.weights.families import race_of, weights_at

BASE = {"name": "Base", "width": 8, "layers": [{"kind": "attention"}, {"kind": "mlp"}]}
TUNED = {"name": "Tuned", "start": {"model": "Base"}, "lora": 2}


def tuned_run(*later, **fields):
    return entrants(race_of(BASE, TUNED | fields, *later))[-1].runs[0]


def with_random_adapters(network):
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if is_adapter(name):
                parameter.normal_(0, 0.3, generator=torch.Generator().manual_seed(0))
    return network.eval()


@seeded(40)
@given(ANY_MODEL, ANY_TASK, st.integers(1, 3))
def test_any_model_starts_unchanged_merges_and_costs_what_the_formulas_say(plain, task, rank):
    shape, adapted = task_of(task).shape, plain.but(lora=rank)
    assume_fits(adapted, shape)
    batch = held_out(task)[:1]
    assume(batch.at.shape[1] == shape.answers and batch.tokens.shape[1] == shape.length)

    def logits_and_work(network):
        with FlopCounterMode(display=False) as counter:
            logits = network(*map(torch.tensor, (batch.tokens, batch.at, batch.targets)))
        return logits, counter.get_total_flops() // 2

    network = build(adapted, shape, 0).eval()
    built = [(name, tuple(x.shape)) for name, x in network.named_parameters()]
    assert list(weight_shapes(adapted, shape).items()) == built
    assert count(dict(built)) == size.total(adapted, shape).parameters

    before, plain_work = logits_and_work(build(plain, shape, 0).eval())
    at_first, work = logits_and_work(network)
    assert torch.equal(at_first, before)
    extra = size.total(adapted, shape).multiply_adds - size.total(plain, shape).multiply_adds
    assert work - plain_work == extra

    tuned, _ = logits_and_work(with_random_adapters(network))
    torch.testing.assert_close(logits_and_work(merged(network))[0], tuned, atol=1e-4, rtol=1e-3)


def test_only_the_adapters_move_and_a_lock_stops_those_too():
    spec = tuned_run(frozen=["layers.0"], training={"weight_decay": 0.5})
    history, base = train_run(spec, 20, snapshots=True), train_run(spec.parent, 6)
    first, last = weights_at(history, 0), weights_at(history, 20)
    moved = {name for name in first if first[name].tobytes() != last[name].tobytes()}
    assert moved == {f"layers.1.layer.{x}.lora_{y}" for x in ("up", "down") for y in "ab"}
    assert history.measurements[0]["loss"] == base.measurements[6]["loss"]


@pytest.mark.parametrize("lora", [0, 2])
def test_the_distance_moved_is_that_of_the_merged_weights(lora):
    again = {"name": "Again", "start": {"model": "Tuned"}}  # whose adapters do not start at zero
    spec = tuned_run(again, lora=lora)
    assert spec.model.lora == lora
    history = train_run(spec, 10, snapshots=True)

    def layer_at(step):
        loaded = LoadedModel(spec)
        loaded.load(history.snapshots[step])
        named = merged(loaded.network).layers[1].named_parameters()
        return torch.cat([x.flatten() for name, x in named if not is_adapter(name)]).detach()

    first = weights_at(history, 0)
    own = [x for name, x in first.items() if name.startswith("layers.1") and not is_adapter(name)]
    expected = (layer_at(10) - layer_at(0)).norm() / np.linalg.norm(np.concatenate(own, axis=None))
    assert history.measurements[10]["moved:layers.1"] == pytest.approx(float(expected), rel=1e-3)
    assert history.measurements[0]["moved"] == 0


def test_a_resumed_run_still_knows_its_start():
    spec = tuned_run()
    inherited = train_run(spec.parent, 6).snapshots[6]
    whole = train_run(spec, 10, snapshots=True)
    resumed = Run(spec, train_run(spec, 7).checkpoints[7], inherited)
    with resumed.as_started():
        np.testing.assert_array_equal(resumed.weights, whole.snapshots[0])
    while resumed.step < 10:
        resumed.advance()
    np.testing.assert_array_equal(resumed.weights, whole.snapshots[10])
    assert resumed.measure()["moved"] == whole.measurements[10]["moved"]


def test_the_maths_page_shows_the_matrix_with_its_adapter():
    spec = tuned_run()
    snapshot = train_run(spec, 10).snapshots[10]
    named = snapshot_layout(spec).named(snapshot)
    w, a, b = (named[f"layers.1.layer.up.{x}"] for x in ("weight", "lora_a", "lora_b"))
    example = questions.example_of(held_out(spec.task).row(0))
    shown = probes.answer(LoadedModel(spec), 10, snapshot, questions.Inside(example, "layers.1"))
    np.testing.assert_allclose(shown["first matrix"], w + b @ a, atol=1e-6)


def test_an_adapter_has_tables_of_its_own_which_stand_as_in_x_a_b():
    spec = tuned_run()
    tensors = weights_at(train_run(spec, 0), 0)
    tables = WeightTables(spec.model, task_of(spec.task), tensors, ("layers.0", 1))
    sizes = {tensor_title(name): tables.table(name).places.shape for name in tables.names}
    assert (sizes["Query adapter A"], sizes["Query adapter B"]) == ((8, 2), (2, 8))


def test_what_cannot_have_these_adapters_is_refused():
    with pytest.raises(BadInputError, match="none of its layers can have an adapter"):
        race_of({"layers": [{"kind": "gru"}], "lora": 2})
    with pytest.raises(BadInputError, match="adapters of rank 2, which come with it"):
        tuned_run({"name": "Again", "start": {"model": "Tuned"}, "lora": 3})
    with pytest.raises(BadInputError, match="Set lora = 2"):
        tuned_run(BASE | {"name": "With layers", "start": {"model": "Tuned"}})


@pytest.mark.parametrize("fields", [{"lora": 2}, {"frozen": ["embedding", "layers.0"]}, {}])
def test_the_cost_of_a_step_counts_only_the_gradients_that_are_computed(fields):
    trained = Run(run("mlp", "mlp", "mlp", width=32, **fields))
    with FlopCounterMode(display=False) as counter:
        trained.differentiate()
    # The formula also goes back through the first map that trains, which autograd is spared.
    assert cost_of_a_step(trained.spec) == pytest.approx(counter.get_total_flops() / 2, rel=0.15)


def test_the_cost_of_a_tuned_model_includes_its_ancestors():
    spec = tuned_run({"name": "Again", "start": {"model": "Tuned", "step": 2}})
    base, tuned = spec.parent.parent, spec.parent
    assert cost_of_its_start(spec) == 6 * cost_of_a_step(base) + 2 * cost_of_a_step(tuned)


def test_what_will_not_fit_is_refused_with_a_batch_that_does():
    def with_batch(batch):
        task, model = {"kind": "reverse", "length": 512}, BASE | {"width": 256}
        return race_of(model, task=task, training={"batch": batch, "seeds": 1})

    with pytest.raises(BadInputError, match="Set batch = ") as refusal:
        with_batch(4096)
    advised = int(re.search(r"batch = (\d+)", str(refusal.value))[1])
    with_batch(advised)
    with pytest.raises(BadInputError, match="GB of memory"):
        with_batch(advised + 1)


def test_a_step_that_the_free_memory_cannot_hold_is_refused_likewise(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1_000_000))
    with pytest.raises(BadInputError, match="are free") as refusal:
        require_free_memory(tuned_run(training={"batch": 4096}))
    advised = int(re.search(r"batch = (\d+)", str(refusal.value))[1])
    require_free_memory(tuned_run(training={"batch": advised}))
