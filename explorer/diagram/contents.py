"""All that the diagram shows: a model, one example's numbers in it, and what is selected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from explorer.analysis.frozen import Lock, locks_by_part
from explorer.analysis.history import Floats
from explorer.analysis.questions import Flow
from explorer.diagram.sketches import sketch_of
from explorer.drawing.picture import WIDE_MODEL, Picture, usual_size
from explorer.session.shown_example import ShownExample
from explorer.spec import size
from explorer.spec.explanation import INPUT, NamedTensor, Sketch
from explorer.spec.layers import LayerSpec, Links
from explorer.spec.model import HeadName, Model, in_decoder
from explorer.spec.patches import PatchGrid
from explorer.spec.shape import Shape

STREAM = NamedTensor("output", "The stream")


@dataclass(frozen=True, eq=False)
class Diagram:
    model: Model
    shown: ShownExample
    flow: Flow | None  # None while there is nothing to fill the pictures with
    selected: HeadName
    silenced: Sequence[HeadName] = ()
    links: Mapping[str, Links] = field(default_factory=dict)  # from the input to each encoder part
    moved: Mapping[str, float] = field(default_factory=dict)  # each part, from its start
    has_controls: bool = False  # links to other pages, and the button for more heads
    editable: bool = False  # whether layers can be added, moved and removed
    faulty: str = ""  # the layer whose settings are impossible
    waiting: str = ""  # why there is no flow

    @cached_property
    def layers(self) -> dict[str, LayerSpec]:
        return self.model.named_layers

    @property
    def shape(self) -> Shape:
        return self.shown.task.shape

    def sketch(self, layer: str) -> Sketch:
        return sketch_of(self.layers[layer], on_picture=self.shape.grid is not None)

    @cached_property
    def parameters(self) -> dict[str, int]:
        """How many each part has."""
        parts = size.parts(self.model, self.shape)
        return {part.name: part.cost.parameters for part in parts}

    @cached_property
    def locks(self) -> dict[str, Lock]:
        return locks_by_part(self.model, self.shape)

    @cached_property
    def _earlier_answers(self) -> list[str]:
        """What each position of a decoder is given."""
        if not self.flow:
            return ["start", *[""] * (self.shown.solved.at.size - 1)]
        written = self.flow.lens[self.model.streams[-1]].best[:-1]
        return ["start", *(self.shown.task.classes[index] for index in written)]

    # These are of the stream that a part writes; or with `before`, of the one that it reads.
    # On a picture, a stride or pooling makes the two differ.

    def grid(self, part: str, *, before: bool = False) -> PatchGrid | None:
        return (self.model.grid_before if before else self.model.grid_after)(part, self.shape)

    def row_names(self, part: str, *, before: bool = False) -> list[str]:
        if grid := self.grid(part, before=before):
            return [grid.name(position) for position in range(grid.length)]
        return self._earlier_answers if in_decoder(part) else self.shown.names

    def followed_row(self, part: str, *, before: bool = False) -> int:
        if grid := self.grid(part, before=before):
            return self.shown.place_in(grid)
        return self.shown.query_row(part)

    def token_at(self, part: str, row: int, *, before: bool = False) -> int | None:
        """The token to select, for this row to be followed."""
        if (grid := self.grid(part, before=before)) and self.shape.grid:
            return self.shape.grid.position_of(row, grid)
        return self.shown.token_at(part, row)

    @property
    def follows_answer(self) -> bool:
        """Whether the answer on show is the followed token's own."""
        is_there = self.followed_row("embedding") == self.shown.answer_position
        return is_there and not self.shown.task.pooled

    def is_right(self, answer: int) -> bool | None:
        """None if the answer on show is not scored."""
        return None if self.shown.target < 0 else answer == self.shown.target

    def values(self, part: str, name: str, head: int | None = None) -> Floats | None:
        return self.flow.tensors.get((f"{part}.{name}", head)) if self.flow else None

    def names_along(self, part: str, about: NamedTensor) -> tuple[list[str], list[str]]:
        """Of a tensor's rows and of its columns. An axis that is not of tokens has none."""
        own = self.row_names(part, before=about == INPUT)
        reads_encoder = part in self.layers and self.layers[part].reads_encoder
        names = {"position": own, "query": own, "key": self.shown.names if reads_encoder else own}
        axes = [axis for axis in about.axes if axis != "head"]
        rows, columns = (names.get(axis, []) for axis in [*axes, "unit"][:2])
        return rows, columns

    def picture(
        self, part: str, about: NamedTensor, head: int | None, title: str
    ) -> Picture | None:
        """It has a followed row only if its rows are the part's own: all keys are read alike."""
        if (values := self.values(part, about.name, head)) is None:
            return None
        rows, columns = self.names_along(part, about)
        axes = [axis for axis in about.axes if axis != "head"]
        if head is not None:
            title += f", head {head + self.model.first_number}"
        followed = self.followed_row(part, before=about == INPUT)
        has_outliers = self.model.width > WIDE_MODEL and about.scale == "signed"
        return Picture(
            values.reshape(len(values), -1),
            rows,
            columns,
            title=f"{self.model.label(part)}: {title}",
            quantity=about.quantity,
            scale=about.scale,
            most=usual_size(values) if has_outliers else 0,
            colour=about.colour,
            row=followed if axes[0] in ("position", "query") else None,
        )
