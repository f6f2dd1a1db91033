"""Painting one heat map."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPen

from explorer.drawing.picture import NEED_NAMES, Picture, _shades, colours, label_spacing, two_lines
from explorer.drawing.plot import short
from explorer.tasks.task import SOURCE
from widgets.charts.picture import Geometry
from widgets.charts.vectors import drawing_vectors
from widgets.kit import theme
from widgets.kit.markers import draw_verdict

_Align = Qt.AlignmentFlag
_MOST_VECTOR_CELLS = 10_000
_MOST_MARKS = 1500


def paint_values(painter: QPainter, picture: Picture, at: Geometry) -> None:
    """What changes with every step: the cells and the answers."""
    painter.save()
    painter.setOpacity(0.3 if picture.switch is False else 1)
    paint_cells(painter, picture, at.cells)
    painter.setOpacity(1)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if picture.labelled:
        _texts(painter, picture, at)
    if picture.chips:
        _chips(painter, picture, at)
    painter.restore()


def paint_surround(painter: QPainter, picture: Picture, at: Geometry) -> None:
    """All that `Picture.surround` determines: marks, outlines, labels and titles."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _marks(painter, picture, at)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if picture.chosen:
        painter.setPen(QPen(theme.colour("text"), 1.5))
        painter.drawRect(at.cells)
    if picture.row is not None and 0 <= picture.row < at.shape[0]:
        painter.setPen(QPen(theme.colour("query"), 1.5))
        painter.drawRect(at.rect(picture.row, 0).united(at.rect(picture.row, at.shape[1] - 1)))
    if picture.column is not None:
        painter.setPen(QPen(theme.colour("query"), 1.5))
        painter.drawRect(
            at.rect(0, picture.column).united(at.rect(at.shape[0] - 1, picture.column))
        )
    painter.setFont(at.font)
    if picture.labelled:
        _row_labels(painter, picture, at)
        _column_labels(painter, picture, at)
    (_tag if picture.tag else _titles)(painter, picture, at)
    painter.restore()


def _tag(painter: QPainter, picture: Picture, at: Geometry) -> None:
    """A second line only where it leaves the map free."""
    side = at.cells.width()
    size = min(theme.px(12), max(8, side / 4))
    painter.setFont(theme.font(size, scaled=False, bold=picture.chosen))
    painter.setPen(
        theme.colour("bad" if picture.switch is False else "text" if picture.chosen else "muted")
    )
    lines = picture.tag.split("\n")[: 1 + (side >= 4 * size)]
    corner = _Align.AlignTop | _Align.AlignRight | Qt.TextFlag.TextDontClip
    if side >= 18:
        painter.drawText(at.cells.adjusted(0, -1, -1, 0), corner, "\n".join(lines))
    if picture.switch is False:
        painter.drawLine(at.cells.bottomLeft(), at.cells.center())


def hatch(painter: QPainter, box: QRectF) -> None:
    """What stands for "no value", so that a masked cell cannot be taken for a zero."""
    painter.setPen(QPen(theme.colour("muted", 0.45), 0))
    width, height = box.width(), box.height()
    lines = []
    for along in range(5, int(width + height), 5):
        low = QPointF(max(0, along - height), min(along, height))
        high = QPointF(min(along, width), max(0, along - width))
        lines.append(QLineF(box.topLeft() + low, box.topLeft() + high))
    painter.drawLines(lines)


def paint_cells(painter: QPainter, picture: Picture, box: QRectF) -> None:
    rows, columns = picture.values.shape
    width, height = box.width() / columns, box.height() / rows
    if np.isnan(picture.values).any():
        hatch(painter, box)
    if drawing_vectors() and picture.values.size <= _MOST_VECTOR_CELLS:
        rgba = colours(picture)
        for row, column in np.argwhere(rgba[:, :, 3]):
            # A little overlap, or viewers show seams between the cells.
            corner = box.left() + column * width, box.top() + row * height
            cell = QRectF(*corner, width + 0.4, height + 0.4).intersected(box)
            painter.fillRect(cell, QColor(*rgba[row, column].tolist()))
        return
    fine = picture.scale != "signed" and not drawing_vectors()
    pixels = max(width, height) * painter.worldTransform().m11()
    rgba = np.ascontiguousarray(colours(picture, math.ceil(1 / pixels) if fine else 1))
    image = QImage(rgba.data, rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
    painter.drawImage(box, image.copy())


def draw_need(painter: QPainter, centre: QPointF, need: int, radius: float) -> None:
    """A ringed dot where the answer is; a small plain one on what else it depends on."""
    size = radius if need == SOURCE else 0.5 * radius
    painter.setPen(QPen(QColor("#1b2230"), min(1.2, radius / 2.5) if need == SOURCE else 0.6))
    painter.setBrush(QColor("white"))
    painter.drawEllipse(centre, size, size)


def _marks(painter: QPainter, picture: Picture, at: Geometry) -> None:
    if picture.marks is None:
        return
    marks, radius = (
        picture.marks,
        max(1.0, min(theme.px(4.5), (0.14 if picture.texts else 0.24) * min(at.cell))),
    )
    if np.count_nonzero(marks == SOURCE) > 4 * len(marks):  # many large dots would hide the shades
        radius *= 0.55
    if min(at.cell) < 4 or np.count_nonzero(marks) > _MOST_MARKS:  # they would hide the map
        marks = marks * (np.arange(len(marks)) == picture.row)[:, None]
        radius = 2.0
    for row, column in np.argwhere(marks):
        cell = at.rect(row, column)
        corner = cell.topRight() + QPointF(-radius - 1, radius + 1)  # clear of the cell's text
        draw_need(painter, corner if picture.texts else cell.center(), marks[row, column], radius)


def _elided(painter: QPainter, text: str, width: float) -> str:
    return painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, math.ceil(width) + 1)


