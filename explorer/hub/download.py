"""Fetching a model from the hub. This is the app's only use of the network for its own needs.

The hub's client forgets an interrupted download, so the bytes are asked for here, by range.
"""

import errno
import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import errors, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
    httpx,
)

from explorer.hub import folders
from explorer.hub.architecture import model_of, parameters_of
from explorer.hub.catalogue import megabytes, title_of
from explorer.spec.problems import BadInputError

Progress = Callable[[int, int], None]  # bytes, of how many. It cancels by raising.
_ANSWER_SECONDS, _SILENT_SECONDS = 15, 60
_CHUNK = 2**16
_PLAIN = {"Accept-Encoding": "identity"}  # or sizes and ranges would count compressed bytes


@dataclass(frozen=True)
class _File:
    name: str
    url: str  # at one commit, so that all its parts are of one version
    size: int
    version: str  # a large file's is its SHA-256

    def part(self, folder: Path) -> Path:
        return folder / f"{self.name}.{self.version[:16]}.part"


@dataclass(frozen=True)
class Offer:
    """A model that can be run, as the hub has it now."""

    name: str
    files: tuple[_File, ...]

    @property
    def bytes(self) -> int:
        return sum(file.size for file in self.files)


def look_up(name: str) -> Offer:
    """What cannot be run is refused here, before any weights are fetched."""
    with _explained(name):
        if not (config := _described(name, folders.CONFIG)):
            raise BadInputError(
                f"the hub has no {folders.CONFIG} of that name. Check the spelling."
            )
        if config.size > folders.MOST_JSON_BYTES:
            raise BadInputError(f"its {folders.CONFIG} is far too large.")
        answer = get_session().get(config.url, headers=build_hf_headers(), timeout=_ANSWER_SECONDS)
        hf_raise_for_status(answer)
        try:
            settings = json.loads(answer.content)
        except (ValueError, RecursionError):
            raise BadInputError(f"its {folders.CONFIG} is damaged.") from None
        model = model_of(settings, title_of(name))
        if not (weights := _described(name, folders.WEIGHTS)):
            raise BadInputError(f"it has no {folders.WEIGHTS}. {folders.ONLY_SAFETENSORS}")
        if weights.size > 8 * parameters_of(model) + 10**9:
            raise BadInputError(f"its {folders.WEIGHTS} is far larger than its settings say.")
        for names in folders.TOKENIZERS:
            if len(files := [x for x in (_described(name, n) for n in names) if x]) == len(names):
                return Offer(name, (config, *files, weights))
        raise BadInputError("it has no tokenizer.json, nor a vocab.json and a merges.txt.")


def download(offer: Offer, progress: Progress) -> None:
    """Go on from wherever an earlier try stopped. The model appears only once it is whole."""
    folder = folders.download_folder(offer.name)
    with _explained(offer.name):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock", timeout=0):
            _make_room(offer, folder)
            checksums, before = {}, 0
            for file in offer.files:
                for count in _fetch(file, file.part(folder)):
                    progress(before + count, offer.bytes)
                checksums[file.name] = _verified(file, file.part(folder))
                before += file.size
            (folder / folders.CHECKSUMS).unlink(missing_ok=True)
            for file in offer.files:
                file.part(folder).replace(folder / file.name)
            (draft := folder / "checksums.part").write_text(json.dumps(checksums), "utf-8")
            draft.replace(folder / folders.CHECKSUMS)


def _described(name: str, file: str) -> _File | None:
    with suppress(errors.RemoteEntryNotFoundError):
        known = get_hf_file_metadata(hf_hub_url(name, file), timeout=_ANSWER_SECONDS)
        if known.size is None or not known.etag:  # such as the page of a network's login
            raise ConnectionError
        url = hf_hub_url(name, file, revision=known.commit_hash)
        return _File(file, url, known.size, re.sub(r"\W", "", known.etag))
    return None


def _make_room(offer: Offer, folder: Path) -> None:
    parts = {file.part(folder): file.size for file in offer.files}
    for part in folder.glob("*.part"):
        if part.stat().st_size > parts.get(part, -1):  # of another version
            part.unlink()
    needed = offer.bytes - sum(part.stat().st_size for part in parts if part.exists())
    if needed > (free := shutil.disk_usage(folder).free):
        raise BadInputError(
            f"the disk is too full. It needs {megabytes(needed)} more, and {megabytes(free)} "
            f"are free in {folder.parent}."
        )


def _fetch(file: _File, part: Path) -> Iterator[int]:
    """Yields how much of it there is, again and again."""
    with part.open("ab") as stream:
        yield (count := stream.tell())
        if count == file.size:
            return
        headers = build_hf_headers() | _PLAIN | ({"Range": f"bytes={count}-"} if count else {})
        with get_session().stream(
            "GET", file.url, headers=headers, timeout=_SILENT_SECONDS, follow_redirects=True
        ) as answer:
            hf_raise_for_status(answer)
            if answer.status_code != httpx.codes.PARTIAL_CONTENT:
                stream.truncate(count := 0)
            for chunk in answer.iter_bytes(_CHUNK):
                count += stream.write(chunk[: file.size - count])
                yield count
                if count == file.size:
                    return
    raise ConnectionError


def _verified(file: _File, part: Path) -> str:
    found = folders.checksum(part)
    if len(file.version) == len(found) and file.version != found:
        part.unlink()
        raise BadInputError(f"its {file.name} was damaged on the way. Try again.")
    return found


@contextmanager
def _explained(name: str) -> Iterator[None]:
    kept = "What has arrived is kept for the next try."
    try:
        yield
        return
    except BadInputError as error:
        reason = str(error)
    except Timeout:
        reason = "another window or command is downloading it."
    except errors.OfflineModeIsEnabled:
        reason = "HF_HUB_OFFLINE is set, which forbids the network."
    except errors.HFValidationError:
        reason = "the hub cannot have a model of that name."
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        reason = f"the hub answered with error {status}. Try again later."
        if status in (401, 403, 404):
            reason = "the hub has no such model, or only for those who are signed in."
    except (httpx.HTTPError, ConnectionError, TimeoutError):
        reason = f"the hub cannot be reached. Check the network. {kept}"
    except OSError as error:
        reason = f"it cannot be saved in {folders.download_folder(name)}: {error.strerror}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            reason = f"the disk is full. Make some room. {kept}"
    raise BadInputError(f"{title_of(name)} could not be downloaded: {reason}")
