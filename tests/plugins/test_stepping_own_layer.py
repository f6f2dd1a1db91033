"""One step of a model with a user's layer."""

import pytest

from explorer.analysis.questions import TakeStep, example_of
from explorer.tasks.data import held_out
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes import answer
from tests.plugins.sources import layer
from tests.plugins.test_layers import examined


@pytest.mark.parametrize("name", ["mix.weight", "gain"])
def test_a_nudge_checks_its_gradient_even_if_it_draws_random_numbers(plugin, name):
    init = "self.gain = nn.Parameter(torch.tensor(1.5))"
    plugin(layer("return self.gain * self.mix(x) + torch.randn_like(x)", init=init))
    spec, _ = examined()
    loaded = LoadedModel(spec)
    (whole_name,) = (x for x, _ in loaded.network.named_parameters() if x.endswith(name))
    question = TakeStep(example_of(held_out(spec.task).row(0)), 0, whole_name)
    found = answer(loaded, 0, to_numpy(loaded.weights), question)
    assert found.tensor.name == whole_name
    gradient = found.tensor.gradient[found.tensor.cell]
    assert found.tensor.nudged_slope == pytest.approx(gradient, rel=0.01)
    assert found.losses[1] < found.losses[0]
