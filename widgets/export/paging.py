"""The pages that slides and handouts are made of: each slide of a class, trained and composed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize

from explorer.analysis.plan import with_models_at_hand
from explorer.analysis.task_report import flaws, has_recorded_flaw
from explorer.commands.terminal import progress_bar
from explorer.engine.engine import Engine
from explorer.lessons.class_slides import ClassSlide, LessonScreen
from explorer.lessons.classes import OpenClass
from explorer.lessons.library import LibraryEntry
from explorer.screens.class_screens import screen_of
from explorer.screens.composing import compose
from explorer.screens.question_screens import ChoiceScreen
from explorer.screens.screen import Screen
from explorer.session.prepared import prepared_histories
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Scene
from widgets.export.full_view import VIEW, illustrate_view
from widgets.export.offscreen import OffscreenArea
from widgets.export.page import Moment, Page, Staging, result_of

_LEFT_OUT = "This screen of the lesson could not be made."
_IN_THE_APP = "This is something to do in the app, Attention Explorer."


class PageMaker:
    """One lesson after another, so that each trains once, wherever its screens stand."""

    def __init__(self, engine: Engine, moments: int, *, strict: bool, questions: bool) -> None:
        """A scene is kept at up to so many `moments`. If `strict`, a lesson's fault is raised.

        With `questions`, a lesson's last screen is followed by those that a reader can answer.
        """
        self._with_questions = questions
        self._engine, self._moments, self._strict = engine, moments, strict
        self.problems: list[str] = []  # of the lessons that were left out
        self.experiments: list[Experiment] = []  # of the others
        self.endings: list[str] = []  # of their runs that stopped early

    def pages_of(
        self, shown: OpenClass, stage: Callable[[LibraryEntry], Staging]
    ) -> Iterator[Page]:
        """The lessons are trained now. Pictures are large, so each is read when its turn comes."""
        made: dict[Path, Iterator[Page]] = {}
        screens = [slide for slide in shown.slides if isinstance(slide, LessonScreen)]
        for number, entry in enumerate(shown.lessons):
            indices = [slide.index for slide in screens if slide.entry.path == entry.path]
            try:
                own = self._lesson(stage(entry), indices)
            except BadInputError as error:
                if self._strict:
                    raise
                self.problems.append(f"The screens of {entry.name} are blank: {error}")
                own = [Page([Moment(0, Screen(title=entry.title, text=_LEFT_OUT))])] * len(indices)
            made[entry.path] = iter([replace(page, lesson=number) for page in own])

        def page(slide: ClassSlide) -> Page:
            if isinstance(slide, LessonScreen):
                return next(made[slide.entry.path])
            return Page([Moment(0, replace(screen_of(slide), on_paper=True))])

        total = len(shown.slides)
        pages = (
            page(slide).numbered(number, total) for number, slide in enumerate(shown.slides, 1)
        )
        return (each for own in pages for each in own.with_its_questions())

    def _lesson(self, staging: Staging, indices: list[int | None]) -> list[Page]:
        experiment = with_models_at_hand(staging.experiment)
        recorded = staging.recorded or prepared_histories(experiment)
        with progress_bar(experiment.title) as progress:
            offscreen = OffscreenArea(self._engine, experiment, recorded, progress, QSize(*VIEW))
            try:
                offscreen.session.select(seed=staging.seed_index)
                lesson = _LessonPages(offscreen, staging.last, self._moments)
                pages = [lesson.page(index, indices[:place]) for place, index in enumerate(indices)]
                if self._with_questions:
                    pages = lesson.with_questions(pages, indices)
                self.experiments.append(experiment)
                self.endings += offscreen.endings
                progress(1, 1)  # the last screen may have gone back to an early step
            finally:
                offscreen.close()
        return pages


def _warning_for_a_reader(experiment: Experiment) -> str:
    """The window's own warnings say what to press or to retrain, which a reader cannot."""
    if has_recorded_flaw(experiment):
        return " ".join(["These scores may mislead.", *flaws(experiment)])
    is_challenge = experiment.lesson and experiment.lesson.challenge
    return "This is a challenge for the app, Attention Explorer." if is_challenge else ""


