"""The lessons and classes that come with the app, and telling their names from a file's."""

import os
from pathlib import Path

from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError

OPENING_LESSON = "why-attention"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a checkout has it at the top.
PRESETS_FOLDER = (
    _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "presets"
)
CLASSES_FOLDER = PRESETS_FOLDER / "classes"
COURSE = CLASSES_FOLDER / "course.toml"  # the class of all lessons, which orders the gallery


def presets() -> dict[str, Path]:
    """The file of each lesson that comes with the app, by the lesson's name."""
    return {path.stem: path for path in sorted(PRESETS_FOLDER.glob("*.toml"))}


def shipped_classes() -> dict[str, Path]:
    """The file of each class that comes with the app, by the class's name."""
    return {path.stem: path for path in sorted(CLASSES_FOLDER.glob("*.toml"))}


def is_shipped(path: Path) -> bool:
    return path.resolve().parent in (PRESETS_FOLDER.resolve(), CLASSES_FOLDER.resolve())


def names_a_file(argument: str) -> bool:
    """Whether an argument has a suffix or a path separator, and so is no lesson's name."""
    return bool(Path(argument).suffix) or "/" in argument or "\\" in argument


def path_to_open(argument: str | Path) -> Path:
    """As `lesson_or_file_path`, but a folder may be named without a separator too."""
    try:
        return lesson_or_file_path(argument)
    except BadInputError:
        if os.path.isdir(argument):
            return Path(argument)
        raise


def lesson_or_file_path(argument: str | Path) -> Path:
    """The path that an argument means: a file's own, or a shipped lesson's or class's."""
    if isinstance(argument, Path) or names_a_file(argument):
        return Path(os.path.expanduser(argument))
    known = presets() | shipped_classes()
    if path := known.get(argument.strip().lower().replace("_", "-")):
        return path
    raise BadInputError(f'there is no lesson "{argument}". {did_you_mean(argument, known)}')
