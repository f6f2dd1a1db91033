"""Waiting for an engine, and comparing what it found with training in this process."""

import time
from functools import cache

import numpy as np

from explorer.engine.messages import Goal
from explorer.training.run import train_run
from tests.strategies import run

RUNS = [
    run("attention", "mlp", position="learned", dropout=0.1),
    run("lstm", augment_mirror=True, training={"seed": 1, "optimiser": "sgd"}),
    run("conv", decoder=[{"kind": "gru"}], on={"kind": "add", "digits": 1}),
]


def until(engine, condition):
    """The limit only turns a test that would wait for ever into one that fails."""
    limit = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < limit, "the engine is stuck"
        engine.wait(0.05)
        engine.poll()


def settle(engine):
    until(engine, lambda: not engine.busy)


def reach(engine, specs, step):
    engine.want((spec, Goal(step)) for spec in specs)
    until(engine, lambda: all(engine.history(spec).has(step) for spec in specs))


@cache
def alone(spec, steps):
    return train_run(spec, steps, snapshots=True)


def assert_as_alone(history, steps):
    expected = alone(history.spec, steps)
    for step, measurement in expected.measurements.items():
        assert history.measurements[step] | {"seconds": 0} == measurement | {"seconds": 0}
    np.testing.assert_array_equal(history.snapshots[steps], expected.snapshots[steps])
