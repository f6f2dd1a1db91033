"""Finding what students handed in: in a folder, or in the zip that a learning platform makes.

Nothing is unpacked to disk, and no table that a hand-in names is read.
"""

import io
import os
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from explorer.files.archives import ZIP_ERRORS, read_member
from explorer.files.class_archive import is_class_archive
from explorer.files.disk import decode, read_bytes, same_file
from explorer.files.experiments import parse_toml
from explorer.files.recording import holds_recording, recorded_experiment
from explorer.lessons.marks_sheet import is_marks_sheet
from explorer.spec import limits
from explorer.spec.experiment import Experiment, read_experiment
from explorer.spec.fields import with_canonical_keys
from explorer.spec.lesson import Lesson
from explorer.spec.problems import BadInputError

_SYSTEM_FILE = re.compile(r"\.[^.].*|__MACOSX|Thumbs\.db|desktop\.ini|~\$.*", re.IGNORECASE)
_SUFFIX = re.compile(r"\.(toml|attx|zip)(?![a-z])")  # also in "a.toml.txt" and "a.toml-1"
_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")

ReadContents = Callable[[int], bytes]  # a file's contents, unless it has more bytes than so many


@dataclass
class HandIn:
    """One file that a student has handed in: its experiment, or why it has none."""

    name: str
    experiment: Experiment | None = None
    error: str = ""  # why there is none
    is_attempt: bool = True  # false for a file that was never an experiment, such as an essay
    attachments: list[str] = field(default_factory=list)

    @property
    def lesson(self) -> Lesson:
        """The lesson of its experiment, or an empty one."""
        return (self.experiment and self.experiment.lesson) or Lesson()


class _OverLimitError(BadInputError):
    """The folder or archive as a whole is too large, so none of it is checked."""


def is_system_file(name: str) -> bool:
    """Whether the name is one that systems and editors leave beside people's files."""
    return bool(_SYSTEM_FILE.fullmatch(name))


def is_folder_or_zip(path: Path) -> bool:
    """Whether the path is a folder or a zip file, and so may hold several hand-ins."""
    return os.path.isdir(path) or _file_type(path.name) == "zip"


def find_hand_ins(path: Path, ignored: Sequence[Path] = ()) -> list[HandIn]:
    """Every file at or under the path, as a hand-in or as the attachment of one.

    Raises `BadInputError` only where the whole is past a limit.
    """
    search = _HandInSearch()
    if os.path.isdir(path):
        return _with_attachments_grouped(list(search.folder(path, ignored)))
    return _with_attachments_grouped(list(search.file_on_disk(path)))


def _file_type(name: str) -> str:
    """ "toml", "attx" or "zip", even if a browser has added to the name; else empty."""
    suffixes = _SUFFIX.findall(PurePosixPath(name).name.lower())
    return str(suffixes[-1]) if suffixes else ""


