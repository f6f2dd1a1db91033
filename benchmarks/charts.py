"""The app's line chart and heat map against the same pictures made of pyqtgraph's stock items."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from explorer.analysis.curves import Curve
from explorer.drawing.picture import Picture
from explorer.drawing.plot import Plot, Series
from explorer.spec.model import COLOURS
from widgets.charts.canvas import Canvas
from widgets.charts.heat_map import HeatMap
from widgets.kit import theme
from widgets.kit.application import application

Change = Callable[[int], None]  # given the number of the frame
Scene = tuple[QWidget, Change]
_POINTS, _FRAMES, _MODELS, _CELLS = 100, 60, 8, 12
_COLOURS = COLOURS[:_MODELS]


def _curves(seed: int) -> list[Curve]:
    x = np.linspace(0, 1000, _POINTS)
    noise = np.random.default_rng(seed).normal(0, 0.01, (_MODELS, _POINTS))
    means = (1 - np.exp(-x / (100 + 80 * model)) + noise[model] for model in range(_MODELS))
    return [Curve(x, mean, mean - 0.05, mean + 0.05) for mean in means]


def _own_lines(*, gliding: bool) -> Scene:
    def plot(seed: int) -> Plot:
        series = [Series(c, c, curve) for c, curve in zip(_COLOURS, _curves(seed), strict=True)]
        return Plot("", series, x_range=(0, 1000), share=True)

    canvas, first = Canvas(), plot(0)

    def change(frame: int) -> None:
        shown = replace(first, now=900 + frame, gliding=True) if gliding else plot(frame)
        canvas.show_plot(shown)

    return canvas, change


def _stock_lines(*, gliding: bool) -> Scene:
    """Its curves can only grow smoothly by being given new data."""
    chart, items, first = pg.PlotWidget(), [], _curves(0)
    chart.setRange(xRange=(0, 1000), yRange=(0, 1))
    for colour in _COLOURS:
        line = pg.PlotCurveItem(
            pen=pg.mkPen(theme.colour(colour), width=theme.now().line), antialias=True
        )
        low, high = pg.PlotCurveItem(), pg.PlotCurveItem()
        chart.addItem(pg.FillBetweenItem(low, high, brush=theme.colour(colour, 0.17)))
        chart.addItem(line)
        items.append((line, low, high))

    def change(frame: int) -> None:
        for (line, low, high), curve in zip(
            items, first if gliding else _curves(frame), strict=True
        ):
            x = np.minimum(curve.x, 900 + frame) if gliding else curve.x
            for item, y in ((line, curve.mean), (low, curve.low), (high, curve.high)):
                item.setData(x, y)

    return chart, change


def _weights(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).dirichlet(np.full(_CELLS, 0.3), (4, _CELLS))


def _own_maps() -> Scene:
    heat_map, names = HeatMap(""), list(map(str, range(_CELLS)))
    return heat_map, lambda frame: heat_map.show_pictures(
        [Picture(values, names, names) for values in _weights(frame)]
    )


def _stock_maps() -> Scene:
    grid, images = pg.GraphicsLayoutWidget(), []
    for index in range(4):
        plot = grid.addPlot(index // 2, index % 2)
        images.append(pg.ImageItem(colorMap="viridis"))
        plot.addItem(images[-1])
        for side in ("left", "bottom"):
            plot.getAxis(side).setTicks([[(i + 0.5, str(i)) for i in range(_CELLS)]])

    def change(frame: int) -> None:
        for image, values in zip(images, _weights(frame), strict=True):
            image.setImage(values, levels=(0, 1))

    return grid, change


def _milliseconds(scene: Scene) -> float:
    widget, change = scene
    widget.resize(480, 320)
    widget.show()
    times = []
    for frame in range(_FRAMES):
        application().processEvents()
        started = time.perf_counter()
        change(frame)
        widget.grab()
        times.append(time.perf_counter() - started)
    widget.close()
    return 1000 * statistics.median(times)


def measure() -> Iterator[tuple[str, str, str]]:
    application()
    pairs = {
        "Eight curves with bands, new data": (
            _own_lines(gliding=False),
            _stock_lines(gliding=False),
        ),
        "The same, growing between stops": (_own_lines(gliding=True), _stock_lines(gliding=True)),
        "Four labelled 12 × 12 maps, new values": (_own_maps(), _stock_maps()),
    }
    for name, scenes in pairs.items():
        own, stock = map(_milliseconds, scenes)
        measured = f"{stock / own:.1f}× ({own:.1f} ms against {stock:.1f})"
        yield f"{name}: speed against stock items", measured, "over 1×"
