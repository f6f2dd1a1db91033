"""A LoRA adapter in the format of `peft`. What the app cannot apply exactly is refused."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from explorer.hub import known_keys
from explorer.hub.settings_file import Settings, SettingsFile, read_json
from explorer.hub.tensor_file import TensorFile
from explorer.hub.weight_names import READ_OUT, linear_maps_of, places_of, unwrapped
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError
from explorer.spec.weights import listed_name, weight_shapes

ADAPTER, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
PEFT_PREFIX = "base_model.model."
NO_ADAPTER_WEIGHTS = (
    f"has no {ADAPTER_WEIGHTS}. An adapter_model.bin is a pickle, which can run code, and is never "
    "read. If you trust it, load it with peft and save it with save_pretrained."
)
_MERGE = "Merge it with peft's merge_and_unload, save the result with its tokenizer, and open that."
_TENSOR = re.compile(r"(.*)\.lora_([AB])\.weight")
_BASES_READ_OUT = f"{PEFT_PREFIX}{READ_OUT}.base_layer.weight"  # peft saves a copy of it
_KEEP_THE_BASE = True, False, "gaussian", "eva", "orthogonal"  # other beginnings change it


class Detour(NamedTuple):
    """It adds B A to a map's matrix, in the file's order of rows. The scale is within B."""

    a: NDArray[np.float32]  # (rank, inputs)
    b: NDArray[np.float32]  # (outputs, rank)


class AdapterSettings(Settings):
    peft_type: str = ""
    base_model_name_or_path: str | None = Field(None, max_length=1000)
    r: PositiveInt = 8
    lora_alpha: float = 8
    use_rslora: bool = False
    rank_pattern: dict[str, PositiveInt] | None = None
    alpha_pattern: dict[str, float] | None = None
    init_lora_weights: bool | str = True

    def rank_of(self, module: str) -> int:
        return int(_by_pattern(self.rank_pattern or {}, module, self.r))

    def scale_of(self, module: str) -> float:
        alpha = _by_pattern(self.alpha_pattern or {}, module, self.lora_alpha)
        rank = self.rank_of(module)
        return alpha / (math.sqrt(rank) if self.use_rslora else rank)


def adapter_settings(contents: Any) -> AdapterSettings:
    """From what adapter_config.json holds. Raises `BadInputError`, naming the setting."""
    file = SettingsFile(ADAPTER, contents)
    settings = file.read(AdapterSettings)
    if settings.peft_type != "LORA":
        raise file.refusal("peft_type", "Only a LoRA adapter can be opened.")
    if settings.init_lora_weights not in _KEEP_THE_BASE:
        raise file.refusal("init_lora_weights", f"That changes the base's weights too. {_MERGE}")
    known = known_keys.ADAPTER
    for key in sorted(file.values.keys() - AdapterSettings.key_names() - known.harmless):
        # Each release of peft adds keys for variants of LoRA, which are empty unless used.
        if file.values[key] and file.values[key] not in known.off.get(key, ()):
            raise file.refusal(key[:80], f"Only plain LoRA on linear maps can. {_MERGE}")
    for key in ("rank_pattern", "alpha_pattern"):
        for pattern in getattr(settings, key) or ():
            if not _is_plain(pattern):
                raise file.correction(key, "Name each module without brackets or repeats.", pattern)
    return settings


def _is_plain(pattern: str) -> bool:
    """Whether it is a regular expression that cannot take long to match."""
    repeats = sum(map(pattern.count, "*+?{|"))
    try:
        return bool(repeats <= 4 and not re.search(r"\)[*+{]", pattern) and re.compile(pattern))
    except (re.error, OverflowError, RecursionError):
        return False


def _by_pattern(patterns: Mapping[str, float], module: str, usual: float) -> float:
    """As in peft, the first pattern that matches the end of the name counts."""
    matching = (x for key, x in patterns.items() if re.match(rf"(.*\.)?({key})$", module))
    return next(matching, usual)


class Adapter:
    """One that has been checked against its base. Raises `BadInputError` if it does not fit."""

    def __init__(self, folder: Path, base: PretrainedModel) -> None:
        self._settings = adapter_settings(read_json(folder / ADAPTER))
        self._file = TensorFile(folder / ADAPTER_WEIGHTS)
        maps = linear_maps_of(base)
        by_place = {places[0]: module for module, places in maps.items()}
        self._names: dict[str, dict[str, str]] = {}  # of each map's "A" and "B"
        for name in sorted(self._file.shapes.keys() - {_BASES_READ_OUT}):
            if not (match := _TENSOR.fullmatch(unwrapped(name).removeprefix(PEFT_PREFIX))):
                raise BadInputError(
                    f'its adapter has "{name[:100]}", which is not LoRA on a linear map. {_MERGE}'
                )
            places = places_of(base, f"{match[1]}.weight")
            if not places or places[0] not in by_place:
                raise _misfit(base, f'it has no map "{match[1][:80]}"')
            self._file.check_is_float(name)
            self._names.setdefault(by_place[places[0]], {})[match[2]] = name
        if not self._names:
            raise BadInputError(f"its {ADAPTER_WEIGHTS} holds no adapter. Save it again.")
        shapes = weight_shapes(base, base.shape(1, 1))
        for module in self._names:
            stacked = [shapes[listed_name(base, place)] for place in maps[module]]
            self._check_sizes(base, module, sum(sizes[0] for sizes in stacked), stacked[0][1])

    def _check_sizes(self, base: PretrainedModel, module: str, outputs: int, inputs: int) -> None:
        rank = self._settings.rank_of(module)
        for letter, wanted in {"A": (rank, inputs), "B": (outputs, rank)}.items():
            given = self._file.shapes.get(self._names[module].get(letter, ""))
            if given is None:
                raise BadInputError(f"its adapter lacks lora_{letter} of {module}. Save it again.")
            if given != wanted:
                fault = f"with rank {rank}, lora_{letter} of {module} needs the shape {wanted}"
                raise _misfit(base, f"{fault}, and has {given}")

    @property
    def modules(self) -> list[str]:
        """The maps that it changes, by their names in `transformers`."""
        return list(self._names)

    def detour(self, module: str) -> Detour:
        a, b = (self._file.read(self._names[module][letter]) for letter in "AB")
        return Detour(a, b * np.float32(self._settings.scale_of(module)))

    def check_read_out(self, matrix: NDArray[np.float32]) -> None:
        """The copy of the base's matrix, which may be rounded, must not have been trained."""
        if _BASES_READ_OUT in self._file.shapes:
            copy = self._file.read(_BASES_READ_OUT)
            if copy.shape != matrix.shape or not np.allclose(copy, matrix, rtol=0.01, atol=1e-6):
                raise BadInputError(f"its adapter has a whole {READ_OUT} of its own. {_MERGE}")


def adapter_of(model: PretrainedModel) -> Adapter | None:
    """The one that is merged into the model as it is loaded."""
    return Adapter(Path(model.adapter), model) if model.adapter else None


def _misfit(base: PretrainedModel, fault: str) -> BadInputError:
    return BadInputError(
        f"its adapter does not fit its base, {base.name}: {fault}. Set base_model_name_or_path "
        f"in {ADAPTER} to the model that it was trained on."
    )
