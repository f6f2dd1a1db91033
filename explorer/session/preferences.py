"""What is remembered between launches. A missing, damaged or unwritable file only loses that."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from explorer.files.disk import read_bytes, write_atomically
from explorer.home import home
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Pace

_RECENT = 10
_MOST_BYTES = 1_000_000


def write_at_home(name: str, data: bytes) -> bool:
    """False if it cannot be written, which must never stop a class."""
    try:
        (home() / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(home() / name, data)
    except (OSError, BadInputError):
        return False
    return True


class Preferences(BaseModel):
    model_config = ConfigDict(extra="allow")  # a newer version's keys survive

    format: int = 1
    theme: Literal["system", "light", "dark"] = "system"
    recent: list[str] = []
    lessons_folder: str = ""
    geometry: str = ""
    panel_width: int = 0
    toured: bool = False
    pace: Pace = "watch"
    log_axes: dict[str, bool] = {}

    @classmethod
    def load(cls) -> "Preferences":
        with suppress(BadInputError, ValidationError):
            return cls.model_validate_json(read_bytes(home() / "preferences.json", _MOST_BYTES))
        return cls()

    def change(self, **values: object) -> None:
        """Set and store some values, keeping what another running copy has stored meanwhile."""
        for name, value in values.items():
            setattr(self, name, value)
        stored = self.load().model_copy(update=values)
        write_at_home("preferences.json", stored.model_dump_json(indent=2).encode())

    def note_recent(self, path: Path) -> None:
        paths = [str(path.absolute()), *self.load().recent, *self.recent]
        self.change(recent=list(dict.fromkeys(paths))[:_RECENT])

    @property
    def own_lessons(self) -> Path:
        return Path(self.lessons_folder) if self.lessons_folder else home() / "lessons"
