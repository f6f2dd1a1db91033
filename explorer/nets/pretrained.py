"""Published weights, put into the project's own layers. Only safetensors files are read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import psutil
import torch
from safetensors import safe_open
from torch import Tensor, nn

from explorer.hub import folders
from explorer.hub.adapter import adapter_of
from explorer.hub.architecture import parameters_of
from explorer.hub.catalogue import megabytes
from explorer.hub.settings_file import DamagedError, SettingError
from explorer.hub.tensor_file import TensorFile
from explorer.hub.weight_names import (
    UNUSED,
    is_transposed,
    linear_maps_of,
    places_of,
    rows_in_file,
    shape_in_file,
)
from explorer.nets.build import recipe
from explorer.nets.network import Network
from explorer.nets.split_linear import SplitLinear
from explorer.spec.pretrained import PretrainedModel, PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.spec.size import BYTES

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
        network = _filled(_empty(model), model)
        if isinstance(model, PretrainedVit):
            _fit_to_plain_pixels(network.get_submodule("embedding.project"), model)
        return _with_adapter_merged(network, model)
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
                is_readout = part is network.readout.classify
                bias = model.has_readout_bias if is_readout else model.has_biases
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
            places = places_of(model, name)
            if not places or any(place not in own for place in places):
                raise _unknown_tensor(path, name)
            if places[0] in given:
                raise BadInputError(f'its files have "{name}" twice. Save the model again.')
            given.add(places[0])
            parts = [own[place].data for place in places]
            turned = is_transposed(model, name)
            stacked = [len(parts) * len(parts[0]), *parts[0].shape[1:]]
            if shape != (wanted := shape_in_file(model, name, stacked)):
                raise BadInputError(
                    f'in {path}, "{name}" has the shape {shape}, not {wanted}. {_OWN_CONFIG}'
                )
            _fill(path, name, parts, turned=turned, again=id(own[places[0]]) in filled)
            if not isinstance(rows := rows_in_file(model, places[0], len(parts[0])), slice):
                parts[0].copy_(parts[0][rows])
            filled |= {id(own[place]) for place in places}
    if model.unties and id(read_out := network.readout.classify.weight) not in filled:
        filled.add(id(read_out.copy_(network.embedding.table)))
    missing = [place for place, parameter in own.items() if id(parameter) not in filled]
    if missing == ["readout.classify.weight"]:
        raise SettingError(
            "its files have no lm_head.weight. If the model reads out through its embedding, set "
            '"tie_word_embeddings" to true in config.json.'
        )
    if missing:
        raise BadInputError(f"its files have no weights for {missing[0]}. {_OWN_CONFIG}")
    return network


@torch.no_grad()
def _fit_to_plain_pixels(project: nn.Module, model: PretrainedVit) -> None:
    """The file's map reads (x − mean) / deviation, channel by channel. Make it read x itself.

    W (x − mean) / deviation + b = (W / deviation) x + (b − W mean / deviation), and the app's
    tokens have the channels of one pixel side by side.
    """
    weight, bias = project.get_parameter("weight"), project.get_parameter("bias")
    by_pixel = weight.view(model.width, model.grid.channels, -1).mT / torch.tensor(model.deviation)
    bias.sub_((by_pixel.double() * torch.tensor(model.mean)).sum(dim=(1, 2)).float())
    weight.copy_(by_pixel.flatten(1))


@torch.no_grad()
def _with_adapter_merged(network: Network, model: PretrainedModel) -> Network:
    """An adapter made elsewhere may have any rank on any map, so it goes into the matrices."""
    if adapter := adapter_of(model):
        adapter.check_read_out(network.readout.classify.weight.detach().numpy())
        maps = linear_maps_of(model)
        for module in adapter.modules:
            a, stacked = map(torch.from_numpy, adapter.detour(module))
            for place, b in zip(maps[module], stacked.chunk(len(maps[module])), strict=True):
                network.get_parameter(place).addmm_(b[rows_in_file(model, place, len(b))], a)
    return network


def _unknown_tensor(path: Path, name: str) -> BadInputError:
    remedy = f"{_OWN_CONFIG} If it is a head for another task, save the language model without it."
    if "lora_" in name or ".base_layer." in name:
        remedy = "It is part of an adapter. Save that with peft's save_pretrained, and open it."
    return BadInputError(f'{path} has a tensor that its settings do not: "{name[:80]}". {remedy}')


def _contents(path: Path) -> Iterator[tuple[str, list[int]]]:
    file = TensorFile(path)
    for name, sizes in file.shapes.items():
        if not name.endswith(UNUSED):
            file.check_is_float(name)
            yield name, list(sizes)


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
                if not target.copy_(given.reshape(target.shape)).sum().isfinite():
                    raise DamagedError(path)
