"""Finding a model on this machine. Nothing here uses the network."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from explorer.home import home
from explorer.hub.adapter import (
    ADAPTER,
    ADAPTER_WEIGHTS,
    NO_ADAPTER_WEIGHTS,
    Adapter,
    adapter_settings,
)
from explorer.hub.architecture import CONFIG, GENERATION, model_of, reads_pictures
from explorer.hub.catalogue import (
    OFFERED,
    OLD_NAMES,
    VIT,
    hub_name,
    hub_name_or_empty,
    is_folder,
    megabytes,
    title_of,
)
from explorer.hub.image_processor import PROCESSOR
from explorer.hub.settings_file import DamagedError, SettingError, read_json
from explorer.hub.token_settings import ADDED_TOKENS, SPECIAL_TOKENS, TOKENIZER_CONFIG
from explorer.hub.weight_names import READ_OUT
from explorer.spec.pretrained import PretrainedModel, PretrainedVit
from explorer.spec.problems import BadInputError

WEIGHTS, INDEX, CHECKSUMS = "model.safetensors", "model.safetensors.index.json", "checksums.json"
CHAT_TEMPLATE = "chat_template.jinja"
# The first is needed, and by a vision transformer the last too.
SETTINGS = CONFIG, GENERATION, TOKENIZER_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, PROCESSOR
TOKENIZERS = (("tokenizer.json",), ("vocab.json", "merges.txt"))  # either will do
TOKEN_SETTINGS = TOKENIZER_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, CHAT_TEMPLATE
TOKEN_FILES = *TOKEN_SETTINGS, *TOKENIZERS[0], *TOKENIZERS[1]
NO_WEIGHTS = (
    f"has no {WEIGHTS}. Other formats, such as pytorch_model.bin, can run code, and are never "
    "read. If you trust the model, load it with transformers and save it with save_pretrained."
)
NO_TOKENIZER = (
    "has no tokenizer.json, nor a vocab.json and a merges.txt. Load its tokenizer with "
    "transformers, and save it beside the model with save_pretrained."
)
_FETCH = " To fetch it, run: attention-explorer download {}"
_SHARD = re.compile(r"model-\d+-of-(\d+)\.safetensors")


def download_folder(name: str) -> Path:
    return home() / "models" / name.lower().replace("/", "--")


def find_model(name: str) -> PretrainedModel:
    """The model of a hub name or a folder. If it cannot run, its `absence` says why."""
    try:
        name = name if is_folder(name) else hub_name(name)
        folder = _folder_of(name)
        if not (folder / ADAPTER).is_file():
            return _read(folder, _stamp(_files(folder)), name)
        base = _base_of(folder, name)
        return _read_adapter(folder, _stamp(_adapter_files(folder)), name, base)
    except (OSError, ValueError) as error:
        reason = error if isinstance(error, BadInputError) else f"it cannot be read: {error}."
        if not isinstance(error, _NotDownloadedError):
            reason = f"{title_of(name)} cannot be used: {reason}{advice_for(name, error)}"
        kind = PretrainedVit if name == VIT else PretrainedModel
        return _coloured(kind(name=title_of(name), source=name, absence=str(reason)))


def _folder_of(name: str) -> Path:
    return Path(os.path.expanduser(name)) if is_folder(name) else _downloaded(hub_name(name))


def _stamp(files: list[Path]) -> str:
    return " ".join(f"{x.stat().st_size}-{x.stat().st_mtime_ns}" for x in files)


def _base_name(adapter: Path, name: str) -> str:
    """The hub name or the folder of the model that an adapter is for. `name` is the adapter's."""
    given = adapter_settings(read_json(adapter / ADAPTER)).base_model_name_or_path or ""
    if (adapter / CONFIG).is_file():  # which is where transformers looks first
        return name
    if is_folder(name) and given and not given.replace("\\", "/").startswith("//"):  # no network
        for place in (adapter, adapter.parent):
            if os.path.isfile(place / os.path.expanduser(given) / CONFIG):
                return os.path.abspath(place / os.path.expanduser(given))
    if on_hub := hub_name_or_empty(given):
        return on_hub
    raise SettingError(
        f'its base, "{given[:200]}", is neither a model\'s folder nor a name on the hub. Set '
        f"base_model_name_or_path in its {ADAPTER} to the model that it was trained on."
    )


def _base_of(adapter: Path, name: str) -> PretrainedModel:
    _adapter_files(adapter)  # so that nobody downloads a base in vain
    base = _base_name(adapter, name)
    try:
        folder = _folder_of(base)
    except _NotDownloadedError as error:
        raise _NotDownloadedError(f"{title_of(name)} is an adapter, and its base {error}") from None
    if folder != adapter and (folder / ADAPTER).is_file():
        raise BadInputError(f"its base, {base}, is an adapter too. Export that one merged.")
    return _read(folder, _stamp(_files(folder)), base)