class _HandInSearch:
    """Walks through folders and archives, and counts what it reads against the limits."""

    def __init__(self) -> None:
        self._files = self._unpacked = 0

    def folder(self, top: Path, ignored: Sequence[Path]) -> Iterator[HandIn]:
        """The hand-ins in a folder and all folders below it."""
        paths: list[Path] = []
        faults: list[OSError] = []
        seen = {top.resolve()}
        for root, folders, files in os.walk(top, onerror=faults.append, followlinks=True):
            inner = {
                Path(root, name).resolve(): name for name in folders if not is_system_file(name)
            }
            folders[:] = [name for real, name in inner.items() if real not in seen]
            seen |= inner.keys()
            own = [Path(root, name) for name in files if not is_system_file(name)]
            self._count(len(own) + len(folders))
            paths += own if own or inner or Path(root) == top else [Path(root)]
        for fault in faults:
            yield HandIn(
                Path(fault.filename).as_posix(), error=f"it cannot be read: {fault.strerror}."
            )
        for path in sorted(paths):
            if os.path.isdir(path):
                yield _empty_folder_entry(path.as_posix())
            elif not (is_marks_sheet(path) or any(same_file(path, other) for other in ignored)):
                yield from self.file_on_disk(path)

    def file_on_disk(self, path: Path) -> Iterator[HandIn]:
        """The hand-in that a file is, or those in it if it is an archive."""
        return self._file(path.as_posix(), partial(read_bytes, path), 0, path)

    def _count(self, files: int) -> None:
        self._files += files
        if self._files > limits.HAND_IN_FILES:
            raise _OverLimitError(
                f"it holds more than {limits.HAND_IN_FILES:,} files (the limit). Check it in parts."
            )

    def _file(
        self, name: str, read: ReadContents, depth: int, path: Path | None = None
    ) -> Iterator[HandIn]:
        try:
            if is_class_archive(Path(name)):
                yield _class_entry(name)
            elif (kind := _file_type(name)) == "zip":
                yield from self._archive(name, read, depth, path)
            elif kind == "attx":
                yield HandIn(name, recorded_experiment(read(limits.HAND_IN_BYTES)))
            elif kind == "toml":
                yield _from_text(name, decode(read(limits.EXPERIMENT_BYTES)))
            else:
                yield _from_unknown_file_type(name, read)
        except _OverLimitError:
            raise
        except BadInputError as error:
            yield HandIn(name, error=str(error))

    def _archive(
        self, name: str, read: ReadContents, depth: int, path: Path | None
    ) -> Iterator[HandIn]:
        if depth >= limits.ARCHIVE_DEPTH:
            raise BadInputError(f"archives lie more than {depth} deep (the limit). Unpack it.")
        with _open_archive(path or io.BytesIO(read(limits.HAND_IN_BYTES))) as archive:
            if holds_recording(archive):  # a browser has added ".zip" to its name
                yield HandIn(name, recorded_experiment(read(limits.HAND_IN_BYTES)))
                return
            self._count(len(archive.infolist()))
            named = ((each.filename.replace("\\", "/"), each) for each in archive.infolist())
            members = sorted(
                (pair for pair in named if not any(map(is_system_file, pair[0].split("/")))),
                key=lambda pair: pair[0],
            )
            if not members:
                raise BadInputError("the archive is empty.")
            for (inner, member), following in zip(members, [*members[1:], ("", None)], strict=True):
                if not inner.endswith("/"):
                    unpack = partial(self._unpack, archive, member)
                    yield from self._file(f"{name}/{inner}", unpack, depth + 1)
                elif not following[0].startswith(inner):
                    yield _empty_folder_entry(f"{name}/{inner[:-1]}")

    def _unpack(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> bytes:
        if member.file_size > limit:
            raise BadInputError(f"the file is larger than the limit of {limit / 1e6:g} MB.")
        if member.flag_bits & 1:
            raise BadInputError("it is locked with a password. Unpack the archive first.")
        self._unpacked += member.file_size
        if self._unpacked > limits.CLASS_BYTES:
            raise _OverLimitError(_too_large_message("once unpacked, it"))
        try:
            return read_member(archive, member)
        except ZIP_ERRORS:
            raise BadInputError(
                "it is damaged, or packed unusually. Unpack the archive first."
            ) from None


def _too_large_message(what: str) -> str:
    return f"{what} is larger than the limit of {limits.CLASS_BYTES / 1e9:g} GB. Check it in parts."


def _open_archive(source: Path | io.BytesIO) -> zipfile.ZipFile:
    try:
        if isinstance(source, Path) and source.stat().st_size > limits.CLASS_BYTES:
            fault = _too_large_message("it")
        elif isinstance(source, Path) and not source.is_file():
            fault = "this is not a file."
        else:
            return zipfile.ZipFile(source)
    except ZIP_ERRORS:
        fault = "the archive is damaged, or is not a zip file. Download it again."
    raise BadInputError(fault)


def _empty_folder_entry(name: str) -> HandIn:
    return HandIn(name, error="the folder is empty.", is_attempt=False)


def _class_entry(name: str) -> HandIn:
    return HandIn(name, error="it is a class, and not a hand-in.", is_attempt=False)


def _from_text(name: str, text: str) -> HandIn:
    data = parse_toml(text)
    if "class" in with_canonical_keys(data):
        return _class_entry(name)
    return HandIn(name, read_experiment(data))


def _from_unknown_file_type(name: str, read: ReadContents) -> HandIn:
    """Try to read a file with an unknown suffix as an experiment."""
    if name.lower().endswith(_OTHER_ARCHIVES):
        return HandIn(name, error="only zip archives are opened. Unpack it first.")
    text = ""
    try:
        text = decode(read(limits.EXPERIMENT_BYTES))
        return _from_text(name, text)
    except _OverLimitError:
        raise
    except BadInputError:
        if "[[models]]" in text:
            raise
    return HandIn(name, error="it is not an experiment. Hand in the .toml file.", is_attempt=False)


def _with_attachments_grouped(found: list[HandIn]) -> list[HandIn]:
    """List each essay or table under the experiment that it plainly goes with.

    It does if it lies in a student's folder with that one alone, or beside it and named alike.
    """
    top = posixpath.commonpath([posixpath.dirname(each.name) for each in found] or [""])
    within: dict[str, list[HandIn]] = {}  # the attempts under each folder, and with each start
    for each in (each for each in found if each.is_attempt):
        for cut in re.finditer(r"[\W_]", each.name):
            end = cut.end() if cut[0] == "/" else cut.start()
            within.setdefault(each.name[:end], []).append(each)
    kept = []
    for each in found:
        folders = (f"{folder}/" for folder in PurePosixPath(each.name).parents)
        places = [posixpath.splitext(each.name)[0], *(f for f in folders if len(f) > len(top) + 1)]
        owners = next((within[place] for place in places if place in within), [])
        if each.is_attempt or len(owners) != 1:
            kept.append(each)
        else:
            owners[0].attachments.append(each.name)
    return kept
