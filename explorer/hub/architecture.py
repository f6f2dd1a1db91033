"""From a model's files of settings to the project's own layers. What they cannot do is refused."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import AliasChoices, Field, PositiveFloat, PositiveInt, ValidationError

from explorer.hub import known_keys
from explorer.hub.image_processor import preparation_of
from explorer.hub.settings_file import Settings, SettingsFile
from explorer.spec import limits, size
from explorer.spec.patches import PatchGrid
from explorer.spec.pretrained import PretrainedModel, PretrainedVit
from explorer.spec.problems import BadInputError

CONFIG, GENERATION = "config.json", "generation_config.json"

_TANH_GELUS = "gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh", "gelu_python_tanh"
_ACTIVATIONS = {"gelu": "gelu", "gelu_python": "gelu", "relu": "relu"}
_ACTIVATIONS |= {"silu": "silu", "swish": "silu"} | dict.fromkeys(_TANH_GELUS, "gelu_tanh")
_LEAST_CONTEXT = 8  # tokens
_PLAIN_ROTARY = "Choose a model whose rotary positions are neither scaled nor partial."
_SIZE_LIMIT = (
    f"The limit is {limits.PRETRAINED_PARAMETERS / 1e6:.0f} million parameters, so choose a "
    "smaller model."
)


class _StartAndEnd(Settings):
    bos_token_id: int | None = None
    eos_token_id: int | list[int] | None = None

    @property
    def ends(self) -> list[int]:
        given = self.eos_token_id
        if given is None:
            return []
        return given if isinstance(given, list) else [given]


class _Config(_StartAndEnd):
    model_type: str
    architectures: list[str] | None = None
    tokenizer_class: str | None = None
    layer_types: list[Literal["full_attention"]] | None = None


def _or_alias(default: int, own: str, alias: str) -> Any:
    """GPT-2's sizes also go by Llama's names, and those win."""
    return Field(default, validation_alias=AliasChoices(alias, own))


class _Gpt2(_Config):
    bos_token_id: int | None = 50256
    eos_token_id: int | list[int] | None = 50256
    vocab_size: PositiveInt = 50257
    n_positions: PositiveInt = _or_alias(1024, "n_positions", "max_position_embeddings")
    n_embd: PositiveInt = _or_alias(768, "n_embd", "hidden_size")
    n_layer: PositiveInt = _or_alias(12, "n_layer", "num_hidden_layers")
    n_head: PositiveInt = _or_alias(12, "n_head", "num_attention_heads")
    n_inner: PositiveInt | None = None
    activation_function: str = "gelu_new"
    layer_norm_epsilon: PositiveFloat = 1e-5
    scale_attn_weights: bool = True
    tie_word_embeddings: bool = True

    def settings(self, file: SettingsFile) -> dict[str, Any]:
        score = "scaled_dot" if self.scale_attn_weights else "dot"
        attention = {"kind": "attention", "heads": self.n_head, "causal": True, "score": score}
        mlp = {"kind": "mlp", "hidden": self.n_inner or 4 * self.n_embd}
        return {
            "width": self.n_embd,
            "layers": _blocks(file, "n_layer", self.n_layer, attention, mlp),
            "position": "learned",
            "activation": _activation(file, "activation_function", self.activation_function),
            "context": self.n_positions,
            "norm_epsilon": self.layer_norm_epsilon,
        }


class _Llama(_Config):
    bos_token_id: int | None = 1
    eos_token_id: int | list[int] | None = 2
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

    def settings(self, file: SettingsFile) -> dict[str, Any]:
        heads = self.num_attention_heads
        if self.head_dim not in (None, self.hidden_size // heads):
            raise file.refusal("head_dim", "Choose a model whose heads share its width evenly.")
        attention = {"kind": "attention", "heads": heads, "causal": True}
        attention["kv_heads"] = self.num_key_value_heads or heads
        mlp = {"kind": "mlp", "hidden": self.intermediate_size, "gated": True}
        return {
            "width": self.hidden_size,
            "layers": _blocks(file, "num_hidden_layers", self.num_hidden_layers, attention, mlp),
            "position": "rotary",
            "rotary_base": self._rotary_base(file),
            "normaliser": "rms",
            "activation": _activation(file, "hidden_act", self.hidden_act),
            "context": self.max_position_embeddings,
            "norm_epsilon": self.rms_norm_eps,
        }

    def _rotary_base(self, file: SettingsFile) -> float:
        rope = self.rope_scaling or self.rope_parameters or {}
        if (kind := rope.get("rope_type", rope.get("type", "default"))) != "default":
            key = "rope_scaling" if self.rope_scaling else "rope_type"
            raise file.refusal(key, _PLAIN_ROTARY, kind)
        if (part := rope.get("partial_rotary_factor", self.partial_rotary_factor)) not in (None, 1):
            raise file.refusal("partial_rotary_factor", _PLAIN_ROTARY, part)
        SettingsFile(file.name, rope).check_other_keys((), known_keys.ROTARY)
        base = rope.get("rope_theta", self.rope_theta)
        if not (isinstance(base, int | float) and 2 <= base <= 1e9):
            raise file.refusal("rope_theta", "It must be a number from 2 to 1e9.", base)
        return base


class _Vit(Settings):
    model_type: str
    architectures: list[str] | None = None
    hidden_size: PositiveInt = 768
    num_hidden_layers: PositiveInt = 12
    num_attention_heads: PositiveInt = 12
    intermediate_size: PositiveInt = 3072
    hidden_act: str = "gelu"
    layer_norm_eps: PositiveFloat = 1e-12
    image_size: PositiveInt | tuple[PositiveInt, PositiveInt] = 224
    patch_size: PositiveInt | tuple[PositiveInt, PositiveInt] = 16
    num_channels: int = 3
    num_labels: int | None = Field(None, ge=2, le=limits.PRETRAINED_VOCABULARY)
    id2label: dict[int, str] | None = None

    def settings(self, file: SettingsFile, grid: PatchGrid) -> dict[str, Any]:
        attention = {"kind": "attention", "heads": self.num_attention_heads}
        mlp = {"kind": "mlp", "hidden": self.intermediate_size}
        return {
            "width": self.hidden_size,
            "layers": _blocks(file, "num_hidden_layers", self.num_hidden_layers, attention, mlp),
            "activation": _activation(file, "hidden_act", self.hidden_act),
            "norm_epsilon": self.layer_norm_eps,
            "labels": self._labels(file),
            "grid": grid,
        }

    def grid(self, file: SettingsFile) -> PatchGrid:
        (height, width), (side, across) = (
            (given, given) if isinstance(given, int) else given
            for given in (self.image_size, self.patch_size)
        )
        if side != across or height % side or width % side:
            remedy = "Choose a model whose square patches cover its pictures with nothing left."
            raise file.refusal("patch_size", remedy, self.patch_size)
        if self.num_channels not in (1, 3):
            raise file.refusal("num_channels", "Choose a model of grey or of colour pictures.")
        grid = PatchGrid(height, width, self.num_channels, side, class_token=True)
        if grid.length > limits.LENGTH or max(height, width) > limits.PRETRAINED_PICTURE:
            remedy = (
                f"The limits are {limits.PRETRAINED_PICTURE:,} pixels across and "
                f"{limits.LENGTH - 1:,} patches, so choose a model of smaller pictures."
            )
            raise file.refusal("image_size", remedy, self.image_size)
        return grid

    def _labels(self, file: SettingsFile) -> list[str]:
        if not self.id2label:
            return [f"LABEL_{number}" for number in range(self.num_labels or 2)]
        count = self.num_labels or len(self.id2label)
        if count < 2 or sorted(self.id2label) != list(range(count)):
            raise file.correction("id2label", "Name two or more classes, numbered from 0.")
        return [self.id2label[number] for number in range(count)]


_FAMILIES: dict[str, tuple[type[_Gpt2 | _Llama], tuple[str, ...]]] = {
    "gpt2": (_Gpt2, ("GPT2LMHeadModel", "GPT2Model")),
    "llama": (_Llama, ("LlamaForCausalLM", "LLaMAForCausalLM", "LlamaModel")),
}


def model_of(files: Mapping[str, Any], title: str) -> PretrainedModel:
    """`files` has the contents of its files of settings, by their names.

    Raises `BadInputError`, naming the setting, for a model that cannot be run exactly.
    """
    file = SettingsFile(CONFIG, files[CONFIG])
    if reads_pictures(file.values):
        return _vit_of(files, title)
    if not isinstance(family := file.values.get("model_type"), str) or family not in _FAMILIES:
        raise file.refusal("model_type", 'Choose a model of the family "gpt2", "llama" or "vit".')
    kind, architectures = _FAMILIES[family]
    config = file.read(kind)
    for other in config.architectures or ():
        if other not in architectures:
            remedy = f"Choose a {architectures[0]}, which predicts the next token."
            raise file.refusal("architectures", remedy, other)
    file.check_other_keys(kind.key_names(), known_keys.CONFIG)
    if config.vocab_size > limits.PRETRAINED_VOCABULARY:
        remedy = f"The limit is {limits.PRETRAINED_VOCABULARY:,}, so choose a smaller model."
        raise file.refusal("vocab_size", remedy)
    own = {"name": title, "family": family, "tied": config.tie_word_embeddings}
    own |= {"vocabulary": config.vocab_size} | _start_and_ends(files, config)
    model = _checked(PretrainedModel, config.settings(file) | own)
    if model.context < _LEAST_CONTEXT:
        raise BadInputError(
            f"it reads only {model.context} tokens. Choose one that reads {_LEAST_CONTEXT} or more."
        )
    return model


def reads_pictures(config: Any) -> bool:
    """Whether these contents of a config.json are a vision transformer's."""
    return isinstance(config, dict) and config.get("model_type") == "vit"


