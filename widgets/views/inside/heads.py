"""Every head at a glance, one of them large, and what happens when it is interfered with."""

from dataclasses import replace

from explorer.analysis.questions import ExampleResult, Head, MeasureHeads
from explorer.figures import maps
from explorer.figures.heads import role_name
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.picked_cell import MapAxes, PickedCell
from explorer.session.session import Session
from explorer.spec.model import HeadName
from widgets.charts.heat_map import HeatMap
from widgets.views.inside.all_heads import AllHeads
from widgets.views.inside.head_controls import HeadControls, describe_head
from widgets.views.inside.lines import Lines

_MESSAGES = "Each key sends its value to the queries that weigh it."
_PICK = "Click a cell to rank the heads by their weight on it."
_LET_GO = "The marked cell is {} → {}. Click it again to let it go."


class HeadsPage(HeadControls):
    def __init__(self, session: Session) -> None:
        every, self.large, self.lines = AllHeads(), HeatMap("The chosen head"), Lines()
        super().__init__(session, every, self.large, self.lines)
        self.grid = every.grid
        self.grid.previewed.connect(self._preview)
        self.grid.clicked.connect(self._lock)
        self.grid.switched.connect(self._switch)
        self.large.clicked.connect(self._pick_cell)
        self.lines.clicked.connect(self._pick_token)

    def show_runs(self, frame: Frame, runs: ModelRuns) -> None:
        self.large.setVisible(self.form.value == "heads")
        self.lines.setVisible(self.form.value == "messages")
        super().show_runs(frame, runs)

    def _show_waiting(self, message: str) -> None:
        for each in (self.large, self.lines):
            each.show_message(message)

    def _show_head(
        self, frame: Frame, runs: ModelRuns, result: ExampleResult, head: HeadName
    ) -> None:
        picture = maps.attention_picture(frame.shown, runs.model, result, head)
        picture = maps.without_first(picture) if frame.hides_start_token else picture
        cell = self._cell_in(frame, runs, result, head[0])
        marked = replace(picture, row=cell.query, column=cell.key) if cell else picture
        self.large.show_pictures([replace(marked, legend=True)])
        self.lines.show_picture(picture)
        scored = frame.answer(runs, MeasureHeads(frame.intervention(runs)))
        about = describe_head(scored.heads[head]) if scored else frame.placeholder(runs)
        if maps.lacks_own_text(frame.task):
            about = _describe_on_random_tokens(
                frame, result, scored.heads[head] if scored else None
            )
        has_messages = self.form.value == "messages"
        self.about.setText(f"{_MESSAGES} {about}" if has_messages else about)
        names = cell.names(frame.shown, runs.model, result) if cell else None
        self.advice.setText(_LET_GO.format(*names) if names else _PICK)
        self.advice.setVisible(len(runs.model.heads) > 1 and not has_messages)

    def _pick_cell(self, index: int, row_: int, column: int) -> None:
        """A second click lets go of it. Beside the cells, a click picks only the row's token."""
        if not (self._shown and (head := self._head())):
            return
        frame, runs = self._shown
        rows, columns = self.large.pictures[index].values.shape
        cell = PickedCell(MapAxes.of(frame.shown, runs.model, head[0]), row_, column)
        if row_ not in range(rows) or column not in range(columns):
            self._pick_token(row_)
        elif cell == self.session.selection.cell:
            self.session.select(token=None)
        else:
            self._pick(cell, head[0])

    def _pick(self, cell: PickedCell, layer: str) -> None:
        if self._shown:
            self.session.select(token=self._shown[0].shown.token_at(layer, cell.query), cell=cell)

    def _pick_token(self, query: int) -> None:
        """A second click lets go of it."""
        if (head := self._head()) and self._shown:
            token = self._shown[0].shown.token_at(head[0], query)
            self.session.select(token=None if token == self.session.selection.token else token)


def _describe_on_random_tokens(frame: Frame, result: ExampleResult, head: Head | None) -> str:
    """Its role is measured on other text than the one on show, which has to be said."""
    role = "measuring…"
    if head:
        weight = f" ({head.patterns[head.role]:.0%})" if head.role in head.patterns else ""
        role = f"{role_name(head.role) or 'no simple pattern'}{weight}."
    last = result.probabilities[-1]
    expected = f"“{frame.task.classes[last.argmax()]}” ({last.max():.0%})"
    return (
        f"Its role on repeated random tokens: {role}\n"
        f"After this text, the model expects {expected}."
    )
