"""Fetching a model from the hub. This is the app's only use of the network for its own needs.

The hub's client forgets an interrupted download, so the bytes are asked for here, by range. The
client repeats a request that the hub is too busy for, after as long as the hub says.
"""

import errno
import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import sleep
from typing import Any

from filelock import FileLock, Timeout
from huggingface_hub import errors, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
    http_backoff,
    http_stream_backoff,
    httpx,
)

from explorer.hub import folders
from explorer.hub.adapter import ADAPTER, ADAPTER_WEIGHTS, NO_ADAPTER_WEIGHTS, adapter_settings
from explorer.hub.architecture import CONFIG, model_of, parameters_of, reads_pictures
from explorer.hub.catalogue import megabytes, title_of
from explorer.hub.settings_file import MOST_JSON_BYTES
from explorer.hub.token_settings import token_settings
from explorer.spec.problems import BadInputError

Progress = Callable[[int, int], None]  # bytes, of how many. It cancels by raising.
_ANSWER_SECONDS, _SILENT_SECONDS = 15, 60
_CHUNK = 2**16
_PLAIN = {"Accept-Encoding": "identity"}  # or sizes and ranges would count compressed bytes
# A connection that was there and broke. Without any, the user is told at once.
_DROPPED = httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError
_FRUITLESS_TRIES = 5  # in a row, before a download is given up


@dataclass(frozen=True)
class _File:
    name: str
    url: str  # at one commit, so that all its parts are of one version
    size: int
    version: str  # a large file's is its SHA-256

    def part(self, folder: Path) -> Path:
        return folder / f"{self.name}.{self.version[:16]}.part"


@dataclass(frozen=True)
class _Source:
    """A model on the hub, and how to ask for its files."""

    name: str
    token: bool | None = None  # None sends the user's, if there is one; False sends none

    @property
    def headers(self) -> dict[str, str]:
        return build_hf_headers(token=self.token) | _PLAIN

    def ask(self, method: Any, url: str) -> httpx.Response:
        return http_backoff(
            method, url, headers=self.headers, timeout=_ANSWER_SECONDS, retry_on_exceptions=_DROPPED
        )

    def files(self, *names: str) -> list[_File]:
        """Those of them that it has."""
        return [file for name in names if (file := self._described(name))]

    def _described(self, name: str) -> _File | None:
        try:
            known = get_hf_file_metadata(
                hf_hub_url(self.name, name), self.token, _ANSWER_SECONDS, retry_on_errors=True
            )
        except errors.HfHubHTTPError as error:
            has_model = not isinstance(error, errors.RepositoryNotFoundError)
            if has_model and error.response.status_code == httpx.codes.NOT_FOUND:
                return None
            raise
        if known.size is None or not known.etag:  # such as the page of a network's login
            raise ConnectionError
        url = hf_hub_url(self.name, name, revision=known.commit_hash)
        return _File(name, url, known.size, re.sub(r"\W", "", known.etag))

    def read_json(self, file: _File) -> Any:
        if file.size > MOST_JSON_BYTES:
            raise BadInputError(f"its {file.name} is far too large.")
        hf_raise_for_status(answer := self.ask("GET", file.url))
        try:
            return json.loads(answer.content)
        except (ValueError, RecursionError):
            raise BadInputError(f"its {file.name} is damaged.") from None


@dataclass(frozen=True)
class Offer:
    """A model that can be run, as the hub has it now."""

    source: _Source
    files: tuple[_File, ...]

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def bytes(self) -> int:
        return sum(file.size for file in self.files)


def look_up(name: str) -> Offer:
    """Settings that cannot be run are refused here, before any weights are fetched."""
    with _explained(name):
        _check_network_settings()
        source = _source_of(name)
        adapter = _adapter(source)
        if adapter and not source.files(CONFIG):  # its base is a download of its own
            return Offer(source, (*adapter, *source.files(*folders.TOKEN_FILES)))
        settings = source.files(*folders.SETTINGS)
        contents = {file.name: source.read_json(file) for file in settings}
        if CONFIG not in contents:
            raise BadInputError(f"the hub has no {CONFIG} of that name. Check the spelling.")
        model = model_of(contents, title_of(name))
        weights = _weights(source)
        if sum(file.size for file in weights) > 8 * parameters_of(model) + 10**9:
            raise BadInputError("its weights are far larger than its settings say.")
        if reads_pictures(contents[CONFIG]):
            return Offer(source, (*settings, *adapter, *weights))
        for names in folders.TOKENIZERS:
            if len(tokenizer := source.files(*names)) == len(names):
                token_settings(contents, has_rules=len(names) == 1)
                template = source.files(folders.CHAT_TEMPLATE)
                return Offer(source, (*settings, *template, *tokenizer, *adapter, *weights))
        raise BadInputError(f"it {folders.NO_TOKENIZER}")


def download(offer: Offer, progress: Progress) -> None:
    """Go on from wherever an earlier try stopped. The model appears only once it is whole."""
    folder = folders.download_folder(offer.name)
    with _explained(offer.name):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock", timeout=0):
            _make_room(offer, folder)
            checksums, before = {}, 0
            for file in offer.files:
                for count in _fetch(offer.source, file, file.part(folder)):
                    progress(before + count, offer.bytes)
                checksums[file.name] = _verified(file, file.part(folder))
                before += file.size
            (folder / folders.CHECKSUMS).unlink(missing_ok=True)
            for name in (*folders.SETTINGS, *folders.TOKEN_FILES, folders.WEIGHTS, ADAPTER):
                (folder / name).unlink(missing_ok=True)  # an earlier version's would still be read
            for file in offer.files:
                file.part(folder).replace(folder / file.name)
            (draft := folder / "checksums.part").write_text(json.dumps(checksums), "utf-8")
            draft.replace(folder / folders.CHECKSUMS)


