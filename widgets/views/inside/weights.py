"""A layer's parameters, which stay put between examples, beside what is computed anew."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.drawing.picture import Picture
from explorer.figures import maps
from explorer.figures.layers import tensor_picture, with_usual_shades
from explorer.session.session import Session
from explorer.session.shown_example import ShownExample
from explorer.spec import limits
from explorer.spec.explanation import NamedTensor
from explorer.spec.model import HeadName, Model
from widgets.charts.heat_map import HeatMap
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import row
from widgets.kit.titled import TitledCard


class Weights(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.fixed, self.computed = HeatMap("Parameters"), HeatMap("Computed from the example")
        self.fixed_note, self.computed_note = (
            Label("", "muted", wrap=True),
            Label("", "muted", wrap=True),
        )
        flip = Button("Next example", session.examples.show_next, tip="E")
        self.left = TitledCard("Fixed: the same for every input", (self.fixed, 1), self.fixed_note)
        right = TitledCard(
            "Computed from this input", (self.computed, 1), self.computed_note, controls=[flip]
        )
        self.setLayout(row((self.left, 1), (right, 1), spacing=8))

    def show_layer(
        self,
        shown: ShownExample,
        model: Model,
        part: HeadName,
        tensors: dict[str, Floats],
        result: ExampleResult,
    ) -> None:
        explanation = model.named_layers[part[0]].explanation()
        tokens = shown.axes(model, result, part[0])[0]

        def picture(about: NamedTensor) -> Picture:
            if about.name == "weights" and part in model.heads:  # with its answers and marks
                return replace(maps.attention_picture(shown, model, result, part), legend=True)
            return with_usual_shades(tensor_picture(about, tensors[about.name], tokens), model)

        computed = list(map(picture, explanation.computed))
        self.left.setVisible(bool(explanation.fixed))
        self.fixed.show_pictures(
            list(map(picture, explanation.fixed)), per_row=len(explanation.fixed)
        )
        self.computed.show_pictures(computed, per_row=min(2, len(computed)))
        matrices = [
            tensors[each.name] for each in explanation.fixed if each.axes == ("unit", "unit")
        ]
        is_cut = any(max(each.shape) == limits.DRAWN_UNITS < model.width for each in matrices)
        cut = (
            f" Only their first {limits.DRAWN_UNITS} rows and columns are drawn." if is_cut else ""
        )
        self.fixed_note.setText(explanation.fixed_note + cut)
        self.computed_note.setText(explanation.computed_note)
