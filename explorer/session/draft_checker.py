"""Checking whether an edited experiment can run, without making the window wait."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from explorer.files.own_kinds import plugin_specs
from explorer.session import read_ahead
from explorer.session.background import Background
from explorer.session.document import Document, State
from explorer.spec.experiment import Experiment
from explorer.spec.problems import Problem

EXAMINING = "Trying out your code…"


class DraftChecker:
    """Checks most drafts at once. A new task or a user's code may take seconds, so those are
    checked in the background, and the last experiment that could run stays in use meanwhile.
    """

    def __init__(
        self,
        document: Document,
        background: Background,
        on_checked: Callable[[Future[list[Problem]]], None],
    ) -> None:
        """`on_checked` receives the problems that a check in the background has found."""
        self._document, self._background, self._on_checked = document, background, on_checked
        self._being_checked: State | None = None

    def check(self) -> None:
        """Check the present draft, or begin to. The check of any earlier draft is cancelled."""
        state = self._document.state
        if state is self._being_checked:
            return
        self._being_checked = None
        self._background.drop("draft")
        if state.checked:
            return
        uses_plugins = any(plugin_specs(state.draft))
        if uses_plugins or _task_settings(state.draft) != _task_settings(state.experiment):
            self._being_checked = state
            message = EXAMINING if uses_plugins else "Preparing the task…"
            work = partial(read_ahead.problems, state.draft)
            self._background.run("draft", message, work, self._on_checked)
        else:
            self._document.check()


def _task_settings(experiment: Experiment) -> object:
    """All that decides which tasks an experiment needs, for comparing two experiments."""
    return experiment.task, [variant.task for variant in experiment.variants], experiment.tests
