"""All that the diagram shows, and the parts of it that answer to the mouse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from explorer.analysis.history import Floats
from explorer.analysis.questions import Flow
from explorer.drawing.picture import Picture, usual_size
from explorer.drawing.plot import short
from explorer.session.shown_example import ShownExample
from explorer.spec.explanation import NamedTensor
from explorer.spec.layers import Links
from explorer.spec.model import HeadName, Model, in_decoder
from explorer.spec.size import Part

# A page of Inside; or what to do with a layer or its heads; or the Gradients view.
Action = Literal[
    "", "maths", "mixing", "lens", "embeddings", "positions",
    "select", "settings", "remove", "heads", "gradients",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Diagram:
    model: Model
    shown: ShownExample
    flow: Flow | None  # None while there is nothing to fill the pictures with
    parts: Mapping[str, Part]
    links: Mapping[str, Links]  # from the input to each part of the encoder
    selected: HeadName
    silenced: Sequence[HeadName] = ()
    editable: bool = False
    faulty: str = ""  # the layer whose settings are impossible
    waiting: str = ""  # why there is no flow

    @cached_property
    def _earlier_answers(self) -> list[str]:
        """What each position of a decoder is given."""
        if not self.flow:
            return ["start", *[""] * (self.shown.solved.at.size - 1)]
        written = self.flow.lens[self.model.streams[-1]].best[:-1]
        return ["start", *(self.shown.task.classes[index] for index in written)]

    def rows(self, part: str) -> list[str]:
        return self._earlier_answers if in_decoder(part) else self.shown.names

    def followed(self, part: str) -> int:
        return self.shown.query_row(part)

    @property
    def follows_answer(self) -> bool:
        """Whether the answer on show is the followed token's own."""
        return (
            self.followed("embedding") == self.shown.answer_position and not self.shown.task.pooled
        )

    def values(self, part: str, name: str, head: int | None = None) -> Floats | None:
        return self.flow.tensors.get((f"{part}.{name}", head)) if self.flow else None

    def picture(
        self, part: str, about: NamedTensor, head: int | None, title: str
    ) -> Picture | None:
        """It has a followed row only if its rows are the part's own: all keys are read alike."""
        if (values := self.values(part, about.name, head)) is None:
            return None
        is_layer = part in self.model.named_layers
        keys = (
            self.shown.names if is_layer and self.model.keys_are_tokens(part) else self.rows(part)
        )
        names = {"position": self.rows(part), "query": self.rows(part), "key": keys}
        axes = [axis for axis in about.axes if axis != "head"]
        rows, columns = (names.get(axis, []) for axis in [*axes, "unit"][:2])
        return Picture(
            values.reshape(len(values), -1),
            rows,
            columns,
            title=f"{self.model.label(part)}: {title}"
            + f", head {(head or 0) + self.model.first_number}" * (head is not None),
            scale=about.scale,
            most=usual_size(values) if self.model.pretrained and about.scale == "signed" else 0,
            colour=about.colour,
            row=self.followed(part) if axes[0] in ("position", "query") else None,
        )


@dataclass(frozen=True, eq=False)
class Target:
    """A part of the drawing. Later ones lie on top."""

    box: QRectF
    part: str = ""
    action: Action = ""
    tip: str = ""
    picture: Picture | None = None  # whose cells fill the box
    head: int | None = None
    rows: range | None = None  # the part's positions, from top to bottom, if a click picks one

    def row_at(self, point: QPointF) -> int | None:
        if not self.rows:
            return None
        return self.rows[_index(point.y(), self.box.top(), self.box.height(), len(self.rows))]

    def describe(self, point: QPointF) -> str:
        if not (picture := self.picture):
            return self.tip
        box, (rows, columns) = self.box, picture.values.shape
        row = _index(point.y(), box.top(), box.height(), rows)
        column = _index(point.x(), box.left(), box.width(), columns)
        position = self.rows[row] if self.rows and picture.rows else row
        place = [
            f"{picture.rows[row]} (position {position})" if picture.rows else f"number {row + 1}"
        ]
        if picture.columns:
            place.append(f"reading {picture.columns[column]} (position {column})")
        elif columns > 1:
            place.append(f"number {column + 1}")
        value = float(picture.values[row, column])
        amount = short(float(f"{value:.3g}")).replace("-", "−") if np.isfinite(value) else "masked"
        return "\n".join(filter(None, [picture.title, f"{', '.join(place)}: {amount}", self.tip]))


def _index(at: float, start: float, extent: float, count: int) -> int:
    return min(max(0, int((at - start) / extent * count)), count - 1)
