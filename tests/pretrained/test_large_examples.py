"""An example as large as a photo stands in for the plain tuples wherever it goes."""

import pickle

import numpy as np
import pytest

from explorer.analysis.questions import RunExample, example_of
from explorer.files.stored_answers import load_answers, save_answers


@pytest.mark.parametrize(("least", "most"), [(0, 256), (-1, 70_000)])
def test_it_keeps_its_numbers_when_it_is_sent_or_stored(tmp_path, least, most):
    tokens = np.random.default_rng(0).integers(least, most, (197, 768))
    example, plain = example_of(tokens), tuple(map(tuple, tokens.tolist()))
    assert {plain: True}[example]
    assert {example: True}[pickle.loads(pickle.dumps(example))]
    np.array(example)[:] = 0
    np.testing.assert_array_equal(np.array(example), tokens, strict=True)
    save_answers(tmp_path / "stored", {("run", 0, RunExample(example)): 1.5})
    assert load_answers(tmp_path / "stored") == {("run", 0, RunExample(plain)): 1.5}