def _vit_of(files: Mapping[str, Any], title: str) -> PretrainedModel:
    file = SettingsFile(CONFIG, files[CONFIG])
    config = file.read(_Vit)
    for other in config.architectures or ():
        if other != "ViTForImageClassification":
            remedy = "Choose a ViTForImageClassification, which says what a picture shows."
            raise file.refusal("architectures", remedy, other)
    file.check_other_keys(_Vit.key_names(), known_keys.VIT)
    grid = config.grid(file)
    settings = config.settings(file, grid) | preparation_of(files, grid)
    return _checked(PretrainedVit, settings | {"name": title, "context": grid.length})


def parameters_of(model: PretrainedModel) -> int:
    return size.total(model, model.shape(1, 1)).parameters


def _start_and_ends(files: Mapping[str, Any], config: _Gpt2 | _Llama) -> dict[str, Any]:
    """The start and end tokens. The settings for writing win, and a number too large is ignored."""
    if GENERATION in files:
        file = SettingsFile(GENERATION, files[GENERATION])
    else:
        old = {key: x for key, x in files[CONFIG].items() if key in known_keys.GENERATION.off}
        file = SettingsFile(CONFIG, old)
    file.check_other_keys(_StartAndEnd.key_names(), known_keys.GENERATION)
    writing, tokens = file.read(_StartAndEnd), range(config.vocab_size)
    starts = [x for x in (writing.bos_token_id, config.bos_token_id) if x is not None]
    ends = [x for x in writing.ends if x in tokens] or [x for x in config.ends if x in tokens]
    return {"start_token": next((x for x in starts if x in tokens), None), "end_tokens": ends}


