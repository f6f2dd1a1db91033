"""The models that a new one starts from."""

from dataclasses import replace
from typing import Any

from explorer.spec.model import Model
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape

_ATTENTION, _MLP, _LSTM = {"kind": "attention"}, {"kind": "mlp"}, {"kind": "lstm"}
_MODERN = {"normaliser": "rms", "activation": "silu"}
_GROUPED = _ATTENTION | {"causal": True, "heads": 4, "kv_heads": 2}
_GATED, _SSM = _MLP | {"gated": True}, {"kind": "ssm"}
_NEARBY = {"kind": "conv", "kernel": 4, "causal": True}  # Mamba has one before each state

_TEMPLATES: dict[str, dict[str, Any]] = {
    "MLP": {"layers": [{"kind": "dense"}]},
    "CNN": {"layers": [{"kind": "conv", "kernel": 5, "dilation": d} for d in (1, 2, 4)]},
    "Recurrent": {"layers": [_LSTM, _MLP]},
    "Transformer": {"position": "learned", "layers": [_ATTENTION, _MLP]},
    "Causal transformer": {
        "position": "learned",
        "layers": [_ATTENTION | {"causal": True}, _MLP] * 2,
    },
    "Llama-style": _MODERN | {"position": "rotary", "layers": [_GROUPED, _GATED] * 2},
    "Mamba-style": _MODERN | {"layers": [_NEARBY, _SSM] * 2},
    "Hybrid": _MODERN | {"layers": [_NEARBY, _SSM, _GROUPED, _GATED]},
    "gMLP": {"layers": [{"kind": "gate"}] * 2},
    "Compact transformer": {
        "readout": "attention",
        "layers": [{"kind": "conv"}, _ATTENTION, _MLP],
    },
    "Recurrent pair": {"layers": [_LSTM], "decoder": [_LSTM]},
    "Recurrent pair with attention": {
        "layers": [_LSTM],
        "decoder": [_LSTM, {"kind": "cross_attention", "heads": 1, "score": "additive"}],
    },
    "Original transformer": {
        "position": "sinusoidal",
        "norm": "after",
        "layers": [_ATTENTION, _MLP],
        "decoder": [_ATTENTION | {"causal": True}, {"kind": "cross_attention"}, _MLP],
    },
}
TEMPLATES = tuple(_TEMPLATES)

_CONV = {"kind": "conv"}
# A convolution that sees an edge learns where things stood in training, and fails elsewhere.
_EDGELESS = _CONV | {"padding": "circular"}
_FINE_TOKENS = 256  # the most on which a convolution still trains as one watches
_FOR_PICTURES: dict[str, dict[str, Any]] = {
    "MLP": {"readout": "mean", "layers": [{"kind": "dense"}]},
    "CNN": {
        "width": 16,
        "readout": "max",
        "layers": [_EDGELESS | {"pool": 2}, _EDGELESS, _EDGELESS],
    },
    "Recurrent": {"layers": [_LSTM, _MLP]},
    "Vision transformer": {
        "position": "learned",
        "readout": "mean",
        "layers": [_ATTENTION, _MLP] * 2,
    },
    "Compact transformer": {
        "width": 24,
        "readout": "attention",
        "layers": [_CONV | {"stride": 2}, _CONV | {"pool": 2}, _ATTENTION, _MLP],
    },
    "gMLP": {"readout": "mean", "layers": [{"kind": "gate"}] * 2},
}
PICTURE_TEMPLATES = tuple(_FOR_PICTURES)


def templates_for(shape: Shape | None) -> tuple[str, ...]:
    return PICTURE_TEMPLATES if shape and shape.grid else TEMPLATES


def template(name: str, shape: Shape | None = None) -> Model:
    """For sequences, unless the shape is that of a task of pictures."""
    if not (shape and shape.grid):
        return Model.model_validate({"name": name, **_TEMPLATES[name]})
    model = Model.model_validate({"name": name, **_FOR_PICTURES[name]})
    if model.layers[0].kind != "conv":
        return model
    return model.but(patch=_finest_side(shape.grid))


def _finest_side(grid: PatchGrid) -> int:
    """A convolution does best on single pixels, or as near to those as it can afford."""
    sides = grid.fitting_sides
    affordable = (side for side in sides if replace(grid, side=side).length <= _FINE_TOKENS)
    return next(affordable, sides[-1])
