"""Marking a folder or a zip of homework behind the window, by the same code as `check`.

Marking has workers and runs of its own. The window's runs may have come from a recording, and no
number that a student could have written is trusted.
"""

import gc
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from explorer.engine.engine import Engine
from explorer.files.data_files import input_file_paths
from explorer.files.disk import refuse_to_overwrite_inputs, write_atomically
from explorer.files.experiments import errors_prefixed_with
from explorer.files.plugins import PLUGINS
from explorer.lessons import homework as rules
from explorer.lessons.grading import HAND_IN_SECONDS, Original, grade, homework_rows, open_lesson
from explorer.lessons.hand_ins import HandIn, find_hand_ins
from explorer.lessons.library import catalogue
from explorer.lessons.marks_sheet import marks_csv, why_not_to_replace
from explorer.lessons.originals import OriginalSearch, search_for_original, teachers_challenges
from explorer.lessons.results import CheckResult
from explorer.processes.worker_process import worker_count
from explorer.session.background import Background, progress
from explorer.session.document import State
from explorer.session.opened_hand_in import opened_hand_in
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError

_READING, _GRADING = "reading homework", "grading"


@dataclass(frozen=True)
class Challenge:
    """One that hand-ins name, and what they are judged against."""

    name: str
    hand_ins: int
    origin: str  # empty if the teacher must be asked
    search: OriginalSearch


@dataclass(frozen=True)
class _Request:
    """A folder or a zip to mark, and where the originals of its challenges may be."""

    path: Path
    at_hand: Sequence[Original]  # such as the open experiment
    lessons_folder: Path
    chosen: Sequence[Original] = ()  # these are used whatever else is found


@dataclass(frozen=True)
class Homework:
    """A folder or a zip as it was read, with a row for each of its hand-ins."""

    request: _Request
    hand_ins: Sequence[HandIn]
    rows: list[CheckResult]  # each is replaced as it is graded
    challenges: Sequence[Challenge]  # the commonest first
    originals: Sequence[Original]  # the teacher's own that are in use
    judged_against: Mapping[str, Experiment]  # those and the shipped ones, by challenge

    @property
    def path(self) -> Path:
        return self.request.path

    @property
    def files(self) -> list[Path]:
        """Every file that was read. The marks may not be written over any of them."""
        files = [self.path]
        for hand_in in self.hand_ins:
            files += map(Path, (hand_in.name, *hand_in.attachments))
        for original in self.originals:
            files += [*filter(None, [original.path]), *input_file_paths(original.experiment)]
        return files

    def short_name(self, row: CheckResult) -> str:
        """The row's file, as it is named within the folder or the zip."""
        inner = row.name.removeprefix(f"{self.path.as_posix()}/")
        return self.path.name if inner == self.path.as_posix() else inner

    def state_to_open(self, place: int) -> State:
        """The hand-in in this row, for the window. Raises `BadInputError` if it cannot be shown."""
        row = self.rows[place]
        original = self.judged_against.get(row.lesson.challenge)
        with errors_prefixed_with(self.short_name(row)):
            return opened_hand_in(self.hand_ins[place], row, original)


@dataclass
class _Batch:
    """Rows that a thread grades in turn. It alone sets `share` and adds to `graded`."""

    waiting: list[int]  # their places in the table
    graded: deque[CheckResult] = field(default_factory=deque)
    share: float = 0.0  # of the one under way


class MarksWouldBeLostError(BadInputError):
    """The file holds marks or edits that the new sheet lacks."""


class Marking:
    """The table of marks. Call `poll` often; `version` grows whenever the table has changed."""

    def __init__(self, background: Background) -> None:
        self.homework: Homework | None = None
        self.seconds = HAND_IN_SECONDS  # the time limit for each hand-in
        self.fault = ""  # why the last thing that was asked for could not be done
        self.version = 0
        self._background = background
        self._batch: _Batch | None = None

    @property
    def waiting(self) -> list[int]:
        """The rows that are being graded, and first the one under way."""
        return self._batch.waiting if self._batch else []

    @property
    def left(self) -> list[int]:
        """The rows that could be graded and have not been: stopped, or out of time."""
        rows = self.homework.rows if self.homework else []
        return [place for place, row in enumerate(rows) if row.experiment and not row.verdicts]

    @property
    def share(self) -> float:
        """How much of the marking is done."""
        rows = self.homework.rows if self.homework else []
        under_way = self._batch.share if self._batch else 0.0
        total = sum(bool(row.experiment) for row in rows)
        return (total - len(self.waiting) + under_way) / max(1, total)

    def open(self, path: Path, opened: State, lessons_folder: Path) -> None:
        """Read and grade a folder or a zip. The table stays as it is if that cannot be read.

        A teacher's own original is the `opened` experiment, or one of their lessons.
        """
        path, at_hand = path.absolute(), _challenges_in(opened)
        in_use = self.homework.originals if self.homework else ()
        if self.homework and self.homework.path == path:  # as after a late hand-in
            self._begin_reading(_Request(path, at_hand, lessons_folder, in_use))
        else:
            self._begin_reading(_Request(path, [*at_hand, *in_use], lessons_folder))

    def use_original(self, original: Original | Path) -> None:
        """Judge the hand-ins of its challenge against this one."""
        assert self.homework
        self._begin_reading(
            replace(self.homework.request, chosen=self.homework.originals), original
        )

    def mark_the_rest(self) -> None:
        self.stop()
        if self.homework and (left := self.left):
            self._batch = batch = _Batch(left)
            rows = [replace(self.homework.rows[place], timed_out=False) for place in left]
            work = partial(_grade_all, rows, self.seconds, batch)
            self._background.run(_GRADING, "", work, self._finish_grading)

    def stop(self) -> None:
        """What has been graded stays."""
        self.poll()
        self._background.drop(_GRADING)
        self._batch, self.fault = None, ""
        self.version += 1

    def set_time_limit(self, seconds: float) -> None:
        """Those that ran out of a shorter time get another try."""
        is_longer, self.seconds = seconds > self.seconds, seconds
        rows = self.homework.rows if self.homework else []
        if self._batch or (is_longer and any(row.timed_out for row in rows)):
            self.mark_the_rest()
        self.version += 1

    def poll(self) -> None:
        """Take up the rows that have been graded since the last call."""
        if not (self.homework and self._batch and self._batch.graded):
            return
        while self._batch.graded:
            self.homework.rows[self._batch.waiting.pop(0)] = self._batch.graded.popleft()
        self.version += 1
        gc.collect(1)  # it is off while the thread works, and a class takes minutes

    def save(self, path: Path, *, replacing: bool = False) -> None:
        """Write the sheet of marks. Unless `replacing`, it may raise `MarksWouldBeLostError`."""
        assert self.homework
        rows = self.homework.rows
        refuse_to_overwrite_inputs(
            path, [*self.homework.files, *PLUGINS.files, *PLUGINS.dependencies]
        )
        if not replacing and (reason := why_not_to_replace(path, [x for x in rows if x.verdicts])):
            raise MarksWouldBeLostError(f"{path.name} was left as it is: {reason}.")
        write_atomically(path, marks_csv(rows))

    def _begin_reading(self, request: _Request, original: Original | Path | None = None) -> None:
        self.fault = ""
        self.version += 1
        work = partial(_read, request, original)
        self._background.run(_READING, f"Reading {request.path.name}…", work, self._finish_reading)

    def _finish_reading(self, read: Future[Homework]) -> None:
        self.version += 1
        try:
            homework = read.result()
        except BadInputError as error:
            self.fault = str(error)
            return
        self.stop()
        if self.homework:
            _keep_grades(self.homework.rows, homework.rows)
        self.homework = homework
        self.mark_the_rest()

    def _finish_grading(self, work: Future[None]) -> None:
        self.stop()
        try:
            work.result()
        except BadInputError as error:
            self.fault = f"Marking has stopped: {error}"


