"""Counting what is frozen, and what that saves."""

import pytest

from explorer.analysis import costs
from explorer.analysis.frozen import locks_by_part, parameters_in_words
from explorer.spec import size
from explorer.spec.shape import Shape
from explorer.spec.templates import TEMPLATES, template
from explorer.spec.weights import trainable_count

SHAPE = Shape(length=6, answers=6, vocabulary=(10,), classes=10, pooled=False)
FROZEN = ["embedding.table", "layers.0", "readout.classify.bias"]


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_locks_and_the_costs_agree_with_the_weights(name):
    model = template(name).but(frozen=FROZEN)
    locks = locks_by_part(model, SHAPE)
    for part in size.parts(model, SHAPE):
        lock = locks[part.name]
        assert lock.total == part.cost.parameters
    assert sum(x.total - x.frozen for x in locks.values()) == trainable_count(model, SHAPE)
    wider = model.but(width=2 * model.width)
    assert sum(costs.trainable_at(model, SHAPE, 6, wider.width)) == trainable_count(wider, SHAPE)


def test_a_frozen_parameter_takes_no_memory_for_a_gradient_or_the_optimiser():
    free = template("Transformer")
    locked = free.but(frozen=["embedding.table"])
    free_bytes, locked_bytes = (
        costs.amount_at(model, SHAPE, 6, free.width, "memory", 8) for model in (free, locked)
    )
    assert free_bytes - locked_bytes == 3 * 4 * 10 * free.width


def test_a_models_size_says_how_many_of_its_parameters_train():
    model = template("Transformer")
    total = size.total(model, SHAPE).parameters
    said = [
        parameters_in_words(model.but(frozen=frozen), SHAPE)[0]
        for frozen in ([], ["readout.classify.bias"], [""])
    ]
    assert said == [
        f"{total:,} parameters",
        f"{total - 10:,} of {total:,} parameters train",
        f"{total:,} frozen parameters",
    ]