def name_to_download(name: str) -> str:
    """The model's own name on the hub; of an adapter that is here, its base's if that is not.

    It is empty for a folder that lacks nothing.
    """
    with suppress(OSError, ValueError):
        if ((folder := _folder_of(name)) / ADAPTER).is_file():
            base = hub_name_or_empty(_base_name(folder, name))
            if base and _adapter_files(folder) and not is_downloaded(base):
                return base
    return hub_name_or_empty(name)


def is_downloaded(name: str) -> bool:
    with suppress(BadInputError):
        return bool(_downloaded(hub_name(name)))
    return False


def how_to_get(name: str) -> str:
    """The command that downloads a missing model, as advice; empty if it needs no download."""
    name = name_to_download(name)
    return _FETCH.format(name) if name and not is_downloaded(name) else ""


def advice_for(name: str, error: Exception) -> str:
    """How to follow an error's remedy for a model from the hub, whose files stay as they came."""
    if not (name := hub_name_or_empty(name)):
        return ""
    if isinstance(error, SettingError):
        return f" To get a copy that you can edit and open, run: hf download {name} --local-dir DIR"
    return _FETCH.format(name) if isinstance(error, DamagedError) else ""


def weight_files(folder: Path) -> list[Path]:
    """A folder may also hold shards of an earlier save, which its index does not name."""
    if (folder / WEIGHTS).is_file():
        return [folder / WEIGHTS]
    if not (folder / INDEX).is_file():
        return _shards_without_index(folder)
    shards = [folder / name for name in shard_names(read_json(folder / INDEX))]
    for shard in shards:
        if not shard.is_file():
            raise BadInputError(f"{shard} is missing. Download or save the model again.")
    return shards


def shard_names(index: Any) -> list[str]:
    places = index.get("weight_map") if isinstance(index, dict) else None
    names = set(map(str, places.values())) if isinstance(places, dict) else set()
    if not names or not all(re.fullmatch(r"[\w.-]+\.safetensors", name) for name in names):
        raise BadInputError(
            f"its {INDEX} does not name safetensors files beside it. Save the model again."
        )
    return sorted(names)


def _shards_without_index(folder: Path) -> list[Path]:
    matches = [match for name in sorted(os.listdir(folder)) if (match := _SHARD.fullmatch(name))]
    if not matches:
        raise BadInputError(f"{folder} {NO_WEIGHTS}")
    if any(int(match[1]) != len(matches) for match in matches):
        raise BadInputError(
            f"{folder} has no {INDEX}, and its shards are not one whole set. Save the model again."
        )
    return [folder / match[0] for match in matches]


def tokenizer_files(folder: Path) -> list[Path]:
    for files in ([folder / name for name in names] for names in TOKENIZERS):
        if all(file.is_file() for file in files):
            return files
    raise BadInputError(f"{folder} {NO_TOKENIZER}")


def read_settings(folder: Path) -> dict[str, Any]:
    """The contents of the files of settings that it has, by their names."""
    return {name: read_json(folder / name) for name in SETTINGS if (folder / name).is_file()}


def read_token_settings(model: PretrainedModel) -> dict[str, Any]:
    """As `read_settings`, for the folder that has the model's tokenizer."""
    return {CONFIG: read_json(Path(model.folder, CONFIG))} | read_settings(Path(model.token_folder))


def _adapter_files(folder: Path) -> list[Path]:
    if not (folder / ADAPTER_WEIGHTS).is_file():
        raise BadInputError(f"{folder} {NO_ADAPTER_WEIGHTS}")
    names = ADAPTER, ADAPTER_WEIGHTS, *TOKEN_FILES
    return [folder / name for name in names if (folder / name).is_file()]


def _files(folder: Path) -> list[Path]:
    """All that the model is read from. Raises `BadInputError` if that is not a whole model."""
    if not folder.is_dir():
        raise BadInputError(f"there is no folder {folder}.")
    if not (folder / CONFIG).is_file():
        raise BadInputError(f"{folder} has no {CONFIG}. Name the folder that has the model's own.")
    settings = [folder / name for name in (*SETTINGS, CHAT_TEMPLATE) if (folder / name).is_file()]
    if reads_pictures(read_json(folder / CONFIG)):
        return [*settings, *weight_files(folder)]
    return [*settings, *weight_files(folder), *tokenizer_files(folder)]


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def verify(model: PretrainedModel) -> None:
    """Raise if a downloaded file is no longer what was downloaded. A user's copy may change."""
    known = _downloaded_checksums(_files(Path(model.folder)), model.hub_name)
    if model.adapter:
        files = _adapter_files(Path(model.adapter))
        known |= _downloaded_checksums(files, hub_name_or_empty(model.source))
    for path, wanted in known.items():
        if wanted and checksum(path) != wanted:
            raise DamagedError(path)


