"""A card's first two lines: the model's name, its score, and a detail."""

import re
from collections.abc import Sequence

from explorer.drawing.marks import Drawing
from explorer.drawing.symbols import draw_marker
from explorer.drawing.text import width_of
from widgets.kit import theme
from widgets.kit.painting import Painted


def _in_thousands(words: str) -> str:
    """With "7k" for "7,347". A step's number stays exact, since it does not lead its words."""
    return re.sub(r"^\d+,\d{3}(?= )", lambda x: f"{int(x[0].replace(',', '')) / 1000:.0f}k", words)


class CardHeading(Painted):
    def __init__(self) -> None:
        super().__init__()
        # Its name, colour and score, how uncertain that is, the second line, and that in short.
        self.content: tuple[str, ...] = ("", "grey", "", "", "", "")
        self.widest_unsure = ""  # room is kept for it, so that the score holds still
        self.names: Sequence[str] = ()  # of all cards, so that their scores stand in one line
        self._drawn: object = None

    def show_content(self, *content: str) -> None:
        name, _, score, unsure, detail, _ = content
        self.setFixedHeight(theme.px(39))
        if (content, self.names) != self._drawn:
            self.content, self._drawn = content, (content, self.names)
            self.setAccessibleName(f"{name}: {score} {unsure}".strip() + f". {detail}")
            self.update()

    def draw(self, drawing: Drawing) -> None:
        name, colour, score, unsure, detail, brief = self.content
        px, left = theme.px, theme.px(17)
        heights, rights = [px(11.5), px(31)], [float(self.width())] * 2  # of its two lines

        def span(text: str, size: float, *, bold: bool = True) -> float:
            return width_of(text, px(size), bold=bold) + 4

        # A long name keeps its line to itself, and the score moves down.
        longest = max(span(each, 12) for each in (name, *self.names))
        room = span(max("99.9%", score, key=len), 18)
        if self.widest_unsure:
            room = max(room, span("100%", 18) + span(self.widest_unsure, 12, bold=False))
        elif unsure:
            room += span(unsure, 12, bold=False)
        line, size = (0, 18) if left + longest + room <= self.width() else (1, 16)
        if unsure:
            drawing.text((rights[line], heights[line] + px(1)), unsure, px(12), "muted", "right")
            rights[line] -= span(unsure, 12, bold=False)
        drawing.text((rights[line], heights[line]), score, px(size), "text", "right", bold=True)
        rights[line] -= span(score, size)
        draw_marker(drawing, (px(7), heights[0]), colour, px(5))
        most = rights[0] - left - 2
        drawing.text((left, heights[0]), name, px(15), bold=True, most=most, least=px(11))
        shortest = _in_thousands(brief)
        fitting = (x for x in (detail, brief) if span(x, 12, bold=False) <= rights[1])
        detail = next(fitting, shortest)
        if detail[:1].isdigit() and width_of(detail, px(10)) > rights[1]:
            return  # a count that is cut short says nothing, and the tooltip has it
        drawing.text((0, heights[1]), detail, px(12), "muted", most=rights[1], least=px(10))
