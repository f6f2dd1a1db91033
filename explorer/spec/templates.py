"""The models that a new one starts from."""

from typing import Any

from explorer.spec.model import Model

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


def template(name: str) -> Model:
    return Model.model_validate({"name": name, **_TEMPLATES[name]})
