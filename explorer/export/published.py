"""A tuned published model, as an adapter that `peft` loads or a folder that `transformers` does."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.starts import snapshot_layout
from explorer.export.readme import README, has_readme_as_written, write_readme
from explorer.files.folder_writing import new_folder, refuse_to_replace_folder
from explorer.hub import folders
from explorer.hub.adapter import ADAPTER, ADAPTER_WEIGHTS, PEFT_PREFIX, Detour, adapter_of
from explorer.hub.architecture import CONFIG, GENERATION
from explorer.hub.settings_file import read_json
from explorer.hub.tensor_file import TensorFile, is_written_by_app, write_tensors
from explorer.hub.weight_names import (
    READ_OUT,
    UNUSED,
    is_transposed,
    linear_maps_of,
    places_of,
    rows_in_file,
    unwrapped,
)
from explorer.spec.adapters import is_adapter
from explorer.spec.model import NamedWeights
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec
from explorer.spec.weights import listed_name

Form = Literal["adapter", "merged"]
Progress = Callable[[int, int], None]  # tensors, of how many. It cancels by raising.
# A folder that has any other file is never replaced.
_WRITTEN = {ADAPTER, ADAPTER_WEIGHTS, CONFIG, GENERATION, folders.WEIGHTS, *folders.TOKEN_FILES}


def why_not(spec: RunSpec, form: Form) -> str:
    """Why a run cannot leave in this form; empty if it can."""
    model = spec.model
    if not isinstance(model, PretrainedModel):
        return f"{model.name} does not start from a published model. Export it as a script."
    if model.absence:
        return model.absence
    changed = snapshot_layout(spec).shapes
    if not (changed or model.adapter):
        return f"{model.name} has not been tuned, so it is still the published model."
    if spec.intervention_at(spec.training.steps + 1):
        return (
            f"{model.name} has a change that silences a head or sets a temperature, which other "
            "programs would not know of. Remove that change."
        )
    whole = [name for name in changed if not is_adapter(name)]
    if form == "adapter" and whole:
        return f'An adapter cannot hold "{whole[0]}", which {model.name} changes. Export it merged.'
    return ""


def check_destination(
    spec: RunSpec, form: Form, folder: Path, *, force: bool, others: Iterable[PretrainedModel] = ()
) -> None:
    """Raise now what `export_model` would raise, so that nobody trains in vain.

    The folders of the experiment's `others` are kept too.
    """
    if reason := why_not(spec, form):
        raise BadInputError(reason)
    assert isinstance(spec.model, PretrainedModel)
    models = spec.model, *others
    inputs = [Path(each) for model in models for each in (model.folder, model.adapter) if each]
    is_export = any(is_written_by_app(folder / x) for x in (ADAPTER_WEIGHTS, folders.WEIGHTS))
    own = _WRITTEN | {README} if has_readme_as_written(folder) else _WRITTEN
    refuse_to_replace_folder(folder, inputs, replaceable=own, is_export=is_export, force=force)


def export_model(
    spec: RunSpec,
    snapshot: Floats,
    form: Form,
    folder: Path,
    *,
    force: bool = False,
    progress: Progress = lambda done, total: None,
) -> None:
    """The folder appears whole or not at all. Raises `BadInputError` with the cause."""
    check_destination(spec, form, folder, force=force)
    model, weights = spec.model, snapshot_layout(spec).named(snapshot)
    assert isinstance(model, PretrainedModel)
    if not np.isfinite(snapshot).all():
        raise BadInputError(f"{model.name} has diverged. Lower its learning rate.")
    with new_folder(folder) as draft:
        if form == "adapter":
            _write_adapter(model, _detours(model, weights), draft)
        else:
            _write_merged(model, weights, draft, progress)
        has_tokenizer = form == "merged" or model.token_folder != model.folder
        write_readme(spec, draft, is_adapter=form == "adapter", has_tokenizer=has_tokenizer)
        if has_tokenizer:
            for name in folders.TOKEN_FILES:
                if Path(model.token_folder, name).is_file():
                    shutil.copyfile(Path(model.token_folder, name), draft / name)


def _detours(model: PretrainedModel, weights: NamedWeights) -> dict[str, Detour]:
    """All that adapters add to each map: the run's own, and one that its start was opened with."""
    earlier, detours = adapter_of(model), {}
    for module, places in linear_maps_of(model).items():
        parts = [earlier.detour(module)] if earlier and module in earlier.modules else []
        parts += _own_detours(model, weights, places)
        if parts:  # the sum of B A over all of them is one product of a higher rank
            detours[module] = Detour(
                np.vstack([x.a for x in parts]), np.hstack([x.b for x in parts])
            )
    return detours


