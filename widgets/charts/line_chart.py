"""The line chart: a card with a title, a legend, log switches and a canvas."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.drawing.plot import Plot
from widgets.charts.canvas import Canvas
from widgets.charts.log_axes import Axis, remembered
from widgets.charts.vectors import drawing_vectors
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column, row
from widgets.kit.markers import draw_marker


class Legend(QWidget):
    """Markers with their names, on as many lines as they need."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[str, str | theme.Shade]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_entries(self, entries: list[tuple[str, str | theme.Shade]]) -> None:
        """Names with their colours; an entry without a colour is a remark."""
        if entries != self.entries:
            self.entries = entries
            self.update()
        self.fit()

    def fit(self) -> None:
        places = self._places()
        self.setFixedHeight(round(places[-1][0].y() + theme.px(8)) if places else 0)

    def _places(self) -> list[tuple[QPointF, str, str | theme.Shade]]:
        metrics, line = QFontMetrics(theme.font(11)), theme.px(15)
        x, y, places = 0, line / 2, []
        for name, colour in self.entries:
            most = theme.px(150) if colour else self.width()
            name = metrics.elidedText(name, Qt.TextElideMode.ElideRight, most)
            width = metrics.horizontalAdvance(name) + (theme.px(17) if colour else 0)
            x, y = (0, y + line) if x and x + width > self.width() else (x, y)
            places.append((QPointF(x, y), name, colour))
            x += width + theme.px(9)
        return places

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            for at, name, colour in self._places():
                if colour:
                    draw_marker(painter, at + QPointF(theme.px(7), 0), colour, theme.px(4))
                painter.setPen(theme.colour("muted"))
                painter.drawText(at + QPointF(theme.px(17) if colour else 0, theme.px(4)), name)


class LineChart(Box):
    def __init__(self, *, legend: bool = True) -> None:
        super().__init__(role="card")
        self.named = legend  # false where cards beside it already name the models
        self.alone = False  # true while it is exported by itself, and so needs its legend
        self.plot = Plot("")
        self.title, self.legend, self.canvas = ElidedLabel("", "strong"), Legend(), Canvas()
        self.remark = Label("", "small")
        self.log_x = Button(
            "log x", partial(self._switch, "x"), "link", tip="Logarithmic horizontal axis"
        )
        self.log_y = Button(
            "log y", partial(self._switch, "y"), "link", tip="Logarithmic vertical axis"
        )
        for switch in (self.log_x, self.log_y):
            switch.setCheckable(True)
            switch.setProperty("control", True)
        heading = row((self.title, 1), self.remark, self.log_x, self.log_y, spacing=1)
        layout = column(heading, self.legend, (self.canvas, 1), spacing=1)
        layout.setContentsMargins(10, 7, 6, 5)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.hovered.connect(self.canvas.set_crosshair)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 90)

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()

    def show_plot(self, plot: Plot) -> None:
        if plot.title != self.plot.title:
            self.title.setText(plot.title)
            self.setAccessibleName(f"Chart: {plot.title}")
        self.plot = plot
        self.redraw()

    def _switch(self, axis: Axis) -> None:
        switch = self.log_x if axis == "x" else self.log_y
        remembered.choose(self.plot, axis, switch.isChecked())
        self.redraw()

    def redraw(self) -> None:
        plot, presenting, name_all = self.plot, theme.now().presenting, self.alone
        switches = not presenting and not drawing_vectors()
        self.log_x.setChecked(remembered.is_log(plot, "x"))
        self.log_y.setChecked(remembered.is_log(plot, "y"))
        self.log_x.setVisible(switches and not plot.x_names)
        self.log_y.setVisible(switches and not plot.share)
        named = [s for s in plot.series if s.style != "ghost"] if self.named or name_all else []
        entries = list(dict.fromkeys((series.name, series.colour) for series in named))
        room = self.width() - self.title.sizeHint().width() - (125 if switches else 40)
        beside = self.remark.fontMetrics().horizontalAdvance(plot.key) < room
        self.remark.setText(plot.key * beside)
        self.legend.set_entries(entries + ([(plot.key, "")] if plot.key and not beside else []))
        self.canvas.show_plot(plot, log_x=self.log_x.isChecked(), log_y=self.log_y.isChecked())


def link(new: LineChart, charts: Sequence[LineChart]) -> None:
    """Give charts with the same x axis one crosshair, one zoom and one log switch for it."""
    for old in charts:
        for chart, other in ((new, old), (old, new)):
            chart.canvas.hovered.connect(other.canvas.set_crosshair)
            chart.canvas.zoomed.connect(other.canvas.set_zoom)
            chart.log_x.clicked.connect(other.redraw)
