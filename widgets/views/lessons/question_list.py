"""The lesson editor's list of questions. They are written in the lesson's file."""

from functools import partial

from explorer.lessons import glossary
from explorer.session.lesson_player import LessonPlayer
from explorer.spec import edits
from explorer.spec.lesson import LessonQuestion
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import Box, clear_layout, column, row
from widgets.views.panel.form import ProblemLabel

_HOW = "Write questions in the lesson's file, as [[lesson.questions]]. They appear as you save it."


class QuestionList(Box):
    def __init__(self, player: LessonPlayer) -> None:
        super().__init__()
        self._player, self._lines = player, column()
        self._shown: tuple[LessonQuestion, ...] = ()
        self.setLayout(column(self._lines, Label(_HOW, "small", wrap=True)))

    def show_questions(self, questions: tuple[LessonQuestion, ...]) -> None:
        if questions == self._shown:
            return
        self._shown = questions
        clear_layout(self._lines)
        for number, question in enumerate(questions):
            where = ("lesson", "questions", number)
            remove = partial(self._player.session.edit, partial(edits.remove, where=where), where)
            line = row(
                (Label(glossary.plain(question.title), wrap=True), 1),
                Button("", partial(self._ask, number), icon="play", tip="Go to this question"),
                Button("", remove, icon="close", tip="Remove this question"),
                spacing=0,
            )
            self._lines.addWidget(Box(column(line, ProblemLabel(where), margin=5), "inset"))

    def _ask(self, number: int) -> None:
        """Unless only a draft that cannot run has it."""
        if number < len(self._player.lesson.questions):
            self._player.go_to(len(self._player.slides) + number)
