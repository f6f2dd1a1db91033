"""How the models do on what they were not trained on."""

from dataclasses import replace
from functools import partial

from explorer.analysis.questions import Beyond
from explorer.drawing.plot import Series
from explorer.figures import beyond
from explorer.figures.plots import over_steps
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.session import Session
from widgets.charts.line_chart import LineChart
from widgets.kit import theme
from widgets.kit.layouts import column, row
from widgets.views.beyond.cards import AccuracyTable, Rearranged, WorstExamples
from widgets.views.beyond.worst_pictures import WorstPictures
from widgets.views.view import ModelTabs, View

_PASSES = 400


class BeyondView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.models = ModelTabs(session, compact=True)
        self.tools.setLayout(row(self.models))
        self.by_length, self.by_position, self.gap = (
            LineChart(),
            LineChart(legend=False),
            LineChart(legend=False),
        )
        self.scores, self.worst, self.rearranged = (
            AccuracyTable(),
            WorstExamples(session),
            Rearranged(),
        )
        self.pictures = WorstPictures(session)
        self.rearranged.changed.connect(self.changed)
        for worst in (self.worst, self.pictures):
            worst.opened.connect(partial(self.page_wanted.emit, "race", ""))
        charts = row((self.by_length, 1), (self.by_position, 1), (self.gap, 1), spacing=8)
        cards = row((self.scores, 1), (self.worst, 1), (self.rearranged, 1), spacing=8)
        self._column = column((charts, 4), (cards, 3), spacing=8)
        self.setLayout(row((self._column, 1), (self.pictures, 1), spacing=8))

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        requests = ProbeRequests()
        for runs in frame.models:
            requests.add(frame, runs, Beyond(), _PASSES)
            # The rearranged tokens are the chosen model's.
            if not frame.task.shape.grid and frame.for_model(runs) is frame:
                for question in self.rearranged.questions(frame):
                    requests.add(frame, runs, question)
        return requests

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        on_pictures = frame.task.shape.grid is not None
        is_crowded = theme.now().presenting and len(frame.models) > 5
        self._column.setStretch(1, 4 if is_crowded else 3)
        self.uses_example = not on_pictures  # the canvas shifts and shuffles those
        self.pictures.setVisible(on_pictures)
        self.scores.show_frame(frame)
        self._show_gap(frame)
        if on_pictures:  # which have one size
            for part in (self.by_length, self.by_position, self.worst, self.rearranged):
                part.hide()
            self.pictures.show_frame(frame)
        else:
            self._show_sequences(frame)

    def _show_gap(self, frame: Frame) -> None:
        gaps = []
        for runs in frame.models:
            own = Series(runs.model.name, runs.model.colour, runs.curve("accuracy"))
            gaps += [
                own,
                replace(own, curve=runs.curve("train_accuracy"), style="dashed", detail="/"),
            ]
        key = "held-out; dashed: training"
        if frame.has_mixed_tokens:
            key += "; in each model's own tokens"
        self.gap.show_plot(
            over_steps(frame, "Training against held-out accuracy", gaps, share=True, key=key)
        )

    def _show_sequences(self, frame: Frame) -> None:
        presenting = theme.now().presenting  # with large type, only the main things have room
        self.by_length.named = not presenting
        self.by_length.show()
        self.by_position.setVisible(beyond.has_answer_positions(frame.task))
        self.worst.setVisible(not presenting)
        self.rearranged.show()
        for card in (self.worst, self.rearranged):
            card.show_frame(frame)
        self.by_length.show_plot(beyond.length_plot(frame))
        self.by_position.show_plot(beyond.position_plot(frame))
