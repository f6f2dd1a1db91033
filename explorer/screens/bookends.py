"""The screens that are not scenes: the prediction, what to take home, and its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.text import width_of
from explorer.drawing.theme import answer_colours
from explorer.figures.paragraph import draw_words, set_words
from explorer.lessons.prediction import Marking
from explorer.screens import hands
from explorer.screens.illustration import draw_illustrations
from explorer.screens.page import LEAST, SMALL
from explorer.screens.screen import STATUS, Screen, Statement, draw_status


def draw_kicker(drawing: Drawing, page: Rect, word: str, title: str) -> float:
    y = page.top + 16
    end = drawing.text((page.left, y), word, 22, HIGHLIGHT, bold=True).right + 18
    draw_words(drawing, (end, y), title, 22, "muted", most=page.right - end)
    return page.top + 48


def draw_button(drawing: Drawing, box: Rect, label: str, spot: Spot) -> None:
    drawing.rectangle(box, "card", "muted", 8)
    drawing.text(box.centre, label, 20, align="centre", bold=True, most=box.width - 12)
    drawing.spots.append(spot)


@dataclass(frozen=True, kw_only=True)
class PredictionScreen(Screen):
    question: str
    options: Sequence[str]
    guess: int | None
    hands: Sequence[int] = ()  # for each option
    counting: int | None = None  # the option whose hands are being typed in
    is_in_hall: bool = False  # where there are hands to count

    @property
    def _shows_hands(self) -> bool:
        return any(self.hands) or self.counting is not None

    @property
    def hint(self) -> str:
        if self.counting is not None:
            return "Type the number of hands, then Enter."
        offers_count = self.is_in_hall and self.options and not self._shows_hands
        return "H counts hands." if offers_count else ""

    def body_in_words(self) -> list[str]:
        said = [f"Predict: {self.question}"]
        for index, option in enumerate(self.options):
            chosen = ", chosen" if index == self.guess else ""
            counted = f", {hands.hands_text(self.hands, index)}" if any(self.hands) else ""
            said.append(f"Option {index + 1}{chosen}{counted}: {option}")
        return said

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        top = draw_kicker(drawing, page, "Predict", self.title)
        spacious = not self.illustrations
        question = set_words(
            self.question,
            page.width,
            40 if spacious else 32,
            lines=4 if spacious else 3,
            least=22,
            bold=True,
        )
        top = question.draw(drawing, (page.left, top)) + 18
        room = (page.bottom - top) * (1 if spacious else 0.6)
        pitch = min(84, room / max(1, len(self.options)))
        for index, option in enumerate(self.options):
            box, chosen = (
                Rect(page.left, top + index * pitch, page.width, pitch - min(12, pitch / 8)),
                index == self.guess,
            )
            drawing.rectangle(
                box,
                "chosen" if chosen else "inset",
                HIGHLIGHT if chosen else "border",
                10,
                4 if chosen else 1,
            )
            hands.draw_share(drawing, box, self.hands, index, HIGHLIGHT)
            size, y = max(LEAST, min(32, int(0.55 * box.height))), box.centre_y
            drawing.text((box.left + 34, y), str(index + 1), size, HIGHLIGHT, "centre", bold=True)
            most = box.width - 84 - (hands.COUNT_WIDTH if self._shows_hands else 0)
            draw_words(drawing, (box.left + 70, y), option, size, bold=chosen, most=most)
            drawing.spots.append(Spot(box, action="guess", number=index))
            if self._shows_hands:
                is_typed = index == self.counting
                hands.draw_count(drawing, box, self.hands[index], index, is_typed=is_typed)
        if not spacious:
            top += pitch * len(self.options) + 6
            draw_illustrations(
                drawing,
                self.illustrations,
                Rect(page.left, top, page.width, page.bottom - top),
            )


@dataclass(frozen=True, kw_only=True)
class ClosingScreen(Screen):
    """`text` is the sentence to take home."""

    question: str
    options: Sequence[str]
    guess: int | None
    marking: Marking | None
    claims: Sequence[Statement]
    caveat: str
    tries: Sequence[str]
    paper: str
    has_questions: bool = False
    hands: Sequence[int] = ()  # for each option

    @property
    def tally(self) -> str:
        counts = [sum(claim.status == status for claim in self.claims) for status in STATUS]
        pending, holding, failing = counts
        if pending:
            return f"Still being measured: {pending} of the {len(self.claims)} claims."
        if failing:
            return f"In this run, {failing} of the {len(self.claims)} claims did not hold."
        return (
            f"All {holding} claims hold in this run."
            if holding > 1
            else "Its claim holds in this run."
        )

    @property
    def outcomes(self) -> list[tuple[str, str, bool | None]]:
        """The guess and the answer: each with its label, and whether it is right."""
        if not (marking := self.marking):
            return []
        found: list[tuple[str, str, bool | None]] = []
        if self.guess is not None:
            right = {"right": True, "wrong": False, "": None}[marking.verdict]
            label = {True: "You were right", False: "Your guess was wrong", None: "You predicted"}
            found.append((label[right], self.options[self.guess], right))
        if marking.answer is not None and marking.verdict != "right":
            found.append(("What happened", self.options[marking.answer], True))
        return found

    def body_in_words(self) -> list[str]:
        said = [f"Take this home: {self.text}" if self.text else f"We asked: {self.title}"]
        if self.marking and self.outcomes:
            outcomes = (f"{label}: {option}" for label, option, _ in self.outcomes)
            said += [self.question, *outcomes, self.marking.remark]
        if any(self.hands):
            counts = (hands.hands_text(self.hands, i) for i in range(len(self.options)))
            said += [f"{x}: {count}" for x, count in zip(self.options, counts, strict=True)]
        return [*said, self.tally] if self.claims else said

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        kicker = ("Take this home", self.title) if self.text else ("We asked", "")
        top = draw_kicker(drawing, page, *kicker)
        has_hands = any(self.hands)
        was_asked = bool(self.outcomes or has_hands)
        remark = self.marking.remark if self.marking and was_asked else ""
        asked = set_words(self.question if was_asked else "", page.width, 23, lines=2, least=SMALL)
        noted = set_words(remark, page.width, 20, lines=1)
        rows = min(48 * len(self.options), 220) if has_hands else 62 * len(self.outcomes)
        below = asked.height + rows + noted.height + 70
        size = 40 if has_hands else 48
        sentence = set_words(
            self.text or self.title, page.width, size, lines=4, least=26, bold=True
        )
        middle = top + max(0, page.bottom - below - top - sentence.height) / 2
        sentence.draw(drawing, (page.left, middle - 6))
        y = asked.draw(drawing, (page.left, page.bottom - below), "muted") + 8
        box = Rect(page.left, y, page.width, rows)
        if has_hands:
            answer = self.marking.answer if self.marking else None
            hands.draw_result(drawing, box, self.options, self.hands, answer)
        else:
            self._draw_outcomes(drawing, box)
        y = box.bottom
        noted.draw(drawing, (page.left, y), "warn")
        button = Rect(page.right - 190, page.bottom - 50, 190, 44)
        if self.has_questions and not self.on_paper:
            draw_button(drawing, button, "Questions", Spot(button, "Q", "questions"))
            button = button.translated(-200, 0)
        if self.claims:
            ink = "text" if all(claim.status == "holds" for claim in self.claims) else "warn"
            most = button.left - 10 - page.left
            drawing.text((page.left, button.centre_y), self.tally, 22, ink, most=most)
            if not self.on_paper:
                draw_button(drawing, button, "The evidence", Spot(button, "V", "evidence"))

    def _draw_outcomes(self, drawing: Drawing, box: Rect) -> None:
        named = max((width_of(label, 24, bold=True) for label, _, _ in self.outcomes), default=0)
        for number, (label, option, right) in enumerate(self.outcomes):
            row = Rect(box.left, box.top + 62 * number, box.width, 54)
            (ink, ground), y = answer_colours(right), row.centre_y
            drawing.rectangle(row, ground, None, 10)
            if right is not None:
                drawing.verdict((row.left + 30, y), 20, right=right)
            drawing.text((row.left + 56, y), label, 24, ink, bold=True)
            draw_words(drawing, (row.left + named + 84, y), option, 26, most=row.width - named - 96)


@dataclass(frozen=True, kw_only=True)
class EvidenceScreen(Screen):
    closing: ClosingScreen

    def body_in_words(self) -> list[str]:
        closing, said = self.closing, ["The evidence"]
        for claim in closing.claims:
            said += [claim.description, claim.evidence]
        tries = (f"Try: {text}" for text in closing.tries)
        return [*said, closing.caveat and f"But: {closing.caveat}", *tries, closing.paper]

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        """In the largest type that has room for all of it; failing that, with fewer claims."""
        claims = self.closing.claims
        attempts = [(size, len(claims)) for size in range(23, LEAST - 1, -1)]
        attempts += [(LEAST, count) for count in range(len(claims) - 1, -1, -1)]
        size, count = next(
            (a for a in attempts if self._draw(Drawing(), page, *a) <= page.bottom), attempts[-1]
        )
        drawing.abridged |= count < len(claims)
        self._draw(drawing, page, size, count)

    def _draw(self, drawing: Drawing, page: Rect, size: int, count: int) -> float:
        closing, small = self.closing, max(LEAST, size - 3)
        back = Rect(page.right - 100, page.top - 4, 100, 40)
        y = draw_kicker(drawing, page.adjusted(0, 0, -110, 0), "The evidence", self.title) - 4
        draw_button(drawing, back, "Back", Spot(back, "V", "evidence"))
        pill = 54 + max(
            (width_of(STATUS[c.status][0], SMALL, bold=True) for c in closing.claims), default=0
        )
        left, width = page.left + pill, page.width - pill
        for claim in closing.claims[:count]:
            top = y
            draw_status(drawing, claim.status, page.left, y + 16)
            y = set_words(claim.text, width, size, least=size).draw(drawing, (left, y))
            y = set_words(claim.evidence, width, small, least=small).draw(
                drawing, (left, y), "muted"
            )
            drawing.spots.insert(0, Spot(Rect(page.left, top, page.width, y - top), claim.argument))
            y = max(y, top + 30) + 0.6 * (size - 11)
        if more := len(closing.claims) - count:
            y = (
                drawing.text(
                    (left, y + 10), f"{more} more are in the Lesson panel.", small, "muted"
                ).bottom
                + 6
            )
        if closing.caveat:
            drawing.text((page.left, y + 4 + 0.65 * small), "But", SMALL, "warn", bold=True)
            y = (
                set_words(closing.caveat, width, small, lines=6, least=small).draw(
                    drawing, (left, y + 4)
                )
                + 8
            )
        for index, text in enumerate(closing.tries[:3]):
            button = Rect(page.left, y, pill - 14, 30)
            draw_button(drawing, button, "Try", Spot(button, action="try", number=index))
            draw_words(drawing, (left, y + 15), text, small, most=width)
            y += 34
        paper = set_words(closing.paper, width, LEAST, lines=2)
        return paper.draw(drawing, (left, y + 2), "muted")
