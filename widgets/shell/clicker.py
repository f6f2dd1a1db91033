"""The keys that walk a lesson where no control has a use for them: arrows, and numbers."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QWidget

from explorer.session.ballot_player import BallotPlayer, Choice
from explorer.session.class_player import ClassPlayer
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.views.lessons.screen_view import ScreenView

_Key = Qt.Key
_ARROWS = {
    _Key.Key_Right: "next",
    _Key.Key_Down: "next",
    _Key.Key_Left: "previous",
    _Key.Key_Up: "previous",
}
_PAGES = {_Key.Key_PageDown: "next", _Key.Key_PageUp: "previous"}  # shortcuts, but for a ballot
_BALLOT_KEYS: dict[int, Choice] = {
    _Key.Key_1: "left",
    _Key.Key_2: "right",
    _Key.Key_3: "skip",
    _Key.Key_Backspace: "take_back",
}
_CHOOSING_MILLISECONDS = 1200  # without a further press, after which a ballot's choice is taken
_NUMBER_SECONDS = 3.0  # after which a stray digit is forgotten
_NEXT_FIELD = {
    **dict.fromkeys([_Key.Key_Return, _Key.Key_Enter, _Key.Key_Space, _Key.Key_Comma], 1),
    _Key.Key_Down: 1,
    _Key.Key_Up: -1,
}


class Clicker(QObject):
    """A filter for a window. It gets only the keys that the widgets have passed on."""

    def __init__(
        self,
        window: QWidget,
        lesson: QWidget,
        classes: ClassPlayer,
        commands: Mapping[str, QAction],
        is_covered: Callable[[], bool],
    ) -> None:
        """It acts only while the `lesson` is on show. Nobody votes on a slide that `is_covered`."""
        super().__init__(window)
        self.lesson, self.commands = lesson, commands
        self.classes, self.player = classes, classes.player
        self._number, self._typed_at = "", 0.0  # of a slide, as far as it has been typed
        self._tab = QShortcut(QKeySequence("Tab"), window)  # or Tab would only move the focus
        self._tab.setEnabled(False)
        self._tab.activated.connect(self._count_next)
        self._is_covered = is_covered
        self.choosing = QTimer(self, singleShot=True, interval=_CHOOSING_MILLISECONDS)
        self.choosing.timeout.connect(self._take_pointed)
        window.installEventFilter(self)

    def _action(self, event: QKeyEvent) -> Callable[[], object] | None:
        key, player, presenting = event.key(), self.player, theme.now().presenting
        if event.modifiers() & (
            Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        ):
            return None
        focused = QApplication.focusWidget()
        typing = isinstance(focused, QLineEdit | QPlainTextEdit)
        if not self.lesson.isVisible() or (typing and not presenting):
            return None
        if player.poll.counting is not None and (counts := self._counting_action(key)):
            return counts
        ballot = None if typing or self._is_covered() else player.ballot
        if ballot and (votes := self._voting_action(ballot, key)):
            return votes
        # At a desk, arrows never lead away from homework that was opened by itself.
        if key in _ARROWS and (presenting or player.has_screen or player.is_in_class):
            return self.commands[_ARROWS[_Key(key)]].trigger
        asked = player.lesson.prediction if player.is_asking else None
        if asked and 0 <= key - _Key.Key_1 < len(asked.options):
            return partial(player.make_guess, key - _Key.Key_1)
        if player.question and not typing and (answers := self._answering_action(key)):
            return answers
        if presenting and player.on_screen and not typing and (jumps := self._jumping_action(key)):
            return jumps
        if key in (_Key.Key_Return, _Key.Key_Enter) and presenting and focused:
            return focused.clearFocus  # or the field would keep the clicker's arrows for itself
        return None

    def _voting_action(self, ballot: BallotPlayer, key: int) -> Callable[[], object] | None:
        moves = _ARROWS | _PAGES
        if key in moves:
            return partial(self._press_on_ballot, ballot, moves[_Key(key)])
        is_vote = key in _BALLOT_KEYS and (key == _Key.Key_Backspace or not ballot.is_complete)
        return partial(ballot.take, _BALLOT_KEYS[key]) if is_vote else None

    def _press_on_ballot(self, ballot: BallotPlayer, move: str) -> None:
        if ballot.press(1 if move == "next" else -1):
            self.choosing.start()
        else:
            self.commands[move].trigger()

    def _take_pointed(self) -> None:
        if ballot := self.player.ballot:
            if self._is_covered():
                ballot.cancel()
            else:
                ballot.take_pointed()

    def _answering_action(self, key: int) -> Callable[[], object] | None:
        player, number = self.player, key - _Key.Key_1
        asking, question = player.questions, player.question
        if question and 0 <= number < len(question.options):
            return partial(asking.pick, number)
        if 0 <= number < len(asking.dials):
            if (dial := asking.dials[number]).values:
                return partial(asking.turn, dial)
            screen = self.lesson.findChild(ScreenView)  # the lecturer's own has no field
            return screen.begin_typing if screen else None
        if key in (_Key.Key_Return, _Key.Key_Enter) and player.settling_title and not self._number:
            return player.show_settling_screen
        return asking.reveal if key == _Key.Key_A else None

    def _jumping_action(self, key: int) -> Callable[[], object] | None:
        """As in other programs for slides: Home, or a slide's number and Enter."""
        number = self._number if time.monotonic() < self._typed_at + _NUMBER_SECONDS else ""
        if key == _Key.Key_Home:
            return partial(self._jump, 1)
        if _Key.Key_0 <= key <= _Key.Key_9:
            return partial(self._note_number, f"{number[:4]}{key - _Key.Key_0}")
        if key in (_Key.Key_Return, _Key.Key_Enter) and number:
            return partial(self._jump, int(number))
        return None

    def _note_number(self, number: str) -> None:
        self._number, self._typed_at = number, time.monotonic()

    def _jump(self, number: int) -> None:
        self._number = ""
        self.classes.jump_to_number(number)

    def _count_next(self) -> None:
        self.player.count_hands((self.player.poll.counting or 0) + 1)

    def _counting_action(self, key: int) -> Callable[[], object] | None:
        """While a show of hands is typed in, the keys work as in a column of fields."""
        player, poll, options = self.player, self.player.poll, self.player.option_count
        if _Key.Key_0 <= key <= _Key.Key_9:
            return partial(player.set_poll, poll.with_digit(key - _Key.Key_0, options))
        if key == _Key.Key_Backspace:
            return partial(player.set_poll, poll.without_last_digit(options))
        if key in _NEXT_FIELD:
            return partial(player.count_hands, (poll.counting or 0) + _NEXT_FIELD[_Key(key)])
        return None

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            self._tab.setEnabled(self.player.poll.counting is not None)
        if not isinstance(event, QKeyEvent) or not (action := self._action(event)):
            return False
        if event.type() == QEvent.Type.ShortcutOverride:  # a number would choose a view instead
            event.accept()
        elif event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            action()
        return True
