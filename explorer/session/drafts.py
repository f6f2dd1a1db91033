"""Unsaved edits, kept on disk so that they outlive a crash. Each running copy has its own file."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from pydantic import BaseModel, ValidationError

from explorer import plan
from explorer.files.disk import read_bytes
from explorer.files.experiments import to_data
from explorer.session.document import State
from explorer.session.preferences import home, write_at_home
from explorer.spec import limits
from explorer.spec.experiment import read_experiment
from explorer.spec.problems import BadInputError


class _Stored(BaseModel):
    format: int = 1
    draft: dict[str, object]
    experiment: dict[str, object]
    original: dict[str, object]
    path: Path | None = None
    is_preset: bool = False


@dataclass(frozen=True)
class Leftover:
    file: Path
    state: State

    def discard(self) -> None:
        with suppress(OSError):
            self.file.unlink()


def _name(process: psutil.Process) -> str:
    return f"{process.pid}-{int(process.create_time())}"


def keep(state: State) -> None:
    """Store the state if it has unsaved edits; otherwise remove what was stored."""
    name = f"drafts/{_name(psutil.Process())}.json"
    if state.draft == state.original:
        with suppress(OSError):
            (home() / name).unlink()
        return
    experiments = {key: to_data(getattr(state, key)) for key in ("draft", "experiment", "original")}
    stored = _Stored(**experiments, path=state.path, is_preset=state.is_preset)
    write_at_home(name, stored.model_dump_json().encode())


def leftover() -> Leftover | None:
    """The newest unsaved edits of a copy that is no longer running."""
    files: list[Path] = []
    with suppress(OSError):
        files = sorted((home() / "drafts").glob("*.json"), key=lambda file: -file.stat().st_mtime)
    for file in files:
        with suppress(psutil.Error, ValueError):
            if _name(psutil.Process(int(file.stem.partition("-")[0]))) == file.stem:
                continue
        with suppress(BadInputError, ValidationError):
            stored = _Stored.model_validate_json(read_bytes(file, 8 * limits.TABLE_BYTES))
            draft, original = read_experiment(stored.draft), read_experiment(stored.original)
            running = plan.checked(read_experiment(stored.experiment))
            problems = tuple(plan.problems(draft))
            state = State(draft, running, original, stored.path, stored.is_preset, problems)
            return Leftover(file, state)
    return None
