"""A table or a text on its way in: what the import sheet shows, and what its controls do."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from explorer.files.experiments import to_data
from explorer.files.importing import PASTED, Data, Reading, read_data
from explorer.files.proposals import proposed_race
from explorer.session import read_ahead
from explorer.session.background import Background
from explorer.session.document import State
from explorer.spec.experiment import UNTITLED, Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.task import FromFile

# A choice takes back those that follow from it, so that they are guessed anew.
_CUTS = ("tokens", "targets", "target_tokens", "length", "vocabulary")
_FOLLOWING = {
    "kind": ("separator", "header", "input", "target", "clashes", "by", "corpus", *_CUTS),
    "separator": ("header", "input", "target", *_CUTS),
    "input": _CUTS,
    "target": _CUTS,
}


@dataclass(frozen=True)
class Offer:
    reading: Reading
    race: Experiment | None  # None if the reading has a problem


def offer_for(data: Data, chosen: Mapping[str, Any]) -> Offer:
    reading = read_data(data, chosen)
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
        self.data: Data | None = None  # None while nothing is being imported
        self.offer: Offer | None = None  # the last that was worked out
        self.for_open_experiment = False  # whether it was asked for from the panel
        self._chosen: dict[str, Any] = {}

    @property
    def busy(self) -> bool:
        return self._background.wants("import")

    def open(self, path: Path, chosen: Mapping[str, Any] | None = None) -> None:
        """A file that cannot even be read is shown with the reason."""
        try:
            self.begin(Data.of(path), chosen)
        except BadInputError as error:
            self.close()
            self.data, self.offer = (
                Data(str(path), b""),
                Offer(Reading({}, "", problem=str(error)), None),
            )

    def begin(self, data: Data, chosen: Mapping[str, Any] | None = None) -> None:
        """Settings are `chosen` only for the open experiment's own task."""
        self.data, self.offer, self._chosen = data, None, dict(chosen or {})
        self.for_open_experiment = chosen is not None
        self._read(data)

    def reopen(self, task: FromFile) -> None:
        """With the task's present settings. Its text serves if its file has gone."""
        settings = to_data(task.but(contents="", read_as=""))
        path = Path(settings.pop("file", ""))
        if path.is_absolute() and path.is_file():
            self.open(path, settings)
        else:
            data = Data(task.file or PASTED, task.contents.encode(errors="replace"))
            self.begin(data, settings | {"encoding": "utf-8"})

    def choose(self, name: str, value: Any) -> None:
        if not self.data:
            return
        shown = self.offer.reading.settings if self.offer else {}
        following = _FOLLOWING.get(name, ("length", "vocabulary"))
        self._chosen = {key: x for key, x in self._chosen.items() if key not in following}
        columns = self.offer and self.offer.reading.columns
        if columns and name in ("header", "encoding"):  # which change the columns' names
            numbers = {"input": str(columns.input + 1), "target": str(columns.target + 1)}
            self._chosen |= {key: x for key, x in numbers.items() if key in self._chosen}
        if name in ("input", "target"):  # taking the other's column exchanges the two
            other = "target" if name == "input" else "input"
            self._chosen[other] = shown.get(name if shown.get(other) == value else other, "")
        if name not in ("kind", "encoding") and "kind" in shown:
            self._chosen["kind"] = shown["kind"]
        self._chosen[name] = value
        self._read(self.data)

    def close(self) -> None:
        self.data = self.offer = None
        self._background.drop("import")
        self._changed()

    def _read(self, data: Data) -> None:
        self._background.run("import", "", partial(offer_for, data, dict(self._chosen)), self._take)
        self._changed()

    def _take(self, offer: Future[Offer]) -> None:
        self.offer = offer.result()


def first_state(race: Experiment) -> State:
    """Pasted text is in no file, so it counts as unsaved work from the start."""
    is_pasted = getattr(race.task, "file", "") == PASTED
    return State(race, race, race.model_copy(update={"title": UNTITLED}) if is_pasted else race)
