"""Claims with their verdicts."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.screens.composing import basis_of, evidence, what_goal_leaves_unsaid
from explorer.screens.screen import STATUS
from widgets.kit.controls import Label
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.plain_text import set_tooltip

_SECRET = "A claim is tested here when training gets that far."


class _Row(QWidget):
    def __init__(self, form: str) -> None:
        super().__init__()
        self.status, self.text = Label(), Label("", wrap=True)
        self.detail = Label("", "small", wrap=True)
        self.status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.status.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.status.setProperty("thin", True)
        if form == "narrow":
            self.setLayout(column(row(self.status, STRETCH), self.text, self.detail, spacing=2))
        else:
            self.setLayout(
                row(self.status, (column(self.text, self.detail, spacing=0), 1), spacing=8)
            )


class ClaimList(QWidget):
    """`form` is "line" above a view, or "narrow" in the panel."""

    def __init__(self, form: str) -> None:
        super().__init__()
        self.form = form
        self.rows: list[_Row] = []
        self._column = column(spacing=2 if form == "line" else 9)
        self.setLayout(self._column)

    def show_verdicts(
        self, findings: Findings, indices: Sequence[int], *, changed: bool, secret: bool
    ) -> None:
        """While they are `secret`, pending claims do not give the prediction away."""
        verdicts = [findings.verdicts[i] for i in indices if 0 <= i < len(findings.verdicts)]
        self.setVisible(bool(verdicts))
        while len(self.rows) < len(verdicts):
            self.rows.append(_Row(self.form))
            self._column.addWidget(self.rows[-1])
        for index, row_ in enumerate(self.rows):
            row_.setVisible(index < len(verdicts))
        for row_, verdict in zip(self.rows, verdicts, strict=False):
            claim, hidden = verdict.claim, secret and verdict.status == "pending"
            row_.status.show_text(*STATUS[verdict.status])
            row_.status.setMinimumWidth(row_.status.fontMetrics().horizontalAdvance("pending") + 16)
            measured = evidence(verdict, changed=changed)
            basis = basis_of(claim, findings)
            text = _SECRET if hidden else glossary.plain(verdict.text)
            if findings.are_goals:
                row_.text.setText(f"{text} {what_goal_leaves_unsaid(verdict, findings)}".strip())
                row_.detail.hide()
            elif self.form == "line":
                pending = verdict.status == "pending"
                explained = verdict.status == "fails" or (changed and not pending)
                row_.text.setText(f"{text}  {measured}" if explained else text)
                row_.detail.hide()
            else:
                row_.text.setText(text)
                row_.detail.show_text("" if hidden else f"{measured}. {basis}".lstrip(". "))
            set_tooltip(row_, "" if hidden else f"{measured}\n{basis}".strip())
