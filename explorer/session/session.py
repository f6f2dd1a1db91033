"""All that a user can do to an open experiment, as commands. Widgets call these, and only read."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from explorer.analysis import plan
from explorer.analysis.history import History
from explorer.analysis.questions import Example, example_of
from explorer.engine.engine import Engine
from explorer.engine.messages import Probe
from explorer.files.own_kinds import own_specs
from explorer.files.plugins import PLUGINS
from explorer.session import read_ahead
from explorer.session.background import Background
from explorer.session.compound_edits import shape_of
from explorer.session.document import Document, Edit, State
from explorer.session.downloads import Downloads
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.frames import Frames
from explorer.session.importer import Importer
from explorer.session.long_wait import LongWait, WaitWatcher
from explorer.session.playback import Playback
from explorer.session.runs import Job, Runs
from explorer.session.selection import Selection, typed_example, written_text
from explorer.session.study_keeper import StudyKeeper
from explorer.session.writing import ShownWriting, Writing
from explorer.spec import edits, layer_edits
from explorer.spec.experiment import Experiment
from explorer.spec.model import Shape, layer_where
from explorer.spec.problems import BadInputError, Problem, Where
from explorer.spec.scene import Pace
from explorer.spec.task import TaskSpec
from explorer.spec.training import Change, Intervention
from explorer.spec.views import VIEWS
from explorer.tasks.language import Language
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task

Arguments = ParamSpec("Arguments")
EXAMINING = "Trying out your code…"


def command(
    method: Callable[Concatenate["Session", Arguments], None],
) -> Callable[Concatenate["Session", Arguments], None]:
    """After the method, the runs follow the experiment and a new frame is made."""

    @wraps(method)
    def run(session: "Session", /, *args: Arguments.args, **options: Arguments.kwargs) -> None:
        before = session.experiment
        method(session, *args, **options)
        session.document.follow_code(recorded_too=False)  # Undo brings back earlier versions
        session.check_draft()
        session.selection = session.selection.after_edit(before, session.experiment)
        if session.experiment is not before:
            session.waits.forget()
        session.follow_study()
        session.request_frame()

    return run


def _tasks(experiment: Experiment) -> object:
    return experiment.task, [v.task for v in experiment.variants], experiment.tests


def _scene_count(experiment: Experiment) -> int:
    return len(experiment.lesson.scenes) if experiment.lesson else 0


class Session:
    """Call `tick` often, and draw the frames that it returns."""

    def __init__(self, engine: Engine, state: State, histories: Iterable[History] = ()) -> None:
        self.document, self.selection, self.runs = Document(state), Selection(), Runs(engine)
        self.frames = Frames(self.runs, self.coming_frame)
        self.waits, self.background = WaitWatcher(engine), Background()
        self.importer = Importer(self.background, lambda: self._on_action())
        self.downloads = Downloads()
        self.to_edit: Path | None = None  # a plug-in that the window is to open in an editor
        self._checking: State | None = None
        self._on_action: Callable[[], None] = lambda: None
        self.study = StudyKeeper(self.document, self.runs)
        self.runs.begin(self.experiment, histories)
        self.follow_study()
        self.request_frame()

    @property
    def experiment(self) -> Experiment:
        return self.document.state.experiment

    @property
    def engine(self) -> Engine:
        return self.runs.engine

    @property
    def playback(self) -> Playback:
        return self.runs.playback

    @property
    def histories(self) -> list[History]:
        return self.runs.histories

    @property
    def frame(self) -> Frame | None:
        """The one on screen."""
        return self.frames.shown

    @property
    def task(self) -> Task[TaskSpec]:
        return task_of(self.runs.first_entrant(self.selection.variant).task)

    @property
    def view(self) -> str:
        """The selected one, unless the race has no such view."""
        lacks_it = self.task.spec.own_model and VIEWS[self.selection.view].needs_training
        return "write" if lacks_it else self.selection.view

    @property
    def trains(self) -> bool:
        """Whether any race has a model that is not pretrained."""
        return not all(track.entrant.model.pretrained for track in self.playback.tracks)

    @property
    def absences(self) -> dict[str, str]:
        """Why each pretrained model that cannot run cannot, by its name or its folder."""
        failed = (host for host in self.engine.hosts.values() if host.failure)
        failures = {vars(host.spec.task)["model"]: host.failure for host in failed}
        return plan.absences(self.experiment) | failures

    @property
    def writing(self) -> Writing:
        """The newest, which the frame on screen may not have caught up with."""
        if not isinstance(task := self.task, Language):
            return self.selection.writing
        return ShownWriting.of(task, self.selection.writing, self.example).writing

    @property
    def draft_shape(self) -> Shape | None:
        """The running task's while the draft's is being made; None if the draft's is impossible."""
        state = self.document.state
        if any(problem.where[:1] == ("task",) for problem in state.problems):
            return None
        return shape_of(state.draft if state.checked else state.experiment)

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
    def awaiting(self) -> bool:
        return self.frames.awaiting

    # Frames

    def call_on_action(self, wake: Callable[[], None]) -> None:
        self._on_action = wake

    def take_requests_from(self, requests_of: Callable[[Frame], ProbeRequests]) -> None:
        self.frames.requests_of = requests_of

    def request_frame(self) -> None:
        """Every command does. Call it only when what a view draws has changed outside them."""
        self.runs.follow(self.experiment)
        self.frames.replace_now()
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
        playback.advance(now, self.frame.step if self.frame else -1)
        self.runs.send_goals()
        if before != (playback.position, playback.playing):
            self.frames.replace_next()
        frame = self.frames.advance(now, news=news)
        self.waits.look(now, drawn=frame is not None)
        return frame

    def coming_frame(self) -> Frame:
        """Of things as they stand, which the screen may not have caught up with."""
        models = self.runs.at_position()
        variant = self.runs.first_entrant(self.selection.variant).variant
        return Frame(
            experiment=self.experiment,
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

    # The document

    @command
    def open(self, state: State, histories: Iterable[History] = ()) -> None:
        """Begin another experiment, paused at step 0; a recording, at its furthest step."""
        self.document.push(state)
        self.selection = Selection()
        self.study.forget()
        self.runs.begin(self.experiment, histories)

    @command
    def revise(self, state: State, histories: Iterable[History] = ()) -> None:
        """Go on with a newer version of the same experiment, as after an edit."""
        self.document.push(state)
        self.engine.adopt(histories)

    @command
    def file_holds(self, original: Experiment, path: Path, fingerprint: str) -> None:
        self.document.file_holds(original, path, fingerprint)

    @command
    def edit(self, change: Edit, where: Where = (), gesture: object = None) -> None:
        before = self.document.state.draft
        self.document.edit(change, where, gesture)
        if _scene_count(self.document.state.draft) > _scene_count(before):
            self.study.give_to_scene()

    def check_draft(self) -> None:
        """A new task or a user's code may take seconds. Until then, the experiment stays."""
        state = self.document.state
        if state is self._checking:
            return
        self._checking = None
        self.background.drop("draft")
        own = not state.checked and any(own_specs(state.draft))
        if state.checked or (_tasks(state.draft) == _tasks(state.experiment) and not own):
            self.document.check()
        else:
            self._checking = state
            work = partial(read_ahead.problems, state.draft)
            doing = EXAMINING if own else "Preparing the task…"
            self.background.run("draft", doing, work, self._take_verdict)

    @command
    def _take_verdict(self, problems: Future[list[Problem]]) -> None:
        self.document.check(problems.result())

    @command
    def finish_checking(self) -> None:
        """Before saving, so that the experiment has caught up with all that is on screen."""
        self.document.check()
        self.follow_study()
        self.study.complete()

    @command
    def reload_plugins(self) -> None:
        """The models whose code has changed train again, even if the race was paused."""
        if PLUGINS.reload():
            before = self.document.state.draft
            self.document.follow_code(recorded_too=True)
            if self.document.state.draft != before:
                self.playback.resume_when_due()

    @command
    def look_for_models(self) -> None:
        """After a download, or for another try at a pretrained model that could not be loaded."""
        if any(track.entrant.model.pretrained for track in self.playback.tracks):
            self.engine.retry_hosts()
            self.document.follow_disk()

    @command
    def want_editor(self, path: Path | None) -> None:
        self.to_edit = path

    @command
    def forget_refusal(self) -> None:
        self.document.refusal = None

    def edit_and_train(self, change: Edit) -> None:
        """An edit after which training goes on, even if it was paused."""
        self.playback.resume_when_due()
        self.edit(change)

    def add_layer(self, model: int, kind: str, to: str) -> None:
        """`to` is the name that the layer will have, such as "layers.2"."""
        self._place_layer(partial(layer_edits.add_layer, model=model, kind=kind, to=to), model, to)

    def move_layer(self, model: int, name: str, to: str) -> None:
        self._place_layer(partial(layer_edits.move_layer, model=model, name=name, to=to), model, to)

    def remove_layer(self, model: int, name: str) -> None:
        remove = partial(layer_edits.remove_layer, model=model, name=name)
        self.edit(remove, ("models", model, layer_where(name)[0]))

    def _place_layer(self, change: Edit, model: int, to: str) -> None:
        self.edit(change, ("models", model, layer_where(to)[0]))
        if not self.document.refusal:
            self.select(model=self.document.state.draft.models[model].name, layer=to, head=0)

    def branch(self, index: int, change: Change) -> None:
        """Add a copy of a model with a change, and watch it form from the step on show."""
        self.edit(partial(edits.branch, index=index, changes=[change]), ("models",))
        if not self.document.refusal:
            self.playback.forget_future()
            if self.playback.position < self.playback.total:
                self.play()

    @command
    def undo(self) -> None:
        self.document.undo()

    @command
    def redo(self) -> None:
        self.document.redo()

    # The selection

    @command
    def select(self, /, **changes: Any) -> None:
        """Change fields of the `Selection`. Another model starts without heads or interventions."""
        if changes.get("model", self.selection.model) != self.selection.model:
            shown = self.frame.selected if self.frame else None
            if not shown or shown.model.name != changes["model"]:
                changes = {"intervention": Intervention(), "layer": "", "head": 0} | changes
        self.selection = replace(self.selection, **changes)

    def follow_study(self) -> None:
        """Every command does."""
        self.runs.follow(self.experiment)
        self.selection = self.study.follow(self.selection)
        self.playback.seed = self.selection.seed

    @command
    def leave_lesson(self) -> None:
        self.playback.run_to(None)
        self.selection = self.study.leave_lesson(self.selection)

    def show_example(self, example: Example) -> None:
        self.select(**typed_example(self.task, example))

    def type_example(self, text: str) -> None:
        """Raises `BadInputError`, and keeps the example, if the text cannot be read."""
        self.show_example(example_of(self.task.parse(text)))

    def write(self, writing: Writing) -> None:
        self.select(**written_text(self.task, writing))

    def other_samples(self) -> None:
        self.write(replace(self.writing, seed=self.writing.seed + 1))

    def another_example(self) -> None:
        """And other samples of writing."""
        writing = replace(self.selection.writing, seed=self.selection.writing.seed + 1)
        self.select(typed=None, row=self.selection.row + 1, writing=writing)

    def type_second_example(self, text: str) -> None:
        """The one that patching compares with. Raises `BadInputError` if it cannot serve."""
        second, length = example_of(self.task.parse(text)), len(self.example)
        if len(second) != length:
            raise BadInputError(
                f"Patching needs as many tokens as in the first: {length}, not {len(second)}."
            )
        self.select(second=(self.task.spec, second))

    def another_second_example(self) -> None:
        self.select(second=None, contrast=self.selection.contrast + 1)

    # Playback

    @command
    def play(self) -> None:
        self.playback.play()

    @command
    def pause(self) -> None:
        self.playback.pause()

    def toggle_play(self) -> None:
        (self.pause if self.playback.playing else self.play)()

    @command
    def set_pace(self, pace: Pace) -> None:
        self.playback.pace = pace

    @command
    def run_to(self, step: int | None) -> None:
        """Train or rewind to a step, and stop there. None only lifts such a stop."""
        self.playback.run_to(step)

    @command
    def show_as_it_was(self, step: int) -> None:
        """Stand at a step, with nothing later drawn, even faintly."""
        self.playback.go_to(step)
        self.playback.forget_future()

    @command
    def single_step(self) -> None:
        self.playback.step_once()

    def rewind(self, step: int) -> None:
        """Show the stored step that lies nearest."""
        self.playback.go_to(self.playback.snap(step))
        self.frames.replace_next()
        self._on_action()

    def move_along(self, by: int) -> None:
        """Show the stored step before (-1) or after (1) the present one."""
        position = self.playback.position
        if stops := [stop for stop in self.playback.stops() if (stop - position) * by > 0]:
            self.rewind(stops[0 if by > 0 else -1])

    # The runs

    @command
    def restart(self) -> None:
        """Stand at step 0, and keep what has been trained."""
        self.runs.restart()

    @command
    def reset(self) -> None:
        """Stand at step 0, and forget what has been trained."""
        self.runs.forget()

    def retry(self) -> None:
        """Give each run that has failed another try."""
        self.runs.retry()
        self.play()

    def pin_steps(self, last: int, most: int) -> list[int]:
        return self.runs.pin_steps(last, most)

    def start_job(self, job: Job) -> None:
        """The race pauses, to leave it the workers."""
        self.runs.jobs.append(job)
        self.pause()

    @command
    def stop_job(self, job: Job | None) -> None:
        self.runs.jobs = [each for each in self.runs.jobs if each is not job]

    @command
    def keep_asking(self, probe: Probe, wanted: bool) -> None:
        """Have a probe answered whatever view is on show, until it is no longer wanted."""
        others = [each for each in self.frames.standing if each != probe]
        self.frames.standing = [*others, probe] if wanted else others
