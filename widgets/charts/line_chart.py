"""The line chart: a card with a title, a legend, log switches and a canvas."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from explorer.drawing.legend import Entry
from explorer.drawing.plot import Plot
from widgets.charts.canvas import Canvas
from widgets.charts.legend import Legend
from widgets.charts.log_axes import Axis, remembered
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import Box, column, row


class LineChart(Box):
    def __init__(self, *, legend: bool = True) -> None:
        super().__init__(role="card")
        self.named = legend  # false where cards beside it already name the models
        self.alone = False  # true while it is exported by itself, and so needs its legend
        self.plot = Plot("")
        self.title, self.legend, self.canvas = ElidedLabel("", "strong"), Legend(11), Canvas()
        self.remark = Label("", "small")
        self.log_x = Button(
            "log x", partial(self._switch, "x"), "link", tip="Logarithmic horizontal axis"
        )
        self.log_y = Button(
            "log y", partial(self._switch, "y"), "link", tip="Logarithmic vertical axis"
        )
        for switch in (self.log_x, self.log_y):
            switch.setCheckable(True)
        switches = Box(row(self.log_x, self.log_y, spacing=1))
        switches.setProperty("control", True)  # an export hides it, whatever `redraw` does inside
        heading = row((self.title, 1), self.remark, switches, spacing=1)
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
        plot, switches = self.plot, not theme.now().presenting
        log_x, log_y = remembered.is_log(plot, "x"), remembered.is_log(plot, "y")
        self.log_x.setChecked(log_x)
        self.log_y.setChecked(log_y)
        self.log_x.setVisible(switches and not plot.x_names)
        self.log_y.setVisible(switches and not plot.share)
        named = plot.live if self.named or self.alone else []
        entries = list(dict.fromkeys(Entry(series.name, series.colour) for series in named))
        room = self.width() - self.title.sizeHint().width() - (125 if switches else 40)
        is_beside = self.remark.fontMetrics().horizontalAdvance(plot.key) < room
        self.remark.setText(plot.key if is_beside else "")
        if plot.key and not is_beside:
            entries.append(Entry(plot.key))
        self.legend.show_entries(entries)
        self.canvas.show_plot(replace(plot, log_x=log_x, log_y=log_y))


def link(new: LineChart, charts: Sequence[LineChart]) -> None:
    """Give charts with the same x axis one crosshair, one zoom and one log switch for it."""
    for old in charts:
        for chart, other in ((new, old), (old, new)):
            chart.canvas.hovered.connect(other.canvas.set_crosshair)
            chart.canvas.zoomed.connect(other.canvas.set_zoom)
            chart.log_x.clicked.connect(other.redraw)
