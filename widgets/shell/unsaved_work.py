"""Keeping unsaved edits through a crash or a quit, and offering them again."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMenu

from explorer.home import home
from explorer.session.document import State
from explorer.session.drafts import Draft, Drafts
from explorer.session.saving import recorded_runs
from explorer.session.session import Session
from explorer.spec.shortening import shortened
from widgets.kit.menus import add_menu_item
from widgets.kit.overlays import Notice
from widgets.kit.text_entry import finish_typing

_MILLISECONDS = 500  # from an edit to its draft, so that a keystroke gets there within a second


class UnsavedWork(QObject):
    restored = Signal(bool)  # whether it is to be begun from its start, as a challenge is

    def __init__(self, parent: QObject, session: Session, notice: Notice) -> None:
        super().__init__(parent)
        self.session, self.notice = session, notice
        self.drafts = Drafts(session.document)
        self.quiet = False  # in front of a class; the menu still has the drafts
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS)
        self._timer.timeout.connect(self.keep)

    def keep_soon(self) -> None:
        if self.drafts.outdated and not self._timer.isActive():
            self._timer.start()

    def keep(self) -> bool:
        self._timer.stop()
        return self.drafts.keep()

    def warn_of_loss(self, quit_anyway: Callable[[], object]) -> None:
        titles = ", ".join(
            _title(state.draft.title) for state in self.session.document.unsaved_states
        )
        self.notice.tell(
            f"The unsaved edits of {titles} would be lost, since {home()} cannot be written. "
            "Save them first.",
            {"Quit anyway": quit_anyway},
        )

    def offer(self) -> None:
        """One after another, those from earlier launches."""
        self.session.background.run("drafts", "", self.drafts.waiting, self._offer_first)

    def _offer_first(self, drafts: Future[list[Draft]]) -> None:
        left = self.session.document.left
        waiting = [draft for draft in drafts.result() if draft.state.identity not in left]
        if self.quiet or not waiting:
            return
        first, others = waiting[0], len(waiting) - 1
        text = f"{_title(first.state.draft.title)} has unsaved edits from last time."
        if others:
            text += f" File → Unsaved work has {others} more."
        actions = {"Restore": self.restore, "Discard": self.drafts.discard}
        self.notice.tell(
            text, {name: partial(self._then_offer, act, first) for name, act in actions.items()}
        )

    def offer_earlier_attempt(self) -> None:
        """A challenge that is opened again looks as if the student's work on it had gone."""
        opened = self.session.document.state

        def offer(drafts: Future[list[Draft]]) -> None:
            attempts = [draft for draft in drafts.result() if draft.state.path == opened.path]
            if attempts and self.session.document.state.identity == opened.identity:
                go_on = {"Go on from there": partial(self.restore, attempts[0])}
                self.notice.tell("You have worked on this before, and that work is kept.", go_on)

        if _is_challenge(opened) and opened.path and not self.quiet:
            self.keep()
            self.session.background.run("attempts", "", self.drafts.waiting, offer)

    def _then_offer(self, action: Callable[[Draft], None], draft: Draft) -> None:
        action(draft)
        self.offer()

    def fill_menu(self, menu: QMenu) -> None:
        self.keep()
        waiting = self.drafts.waiting()
        for draft in waiting:
            when = time.strftime("%d %b, %H:%M", time.localtime(draft.written))
            where = f"{shortened(file.name, 30)}, " if (file := draft.state.file) else ""
            text = f"{shortened(draft.state.draft.title, 60)}  ({where}{when})"
            add_menu_item(
                menu, text, partial(self.restore, draft), tip=str(draft.state.file or text)
            )
        menu.addSeparator()
        add_menu_item(menu, "Discard all of these…", partial(self._ask_to_discard, waiting))
        menu.setEnabled(bool(waiting))

    def _ask_to_discard(self, drafts: list[Draft]) -> None:
        titles = ", ".join(_title(draft.state.draft.title) for draft in drafts)
        self.notice.tell(
            f"Discard the unsaved edits of {shortened(titles, 300)}?",
            {"Discard": lambda: list(map(self.drafts.discard, drafts))},
        )

    def restore(self, draft: Draft) -> None:
        """The menu and the notice may both have offered it, so it may have been edited since."""
        finish_typing()
        document, identity = self.session.document, draft.state.identity
        if identity == document.state.identity:
            return
        state = document.left.get(identity, draft.state)
        self.session.open(state, recorded := recorded_runs(state))
        self.drafts.adopt(draft)
        self.restored.emit(is_challenge := _is_challenge(state) and not recorded)
        if not (recorded or is_challenge):
            self.session.race.play()


def _is_challenge(state: State) -> bool:
    return bool(state.draft.lesson and state.draft.lesson.challenge)


def _title(title: str) -> str:
    return f"“{shortened(title, 70)}”"
