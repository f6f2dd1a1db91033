"""The commands of voting on a model's samples. A vote is an edit, which Undo takes back."""

from contextlib import suppress
from functools import partial

from explorer.session.ballot import Pair, offered_pair, votes_of
from explorer.session.focus import NotShownError
from explorer.session.frame import ProbeRequests
from explorer.session.session import Session
from explorer.spec import vote_edits
from explorer.spec.votes import Vote

TITLE = "Go on with votes"
ABOUT = "Choose between its samples a dozen times, and a copy of it is tuned on your choices"


def go_on_with_votes(session: Session, name: str) -> None:
    """Add a model that starts where this one ends, and select it."""
    index = session.document.state.draft.index_of(name)
    parent = session.runs.entrant_named(name, session.selection.variant)
    if index is None or not parent:
        return
    variant = parent.variant
    session.edit(partial(vote_edits.add_voted_model, index=index, variant=variant), ("models",))
    if not session.document.refusal:
        added = session.document.state.draft.models[-1]
        session.select(model=added.name, variant=variant, skipped=())


class Voting:
    """On one model. Each command does nothing if the model has gone, or takes no votes."""

    def __init__(self, session: Session, name: str) -> None:
        self._session, self.name = session, name

    @property
    def _index(self) -> int | None:
        draft = self._session.document.state.draft
        index = draft.index_of(self.name)
        return None if index is None or draft.models[index].votes is None else index

    @property
    def takes_votes(self) -> bool:
        return self._index is not None

    @property
    def votes(self) -> tuple[Vote, ...]:
        models = self._session.document.state.draft.models
        return () if self._index is None else models[self._index].votes or ()

    @property
    def pair(self) -> Pair | None:
        """The one on screen. There is none while the screen has yet to follow the last command."""
        frame = self._session.frame
        if not frame or frame.selection.skipped != self._session.selection.skipped:
            return None
        for runs in frame.models:
            if runs.model.name == self.name and votes_of(frame, runs) == self.votes:
                with suppress(NotShownError):
                    return offered_pair(frame, runs, ProbeRequests())
        return None

    def choose(self, *, left: bool) -> None:
        if self._index is not None and (pair := self.pair):
            cast = partial(vote_edits.cast, index=self._index, vote=pair.vote(for_left=left))
            self._session.edit(cast, ("models", self._index, "votes"))
            self._show_tuning()

    def skip(self) -> None:
        self._session.select(skipped=(*self._session.selection.skipped, len(self.votes)))

    def take_back(self) -> None:
        self._keep(self.votes[:-1])

    def remove(self, number: int) -> None:
        self._keep(self.votes[:number] + self.votes[number + 1 :])

    def remove_all(self) -> None:
        self._keep(())

    def tune(self) -> None:
        """Without waiting for a dozen votes."""
        if self._index is not None:
            self._session.edit(partial(vote_edits.tune, index=self._index))
            self._show_tuning()

    def _keep(self, votes: tuple[Vote, ...]) -> None:
        if self._index is not None:
            self._session.edit(partial(vote_edits.with_votes, index=self._index, votes=votes))

    def _show_tuning(self) -> None:
        """A race that stands at an early step, or is paused there, would not tune the model."""
        playback = self._session.playback
        steps = [x.entrant.steps for x in playback.tracks if x.entrant.model.name == self.name]
        if playback.position < min(playback.limit, max(steps, default=0)):
            self._session.race.play()
