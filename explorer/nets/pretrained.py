"""Published weights, put into the project's own layers. Only safetensors files are read."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import psutil
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from explorer.hub import folders
from explorer.hub.architecture import parameters_of
from explorer.hub.catalogue import megabytes
from explorer.hub.settings_file import SettingError
from explorer.nets.build import recipe
from explorer.nets.network import Network
from explorer.nets.split_linear import SplitLinear
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError
from explorer.spec.size import BYTES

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
_NOT_LEARNED = (".attn.bias", ".attn.masked_bias", ".inv_freq")  # masks and angles
_NAME = re.compile(r"(?:transformer\.|model\.)?(.*?)(?:\.(\d{1,4})(\..*))?\.(weight|bias)")
# What torch's wrappers for compiling, for several devices and for checkpointing add to names.
_WRAPPER = re.compile(r"\b(?:_orig_mod|module|_fsdp_wrapped_module|_checkpoint_wrapped_module)\.")
_ROWS = 4096  # of a table, read at once
_WORKING_BYTES = 100 * 10**6
_OWN_CONFIG = "Use the config.json that was saved with these weights."
_originals: WeakValueDictionary[tuple[str, str], Network] = WeakValueDictionary()


def load(model: PretrainedModel) -> Network:
    """Read a network from its files, in single precision. Raises `BadInputError` with the cause."""
    if model.absence:
        raise BadInputError(model.absence)
    needed, free = BYTES * parameters_of(model) + _WORKING_BYTES, psutil.virtual_memory().available
    try:
        if needed > free:
            raise BadInputError(
                f"it needs {megabytes(needed)} of memory, and {megabytes(free)} are free. "
                "Close other programs, or choose a smaller model."
            )
        folders.verify(model)
        return _filled(_empty(model), model)
    except (BadInputError, OSError) as error:
        advice = folders.advice_for(model.hub_name, error)
        raise BadInputError(f"{model.name} cannot be loaded: {error}{advice}") from None


def load_shared(model: PretrainedModel) -> tuple[Network, Network]:
    """A network whose tensors are views of the process's one copy of the files, and that copy.

    The copy is kept for as long as a caller holds it. Whoever trains a tensor must first copy it.
    """
    key = model.folder, model.stamp
    if (original := _originals.get(key)) is None:
        original = _originals[key] = load(model)
    network = _empty(model)  # with this model's own settings, such as dropout
    for own, shared in zip(network.parameters(), original.parameters(), strict=True):
        own.data = shared.data
    return network, original


def _empty(model: PretrainedModel) -> Network:
    with _Uninitialised():
        network: Network = recipe(model, model.shape(1, 1)).make()
        for name, part in list(network.named_modules()):
            if isinstance(part, nn.Linear):
                bias = model.has_biases and part is not network.readout.classify
                network.set_submodule(name, SplitLinear(part.in_features, part.out_features, bias))
            elif isinstance(part, nn.LayerNorm | nn.RMSNorm):
                part.eps = model.norm_epsilon
    if model.tied:
        network.readout.classify.weight = network.embedding.table
    return network.eval()


class _Uninitialised(torch.overrides.TorchFunctionMode):
    """Drawing a hundred million random weights would take longer than reading the real ones."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.randn:
            return torch.empty(*args)
        if getattr(func, "__module__", "") == nn.init.__name__:
            return None
        return func(*args, **kwargs or {})


