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
    return {path.stem: path for path in sorted(PRESETS_FOLDER.glob("*.toml"))}


def names_a_file(argument: str) -> bool:
    return bool(Path(argument).suffix) or "/" in argument or "\\" in argument


def lesson_or_file_path(argument: str | Path) -> Path:
    """An argument with a suffix or a path separator is a file; any other names a lesson."""
    if isinstance(argument, Path) or names_a_file(argument):
        return Path(argument).expanduser()
    known = presets()
    if path := known.get(argument.strip().lower().replace("_", "-")):
        return path
    raise BadInputError(f'there is no lesson "{argument}". {did_you_mean(argument, known)}')