def _checked(kind: type[PretrainedModel], settings: dict[str, Any]) -> PretrainedModel:
    try:
        model = kind.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        said = f"its {first['loc'][-1]} is {first['input']}, which is past what can be run."
        raise BadInputError(f"{said} {_SIZE_LIMIT}") from None
    if problem := model.layers[0].problem(model.place("layers.0", model.shape(1, 1))):
        reason = problem.message.split(". ")[0]
        raise BadInputError(f"its {CONFIG} is impossible: {reason}. Correct its number of heads.")
    if (count := parameters_of(model)) > limits.PRETRAINED_PARAMETERS:
        raise BadInputError(f"it has {count / 1e6:,.0f} million parameters. {_SIZE_LIMIT}")
    return model


def _blocks(
    file: SettingsFile, key: str, count: int, *block: dict[str, Any]
) -> list[dict[str, Any]]:
    if count > limits.PRETRAINED_BLOCKS:
        remedy = f"The limit is {limits.PRETRAINED_BLOCKS}, so choose a smaller model."
        raise file.refusal(key, remedy, count)
    return list(block) * count


def _activation(file: SettingsFile, key: str, name: str) -> str:
    if name not in _ACTIVATIONS:
        raise file.refusal(key, f"Choose a model with one of these: {', '.join(_ACTIVATIONS)}.")
    return _ACTIVATIONS[name]
