"""Data on its way in: what the import sheet shows, and what its controls do."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from explorer.files.experiments import to_data
from explorer.files.importing import PASTED_FILE_NAME, DataFile, Reading, read_data
from explorer.files.picture_sets.folders import Progress
from explorer.files.proposals import proposed_race
from explorer.session import read_ahead
from explorer.session.background import Background, progress
from explorer.session.document import State
from explorer.spec.experiment import UNTITLED, Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.task import FromFile, TaskSpec
from explorer.tasks.kinds.text import TextSpec

# A choice takes back those that follow from it, so that they are guessed anew.
_CUTS = ("tokens", "targets", "target_tokens", "length", "vocabulary")
_COLUMNS = ("header", "input", "target", "rejected", "column", *_CUTS)
_FOLLOWING = {
    "kind": ("layout", "separator", "clashes", "by", "corpus", "shape", "resolution", *_COLUMNS),
    "sheet": ("kind", "layout", "clashes", "by", "shape", *_COLUMNS),
    "layout": ("separator", *_COLUMNS),
    "input": ("rejected", *_CUTS),
    "target": ("rejected", *_CUTS),
    "column": ("by", *_CUTS),
}


@dataclass(frozen=True)
class Offer:
    reading: Reading
    race: Experiment | None  # None if the reading has a problem or a question


def listed(keys: str | Sequence[str]) -> list[str]:
    """The setting `input` is one column or several."""
    return [keys] if isinstance(keys, str) else list(keys)


def offer_for(data: DataFile, chosen: Mapping[str, Any], progress: Progress | None = None) -> Offer:
    reading = read_data(data, chosen, progress)
    if reading.question:
        return Offer(reading, None)
    try:
        race = proposed_race(reading.task, data.name)
    except BadInputError as error:
        return Offer(replace(reading, problem=str(error)), None)
    if problems := read_ahead.problems(race):
        problem = problems[0].message.removeprefix(f"{data.file}, ")
        return Offer(replace(reading, problem=problem), None)
    return Offer(reading, race)


class Importer:
    def __init__(self, background: Background, changed: Callable[[], None]) -> None:
        self._background, self._changed = background, changed
        self.data: DataFile | None = None  # None while nothing is being imported
        self.offer: Offer | None = None  # the last that was worked out
        self.is_copy = False  # whether it is the experiment's own copy, and not the file
        self.for_open_experiment = False  # whether it was asked for from the panel
        self.chosen: dict[str, Any] = {}
        self.hand_to: Callable[[TaskSpec], None] | None = None  # in place of starting a race

    @property
    def busy(self) -> bool:
        return self._background.wants("import")

    @property
    def has_pictures(self) -> bool:
        kind = self.offer and self.offer.reading.settings.get("kind")
        return kind == "pictures" or bool(self.data and self.data.is_folder)

    @property
    def share_read(self) -> float | None:
        """Of a folder's pictures, while they are being read."""
        return self._background.share_done("import")

    def open(self, path: Path, chosen: Mapping[str, Any] | None = None) -> None:
        """A file that cannot even be read is shown with the reason."""
        try:
            self.begin(DataFile.of(path), chosen)
        except BadInputError as error:
            self.close()
            self.data, self.offer = (
                DataFile(str(path), b""),
                Offer(Reading(problem=str(error)), None),
            )

    def open_for(self, path: Path, kind: str, hand_to: Callable[[TaskSpec], None]) -> None:
        """Read it as a task of this kind, which is then handed over in place of starting a race."""
        self.open(path, {"kind": kind})
        self.hand_to = hand_to

    def begin(self, data: DataFile, chosen: Mapping[str, Any] | None = None) -> None:
        """Settings are `chosen` only for the open experiment's own task."""
        self.data, self.offer, self.chosen = data, None, dict(chosen or {})
        self.for_open_experiment, self.is_copy, self.hand_to = chosen is not None, False, None
        self._read(data)

    def reopen(self, task: FromFile) -> None:
        """Open the import again with the task's settings, from its text if the file has gone."""
        settings = to_data(task.but(contents="", read_as=""))
        settings.pop("reading_notes", None)
        path = Path(settings.pop("file", ""))
        is_there = path.is_absolute() and path.exists()
        if isinstance(task, TextSpec):  # whose contents are only the column
            settings["column"] = task.column if is_there else ""
        if is_there:
            self.open(path, settings)
        else:
            data = DataFile(task.file or PASTED_FILE_NAME, task.contents.encode(errors="replace"))
            is_text = task.kind != "pictures"
            self.begin(data, settings | {"encoding": "utf-8"} if is_text else settings)
            self.is_copy = data.file != PASTED_FILE_NAME

    def choose(self, settings: Mapping[str, Any]) -> None:
        """Apply the settings that the user chose in a menu, or by answering the question."""
        if not self.data:
            return
        reading = self.offer.reading if self.offer else Reading()
        for name, value in settings.items():
            if name != "kind" or value != reading.settings.get("kind"):
                following = _FOLLOWING.get(name, ("length", "vocabulary"))
                self.chosen = {key: x for key, x in self.chosen.items() if key not in following}
        self.chosen |= self._settings_to_keep(reading, settings) | dict(settings)
        self._read(self.data)

    def _settings_to_keep(self, reading: Reading, changed: Mapping[str, Any]) -> dict[str, Any]:
        """The settings on show that must not be guessed anew after this change."""
        shown, staying = reading.settings, {}
        if changed.keys().isdisjoint({"kind", "encoding", "sheet"}) and "kind" in shown:
            staying["kind"] = shown["kind"]
        if shown.get("targets") == "answer" and "kind" not in changed:
            staying |= {"kind": "table", "targets": "answer"}
        if reading.pixels and changed.keys().isdisjoint({"kind", "encoding", "sheet"}):
            staying |= {key: shown[key] for key in ("target", "shape") if key in shown}
        if (columns := reading.columns) is None:
            return staying
        inputs, target = columns.roles
        if changed.keys() & {"header", "encoding"}:  # which change the columns' names
            numbers = {"input": [str(i + 1) for i in inputs], "target": str(target + 1)}
            staying |= {key: x for key, x in numbers.items() if key in self.chosen}
        for name, other in (("input", "target"), ("target", "input")):
            if name in changed and (other in self.chosen or not reading.question):
                # Taking the other's column exchanges the two, or takes it out of a joined input.
                rest = [key for key in listed(shown[other]) if key not in listed(changed[name])]
                released = [key for key in listed(shown[name]) if key not in listed(changed[name])]
                staying[other] = rest if rest[1:] else "".join(rest or released[:1])
        return staying

    def close(self) -> None:
        self.data, self.offer, self.is_copy, self.hand_to = None, None, False, None
        self._background.drop("import")
        self._changed()

    def _read(self, data: DataFile) -> None:
        work = partial(offer_for, data, dict(self.chosen), progress)
        self._background.run("import", "", work, self._accept_offer)
        self._changed()

    def _accept_offer(self, offer: Future[Offer]) -> None:
        self.offer = offer.result()


def first_state(race: Experiment) -> State:
    """Pasted text is in no file, so it counts as unsaved work from the start."""
    is_pasted = getattr(race.task, "file", "") == PASTED_FILE_NAME
    return State(race, race, race.model_copy(update={"title": UNTITLED}) if is_pasted else race)
