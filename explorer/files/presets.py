"""The lessons that come with the app, and telling a lesson's name from a file's."""

from pathlib import Path

from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError

OPENING_LESSON = "why-attention"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a checkout has it at the top.
PRESETS_FOLDER = (
    _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "presets"
)


def presets() -> dict[str, Path]:
    """The file of each lesson that comes with the app, by the lesson's name."""
    return {path.stem: path for path in sorted(PRESETS_FOLDER.glob("*.toml"))}


def names_a_file(argument: str) -> bool:
    """Whether an argument has a suffix or a path separator, and so is no lesson's name."""
    return bool(Path(argument).suffix) or "/" in argument or "\\" in argument


def lesson_or_file_path(argument: str | Path) -> Path:
    """The path that an argument means: a file's own, or that of the lesson with this name."""
    if isinstance(argument, Path) or names_a_file(argument):
        return Path(argument).expanduser()
    known = presets()
    if path := known.get(argument.strip().lower().replace("_", "-")):
        return path
    raise BadInputError(f'there is no lesson "{argument}". {did_you_mean(argument, known)}')