def _own_detours(model: PretrainedModel, weights: NamedWeights, places: list[str]) -> list[Detour]:
    """Of the matrices that are stacked in one map. Each B is zero in the rows of the others."""
    detours = []
    for index, place in enumerate(places):
        own = place.removesuffix("weight")
        if f"{own}lora_a" in weights:
            b = weights[f"{own}lora_b"]
            stacked = np.zeros((len(places), *b.shape), np.float32)
            stacked[index][rows_in_file(model, place, len(b))] = b
            detours.append(Detour(weights[f"{own}lora_a"], stacked.reshape(-1, b.shape[1])))
    return detours


def _write_adapter(model: PretrainedModel, detours: dict[str, Detour], folder: Path) -> None:
    """Each map's alpha equals its rank, so that peft scales by 1."""
    ranks = {module: len(detour.a) for module, detour in detours.items()}
    usual = Counter(ranks.values()).most_common(1)[0][0]
    others = {module: rank for module, rank in ranks.items() if rank != usual}
    settings = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": model.hub_name or model.folder,
        "target_modules": list(detours),
        "r": usual,
        "lora_alpha": usual,
        "rank_pattern": others,
        "alpha_pattern": others,
        "fan_in_fan_out": model.family == "gpt2",
        "inference_mode": True,
    }
    _write_json(folder / ADAPTER, settings)
    tensors = {}
    for module, (a, b) in detours.items():
        tensors[f"{PEFT_PREFIX}{module}.lora_A.weight"] = a
        tensors[f"{PEFT_PREFIX}{module}.lora_B.weight"] = b
    shapes = {name: tensor.shape for name, tensor in tensors.items()}
    write_tensors(folder / ADAPTER_WEIGHTS, shapes, tensors.values())


def _write_merged(
    model: PretrainedModel, weights: NamedWeights, folder: Path, progress: Progress
) -> None:
    """In single precision, since half precision would round much of the tuning away."""
    folders.verify(model)
    sources = _sources(model)
    earlier, maps = adapter_of(model), linear_maps_of(model)
    opened_with = {maps[x][0]: earlier.detour(x) for x in earlier.modules} if earlier else {}

    def tensors() -> Iterator[Floats]:
        for done, (name, (file, stored)) in enumerate(sources.items()):
            progress(done, len(sources))
            tensor, places = file.read(stored), places_of(model, name)
            matrix = tensor.T if is_transposed(model, name) else tensor  # a view
            if detour := opened_with.get(places[0]):
                matrix += detour.b @ detour.a
            for place, part in zip(places, np.split(matrix, len(places)), strict=True):
                if (whole := weights.get(listed_name(model, place))) is not None:
                    part[rows_in_file(model, place, len(part))] = whole
            for detour in _own_detours(model, weights, places):
                matrix += detour.b @ detour.a
            yield tensor

    shapes = {name: file.shapes[stored] for name, (file, stored) in sources.items()}
    write_tensors(folder / folders.WEIGHTS, shapes, tensors())
    config = read_json(Path(model.folder, CONFIG)) | {"tie_word_embeddings": model.tied}
    precision = {key: "float32" for key in ("dtype", "torch_dtype") if key in config}
    _write_json(folder / CONFIG, config | precision)
    if Path(model.folder, GENERATION).is_file():
        shutil.copyfile(Path(model.folder, GENERATION), folder / GENERATION)


def _sources(model: PretrainedModel) -> dict[str, tuple[TensorFile, str]]:
    """For each tensor to be written, the file that it is read from and its name there."""
    sources = {
        unwrapped(name): (file, name)
        for file in map(TensorFile, folders.weight_files(Path(model.folder)))
        for name in file.shapes
        if not name.endswith(UNUSED)
    }
    for name in sources:
        if not places_of(model, name):
            raise BadInputError(
                f'{model.name} has a tensor that its settings do not: "{name[:80]}".'
            )
    if model.unties:
        table = next(x for x in sources if places_of(model, x) == ["embedding.table"])
        sources.setdefault(f"{READ_OUT}.weight", sources[table])
    return sources


def _write_json(path: Path, contents: dict[str, Any]) -> None:
    path.write_text(json.dumps(contents, indent=2) + "\n", "utf-8")
