"""What stays put from one example to the next, beside what is computed anew."""

from dataclasses import replace

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec.explanation import NamedTensor
from explorer.spec.model import HeadName
from widgets.charts.heat_map import HeatMap
from widgets.charts.picture import Picture
from widgets.figures import maps
from widgets.figures.layers import tensor_picture
from widgets.kit.controls import Button, Label, row
from widgets.kit.titled import Titled
from widgets.views.inside.page import LayerPage


class MixingPage(LayerPage):
    needs_attention = False
    chooses = "layer"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.fixed, self.computed = HeatMap("Parameters"), HeatMap("Computed from the example")
        self.fixed_note, self.computed_note = (
            Label("", "muted", wrap=True),
            Label("", "muted", wrap=True),
        )
        flip = Button("Next example", session.another_example, tip="E")
        self.left = Titled("Parameters: the same for every input", (self.fixed, 1), self.fixed_note)
        right = Titled(
            "Computed from this input", (self.computed, 1), self.computed_note, controls=[flip]
        )
        self.setLayout(row((self.left, 1), (right, 1), spacing=8))

    def part(self, frame: Frame, runs: ModelRuns) -> HeadName:
        return frame.selection.part_of(runs.model)

    def show_message(self, text: str) -> None:
        for heat_map, note in ((self.fixed, self.fixed_note), (self.computed, self.computed_note)):
            heat_map.show_message(text)
            note.setText("")

    def show_layer(
        self, frame: Frame, runs: ModelRuns, tensors: dict[str, Floats], result: ExampleResult
    ) -> None:
        model, part = runs.model, self.part(frame, runs)
        explanation = model.named_layers[part[0]].explanation()
        tokens = frame.shown.axes(model, result, part[0])[0]

        def picture(about: NamedTensor) -> Picture:
            if about.name == "weights" and part in model.heads:  # with its answers and marks
                return replace(
                    maps.attention_picture(frame.shown, model, result, part), legend=True
                )
            return tensor_picture(about, tensors[about.name], tokens)

        computed = list(map(picture, explanation.computed))
        self.left.setVisible(bool(explanation.fixed))
        self.fixed.show_pictures(list(map(picture, explanation.fixed)), per_row=1)
        self.computed.show_pictures(computed, per_row=min(2, len(computed)))
        self.fixed_note.setText(explanation.fixed_note)
        self.computed_note.setText(explanation.computed_note)
