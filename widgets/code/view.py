"""The selected model as a PyTorch script that needs nothing of this app."""

import keyword
import re

from PySide6.QtGui import QSyntaxHighlighter
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from explorer.engine.messages import Probe, Unanswered
from explorer.results.questions import Script
from explorer.session.frame import Frame, Wishes
from explorer.session.lane import Lane
from explorer.session.session import Session
from widgets import theme
from widgets.controls import Button, row, set_role
from widgets.guard import guarded
from widgets.view import NO_MODELS, ModelTabs, Titled, View

_TOKENS = re.compile(
    rf"(?P<muted>#.*)|(?P<key>\"[^\"]*\"|'[^']*')|(?P<query>\b(?:{'|'.join(keyword.kwlist)})\b)"
    r"|(?P<value>\b\d[\d_.e-]*)"
)


def script_probe(lane: Lane) -> Probe:
    """Asked at step 0, since the script does not depend on the weights."""
    return Probe(lane.history.spec.key, 0, Script(lane.entrant.steps, lane.model.name))


class _Colours(QSyntaxHighlighter):
    @guarded
    def highlightBlock(self, text: str) -> None:
        inside = self.previousBlockState() == 1
        quotes = text.count('"""')
        self.setCurrentBlockState(int(inside != bool(quotes % 2)))
        if inside or quotes:
            self.setFormat(0, len(text), theme.colour("key"))
            return
        for match in _TOKENS.finditer(text):
            self.setFormat(match.start(), len(match[0]), theme.colour(match.lastgroup or "text"))


class CodeView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models = ModelTabs(session)
        self.tools.setLayout(row(self.models))
        self.code = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.code.setAccessibleName("The model's code")
        self.code.setTabChangesFocus(True)
        set_role(self.code, "code")
        self._colours = _Colours(self.code.document())
        title = "This model, its task and its training loop. It needs only torch and NumPy."
        self.setLayout(row(Titled(title, (self.code, 1), controls=[Button("Copy", self._copy)])))
        self._shown: object = None

    def wishes(self, frame: Frame) -> Wishes:
        lane = frame.lane
        return Wishes(later=[script_probe(lane)] if lane and 0 in lane.history.snapshots else [])

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        found = frame.answers(script_probe(frame.lane)) if frame.lane else None
        excuse = (
            found.reason
            if isinstance(found, Unanswered)
            else frame.excuse(frame.lane)
            if frame.lane
            else NO_MODELS
        )
        text = found if isinstance(found, str) else ""
        self.code.setPlaceholderText(excuse)
        if (text, theme.now()) != self._shown:
            self._shown = text, theme.now()
            self.code.setPlainText(text)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.code.toPlainText())
