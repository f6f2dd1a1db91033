"""The import sheet's question, with a card for each answer."""

from collections.abc import Callable
from functools import partial

from explorer.files.questions import MAX_ANSWERS, Answer, Question
from explorer.spec.shortening import shortened
from widgets.charts.drawn import Drawn
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label
from widgets.kit.layouts import STRETCH, Box, clear_layout, column, row
from widgets.kit.plain_text import set_tooltip
from widgets.shell.import_pictures import draw_samples

_OTHERWISE = "The menus above offer the other readings."
_ANYWAY = "To read it as tokens anyway, choose an input and a target above."


class QuestionCards(Box):
    def __init__(self, answered: Callable[[Answer], None]) -> None:
        self._answered = answered
        self.text, self._cards = Label("", "large", wrap=True), row(spacing=8)
        self._hint = Label("", "small")
        super().__init__(column(self.text, self._cards, self._hint, spacing=8))

    def ask(self, question: Question) -> None:
        self.text.show_text(question.text)
        self._hint.show_text(_OTHERWISE if question.answers else _ANYWAY)
        clear_layout(self._cards)
        for answer in question.answers[:MAX_ANSWERS]:
            self._cards.addWidget(card := self._card(answer), 1)
            card.show()  # at once, so that the sheet makes room for it
        self.updateGeometry()

    def _card(self, answer: Answer) -> Box:
        title = Label(shortened(answer.title, 90), "strong", wrap=True)
        samples = column(spacing=6)
        for given, target in answer.samples:
            lines = (
                [ElidedLabel(given), ElidedLabel(f"→ {target}", "muted")]
                if target
                else [ElidedLabel(given)]
            )
            set_tooltip(lines[0], given)
            samples.addLayout(column(*lines, spacing=0))
        if answer.pictures:
            samples.addWidget(pictures := Drawn("Some of its pictures, with their labels"))
            pictures.setFixedHeight(theme.px(170))
            pictures.show_drawing(partial(draw_samples, answer.pictures))
        button = Button("Read it like this", partial(self._answered, answer))
        button.setAccessibleName(answer.title)
        return Box(column(title, samples, STRETCH, button, spacing=8, margin=10), "inset")