def _grade_all(rows: Sequence[CheckResult], seconds: float, batch: _Batch) -> None:
    def show(done: int, total: int) -> None:
        progress(done, total or 1)  # which raises once the user has stopped it
        batch.share = done / (total or 1)

    with Engine(worker_count(most=4), snapshots=False) as engine:
        for row in rows:
            grade(engine, row, seconds, show, everything=False)
            batch.share = 0.0
            batch.graded.append(row)


def _challenges_in(state: State) -> list[Original]:
    """The open experiment as its file holds it, and as it is now if that differs."""
    if state.is_preset and not state.edited:
        return []
    if not state.file:
        return [Original(state.experiment, "the experiment in the window, which has no file")]
    saved = Original(state.original, state.file.as_posix(), state.file)
    if not state.edited:
        return [saved]
    return [saved, Original(state.experiment, f"{saved.origin} with unsaved edits", state.file)]


def _read(request: _Request, original: Original | Path | None) -> Homework:
    """Find the hand-ins, and the original of each challenge that they name."""
    if isinstance(original, Path):
        original = Original.of(open_lesson(original))
    chosen = [*map(_as_it_is_now, request.chosen), *filter(None, [original])]
    originals = {each.challenge: each for each in chosen}
    hand_ins = _hand_ins(request.path, [each.path for each in originals.values() if each.path])
    counts = Counter(each.lesson.challenge for each in hand_ins if each.lesson.challenge)
    if original and original.challenge not in counts:
        raise BadInputError(
            f'{original.origin} is the challenge "{original.challenge[:60]}", which no hand-in '
            "answers. Choose the file that you made the students' copy from."
        )
    at_hand = [_as_it_is_now(each) for each in request.at_hand]
    own = teachers_challenges(at_hand, catalogue(request.lessons_folder), request.path)
    searches = {name: search_for_original(name, own) for name in counts}
    shipped = rules.originals()
    for name in searches.keys() - originals.keys() - shipped.keys():
        if len(searches[name].candidates) == 1 and not searches[name].faults:
            originals[name] = searches[name].candidates[0]
    rows, origins = homework_rows(hand_ins, list(originals.values()), {})
    challenges = [
        Challenge(name, count, origins.get(name, ""), searches[name])
        for name, count in counts.most_common()
    ]
    in_use = shipped | {name: each.experiment for name, each in originals.items()}
    return Homework(request, hand_ins, rows, challenges, list(originals.values()), in_use)


def _hand_ins(path: Path, ignored: Sequence[Path]) -> list[HandIn]:
    with errors_prefixed_with(path.name):
        found = find_hand_ins(path, ignored)
        if len(found) == 1 and found[0].name == path.as_posix() and found[0].error:
            raise BadInputError(found[0].error)
        if not any(each.is_attempt for each in found):
            raise BadInputError(
                "there is no homework in it, since none of its files is an experiment. To train "
                "on a table or a text in it, open that file by itself."
            )
    return found


def _as_it_is_now(original: Original) -> Original:
    """One that was read from a file is read again, in case the teacher has mended it since."""
    if original.path and original.origin == original.path.as_posix():
        with suppress(BadInputError):
            return Original.of(open_lesson(original.path))
    return original


def _keep_grades(earlier: Sequence[CheckResult], rows: Sequence[CheckResult]) -> None:
    """A hand-in is not trained again while neither it nor its original has changed."""
    graded = {row.name: row for row in earlier if row.verdicts}
    for row in rows:
        if (before := graded.get(row.name)) and before.experiment == row.experiment:
            row.verdicts, row.errors = before.verdicts, before.errors
