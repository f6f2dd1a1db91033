"""What is said about a `start`, `frozen` or `weights` that cannot work."""

import re
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from explorer.files.experiments import parse_experiment, save_experiment
from explorer.files.opening import load_experiment
from explorer.files.recording import save_recording
from explorer.spec.problems import BadInputError
from tests.weights.families import BASE, first_weights, race_of, record

BIAS = "readout.classify.bias"


def refused(message):
    return pytest.raises(BadInputError, match=re.escape(message))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"start": {"model": "Tuned"}}, "depends on itself: Tuned starts from Tuned"),
        ({"start": {"model": "Bsae"}}, 'no such model. Did you mean "Base"'),
        ({"start": {"model": "Base", "race": "Early"}}, 'in "Early", but there is no such race'),
        ({"start": "Base"}, "start must be a table"),
        ({"start": {}, "layers": []}, "names no model and no file"),
        ({"start": {"model": "Base", "pretrained": "a/b"}}, "a published model or another one"),
        ({"start": {"file": "gone.attx"}}, "gone.attx: there is no such file"),
        ({"start": {"file": "weights.pt"}}, "only a recording (.attx) or a .safetensors"),
        ({"width": 16}, "width comes with the start, where it is 8"),
        (
            {"width": 8, "layers": [{"kind": "dense", "hidden": 5}]},
            "has the shape (4, 32) in its start, Base, and (5, 32) here. Give it the layers",
        ),
        ({"new_tokens": 3}, "new_tokens follows from a model's start"),
        ({"start_positions": 900}, "start_positions follows from a model's start"),
        ({"frozen": ["layers.1"]}, 'no weight\'s name begins with "layers.1"'),
        ({"frozen": ["embeding"]}, 'Did you mean "embedding"'),
        ({"weights": {BIAS: [1, 2]}}, f'"{BIAS}" is written with the shape (2,), and the model'),
        ({"weights": {"readout.bias": [1, 2, 3]}}, f'Did you mean "{BIAS}"'),
        ({"weights": {f"{BIAS}[3]": 1}}, "lies outside its tensor, which has the shape (3,)"),
        ({"weights": {f"{BIAS}[0, 0]": 1}}, "lies outside its tensor"),
        ({"weights": {f"{BIAS}[-1]": 1}}, "has an index that cannot be read"),
        ({"weights": {f"{BIAS}[0]": [1, 2]}}, "with the shape (2,), and the model needs ()"),
        ({"weights": {f"{BIAS}[0]": 1, f"{BIAS.upper()} [ 0 ]": 2}}, "is given twice"),
        ({"only_in": "Mian"}, 'there is no race "Mian". Did you mean "Main"'),
        ({"start": {"file": "base.attx", "step": 3}}, "only a model of this experiment"),
        ({"weights": {BIAS: [[1], [2, 3]]}}, "differ in length"),
        ({"weights": {BIAS: [1, "2", 3]}}, "must hold only numbers"),
        ({"weights": {BIAS: [1, float("nan"), 3]}}, "finite numbers"),
        ({"weights": {BIAS: [1, 1e39, 3]}}, "finite numbers"),
    ],
)
def test_the_message_names_the_cause(fields, message):
    with refused(message):
        race_of(BASE, {"name": "Tuned", "start": {"model": "Base"}} | fields)


def test_a_circle_of_starts_is_spelt_out():
    pairs = ("A", "B"), ("B", "C"), ("C", "B")
    with refused("depends on itself: B starts from C starts from B"):
        race_of(*({"name": name, "start": {"model": start}} for name, start in pairs))


def test_a_start_in_a_race_of_another_size_names_the_tensor_and_both_shapes():
    tuned = {"name": "Tuned", "start": {"model": "Base", "race": "Wider"}}
    with refused("(4, 32) here. The layers are the same, so the task is what differs."):
        race_of(BASE, tuned, variants=[{"name": "Wider", "task": {"length": 6}}])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x | {BIAS: np.zeros(7, "f4")}, "mine.safetensors, and (3,) here"),
        (lambda x: x | {"more": np.zeros(2, "f4")}, 'has "more" of shape (2,)'),
        (lambda x: {k: x[k] for k in x if k != BIAS}, f'lacks "{BIAS}", which has the shape (3,)'),
        (lambda x: x | {BIAS: np.full(3, np.inf, "f4")}, "not finite"),
    ],
)
def test_a_file_of_weights_that_does_not_fit(change, message):
    safetensors.numpy.save_file(change(first_weights(race_of(BASE))), "mine.safetensors")
    with refused(message):
        race_of(BASE | {"start": {"file": "mine.safetensors"}})


@pytest.mark.parametrize("name", ["mine.safetensors", "mine.attx"])
@pytest.mark.parametrize("data", [b"", b"\x80\x04cos\nsystem\n.", b"PK\x03\x04"])
def test_a_file_of_something_else(name, data):
    Path(name).write_bytes(data)
    with refused(f"it cannot start from {Path(name).resolve()}"):
        race_of(BASE | {"start": {"file": name}})


def test_a_recording_must_say_which_model_and_have_trained_it():
    pair = race_of(BASE, {"name": "Other", "layers": []})
    record("pair.attx", pair)
    with refused("several models. Name one as model: Base, Other"):
        race_of({"start": {"file": "pair.attx"}})
    with refused('it has no model "Bass"'):
        race_of({"start": {"file": "pair.attx", "model": "Bass"}})
    save_recording(Path("pair.attx"), pair, [])
    with refused('no run of "Base" in it has reached its last step, 6'):
        race_of({"start": {"file": "pair.attx", "model": "Base"}})


def test_a_start_that_has_changed_since_the_experiment_was_saved():
    record("base.attx", race_of(BASE))
    tuned = race_of(BASE | {"start": {"file": "base.attx"}})
    save_experiment(tuned, Path("tuned.toml"))
    record("base.attx", race_of(BASE | {"width": 4}))
    with refused('"embedding.table" has the shape (3, 4) in its start, base.attx, and (3, 8)'):
        load_experiment(Path("tuned.toml"))


def test_a_dotted_name_means_the_same_with_and_without_quotes():
    text = 'task = { kind = "reverse" }\n[[models]]\nlayers = []\nweights = { %s = [1, 2] }'
    spellings = f'"{BIAS}"', BIAS, "Readout.Classify.Bias"
    assert [parse_experiment(text % x).models[0].weights for x in spellings] == [{BIAS: [1, 2]}] * 3
