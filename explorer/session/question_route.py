"""The way into a lesson's questions, through them and out again.

Unless a class names them, they are a side trip, during which the class keeps its place.
"""

from collections.abc import Callable

from explorer.lessons.class_slides import LessonScreen, is_of, is_question
from explorer.session.lesson_player import LessonPlayer
from explorer.session.walk import Walk, path_of


class QuestionRoute:
    def __init__(
        self, player: LessonPlayer, walk: Callable[[], Walk], back_to_slide: Callable[[], object]
    ) -> None:
        """`walk` gives the class under way, and `back_to_slide` shows the slide that it is at."""
        self._player, self._walk, self._back_to_slide = player, walk, back_to_slide
        self.after_review: Callable[[], object] | None = None  # while a missed one is asked again

    @property
    def is_on_side_trip(self) -> bool:
        player, path = self._player, path_of(self._player.session.document.state)
        is_unlisted = player.question and self._walk().find_screen(path, player.index) is None
        return bool(is_unlisted) or player.question_left is not None

    def toggle(self) -> bool:
        """To the questions from any screen of their lesson, and back. False if there are none."""
        player = self._player
        if player.question_left is not None:
            self.go_to(player.question_left)
        elif self.is_on_side_trip:
            self._back_to_slide()
        elif not player.lesson.questions or player.cover:
            return False
        elif not player.question:
            self.go_to(len(player.slides))
        return True

    def go_to(self, index: int) -> None:
        self._player.end_detour(with_set_up=self._player.is_presenting)
        self._player.go_to(index)

    def move(self, by: int) -> bool:
        """False if the move is the class's. A student comes to the questions; a lecturer asks."""
        player, first = self._player, len(self._player.slides)
        if player.question_left is not None:
            self.go_to(player.question_left)
        elif by > 0 and player.is_presenting and player.questions.has_something_to_reveal:
            player.questions.reveal()
        elif player.question and (afterwards := self.after_review):
            self._back_to_slide()
            afterwards()
        elif self.is_on_side_trip:
            return self._move_among_them(by)
        elif by > 0 and player.index == first - 1 and self._has_questions_to_come():
            self.go_to(first)
        else:
            return False
        return True

    def _move_among_them(self, by: int) -> bool:
        player, slide = self._player, self._walk().slide
        first, index = len(player.slides), (player.index or 0) + by
        if first <= index < len(player.lesson.screens):
            self.go_to(index)
        elif by > 0 and isinstance(slide, LessonScreen) and slide.index == first - 1:
            return False
        else:
            self._back_to_slide()
        return True

    def _has_questions_to_come(self) -> bool:
        """Whether the lesson's last screen leads to questions that the class does not have."""
        player, path = self._player, path_of(self._player.session.document.state)
        is_listed = any(is_question(slide) for slide in self._walk().slides if is_of(slide, path))
        return bool(player.lesson.questions) and not (is_listed or player.is_presenting)
