"""Reading text however it was saved, and writing so that a failure loses nothing."""

import errno
import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explorer.spec import limits
from explorer.spec.problems import BadInputError

_FINGERPRINT_BYTES = 2 * limits.EXPERIMENT_BYTES
_FILE_IN_USE_ERRORS = (5, 32)  # Windows' errors on replacing a file that, say, Excel has open
_USUAL_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "latin-1"),
)


def read_bytes(path: Path, limit: int) -> bytes:
    """A regular file's contents. Errors do not name the file: the caller does."""
    try:
        if not path.is_file():
            raise BadInputError(
                "this is not a file." if path.exists() else "there is no such file."
            )
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except BadInputError:
        raise
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise BadInputError(f"it cannot be read: {reason}.") from None
    if len(data) > limit:
        raise BadInputError(f"the file is larger than the limit of {limit / 1e6:g} MB.")
    return data


def encoding_of(data: bytes, *, any_language: bool = False) -> str:
    """Detect the encoding of some bytes: a UTF or Windows-1252, unless `any_language` is set.

    Among all encodings the result is only a guess, which the user must be shown.
    """
    import chardet  # slow to load

    among = None if any_language else _USUAL_ENCODINGS
    found = chardet.detect(
        data, max_bytes=len(data) + 1, prefer_superset=True, include_encodings=among
    )
    return found["encoding"] or "utf-8"


def is_unicode(data: bytes, encoding: str) -> bool:
    """Whether the encoding is beyond doubt, and so needs neither a setting nor a remark."""
    return encoding.lower().startswith("utf") or data.isascii()


def decode(data: bytes, encoding: str = "") -> str:
    """Decode a file's bytes as text with plain newlines. Documents and archives are refused."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInputError("this is a workbook or an archive, not text. Save it as plain text.")
    if data.startswith((b"{\\rtf", b"%PDF-")):
        raise BadInputError("this is a formatted document. Save it as plain text.")
    encoding = encoding or encoding_of(data)
    try:
        text = data.decode(encoding).lstrip("\ufeff").rstrip("\x1a\0")
    except LookupError:
        raise BadInputError(f'there is no encoding "{encoding}". Try utf-8 or cp1252.') from None
    except ValueError:
        raise BadInputError(
            f"this is not text in {encoding}, or it is damaged. Save it again as UTF-8."
        ) from None
    return re.sub(r"\r(?:\r?\n)?", "\n", text)  # \r\r\n is what Python's csv writes on Windows


def fingerprint(path: Path) -> str:
    """A string that changes whenever the file's contents do. Empty if it cannot be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            size = path.stat().st_size
            with path.open("rb") as stream:
                # A file too large to hash whole is a recording, whose end lists checksums.
                stream.seek(max(0, size - _FINGERPRINT_BYTES))
                return f"{size}-{hashlib.sha256(stream.read(_FINGERPRINT_BYTES)).hexdigest()}"
    return ""


def same_file(one: Path, other: Path) -> bool:
    """Whether both exist and are one file, under whatever link or letter case."""
    with suppress(OSError, ValueError):
        return one.samefile(other)
    return False


def refuse_to_overwrite_inputs(destination: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write over any of the files that the work is read from."""
    if any(same_file(destination, each) for each in inputs):
        raise BadInputError(
            f"{destination}: an experiment, its data or a plug-in is read from this file, so it "
            "was left as it is. Choose another name."
        )


@contextmanager
def temporary_file_beside(target: Path) -> Iterator[Path]:
    """A new empty file beside the target, which is gone afterwards. Raises `OSError`.

    Not by `tempfile`, which on Windows tries for ever in a folder that it may not write to.
    """
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.chmod(0o600)  # Windows does not delete a read-only file
        with suppress(OSError):
            draft.unlink()


def save_error(path: Path, error: Exception) -> BadInputError:
    """The error to raise when a file cannot be saved, with the system's reason."""
    system_message = error.strerror if isinstance(error, OSError) else None
    reason = str(system_message or error).rstrip(".")
    windows_error = getattr(error, "winerror", 0)  # only Windows has this attribute
    is_in_use = windows_error in _FILE_IN_USE_ERRORS and path.exists()
    hint = " Is it open in another program?" if is_in_use else ""
    return BadInputError(f"{path}: it cannot be saved: {reason}.{hint}")


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that either the whole new one appears, or the old one stays as it was."""
    try:
        with temporary_file_beside(target := path.resolve()) as draft:
            with draft.open("wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            with suppress(OSError):
                shutil.copymode(target, draft)
            draft.replace(target)
    except (OSError, ValueError) as error:
        raise save_error(path, error) from None
