"""The screens of a lesson's questions: a choice, and an activity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot, SpotAction
from explorer.drawing.text import width_of
from explorer.drawing.theme import answer_colours
from explorer.figures.paragraph import draw_words, set_words
from explorer.screens.bookends import draw_button, draw_kicker
from explorer.screens.illustration import draw_illustrations
from explorer.screens.page import LEAST, SMALL
from explorer.screens.screen import Screen
from explorer.session.dials import Dial

_BUTTON, _CHIP, _GAP = 44, 42, 8
_GOAL_STATUS = {
    "holds": ("met", "good"),
    "fails": ("not yet", "bad"),
    "pending": ("measuring", "warn"),
    "": ("goal", "warn"),
}


class Link(NamedTuple):
    """A button at the foot of a question."""

    label: str
    key: str
    action: SpotAction


@dataclass(frozen=True, kw_only=True)
class QuestionScreen(Screen):
    """`title` is the question. By itself, this shows one that cannot be asked."""

    place: str  # such as "Question 1 of 3"
    lesson_title: str
    links: Sequence[Link] = ()
    keys: str = ""

    @property
    def hint(self) -> str:
        return "" if self.on_paper else self.keys

    def body_in_words(self) -> list[str]:
        return [f"{self.place}: {self.title}", self.text]

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        top = self._draw_title(drawing, page)
        set_words(self.text, page.width, 22, lines=5).draw(drawing, (page.left, top), "warn")

    def _links_in_words(self) -> list[str]:
        return [] if self.on_paper else [f"{link.key}: {link.label}" for link in self.links]

    def _draw_title(self, drawing: Drawing, page: Rect) -> float:
        top = draw_kicker(drawing, page, self.place, self.lesson_title)
        title = set_words(self.title, page.width, 38, lines=1, least=30, bold=True)
        if title.is_cut:
            title = set_words(self.title, page.width, 30, lines=2, least=22, bold=True)
        return title.draw(drawing, (page.left, top - 6)) + 2

    def _draw_links(self, drawing: Drawing, page: Rect) -> None:
        """From the right, so that the button which leads on stays in its place."""
        right = page.right
        for link in reversed(() if self.on_paper else self.links):
            width = min(width_of(link.label, 20, bold=True) + 32, right - page.left)
            box = Rect(right - width, page.bottom - _BUTTON, width, _BUTTON)
            draw_button(drawing, box, link.label, Spot(box, link.key, link.action))
            right = box.left - 10


class ShownOption(NamedTuple):
    text: str
    why: str
    see: str  # the title of the screen that settles it
    is_right: bool
    is_marked: bool  # whether the screen shows that


@dataclass(frozen=True, kw_only=True)
class ChoiceScreen(QuestionScreen):
    options: Sequence[ShownOption]
    current: int | None = None  # the option that the feedback is about
    feedback: str = ""
    was_picked: bool = False  # whether somebody chose that option, or it was only shown

    def revealed(self) -> "ChoiceScreen":
        """With its right options marked and explained. It must have one."""
        options = [option._replace(is_marked=option.is_right) for option in self.options]
        current = next(index for index, option in enumerate(options) if option.is_right)
        why = options[current].why
        return replace(self, options=options, current=current, feedback=why, was_picked=False)

    @property
    def _verdict(self) -> tuple[str, bool | None]:
        """The word that leads the feedback, and whether that is good news."""
        if self.current is None or not (option := self.options[self.current]).is_marked:
            return "", None
        if not self.was_picked:
            return "Answer", True
        return ("Right", True) if option.is_right else ("No", False)

    def body_in_words(self) -> list[str]:
        said = super().body_in_words()
        for index, option in enumerate(self.options):
            mark = (", right" if option.is_right else ", wrong") if option.is_marked else ""
            said.append(f"Option {index + 1}{mark}: {option.text}")
        return [*said, self._verdict[0], self.feedback, *self._links_in_words()]

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        top = self._draw_title(drawing, page)
        text = set_words(self.text, page.width, 23, lines=2, least=SMALL)
        top = text.draw(drawing, (page.left, top), "muted") + 14
        bottom = page.bottom - (0 if self.on_paper else _BUTTON + 10)
        pitch = min(76, (bottom - 104 - top) / len(self.options))
        for index in range(len(self.options)):
            self._draw_option(drawing, Rect(page.left, top, page.width, pitch - _GAP), index)
            top += pitch
        self._draw_feedback(drawing, Rect.between(page.left, top + 4, page.right, bottom))
        self._draw_links(drawing, page)

    def _draw_option(self, drawing: Drawing, box: Rect, index: int) -> None:
        option, is_current = self.options[index], index == self.current
        ink, ground = answer_colours(option.is_right if option.is_marked else None)
        edge = (ink if option.is_marked else HIGHLIGHT) if is_current else "border"
        drawing.rectangle(box, ground, edge, 10, 3 if is_current else 1)
        at = box.left + 32, box.centre_y
        drawing.text(at, str(index + 1), 26, HIGHLIGHT, "centre", bold=True)
        words = set_words(option.text, box.width - 120, 28, lines=1, least=22)
        if words.is_cut:
            words = set_words(option.text, box.width - 120, 20, lines=2)
        words.draw(drawing, (box.left + 64, box.centre_y - words.height / 2))
        if option.is_marked:
            drawing.verdict((box.right - 30, box.centre_y), 20, right=option.is_right)
        drawing.spots.append(Spot(box, action="pick", number=index))

    def _draw_feedback(self, drawing: Drawing, box: Rect) -> None:
        word, is_right = self._verdict
        lead = drawing.text(
            (box.left, box.top + 16), word, 24, answer_colours(is_right)[0], bold=True
        )
        left = lead.right + 16 if word else box.left
        words = set_words(self.feedback, box.right - left, 24, lines=3, least=SMALL)
        words.draw(drawing, (left, box.top), "text" if word else "warn")


class Goal(NamedTuple):
    status: str  # a claim's; empty before there is anything to judge
    text: str
    needed: str


@dataclass(frozen=True, kw_only=True)
class ActivityScreen(QuestionScreen):
    dials: Sequence[Dial]
    goals: Sequence[Goal]
    feedback: str = ""  # takes the place of the text
    is_met: bool = False

    def body_in_words(self) -> list[str]:
        said = [*super().body_in_words(), self.feedback]
        for number, dial in enumerate(self.dials, 1):
            if not dial.values:
                said.append(f"Knob {number}, {dial.label}: {dial.value}")
                continue
            now = "none" if dial.position is None else dial.names[dial.position]
            said.append(f"Knob {number}, {dial.label}: {now}, of {', '.join(dial.names)}")
        for goal in self.goals:
            said += [f"{_GOAL_STATUS[goal.status][0].capitalize()}: {goal.text}", goal.needed]
        return [*said, *self._links_in_words()]

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        top = self._draw_title(drawing, page)
        words = set_words(self.feedback or self.text, page.width, 23, lines=2, least=SMALL)
        if words.is_cut:
            words = set_words(self.feedback or self.text, page.width, LEAST, lines=3)
        ink = "good" if self.is_met else "warn" if self.feedback else "muted"
        words.draw(drawing, (page.left, top), ink)
        bottom = page.bottom - _BUTTON - 6 - 36 * len(self.goals)
        room = Rect.between(page.left, top + 74, page.right, bottom - 8)
        self._draw_dials_and_picture(drawing, room)
        for index, goal in enumerate(self.goals):
            _draw_goal(drawing, Rect(page.left, bottom + 36 * index, page.width, 36), goal)
        self._draw_links(drawing, page)

    def _draw_dials_and_picture(self, drawing: Drawing, room: Rect) -> None:
        """The knobs stand beside the picture. One that is alone or typed stands above it."""
        label = max(width_of(dial.label, 20, bold=True) for dial in self.dials) + 44
        is_wide = len(self.dials) == 1 or not all(dial.values for dial in self.dials)
        is_above = is_wide and all(
            label + sum(_chip_width(name) + _GAP for name in dial.names) < room.width
            for dial in self.dials
        )
        width, top = room.width if is_above else max(300, 0.32 * room.width), room.top
        for number, dial in enumerate(self.dials):
            y = top + (_CHIP / 2 if is_above else 12)
            drawing.text((room.left, y), str(number + 1), 20, HIGHLIGHT, bold=True)
            draw_words(drawing, (room.left + 24, y), dial.label, 20, bold=True, most=width - 24)
            left, top = (room.left + label, top) if is_above else (room.left, top + 28)
            line = Rect.between(left, top, room.left + width, top + _CHIP)
            top = self._draw_values(drawing, line, number) + (_GAP if is_above else 14)
        rest = (
            room.adjusted(0, top - room.top, 0, 0)
            if is_above
            else room.adjusted(width + 24, 0, 0, 0)
        )
        drawing.abridged |= top - 14 > room.bottom
        draw_illustrations(drawing, self.illustrations, rest)

    def _draw_values(self, drawing: Drawing, line: Rect, number: int) -> float:
        """On as many lines as they need. Returns where they end."""
        dial, left, top = self.dials[number], line.left, line.top
        if not dial.values:
            drawing.rectangle(line, "card", "muted", 8)
            at, most = (line.left + 12, line.centre_y), line.width - 24
            drawing.text(at, str(dial.value), 20, most=most)
            drawing.spots.append(Spot(line, "Type an input, then Enter", "type", number))
        first = sum(len(earlier.values) for earlier in self.dials[:number])
        for position, name in enumerate(dial.names):
            width = min(_chip_width(name), line.width)
            if left + width > line.right + 1:
                left, top = line.left, top + _CHIP + 6
            box, is_set = Rect(left, top, width, _CHIP), position == dial.position
            ground, edge = ("chosen", HIGHLIGHT) if is_set else ("inset", "border")
            drawing.rectangle(box, ground, edge, 8, 3 if is_set else 1)
            draw_words(drawing, box.centre, name, 20, align="centre", bold=is_set, most=width - 8)
            drawing.spots.append(Spot(box, action="turn", number=first + position))
            left += width + _GAP
        return top + _CHIP


def _chip_width(name: str) -> float:
    return max(48, width_of(name, 20, bold=True) + 24)


def _draw_goal(drawing: Drawing, box: Rect, goal: Goal) -> None:
    word, tone = _GOAL_STATUS[goal.status]
    pill, y = Rect(box.left, box.centre_y - 15, 116, 30), box.centre_y
    drawing.rectangle(pill, f"{tone}_fill", None, 7)
    drawing.text(pill.centre, word, SMALL, tone, "centre", bold=True)
    words = set_words(f"{goal.text} {goal.needed}", box.width - 130, 23, lines=1)
    words.draw(drawing, (pill.right + 14, y - words.height / 2))
