"""A lesson's tile in the gallery. Its picture is of the task, so it gives no result away."""

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from explorer.lessons.library import LibraryEntry
from explorer.session.prepared import to_download
from explorer.spec.problems import BadInputError
from explorer.spec.task import FromFile
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.registry import task_of
from explorer.tasks.task import SOURCE, Ints
from widgets.kit import theme
from widgets.kit.controls import claim_space_key
from widgets.kit.guard import guarded
from widgets.kit.markers import draw_marker
from widgets.kit.plain_text import set_tooltip

_WRAP = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
_MOST_TOKENS = 16


class Tile(QAbstractButton):
    def __init__(self, entry: LibraryEntry, number: str) -> None:
        super().__init__()
        self.entry, self.number, self.prepared = entry, number, False
        self.downloads = to_download(entry.experiment) if entry.experiment else []
        self.title = entry.experiment.title if entry.experiment else entry.path.name
        self.setAccessibleName(f"{self.title} {entry.audience}".strip())
        set_tooltip(self, entry.error or (entry.experiment.description if entry.experiment else ""))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self._links: Ints | None = None

    def sizeHint(self) -> QSize:
        return QSize(theme.px(280), theme.px(104))

    @guarded
    def event(self, event: QEvent) -> bool:
        return claim_space_key(event) or super().event(event)

    def _needs(self) -> Ints:
        """Which inputs hold each answer, in one example."""
        if self._links is None:
            self._links = np.zeros((1, 8), dtype=np.int64)
            with suppress(BadInputError):
                experiment = self.entry.experiment
                if experiment and isinstance(
                    experiment.task, FromFile | PretrainedSpec
                ):  # slow to read
                    earlier = np.tri(6, k=-1, dtype=np.int64) * (experiment.task.kind != "table")
                    self._links = SOURCE * earlier
                elif experiment and not (experiment.task.version or experiment.task.problem()):
                    task = task_of(experiment.task)
                    drawn = task.batch(task.draw(np.random.default_rng(1), 1, task.sizes[-1]))
                    self._links = task.needs(drawn.row(0))
        return self._links

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        entry, px = self.entry, theme.px
        box = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = "weight" if self.hasFocus() else "muted" if self.underMouse() else "border"
            painter.setPen(QPen(theme.colour(edge), 2 if self.hasFocus() else 1))
            painter.setBrush(theme.colour("bad_fill" if entry.error else "card"))
            painter.drawRoundedRect(box, 10, 10)
            text = box.adjusted(px(12 if entry.error else 102), px(9), -px(8), -px(8))
            painter.setPen(theme.colour("text"))
            painter.setFont(theme.font(13.5, bold=True))
            painter.drawText(text, _WRAP, self.title)
            painter.setFont(theme.font(11.5))
            if not entry.experiment:
                painter.setPen(theme.colour("bad"))
                painter.drawText(text.adjusted(0, px(20), 0, 0), _WRAP, entry.error)
                return
            seconds, own = entry.lesson.seconds, entry.experiment.task.own_model
            facts = [
                self.number,
                own.name if own else type(entry.experiment.task).title,
                f"{seconds:.0f} s" * bool(seconds),
                "prepared" * self.prepared,
            ]
            facts = [self.number, "needs a download"] if self.downloads else facts
            painter.setPen(theme.colour("muted"))
            if entry.audience:
                text.setLeft(self._paint_audience(painter, text) + px(6))
            said = painter.fontMetrics().elidedText(
                " · ".join(filter(None, facts)), Qt.TextElideMode.ElideRight, int(text.width())
            )
            painter.drawText(text, Qt.AlignmentFlag.AlignBottom, said)
            picture = QRectF(px(9), px(9), px(84), box.height() - px(16))
            self._paint_task(painter, picture)
            models = [own] if own else entry.experiment.models
            for index, model in enumerate(models):
                x = picture.center().x() + (index - (len(models) - 1) / 2) * min(
                    px(13), px(76) / len(models)
                )
                draw_marker(painter, QPointF(x, picture.bottom() - px(9)), model.colour, px(3.5))

    def _paint_audience(self, painter: QPainter, within: QRectF) -> float:
        """A badge in the lower left corner. Returns where it ends."""
        words, metrics = self.entry.audience, painter.fontMetrics()
        tone = "good" if self.entry.lesson.for_students else "warn"
        width, height = metrics.horizontalAdvance(words) + theme.px(10), metrics.height()
        badge = QRectF(within.left(), within.bottom() - height, width, height)
        painter.save()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(f"{tone}_fill"))
        painter.drawRoundedRect(badge.adjusted(0, -2, 0, 2), 5, 5)
        painter.setPen(theme.colour(tone))
        painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, words)
        painter.restore()
        return badge.right()

    def _paint_task(self, painter: QPainter, box: QRectF) -> None:
        """Inputs along the top, answers below, and a line from each answer to where it lies."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("inset"))
        painter.drawRoundedRect(box, 7, 7)
        needs = self._needs()
        answers, length = needs.shape[0], max(needs.shape)
        top, bottom = box.top() + theme.px(12), box.bottom() - theme.px(26)

        def x(position: float) -> float:
            return box.left() + 8 + (box.width() - 16) * position / max(1, length - 1)

        sources = np.argwhere(needs == SOURCE)
        painter.setPen(QPen(theme.colour("weight", 0.7 if len(sources) < 30 else 0.25), 1))
        for answer, source in sources[:: max(1, len(sources) // 150)]:
            painter.drawLine(QPointF(x(source), top), QPointF(x(length - answers + answer), bottom))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("muted"))
        radius = 1.8 if length <= _MOST_TOKENS else 1.1
        for position in range(0, length, max(1, length // 24)):
            painter.drawEllipse(QPointF(x(position), top), radius, radius)
        for position in range(length - answers, length, max(1, length // 24)):
            painter.drawEllipse(QPointF(x(position), bottom), radius, radius)
