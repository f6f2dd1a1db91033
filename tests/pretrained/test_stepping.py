"""One step of a published model, whose frozen weights other runs share."""

import numpy as np
import pytest
import torch

from explorer.analysis import costs
from explorer.analysis.questions import TakeStep, example_of
from explorer.files.opening import load_experiment
from explorer.spec.run import entrants
from explorer.tasks.data import held_out
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes import answer
from tests.tiny import race_with, tiny


def test_a_step_of_a_partly_frozen_model_is_checked_and_writes_to_no_weight(tmp_path, monkeypatch):
    monkeypatch.setattr(costs, "LARGE_PARAMETERS", 1000)
    race = race_with(tiny(tmp_path / "tiny"), 'frozen = ["embedding", "layers.0", "layers.1"]')
    (tmp_path / "race.toml").write_text(race)
    spec = entrants(load_experiment(tmp_path / "race.toml"))[-1].runs[0]
    loaded = LoadedModel(spec)
    before = {name: x.clone() for name, x in loaded.network.state_dict().items()}
    question = TakeStep(example_of(held_out(spec.task).row(0)), 3)
    found = answer(loaded, 0, to_numpy(loaded.weights), question)
    assert list(found.shapes) == list(loaded.layout.trainable)
    tensor = found.tensor
    assert tensor.nudged_slope == pytest.approx(tensor.gradient[tensor.cell], rel=0.01)
    assert len(tensor.nudged) == 4
    assert found.losses[1] < found.losses[0]
    assert np.all(found.arriving["embedding"][:4] > 0)
    assert all(torch.equal(x, before[name]) for name, x in loaded.network.state_dict().items())
