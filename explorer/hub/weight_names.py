"""How the weights of a published model's files answer to those of the project's own layers."""

import re

import numpy as np
from numpy.typing import NDArray

from explorer.spec.pretrained import PretrainedModel, PretrainedVit

# For each family: the file's names, and the modules that they fill. In a block, `a` is its
# attention and `m` its MLP. GPT-2 keeps three matrices side by side in one.
_NAMES = {
    "gpt2": {
        "wte": ["embedding"],
        "wpe": ["embedding.position"],
        "h.#.ln_1": ["a.before"],
        "h.#.attn.c_attn": ["a.layer.query", "a.layer.key", "a.layer.value"],
        "h.#.attn.c_proj": ["a.layer.output"],
        "h.#.ln_2": ["m.before"],
        "h.#.mlp.c_fc": ["m.layer.up"],
        "h.#.mlp.c_proj": ["m.layer.down"],
        "ln_f": ["readout.norm"],
        "lm_head": ["readout.classify"],
    },
    "llama": {
        "embed_tokens": ["embedding"],
        "layers.#.input_layernorm": ["a.before"],
        "layers.#.self_attn.q_proj": ["a.layer.query"],
        "layers.#.self_attn.k_proj": ["a.layer.key"],
        "layers.#.self_attn.v_proj": ["a.layer.value"],
        "layers.#.self_attn.o_proj": ["a.layer.output"],
        "layers.#.post_attention_layernorm": ["m.before"],
        "layers.#.mlp.gate_proj": ["m.layer.gate"],
        "layers.#.mlp.up_proj": ["m.layer.up"],
        "layers.#.mlp.down_proj": ["m.layer.down"],
        "norm": ["readout.norm"],
        "lm_head": ["readout.classify"],
    },
    "vit": {
        "embeddings.patch_embeddings.projection": ["embedding.project"],
        "encoder.layer.#.layernorm_before": ["a.before"],
        "encoder.layer.#.attention.attention.query": ["a.layer.query"],
        "encoder.layer.#.attention.attention.key": ["a.layer.key"],
        "encoder.layer.#.attention.attention.value": ["a.layer.value"],
        "encoder.layer.#.attention.output.dense": ["a.layer.output"],
        "encoder.layer.#.layernorm_after": ["m.before"],
        "encoder.layer.#.intermediate.dense": ["m.layer.up"],
        "encoder.layer.#.output.dense": ["m.layer.down"],
        # The same, as a state_dict of transformers 5 has them.
        "layers.#.layernorm_before": ["a.before"],
        "layers.#.attention.q_proj": ["a.layer.query"],
        "layers.#.attention.k_proj": ["a.layer.key"],
        "layers.#.attention.v_proj": ["a.layer.value"],
        "layers.#.attention.o_proj": ["a.layer.output"],
        "layers.#.layernorm_after": ["m.before"],
        "layers.#.mlp.fc1": ["m.layer.up"],
        "layers.#.mlp.fc2": ["m.layer.down"],
        "layernorm": ["readout.norm"],
        "classifier": ["readout.classify"],
    },
}
# These belong to no module in the file, and have further axes of length 1 there.
_VIT_VECTORS = {
    "vit.embeddings.cls_token": "embedding.class_token",
    "vit.embeddings.position_embeddings": "embedding.position.table",
}
_TABLES = "embedding", "embedding.position"
_PREFIXES = {"gpt2": "transformer.", "llama": "model."}
READ_OUT = "lm_head"
# Masks, angles, and a vision transformer's pooler, which its classifier passes by.
UNUSED = (
    ".attn.bias",
    ".attn.masked_bias",
    ".inv_freq",
    "pooler.dense.weight",
    "pooler.dense.bias",
)
_NAME = re.compile(r"(?:transformer\.|model\.|vit\.)?(.*?)(?:\.(\d{1,4})(\..*))?\.(weight|bias)")
# What torch's wrappers for compiling, for several devices and for checkpointing add to names.
_WRAPPER = re.compile(r"\b(?:_orig_mod|module|_fsdp_wrapped_module|_checkpoint_wrapped_module)\.")


def unwrapped(name: str) -> str:
    return _WRAPPER.sub("", name)


def places_of(model: PretrainedModel, name: str) -> list[str]:
    """The parameters that a tensor of the file fills."""
    if unwrapped(name) in _VIT_VECTORS:
        return [_VIT_VECTORS[unwrapped(name)]]
    if not (match := _NAME.fullmatch(unwrapped(name))):
        return []
    stem, block, rest, kind = match.groups()
    places = []
    for module in _NAMES[model.family].get(f"{stem}.#{rest}" if block else stem, ()):
        if block:
            module = f"layers.{2 * int(block) + module.startswith('m')}{module[1:]}"
        places.append(f"{module}.{'table' if module in _TABLES else kind}")
    return places


def linear_maps_of(model: PretrainedModel) -> dict[str, list[str]]:
    """Each linear map by its name in `transformers`, with the matrices that are stacked in it."""
    in_block = [name for name, own in _NAMES[model.family].items() if ".layer." in own[0]]
    names = [
        _PREFIXES[model.family] + name.replace("#", str(block))
        for block in range(len(model.layers) // 2)
        for name in in_block
    ]
    return {name: places_of(model, f"{name}.weight") for name in (*names, READ_OUT)}


def is_transposed(model: PretrainedModel, name: str) -> bool:
    """GPT-2 multiplies by the matrices of its blocks from the right."""
    return model.family == "gpt2" and ".c_" in name and name.endswith(".weight")


def shape_in_file(model: PretrainedModel, name: str, own: list[int]) -> list[int]:
    """That of the file's tensor which fills parameters of this shape, when they are stacked."""
    if isinstance(model, PretrainedVit):
        if name.endswith("projection.weight"):  # a convolution whose stride is its kernel
            return [model.width, model.grid.channels, model.grid.side, model.grid.side]
        if unwrapped(name) in _VIT_VECTORS:
            return [1, 1, *own][-3:]
    return own[::-1] if is_transposed(model, name) else own


def rows_in_file(model: PretrainedModel, place: str, count: int) -> NDArray[np.intp] | slice:
    """For each of a weight's rows, which one it is in the file.

    Llama turns a head's first half against its second, and `Rotary` turns neighbours.
    """
    if model.position != "rotary" or not place.endswith(("query.weight", "key.weight")):
        return slice(None)
    half = model.width // model.layers[0].head_count // 2
    return np.arange(count).reshape(-1, 2, half).swapaxes(1, 2).ravel()
