"""Users' files depend on all of this. To change any of it is to make a new format."""

import tomllib
from pathlib import Path

import pytest

from explorer.files.experiments import parse_experiment, to_data
from explorer.files.opening import load_experiment
from explorer.spec.experiment import Experiment, TestSet, Variant
from explorer.spec.fields import settings_of
from explorer.spec.layers import LAYERS
from explorer.spec.model import Model
from explorer.spec.task import TASKS
from explorer.spec.training import Change, Training

SAMPLES = Path(__file__).parents[1] / "samples"
HEADS = {"heads": 2, "score": "scaled_dot", "temperature": 1.0}
SIZED = {"min_length": 0}
FROM_FILE = {"file": "", "encoding": "", "sheet": "", "contents": "", "read_as": ""}
KEYED = SIZED | {"keys": 0}


def defaults(spec, *ignored):
    return spec().model_dump(exclude={"kind", "recorded_data", *ignored})


def test_the_defaults_of_the_smallest_file():
    found = parse_experiment('task.kind = "sort"\n[[models]]\nlayers = []').model_dump()
    assert found.pop("training") == {
        "objective": "examples",
        "reward": "vowels",
        "leash": 0.1,
        "optimiser": "adamw",
        "learning_rate": 3e-3,
        "momentum": 0.9,
        "batch": 32,
        "steps": 600,
        "seeds": 3,
        "seed": 0,
        "warmup": 0,
        "schedule": "constant",
        "weight_decay": 0,
        "clip": 0,
        "output_temperature": 1,
        "threads": 1,
        "device": "cpu",
    }
    assert found.pop("models")[0] == {
        "name": "Model 1",
        "colour": "orange",
        "visible": True,
        "only_in": "",
        "width": 32,
        "patch": 0,
        "position": "none",
        "rotary_base": 10_000,
        "buckets": 32,
        "max_distance": 128,
        "shaw_clip": 8,
        "readout": "last",
        "residual": True,
        "norm": "before",
        "normaliser": "layer",
        "activation": "relu",
        "tied": False,
        "dropout": 0,
        "augment_shift": False,
        "augment_mirror": False,
        "augment_shuffle": False,
        "layers": (),
        "decoder": (),
        "training": {},
        "changes": (),
        "start": None,
        "frozen": (),
        "lora": 0,
        "weights": {},
        "votes": None,
        "found_start": None,
    }
    assert found.pop("task")["examples"] == 0
    assert found == {
        "format": 2,
        "study": None,
        "title": "Untitled experiment",
        "description": "",
        "race_name": "Main",
        "tests": (),
        "variants": (),
        "lesson": None,
    }


def test_the_defaults_of_layers():
    assert {kind: defaults(spec) for kind, spec in LAYERS.items()} == {
        "mlp": {"hidden": 64, "gated": False},
        "dense": {"hidden": 64},
        "conv": {"kernel": 3, "dilation": 1, "causal": False, "padding": "zero"}
        | {"stride": 1, "pool": 1},
        "attention": HEADS | {"causal": False, "window": None, "kv_heads": None},
        "cross_attention": HEADS,
        "rnn": {"bidirectional": False},
        "gru": {"bidirectional": False},
        "lstm": {"bidirectional": False, "forget_bias": 0},
        "gate": {"hidden": 64, "causal": False},
        "linear_attention": {"heads": 2, "causal": False},
        "ssm": {"heads": 2, "state": 16, "selective": True},
    }


def test_the_defaults_of_tasks():
    assert {(spec().examples, spec().label_noise) for spec in TASKS.values()} == {(0, 0)}
    assert {kind: defaults(spec, "examples", "label_noise") for kind, spec in TASKS.items()} == {
        "lookup": KEYED | {"pairs": 6, "symbols": 10},
        "recall": KEYED | {"pairs": 4, "symbols": 10},
        "questions": KEYED | {"length": 10, "questions": 3, "symbols": 3},
        "reverse": SIZED | {"length": 16, "symbols": 10, "letters": False},
        "sort": SIZED | {"length": 12, "symbols": 10},
        "shift": SIZED | {"length": 16, "distance": 2, "symbols": 10, "letters": False},
        "first": SIZED | {"length": 16, "symbols": 10},
        "parity": SIZED | {"length": 16},
        "majority": SIZED | {"length": 15, "symbols": 3},
        "motif": SIZED | {"length": 24, "symbols": 7, "region": "anywhere"},
        "induction": SIZED | {"length": 20, "symbols": 32, "letters": False},
        "copy": SIZED | {"length": 8, "symbols": 10},
        "add": SIZED | {"digits": 3},
        "sentence": {"ask": "any", "time_word": "varies"},
        "rule": SIZED | {"rule": "(x[i-1] + x[i+1]) % 10", "length": 12, "symbols": 10},
        "dates": {"spellings": 6},
        "working": SIZED | {"bits": 12, "working": "written"},
        "modular": {"modulus": 23, "trained": 0.8},
        "latest": SIZED | {"length": 32, "symbols": 8, "gap": 10},
        "text": FROM_FILE
        | {"corpus": "names", "by": "lines", "tokens": "characters", "length": 64, "vocabulary": 0}
        | {"column": ""},
        "table": FROM_FILE
        | {"tokens": "auto", "targets": "auto", "target_tokens": "auto", "clashes": "keep"}
        | {"length": 0, "vocabulary": 4096, "input": "", "target": "", "separator": ""}
        | {"header": None, "shared_tokens": False, "layout": "auto"}
        | {"rejected": "", "corpus": None},
        "shapes": {"place": "anywhere", "things": "objects", "mirrored": False, "shuffled": False},
        "twins": {},
        "pictures": FROM_FILE | {"resolution": 0, "target": "", "shape": "", "reading_notes": ()},
        "pretrained": {"model": "openai-community/gpt2", "chat": True},
    }


def leaves(data, path=()):
    if not isinstance(data, dict | list):
        yield path, data
        return
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield from leaves(value, (*path, key))


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("format-*.toml")))
def test_the_stored_samples_open_with_every_value_in_its_place(name):
    found = dict(leaves(to_data(load_experiment(SAMPLES / name))))
    for path, value in leaves(tomllib.loads((SAMPLES / name).read_text()) | {"format": 2}):
        assert found[path] == (str(SAMPLES / value) if path[-1] == "file" else value)


def test_the_stored_samples_use_every_field():
    samples = [load_experiment(path) for path in SAMPLES.glob("format-*.toml")]
    used = {key for sample in samples for path, _ in leaves(to_data(sample)) for key in path}
    specs = Experiment, TestSet, Variant, Model, Training, Change, *LAYERS.values(), *TASKS.values()
    unused = {name for spec in specs for name in spec.model_fields} - used
    # Lessons and recordings have samples of their own, and a start is read from its file.
    of_a_start = {"found_start", "start_tokens", "new_tokens", "start_positions"}
    assert unused == {"lesson", "recorded_data", "cut_side", "reading_notes", *of_a_start}


@pytest.mark.parametrize("spec", [Model, Training, *LAYERS.values(), *TASKS.values()])
def test_every_setting_has_a_one_line_explanation_and_a_slider_within_its_limits(spec):
    for setting in settings_of(spec):
        assert setting.explanation.endswith(".")
        assert len(setting.explanation) < 100
        if setting.display.slider:
            assert (
                setting.least
                <= setting.display.slider[0]
                < setting.display.slider[1]
                <= setting.most
            )
