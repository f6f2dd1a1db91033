"""The experiment being edited, with undo and redo."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from explorer import plan
from explorer.files.sources import Source
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError, Problem, Where

Edit = Callable[[Experiment], Experiment]
_UNDO_DEPTH = 500


@dataclass(frozen=True)
class State:
    draft: Experiment  # what the panel shows, which may be impossible
    experiment: Experiment  # the last draft that could run
    original: Experiment  # as it was opened or last saved
    path: Path | None = None
    is_preset: bool = False
    problems: tuple[Problem, ...] = ()

    @classmethod
    def of(cls, source: Source) -> "State":
        experiment = source.experiment
        return cls(experiment, experiment, experiment, source.path.absolute(), source.is_preset)


class Document:
    """Opening another experiment can be undone too, so it never costs unsaved work."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.refusal: Problem | None = None  # a value that did not even fit its field
        self._past: list[State] = []
        self._future: list[State] = []
        self._gesture: object = None

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.state.problems + ((self.refusal,) if self.refusal else ())

    @property
    def unsaved(self) -> bool:
        return self.state.draft != self.state.original

    @property
    def last_unsaved(self) -> State | None:
        """The present state if it has unsaved edits; else one that was left by opening another."""
        later = self.state
        if self.unsaved:
            return later
        for state in reversed(self._past):
            if state.original != later.original and state.draft != state.original:
                return state
            later = state
        return None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def edit(self, change: Edit, where: Where = (), gesture: object = None) -> None:
        """Edits in a row with the same `gesture`, such as one drag, are undone together."""
        try:
            draft = change(self.state.draft)
        except BadInputError as error:
            self.refusal = Problem(where, error.problems[0].message)
            return
        self.refusal = None
        if draft != self.state.draft:
            problems = tuple(plan.problems(draft))
            good = self.state.experiment if problems else draft
            self.push(replace(self.state, draft=draft, experiment=good, problems=problems), gesture)

    def push(self, state: State, gesture: object = None) -> None:
        if gesture is None or gesture != self._gesture:
            self._past = [*self._past[-_UNDO_DEPTH:], self.state]
        self.state, self._gesture, self.refusal = state, gesture, None
        self._future.clear()

    def saved_as(self, path: Path) -> None:
        before = self.state

        def saved(state: State) -> State:
            if (state.path, state.original) != (before.path, before.original):
                return state
            return replace(state, original=before.draft, path=path, is_preset=False)

        self.state = saved(before)
        self._past, self._future = list(map(saved, self._past)), list(map(saved, self._future))

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _travel(self, source: list[State], destination: list[State]) -> None:
        if source:
            destination.append(self.state)
            self.state = source.pop()
        self._gesture = self.refusal = None
