"""Noting a student's progress as it is made. Nothing that happens in Present counts."""

from collections.abc import Callable
from contextlib import suppress

from explorer.files.presets import presets
from explorer.home import home
from explorer.lessons.answering import meets_goals
from explorer.lessons.claims import Findings, assess_lesson
from explorer.lessons.homework import experiment_to_grade
from explorer.lessons.library import LibraryEntry, shipped_entry
from explorer.session import progress
from explorer.session.lesson_player import LessonPlayer
from explorer.session.walk import entry_of
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants


class ProgressKeeper:
    """Call `follow` with the findings of each frame."""

    def __init__(self, player: LessonPlayer, tell: Callable[[str], object]) -> None:
        self._player, self._session, self._tell = player, player.session, tell
        self._dealt_with: object = None  # the challenge's set-up, or the visit to a last slide
        self._has_warned = False

    def follow(self, findings: Findings) -> None:
        player, state = self._player, self._session.document.state
        news = player.questions.take_news()
        here: object = state.identity, player.entries
        if player.lesson.challenge:
            here = state.experiment.model_copy(update={"study": None})
        if player.is_presenting or not state.path:
            self._dealt_with = here
            return
        entry, stored = entry_of(state), []
        for title, outcome in news:
            if outcome == "done":
                stored.append(progress.note_done(entry, title))
            else:
                stored.append(progress.note_first_try(entry, title, outcome))
        if self._has_come_to_the_end(findings) and here != self._dealt_with:
            self._dealt_with = here
            is_new = not progress.Progress().is_finished(entry)
            if is_new and (not entry.lesson.challenge or self._is_solved_by_the_rules(entry)):
                stored.append(progress.note_finished(entry))
        if not all(stored) and not self._has_warned:
            self._has_warned = True
            self._tell(f"Your progress cannot be kept, since {home()} cannot be written to.")

    def _has_come_to_the_end(self, findings: Findings) -> bool:
        """A lesson that has questions is finished by answering them."""
        player, lesson = self._player, self._player.lesson
        if lesson.challenge:
            return not player.question and meets_goals(findings)
        return not lesson.questions and player.index == len(lesson.slides) - 1

    def _is_solved_by_the_rules(self, entry: LibraryEntry) -> bool:
        """As a hand-in would be: with the original's task and claims, on runs that are at hand."""
        name, engine = entry.lesson.challenge, self._session.engine
        namesake = shipped_entry(presets()[name]) if name in presets() else None
        shipped = namesake.experiment if namesake and namesake.lesson.challenge else None
        original = shipped or self._session.document.first_of_challenge
        with suppress(BadInputError):
            graded = experiment_to_grade(self._session.experiment, {name: original})
            # The window runs a puzzle's written weights once, since no seed changes them.
            graded = with_training(graded, seeds=min(len(x.runs) for x in entrants(original)))
            return meets_goals(assess_lesson(graded, engine.history, engine.answer))
        return False