def _row_labels(painter: QPainter, picture: Picture, at: Geometry) -> None:
    """Where the tokens do not fit, some positions are numbered instead."""
    size, height = at.font.pixelSize(), at.cell[1]
    every = 1 if height >= 0.8 * size else label_spacing(1.6 * size / height)
    width = at.left - 4 - (theme.px(14) if picture.row_title else 0)
    for row in range(0, len(picture.rows), every):
        painter.setPen(theme.colour("query" if row == picture.row else "muted"))
        box = QRectF(
            at.cells.left() - 4 - width, at.rect(row, 0).center().y() - size, width, 2 * size
        )
        text = _elided(painter, picture.rows[row], width) if every == 1 else f"#{row}"
        painter.drawText(
            box, _Align.AlignRight | _Align.AlignVCenter | Qt.TextFlag.TextDontClip, text
        )


def _column_labels(painter: QPainter, picture: Picture, at: Geometry) -> None:
    painter.setPen(theme.colour("muted"))
    size, line, top = at.font.pixelSize(), painter.fontMetrics().height(), at.cells.top() - 1
    every = label_spacing(3.5 * size / at.cell[0]) if at.heading == "numbered" else 1
    for column in range(0, len(picture.columns), every):
        x, label = at.rect(0, column).center().x(), picture.columns[column]
        if at.heading == "turned":
            room = at.above - 4 - (theme.px(14) if picture.column_title else 0)
            painter.save()
            painter.translate(x + 0.35 * size, top - 2)
            painter.rotate(-90)
            painter.drawText(QPointF(0, 0), _elided(painter, label, room))
            painter.restore()
            continue
        lines = [f"#{column}" if at.heading == "numbered" else label]
        lines = [part for part in two_lines(label) if part] if at.heading == "stacked" else lines
        for index, text in enumerate(reversed(lines)):
            box = QRectF(x - 100, top - line - index * (line - 2), 200, line)
            painter.drawText(box, _Align.AlignCenter, text)


def _texts(painter: QPainter, picture: Picture, at: Geometry) -> None:
    width, height = at.cell
    if picture.texts is None or height < 11 or width < 9:
        return
    longest = max(
        len(line) for texts in picture.texts for text in texts for line in text.split("\n")
    )
    lines = 2 if height >= theme.px(30) else 1
    size = min(theme.px(14), height - 3, (width - 2) / (0.58 * max(1, longest)))
    if size < 7:
        return
    painter.setFont(theme.font(size, scaled=False))
    limit = picture.limit
    for row, texts in enumerate(picture.texts):
        for column, text in enumerate(texts):
            strong = (
                math.isfinite(value := picture.values[row, column]) and abs(value) > 0.6 * limit
            )
            painter.setPen(theme.colour("card" if strong else "text"))
            box = at.rect(row, column)
            painter.drawText(box, _Align.AlignCenter, "\n".join(text.split("\n")[:lines]))
    painter.setFont(at.font)


def _chips(painter: QPainter, picture: Picture, at: Geometry) -> None:
    height = at.cell[1]
    size = min(at.font.pixelSize(), height - 1)
    painter.setFont(theme.font(max(1, size), scaled=False))
    right, top = at.cells.right(), at.cells.top()
    for row, chip in enumerate(picture.chips):
        if not chip:
            continue
        tone = {True: "good", False: "bad", None: "muted"}[chip.right]
        tall = min(height - (2 if height > 12 else 0.5), theme.px(26))
        y = top + (row + 0.5) * height
        box = QRectF(right + 4, y - tall / 2, at.chip_width - 4, tall)
        if size < 7:  # too small for text: a long bar is right, a short one wrong
            box.setWidth(box.width() * (1 if chip.right else 0.35))
            painter.fillRect(box, theme.colour(tone, 0.25 if chip.right is None else 0.8))
            continue
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("inset" if chip.right is None else f"{tone}_fill"))
        painter.drawRoundedRect(box, min(4, tall / 4), min(4, tall / 4))
        painter.setPen(theme.colour(tone))
        words = box.adjusted(2, -4, -size - 1, 4)
        text = _elided(painter, chip.text, words.width()) if len(chip.text) > 2 else chip.text
        painter.drawText(words, _Align.AlignCenter, text)
        if chip.right is not None:
            mark = 0.6 * size
            draw_verdict(
                painter, QRectF(box.right() - mark - 4, y - mark / 2, mark, mark), right=chip.right
            )


