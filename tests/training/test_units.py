"""The tables of an MLP's units, against a plain loop over the held-out examples."""

from collections import defaultdict

import numpy as np
import pytest

from explorer.analysis.questions import MeasureUnits
from explorer.files.experiments import parse_experiment
from explorer.spec.run import entrants
from explorer.tasks.data import held_out
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import train_run


def measured(rule):
    experiment = parse_experiment(f"""
        task = {{ kind = "rule", rule = "{rule}", length = 6, symbols = 3 }}
        models = [{{ width = 8, layers = [{{ kind = "attention" }}, {{ kind = "mlp" }}] }}]
    """)
    spec = entrants(experiment)[0].runs[0]
    loaded, weights = LoadedModel(spec), train_run(spec, 0).snapshots[0]
    return loaded, probes.answer(loaded, 0, weights, MeasureUnits("layers.1"))


def test_a_cell_is_the_mean_activity_for_its_own_token_and_the_other():
    loaded, found = measured("(x[i] + 2 * x[n-1-i]) % 3")
    batch, tensors, seen = held_out(loaded.spec.task), {}, defaultdict(list)
    loaded.logits(batch, loaded.context(tensors))
    for row, hidden in zip(batch.tokens[:, :, 0], tensors["layers.1.hidden"].tolist(), strict=True):
        for own, other, activity in zip(row, row[::-1], hidden, strict=True):
            seen[own, other].append(activity)
    assert len(seen) == 9
    for (own, other), activities in seen.items():
        expected = np.mean(activities, axis=0)[found.units]
        assert found.means[:, own, other] == pytest.approx(expected, abs=1e-5)
        assert found.answers[own, other] == (own + 2 * other) % 3
    assert found.means[0].std() > found.means[-1].std()


def test_an_answer_that_two_tokens_do_not_settle_is_not_tabled():
    assert (measured("(x[n-1-i] + i) % 3")[1].answers == -1).all()
    assert np.isnan(measured("x[i]")[1].means).all()
