"""How the models do on what they were not trained on."""

from dataclasses import replace

from explorer.plan import other_sizes
from explorer.results.questions import Beyond
from explorer.session.frame import Frame, Wishes
from explorer.session.session import Session
from explorer.tasks.catalogue import task_of
from explorer.tasks.data import held_out
from explorer.tasks.task import PAD
from widgets import theme
from widgets.beyond.cards import Rearranged, Scores, WorstExamples
from widgets.charts.line_chart import LineChart
from widgets.charts.plot import Plot, Series
from widgets.controls import column, row
from widgets.view import ModelTabs, View, over_steps, plain_curve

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
            Scores(),
            WorstExamples(session),
            Rearranged(session),
        )
        self.worst.opened.connect(self.race_wanted)
        charts = row((self.by_length, 1), (self.by_position, 1), (self.gap, 1), spacing=8)
        cards = row((self.scores, 1), (self.worst, 1), (self.rearranged, 1), spacing=8)
        self._column = column((charts, 4), (cards, 3), spacing=8)
        self.setLayout(self._column)

    def wishes(self, frame: Frame) -> Wishes:
        wishes = Wishes()
        for lane in frame.lanes:
            wishes.add(frame, lane, Beyond(), _PASSES)
            for look in self.rearranged.looks(frame):
                wishes.add(frame, lane, look)
        return wishes

    def show_frame(self, frame: Frame) -> None:
        self.models.show_frame(frame)
        presenting = theme.now().presenting  # with large type, only the main things have room
        self.by_length.named = not presenting
        self._column.setStretch(1, 4 if presenting and len(frame.lanes) > 5 else 3)
        self.by_position.setVisible(not frame.task.pooled)
        self.worst.setVisible(not presenting)
        for card in (self.scores, self.worst, self.rearranged):
            card.show_frame(frame)
        lengths, positions, gaps, stops = [], [], [], []
        for lane in frame.lanes:
            own = Series(lane.model.name, lane.model.colour, lane.curve("accuracy"))
            gaps += [
                own,
                replace(own, curve=lane.curve("train_accuracy"), style="dashed", detail="/"),
            ]
            if found := frame.answer(lane, Beyond()):
                lengths.append(replace(own, curve=plain_curve(found.by_length), style="points"))
                few = len(found.by_position) <= 16
                positions.append(
                    replace(
                        own,
                        curve=plain_curve(found.by_position),
                        style="points" if few else "solid",
                    )
                )
                if (
                    any(x.fixed_length for x in lane.model.named_layers.values())
                    and found.by_length
                ):
                    last = max(found.by_length)
                    stops.append((last, found.by_length[last], ""))
        spec, longest = frame.task.spec, frame.task.shape.length
        shortest = int((held_out(spec).tokens[:, :, 0] != PAD).sum(axis=1).min())
        note = frame.excuse(frame.lane, Beyond()) if frame.lane else ""
        sizes = [task_of(other).shape.length for other in other_sizes(spec)]
        self.by_length.show_plot(
            Plot(
                "Accuracy against length",
                lengths,
                "length",
                (min(sizes), max(sizes)) if sizes and not lengths else None,
                share=True,
                shaded=(shortest, longest, "trained") if sizes else None,
                spots=stops,
                key="ring: cannot run on longer inputs" * bool(stops),
                note=note if sizes else "This task's inputs cannot be made longer.",
            )
        )
        self.by_position.show_plot(
            Plot(
                "Accuracy by position, on the longest input",
                positions,
                "position of the answer",
                share=True,
                shaded=(0, longest - 1, "trained"),
                note=note,
            )
        )
        key = "held-out; dashed: training"
        self.gap.show_plot(
            over_steps(frame, "Training against held-out accuracy", gaps, share=True, key=key)
        )
