import pytest

from explorer.files.experiments import parse_experiment

SMALL = """
task = { kind = "reverse", length = 4, symbols = 4 }
training = { steps = 10, seeds = 2, batch = 8 }
models = [
  { name = "Loop", width = 8, layers = [{ kind = "lstm", bidirectional = true, forget_bias = 2 }] },
  { name = '<b>=1.5"', width = 8, position = "learned", layers = [{ kind = "attention" }] },
]
"""


@pytest.fixture
def experiment():
    return parse_experiment(SMALL)
