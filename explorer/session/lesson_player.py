"""Playing a lesson slide by slide: the prediction, the scenes, and what was found."""

from contextlib import suppress
from functools import partial
from typing import Literal

from explorer.lessons.claims import Findings, assess, setup_changed
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.lesson import Lesson, Scene, Try
from explorer.spec.problems import BadInputError
from explorer.spec.training import Intervention

Slide = Scene | Literal["prediction", "findings"]


def slide_title(slide: Slide) -> str:
    titles = {"prediction": "Predict", "findings": "What we found"}
    return titles[slide] if isinstance(slide, str) else slide.title


class LessonPlayer:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.index: int | None = None  # None while the race runs freely
        self.entries = 0  # how often a slide has been entered, so that views can tell a new one
        self.guess: int | None = None  # the option that the audience chose

    @property
    def lesson(self) -> Lesson:
        return self.session.experiment.lesson or Lesson()

    @property
    def slides(self) -> list[Slide]:
        lesson = self.lesson
        slides: list[Slide] = ["prediction"] if lesson.prediction else []
        slides += lesson.scenes
        return [*slides, "findings"] if lesson.claims and not lesson.challenge else slides

    @property
    def slide(self) -> Slide | None:
        slides = self.slides
        return slides[self.index] if self.index is not None and self.index < len(slides) else None

    @property
    def scene(self) -> Scene | None:
        return self.slide if isinstance(self.slide, Scene) else None

    @property
    def changed(self) -> bool:
        """Whether the runs are no longer those that the lesson was written about."""
        state = self.session.document.state
        return not self.lesson.challenge and setup_changed(state.original, state.experiment)

    @property
    def guessed(self) -> str:
        """The words of the option that the audience chose; empty if there is none."""
        options = self.lesson.prediction.options if self.lesson.prediction else ()
        return options[self.guess] if self.guess is not None and self.guess < len(options) else ""

    @property
    def has_secret(self) -> bool:
        """Whether a pending claim would give the prediction away. Homework never hides its goal."""
        return self.lesson.prediction is not None and not self.lesson.challenge

    def findings(self) -> Findings:
        session = self.session
        engine = session.engine
        return assess(session.experiment, engine.history, engine.answer, session.playback.front)

    def begin(self) -> None:
        """Go to the start. An experiment without slides simply trains."""
        self.guess = None
        self.session.restart()
        if self.slides:
            self.go_to(0)
        else:
            self.leave()
            self.session.play()

    def leave(self) -> None:
        self.index = None
        self.session.run_to(None)

    def move(self, by: int) -> bool:
        """False if there is no slide in that direction."""
        if self.index is None:
            if by > 0 and self.slides:
                self.begin()
            return self.index is not None
        if not 0 <= self.index + by < len(self.slides):
            return False
        self.go_to(self.index + by)
        return True

    def go_to(self, index: int) -> None:
        self.index, self.entries = index, self.entries + 1
        session, slide = self.session, self.slide
        if isinstance(slide, Scene):
            self.select(slide)
            session.select(view=slide.view)
            session.set_pace(slide.pace)
            session.run_to(session.playback.total if slide.step is None else slide.step)
        elif slide == "findings":
            session.set_pace("full")
            session.run_to(session.playback.total)
        else:  # the prediction is about the race that comes next
            for scene in self.lesson.scenes[:1]:
                self.select(scene)
            session.pause()
            session.restart()

    def show_view(self, name: str) -> None:
        """The prediction and the findings take the place of any view, so they are left."""
        if isinstance(self.slide, str):
            self.leave()
        self.session.select(view=name)

    def make_guess(self, option: int) -> None:
        self.guess = option
        self.session.request_frame()

    def apply(self, chosen: Try) -> None:
        self.leave()
        self.session.edit_and_train(partial(edits.apply, values=chosen.set))

    def select(self, scene: Scene) -> None:
        """Choose the scene's race, model and example."""
        session = self.session
        variant = "" if scene.variant == session.experiment.race_name else scene.variant
        session.select(
            model=scene.model, variant=variant, intervention=Intervention(), typed=None, row=0
        )
        with suppress(BadInputError):  # after an edit, it may no longer fit the task
            session.type_example(scene.example)
