"""A class as one zip file (.attc), with all that it needs but shipped lessons, code and models.

    NAME.toml              the class
    pictures/N/NAME.png    a slide's picture
    pdfs/N/NAME.pdf        the pages of a PDF that the class shows
    lessons/N/NAME.attx    a lesson of the lecturer's own, as a recording

To be opened, it is unpacked into the app's folder. From then on it is a class like any other.
"""

import hashlib
import io
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from explorer.analysis.plan import published_models
from explorer.files.archives import ZIP_ERRORS, read_member
from explorer.files.disk import decode, write_atomically
from explorer.files.experiments import errors_prefixed_with, parse_toml
from explorer.files.presets import names_a_file
from explorer.files.seal import checksum
from explorer.home import home
from explorer.hub.catalogue import is_folder
from explorer.spec import limits
from explorer.spec.classes import Class, LessonItem, PdfItem, read_class
from explorer.spec.problems import BadInputError

SUFFIX = ".attc"
MISSING = "missing"  # the folder, which never exists, of what the class named and did not find
_FORBIDDEN = r'\x00-\x1f<>:"/\\|?*\ud800-\udfff'  # in a file's name, on some system
_DEVICE = r"(?i:con|prn|aux|nul|com\d|lpt\d)\s*(?:\.|$)"  # which Windows opens in place of a file
_STEM = rf"(?!\.|{_DEVICE})[^{_FORBIDDEN}]{{1,60}}"
_CLASS_MEMBER = re.compile(rf"{_STEM}\.toml")
_OTHER_MEMBER = re.compile(
    rf"pictures/[0-9]{{1,4}}/{_STEM}\.png|pdfs/[0-9]{{1,4}}/{_STEM}\.pdf"
    rf"|lessons/[0-9]{{1,4}}/{_STEM}\.attx"
)
_MISSING_FILE = re.compile(rf"(\./)?{MISSING}/{_STEM}")
_LEFT_BY_SYSTEMS = re.compile(r"__MACOSX/.*|(.*/)?(\.DS_Store|Thumbs\.db|desktop\.ini)|.*/")
_DAMAGED = "it is damaged, or was cut short. Copy or download it again."


def is_class_archive(path: Path) -> bool:
    """A browser may have added .zip to its name."""
    return path.name.lower().endswith((SUFFIX, f"{SUFFIX}.zip"))


def safe_name(name: str) -> str:
    """The name, or one like it that a member may have on every system."""
    name = re.sub(f"[{_FORBIDDEN}]", "_", name)[:59]
    return name if re.fullmatch(_STEM, name) else f"_{name}"


def write_archive(folder: Path, path: Path) -> None:
    """Pack a folder that is laid out as an archive is."""
    files = sorted(each for each in folder.rglob("*") if each.is_file())
    stream = io.BytesIO()
    with errors_prefixed_with(path), zipfile.ZipFile(stream, "w") as archive:
        _check_size(len(files), sum(file.stat().st_size for file in files))
        for file in files:
            member = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            member.external_attr = 0o644 << 16
            archive.writestr(member, file.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=1)
        archive.comment = _seal(archive)
    write_atomically(path, stream.getvalue())


def title_if_unedited(path: Path) -> str | None:
    """That of the class in an archive that the app wrote; None for any other file."""
    with suppress(BadInputError), _opened(path) as archive:
        if archive.comment == _seal(archive):
            return _class_in(archive, _members(archive)[0]).title
    return None


