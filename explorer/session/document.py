"""The experiment being edited, with undo and redo."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from explorer.analysis import plan
from explorer.files.data_files import with_present_models
from explorer.files.own_kinds import plugin_specs, with_current_plugins
from explorer.files.sources import Source
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError, Problem, Where
from explorer.spec.study import Study

Edit = Callable[[Experiment], Experiment]
_UNDO_DEPTH = 500


def new_identity() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class State:
    draft: Experiment  # what the panel shows, which may be impossible
    experiment: Experiment  # the last draft that could run
    original: Experiment  # as it was opened, or as its file last held it
    path: Path | None = None
    is_preset: bool = False
    problems: tuple[Problem, ...] = ()
    fingerprint: str = ""  # of the file, when it held the original
    identity: str = field(default_factory=new_identity)  # shared by all edits of one opening
    checked: bool = True  # whether `experiment` and `problems` have caught up with the draft

    @classmethod
    def of(cls, source: Source) -> "State":
        experiment = source.experiment
        if source.is_data:  # Save must never write over it
            return cls(experiment, experiment, experiment)
        path, seen = source.path.absolute(), source.fingerprint
        return cls(experiment, experiment, experiment, path, source.is_preset, fingerprint=seen)

    @property
    def unsaved(self) -> bool:
        return self.draft != self.original

    @property
    def edited(self) -> bool:
        """Whether more than its study is unsaved."""
        return self.with_study(self.original.study).unsaved

    def with_study(self, study: Study | None) -> "State":
        if self.draft.study == study == self.experiment.study:
            return self
        draft, running = (
            x.model_copy(update={"study": study}) for x in (self.draft, self.experiment)
        )
        return replace(self, draft=draft, experiment=running)

    @property
    def file(self) -> Path | None:
        """Where Save writes; None if it has to ask."""
        return None if self.is_preset else self.path


class Document:
    """Opening another experiment can be undone too, so it never costs unsaved work."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.refusal: Problem | None = None  # a value that did not even fit its field
        self.left: dict[str, State] = {}  # by identity: those that were left with unsaved edits
        self._past: list[State] = []
        self._future: list[State] = []
        self._gesture: object = None

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.state.problems + ((self.refusal,) if self.refusal else ())

    @property
    def unsaved(self) -> bool:
        return self.state.unsaved

    @property
    def unsaved_states(self) -> list[State]:
        """The last unsaved state of every experiment that has been open, the latest first."""
        return [state for state in (self.state, *reversed(self.left.values())) if state.unsaved]

    def latest_of(self, state: State) -> State:
        """The same opening of an experiment, with any edits that have been made since."""
        later = (self.state, *reversed(self._past), state)
        return next(each for each in later if each.identity == state.identity)

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @property
    def first_of_challenge(self) -> Experiment:
        """The open experiment when it first was this challenge, even if it has been saved since."""
        lesson = self.state.draft.lesson
        for state in (*self._past, self.state):
            then = state.experiment.lesson
            is_it = lesson and then and then.challenge == lesson.challenge
            if is_it and state.identity == self.state.identity:
                return state.experiment
        return self.state.original

    def edit(self, change: Edit, where: Where = (), gesture: object = None) -> None:
        """`check` must follow. Edits with the same `gesture`, such as a drag, are undone as one."""
        try:
            draft = change(self.state.draft)
        except BadInputError as error:
            self.refusal = Problem(where, error.problems[0].message)
            return
        self.refusal = None
        if draft != self.state.draft:
            self.push(replace(self.state, draft=draft, problems=(), checked=False), gesture)

    def note_study(self, study: Study | None) -> None:
        """Store the study. It counts as unsaved work, but Undo passes over it."""
        identity, old = self.state.identity, self.state.draft.study

        def updated(state: State) -> State:
            shares_it = state.identity == identity and state.draft.study == old
            return state.with_study(study) if shares_it else state

        self.state = updated(self.state)
        self._past, self._future = list(map(updated, self._past)), list(map(updated, self._future))

    def drop_study(self) -> None:
        """Remove the study as a part of the last edit, so that Undo brings it back."""
        self.state = self.state.with_study(None)

    def take_current_plugins(self, *, recorded_too: bool) -> None:
        """Take up the plug-ins as they are now. That is no edit, so Undo does not take it back."""
        state = self.state
        draft = with_current_plugins(state.draft, recorded_too=recorded_too)
        if recorded_too and any(plugin_specs(draft)):
            draft = draft.model_copy()  # a variant's task is looked up again only for a new one
        if draft is not state.draft:
            # Its file still has the old name of a kind that has been renamed.
            original = with_current_plugins(
                state.original, recorded_too=recorded_too, renaming=False
            )
            self.state = replace(state, draft=draft, original=original, problems=(), checked=False)

    def take_current_published_models(self) -> None:
        """Take up the pretrained models as they are now. That is no edit either."""
        state = self.state
        draft, original = map(with_present_models, (state.draft, state.original))
        self.state = replace(state, draft=draft, original=original, problems=(), checked=False)

    def check(self, problems: Sequence[Problem] | None = None) -> None:
        """Let the draft become the experiment, unless it has problems, which may be known."""
        if not (state := self.state).checked:
            all_problems = tuple(plan.problems(state.draft) if problems is None else problems)
            good = state.experiment if all_problems else state.draft
            self.state = replace(state, experiment=good, problems=all_problems, checked=True)

    def push(self, state: State, gesture: object = None) -> None:
        if gesture is None or gesture != self._gesture:
            self._past = [*self._past[-_UNDO_DEPTH:], self.state]
        self._become(state)
        self._gesture, self.refusal = gesture, None
        self._future.clear()

    def note_file_contents(self, original: Experiment, path: Path, fingerprint: str) -> None:
        """Note what has been saved or reloaded. Undo then leads to edits of that."""
        identity = self.state.identity

        def updated(state: State) -> State:
            if state.identity != identity:
                return state
            return replace(
                state, original=original, path=path, is_preset=False, fingerprint=fingerprint
            )

        self.state, self._gesture = updated(self.state), None
        self._past, self._future = list(map(updated, self._past)), list(map(updated, self._future))

    def _become(self, state: State) -> None:
        if self.state.unsaved:
            self.left[self.state.identity] = self.state
        self.left.pop(state.identity, None)
        self.state = state

    def undo(self) -> None:
        self._move_through_history(self._past, self._future)

    def redo(self) -> None:
        self._move_through_history(self._future, self._past)

    def _move_through_history(self, source: list[State], destination: list[State]) -> None:
        if source:
            destination.append(self.state)
            self._become(source.pop())
        self._gesture = self.refusal = None
