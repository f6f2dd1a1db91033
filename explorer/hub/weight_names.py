"""How the weights of a published model's files answer to those of the project's own layers."""

import re

import numpy as np
from numpy.typing import NDArray

from explorer.spec.pretrained import PretrainedModel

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
}
_PREFIXES = {"gpt2": "transformer.", "llama": "model."}
READ_OUT = "lm_head"
NOT_LEARNED = (".attn.bias", ".attn.masked_bias", ".inv_freq")  # masks and angles
_NAME = re.compile(r"(?:transformer\.|model\.)?(.*?)(?:\.(\d{1,4})(\..*))?\.(weight|bias)")
# What torch's wrappers for compiling, for several devices and for checkpointing add to names.
_WRAPPER = re.compile(r"\b(?:_orig_mod|module|_fsdp_wrapped_module|_checkpoint_wrapped_module)\.")


def unwrapped(name: str) -> str:
    return _WRAPPER.sub("", name)


def places_of(model: PretrainedModel, name: str) -> list[str]:
    """The parameters that a tensor of the file fills."""
    if not (match := _NAME.fullmatch(unwrapped(name))):
        return []
    stem, block, rest, kind = match.groups()
    places = []
    for module in _NAMES[model.family].get(f"{stem}.#{rest}" if block else stem, ()):
        if block:
            module = f"layers.{2 * int(block) + module.startswith('m')}{module[1:]}"
        places.append(f"{module}.{'table' if module.startswith('embedding') else kind}")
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


def rows_in_file(model: PretrainedModel, place: str, count: int) -> NDArray[np.intp] | slice:
    """For each of a weight's rows, which one it is in the file.

    Llama turns a head's first half against its second, and `Rotary` turns neighbours.
    """
    if model.position != "rotary" or not place.endswith(("query.weight", "key.weight")):
        return slice(None)
    half = model.width // model.layers[0].head_count // 2
    return np.arange(count).reshape(-1, 2, half).swapaxes(1, 2).ravel()
