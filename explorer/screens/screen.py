"""What all of a lesson's screens have, and the screen of a scene."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.text import width_of
from explorer.figures.paragraph import set_words
from explorer.lessons.claims import PENDING
from explorer.lessons.glossary import Term, plain
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.illustration import Illustration, draw_illustrations
from explorer.screens.page import LEAST, SMALL
from explorer.session.long_wait import LongWait

STATUS = {
    "pending": ("pending", "warn"),
    "holds": ("holds", "good"),
    "fails": ("does not hold", "bad"),
}
WITHHELD = "Results appear as they are measured."
_MOST_FOOTNOTES = 4
_MOST_CLAIMS = 4


@dataclass(frozen=True)
class Statement:
    """A claim as a screen gives it. One without a status is only a remark."""

    status: str
    text: str
    evidence: str = ""
    argument: str = ""
    secret: bool = False  # its words would give the prediction away

    @property
    def description(self) -> str:
        if self.secret:
            return WITHHELD
        return f"{STATUS[self.status][0].capitalize()}: {self.text}" if self.status else self.text


@dataclass(frozen=True, kw_only=True)
class Screen:
    title: str
    text: str = ""
    words_to_come: tuple[str, str] | None = None  # a title and text that room is kept for
    footnotes: Sequence[Term] = ()
    statements: Sequence[Statement] = ()
    illustrations: Sequence[Illustration] = ()
    step: str = ""
    count: str = ""  # its place among the lesson's screens
    warning: str = ""
    wait: LongWait | None = None  # in Present, where a card would cover the picture
    on_paper: bool = False  # and so with nothing to press

    @property
    def description(self) -> str:
        """For a screen reader: all that it says, with its pictures in words."""
        claims = dict.fromkeys(statement.description for statement in self.statements)
        terms = (f"{term.word}: {term.meaning}" for term in self.footnotes)
        pictures = (each.description for each in self.illustrations)
        said = sentences(*self.body_in_words(), *pictures, *claims, self.warning, self.step, *terms)
        return plain(said)

    @property
    def hint(self) -> str:
        """What a key would do, for a foot that has nothing else to say."""
        return ""

    def body_in_words(self) -> list[str]:
        """What `draw_body` writes."""
        return [self.title, self.text]

    def drawing(self, width: float, height: float) -> Drawing:
        drawing, margin = Drawing(LEAST), 56 if width > 1100 else 36
        page = Rect.between(margin, 28, width - margin, height)
        page = page._replace(height=self._foot(drawing, page, width) - 8 - page.top)
        page = page._replace(height=self._footnotes(drawing, page) - page.top)
        self.draw_body(drawing, page)
        return drawing

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        top = self.draw_heading(drawing, page)
        draw_illustrations(
            drawing, self.illustrations, Rect(page.left, top, page.width, page.bottom - top)
        )

    def draw_heading(self, drawing: Drawing, page: Rect) -> float:
        """Returns where the room below it begins."""
        top = _draw_words(drawing, page, self.title, self.text)
        if not self.words_to_come or self.words_to_come == (self.title, self.text):
            return top
        return max(top, _draw_words(Drawing(LEAST), page, *self.words_to_come))

    def _footnotes(self, drawing: Drawing, page: Rect) -> float:
        """Two share a line where they fit on one."""
        lines: list[str] = []
        drawing.abridged |= len(self.footnotes) > _MOST_FOOTNOTES
        for term in self.footnotes[:_MOST_FOOTNOTES]:
            said = f"*{term.word}*: {term.meaning}."
            if lines and width_of(f"{lines[-1]} {said}", SMALL, bold=True) < page.width:
                lines[-1] += f" \u00a0 {said}"
            else:
                lines.append(said)
        words = set_words("\n".join(lines), page.width, SMALL, lines=len(lines))
        words.draw(drawing, (page.left, page.bottom - words.height), "muted")
        return page.bottom - words.height - (8 if lines else 0)

    def _foot(self, drawing: Drawing, page: Rect, width: float) -> float:
        """As high before the claims are known as after, so that the picture holds still."""
        said = [each for each in self.statements if each.status][:_MOST_CLAIMS]
        said += [each for each in self.statements if not each.status]
        if self.warning:
            said.append(Statement("fails", self.warning))
        doing = self.wait.doing if self.wait else ""
        if doing and said and not any(each.secret for each in said):  # no line is free for it
            said.append(Statement("", doing))
        pill = 56 + max(
            width_of(STATUS[s.status][0], SMALL, bold=True)
            for s in [*said, Statement("pending", "")]
            if s.status
        )
        place = "  ".join(filter(None, [self.step, self.count]))
        room = (
            page.width
            - pill
            - max(width_of(place, SMALL) + 30, width_of("step 0,000 of 0,000 00 / 00", LEAST))
        )
        words = [
            set_words(s.text.replace(PENDING, "100%"), room, 21, lines=1, least=19) for s in said
        ]
        words = [set_words(one.text, room, SMALL, lines=3) if one.is_cut else one for one in words]
        heights = [max(36, each.height + 4) for each in words]
        top = page.bottom - max(36, sum(heights)) - 16
        drawing.rectangle(Rect(0, top, width, page.bottom - top), "inset")
        end = drawing.text(
            (page.right, page.bottom - 26), self.count, SMALL, "text", "right", bold=True
        )
        drawing.text((end.left - 16, page.bottom - 26), self.step, SMALL, "muted", "right")
        if self.wait and self.wait.share:
            drawing.rectangle(Rect(0, top, width * self.wait.share, 4), HIGHLIGHT)
        if not said:
            most = room + pill if doing else page.width
            at = page.left, page.bottom - 26
            drawing.text(at, doing or self.hint, SMALL, "muted", most=most)
        y, secrets = top + 8, [each for each in said if each.secret]
        for statement, reserved, height in zip(said, words, heights, strict=True):
            is_warning = statement.text is self.warning
            if statement.secret and statement is not secrets[0]:  # one line speaks for them all
                y += height
                continue
            status = "" if is_warning else statement.status
            draw_status(drawing, status, page.left, y + height / 2)
            text = (doing or WITHHELD) if statement.secret else statement.text
            own = set_words(text, room, reserved.size, lines=max(1, len(reserved.lines)))
            ink = "warn" if is_warning else "muted" if statement.secret else "text"
            own.draw(drawing, (page.left + pill, y + (height - own.height) / 2), ink)
            if not statement.secret:
                drawing.spots.insert(
                    0, Spot(Rect(page.left, y, pill + room, height), statement.evidence)
                )
            y += height
        return top


def _draw_words(drawing: Drawing, page: Rect, heading: str, words: str) -> float:
    title = set_words(heading, page.width, 40, lines=1, least=30, bold=True)
    if title.is_cut:
        title = set_words(heading, page.width, 30, lines=2, least=22, bold=True)
    lines = 3 + words.count("$$") // 2  # a displayed formula breaks the line before it
    text = set_words(words, page.width, 25, lines=lines, least=21)
    if text.is_cut:
        text = set_words(words, page.width, 20, lines=7)
    top = title.draw(drawing, (page.left, page.top))
    return text.draw(drawing, (page.left, top + 2), "muted") + 14


def draw_status(drawing: Drawing, status: str, left: float, y: float) -> None:
    if status:
        word, tone = STATUS[status]
        sign = 22 if status != "pending" else 0
        box = Rect(left, y - 15, width_of(word, SMALL, bold=True) + sign + 22, 30)
        drawing.rectangle(box, f"{tone}_fill", None, 7)
        if sign:
            drawing.verdict((left + 18, y), 13, right=status == "holds")
        drawing.text((left + 11 + sign, y), word, SMALL, tone, bold=True)
