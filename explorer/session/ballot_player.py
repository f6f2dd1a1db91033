"""Voting on a lesson's screen, with a clicker that has only two keys.

The screen's choices stand in a row. Each press moves along it, and the choice on which the presses
end is taken. So one press votes, and pressing on in either direction leaves the slide.
"""

from typing import Literal

from explorer.session.session import Session
from explorer.session.voting import Voting
from explorer.spec.votes import DOZEN

Choice = Literal["left", "right", "skip", "take_back", "start_again"]


class BallotPlayer:
    """It lasts for one visit to a slide."""

    def __init__(self, session: Session, model: str) -> None:
        self._session, self.voting = session, Voting(session, model)
        self.has_voted = False  # during this visit
        self._presses = 0  # forward, less those back

    @property
    def is_complete(self) -> bool:
        return len(self.voting.votes) >= DOZEN

    @property
    def has_earlier_votes(self) -> bool:
        """They may be left from a rehearsal. Only those can be removed all at once."""
        return bool(self.voting.votes) and not self.has_voted

    def choices(self, by: int) -> list[Choice]:
        """Where one, two or more presses lead, forward (1) or back (-1)."""
        if self.is_complete:
            return ["take_back"] if self.has_voted and by < 0 else []
        return ["right", "skip"] if by > 0 else ["left", "take_back"]

    @property
    def pointed(self) -> Choice | None:
        choices, count = self.choices(self._presses), abs(self._presses)
        return choices[count - 1] if 0 < count <= len(choices) else None

    def press(self, by: int) -> bool:
        """Move along the row. False if the press goes past its end, and so is to turn the page."""
        presses = self._presses + by
        has_begun = self.has_voted or self.voting.pair is not None
        stays = has_begun and abs(presses) <= len(self.choices(presses))
        self._point(presses if stays else 0)
        return stays

    def take_pointed(self) -> None:
        """Call it once the presses have ended."""
        if choice := self.pointed:
            self.take(choice)

    def cancel(self) -> None:
        self._point(0)

    def take(self, choice: Choice) -> None:
        self.cancel()
        before = self.voting.votes
        if choice == "take_back":
            self.voting.take_back()
        elif choice == "start_again":
            self.voting.remove_all()
        elif choice == "skip" and not self.is_complete:
            self.voting.skip()
        elif not self.is_complete:
            self.voting.choose(left=choice == "left")
        self.has_voted |= self.voting.votes != before

    def _point(self, presses: int) -> None:
        self._presses = presses
        self._session.request_frame()
