"""Random models and tasks for property tests, and short ways to write fixed ones."""

from itertools import product
from random import Random
from typing import get_args

from hypothesis import HealthCheck, assume, settings
from hypothesis import strategies as st

from explorer.layers.attention.spec import ScoreFunction
from explorer.spec import fit
from explorer.spec.experiment import read_experiment, task_with
from explorer.spec.model import Model, Position
from explorer.spec.run import entrants
from explorer.spec.task import TASKS, OnPictures
from explorer.tasks.kinds.lookup import LookupSpec

SCORES, POSITIONS = get_args(ScoreFunction), get_args(Position)
WORDS = "input,target\nab,ba\nabc,cba\nbb,bb\ncab,bac\nccab,bacc\nbca,acb\nac,ca\nbcba,abcb\n"
_ITEMS = ["".join(x) for count in (2, 3, 4) for x in product("abc", repeat=count)]
LINES = "".join(f"{item}\n" for item in _ITEMS)
PROSE = " ".join(Random(0).choices(_ITEMS[:9], k=3000))
DOUBLED = "input,target\n" + "".join(f"{item},{item * 2}\n" for item in _ITEMS[:36])

PICTURE_TASKS = [kind for kind, spec in TASKS.items() if issubclass(spec, OnPictures)]
TRAINED_TASKS = [kind for kind in TASKS if kind not in ("pretrained", *PICTURE_TASKS)]
SMALL_TASKS = [
    {"kind": "lookup", "pairs": 3},
    {"kind": "lookup", "pairs": 4, "min_length": 1},
    {"kind": "recall", "pairs": 2},
    {"kind": "questions", "length": 4, "questions": 2},
    {"kind": "reverse", "length": 6},
    {"kind": "reverse", "length": 5, "min_length": 2, "examples": 20, "label_noise": 0.1},
    {"kind": "sort", "length": 5},
    {"kind": "shift", "length": 6, "min_length": 3},
    {"kind": "first", "length": 5, "min_length": 2},
    {"kind": "parity", "length": 7},
    {"kind": "majority", "length": 6},
    {"kind": "motif", "length": 8, "min_length": 6},
    {"kind": "induction", "length": 8, "symbols": 6},
    {"kind": "copy", "length": 4, "min_length": 2},
    {"kind": "add", "digits": 2, "min_length": 1},
    {"kind": "working", "bits": 7, "min_length": 3},
    {"kind": "working", "bits": 7, "working": "unwritten"},
    {"kind": "working", "bits": 7, "working": "none"},
    {"kind": "modular", "modulus": 11},
    {"kind": "latest", "length": 7, "gap": 3, "min_length": 3},
    {"kind": "sentence"},
    {"kind": "rule", "length": 6},
    {"kind": "dates"},
    {"kind": "text", "contents": LINES},
    {"kind": "text", "contents": PROSE, "by": "stream", "tokens": "words", "length": 6},
    {"kind": "table", "contents": DOUBLED, "targets": "sequence"},
    {"kind": "table", "contents": WORDS},
]


def seeded(examples):
    """The same examples on every run, however slow the machine."""
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def task(kind, **fields):
    return task_with(LookupSpec(), {"kind": kind, **fields})


def model(*layers, **fields):
    """A layer is a table, or just its kind."""
    return Model.model_validate({"layers": _tables(layers), **fields})


def run(*layers, on=None, training=None, tests=(), **fields):
    """The spec of one small run."""
    data = {
        "task": on or {"kind": "reverse", "length": 6},
        "training": {"seeds": 1, "batch": 8} | (training or {}),
        "tests": list(tests),
        "models": [{"width": 8, "layers": _tables(layers), **fields}],
    }
    return entrants(read_experiment(data))[0].runs[0]


def _tables(layers):
    return [{"kind": layer} if isinstance(layer, str) else layer for layer in layers]


def _kind(kind, **fields):
    fields = {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fields.items()}
    return st.fixed_dictionaries({"kind": st.just(kind), **fields})


_EITHER, _HIDDEN = st.booleans(), st.integers(1, 9)


def attention(kind="attention", **fields):
    usual = {
        "heads": st.sampled_from([1, 2, 3]),
        "score": st.sampled_from(SCORES),
        "temperature": st.sampled_from([1.0, 0.5, 3.0]),
    }
    if kind == "attention":
        usual |= {"causal": _EITHER, "window": st.none() | st.integers(0, 3)}
        usual |= {"kv_heads": st.sampled_from([None, None, 1])}
    return _kind(kind, **usual | fields)


def conv(**fields):
    usual = {"kernel": st.integers(1, 4), "dilation": st.integers(1, 3)}
    forms = st.sampled_from([{}, {"causal": True}, {"padding": "circular"}])
    return st.builds(lambda form, rest: form | rest, forms, _kind("conv", **usual | fields))


def recurrent(bidirectional=_EITHER):
    return st.one_of(_kind(kind, bidirectional=bidirectional) for kind in ("rnn", "gru", "lstm"))


def gate(causal=_EITHER):
    return _kind("gate", hidden=_HIDDEN, causal=causal)


def linear_attention(causal=_EITHER):
    return _kind("linear_attention", heads=st.sampled_from([1, 2, 3]), causal=causal)


def _weighted(*options):
    return st.sampled_from(options).flatmap(lambda option: option)


MLP, DENSE = _kind("mlp", hidden=_HIDDEN, gated=_EITHER), _kind("dense", hidden=_HIDDEN)
SSM = _kind("ssm", heads=st.sampled_from([1, 2, 3]), state=st.integers(1, 5), selective=_EITHER)
ANY_LAYER = _weighted(
    attention(), attention(), conv(), recurrent(), gate(), MLP, DENSE, linear_attention(), SSM
)
CAUSAL_LAYER = _weighted(
    attention(causal=True),
    conv(causal=True, padding="zero"),
    recurrent(False),
    gate(True),
    MLP,
    linear_attention(True),
    SSM,
)
_BRIDGE = _weighted(attention("cross_attention"), recurrent(False))
DECODER = st.builds(lambda a, b: [*a, b], st.lists(CAUSAL_LAYER, max_size=2), _BRIDGE)


def models(layer=ANY_LAYER, *, positions=POSITIONS, decoder=None, **fields):
    """Models that the specs accept, though perhaps not for every task."""
    usual = {
        "layers": st.lists(layer, min_size=1, max_size=3),
        "decoder": st.just([]) if decoder is None else decoder,
        "width": st.sampled_from([12, 6]),
        "position": st.sampled_from(positions),
        "buckets": st.sampled_from([4, 8]),
        "shaw_clip": st.integers(1, 3),
        "readout": st.sampled_from(["last", "mean", "max", "attention"]),
        "residual": _EITHER,
        "norm": st.sampled_from(["before", "after", "none"]),
        "activation": st.sampled_from(["relu", "gelu", "silu", "tanh", "none"]),
        "normaliser": st.sampled_from(["layer", "rms"]),
    }
    return st.fixed_dictionaries(usual | fields).map(Model.model_validate)


ANY_MODEL = models(decoder=_weighted(st.just([]), st.just([]), DECODER))
GRID_CONV = conv(stride=st.sampled_from([1, 1, 2, 3]), pool=st.sampled_from([1, 1, 2]))
PICTURE_MODEL = models(
    _weighted(GRID_CONV, ANY_LAYER), width=st.sampled_from([12, 24]), patch=st.integers(0, 2)
)
ANY_TASK = st.sampled_from(SMALL_TASKS).map(lambda fields: task(**fields))


def assume_fits(spec, shape):
    assume(not fit.obstacles(spec, shape, 8))
