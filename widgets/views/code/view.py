"""The selected model as a PyTorch script that needs nothing of this app."""

import keyword
import re
from itertools import groupby

from PySide6.QtGui import QFontMetricsF, QSyntaxHighlighter
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from explorer.analysis.questions import Script
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Text
from explorer.drawing.theme import Colour, colour
from explorer.engine.messages import Probe, Unanswered
from explorer.figures.plots import NO_MODELS
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from widgets.kit import theme
from widgets.kit.controls import Button
from widgets.kit.guard import guarded
from widgets.kit.layouts import row
from widgets.kit.roles import set_role
from widgets.kit.titled import TitledCard
from widgets.views.view import ModelTabs, View

_UNFOLDED = 100  # lines
_ROW = re.compile(r" *[\[(\d]|[A-Za-z0-9+/]{100}")  # of a table, or of weights in base64
_TOKENS = re.compile(
    rf"(?P<muted>#.*)|(?P<key>\"[^\"]*\"|'[^']*')|(?P<query>\b(?:{'|'.join(keyword.kwlist)})\b)"
    r"|(?P<value>\b\d[\d_.e-]*)"
)


def script_probe(runs: ModelRuns) -> Probe:
    """Asked at step 0, since a script holds no weights but those that its model starts from."""
    return Probe(runs.history.spec.key, 0, Script(runs.entrant.steps, runs.model.name))


def folded(script: str) -> str:
    """With only the first and last few of the lines of a table, a text's tokens or a tensor."""
    shown = []
    for is_row, group in groupby(script.split("\n"), lambda line: bool(_ROW.match(line))):
        lines = list(group)
        if is_row and len(lines) > _UNFOLDED:
            note = f"# … {len(lines) - 10:,} more lines. Copy and Export include them."
            lines[5:-5] = [lines[4].removesuffix(lines[4].lstrip()) + note]
        shown += lines
    return "\n".join(shown)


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


class _Code(QPlainTextEdit):
    def draw(self, drawing: Drawing) -> None:
        """The lines that are in sight, in pieces of one colour."""
        size, metrics = self.font().pixelSize(), QFontMetricsF(self.font())
        offset = self.contentOffset() + self.viewport().pos()
        block = self.firstVisibleBlock()
        while block.isValid():
            line, text = self.blockBoundingGeometry(block).translated(offset), block.text()
            if line.top() > self.height():
                break
            inks = [colour("text")] * len(text)
            for part in block.layout().formats():
                own = part.format.foreground().color()
                ink = Colour(own.red(), own.green(), own.blue())
                inks[part.start : part.start + part.length] = [ink] * part.length
            x = line.left() + self.document().documentMargin()
            for ink, letters in groupby(zip(inks, text, strict=False), lambda pair: pair[0]):
                piece = "".join(letter for _, letter in letters)
                box = Rect(x, line.top(), metrics.horizontalAdvance(piece), metrics.height())
                drawing.marks.append(Text(box, piece, size, ink, is_code=True))
                x = box.right
            block = block.next()


class CodeView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models = ModelTabs(session)
        self.tools.setLayout(row(self.models))
        self.code = _Code(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.code.setAccessibleName("The model's code")
        self.code.setTabChangesFocus(True)
        set_role(self.code, "code")
        self._colours = _Colours(self.code.document())
        title = "This model, its task and its training loop. It needs only torch and NumPy."
        self.setLayout(
            row(TitledCard(title, (self.code, 1), controls=[Button("Copy", self._copy)]))
        )
        self._shown: tuple[str, object] = "", None

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        runs = frame.selected
        return ProbeRequests(
            later=[script_probe(runs)] if runs and 0 in runs.history.snapshots else []
        )

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        found = frame.answers(script_probe(frame.selected)) if frame.selected else None
        placeholder = (
            found.reason
            if isinstance(found, Unanswered)
            else frame.placeholder(frame.selected)
            if frame.selected
            else NO_MODELS
        )
        text = found if isinstance(found, str) else ""
        self.code.setPlaceholderText(placeholder)
        if (text, theme.now()) != self._shown:
            self._shown = text, theme.now()
            self.code.setPlainText(folded(text))

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._shown[0])
