import pytest

from explorer.files.experiments import parse_experiment
from explorer.files.recording import save_recording
from explorer.spec.run import entrants
from explorer.training.run import train_run

SMALL = """
title = "Small"
task = { kind = "reverse", length = 4, symbols = 4 }
training = { steps = 12, seeds = 2, batch = 8 }
tests = [{ name = "Longer", task = { length = 6 } }]
variants = [{ name = "SGD", training = { optimiser = "sgd", seeds = 1 } }]

[[models]]
name = '<b>=1+1"'
width = 8
position = "learned"
dropout = 0.1
layers = [{ kind = "attention" }]

[[models]]
name = "Wild"
width = 4
layers = [{ kind = "mlp", hidden = 4 }]
training = { learning_rate = 1e20 }
"""


@pytest.fixture(scope="session")
def small():
    return parse_experiment(SMALL)


@pytest.fixture(scope="session")
def small_histories(small):
    return [train_run(spec, e.steps, snapshots=True) for e in entrants(small) for spec in e.runs]


@pytest.fixture(scope="session")
def small_bytes(small, small_histories, tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "small.attx"
    save_recording(path, small, small_histories)
    return path.read_bytes()
