"""A folder with a folder of pictures for each class, perhaps under train/ and test/."""

import os
import re
import threading
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from explorer.files.disk import read_bytes
from explorer.files.photos import PICTURE_SUFFIXES, decoded_picture
from explorer.files.picture_sets.collecting import (
    as_settings,
    check_class_count,
    even_sample,
    plain_label,
    sample_notes,
)
from explorer.spec import limits
from explorer.spec.patches import Pixels
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.pictures.scaling import fit_picture
from explorer.tasks.pictures.stored import most_pictures, size_for

Progress = Callable[[int, int], None]  # how many are done, of how many. It may raise, to stop.

# A photo is unpacked to at least this many pixels along each side, before it is scaled down.
UNPACKED_SIDE = 4 * limits.OWN_PICTURE_SIDE
# Some of these cannot be read. They are named as left out, and not passed over as stray files.
_SUFFIXES = (*PICTURE_SUFFIXES, ".jfif", ".heic", ".heif", ".avif", ".svg")
_HAND_IN_SUFFIXES = (".toml", ".attx", ".zip")
_SYSTEM_NAMES = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir")
_TRAINING = re.compile(r"(?:^|[\W_])train(?:ing)?(?:$|[\W_]|set|data)", re.IGNORECASE)
_TESTING = re.compile(
    r"(?:^|[\W_])(?:test(?:ing)?|val|valid|validation|dev|eval)(?:$|[\W_\d]|set|data)",
    re.IGNORECASE,
)
_NEEDED = "Put each class's pictures in a folder with its name, such as cats and dogs, inside it."
_GLANCED_FILES, _MEASURED_PICTURES, _NAMED_FAULTS = 2000, 24, 5

# Photos are slow to read, and each choice in the import sheet asks for them again.
_kept: LRUCache[Hashable, dict[str, Any]] = LRUCache(4)
_KEEPING = threading.Lock()


class _Entry(NamedTuple):
    path: PurePath  # from the chosen folder
    label: str
    for_testing: bool


def holds_pictures(folder: Path) -> bool:
    """Whether it is meant as data. A folder of homework may have some pictures too."""
    paths = list(islice(_files_in(folder), _GLANCED_FILES))
    hand_ins = sum(path.suffix.lower() in _HAND_IN_SUFFIXES for path in paths)
    return sum(map(_is_picture, paths)) > 10 * hand_ins


def read_folder(folder: Path, progress: Progress | None = None) -> dict[str, Any]:
    """The settings of the task `pictures` that come from the folder."""
    entries, notes = _entries(folder)
    version = folder, tuple(notes), hash(tuple((x, _stamp(folder / x.path)) for x in entries))
    with _KEEPING:
        found = _kept.get(version)
    if found is None:
        found = _read(folder, entries, notes, progress)
        with _KEEPING:
            _kept[version] = found
    return found


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):  # reading explains it
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()


def _read(
    folder: Path, entries: Sequence[_Entry], notes: Sequence[str], progress: Progress | None
) -> dict[str, Any]:
    check_class_count(len({plain_label(entry.label) for entry in entries}))
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as threads:
        size = _usual_size(folder, entries, threads)
        kinds = [(entry.label, entry.for_testing) for entry in entries]
        chosen = [entries[number] for number in even_sample(kinds, most_pictures(size))]

        def read(entry: _Entry) -> tuple[Pixels, Pixels] | str:
            pixels = _pixels_or_fault(folder / entry.path)
            if isinstance(pixels, str):
                return pixels
            return fit_picture(pixels, *size), fit_picture(pixels, *size, crop=False)

        found: dict[_Entry, tuple[Pixels, Pixels]] = {}
        faults: dict[_Entry, str] = {}
        try:
            for entry, pixels in zip(chosen, threads.map(read, chosen), strict=True):
                if isinstance(pixels, str):
                    faults[entry] = pixels
                else:
                    found[entry] = pixels
                if progress:
                    progress(len(found) + len(faults), len(chosen))
        finally:
            threads.shutdown(cancel_futures=True)
    kept, untrained = _with_training_pictures(list(found))
    notes = [*_fault_notes(faults), *untrained, *notes, *sample_notes(len(chosen), len(entries))]
    if not kept:
        raise BadInputError(" ".join(["no picture is left to train on.", *notes]))
    cropped, uncropped = np.stack([found[entry] for entry in kept], axis=1)
    return as_settings(
        cropped,
        [entry.label for entry in kept],
        [entry.path.as_posix() for entry in kept],
        notes,
        for_testing=[entry.for_testing for entry in kept],
        uncropped=None if np.array_equal(cropped, uncropped) else uncropped,
    )


def _is_picture(path: PurePath) -> bool:
    return path.suffix.lower() in _SUFFIXES


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SYSTEM_NAMES


def _files_in(folder: Path) -> Iterator[PurePath]:
    """All that are not hidden, from the folder on. A link to a folder is followed once."""
    visited: set[str] = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in visited or len(visited) > limits.FOLDER_FILES:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_shown, folders))
        within = Path(place).relative_to(folder)
        yield from (within / name for name in sorted(filter(_is_shown, names)))


