"""One diagnosis, with a button for its remedy and one for its lesson."""

from functools import cache, partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QBoxLayout, QMenu, QSizePolicy

from explorer.analysis.diagnoses import Diagnosis
from explorer.files.presets import presets
from explorer.lessons.library import shipped_entry
from explorer.session.compound_edits import with_remedy
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.run import Entrant
from widgets.kit import theme
from widgets.kit.controls import Button, Label, MenuButton
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.menus import add_menu_item
from widgets.kit.plain_text import set_tooltip

Detail = Literal["title", "menu", "buttons", "evidence"]  # a menu stands in for the buttons


@cache
def _title_of(lesson: str) -> str:
    return shipped_entry(presets()[lesson]).title


def _wrapped(text: str, metrics: QFontMetrics, width: int) -> list[str]:
    """A button does not break its own lines."""
    lines: list[str] = []
    for word in text.split():
        if lines and metrics.horizontalAdvance(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


class DiagnosisNote(Box):
    def __init__(self, session: Session, *, in_one_row: bool = False) -> None:
        self.session = session
        self.title, self.evidence = Label("", "warn", wrap=True), Label("", "small", wrap=True)
        self.title.setProperty("thin", True)
        self.remedy = Button("", self._apply, "small")
        self.lesson = Button("Lesson  ›", self._open_lesson, "link")
        self.menu = MenuButton("Try ▾", self._offer, "link", tip="What should help")
        for button in (self.remedy, self.lesson, self.menu):
            button.setProperty("control", True)
        self._buttons = row(self.remedy, self.lesson, STRETCH, spacing=2)
        self._buttons.setAlignment(self.lesson, Qt.AlignmentFlag.AlignLeft)
        if in_one_row:
            self.title.setWordWrap(False)
            self.title.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            super().__init__(
                column(row(self.title, self.menu, self._buttons), self.evidence, spacing=1)
            )
        else:
            heading = row((self.title, 1), self.menu, spacing=0)
            super().__init__(column(heading, self.evidence, self._buttons, spacing=3))
        self._shown: tuple[Entrant, Diagnosis] | None = None

    def show_diagnosis(
        self, runs: ModelRuns, diagnosis: Diagnosis, title: str, detail: Detail, width: int
    ) -> None:
        """The buttons fit into `width`. The evidence is also the title's tooltip."""
        self._shown, remedy = (runs.entrant, diagnosis), diagnosis.remedy
        self.title.show_text(title, "warn" if diagnosis.is_fault else "small")
        set_tooltip(self.title, diagnosis.evidence)
        self.evidence.show_text(diagnosis.evidence if detail == "evidence" else "")
        self.menu.setVisible(detail == "menu" and bool(remedy or diagnosis.lesson))
        has_buttons = detail in ("buttons", "evidence")
        has_lesson = bool(diagnosis.lesson) and has_buttons and not theme.now().presenting
        self.lesson.setVisible(has_lesson)
        if has_lesson:
            invitation = f"Open the lesson “{_title_of(diagnosis.lesson)}”"
            self.lesson.setAccessibleName(invitation)
            set_tooltip(self.lesson, f"{invitation}. Undo brings you back here.")
        self.remedy.setVisible(remedy is not None and has_buttons)
        if remedy:
            lines = _wrapped(remedy.text, self.remedy.fontMetrics(), width - theme.px(20))
            self.remedy.show_text("\n".join(lines))
            self.remedy.setAccessibleName(remedy.text)
            set_tooltip(self.remedy, f"{remedy.text}, and train again. Undo takes it back.")
        needed = self.remedy.sizeHint().width() + self.lesson.sizeHint().width()
        across, down = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        self._buttons.setDirection(down if has_lesson and needed >= width else across)

    def _offer(self, menu: QMenu) -> None:
        if not self._shown:
            return
        diagnosis = self._shown[1]
        if diagnosis.remedy:
            add_menu_item(menu, diagnosis.remedy.text, self._apply, tip=diagnosis.evidence)
        if diagnosis.lesson:
            add_menu_item(
                menu, f"Open the lesson “{_title_of(diagnosis.lesson)}”", self._open_lesson
            )

    def _apply(self) -> None:
        if self._shown and (remedy := self._shown[1].remedy):
            entrant = self._shown[0]
            self.session.edit_and_train(
                partial(
                    with_remedy, remedy=remedy, name=entrant.model.name, variant=entrant.variant
                )
            )

    def _open_lesson(self) -> None:
        if self._shown:
            self.session.set_lesson_to_open(presets()[self._shown[1].lesson])