@torch.no_grad()
def _filled(network: Network, model: PretrainedModel) -> Network:
    own = dict(network.named_parameters(remove_duplicate=False))
    filled: set[int] = set()  # by identity, since tied tables are one parameter with two names
    given: set[str] = set()
    for path in folders.weight_files(Path(model.folder)):
        for name, shape in _contents(path):
            places = _places(model, name)
            if not places or any(place not in own for place in places):
                raise _unknown_tensor(path, name)
            if places[0] in given:
                raise BadInputError(f'its files have "{name}" twice. Save the model again.')
            given.add(places[0])
            parts = [own[place].data for place in places]
            # GPT-2 multiplies by its matrices from the right.
            turned = model.family == "gpt2" and ".c_" in name and len(shape) == 2
            wanted = [len(parts) * len(parts[0]), *parts[0].shape[1:]]
            if shape != (wanted := wanted[::-1] if turned else wanted):
                raise BadInputError(
                    f'in {path}, "{name}" has the shape {shape}, not {wanted}. {_OWN_CONFIG}'
                )
            _fill(path, name, parts, turned=turned, again=id(own[places[0]]) in filled)
            if model.position == "rotary" and places[0].endswith(("query.weight", "key.weight")):
                _pair_neighbours(parts[0], model.width // model.layers[0].head_count)
            filled |= {id(own[place]) for place in places}
    missing = [place for place, parameter in own.items() if id(parameter) not in filled]
    if missing == ["readout.classify.weight"]:
        raise SettingError(
            "its files have no lm_head.weight. If the model reads out through its embedding, set "
            '"tie_word_embeddings" to true in config.json.'
        )
    if missing:
        raise BadInputError(f"its files have no weights for {missing[0]}. {_OWN_CONFIG}")
    return network


def _unknown_tensor(path: Path, name: str) -> BadInputError:
    remedy = f"{_OWN_CONFIG} If it is a head for another task, save the language model without it."
    if "lora_" in name or ".base_layer." in name:
        remedy = "It is part of an adapter. Call peft's merge_and_unload(), and save the result."
    return BadInputError(f'{path} has a tensor that its settings do not: "{name[:80]}". {remedy}')


def _contents(path: Path) -> Iterator[tuple[str, list[int]]]:
    try:
        with safe_open(path, "pt") as file:
            slices = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
            entries = [(name, each.get_shape(), each.get_dtype()) for name, each in slices.items()]
    except SafetensorError:
        raise folders.DamagedError(path) from None
    for name, shape, kind in entries:
        if name.endswith(_NOT_LEARNED):
            continue
        if kind not in ("F16", "BF16", "F32", "F64"):
            raise BadInputError(
                f'in {path}, "{name[:80]}" is quantised ({kind}). Choose a copy that is not.'
            )
        yield name, shape


def _places(model: PretrainedModel, name: str) -> list[str]:
    """The parameters that a tensor of the file fills."""
    if not (match := _NAME.fullmatch(_WRAPPER.sub("", name))):
        return []
    stem, block, rest, kind = match.groups()
    places = []
    for module in _NAMES[model.family].get(f"{stem}.#{rest}" if block else stem, ()):
        if block:
            module = f"layers.{2 * int(block) + module.startswith('m')}{module[1:]}"
        places.append(f"{module}.{'table' if module.startswith('embedding') else kind}")
    return places


def _fill(path: Path, name: str, parts: list[Tensor], *, turned: bool, again: bool) -> None:
    """The file is mapped anew for each piece, or all of it would count as memory too."""
    if turned or parts[1:]:
        pieces = [(parts, slice(None))]
    else:
        rows = (slice(first, first + _ROWS) for first in range(0, len(parts[0]), _ROWS))
        pieces = [([parts[0][each]], each) for each in rows]
    for targets, each in pieces:
        with safe_open(path, "pt") as file:
            read = file.get_tensor(name)[each]
            for target, given in zip(
                targets, (read.T if turned else read).chunk(len(targets)), strict=True
            ):
                if again and not torch.equal(target, given.float()):
                    raise SettingError(
                        "its settings tie the read-out to the embedding, but the two tables "
                        'differ. To use both, set "tie_word_embeddings" to false in config.json.'
                    )
                if not target.copy_(given).sum().isfinite():
                    raise folders.DamagedError(path)


def _pair_neighbours(matrix: Tensor, size: int) -> None:
    """Llama turns a head's first half against its second; `Rotary` turns neighbours."""
    halves = matrix.view(-1, 2, size // 2, matrix.shape[1])
    matrix.copy_(halves.transpose(1, 2).reshape(matrix.shape))
