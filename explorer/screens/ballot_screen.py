"""A scene on which the audience votes: its pictures, over the row of what the clicker can do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot, SpotAction
from explorer.screens.screen import Screen
from explorer.session.ballot_player import BallotPlayer, Choice
from explorer.spec.votes import DOZEN

CHOICES: tuple[Choice, ...] = get_args(Choice)  # a spot's number counts these
CHOICE_NAMES: dict[Choice, str] = {
    "left": "Left",
    "right": "Right",
    "skip": "Skip",
    "take_back": "Take back",
    "start_again": "Start again",
}
_ROW, _COUNT, _GAP = 46, 44, 10


class Key(NamedTuple):
    """One place in the row."""

    label: str
    action: SpotAction
    choice: Choice | None = None


@dataclass(frozen=True, kw_only=True)
class BallotScreen(Screen):
    keys: Sequence[Key]
    pointed: Choice | None
    cast: int  # votes
    can_start_again: bool

    @classmethod
    def of(cls, screen: Screen, ballot: BallotPlayer) -> "BallotScreen":
        back, forward = ballot.choices(-1), ballot.choices(1)
        keys = [Key(f"{'←' * (len(back) + 1)} Previous", "backward")]
        for presses, choice in reversed(list(enumerate(back, 1))):
            keys.append(Key(f"{'←' * presses} {CHOICE_NAMES[choice]}", "vote", choice))
        for presses, choice in enumerate(forward, 1):
            keys.append(Key(f"{CHOICE_NAMES[choice]} {'→' * presses}", "vote", choice))
        keys.append(Key(f"Next {'→' * (len(forward) + 1)}", "onward"))
        return cls(
            **vars(screen),
            keys=keys,
            pointed=ballot.pointed,
            cast=len(ballot.voting.votes),
            can_start_again=ballot.has_earlier_votes,
        )

    @property
    def hint(self) -> str:
        if self.on_paper:
            return ""
        if self.cast >= DOZEN:
            return "That is a dozen. The model is now tuned on them."
        return "Press as the arrows show, and wait. Or press 1 for left, 2 for right, 3 to skip."

    def body_in_words(self) -> list[str]:
        return [*super().body_in_words(), *([] if self.on_paper else [self._progress, self.hint])]

    @property
    def _progress(self) -> str:
        return f"{self.cast} of {DOZEN} votes"

    def draw_body(self, drawing: Drawing, page: Rect) -> None:
        if self.on_paper:
            super().draw_body(drawing, page)
            return
        super().draw_body(drawing, page.adjusted(0, 0, 0, -_ROW - _COUNT - _GAP))
        self._draw_keys(drawing, Rect(page.left, page.bottom - _COUNT - _ROW, page.width, _ROW))
        y = page.bottom - _COUNT / 2 + 4
        for number in range(DOZEN):
            at = page.centre_x + 26 * (number - DOZEN + 3), y
            drawing.dot(at, 8, HIGHLIGHT if number < self.cast else None, "muted", 1.5)
        drawing.text((page.centre_x + 76, y), self._progress, 22, bold=True)
        if self.can_start_again:
            link = drawing.text(
                (page.right, y), CHOICE_NAMES["start_again"], 21, HIGHLIGHT, "right"
            )
            drawing.spots.append(
                Spot(link, "Remove all votes", "vote", CHOICES.index("start_again"))
            )

    def _draw_keys(self, drawing: Drawing, row: Rect) -> None:
        width = min(220, (row.width + _GAP) / len(self.keys))
        left = row.centre_x - (len(self.keys) * width - _GAP) / 2
        for index, key in enumerate(self.keys):
            box = Rect(left + index * width, row.top, width - _GAP, row.height)
            if key.choice and key.choice == self.pointed:
                drawing.rectangle(box, theme.colour(HIGHLIGHT, 0.14), HIGHLIGHT, 10, 4)
            else:
                drawing.rectangle(box, None, "border", 10)
            is_vote = key.choice in ("left", "right")
            ink, room = "text" if is_vote else "muted", box.width - 8
            drawing.text(box.centre, key.label, 21, ink, "centre", bold=is_vote, most=room)
            number = CHOICES.index(key.choice) if key.choice else 0
            drawing.spots.append(Spot(box, "", key.action, number))
