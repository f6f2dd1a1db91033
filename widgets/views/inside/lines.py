"""Attention drawn as messages that pass from keys to queries."""

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from explorer.drawing.picture import Picture
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.markers import draw_verdict

_FAINTEST = 0.02
_MOST_LINES = 400
_CENTRE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


class Lines(QWidget):
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.message = ""
        self._hovered: int | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Messages between tokens")

    def show_picture(self, picture: Picture | None) -> None:
        self.picture = picture
        self.update()

    def show_message(self, message: str) -> None:
        self.message = message
        self.show_picture(None)

    def _x(self, index: int, count: int) -> float:
        left = theme.px(58)
        return left + (self.width() - left) * (index + 0.5) / count

    def _query_at(self, event: QMouseEvent) -> int | None:
        count, left = len(self.picture.rows) if self.picture else 0, theme.px(58)
        index = int((event.position().x() - left) * count // max(1, self.width() - left))
        return index if 0 <= index < count else None

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (query := self._query_at(event)) != self._hovered:
            self._hovered = query
            self.update()

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (query := self._query_at(event)) is not None:
            self.clicked.emit(query)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("muted"))
            if not (picture := self.picture):
                painter.drawText(self.rect(), _CENTRE, self.message)
                return
            weights = np.nan_to_num(picture.values, posinf=0)
            focus = self._hovered if self._hovered is not None else picture.row
            focus = focus if focus is not None and focus < len(weights) else None
            top, bottom = theme.px(36), self.height() - theme.px(46)
            painter.setFont(theme.font(12))
            for y, word in (
                (top - 12, "key"),
                (bottom + 12, "query"),
                (bottom + theme.px(36), "answer" * any(picture.chips)),
            ):
                painter.drawText(QPointF(0, y + 4), word)
            self._paint_lines(painter, weights, focus, top + 3, bottom - 3)
            self._paint_tokens(painter, picture, focus, top, bottom)

    def _paint_lines(
        self, painter: QPainter, weights: Any, focus: int | None, top: float, bottom: float
    ) -> None:
        queries, keys = weights.shape
        faintest = min(_FAINTEST, 1 / keys)
        ranks = weights + (np.arange(queries) == focus)[:, None] * (weights > faintest)
        thickest = min(theme.px(7), max(1.5, self.width() / keys / 4))
        strongest = np.argpartition(ranks, -min(ranks.size, _MOST_LINES), axis=None)[-_MOST_LINES:]
        for query, key in zip(*np.unravel_index(strongest, weights.shape), strict=True):
            if (weight := float(weights[query, key])) > faintest:
                strength = (0.12 + 0.8 * weight) * (1 if focus in (None, query) else 0.15)
                start, end = (
                    QPointF(self._x(key, keys), top),
                    QPointF(self._x(query, queries), bottom),
                )
                path, bend = QPainterPath(start), QPointF(0, (bottom - top) / 3)
                path.cubicTo(start + bend, end - bend, end)
                painter.strokePath(
                    path, QPen(theme.colour("weight", strength), 0.6 + thickest * weight)
                )

    def _paint_tokens(
        self, painter: QPainter, picture: Picture, focus: int | None, top: float, bottom: float
    ) -> None:
        line = theme.px(22)
        for names, y, colour in (
            (picture.columns, top - line, "key"),
            (picture.rows, bottom, "query"),
        ):
            room = (self.width() - theme.px(58)) / len(names)
            size = min(theme.px(16), room / (0.62 * max(map(len, names)) + 0.2))
            painter.setFont(theme.font(max(size, 10), scaled=False, bold=True))
            every = 1 if size >= 8 else int(40 // room) + 1
            for index, name in enumerate(names):
                box = QRectF(self._x(index, len(names)) - room / 2, y, room, line)
                is_focus = colour == "query" and index == focus
                if is_focus:
                    painter.fillRect(box, theme.colour("chosen"))
                if index % every == 0:
                    painter.setPen(theme.colour(colour))
                    painter.drawText(box, _CENTRE, name if every == 1 else f"#{index}")
                chip = picture.chips[index] if colour == "query" and picture.chips else None
                if chip and every == 1:
                    painter.setPen(
                        theme.colour({True: "good", False: "bad", None: "muted"}[chip.right])
                    )
                    painter.drawText(box.translated(-4, line), _CENTRE, chip.text)
                    if chip.right is not None and room > 24:
                        x = (
                            box.center().x()
                            + painter.fontMetrics().horizontalAdvance(chip.text) / 2
                        )
                        draw_verdict(painter, QRectF(x, y + 1.5 * line - 4, 8, 8), right=chip.right)
        if focus is not None and self.width() / len(picture.columns) > theme.px(26):
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour("text"))
            for key, weight in enumerate(picture.values[focus]):
                box = QRectF(self._x(key, len(picture.columns)) - 30, 0, 60, theme.px(14))
                painter.drawText(box, _CENTRE, f"{weight:.2f}" if np.isfinite(weight) else "–")
