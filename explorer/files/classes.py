"""Classes as TOML."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from explorer.files.class_archive import is_class_archive, unpacked_class
from explorer.files.data_files import explicit_path_text, relative_path_from
from explorer.files.disk import decode, read_bytes, write_atomically
from explorer.files.experiments import errors_prefixed_with, parse_toml, to_data
from explorer.files.presets import CLASSES_FOLDER, names_a_file
from explorer.spec import limits
from explorer.spec.classes import Class, Item, LessonItem, PdfItem, class_file_data, read_class
from explorer.spec.fields import with_canonical_keys
from explorer.spec.problems import BadInputError

_CLASS_TABLE = re.compile(
    r"""^\s*(\[\[?\s*["']?class\b|["']?class["']?\s*[=.])""", re.IGNORECASE | re.MULTILINE
)


def is_class(path: Path) -> bool:
    """Whether the file is meant as a class, sound or not. An editor may have added .txt to it."""
    if is_class_archive(path):
        return True
    suffix = path.suffix.lower()
    if suffix not in (".toml", ".txt"):
        return False
    try:
        text = _text_of(path)
    except BadInputError:
        return False
    if not _CLASS_TABLE.search(text):
        return False
    try:
        return "class" in with_canonical_keys(parse_toml(text))
    except BadInputError:
        return suffix == ".toml"


def class_file(path: Path) -> Path:
    """The class's TOML: the path itself, or the copy that is unpacked from an archive."""
    return unpacked_class(path) if is_class_archive(path) else path


def load_class(path: Path) -> Class:
    """With the path of each file that it names made absolute. None of them is read."""
    path = class_file(path)
    with errors_prefixed_with(path):
        written = read_class(parse_toml(_text_of(path)))
    folder = path.absolute().parent

    def absolute(name: str) -> str:
        return os.path.normpath(folder / os.path.expanduser(name.replace("\\", "/")))

    return with_each_file(written, absolute)


def class_title(path: Path) -> str:
    """The file's name, if it cannot be read."""
    try:
        return load_class(path).title
    except BadInputError:
        return path.name


def save_class(saved: Class, path: Path) -> None:
    """Files are named as they are seen from the class's folder. The file's comments stay."""
    from explorer.files.toml_writer import write_toml

    def relative(name: str) -> str:
        nearby = relative_path_from(path.absolute().parent, Path(name))
        return nearby.as_posix() if nearby.suffix else explicit_path_text(nearby)

    previous = ""
    with suppress(BadInputError):
        previous = _text_of(path)
    written = with_each_file(saved, relative)
    data, complete = (class_file_data(to_data(written, defaults=x)) for x in (False, True))
    text = write_toml(data, previous, complete).encode()
    if len(text) > limits.EXPERIMENT_BYTES:
        raise BadInputError(
            f"{path}: the class would be larger than the limit of "
            f"{limits.EXPERIMENT_BYTES / 1e6:g} MB. Shorten its notes."
        )
    write_atomically(path, text)


def files_of_class(path: Path) -> list[Path]:
    """Its own, and each that it names."""
    names: list[str] = []

    def note(name: str) -> str:
        names.append(name)
        return name

    with_each_file(load_class(path), note)
    return [path, *map(Path, names)]


def with_each_file(given: Class, change: Callable[[str], str]) -> Class:
    """With the name of each picture, PDF and lesson's file changed."""

    def changed(item: Item) -> Item:
        if isinstance(item, LessonItem):
            return item.but(lesson=change(item.lesson)) if names_a_file(item.lesson) else item
        if isinstance(item, PdfItem):
            return item.but(pdf=change(item.pdf))
        return item.but(image=change(item.image)) if item.image else item

    return given.but(items=tuple(map(changed, given.items)))


def _text_of(path: Path) -> str:
    encoding = "utf-8" if path.parent == CLASSES_FOLDER else ""  # a launch has nothing to detect
    return decode(read_bytes(path, limits.EXPERIMENT_BYTES), encoding)
