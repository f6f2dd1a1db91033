"""Choosing what to vary, and watching the results come in."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from explorer.figures import sweeps
from explorer.session import background
from explorer.session.document import State
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.shortening import shortened
from explorer.sweeps.atlas import atlas, race_with_model
from explorer.sweeps.axis import Axis, parse_axis, value_text
from explorer.sweeps.cache import Cache
from explorer.sweeps.sweep import Sweep
from widgets.charts.heat_map import HeatMap
from widgets.charts.line_chart import LineChart
from widgets.kit.controls import Button, Label, MenuButton, Tabs
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.menus import add_menu_item
from widgets.kit.titled import TitledCard
from widgets.views.panel.form import slider_stops
from widgets.views.panel.setting_menu import fill_settings_menu
from widgets.views.view import View

_INVITATION = (
    "Choose a setting and its values, then Run. Every model trains for each value, and finished "
    "runs are kept on disk. The atlas races every architecture on every task, in a few minutes."
)
_OUTDATED = "These results are from before your latest edits. Run again for the present set-up."


class _AxisField(QWidget):
    def __init__(self, session: Session, prompt: str) -> None:
        super().__init__()
        self.session, self.prompt, self.path = session, prompt, ""
        self.setting, self.values = MenuButton("", self._offer), QLineEdit()
        self.values.setAccessibleName("Values, separated by commas")
        self.values.setPlaceholderText("values")
        self.setLayout(row(self.setting, (self.values, 100), STRETCH, spacing=4))
        self.choose("")

    def _offer(self, menu: QMenu) -> None:
        add_menu_item(menu, "Nothing", lambda: self.choose(""))
        fill_settings_menu(menu, self.session.experiment, self.choose, [self.path])

    def choose(self, path: str) -> None:
        """Suggest a few values around the present one."""
        self.path = path
        values: list[Any] = []
        if path:
            where = edits.locate(self.session.experiment, path)
            setting = edits.setting_at(self.session.experiment, where)
            now = edits.value_at(self.session.experiment, where)
            values = list(setting.choices) or ([False, True] if setting.type is bool else [now])
            if setting.display.slider:
                stops = [stop for stop in slider_stops(setting) if stop is not None]
                factors = (
                    (0.1, 0.3, 1, 3)
                    if setting.display.log and setting.type is float
                    else (0.5, 1, 2)
                )
                values = (
                    [min(stops, key=lambda s: abs(s - (now or 0) * f)) for f in factors]
                    if now
                    else stops[:: len(stops) // 3]
                )
            if where[-1] == "patch" and (grid := self.session.task.shape.grid):
                side = now or self.session.task.shape.usual_patch
                values = [
                    min(grid.fitting_sides, key=lambda s: abs(s - side * f)) for f in (0.5, 1, 2)
                ]
        self.setting.show_text(f"{shortened(path.removeprefix('models.'), 26) or self.prompt}  ▾")
        self.values.setText(", ".join(dict.fromkeys(map(value_text, values))))
        self.values.setVisible(bool(path))

    def axis(self) -> list[Axis]:
        text = f"{self.path}={self.values.text()}"
        return [parse_axis(self.session.experiment, text)] if self.path else []


class SweepView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sweep: Sweep | None = None
        self._is_atlas = False  # which is about no open experiment, and says so
        self._document = ""  # the identity of the experiment that the sweep and the fields are for
        self.maps: list[sweeps.Map] = []
        self.measure = Tabs(sweeps.measures_of(None))
        self.measure.chosen.connect(self.redraw)
        self.tools.setLayout(row(self.measure))
        self.fields = _AxisField(session, "Vary…"), _AxisField(session, "and…")
        self.run = Button("Run", self._run, "primary")
        self.atlas = Button(
            "The atlas", self._run_atlas, tip="Every architecture against every task"
        )
        form = Box(row(*((field, 1) for field in self.fields), self.run, self.atlas))
        form.setProperty("control", True)
        self.error, self.chart, self.map = (
            Label("", "bad", wrap=True),
            LineChart(),
            HeatMap("Results"),
        )
        self.map.clicked.connect(self._open)
        self.note = Label("", "small", wrap=True)
        self.outdated = Label("", "warn", wrap=True)
        self.card = TitledCard("Sweep", (self.map, 1), self.note)
        self.setLayout(
            column(
                form,
                self.error,
                self.outdated,
                (row((self.chart, 1), (self.card, 1), spacing=8), 1),
                spacing=8,
            )
        )
        self.error.hide()
        self._timer = QTimer(self, interval=300)
        self._timer.timeout.connect(self.redraw)
        self._drawn: object = None
        self._follow_document()

    @property
    def running(self) -> bool:
        return self.sweep in self.session.runs.jobs or self.session.background.wants("sweep")

    def show_frame(self, frame: Frame) -> None:
        self._drawn = None
        self.redraw()

    def _follow_document(self) -> None:
        """Another experiment's sweep would pass for this one's. Its runs stay in the cache."""
        session = self.session
        if self._document == (identity := session.document.state.identity):
            return
        self._document = identity
        self.session.background.drop("sweep")
        if not self._is_atlas:
            self._stop()
            self.sweep = None
        size_field = session.experiment.task.size_field
        self.fields[0].choose(size_field and f"task.{size_field}")
        self.fields[1].choose("")
        self.error.show_text("")

    def _is_of_this_setup(self, sweep: Sweep) -> bool:
        """Whether the experiment is the one that was swept, or one of the sweep's cells."""
        known = [sweep.experiment, *(cell.experiment for cell in sweep.cells)]
        now = self.session.experiment
        return any(each and edits.with_words_of(now, each) == now for each in known)

    def _stop(self) -> None:
        if self.running:
            self.session.background.drop("sweep")
            self.session.race.stop_job(self.sweep)

    def redraw(self) -> None:
        self._follow_document()
        sweep, offered = self.sweep, sweeps.measures_of(self.sweep)
        if list(offered) != list(self.measure.buttons):
            self.measure.set(offered, next(iter(offered)))
        measure = self.measure.value
        if not self.running:
            self._timer.stop()
        if not self.isVisible() or self._drawn == (
            drawn := (sweep, sweep and sweep.done, measure, self.running)
        ):
            return
        self._drawn = drawn
        self.run.show_text("Stop" if self.running else "Run")
        plot = sweeps.curves(sweep, measure) if sweep else None
        self.chart.setVisible(plot is not None)
        if plot:
            self.chart.show_plot(plot)
        self.maps = sweeps.maps(sweep, measure) if sweep else []
        self.map.message = _INVITATION
        outdated = sweep and not self._is_atlas and not self._is_of_this_setup(sweep)
        self.outdated.show_text(_OUTDATED if outdated else "")
        self.card.title.setText("Sweep")
        self.note.setText("")
        self.map.show_pictures(
            [each.picture for each in self.maps], per_row=math.ceil(len(self.maps) ** 0.5)
        )
        if sweep:
            progress = "" if sweep.finished else f": {sweep.done} of {sweep.total} runs"
            self.card.title.setText(
                f"{'The atlas · ' if self._is_atlas else ''}{sweeps.MEASURES[measure]}{progress}"
            )
            results = [result for cell in sweep.cells for result in cell.results]
            several = any(len(result.entrant.runs) > 1 for result in results)
            notes = [
                "The mean over the seeds, with their range." if several else "One seed.",
                "Click a cell to open its race.",
            ]
            if any(result.generated for result in results):
                notes.append("* When generating, since this model can see the next token.")
            self.note.setText(
                " ".join([*notes, *[cell.error for cell in sweep.cells if cell.error][:1]])
            )

    def _begin(self, plan: Callable[[], tuple[Experiment, list[Axis]]]) -> None:
        self._stop()
        try:
            work = partial(Sweep, *plan(), Cache(), background.progress)
        except BadInputError as error:
            self.error.show_text(str(error))
        else:
            self.error.show_text("")
            start = partial(self._start, is_atlas=plan is atlas)
            self.session.background.run("sweep", "Checking each cell of the sweep…", work, start)
            self.session.race.pause()

    def _start(self, planned: Future[Sweep], *, is_atlas: bool) -> None:
        try:
            self.sweep, self._is_atlas = planned.result(), is_atlas
        except BadInputError as error:
            self.error.show_text(str(error))
            self.changed.emit()
        else:
            self.session.race.start_job(self.sweep)
            self._timer.start()

    def _run(self) -> None:
        if self.running:
            self._stop()
        else:
            self._begin(
                lambda: (self.session.experiment, [a for f in self.fields for a in f.axis()])
            )

    def _run_atlas(self) -> None:
        self._begin(atlas)

    def _open(self, index: int, row_: int, column_: int) -> None:
        cells = self.maps[index].cells
        if 0 <= row_ < len(cells) and 0 <= column_ < len(cells[0]):
            cell = cells[row_][column_]
            self.error.show_text("" if cell.experiment else cell.error)
            if race := cell.experiment:
                if self._is_atlas:  # as an edit, Save would write it over the user's own file
                    race = race_with_model(race, row_)
                    self.session.open(State(race, race, race))
                else:
                    self.session.edit(lambda draft: edits.with_words_of(draft, race))
                self.session.race.restart()
                self.session.race.play()
                self.page_wanted.emit("race", "")