def _titles(painter: QPainter, picture: Picture, at: Geometry) -> None:
    line, cells = theme.px(16), at.cells
    left = cells.left() - at.left if picture.stretch else cells.left()
    room = at.tile.right() - left
    painter.setFont(
        theme.font(12 if picture.labelled else 11, bold=picture.labelled or picture.chosen)
    )
    painter.setPen(
        theme.colour(picture.colour if picture.colour in ("query", "key", "value") else "text")
    )
    title_room = at.switch.left() - left - 2 if picture.switch is not None else room
    title = _elided(painter, picture.title, title_room)
    painter.drawText(QRectF(left, at.tile.top(), room, line), _Align.AlignVCenter, title)
    painter.setFont(theme.font(11))
    painter.setPen(theme.colour("muted"))
    below = cells.bottom() + 2 + theme.px(20) * picture.legend
    for index, text in enumerate(picture.caption.splitlines()):
        box = QRectF(left, below + index * (line - 2), room, line)
        painter.drawText(box, _Align.AlignVCenter, _elided(painter, text, room))
    if picture.labelled:
        box = QRectF(cells.center().x() - 300, cells.top() - at.above, 600, theme.px(14))
        painter.drawText(box, _Align.AlignCenter, picture.column_title)
        painter.save()
        painter.translate(cells.left() - at.left, cells.center().y())
        painter.rotate(-90)
        painter.drawText(QRectF(-300, 0, 600, theme.px(13)), _Align.AlignCenter, picture.row_title)
        painter.restore()
    if picture.legend:
        _legend(
            painter,
            picture,
            QRectF(cells.left(), cells.bottom() + 4, at.tile.right() - cells.left(), line),
        )
    if picture.switch is not None and not drawing_vectors():
        draw_switch(painter, at.switch.adjusted(1, 2, -1, -3), on=picture.switch)


def draw_switch(painter: QPainter, box: QRectF, *, on: bool) -> None:
    radius = box.height() / 2
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour("text") if on else theme.colour("muted", 0.35))
    painter.drawRoundedRect(box, radius, radius)
    painter.setBrush(theme.colour("card"))
    x = box.right() - radius if on else box.left() + radius
    painter.drawEllipse(QPointF(x, box.center().y()), radius - 2, radius - 2)


def _legend(painter: QPainter, picture: Picture, box: QRectF) -> None:
    signed, limit = picture.scale == "signed", float(f"{picture.limit:.2g}")
    end = f"{limit:.0%}" if picture.share else short(limit)
    x, middle = box.left(), box.center().y()

    def write(text: str) -> None:
        nonlocal x
        painter.setPen(theme.colour("muted"))
        painter.drawText(QRectF(x, box.top(), 400, box.height()), _Align.AlignVCenter, text)
        x += painter.fontMetrics().horizontalAdvance(text) + 4

    write(f"−{end}" if signed else "0")
    bar = QRectF(x, middle - 4, min(theme.px(70), box.width() / 3), 8)
    ramp = QLinearGradient(bar.topLeft(), bar.topRight())
    stops = ["negative", "inset", picture.colour] if signed else ["inset", picture.colour]
    for index, name in enumerate(stops):
        ramp.setColorAt(index / (len(stops) - 1), theme.colour(name))
    for level in (0.2, 0.4, 0.6, 0.8) if picture.gamma != 1 else ():
        shade = _shades(picture.colour, theme.now())[round(255 + 255 * level)]
        ramp.setColorAt(level ** (1 / picture.gamma), QColor(*shade.tolist()))
    painter.fillRect(bar, ramp)
    x = bar.right() + 4
    write(end)
    if np.isnan(picture.values).any() and x + theme.px(70) < box.right():
        hatch(painter, QRectF(x + 6, middle - 5, 14, 10))
        x += 24
        write(picture.missing)
    for need, name in NEED_NAMES.items():
        fits = x + theme.px(20) + painter.fontMetrics().horizontalAdvance(name) < box.right()
        if fits and picture.marks is not None and (picture.marks == need).any():
            draw_need(painter, QPointF(x + theme.px(12), middle), need, theme.px(4))
            x += theme.px(20)
            write(name)