def digest_of(model: PretrainedModel) -> str:
    """A hash of the model's weights that is the same on every machine; empty while it is absent."""
    return _digest(model.folder, model.adapter, model.hub_name, model.stamp) if model.folder else ""


@lru_cache(maxsize=16)
def _digest(folder: str, adapter: str, name_on_hub: str, stamp: str) -> str:
    """The `stamp` only keeps a changed folder from getting its old result."""
    known = _downloaded_checksums(_files(Path(folder)), name_on_hub)
    lines = [known[path] or checksum(path) for path in weight_files(Path(folder))]
    if adapter:
        settings = adapter_settings(read_json(Path(adapter, ADAPTER)))
        lines.append(checksum(Path(adapter, ADAPTER_WEIGHTS)))
        lines.append(settings.model_dump_json(exclude={"base_model_name_or_path"}))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _downloaded_checksums(files: list[Path], name_on_hub: str) -> dict[Path, str]:
    """Each of a model's files, with the checksum that it came with; empty if none is known."""
    folder = files[0].parent
    listed = read_json(folder / CHECKSUMS) if name_on_hub and _is_own(folder) else {}
    known = listed if isinstance(listed, dict) else {}
    return {path: known.get(path.name) or _checksum_in_cache(path) for path in files}


def _checksum_in_cache(path: Path) -> str:
    """The hub's cache links a large file to a blob that is named by its SHA-256.

    The blob may link on to one that several models share, whose name is another kind of hash.
    """
    blob = path.readlink() if path.is_symlink() else path
    return blob.name if blob.parent.name == "blobs" and len(blob.name) == 64 else ""


class _NotDownloadedError(BadInputError):
    pass


def _is_own(folder: Path) -> bool:
    return (folder / CHECKSUMS).is_file()


def _downloaded(name: str) -> Path:
    """The app's own copy; or else one that another program has left in the hub's cache."""
    if _is_own(own := download_folder(name)):
        return own
    for folder in _in_cache(name):
        with suppress(OSError, BadInputError):
            if (folder / ADAPTER).is_file() or _is_whole(folder):
                return folder
    size = f" ({megabytes(OFFERED[name].bytes)})" if name in OFFERED else ""
    raise _NotDownloadedError(f"{title_of(name)}{size} has not been downloaded.")


def _is_whole(folder: Path) -> bool:
    """Another program may have fetched a vision transformer without its processor."""
    lacks_processor = (
        reads_pictures(read_json(folder / CONFIG)) and not (folder / PROCESSOR).exists()
    )
    return bool(_files(folder)) and not lacks_processor


def _in_cache(name: str) -> Iterator[Path]:
    """The cache files a model under the name that was asked for, with the capitals of that."""
    from huggingface_hub.constants import HF_HUB_CACHE

    spellings = name.lower(), OLD_NAMES.get(name)
    for entry in sorted(Path(HF_HUB_CACHE).glob("models--*")):
        spelt = entry.name.removeprefix("models--").replace("--", "/")
        if spelt.lower() in spellings:
            from huggingface_hub import try_to_load_from_cache  # slow to import

            for file in (CONFIG, ADAPTER):
                if isinstance(path := try_to_load_from_cache(spelt, file), str):
                    yield Path(path).parent


@lru_cache(maxsize=16)
def _read(folder: Path, stamp: str, name: str) -> PretrainedModel:
    model = model_of(read_settings(folder), title_of(name))
    places = {"folder": str(folder), "token_folder": str(folder)}
    model = model.but(source=name, stamp=stamp, hub_name=hub_name_or_empty(name), **places)
    return _coloured(model)


def _coloured(model: PretrainedModel) -> PretrainedModel:
    return model.but(colour=OFFERED[model.source].colour) if model.source in OFFERED else model


@cached(LRUCache(16), key=lambda *own: (*own[:3], own[3].source, own[3].stamp), lock=Lock())
def _read_adapter(folder: Path, stamp: str, name: str, base: PretrainedModel) -> PretrainedModel:
    if isinstance(base, PretrainedVit):
        raise BadInputError(
            "it is an adapter of a vision transformer. Merge it with peft's merge_and_unload, "
            "save the result with its image processor, and open that."
        )
    unties = READ_OUT in Adapter(folder, base).modules and base.tied
    has_tokenizer = any((folder / names[0]).is_file() for names in TOKENIZERS)
    return base.but(
        name=title_of(name),
        source=name,
        adapter=str(folder),
        token_folder=str(folder) if has_tokenizer else base.folder,
        stamp=f"{base.stamp} {folder} {stamp}",
        tied=base.tied and not unties,
        unties=unties,
    )
