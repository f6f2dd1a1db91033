"""The sliders for temperature, top-k and top-p."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from explorer.spec.fields import settings_of
from explorer.spec.sampling import Sampling
from widgets.kit import theme
from widgets.kit.controls import Label, Slider
from widgets.kit.plain_text import set_tooltip

# To the right, each lets more tokens through.
_STOPS: dict[str, list[float]] = {
    "temperature": [step / 10 for step in range(31)],
    "top_k": [*range(1, 11), 12, 15, 20, 30, 50, 100, 0],
    "top_p": [step / 20 for step in range(1, 21)],
}
_OFF = {"top_k": 0, "top_p": 1}


class Dials(QWidget):
    changed = Signal(str, float)

    def __init__(self) -> None:
        super().__init__()
        self.sliders: dict[str, Slider] = {}
        self._values: dict[str, Label] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(1, 1)
        for line, setting in enumerate(settings_of(Sampling)):
            label, value = Label(setting.label, "muted"), Label("", "strong")
            slider = Slider(setting.label)
            slider.setRange(0, len(_STOPS[setting.name]) - 1)
            slider.setPageStep(2)
            slider.valueChanged.connect(partial(self._slid, setting.name))
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for place, widget in enumerate((label, slider, value)):
                set_tooltip(widget, setting.explanation)
                grid.addWidget(widget, line, place)
            self.sliders[setting.name], self._values[setting.name] = slider, value

    def _slid(self, name: str, index: int) -> None:
        self.changed.emit(name, _STOPS[name][index])

    def show_sampling(self, sampling: Sampling) -> None:
        for name, slider in self.sliders.items():
            value = getattr(sampling, name)
            self._values[name].setText("off" if value == _OFF.get(name) else f"{value:g}")
            self._values[name].setFixedWidth(theme.px(38))
            distances = [abs(stop - value) for stop in _STOPS[name]]
            if not slider.isSliderDown():
                with QSignalBlocker(slider):
                    slider.setValue(distances.index(min(distances)))
