"""Walking through a lesson: the prediction, the scenes, and what was found."""

from contextlib import suppress
from typing import Literal

from explorer.lessons.claims import Findings, assess, setup_changed
from explorer.session.session import Session
from explorer.spec.lesson import Lesson, Scene
from explorer.spec.problems import BadInputError
from explorer.spec.training import Intervention

Stage = Scene | Literal["prediction", "findings"]


class Walk:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.index: int | None = None  # None while the race runs freely
        self.entries = 0  # how often a stage has been entered, so that views can tell a new one
        self.guess: str = ""  # the option that the audience chose

    @property
    def lesson(self) -> Lesson:
        return self.session.experiment.lesson or Lesson()

    @property
    def stages(self) -> list[Stage]:
        lesson = self.lesson
        stages: list[Stage] = ["prediction"] if lesson.prediction else []
        stages += lesson.scenes
        return [*stages, "findings"] if lesson.claims and not lesson.challenge else stages

    @property
    def stage(self) -> Stage | None:
        stages = self.stages
        return stages[self.index] if self.index is not None and self.index < len(stages) else None

    @property
    def scene(self) -> Scene | None:
        return self.stage if isinstance(self.stage, Scene) else None

    @property
    def changed(self) -> bool:
        """Whether the runs are no longer those that the lesson was written about."""
        state = self.session.document.state
        return not self.lesson.challenge and setup_changed(state.original, state.experiment)

    @property
    def has_secret(self) -> bool:
        """Whether a pending claim would give the prediction away. Homework never hides its goal."""
        return self.lesson.prediction is not None and not self.lesson.challenge

    def findings(self) -> Findings:
        session = self.session
        engine = session.engine
        return assess(session.experiment, engine.history, engine.answer, session.playback.front)

    def begin(self) -> None:
        """Go to the start. An experiment without stages simply trains."""
        self.guess = ""
        self.session.restart()
        if self.stages:
            self.go_to(0)
        else:
            self.leave()
            self.session.playback.play()

    def leave(self) -> None:
        self.index = self.session.playback.until = None
        self.session.touch()

    def move(self, by: int) -> bool:
        """False if there is no stage in that direction."""
        if self.index is None:
            if by > 0 and self.stages:
                self.begin()
            return self.index is not None
        if not 0 <= self.index + by < len(self.stages):
            return False
        self.go_to(self.index + by)
        return True

    def go_to(self, index: int) -> None:
        self.index, self.entries = index, self.entries + 1
        session, playback, stage = self.session, self.session.playback, self.stage
        if isinstance(stage, Scene):
            self.select(stage)
            playback.pace = stage.pace
            self._run_to(playback.total if stage.step is None else stage.step)
        elif stage == "findings":
            playback.pace = "full"
            self._run_to(playback.total)
        else:  # the prediction is about the race that comes next
            for scene in self.lesson.scenes[:1]:
                self.select(scene)
            playback.pause()
            session.restart()
        session.touch()

    def select(self, scene: Scene) -> None:
        """Choose the scene's race, model and example."""
        session = self.session
        variant = "" if scene.variant == session.experiment.race_name else scene.variant
        session.select(model=scene.model, variant=variant, intervention=Intervention())
        session.first_example()
        with suppress(BadInputError):  # after an edit, it may no longer fit the task
            session.type_example(scene.example)

    def _run_to(self, step: int) -> None:
        playback = self.session.playback
        playback.until = step
        if playback.limit > playback.position:
            playback.play()
        else:
            playback.go_to(step)
            playback.resting = True
