"""The race that suits a user's own data: a few models, the simplest first, and their training."""

from typing import Any

from explorer.spec.experiment import Experiment
from explorer.spec.task import TaskSpec
from explorer.spec.templates import template
from explorer.tasks.registry import task_of

LEAST_STEPS, MOST_STEPS = 200, 1000
_MOST_PICTURE_STEPS = 600

_ATTENTION, _MLP = {"kind": "attention", "heads": 4}, {"kind": "mlp", "hidden": 96}
_CAUSAL, _CROSS = _ATTENTION | {"causal": True}, {"kind": "cross_attention", "heads": 4}
_GRU, _BIDIRECTIONAL_LSTM = {"kind": "gru"}, {"kind": "lstm", "bidirectional": True}
_TRANSFORMER = {"name": "Transformer", "colour": "blue", "position": "learned"}

_TEXT_MODELS: list[dict[str, Any]] = [
    {"name": "Last token only", "colour": "grey", "layers": [_MLP]},
    {"name": "LSTM", "colour": "pink", "layers": [{"kind": "lstm"}, _MLP]},
    _TRANSFORMER | {"position": "rotary", "layers": [_CAUSAL, _MLP] * 2},
]
_LABEL_MODELS: list[dict[str, Any]] = [
    {"name": "Bag of tokens", "colour": "grey", "readout": "mean", "layers": [_MLP]},
    {"name": "CNN", "colour": "green", "readout": "max", "layers": [{"kind": "conv"}]},
    _TRANSFORMER | {"position": "rotary", "readout": "mean", "layers": [_ATTENTION, _MLP]},
]
_PER_POSITION_MODELS: list[dict[str, Any]] = [
    {"name": "Own token only", "colour": "grey", "layers": [_MLP]},
    {"name": "LSTM", "colour": "pink", "layers": [_BIDIRECTIONAL_LSTM, _MLP]},
    _TRANSFORMER | {"layers": [_ATTENTION, _MLP] * 2},
]
_SEQUENCE_MODELS: list[dict[str, Any]] = [
    {"name": "Summary only", "colour": "pink", "layers": [_GRU], "decoder": [_GRU]},
    {
        "name": "With attention",
        "colour": "blue",
        "layers": [_BIDIRECTIONAL_LSTM],
        "decoder": [_GRU, _CROSS | {"heads": 1}, _MLP],
    },
]


_PICTURE_MODELS = {
    "MLP": "orange",
    "CNN": "green",
    "Vision transformer": "blue",
    "Compact transformer": "pink",
}


def proposed_race(spec: TaskSpec, title: str) -> Experiment:
    """An experiment with models that suit the task, sized to take about a minute on two cores."""
    task = task_of(spec)
    shape = task.shape
    if shape.grid:
        return _race_on_pictures(spec, title)
    if shape.next_token:
        models = _TEXT_MODELS
    elif shape.sequence:
        models = _SEQUENCE_MODELS
    else:
        models = _LABEL_MODELS if shape.pooled else _PER_POSITION_MODELS
    batch = max(4, min(32, 2048 // shape.length))
    passes = 30 * (task.example_count or 0) // batch  # more of them would only memorise
    is_light = shape.writes and shape.length * shape.classes < 1000
    most = 2 * MOST_STEPS if is_light else MOST_STEPS
    steps = max(LEAST_STEPS, min(most, round(passes, -2)))
    training = {"steps": steps, "batch": batch, "seeds": 1, "learning_rate": 1e-2, "clip": 1}
    return Experiment.model_validate(
        {
            "title": title[:200],
            "task": spec,
            "training": training | {"schedule": "cosine" if shape.writes else "constant"},
            "models": [{"width": 48} | model for model in models],
        }
    )


def _race_on_pictures(spec: TaskSpec, title: str) -> Experiment:
    task = task_of(spec)
    passes = 30 * (task.example_count or 0) // 32
    steps = max(LEAST_STEPS, min(_MOST_PICTURE_STEPS, round(passes, -2)))
    models = [template(name, task.shape).but(colour=x) for name, x in _PICTURE_MODELS.items()]
    training = {"steps": steps, "batch": 32, "seeds": 1, "learning_rate": 6e-3, "clip": 1}
    return Experiment.model_validate(
        {
            "title": title[:200],
            "task": spec,
            "training": training | {"schedule": "cosine", "warmup": 50},
            "models": models,
        }
    )
