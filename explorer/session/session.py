"""An open experiment: its parts, and the cycle that keeps them in step after each command."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from explorer.analysis import plan
from explorer.analysis.history import History
from explorer.analysis.questions import Example
from explorer.engine.engine import Engine
from explorer.engine.messages import Probe
from explorer.files.plugins import PLUGINS
from explorer.session.background import Background
from explorer.session.document import Document, Edit, State
from explorer.session.downloads import Downloads
from explorer.session.draft_checker import DraftChecker
from explorer.session.example_chooser import ExampleChooser
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.frames import Frames
from explorer.session.importer import Importer
from explorer.session.long_wait import LongWait, WaitWatcher
from explorer.session.playback import Playback
from explorer.session.race_controls import RaceControls
from explorer.session.runs import Runs
from explorer.session.selection import Selection
from explorer.session.study_keeper import StudyKeeper
from explorer.session.tuner import Tuner
from explorer.session.writing import ShownWriting, Writing
from explorer.spec.experiment import Experiment
from explorer.spec.problems import Problem, Where
from explorer.spec.run import entrants
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention
from explorer.spec.views import VIEWS
from explorer.tasks.language import Language
from explorer.tasks.task import Task

Arguments = ParamSpec("Arguments")


def command(
    method: Callable[Concatenate["Session", Arguments], None],
) -> Callable[Concatenate["Session", Arguments], None]:
    """Mark a method of `Session` after which the runs and the screen must be updated."""

    @wraps(method)
    def run(session: "Session", /, *args: Arguments.args, **options: Arguments.kwargs) -> None:
        before = session.experiment
        method(session, *args, **options)
        session.after_command(before)

    return run


def _scene_count(experiment: Experiment) -> int:
    return len(experiment.lesson.scenes) if experiment.lesson else 0


class Session:
    """The state of one window. Call `tick` often, and draw the frames that it returns.

    Widgets read its fields, and change it only by commands: its own, those of `race` and
    `examples`, and the functions of `model_commands`, `tuning_commands`, `saving` and `own_code`.
    """

    def __init__(self, engine: Engine, state: State, histories: Iterable[History] = ()) -> None:
        self.document, self.selection, self.runs = Document(state), Selection(), Runs(engine)
        self.posed: Experiment | None = None  # a lesson's question, which runs in its place
        self._before_posing = self.selection, self.playback.stand
        self.frames = Frames(self.runs, self.make_frame)
        self.waits, self.background = WaitWatcher(engine), Background()
        self.importer = Importer(self.background, lambda: self._on_action())
        self.tuner = Tuner(self.document, self.background, self.importer, self.wake)
        self.downloads = Downloads()
        self.plugin_to_edit: Path | None = None  # a plug-in that the window is to open in an editor
        self.lesson_to_open: Path | None = None  # by the window, in place of this experiment
        self._checker = DraftChecker(self.document, self.background, self._finish_background_check)
        self._on_action: Callable[[], None] = lambda: None
        self.study = StudyKeeper(self.document, self.runs)
        self.race = RaceControls(
            self.runs, lambda: self.after_command(self.experiment), self._request_next_frame
        )
        self.examples = ExampleChooser(self)
        self.runs.begin(self.experiment, histories)
        self._follow_study()
        self.request_frame()

    @property
    def experiment(self) -> Experiment:
        return self.document.state.experiment

    @property
    def running(self) -> Experiment:
        """The one whose runs are on show."""
        return self.posed or self.experiment

    @property
    def engine(self) -> Engine:
        return self.runs.engine

    @property
    def playback(self) -> Playback:
        return self.runs.playback

    @property
    def histories(self) -> list[History]:
        """Those of the open experiment, even while a question runs in its place."""
        if not self.posed:
            return self.runs.histories
        specs = (spec for entrant in entrants(self.experiment) for spec in entrant.runs)
        return list(map(self.engine.history, specs))

    @property
    def frame(self) -> Frame | None:
        """The one on screen."""
        return self.frames.shown

    @property
    def task(self) -> Task[TaskSpec]:
        """That of the race on show, in the tokens of the chosen model."""
        return self.selection.task_in(self.runs.race(self.selection.variant))

    @property
    def view(self) -> str:
        """The selected one, unless the race has no such view."""
        task, view = self.task, VIEWS[self.selection.view]
        if task.spec.own_model and (view.needs_training or (view.for_text and not task.writes)):
            return "write" if task.writes else "inside"
        return self.selection.view

    @property
    def trains(self) -> bool:
        """False if every task is only to look at a model, so that there is no race."""
        return not all(track.entrant.task.own_model for track in self.playback.tracks)

    @property
    def why_published_models_cannot_run(self) -> dict[str, str]:
        """Why each pretrained model that cannot run cannot, by its name or its folder."""
        reasons = plan.why_published_models_cannot_run(self.experiment)
        for spec in (track.entrant.runs[0] for track in self.playback.tracks):
            if (model := spec.task.published_model) and (why := self.engine.load_failure(spec)):
                reasons[model.source] = why
        return reasons

    @property
    def writing(self) -> Writing:
        """The newest, which the frame on screen may not have caught up with."""
        if not isinstance(task := self.task, Language):
            return self.selection.writing
        return ShownWriting.of(task, self.selection.writing, self.example).writing

    @property
    def example(self) -> Example:
        return self.selection.example_for(self.task.spec)

    @property
    def settled(self) -> bool:
        """Whether nothing more will change until the user acts."""
        busy = self.playback.moving or self.engine.busy or self.runs.jobs
        return self.frames.settled and not busy and not self.background.busy

    @property
    def long_wait(self) -> LongWait | None:
        return self.background.wait or self.waits.wait

    @property
    def frame_is_pending(self) -> bool:
        return self.frames.awaiting

    # From a command to the screen

    def after_command(self, before: Experiment) -> None:
        """Bring all parts up to date. `before` is the experiment as the command found it."""
        self.document.take_current_plugins(recorded_too=False)  # Undo brings back earlier versions
        self._checker.check()
        self.selection = self.selection.after_edit(before, self.experiment)
        if self.experiment is not before:
            self.waits.forget()
            self.tuner.follow(self.experiment)
        self._follow_study()
        self.request_frame()

    def call_on_action(self, wake: Callable[[], None]) -> None:
        self._on_action = wake

    def wake(self) -> None:
        """Have `tick` called soon, for work that was started outside a command."""
        self._on_action()

    def take_requests_from(self, requests_of: Callable[[Frame], ProbeRequests]) -> None:
        self.frames.requests_of = requests_of

    def request_frame(self) -> None:
        """Every command does. Call it only when what a view draws has changed outside them."""
        self.runs.follow(self.running)
        self.frames.replace_now()
        self._on_action()

    def _request_next_frame(self) -> None:
        """Let a frame that is under way be shown first, or a fast drag would show none."""
        self.frames.replace_next()
        self._on_action()

    def tick(self) -> Frame | None:
        """Let everything move on. Returns a frame if there is something new to draw."""
        if self.downloads.poll():
            self.look_for_models()
        if self.background.poll():
            return None  # taking up a large result is work enough for one tick
        now, playback = time.perf_counter(), self.playback
        news = self.engine.poll()
        before = playback.position, playback.playing
        playback.is_held = self.frames.is_dragging
        playback.advance(now, self.frame.step if self.frame else -1)
        self.runs.send_goals()
        if before != (playback.position, playback.playing):
            self.frames.replace_next()
        frame = self.frames.advance(now, news=news)
        self.waits.look(now, drawn=frame is not None)
        return frame

    def make_frame(self) -> Frame:
        """Of things as they stand, which the screen may not have caught up with."""
        models = self.runs.at_position()
        variant = self.runs.first_entrant(self.selection.variant).variant
        return Frame(
            experiment=self.running,
            selection=self.selection,
            task=self.task,
            example=self.example,
            step=self.playback.position,
            total=self.playback.total,
            models=[runs for runs in models if runs.entrant.variant == variant],
            all_models=models,
            playing=self.playback.playing,
            loading=self.engine.loading,
            answers=self.engine.answer,
            parts=self.engine.so_far,
        )

    @command
    def keep_asking(self, probe: Probe, wanted: bool) -> None:
        """Have a probe answered whatever view is on show, until it is no longer wanted."""
        others = [each for each in self.frames.standing if each != probe]
        self.frames.standing = [*others, probe] if wanted else others

    # The document

    @command
    def open(self, state: State, histories: Iterable[History] = ()) -> None:
        """Begin another experiment, paused at step 0; a recording, at its furthest step."""
        self.document.push(state)
        self.tuner.close()
        self.selection, self.posed = Selection(), None
        self.study.forget()
        self.runs.begin(self.experiment, histories)

    @command
    def revise(self, state: State, histories: Iterable[History] = ()) -> None:
        """Go on with a newer version of the same experiment, as after an edit."""
        self.document.push(state)
        self.engine.adopt(histories)

    @command
    def note_file_contents(self, original: Experiment, path: Path, fingerprint: str) -> None:
        self.document.note_file_contents(original, path, fingerprint)

    @command
    def edit(self, change: Edit, where: Where = (), gesture: object = None) -> None:
        before = self.document.state.draft
        self.document.edit(change, where, gesture)
        if _scene_count(self.document.state.draft) > _scene_count(before):
            self.study.clear_captured_study()

    @command
    def _finish_background_check(self, problems: Future[list[Problem]]) -> None:
        self.document.check(problems.result())

    @command
    def finish_checking(self) -> None:
        """Before saving, so that the experiment has caught up with all that is on screen."""
        self.document.check()
        self._follow_study()
        if not self.posed:
            self.study.complete()

    @command
    def reload_plugins(self) -> None:
        """The models whose code has changed train again, even if the race was paused."""
        if PLUGINS.reload():
            before = self.document.state.draft
            self.document.take_current_plugins(recorded_too=True)
            if self.document.state.draft != before:
                self.playback.resume_when_due()

    @command
    def look_for_models(self) -> None:
        """After a download, or for another try at a pretrained model that could not be loaded."""
        if plan.published_models(self.experiment):
            self.engine.retry_loading()
            self.document.take_current_published_models()

    @command
    def set_plugin_to_edit(self, path: Path | None) -> None:
        self.plugin_to_edit = path

    @command
    def set_lesson_to_open(self, path: Path | None) -> None:
        self.lesson_to_open = path

    @command
    def forget_refusal(self) -> None:
        self.document.refusal = None

    def edit_and_train(self, change: Edit) -> None:
        """An edit after which training goes on, even if it was paused."""
        self.playback.resume_when_due()
        self.edit(change)

    @command
    def undo(self) -> None:
        """The last edit, of the experiment or of the picture."""
        canvas = self.examples.canvas
        (canvas if canvas.has_last_edit and canvas.can_undo else self.document).undo()

    @command
    def redo(self) -> None:
        canvas = self.examples.canvas
        (canvas if canvas.has_last_edit and canvas.can_redo else self.document).redo()

    # The selection

    @command
    def select(self, /, **changes: Any) -> None:
        """Change fields of the `Selection`. Another model starts without heads or interventions."""
        if changes.get("model", self.selection.model) != self.selection.model:
            shown = self.frame.selected if self.frame else None
            if not shown or shown.model.name != changes["model"]:
                changes = {"intervention": Intervention(), "layer": "", "head": 0} | changes
        self.selection = self.selection.changed(changes, self.runs.race)

    def select_smoothly(self, changes: dict[str, Any], *, is_dragging: bool) -> None:
        """For edits of a picture. No frame is dropped, and none is shown without its answers."""
        self.selection = replace(self.selection, **changes)
        if not is_dragging:
            self._follow_study()
        self.frames.replace_when_answered(is_dragging=is_dragging)
        self._on_action()

    def _follow_study(self) -> None:
        """Keep the selection and the experiment's saved study in step."""
        self.runs.follow(self.running)
        if not self.posed:
            self.selection = self.study.follow(self.selection)
        self.playback.seed = self.selection.seed

    @command
    def pose(self, posed: Experiment | None) -> None:
        """Run a question in the experiment's place. None ends that, and leaves no trace."""
        was_posed, self.posed = self.posed, posed
        if posed and not was_posed:
            self._before_posing = self.selection, self.playback.stand
            self.selection = Selection(view=self.selection.view)
        self.runs.follow(self.running)
        if was_posed and not posed:
            self.selection, stand = self._before_posing
            self.playback.return_to(stand)
        if not (posed and was_posed):
            self.runs.forget_ghosts()

    @command
    def leave_lesson(self) -> None:
        self.playback.run_to(None)
        self.selection = self.study.leave_lesson(self.selection)
