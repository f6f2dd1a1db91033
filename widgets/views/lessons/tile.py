"""A lesson's tile in the gallery. Its picture is of the task, so it gives no result away."""

from contextlib import suppress
from functools import cached_property

import numpy as np
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.text import width_of, wrapped
from explorer.figures.task_sketch import draw_picture_sketch, draw_task_sketch, sample_picture
from explorer.lessons.class_slides import minutes_of, screens_of, with_titles
from explorer.lessons.glossary import plain
from explorer.lessons.library import LibraryEntry
from explorer.session.prepared import to_download
from explorer.session.progress import Progress
from explorer.spec.experiment import Experiment
from explorer.spec.patches import Pixels
from explorer.spec.problems import BadInputError
from explorer.spec.task import FromFile
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.registry import task_of
from explorer.tasks.task import SOURCE, Ints
from widgets.kit import theme
from widgets.kit.controls import claim_space_key
from widgets.kit.guard import guarded
from widgets.kit.painting import paint_widget, rect_of
from widgets.kit.plain_text import set_tooltip


class Tile(QAbstractButton):
    def __init__(self, entry: LibraryEntry, number: str) -> None:
        super().__init__()
        self.entry, self.number, self.prepared = entry, number, False
        self.downloads = to_download(entry.experiment) if entry.experiment else []
        self.title = plain(entry.title)
        self.is_finished, self.progress_words = False, ""
        self.setAccessibleName(f"{self.title} {entry.audience}".strip())
        description = plain(entry.experiment.description) if entry.experiment else ""
        set_tooltip(self, entry.error or description)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def show_progress(self, progress: Progress | None) -> None:
        lesson = self.entry.lesson
        self.is_finished = bool(progress and progress.is_finished(self.entry))
        if self.is_finished:
            self.progress_words = "solved" if lesson.challenge else "finished"
        elif progress and (done := progress.questions_done(self.entry)):
            self.progress_words = f"{done} of {len(lesson.questions)} questions"
        self.setAccessibleDescription(self.progress_words)

    def sizeHint(self) -> QSize:
        return QSize(theme.px(280), theme.px(104))

    @guarded
    def event(self, event: QEvent) -> bool:
        return claim_space_key(event) or super().event(event)

    @cached_property
    def _needs(self) -> Ints:
        """Which inputs hold each answer, in one example."""
        task = self.entry.experiment.task if self.entry.experiment else None
        if isinstance(task, FromFile | PretrainedSpec):  # slow to read, so it is only suggested
            if task.kind == "table":
                return np.zeros((6, 6), dtype=np.int64)
            return SOURCE * np.tri(6, k=-1, dtype=np.int64)
        with suppress(BadInputError):
            if task and not (task.version or task.problem()):
                made = task_of(task)
                drawn = made.batch(made.draw(np.random.default_rng(1), 1, made.sizes[-1]))
                return made.needs(drawn.row(0))
        return np.zeros((1, 8), dtype=np.int64)

    @cached_property
    def _picture(self) -> Pixels | None:
        return sample_picture(self.entry.experiment) if self.entry.experiment else None

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        paint_widget(self)

    def draw(self, drawing: Drawing) -> None:
        entry, px = self.entry, theme.px
        box = rect_of(self).adjusted(1, 1, -1, -1)
        edge = "weight" if self.hasFocus() else "muted" if self.underMouse() else "border"
        fill = "bad_fill" if entry.error else "card"
        drawing.rectangle(box, fill, edge, 10, 2 if self.hasFocus() else 1)
        words = box.adjusted(px(12 if entry.error else 102), px(9), -px(8), -px(8))
        if not entry.experiment:
            _draw_from_top(drawing, words._replace(height=px(20)), self.title, px(13.5), bold=True)
            _draw_from_top(drawing, words.adjusted(0, px(20), 0, 0), entry.error, px(11.5), "bad")
            return
        _draw_from_top(drawing, words.adjusted(0, 0, 0, -px(15)), self.title, px(13.5), bold=True)
        left, y = words.left, words.bottom - px(7)
        if entry.audience:
            left = self._draw_audience(drawing, left, y) + px(6)
        if self.is_finished:
            drawing.verdict((left + px(6), y), px(11), right=True)
            left += px(17)
        facts, most = self._facts(entry.experiment), words.right - left
        drawing.text((left, y), facts, px(11.5), "muted", most=most, shrink=False)
        own = entry.experiment.task.own_model
        colours = [model.colour for model in ([own] if own else entry.experiment.models)]
        picture = Rect(px(9), px(9), px(84), box.height - px(16))
        if self._picture is None:
            draw_task_sketch(self._needs, colours, drawing, picture)
        else:
            draw_picture_sketch(self._picture, colours, drawing, picture)

    def _facts(self, experiment: Experiment) -> str:
        facts = [self.number] if self.number else []
        if self.progress_words:
            return " · ".join([*facts, self.progress_words])
        if self.downloads:
            return " · ".join([*facts, "needs a download"])
        if self.entry.lesson.slides and not self.entry.lesson.challenge:
            facts.append(f"{minutes_of(with_titles(screens_of(self.entry))):.0f} min")
        if self.prepared:
            facts.append("prepared")
        own = experiment.task.own_model
        facts.append(own.name if own else type(experiment.task).title)
        return " · ".join(facts)

    def _draw_audience(self, drawing: Drawing, left: float, y: float) -> float:
        """A badge that says who the lesson is for. Returns where it ends."""
        words, size = self.entry.audience, theme.px(11.5)
        tone = "good" if self.entry.lesson.for_students else "warn"
        badge = Rect(left, y - 0.78 * size, width_of(words, size) + theme.px(10), 1.56 * size)
        drawing.rectangle(badge, f"{tone}_fill", None, 5)
        drawing.text(badge.centre, words, size, tone, "centre")
        return badge.right


def _draw_from_top(
    drawing: Drawing, box: Rect, text: str, size: int, ink: str = "text", *, bold: bool = False
) -> None:
    """In as many lines as the box holds. The last ends in an ellipsis if more are needed."""
    lines, pitch = wrapped(text, size, box.width, bold=bold), 1.22 * size
    last = max(0, int(box.height / pitch) - 1)
    for number, line in enumerate([*lines[:last], " ".join(lines[last:])]):
        at = box.left, box.top + (number + 0.5) * pitch
        drawing.text(at, line, size, ink, bold=bold, most=box.width, shrink=False)