def unpacked_class(path: Path) -> Path:
    """The file of the archive's class, in the app's folder. No file there is ever replaced.

    The folder is named by the archive's digest, so a newer archive gets another.
    """
    with errors_prefixed_with(path), _opened(path) as archive:
        own, *others = _members(archive)
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()[:16]
        folder = _unpacking_folder() / digest
        absent = [each for each in (*others, own) if not (folder / each.filename).exists()]
        if absent:
            _refuse_outside_files(_class_in(archive, own))
            _unpack(archive, absent, folder)
        return folder / own.filename


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not os.path.isfile(path):
        raise BadInputError("this is not a file." if path.exists() else "there is no such file.")
    try:
        _check_size(0, path.stat().st_size)
        with zipfile.ZipFile(path) as archive:
            yield archive
    except BadInputError:
        raise
    except PermissionError as error:
        raise BadInputError(f"it cannot be read: {error.strerror}.") from None
    except ZIP_ERRORS:
        raise BadInputError(_DAMAGED) from None


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The class's own file, and then the others. No name of theirs can lead out of a folder."""
    members = [x for x in archive.infolist() if not _LEFT_BY_SYSTEMS.fullmatch(x.filename)]
    _check_size(len(members), sum(member.file_size for member in members))
    own = [member for member in members if _CLASS_MEMBER.fullmatch(member.filename)]
    if len(own) != 1:
        raise BadInputError(
            "this is a zip file but not a class: it must have one .toml at its top."
        )
    others = [member for member in members if member is not own[0]]
    for member in others:
        if not _OTHER_MEMBER.fullmatch(member.filename):
            raise BadInputError(
                f"it holds {member.filename[:100]!r}, which is no part of a class. Export it again."
            )
    if len({member.filename.casefold() for member in members}) < len(members):
        raise BadInputError("it holds two files of one name. Export it again.")
    return [*own, *others]


def _class_in(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Class:
    if member.file_size > limits.EXPERIMENT_BYTES:
        limit = f"{limits.EXPERIMENT_BYTES / 1e6:g} MB"
        raise BadInputError(f"its class is larger than the limit of {limit}.")
    return read_class(parse_toml(decode(read_member(archive, member))))


def unpacked_classes() -> list[Path]:
    """The file of each class that has come in an archive."""
    return sorted(_unpacking_folder().glob("*/*.toml"))


def _unpacking_folder() -> Path:
    return home().absolute() / "classes"


def _refuse_outside_files(packed: Class) -> None:
    for item in packed.items:
        if isinstance(item, LessonItem):
            name = item.lesson if names_a_file(item.lesson) or ":" in item.lesson else ""
        else:
            name = item.pdf if isinstance(item, PdfItem) else item.image
        if name and not (_OTHER_MEMBER.fullmatch(name) or _MISSING_FILE.fullmatch(name)):
            raise _outside_error(name)


def _refuse_outside_models(recording: Path) -> None:
    """A model's folder is all that a recording can name. The class reports one that is damaged."""
    from explorer.files.recording import load_recording

    try:
        sources = [each.source for each in published_models(load_recording(recording).experiment)]
    except BadInputError:
        return
    for source in sources:
        if is_folder(source) and Path(source).parent != recording.parent:
            raise _outside_error(PurePosixPath(source).name)


def _outside_error(name: str) -> BadInputError:
    return BadInputError(
        f"it names {name[:100]!r}, which lies outside it, so it was not opened. Export it again."
    )


def _unpack(archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], folder: Path) -> None:
    """Each file appears whole, and only once all have been read and found sound."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            for member in members:
                draft = Path(scratch, member.filename)
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(read_member(archive, member))
                if draft.suffix == ".attx":
                    _refuse_outside_models(draft)
            for member in members:
                (folder / member.filename).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, member.filename).replace(folder / member.filename)
    except OSError as error:
        raise BadInputError(
            f"it cannot be unpacked into {folder.parent}: {error.strerror}."
        ) from None


def _check_size(files: int, size: int) -> None:
    if files > limits.CLASS_SLIDES + 1:
        raise BadInputError(f"it holds more than {limits.CLASS_SLIDES + 1:,} files (the limit).")
    if size > limits.CLASS_ARCHIVE_BYTES:
        raise BadInputError(
            f"the class is larger than the limit of {limits.CLASS_ARCHIVE_BYTES / 1e6:,g} MB. "
            "Split it in two, or record fewer seeds."
        )


def _seal(archive: zipfile.ZipFile) -> bytes:
    """The zip's comment, by which a command knows an archive that nobody has changed."""
    contents = repr([(member.filename, member.CRC) for member in archive.infolist()])
    return f"Written by Attention Explorer. Checksum {checksum(contents.encode())}".encode()
