"""From a model's `config.json` to the project's own layers. What they cannot do is refused."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from explorer.spec import limits, size
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError

_ACTIVATIONS = {
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), "gelu_tanh"),
    **{"gelu": "gelu", "relu": "relu", "silu": "silu", "swish": "silu"},  # noqa: PIE800
}
# Each of these changes the arithmetic in a way that the layers lack, unless it is off.
_MUST_BE_OFF = (
    "auto_map", "quantization_config", "pruned_heads", "add_cross_attention",
    "scale_attn_by_inverse_layer_idx", "attention_bias", "mlp_bias", "rope_interleaved",
    "sliding_window", "is_encoder_decoder",
)  # fmt: skip
_LEAST_CONTEXT = 8  # tokens
_WHY = {"auto_map": " It asks for the model's own code, which is never run."}


class _Config(BaseModel):
    """The defaults are those of `transformers`."""

    model_config = ConfigDict(allow_inf_nan=False)

    bos_token_id: int | None = None
    eos_token_id: int | list[int] | None = None


class _Gpt2(_Config):
    vocab_size: PositiveInt = 50257
    n_positions: PositiveInt = 1024
    n_embd: PositiveInt = 768
    n_layer: PositiveInt = 12
    n_head: PositiveInt = 12
    n_inner: PositiveInt | None = None
    activation_function: str = "gelu_new"
    layer_norm_epsilon: PositiveFloat = 1e-5
    scale_attn_weights: bool = True
    tie_word_embeddings: bool = True

    def settings(self) -> dict[str, Any]:
        score = "scaled_dot" if self.scale_attn_weights else "dot"
        attention = {"kind": "attention", "heads": self.n_head, "causal": True, "score": score}
        mlp = {"kind": "mlp", "hidden": self.n_inner or 4 * self.n_embd}
        return {
            "width": self.n_embd,
            "layers": _blocks("n_layer", self.n_layer, attention, mlp),
            "position": "learned",
            "activation": _activation("activation_function", self.activation_function),
            "context": self.n_positions,
            "norm_epsilon": self.layer_norm_epsilon,
        }


class _Llama(_Config):
    vocab_size: PositiveInt = 32000
    max_position_embeddings: PositiveInt = 2048
    hidden_size: PositiveInt = 4096
    intermediate_size: PositiveInt = 11008
    num_hidden_layers: PositiveInt = 32
    num_attention_heads: PositiveInt = 32
    num_key_value_heads: PositiveInt | None = None
    head_dim: PositiveInt | None = None
    hidden_act: str = "silu"
    rms_norm_eps: PositiveFloat = 1e-6
    tie_word_embeddings: bool = False
    rope_theta: PositiveFloat = 10_000.0
    partial_rotary_factor: float | None = None
    rope_scaling: dict[str, Any] | None = None  # newer files call it rope_parameters
    rope_parameters: dict[str, Any] | None = None

    def settings(self) -> dict[str, Any]:
        heads, rope = self.num_attention_heads, self.rope_scaling or self.rope_parameters or {}
        if (kind := rope.get("rope_type", rope.get("type", "default"))) != "default":
            raise _refusal("rope_scaling" if self.rope_scaling else "rope_type", kind)
        if (part := rope.get("partial_rotary_factor", self.partial_rotary_factor)) not in (None, 1):
            raise _refusal("partial_rotary_factor", part)
        if self.head_dim not in (None, self.hidden_size // heads):
            raise _refusal("head_dim", self.head_dim, " It must be the width over the heads.")
        attention = {"kind": "attention", "heads": heads, "causal": True}
        attention["kv_heads"] = self.num_key_value_heads or heads
        mlp = {"kind": "mlp", "hidden": self.intermediate_size, "gated": True}
        return {
            "width": self.hidden_size,
            "layers": _blocks("num_hidden_layers", self.num_hidden_layers, attention, mlp),
            "position": "rotary",
            "rotary_base": rope.get("rope_theta", self.rope_theta),
            "normaliser": "rms",
            "activation": _activation("hidden_act", self.hidden_act),
            "context": self.max_position_embeddings,
            "norm_epsilon": self.rms_norm_eps,
        }


_FAMILIES: dict[str, tuple[type[_Gpt2 | _Llama], tuple[str, ...]]] = {
    "gpt2": (_Gpt2, ("GPT2LMHeadModel", "GPT2Model")),
    "llama": (_Llama, ("LlamaForCausalLM", "LLaMAForCausalLM", "LlamaModel")),
}
_SIZE_LIMIT = f"The limit is {limits.PRETRAINED_PARAMETERS / 1e6:.0f} million parameters."


def model_of(config: Any, title: str) -> PretrainedModel:
    """Raises `BadInputError`, naming the setting, for a model that cannot be run exactly."""
    if not isinstance(config, Mapping):
        raise BadInputError("its config.json holds no settings.")
    if not isinstance(family := config.get("model_type"), str) or family not in _FAMILIES:
        raise _refusal("model_type", family, ' Only the families "gpt2" and "llama" can be run.')
    reader, architectures = _FAMILIES[family]
    named = config.get("architectures") or []
    for other in (
        x for x in (named if isinstance(named, list) else [named]) if x not in architectures
    ):
        raise _refusal("architectures", other, f" Only {architectures[0]} predicts a next token.")
    for name in (name for name in _MUST_BE_OFF if config.get(name)):
        raise _refusal(name, config[name], _WHY.get(name, ""))
    try:
        read = reader.model_validate(config)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise _refusal(name, config[name]) from None
    ends = read.eos_token_id if isinstance(read.eos_token_id, list) else [read.eos_token_id]
    known = [x for x in (read.bos_token_id, *ends) if x is not None and 0 <= x < read.vocab_size]
    start, end = known[:2] if known[1:] else (known or [read.vocab_size - 1]) * 2
    own = {"name": title, "family": family, "start": start, "end": end}
    own |= {"vocabulary": read.vocab_size, "tied": read.tie_word_embeddings}
    try:
        return _checked(PretrainedModel.model_validate(read.settings() | own))
    except ValidationError as error:
        first = error.errors()[0]
        said = f"its {first['loc'][-1]} is {first['input']}, which is past what can be run."
        raise BadInputError(f"{said} {_SIZE_LIMIT}") from None


def parameters_of(model: PretrainedModel) -> int:
    return size.total(model, model.shape(1, 1)).parameters


def _checked(model: PretrainedModel) -> PretrainedModel:
    if problem := model.layers[0].problem(model.place("layers.0", model.shape(1, 1))):
        raise BadInputError(f"its config.json is impossible: {problem.message.split('. ')[0]}.")
    if (count := parameters_of(model)) > limits.PRETRAINED_PARAMETERS:
        raise BadInputError(f"it has {count / 1e6:,.0f} million parameters. {_SIZE_LIMIT}")
    if model.vocabulary > limits.PRETRAINED_VOCABULARY:
        limit = f" The limit is {limits.PRETRAINED_VOCABULARY:,}."
        raise _refusal("vocab_size", model.vocabulary, limit)
    if model.context < _LEAST_CONTEXT:
        raise BadInputError(f"it reads only {model.context} tokens, which is too few to look at.")
    return model


def _blocks(name: str, count: int, *block: dict[str, Any]) -> list[dict[str, Any]]:
    if count > limits.PRETRAINED_BLOCKS:
        raise _refusal(name, count, f" The limit is {limits.PRETRAINED_BLOCKS}.")
    return list(block) * count


def _activation(setting: str, name: str) -> str:
    if name not in _ACTIVATIONS:
        raise _refusal(setting, name, f" These can: {', '.join(_ACTIVATIONS)}.")
    return _ACTIVATIONS[name]


def _refusal(setting: str, value: object, more: str = "") -> BadInputError:
    shown = f'"{value[:60]}"' if isinstance(value, str) else str(value)[:60].lower()
    return BadInputError(f"its config.json has {setting} = {shown}, which cannot be run.{more}")
