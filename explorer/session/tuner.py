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
from explorer.session import read_ahead
from explorer.session.background import Background
from explorer.session.document import Document
from explorer.session.importer import Importer
from explorer.session.other_data import choices_for
from explorer.session.tuning import Trains, Tuning, go_on, ways_to_train
from explorer.spec import fit
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, entrants
from explorer.spec.task import FromFile, TaskSpec
from explorer.tasks.registry import task_of


@dataclass(frozen=True)
class Preview:
    """What going on would do, or else the `problem` that forbids it."""

    summary: str = ""
    notes: tuple[str, ...] = ()
    problem: str = ""
    added: tuple[Entrant, ...] = ()


def preview_of(draft: Experiment, tuning: Tuning) -> Preview:
    try:
        edited = go_on(draft, tuning)
        if problems := read_ahead.problems(edited):
            return Preview(problem=problems[0].message)
    except BadInputError as error:
        return Preview(problem=error.problems[0].message)
    added = tuple(x for x in entrants(edited) if draft.index_of(x.model.name) is None)
    run = added[-1].runs[0]
    task = task_of(run.task)
    notes = new_tokens_note(run), old_task_note(run), *fit.cautions(run.model, task.shape)
    where = f' in a new race, "{added[-1].variant}"' if tuning.data else ""
    summary = f"{task.explanation} It trains for {run.training.steps:,} steps{where}."
    return Preview(summary, tuple(filter(None, notes)), added=added)


def _read(parent: Entrant, path: Path) -> tuple[dict[str, Any], Reading]:
    data = DataFile.of(path)
    chosen = choices_for(parent, data)
    return chosen, read_data(data, chosen)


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

    def choose_file(self, path: Path) -> None:
        if tuning := self.tuning:
            self.preview = None
            work = partial(_read, tuning.parent, path)
            self._background.run("tune", "", work, partial(self._accept_reading, path))
            self._changed()

    def show_how_it_is_read(self) -> None:
        """In the import sheet, which hands the data back."""
        if self.tuning and isinstance(self.tuning.data, FromFile):
            self._importer.reopen(self.tuning.data)
            self._importer.hand_to = self.choose_data

    def follow(self, experiment: Experiment) -> None:
        """After an edit behind the sheet, which may have changed or removed the parent."""
        if not self.tuning:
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

    def _accept_reading(self, path: Path, read: Future[tuple[dict[str, Any], Reading]]) -> None:
        """Where a guess is in doubt or has failed, the import sheet lets the user decide."""
        try:
            chosen, reading = read.result()
            if not (reading.question or reading.problem):
                self.choose_data(reading.task)
                return
        except BadInputError as error:
            self.preview = Preview(problem=f"{path.name}: {error.reason}")
            return
        self.choose_data(self.tuning.data if self.tuning else None)
        self._importer.open(path, chosen)
        self._importer.hand_to = self.choose_data

    def _consider(self, tuning: Tuning) -> None:
        self.tuning, self.preview = tuning, None
        work = partial(preview_of, self._document.state.draft, tuning)
        self._background.run("tune", "", work, self._accept_preview)
        self._changed()

    def _accept_preview(self, preview: Future[Preview]) -> None:
        self.preview = preview.result()
