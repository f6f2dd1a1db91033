"""`export` of a class as one file, which needs no drawing."""

import sys
from collections.abc import Sequence
from pathlib import Path

from explorer.commands.destination import (
    FOREIGN_FILE_REASON,
    checked_destination,
    has_contents,
    needs_force_error,
)
from explorer.commands.terminal import print_lines
from explorer.files.class_archive import SUFFIX, title_if_unedited
from explorer.files.classes import class_file, is_class, load_class
from explorer.files.presets import lesson_or_file_path
from explorer.lessons.class_packing import save_class_archive
from explorer.spec.problems import BadInputError


def run(argument: str, to: Path, *, options: Sequence[str] = (), force: bool = False) -> int:
    """`options` names those that were given, and that only other exports have a use for."""
    if options:
        raise BadInputError(f"an {SUFFIX} holds a whole class. Leave out {options[0]}.")
    path = lesson_or_file_path(argument)
    if path.exists() and not is_class(path):
        raise BadInputError(
            f"{path.name} is no class, and only a class is exported as an {SUFFIX}. To pass on one "
            "lesson, save a recording: train --out FILE.attx."
        )
    packed = load_class(path)
    to = checked_destination(to, [SUFFIX], [path])
    if has_contents(to) and not force and (title := title_if_unedited(to)) != packed.title:
        other = f'it holds another class, "{title}"'
        raise needs_force_error(to, FOREIGN_FILE_REASON if title is None else other)
    print_lines(save_class_archive(packed, to, class_file(path).parent), sys.stderr)
    return 0
