"""Going on from a trained model: what its sheet shows, and what the sheet's controls do."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from explorer.analysis.new_rows import new_tokens_note
from explorer.analysis.old_task import old_task_note
from explorer.files.importing import DataFile, Reading, read_data
from explorer.hub.folders import how_to_get
from explorer.session import read_ahead
from explorer.session.background import Background
from explorer.session.document import Document
from explorer.session.importer import Importer
from explorer.session.other_data import choices_for
from explorer.session.tuning import Trains, Tuning, go_on, published_parent, ways_to_train
from explorer.spec import fit
from explorer.spec.experiment import Experiment
from explorer.spec.pretrained import PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, entrants
from explorer.spec.task import FromFile, TaskSpec
from explorer.tasks.registry import task_of

_WHAT_TO_BRING = (
    "Choose a table of prompts and answers, or a text with an example on each line. Two dozen "
    "lines can teach it a habit."
)
_WILL_ASK = "A button for that comes next."


@dataclass(frozen=True)
class Preview:
    """What going on would do, or else the `problem` that forbids it."""

    summary: str = ""
    notes: tuple[str, ...] = ()
    problem: str = ""
    added: tuple[Entrant, ...] = ()
    experiment: Experiment | None = None  # with them


def preview_of(draft: Experiment, tuning: Tuning) -> Preview:
    if isinstance(model := tuning.parent.model, PretrainedVit):
        return Preview(problem=f"{model.why_it_is_no_start} Choose a language model.")
    if tuning.begins_an_experiment and not tuning.data:
        return Preview(_WHAT_TO_BRING)
    try:
        edited = go_on(draft, tuning)
        if problems := read_ahead.problems(edited):
            return Preview(problem=problems[0].message)
    except BadInputError as error:
        return Preview(problem=error.problems[0].message)
    added = tuple(x for x in entrants(edited) if draft.index_of(x.model.name) is None)
    if tuning.begins_an_experiment:
        added = tuple(entrants(edited))
    run = added[-1].runs[0]
    task = task_of(run.task)
    notes = [new_tokens_note(run), old_task_note(run), *fit.cautions(run.model, task.shape)]
    where = f' in a new race, "{added[-1].variant}"' if tuning.data else ""
    if tuning.begins_an_experiment:
        where = " in a new experiment"
    summary = f"{task.explanation} It trains for {run.training.steps:,} steps{where}."
    if (published := run.task.published_model) and published.absence:
        notes = [f"{published.absence} {_WILL_ASK if how_to_get(published.source) else ''}"]
    return Preview(summary, tuple(filter(None, notes)), added=added, experiment=edited)


_Read = tuple[DataFile, dict[str, Any], Reading]


def _read(parent: Entrant, file: Path | DataFile, given: dict[str, Any]) -> _Read:
    data = DataFile.of(file) if isinstance(file, Path) else file
    chosen = given | choices_for(parent, data, given)
    return data, chosen, read_data(data, chosen)


class Tuner:
    def __init__(
        self,
        document: Document,
        background: Background,
        importer: Importer,
        changed: Callable[[], None],
    ) -> None:
        self._document, self._background, self._importer = document, background, importer
        self._changed = changed
        self.tuning: Tuning | None = None  # None while the sheet is closed
        self.preview: Preview | None = None  # None while it is being worked out

    def begin(self, parent: Entrant, step: int) -> None:
        """At step 0 nothing has been learned yet, so that stands for the parent's last step."""
        taken = step if 0 < step < parent.steps else None
        self._consider(Tuning(parent, taken, trains=ways_to_train(parent)[0]))

    def choose_data(self, data: TaskSpec | None) -> None:
        if self.tuning:
            self._consider(replace(self.tuning, data=data))

    def choose_what_trains(self, trains: Trains) -> None:
        if self.tuning:
            self._consider(replace(self.tuning, trains=trains))

    def choose_published(self, name: str) -> None:
        """Another model to begin an experiment with, on the same data."""
        if self.tuning:
            self._consider(replace(self.tuning, parent=published_parent(name)))

    def begin_with_import(self, name: str) -> None:
        """For a published model, on the file in the import sheet, read as was chosen there."""
        if data := self._importer.data:
            given = {k: x for k, x in self._importer.chosen.items() if k != "target_tokens"}
            self._importer.close()
            self.begin(published_parent(name), 0)
            self.choose_file(data, given)

    def choose_file(self, file: Path | DataFile, given: dict[str, Any] | None = None) -> None:
        if tuning := self.tuning:
            self.preview = None
            work = partial(_read, tuning.parent, file, given or {})
            self._background.run("tune", "", work, partial(self._accept_reading, file.name))
            self._changed()

    def show_how_it_is_read(self) -> None:
        """In the import sheet, which hands the data back."""
        if self.tuning and isinstance(self.tuning.data, FromFile):
            self._importer.reopen(self.tuning.data)
            self._importer.hand_to = self.choose_data

    def follow(self, experiment: Experiment) -> None:
        """After an edit behind the sheet, which may have changed or removed the parent."""
        if not self.tuning or self.tuning.begins_an_experiment:
            return
        old = self.tuning.parent
        for parent in entrants(experiment):
            if (parent.variant, parent.model.name) == (old.variant, old.model.name):
                self._consider(replace(self.tuning, parent=parent))
                return
        self.close()

    def close(self) -> None:
        self.tuning = self.preview = None
        self._background.drop("tune")
        self._changed()

    def _accept_reading(self, name: str, read: Future[_Read]) -> None:
        """Where a guess is in doubt or has failed, the import sheet lets the user decide."""
        try:
            data, chosen, reading = read.result()
            if not (reading.question or reading.problem):
                self.choose_data(reading.task)
                return
        except BadInputError as error:
            self.preview = Preview(problem=f"{name}: {error.reason}")
            return
        self.choose_data(self.tuning.data if self.tuning else None)
        self._importer.begin(data, chosen)
        self._importer.hand_to = self.choose_data

    def _consider(self, tuning: Tuning) -> None:
        self.tuning, self.preview = tuning, None
        work = partial(preview_of, self._document.state.draft, tuning)
        self._background.run("tune", "", work, self._accept_preview)
        self._changed()

    def _accept_preview(self, preview: Future[Preview]) -> None:
        self.preview = preview.result()
