"""What Python says when a student's own layer changes, peeks, or gets the wrong setting."""

import numpy as np
import pytest
import torch

import explorer
from explorer import BadInputError
from explorer.analysis.measures import format_value


def study(**settings):
    return {
        "task": {"kind": "induction"},
        "training": {"steps": 5, "seeds": 2},
        "models": [{"name": "Mine", "layers": [{"kind": "mine", **settings}]}],
    }


def define(gain):
    @explorer.layer("mine")
    class Mine(torch.nn.Module):
        def __init__(self, width: int, ahead=0):
            super().__init__()
            self.mix, self.ahead = torch.nn.Linear(width, width), ahead

        def forward(self, x):
            weights = x.new_ones(x.shape[1], x.shape[1]).tril(self.ahead).expand(len(x), -1, -1)
            return gain * self.mix(explorer.show("weights", weights) @ x)


def test_training_says_that_changed_code_is_why_it_starts_again(capsys):
    define(1.0)
    results = explorer.train(study(), workers=1)
    explorer.train(results, workers=1)
    assert capsys.readouterr().err == ""

    run = results.runs[0]
    [weights] = run.attention("1 2 3")["layers.0"]
    assert (np.isnan(weights) == ~np.tri(3, dtype=bool)).all()
    with pytest.raises(BadInputError, match="give your layer a setting, and sweep that"):
        run.silenced({"layers.0": [0]})
    norms = [each.curve("gradient")[1][-1] for each in results.runs]
    assert results.summary("gradient").table()["gradient_mean"] == [pytest.approx(np.mean(norms))]

    define(2.0)
    explorer.train(results, workers=1)
    assert 'The layer "mine" has changed' in capsys.readouterr().err


def test_a_model_that_can_copy_the_answer_is_named(capsys):
    define(1.0)
    results = explorer.train(study(ahead=1), seeds=1, workers=1)
    assert "Note: Mine: " in capsys.readouterr().err
    assert "can see the next token" in repr(results.runs[0])


def test_a_wrong_setting_leads_to_the_right_one():
    define(1.0)
    with pytest.raises(BadInputError, match="write ahead: float = 0 in your code"):
        explorer.load(study(ahead=0.5))
    with pytest.raises(BadInputError, match=r"Try models\.Mine\.layers\.0\.ahead\."):
        explorer.sweep(study(), {"ahead": [0, 1]})


@pytest.mark.parametrize(
    ("share", "text"), [(0.9977, "99.8%"), (0.9998, "99.9%"), (0.9897, "98.9%"), (1, "100%")]
)
def test_a_score_is_rounded_but_never_up_to_solved_or_to_all(share, text):
    assert format_value(share, share=True) == text
