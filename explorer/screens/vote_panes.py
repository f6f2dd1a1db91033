"""The panes of voting: the ballot, a model's votes, and its writing before and after."""

from collections.abc import Sequence
from functools import partial

from explorer.screens.descriptions.phrases import listing, sentences
from explorer.screens.illustration import Illustration
from explorer.screens.votes import (
    changes_in_words,
    draw_before_and_after,
    draw_pair,
    draw_votes,
    on_one_line,
    vote_in_words,
)
from explorer.session.ballot import before_and_after, offered_pair, votes_of
from explorer.session.ballot_player import Choice
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.scene import Pane
from explorer.spec.votes import DOZEN, Vote
from explorer.tasks.notes import counted

_DESCRIBED = 6  # samples


def _writer(pane: Pane, asker: Asker) -> tuple[Frame, ModelRuns]:
    frame, runs = asker.focused(pane)
    if not frame.text:
        raise NotShownError("Only a text has this picture.")
    return frame, runs


def ballot(pane: Pane, asker: Asker, pointed: Choice | None) -> Illustration:
    """Two samples, until a dozen votes have been cast; and then those."""
    frame, runs = _writer(pane, asker)
    if len(cast := votes_of(frame, runs)) >= DOZEN:
        return _listed(cast)
    pair = offered_pair(frame, runs, asker.requests)
    side = {"left": 0, "right": 1}.get(pointed or "")
    words = sentences(
        f"After “{on_one_line(pair.prompt)}”:" if pair.prompt else "",
        f"The first sample is “{on_one_line(pair.left)}”",
        f"The second is “{on_one_line(pair.right)}”",
    )
    return Illustration(partial(draw_pair, pair, 96, side), describe=lambda: words)


def votes(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = _writer(pane, asker)
    if not (cast := votes_of(frame, runs)):
        raise NotShownError(f"{runs.model.name} has no votes yet.")
    return _listed(cast)


def _listed(cast: Sequence[Vote]) -> Illustration:
    return Illustration(
        partial(draw_votes, cast, 32),
        note=f"{counted(len(cast), 'vote')}. A tick marks the chosen sample.",
        note_colour="muted",
        describe=lambda: f"Chosen: {listing(map(vote_in_words, cast[:DOZEN]))}",
    )


def before_after(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = _writer(pane, asker)
    rows, title = before_and_after(frame, runs, asker.requests), after_title(frame, runs)
    before = listing(f"“{on_one_line(row.before)}”" for row in rows[:_DESCRIBED])
    after = listing(f"“{on_one_line(row.after)}”" for row in rows[:_DESCRIBED])
    return Illustration(
        partial(draw_before_and_after, rows, title, runs.model.colour, 26),
        note=changes_in_words(rows),
        note_colour="muted",
        describe=lambda: sentences(f"Before: {before}", f"{title}: {after}"),
    )


def after_title(frame: Frame, runs: ModelRuns) -> str:
    if runs.model.votes is None:
        return "After"
    if not (count := len(votes_of(frame, runs))):
        return "No votes yet"
    return f"After {counted(count, 'vote')}" if runs.entrant.steps else "Not tuned yet"
