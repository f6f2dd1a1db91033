"""Finding a model on this machine. Nothing here uses the network."""

import hashlib
import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from explorer.home import home
from explorer.hub.architecture import model_of
from explorer.hub.catalogue import OFFERED, hub_name, is_folder, megabytes, on_hub, title_of
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError

CONFIG, WEIGHTS, CHECKSUMS = "config.json", "model.safetensors", "checksums.json"
TOKENIZERS = (("tokenizer.json",), ("vocab.json", "merges.txt"))  # either will do
MOST_JSON_BYTES = 50 * 10**6
ONLY_SAFETENSORS = "Other formats, such as pytorch_model.bin, can run code, and are never read."
_SHARDS = "model-*-of-*.safetensors"


def download_folder(name: str) -> Path:
    return home() / "models" / name.lower().replace("/", "--")


def found(name: str) -> PretrainedModel:
    """The model of a hub name or a folder. If it cannot run, its `absence` says why."""
    try:
        name = name if is_folder(name) else hub_name(name)
        folder = Path(os.path.expanduser(name)) if is_folder(name) else _downloaded(name)
        files = [folder / CONFIG, *weight_files(folder), *tokenizer_files(folder)]
        stamp = " ".join(f"{x.stat().st_size}-{x.stat().st_mtime_ns}" for x in files)
        return _read(folder, stamp, name)
    except (OSError, ValueError) as error:
        reason = error if isinstance(error, BadInputError) else f"it cannot be read: {error}."
        is_missing = isinstance(error, _NotDownloadedError)
        said = str(reason) if is_missing else f"{title_of(name)} cannot be used: {reason}"
        return PretrainedModel(name=title_of(name), absence=said)


def is_downloaded(name: str) -> bool:
    with suppress(BadInputError):
        return bool(_downloaded(hub_name(name)))
    return False


def how_to_get(name: str) -> str:
    """For a reader without the window."""
    name = on_hub(name)
    return f" To fetch it, run: attention-explorer download {name}" if name else ""


def weight_files(folder: Path) -> list[Path]:
    if (folder / WEIGHTS).is_file():
        return [folder / WEIGHTS]
    if shards := sorted(folder.glob(_SHARDS)):
        return shards
    if not folder.is_dir():
        raise BadInputError(f"there is no folder {folder}.")
    raise BadInputError(f"{folder} has no {WEIGHTS}. {ONLY_SAFETENSORS}")


def tokenizer_files(folder: Path) -> list[Path]:
    for files in ([folder / name for name in names] for names in TOKENIZERS):
        if all(file.is_file() for file in files):
            return files
    raise BadInputError(f"{folder} has no tokenizer.json, nor a vocab.json and a merges.txt.")


def read_json(path: Path) -> Any:
    if path.stat().st_size > MOST_JSON_BYTES:
        raise BadInputError(f"{path} is larger than the limit of {megabytes(MOST_JSON_BYTES)}.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise DamagedError(path) from None


class DamagedError(BadInputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged. Download it again.")


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def verify(folder: Path) -> None:
    """Raise if a downloaded file is no longer what was downloaded."""
    known = read_json(folder / CHECKSUMS) if (folder / CHECKSUMS).is_file() else {}
    for path in (folder / CONFIG, *weight_files(folder), *tokenizer_files(folder)):
        blob = path.resolve().name  # in the hub's cache, a large file is named by its checksum
        wanted = known.get(path.name) if isinstance(known, dict) else None
        if (wanted := wanted or (len(blob) == 64 and blob)) and checksum(path) != wanted:
            raise DamagedError(path)


class _NotDownloadedError(BadInputError):
    pass


def _downloaded(name: str) -> Path:
    """The app's own copy; or else one that another program has left in the hub's cache."""
    if ((own := download_folder(name)) / CHECKSUMS).is_file():
        return own
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError, ValueError):
        folder = cached / "snapshots" / (cached / "refs" / "main").read_text().strip()
        if (folder / CONFIG).is_file() and weight_files(folder) and tokenizer_files(folder):
            return folder
    size = f" ({megabytes(OFFERED[name].bytes)})" if name in OFFERED else ""
    raise _NotDownloadedError(f"{title_of(name)}{size} has not been downloaded.")


@lru_cache(maxsize=16)
def _read(folder: Path, stamp: str, name: str) -> PretrainedModel:
    model = model_of(read_json(folder / CONFIG), title_of(name))
    return model.but(folder=str(folder), stamp=stamp, hub_name=name * (not is_folder(name)))
