"""Choosing what to vary, and watching the results come in."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from explorer.as_python.on_show import OnShow
from explorer.export.summary.table import SummaryTable, summarise
from explorer.figures.sweeps import Map, SweepFigure, maps_per_row
from explorer.session import background
from explorer.session.document import State
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.sweeps import measures
from explorer.sweeps.atlas import ATLAS_NAME, atlas, race_with_model
from explorer.sweeps.axis import Axis, read_axes
from explorer.sweeps.cache import Cache
from explorer.sweeps.report import summary_rows
from explorer.sweeps.sweep import Sweep
from widgets.charts.heat_map import HeatMap
from widgets.charts.line_chart import LineChart
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.layouts import Box, column, row
from widgets.kit.titled import TitledCard
from widgets.views.sweep.axis_field import AxisField
from widgets.views.view import View

_INVITATION = (
    "Choose a setting and its values, then Run. Every model trains for each value, and finished "
    "runs are kept on disk. The atlas races every architecture on every task, in a few minutes."
)
_OUTDATED = "These results are from before your latest edits. Run again for the present set-up."


class SweepView(View):
    uses_example = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sweep: Sweep | None = None
        self.is_atlas = False  # which is about no open experiment, and says so
        self._document = ""  # the identity of the experiment that the sweep and the fields are for
        self.maps: list[Map] = []
        self.measure = Dropdown("Measure", prefix="Show: ")
        self.measure.chosen.connect(self._choose_measure)
        self._wanted_measure = ""  # the user's choice, which is shown whenever a sweep has it
        self._offer_measures()
        self.tools.setLayout(row(self.measure))
        self.fields = AxisField(session, "Vary…"), AxisField(session, "and…")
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
        self.hint = Label("Click a cell to open its race.", "small")
        self.hint.setProperty("control", True)
        self.card = TitledCard("Sweep", (self.map, 1), self.note, self.hint)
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

    def on_show(self, frame: Frame, card: QWidget | None) -> OnShow:
        page = ATLAS_NAME if self.is_atlas else ""
        return OnShow("sweep", page, measures=[self.measure.value], sweep=self.sweep)

    def axes(self) -> list[Axis]:
        """As they are typed now. Raises `BadInputError` if they cannot be read."""
        return read_axes(self.session.experiment, [x.reader() for x in self.fields if x.path])

    def summary(self, frame: Frame) -> SummaryTable:
        """With a column for the measure on show. Until there is a sweep, that of the race."""
        if not (sweep := self.sweep):
            return super().summary(frame)
        if not sweep.done:
            raise BadInputError("No run of the sweep has ended yet.")
        return summarise(sweep.experiment, summary_rows(sweep, [self.measure.value]))

    def summary_title(self, frame: Frame) -> str:
        return "Summary table of the sweep" if self.sweep else super().summary_title(frame)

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
        if not self.is_atlas:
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

    def _choose_measure(self, name: str) -> None:
        self._wanted_measure = name
        self.redraw()

    def _offer_measures(self) -> None:
        about = {name: measures.about(name) for name in measures.measures_of(self.sweep)}
        self.measure.tips = {name: each.explanation for name, each in about.items()}
        self.measure.groups = {name: "By part" for name in about if measures.is_of_a_part(name)}
        shown = self._wanted_measure if self._wanted_measure in about else next(iter(about))
        self.measure.set({name: each.title for name, each in about.items()}, shown)

    def redraw(self) -> None:
        self._follow_document()
        sweep = self.sweep
        if not self.running:
            self._timer.stop()
        drawn = sweep, sweep and sweep.done, self._wanted_measure, self.running
        if not self.isVisible() or self._drawn == drawn:
            return
        self._drawn = drawn
        self._offer_measures()
        self.run.show_text("Stop" if self.running else "Run")
        outdated = sweep and not self.is_atlas and not self._is_of_this_setup(sweep)
        self.outdated.show_text(_OUTDATED if outdated else "")
        if sweep:
            self._show(SweepFigure(sweep, self.measure.value))
        else:
            self.maps = []
            self.chart.hide()
            self.map.show_message(_INVITATION)
            self.card.title.setText("Sweep")
            self.note.setText("")
        self.hint.setVisible(sweep is not None)

    def _show(self, figure: SweepFigure) -> None:
        sweep, self.maps = figure.sweep, figure.maps()
        self.chart.setVisible(figure.suits_a_chart)
        if figure.suits_a_chart:
            self.chart.show_plot(figure.chart())
        pictures = [each.picture for each in self.maps]
        self.map.show_pictures(pictures, per_row=maps_per_row(len(pictures)))
        progress = "" if sweep.finished else f": {sweep.done} of {sweep.total} runs"
        self.card.title.setText(
            f"{'The atlas · ' if self.is_atlas else ''}{figure.title}{progress}"
        )
        self.note.setText(" ".join(figure.notes()))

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
            planned.result().require_runs()
            self.sweep, self.is_atlas = planned.result(), is_atlas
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
            self._begin(lambda: (self.session.experiment, self.axes()))

    def _run_atlas(self) -> None:
        self._begin(atlas)

    def _open(self, index: int, row_: int, column_: int) -> None:
        cells = self.maps[index].cells
        if 0 <= row_ < len(cells) and 0 <= column_ < len(cells[0]):
            cell = cells[row_][column_]
            self.error.show_text("" if cell.experiment else cell.error)
            if race := cell.experiment:
                if self.is_atlas:  # as an edit, Save would write it over the user's own file
                    race = race_with_model(race, row_ if row_ < len(race.models) else 0)
                    self.session.open(State(race, race, race))
                else:
                    self.session.edit(lambda draft: edits.with_words_of(draft, race))
                self.session.race.restart()
                self.session.race.play()
                self.page_wanted.emit("race", "")