def _entries(folder: Path) -> tuple[list[_Entry], list[str]]:
    """The pictures that lie in a class's folder, and notes on all else."""
    paths = list(islice(_files_in(folder), limits.FOLDER_FILES + 1))
    if len(paths) > limits.FOLDER_FILES:
        raise BadInputError(
            f"it has more than {limits.FOLDER_FILES:,} files (the limit). Choose a part of them."
        )
    if not (pictures := list(filter(_is_picture, paths))):
        raise BadInputError(f"there are no pictures in this folder. {_NEEDED}")
    top = _where_folders_branch(pictures)
    sides = {path.parts[len(top.parts)] for path in pictures if top in path.parents[1:]}
    training = {name for name in sides if _TRAINING.search(name)}
    testing = {name for name in sides - training if _TESTING.search(name)}
    entries, unlabelled = [], []
    has_sides = bool(training) and any(
        path.parts[len(top.parts)] in training for path in pictures if top in path.parents[2:]
    )  # and are not just pictures of trains
    class_parents = {top / side for side in training | testing} if has_sides else {top}
    class_parents = {
        _where_folders_branch([x for x in pictures if parent in x.parents], parent)
        for parent in class_parents
    }
    for path in pictures:
        if parent := next((x for x in path.parents[1:] if x in class_parents), None):
            label = unicodedata.normalize("NFC", path.parts[len(parent.parts)]).strip()
            entries.append(_Entry(path, label, has_sides and path.parts[len(top.parts)] in testing))
        else:
            unlabelled.append(path)
    if not entries:
        raise BadInputError(f"its pictures have no classes. {_NEEDED}")
    strays = [path for path in paths if not _is_picture(path)]
    return entries, [
        *_left_out(unlabelled, "picture", "outside the classes' folders"),
        *_left_out(_empty_classes(folder, class_parents, pictures), "folder", "without pictures"),
        *_left_out(strays, "file", "of another kind"),
    ]


def _where_folders_branch(pictures: Sequence[PurePath], start: PurePath | None = None) -> PurePath:
    """Past the folders that only wrap one other, as unpacking an archive leaves them."""
    top = start or PurePath()
    while True:
        below = [path.parts[len(top.parts) : -1] for path in pictures]
        below = [parts for parts in below if parts]
        if len({parts[0] for parts in below}) != 1 or not any(parts[1:] for parts in below):
            return top
        top /= below[0][0]
        pictures = [path for path in pictures if top in path.parents]


def _empty_classes(
    folder: Path, class_parents: set[PurePath], pictures: Sequence[PurePath]
) -> list[PurePath]:
    filled = {
        parent for own in {path.parent for path in pictures} for parent in (own, *own.parents)
    }
    return [
        parent / name
        for parent in sorted(class_parents)
        for _, names, _ in islice(os.walk(folder / parent), 1)
        for name in sorted(filter(_is_shown, names))
        if parent / name not in filled
    ]


def _left_out(paths: Sequence[PurePath], noun: str, why: str) -> list[str]:
    if not paths:
        return []
    return [f"Left out {counted(len(paths), noun)} {why} ({quoted_list(x.name for x in paths)})."]


def _pixels_or_fault(path: Path) -> Pixels | str:
    try:
        return np.asarray(decoded_picture(read_bytes(path, limits.PICTURE_BYTES), UNPACKED_SIDE))
    except BadInputError as error:
        return str(error)


def _usual_size(
    folder: Path, entries: Sequence[_Entry], threads: ThreadPoolExecutor
) -> tuple[int, int, int]:
    """From a few pictures: their shape if nearly all share one, and else a square."""

    def measure(entry: _Entry) -> tuple[int, int] | None:
        pixels = _pixels_or_fault(folder / entry.path)
        return None if isinstance(pixels, str) else (pixels.shape[0], pixels.shape[1])

    sample = entries[:: 1 + len(entries) // _MEASURED_PICTURES]
    sizes = list(filter(None, threads.map(measure, sample))) or [(UNPACKED_SIDE, UNPACKED_SIDE)]
    height, width = (median_low(sides) for sides in zip(*sizes, strict=True))
    alike = sum(0.8 < (down / across) / (height / width) < 1.25 for down, across in sizes)
    if alike < 0.8 * len(sizes):
        height = width = median_low(map(min, sizes))
    return *size_for(height, width), 3


def _with_training_pictures(entries: Sequence[_Entry]) -> tuple[list[_Entry], list[str]]:
    """Without the classes that only the folder for testing has, and a note on those."""
    trained = {plain_label(entry.label) for entry in entries if not entry.for_testing}
    kept = [entry for entry in entries if plain_label(entry.label) in trained]
    lost = quoted_list(x.label for x in entries if plain_label(x.label) not in trained)
    return kept, [f"Left out {lost}, of which training has no picture."] if lost else []


def _fault_notes(faults: dict[_Entry, str]) -> list[str]:
    """A sentence for each cause, with the first files that have it."""
    by_cause: dict[str, list[str]] = {}
    for entry, cause in faults.items():
        name = entry.path.as_posix()[-200:].encode(errors="replace").decode()
        by_cause.setdefault(cause, []).append(name)
    notes = []
    for cause, names in by_cause.items():
        more = f" and {len(names) - _NAMED_FAULTS:,} more" if names[_NAMED_FAULTS:] else ""
        notes.append(f"Left out {', '.join(names[:_NAMED_FAULTS])}{more}: {cause}")
    return notes