class _LessonPages:
    def __init__(self, offscreen: OffscreenArea, last: int | None, moments: int) -> None:
        self._offscreen, self._last = offscreen, last
        self._session, self._player = offscreen.session, offscreen.main_area.player
        self._end = self._session.playback.total if last is None else last
        self._steps = self._session.runs.pin_steps(self._end, moments) if moments > 1 else []
        self._warning = _warning_for_a_reader(self._session.experiment)

    def page(self, index: int | None, before: Sequence[int | None]) -> Page:
        """`before` has the indices of the lesson's screens that the class has shown."""
        if index is None:
            return self._race()
        slides = self._player.slides
        self._player.place_in_class("", [each for each in before if each is not None])
        step = self._offscreen.show_slide(index, self._last)
        moments = [self._moment(step)]
        if question := self._player.question:
            return Page(moments) if question.is_activity else self._with_answer(moments[0])
        for earlier in self._steps if self._has_slider() else ():
            if earlier < step:
                self._offscreen.go_to(earlier)
                moments.insert(-1, self._moment(earlier))
        page = Page(moments, follows_prediction="prediction" in slides[:index])
        return self._with_results(page) if index == len(slides) - 1 else page

    def with_questions(self, pages: list[Page], indices: Sequence[int | None]) -> list[Page]:
        """Add the choices that this run marks, unless the class has picked questions itself."""
        lesson, first = self._player.lesson, len(self._player.slides)
        if first - 1 not in indices or any((index or 0) >= first for index in indices):
            return pages
        choices = [first + i for i, each in enumerate(lesson.questions) if not each.is_activity]
        marked = [page for page in (self.page(index, ()) for index in choices) if page.answer]
        questions = [page.as_question(i, len(marked)) for i, page in enumerate(marked, 1)]
        self._offscreen.show_slide(first - 1, self._last)  # whose runs are those to report on
        return [
            replace(page, questions=questions) if index == first - 1 else page
            for page, index in zip(pages, indices, strict=True)
        ]

    def _with_answer(self, asked: Moment) -> Page:
        screen = asked.screen
        if not (isinstance(screen, ChoiceScreen) and any(x.is_right for x in screen.options)):
            return Page([asked])
        return Page([asked], answer=screen.revealed())

    def _race(self) -> Page:
        """Of an experiment that has no slides."""
        self._offscreen.show_scene(Scene(title=""), self._end)
        experiment, view = self._session.experiment, illustrate_view(self._offscreen.main_area)
        screen = Screen(title=experiment.title, text=experiment.description, illustrations=[view])
        return self._with_results(Page([Moment(self._end, self._on_paper(screen))]))

    def _has_slider(self) -> bool:
        scene, frame = self._player.scene, self._session.frame
        if not (scene and frame and scene.shows_training):
            return False
        trains = any(runs.entrant.steps for runs in frame.models)
        return trains and not all(pane.figures for pane in scene.show)

    def _moment(self, step: int) -> Moment:
        main_area, frame = self._offscreen.main_area, self._session.frame
        assert frame is not None
        screen = compose(self._player, frame, main_area.findings)[0]
        if not self._player.has_screen:
            screen = replace(screen, illustrations=[illustrate_view(main_area)])
        return Moment(step, self._on_paper(screen))

    def _on_paper(self, screen: Screen) -> Screen:
        question, ballot = self._player.question, self._player.ballot
        needs_app = (question and question.is_activity) or (ballot and not ballot.is_complete)
        warning = _IN_THE_APP if needs_app else self._warning
        return replace(screen, on_paper=True, warning=warning)

    def _with_results(self, page: Page) -> Page:
        self._offscreen.go_to(self._end)
        assert self._session.frame is not None
        experiment, models = self._session.experiment, self._session.frame.all_models
        scored = (runs for runs in models if not runs.entrant.task.own_model)
        hints = [self._offscreen.main_area.findings.fill(x) for x in self._player.lesson.hints]
        return replace(page, results=[result_of(runs, experiment) for runs in scored], hints=hints)
