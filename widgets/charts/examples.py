"""A task's examples, with each answer under the token where it is given."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QSize
from PySide6.QtGui import QPaintEvent

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.spec.shortening import shortened
from explorer.spec.task import TaskSpec
from explorer.tasks.task import Ints, Task
from widgets.kit.controls import Label
from widgets.kit.guard import guarded
from widgets.kit.painting import paint_widget

_MOST_TOKENS, _MOST_CHARACTERS = 36, 110
_Cell = tuple[Rect, str, bool]  # the last says whether it is an answer


def _solved(task: Task[TaskSpec], tokens: Ints) -> tuple[list[str], list[str]]:
    """The names of the tokens, and of the answers. One that is not scored is empty."""
    answers = task.right_answers(tokens)
    return task.names(tokens), [task.classes[t] if t >= 0 else "" for t in answers]


def example_text(task: Task[TaskSpec], tokens: Ints) -> str:
    """As "input → answers". A dot stands for an answer that is not scored."""
    lines = (" ".join(word or "·" for word in words) for words in _solved(task, tokens))
    return "\n→ ".join(shortened(line, _MOST_CHARACTERS) for line in lines)


def _columns(task: Task[TaskSpec], tokens: Ints) -> list[tuple[str, str]]:
    """Pairs of a token and its answer. Answers that belong to no token follow the tokens."""
    names, answers = _solved(task, tokens)
    follow = task.pooled or task.sequence
    below = [""] * len(names) if follow else [""] * (len(names) - len(answers)) + answers
    columns = list(zip(names, below, strict=True))
    if len(columns) > _MOST_TOKENS:
        columns[_MOST_TOKENS // 2 : -_MOST_TOKENS // 2] = [("…", "")]
    if len(answers) > _MOST_TOKENS // 2:
        answers[_MOST_TOKENS // 2 :] = ["…"]
    if follow:
        columns += [("→", ""), *(("", answer) for answer in answers)]
    return columns


class Examples(Label):
    """Its plain text is what a screen reader gets."""

    def __init__(self, role: str) -> None:
        super().__init__("", role, wrap=True)
        self._examples: list[list[tuple[str, str]]] = []
        self._heights: dict[tuple[int, str], int] = {}

    def show_examples(self, task: Task[TaskSpec], examples: Sequence[Ints]) -> None:
        self._examples, self._heights = [_columns(task, tokens) for tokens in examples], {}
        self.show_text("\n".join(example_text(task, tokens) for tokens in examples))
        self.updateGeometry()

    def _lines(self, width: int) -> Iterator[list[tuple[float, float, str, str]]]:
        """Each column's left edge and width. An empty line parts the examples."""
        advance, gap = self.fontMetrics().horizontalAdvance, self.fontMetrics().height() * 0.4
        for columns in self._examples:
            spans = [min(width, max(map(advance, column)) + gap) for column in columns]
            first = next((i for i, (token, answer) in enumerate(columns) if token and answer), 0)
            # If it must wrap, it does so where the questions begin.
            turn = first if sum(spans[first:]) + len(spans) < width < sum(spans) + len(spans) else 0
            x, line = 0.0, list[tuple[float, float, str, str]]()
            for index, ((token, answer), span) in enumerate(zip(columns, spans, strict=True)):
                if line and (x + span > width or index == turn):
                    yield line
                    x, line = 0.0, []
                line.append((x, span, token, answer))
                x += span + 1
            yield from (line, [])

    def _cells(self, width: int) -> Iterator[_Cell]:
        y, height = 0.0, self.fontMetrics().height() + 1
        for line in self._lines(width):
            for x, span, token, answer in line:
                if token:
                    yield Rect(x, y, span, height), token, False
                if answer:
                    yield Rect(x, y + height if token else y, span, height), answer, True
            if any(token and answer for *_, token, answer in line):
                y += 2 * height
            else:
                y += height if line else 0.3 * height

    def heightForWidth(self, width: int) -> int:
        if (key := (width, self.font().key())) not in self._heights:  # a layout asks many times
            bottoms = (box.bottom + 1 for box, _, _ in self._cells(width))
            self._heights[key] = round(max(bottoms, default=0))
        return self._heights[key]

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(max(200, self.width())))

    def draw(self, drawing: Drawing) -> None:
        size = self.font().pixelSize()
        for box, text, is_answer in self._cells(self.width()):
            if is_answer:
                drawing.rectangle(box, "good_fill", None, 3)
            ink = "good" if is_answer else "text"
            drawing.text(box.centre, text, size, ink, "centre", most=self.width(), shrink=False)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        paint_widget(self)