def _check_network_settings() -> None:
    """The hub's client reads the proxies and the certificates from the environment."""
    try:
        get_session()
    except ImportError:
        raise BadInputError(
            "a SOCKS proxy is set, which needs the package socksio. Install that with pip, or "
            "take the proxy out of ALL_PROXY, HTTPS_PROXY and HTTP_PROXY."
        ) from None
    except (ValueError, httpx.InvalidURL):
        raise BadInputError(
            "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Write it as "
            "http://HOST:PORT or socks5://HOST:PORT."
        ) from None
    except OSError:
        raise BadInputError(
            "the certificates in SSL_CERT_FILE or SSL_CERT_DIR cannot be read. Correct that path."
        ) from None


def _source_of(name: str) -> _Source:
    """The hub refuses a stale token even for a public model, which needs none."""
    source, url = _Source(name), hf_hub_url(name, CONFIG)
    is_refused = source.ask("HEAD", url).status_code == httpx.codes.UNAUTHORIZED
    if not (is_refused and "authorization" in source.headers):
        return source
    source = _Source(name, token=False)
    if source.ask("HEAD", url).status_code == httpx.codes.UNAUTHORIZED:
        raise BadInputError(
            "the hub refused your token, and has no public model of that name. Check the "
            "spelling, or put a new token in HF_TOKEN."
        )
    return source


def _adapter(source: _Source) -> list[_File]:
    """The two files of an adapter; none if it has no adapter."""
    if not (settings := source.files(ADAPTER)):
        return []
    adapter_settings(source.read_json(settings[0]))
    if not (weights := source.files(ADAPTER_WEIGHTS)):
        raise BadInputError(f"it {NO_ADAPTER_WEIGHTS}")
    return [*settings, *weights]


def _weights(source: _Source) -> list[_File]:
    if whole := source.files(folders.WEIGHTS):
        return whole
    if not (index := source.files(folders.INDEX)):
        raise BadInputError(f"it {folders.NO_WEIGHTS}")
    names = folders.shard_names(source.read_json(index[0]))
    if len(shards := source.files(*names)) < len(names):
        raise BadInputError(f"the hub lacks a file that its {folders.INDEX} names.")
    return [*index, *shards]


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


def _fetch(source: _Source, file: _File, part: Path) -> Iterator[int]:
    """Yields how much of it there is, again and again. It goes on after a broken connection."""
    furthest, fruitless = 0, 0
    while fruitless < _FRUITLESS_TRIES:
        fruitless += 1
        with suppress(*_DROPPED, httpx.ConnectError, httpx.TimeoutException):
            for count in _fetch_rest(source, file, part):
                yield count
                if count == file.size:
                    return
                if count > furthest:
                    furthest, fruitless = count, 0
        sleep(2**fruitless / 4)
    raise ConnectionError


def _fetch_rest(source: _Source, file: _File, part: Path) -> Iterator[int]:
    with part.open("ab") as stream:
        yield (count := stream.tell())
        headers = source.headers | ({"Range": f"bytes={count}-"} if count else {})
        with http_stream_backoff(
            "GET", file.url, headers=headers, timeout=_SILENT_SECONDS, retry_on_exceptions=()
        ) as answer:
            hf_raise_for_status(answer)
            if answer.status_code != httpx.codes.PARTIAL_CONTENT:
                stream.truncate(count := 0)
            for chunk in answer.iter_bytes(_CHUNK):
                count += stream.write(chunk[: file.size - count])
                stream.flush()
                yield count


def _verified(file: _File, part: Path) -> str:
    actual = folders.checksum(part)
    if len(file.version) == len(actual) and file.version != actual:
        part.unlink()
        raise BadInputError(f"its {file.name} was damaged on the way. Try again.")
    return actual


@contextmanager
def _explained(name: str) -> Iterator[None]:
    kept = "What has arrived is kept for the next try."
    try:
        yield
        return
    except BadInputError as error:
        reason = f"{error}{folders.advice_for(name, error)}"
    except Timeout:
        reason = "another window or command is downloading it."
    except errors.OfflineModeIsEnabled:
        reason = "HF_HUB_OFFLINE is set, which forbids the network."
    except errors.HFValidationError:
        reason = "the hub cannot have a model of that name."
    except errors.GatedRepoError:
        reason = "it is gated. Accept its terms on its page, and put your token in HF_TOKEN."
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        reason = f"the hub answered with error {status}. Try again later."
        if status in (401, 403, 404):
            reason = "the hub has no such model, or only for those who are signed in."
        elif status == httpx.codes.TOO_MANY_REQUESTS:
            reason = f"the hub has had too many requests from here. Try again later. {kept}"
    except (httpx.HTTPError, ConnectionError, TimeoutError):
        reason = f"the hub cannot be reached. Check the network. {kept}"
    except OSError as error:
        reason = f"it cannot be saved in {folders.download_folder(name)}: {error.strerror}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            reason = f"the disk is full. Make some room. {kept}"
    raise BadInputError(f"{title_of(name)} could not be downloaded: {reason}")
