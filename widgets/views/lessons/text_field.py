"""A box for prose that is part of the experiment."""

from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QResizeEvent

from explorer.session import authoring
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.problems import BadInputError, Where
from widgets.kit.guard import guarded
from widgets.kit.text_entry import ProseField

_MOST_LINES = 30


class TextField(ProseField):
    def __init__(self, session: Session, where: Where, name: str, lines: int = 3) -> None:
        super().__init__(name)
        self.session, self.where = session, where
        self._least = lines
        self._shown: object = None  # the experiment and the stored text that it last agreed with
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.textChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        """Grow with the text, so that the panel is all that scrolls."""
        metrics, room = self.fontMetrics(), QRect(0, 0, self.viewport().width() - 10, 0)
        needed = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self.toPlainText()).height()
        lines = min(max(self._least, round(needed / metrics.lineSpacing())), _MOST_LINES)
        self.setFixedHeight((metrics.lineSpacing() + 1) * lines + 18)

    def stored(self) -> str:
        try:
            return str(edits.value_at(self.session.document.state.draft, self.where))
        except BadInputError:
            return ""

    def refresh(self) -> None:
        """Text that was refused, such as too long a title, stays to be mended."""
        text = self.stored()
        shown = self.session.document.state.identity, text
        if shown != self._shown and not self.has_uncommitted_text:
            self._shown = shown
            self.show_text(text)

    def commit(self) -> None:
        write = partial(authoring.write, where=self.where, value=self.toPlainText())
        self.session.edit(write, self.where, gesture=self.where)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()
