"""The import sheet's question, with a card for each answer."""

from collections.abc import Callable
from functools import partial

from explorer.files.questions import MOST_SHOWN, Answer, Question
from widgets.kit.controls import STRETCH, Box, Button, Elided, Label, clear, column, explain, row


class QuestionCards(Box):
    def __init__(self, answered: Callable[[Answer], None]) -> None:
        self._answered = answered
        self.text, self._cards = Label("", "large", wrap=True), row(spacing=8)
        super().__init__(column(self.text, self._cards, spacing=8))

    def ask(self, question: Question) -> None:
        more = " The menu has them all." if question.answers[MOST_SHOWN:] else ""
        self.text.say(question.text + more)
        clear(self._cards)
        for answer in question.answers[:MOST_SHOWN]:
            self._cards.addWidget(card := self._card(answer), 1)
            card.show()  # at once, so that the sheet makes room for it

    def _card(self, answer: Answer) -> Box:
        title = Elided(answer.title, "strong")
        explain(title, answer.title)
        samples = column(spacing=6)
        for given, target in answer.samples:
            lines = [Elided(given), Elided(f"→ {target}", "muted")] if target else [Elided(given)]
            explain(lines[0], given)
            samples.addLayout(column(*lines, spacing=0))
        button = Button("Read it like this", partial(self._answered, answer))
        button.setAccessibleName(answer.title)
        return Box(column(title, samples, STRETCH, button, spacing=8, margin=10), "inset")
