"""The set-up that a lesson's words are about: the one to compare with, and to go back to."""

from typing import Any

from explorer.files.own_kinds import with_current_plugins
from explorer.session.document import State
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.vote_edits import with_ballots_of

_ASIDES = {"notes", "student", "answer"}  # writing these says nothing about the set-up


class WrittenFor:
    """The set-up that a lesson's words describe: as opened or saved, until they are edited.

    From then on it is the experiment as it was at the last thing written. Either way it follows
    any change to a plug-in or a table, which no key can take back, and the votes on its ballots.
    """

    def __init__(self, state: State) -> None:
        self._seen, self._written = state, state.draft

    def of(self, state: State) -> Experiment:
        """Ask after each edit, since only the order of the edits tells."""
        seen, self._seen = self._seen, state
        if state is seen:
            return self._written
        if _teaching(state.draft) == _teaching(state.original):
            self._written = state.original
        elif state.original is not seen.original or _was_written_in(seen.draft, state.draft):
            running = state.experiment if state.problems else state.draft
            self._written = edits.with_words_of(state.draft, running)
        else:
            self._written = with_current_plugins(self._written, recorded_too=False)
        self._written = with_ballots_of(state.draft, self._written)
        return self._written


def restored(draft: Experiment, earlier: Experiment) -> Experiment:
    """The earlier set-up with every word that has been written since, and every vote on a ballot.

    The rest of the lesson is the earlier one's, since it follows any model that was renamed.
    """
    lesson = draft.lesson
    if lesson and earlier.lesson:
        scenes = list(earlier.lesson.scenes)
        for index, own in enumerate(lesson.scenes[: len(scenes)]):
            scenes[index] = scenes[index].but(notes=own.notes)
        lesson = earlier.lesson.but(**lesson.model_dump(include=_ASIDES), scenes=scenes)
    earlier = with_ballots_of(draft, earlier)
    return edits.with_words_of(draft, earlier).model_copy(update={"lesson": lesson})


def has_same_teaching(one: Experiment, other: Experiment) -> bool:
    return _teaching(one) == _teaching(other)


def _teaching(experiment: Experiment) -> dict[str, object]:
    asides: dict[str, Any] = dict.fromkeys(_ASIDES, True) | {"scenes": {"__all__": {"notes"}}}
    return (experiment.lesson or Lesson()).model_dump(exclude=asides)


def _was_written_in(before: Experiment, after: Experiment) -> bool:
    """Whether the lesson has changed, other than by following a new name."""
    if _teaching(before) == _teaching(after):
        return False
    for table in ("models", "tests", "variants"):
        pairs = zip(getattr(before, table), getattr(after, table), strict=False)
        for index, (old, new) in enumerate(pairs):
            if old.name != new.name:
                before = edits.rename(before, (table, index), new.name)
    return _teaching(before) != _teaching(after)
