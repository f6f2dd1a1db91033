"""What stays put from one example to the next, beside what is computed anew."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from explorer.results.history import Floats
from explorer.results.questions import Inside, Question
from explorer.session.frame import Frame
from explorer.session.lane import Lane
from explorer.session.session import Session
from explorer.spec.model import Model
from widgets.charts.heat_map import HeatMap
from widgets.charts.picture import Picture
from widgets.controls import Button, Label, row
from widgets.inside.page import Page
from widgets.race import pictures
from widgets.view import Titled


def chosen_layer(frame: Frame, model: Model) -> str:
    """The selected one; else the first with attention, or the first that mixes positions."""
    layers = model.named_layers
    likely = [
        *model.attention_layers,
        *(name for name, x in layers.items() if x.sees_order),
        *layers,
    ]
    return frame.selection.layer if frame.selection.layer in layers else next(iter(likely), "")


class MixingPage(Page):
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

    def _question(self, frame: Frame, lane: Lane) -> Inside:
        layer = chosen_layer(frame, lane.model)
        head = (
            frame.selection.head
            if (layer, frame.selection.head) in pictures.heads_of(lane.model)
            else 0
        )
        return Inside(frame.example, layer, head, frame.intervention(lane))

    def questions(self, frame: Frame, lane: Lane) -> Iterator[tuple[Question[Any], int]]:
        if lane.model.named_layers:
            yield self._question(frame, lane), 0
            yield pictures.glance(frame, lane), 0

    def show_lane(self, frame: Frame, lane: Lane) -> None:
        question, model = self._question(frame, lane), lane.model
        tensors, sight = (
            frame.answer(lane, question),
            frame.answer(lane, pictures.glance(frame, lane)),
        )
        if not tensors or not sight:
            excuse = frame.excuse(lane, question) if question.layer else "This model has no layers."
            for heat_map, note in (
                (self.fixed, self.fixed_note),
                (self.computed, self.computed_note),
            ):
                heat_map.show_message(excuse)
                note.setText("")
            return
        layer = model.named_layers[question.layer]
        tokens = pictures.axes_of(frame, model, sight, question.layer)[0]
        self.left.setVisible(not layer.is_recurrent)
        if "weights" in tensors:
            self.fixed.show_pictures(self._matrices(tensors), per_row=1)
            weights = pictures.attention_picture(
                frame, model, sight, (question.layer, question.head)
            )
            self.computed.show_pictures([replace(weights, legend=True)])
            self.fixed_note.setText(
                "They say nothing about positions: only how to make a query, a key and a "
                "value from any token."
            )
            self.computed_note.setText(
                "Which positions are mixed is worked out anew, from the tokens themselves."
            )
        elif layer.is_recurrent:
            names = ["states", *(name for name in tensors if name.endswith(" gate"))]
            shown = [self._over_positions(tensors[name], name, tokens) for name in names]
            self.computed.show_pictures(shown, per_row=min(2, len(shown)))
            self.computed_note.setText(
                "The same weights rewrite one state at every position, from left to "
                "right. Whatever is needed later must fit in it."
            )
        else:
            places = [str(position) for position in range(len(tokens))]
            mixing = Picture(
                tensors["mixing"],
                places,
                places,
                "to position",
                "from position",
                quantity="size of the weights",
                scale="size",
                colour="ink",
                legend=True,
            )
            self.fixed.show_pictures([mixing])
            name = "gate" if "gate" in tensors else "update"
            self.computed.show_pictures([self._over_positions(tensors[name], name, tokens)])
            self.fixed_note.setText(
                f"{layer.mixing} The picture has the size of the weights from each "
                "position to each."
            )
            self.computed_note.setText(
                "The numbers that flow through change. The paths that they take do not."
            )

    def _matrices(self, tensors: dict[str, Floats]) -> list[Picture]:
        return [
            Picture(
                tensors[f"{name} matrix"],
                title=f"The {name} matrix",
                scale="signed",
                colour=name,
                stretch=True,
            )
            for name in ("query", "key", "value")
            if f"{name} matrix" in tensors
        ]

    def _over_positions(self, values: Floats, name: str, tokens: list[str]) -> Picture:
        title = {"states": "State", "update": "The layer's output"}.get(name, name.capitalize())
        return Picture(
            values.T,
            columns=tokens,
            row_title="unit",
            title=title,
            scale="unit" if name.endswith(" gate") else "signed",
            legend=True,
            stretch=True,
        )
