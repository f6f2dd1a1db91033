"""Playing a lesson slide by slide: its scenes, the prediction among them, and what was found."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from explorer.lessons.claims import Findings, assess_lesson, setup_changed
from explorer.lessons.glossary import without_stars
from explorer.session.ballot_player import BallotPlayer
from explorer.session.bookmark import Bookmark, Cover
from explorer.session.poll import Poll
from explorer.session.question_player import QuestionPlayer
from explorer.session.scene_order import place_after_edit
from explorer.session.scene_setter import SceneSetter
from explorer.session.session import Session
from explorer.session.written_for import WrittenFor, restored
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson, LessonQuestion, Slide, Try, slide_title
from explorer.spec.scene import Scene
from explorer.spec.training import Intervention
from explorer.spec.vote_edits import with_ballots_of

Aside = Literal["", "view", "evidence"]


class LessonPlayer:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.index: int | None = None  # None while the race runs freely
        self.entries = 0  # how often a slide has been entered, so that views can tell a new one
        self.cover: Cover | None = None  # a class's own slide, which hides the lesson
        self.poll = Poll()
        self._ballot = BallotPlayer(session, "")
        self.aside: Aside = ""  # what is shown in place of the slide, for a question
        self._detour_from: Bookmark | None = None  # the slide that was left for the full view
        self._count = ""  # of the slide in a class
        self._screens_before: list[int] | None = None  # those that a class has shown
        self.setter = SceneSetter(session)
        self.questions = QuestionPlayer(session, self.setter)
        self.question_left: int | None = None  # its index, while a screen settles it
        self._lacks_model = False
        self._followed: tuple[object, list[Slide]] = None, []  # a visit to a slide, and all slides
        self._written_for = WrittenFor(session.document.state)
        self.presented: Experiment | None = None  # in Present: as the class first saw it

    @property
    def lesson(self) -> Lesson:
        return self.session.experiment.lesson or Lesson()

    @property
    def slides(self) -> list[Slide]:
        return self.lesson.slides

    @property
    def slide(self) -> Slide | None:
        slides = self.lesson.screens
        return slides[self.index] if self.index is not None and self.index < len(slides) else None

    @property
    def question(self) -> LessonQuestion | None:
        return self.slide if isinstance(self.slide, LessonQuestion) else None

    @property
    def scene(self) -> Scene | None:
        return self.slide if isinstance(self.slide, Scene) else None

    @property
    def ballot(self) -> BallotPlayer | None:
        """That of the scene on show, if the audience can vote on it."""
        name = self.scene.ballot_model if self.scene and self.on_screen else ""
        if name and name != self._ballot.voting.name:
            self._ballot = BallotPlayer(self.session, name)
        return self._ballot if name and self._ballot.voting.takes_votes else None

    @property
    def has_screen(self) -> bool:
        """A scene without panes is its words above the full view."""
        return bool(self.cover or (self.scene.has_screen if self.scene else self.slide))

    @property
    def count(self) -> str:
        """The slide's number: in its class, or else in its lesson."""
        if self._count or self.index is None:
            return self._count
        if self.question:
            return f"Q {self.index - len(self.slides) + 1} / {len(self.lesson.questions)}"
        return f"{self.index + 1} / {len(self.slides)}"

    @property
    def is_in_class(self) -> bool:
        return bool(self._count)

    @property
    def screens_before(self) -> Sequence[int]:
        """The indices of the lesson's slides that lead up to this one. A class may skip some."""
        return range(self.index or 0) if self._screens_before is None else self._screens_before

    @property
    def is_presenting(self) -> bool:
        return self.presented is not None

    @property
    def is_on_detour(self) -> bool:
        return self._detour_from is not None

    @property
    def is_watched(self) -> bool:
        """Whether this scene is the first to go to its step, so that the class sees it train."""
        earlier = [each for each in self.slides[: self.index or 0] if isinstance(each, Scene)]
        return bool(self.scene and (not earlier or earlier[-1].step != self.scene.step))

    @property
    def on_screen(self) -> bool:
        return self.has_screen and self.aside != "view"

    @property
    def is_asking(self) -> bool:
        return self.slide == "prediction" and self.on_screen

    @property
    def before_prediction(self) -> bool:
        slides = self.slides
        return self.index is not None and "prediction" in slides[self.index :]

    @property
    def changed(self) -> bool:
        """Whether the runs are no longer those that the lesson was written about."""
        written_for = self._written_for.of(self.session.document.state)
        return not self.lesson.challenge and setup_changed(written_for, self.session.experiment)

    @property
    def restoring_would_fit(self) -> bool:
        """Not in Present, if the set-up was changed before the class began."""
        written_for = self._written_for.of(self.session.document.state)
        presented = with_ballots_of(written_for, self.presented or written_for)
        return not setup_changed(written_for, presented)

    @property
    def would_give_prediction_away(self) -> bool:
        """Whether a pending claim would give the prediction away. Homework never hides its goal."""
        return self.lesson.prediction is not None and not self.lesson.challenge

    def findings(self) -> Findings:
        if self.question:
            return self.questions.findings()
        session = self.session
        engine = session.engine
        return assess_lesson(
            session.experiment, engine.history, engine.answer, session.playback.front
        )

    def present(self, on: bool) -> None:
        """Say whether a class is watching from here on."""
        was_on, self.presented = (
            self.is_presenting,
            self.session.document.state.draft if on else None,
        )
        if on != was_on:  # what a class has answered is not the student's, nor the reverse
            self.questions.forget_attempts()
            if self.question:
                self.enter_again()

    def restore(self) -> bool:
        """Take back the changes to the set-up, and none to the words. True if there were any.

        In Present, only what was changed in front of the class is taken back.
        """
        document = self.session.document
        before = document.state.draft
        self.end_detour(with_set_up=False)
        target = self.presented or restored(before, self._written_for.of(document.state))
        target = with_ballots_of(before, target)
        self.session.edit(lambda _: target)
        self.enter_again()
        return target != before

    # Moving

    def begin(self) -> None:
        """Go to the start. An experiment without slides, or saved with a study, simply trains."""
        self.rewind_lesson()
        if self.slides and not self.session.experiment.study:
            self.go_to(0)
        else:
            self.leave()
            self.session.race.play()

    def rewind_lesson(self) -> None:
        """Forget the guess, and stand before the first step."""
        self.poll, self.setter.example, self._detour_from = Poll(), None, None
        self.questions.close()
        self.questions.forget_attempts()
        self.session.race.restart()

    def take_up_lesson(self, poll: Poll, presented: Experiment | None) -> None:
        """For a lesson that a class has opened, perhaps not for the first time."""
        self.poll = poll
        if self.is_presenting:
            self.presented = presented or self.session.document.state.draft

    def place_in_class(self, count: str, screens_before: list[int] | None) -> None:
        self._count, self._screens_before = count, screens_before

    def leave(self) -> None:
        self._arrive(None, None)
        self.setter.awaited = self.setter.example = None
        self.session.leave_lesson()

    def show_cover(self, cover: Cover) -> None:
        self._arrive(None, cover)
        self.setter.awaited = None
        self.session.race.pause()

    def _arrive(self, index: int | None, cover: Cover | None) -> None:
        self.index, self.cover, self.aside, self._detour_from = index, cover, "", None
        self.poll, self.question_left = self.poll.counting_at(None, 0), None
        self._ballot = BallotPlayer(self.session, "")
        self.questions.close()
        self.entries += 1

    def enter_again(self) -> None:
        """Enter the present slide again, with its own example in place of any shown since."""
        self.setter.example = None
        if self.slide is not None and self.index is not None:
            left = self.question_left
            self.go_to(self.index)
            self.question_left = left

    def follow_edits(self) -> None:
        """Stay on the same slide when scenes are moved, added or removed, by Undo too."""
        (visit, before), slides = self._followed, self.lesson.screens
        self._followed = (self.session.document.state.identity, self.entries), slides
        if self.index is not None and visit == self._followed[0] and before != slides:
            self.index = place_after_edit(before, slides, self.index)
            self.question_left = None
            self.session.request_frame()
        if self.question and not self.questions.is_asking(self.question, self._as_written):
            self.enter_again()
        elif self.questions.question and not self.question:  # it has been removed
            self.leave()

    def follow_models(self) -> None:
        """A scene's own example can be read only once its pretrained model is there."""
        lacked, self._lacks_model = (
            self._lacks_model,
            bool(self.session.why_published_models_cannot_run),
        )
        if lacked and not self._lacks_model:
            self.enter_again()

    def go_to_scene(self, number: int) -> None:
        """Go to a scene by its number, unless only a draft that cannot run has it."""
        scenes = [index for index, slide in enumerate(self.slides) if isinstance(slide, Scene)]
        if number < len(scenes):
            self.go_to(scenes[number])

    def go_to(self, index: int) -> None:
        self._arrive(index, None)
        session, slide = self.session, self.slide
        earlier = [each for each in self.slides[:index] if isinstance(each, Scene)]
        if isinstance(slide, Scene):
            self.setter.select(slide, earlier)
            session.select(view=slide.with_view().view)
            # Its words are about its step. Only the scene that first goes there takes its time.
            step = session.playback.total if slide.step is None else slide.step
            catches_up = not self.is_watched and session.playback.position < step
            session.race.set_pace("full" if catches_up else slide.pace)
            session.race.run_to(step)
        elif isinstance(slide, LessonQuestion):
            self.questions.ask(slide, self._as_written)
        elif slide == "findings":
            session.race.set_pace("full")
            session.race.run_to(session.playback.total)
        else:  # the prediction is about the race that has been set out, or else comes next
            for scene in earlier[-1:] or self.lesson.scenes[:1]:
                self.setter.select(scene, earlier)
            session.race.pause()
            session.race.restart()

    # Questions

    @property
    def _as_written(self) -> Experiment:
        return self._written_for.of(self.session.document.state)

    @property
    def settling_title(self) -> str:
        """That of the screen which settles the question on show, once the student has had a go."""
        question, attempt = self.question, self.questions.attempt
        if not question or not (attempt.outcome or attempt.chosen):
            return ""
        own = question.options[attempt.picked[-1]].see if attempt.picked else ""
        return own or question.see

    def show_settling_screen(self) -> None:
        titles = [without_stars(slide_title(slide)) for slide in self.slides]
        if (title := without_stars(self.settling_title)) and title in titles:
            left = self.index
            self.go_to(titles.index(title))
            self.question_left = left

    # Detours

    def bookmark(self) -> Bookmark:
        """The slide as it stands; during a detour, as it stood."""
        session = self.session
        return self._detour_from or Bookmark(
            state=session.document.state,
            index=self.index,
            cover=self.cover,
            selection=session.selection,
            stand=session.playback.stand,
            shows_evidence=self.aside == "evidence",
            awaited=self.setter.awaited,
            example=self.setter.example,
        )

    def return_to(self, left: Bookmark, *, with_set_up: bool) -> None:
        """To a bookmark that `fits`. `with_set_up` takes back the edits since."""
        session, question_left = self.session, self.question_left
        if with_set_up:
            session.edit(partial(restored, earlier=left.state.draft))
        is_same = left.index == self.index
        self._arrive(left.index, left.cover)
        if self.question:
            self.enter_again()
            return
        self.question_left = question_left if is_same else None
        self.aside = "evidence" if left.shows_evidence else ""
        self.setter.awaited, self.setter.example = left.awaited, left.example
        with session.study.entering_scene():
            session.select(**vars(left.selection))
        session.race.return_to(left.stand)

    def end_detour(self, *, with_set_up: bool) -> None:
        """Come back from the full view. What was chosen there goes with it."""
        if not (left := self._detour_from):
            return
        if left.fits(self.session.document.state, with_set_up=with_set_up):
            self.return_to(left, with_set_up=with_set_up)
        elif self.cover:
            self.show_cover(self.cover)
        else:  # the heads and steps of before may mean nothing in the edited experiment
            self.aside, self._detour_from = "", None
            self.enter_again()

    def show_aside(self, aside: Aside) -> None:
        """Show the full view or the evidence, or go back from it to the slide."""
        if aside == "evidence" and self.slide == "findings":
            shows_it = self.aside == aside
            self.end_detour(with_set_up=self.is_presenting)
            self.aside = "" if shows_it else aside
        elif aside == "view" and self.is_on_detour:
            self.end_detour(with_set_up=self.is_presenting)
        elif aside == "view" and self.has_screen and not self.question:
            self._begin_detour()
        self.session.request_frame()

    def show_view(self, name: str) -> None:
        """A question has no full view, where more than its knobs could be changed."""
        if not self.question:
            self._begin_detour()
            self.session.select(view=name)

    def _begin_detour(self) -> None:
        if self.has_screen or (self.slide is not None and self.is_presenting):
            self.poll = self.poll.counting_at(None, 0)
            self._detour_from, self.aside = self.bookmark(), "view"

    # The audience

    @property
    def option_count(self) -> int:
        return len(self.lesson.prediction.options) if self.lesson.prediction else 0

    def make_guess(self, option: int) -> None:
        """Choose an option of the prediction. Choosing it again takes the guess back."""
        if option < self.option_count:
            self.set_poll(replace(self.poll, guess=None if option == self.poll.guess else option))

    def count_hands(self, option: int | None) -> None:
        """Digits are then the number of hands for this option. None ends the count."""
        if self.is_asking:
            self.set_poll(self.poll.counting_at(option, self.option_count))

    def set_poll(self, poll: Poll) -> None:
        self.poll = poll
        self.session.request_frame()

    def apply(self, chosen: Try) -> None:
        self.leave()
        self.session.select(view="race", intervention=Intervention())
        self.session.edit_and_train(partial(edits.apply, values=chosen.set))
