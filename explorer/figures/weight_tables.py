"""A small model's tensors as tables, in which every cell is one weight that can be written."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.analysis import meanings
from explorer.drawing.picture import Picture, usual_size
from explorer.spec.adapters import is_adapter
from explorer.spec.meanings import UNUSED, Axis, MatrixLabels, Meanings, Wiring, numbered
from explorer.spec.model import HeadName, Model, NamedWeights
from explorer.spec.task import TaskSpec
from explorer.spec.weights import part_of
from explorer.spec.written import Index
from explorer.tasks.task import Task

_MOST_WRITTEN, _MOST_CELLS = 260, 1600  # more numbers would be clutter, or have no room
_STRONG = 3.0  # a weight that is set by hand
_TITLES = {
    "embedding.table": "Token vectors",
    "embedding.position.table": "Position vectors",
    "readout.classify.weight": "Read-out",
    "readout.classify.bias": "Read-out bias",
}
_NORMS = ("before", "after", "norm")


@dataclass(frozen=True, eq=False)
class WeightTable:
    name: str
    shape: tuple[int, ...]  # of the tensor
    places: NDArray[np.intp]  # for each cell, where it lies in the flattened tensor
    picture: Picture
    note: str

    def index(self, row: int, column: int) -> Index:
        return tuple(map(int, np.unravel_index(self.places[row, column], self.shape)))

    def cell_name(self, row: int, column: int) -> str:
        """Such as "position 3 → position 2"."""
        picture = self.picture
        to = picture.columns[column] if picture.columns else f"column {column}"
        if len(self.places) == 1:
            return to
        return f"{picture.rows[row] if picture.rows else f'row {row}'} → {to}"


def tensor_title(name: str) -> str:
    """ "layers.0.layer.query.bias" is "Query bias"."""
    if name in _TITLES:
        return _TITLES[name]
    *modules, last = name.removeprefix(f"{part_of(name)}.").removeprefix("layer.").split(".")
    if modules and modules[-1] in _NORMS:
        return "Norm gain" if last == "weight" else "Norm shift"
    if is_adapter(name):
        return f"{' '.join(modules).capitalize()} adapter {last[-1].upper()}"
    words = modules if modules and last == "weight" else [*modules, last]
    return " ".join(words).replace("_", " ").capitalize()


def full_title(model: Model, name: str) -> str:
    """With the part that the tensor belongs to: "Attention 2: Query"."""
    title = tensor_title(name)
    return title if name in _TITLES else f"{model.label(part_of(name))}: {title}"


def short_number(value: float) -> str:
    """A whole number has no decimals, so that weights set by hand stand out."""
    if abs(value) >= 100 or value == round(value):
        return f"{value:z.0f}".replace("-", "−")
    return f"{value:z.2f}".removesuffix("0").replace("-", "−")


class WeightTables:
    """Of one model at one step, as seen from one of its layers and heads."""

    def __init__(
        self,
        model: Model,
        task: Task[TaskSpec],
        tensors: NamedWeights,
        part: HeadName,
        given: Collection[str] = (),
    ) -> None:
        """In a puzzle, some tensors are `given`, and weights that can do nothing are left out."""
        self.model, self.task, self.tensors, self.given = model, task, tensors, given
        self.layer, self.head = part

    @property
    def names(self) -> list[str]:
        """The layer's own tensors, and then those that belong to no layer."""
        own = [name for name in self.tensors if part_of(name) == self.layer]
        layers = self.model.named_layers
        return own + [name for name in self.tensors if part_of(name) not in layers]

    @property
    def matrices(self) -> list[str]:
        """The layer's main weights."""
        own = (name for name in self.tensors if part_of(name) == self.layer)
        return [name for name in own if self.tensors[name].ndim > 1 and not is_adapter(name)]

    def table(self, name: str) -> WeightTable:
        """A linear map stands upright, as in x W: its rows are inputs, its columns outputs."""
        tensor = self.tensors[name]
        places = np.arange(tensor.size).reshape(-1, tensor.shape[-1] if tensor.ndim else 1)
        if is_adapter(name) or (tensor.ndim == 2 and "weight" in name.rpartition(".")[2]):
            places = places.T
        picture = Picture(tensor, quantity="weight", scale="signed", colour="stream", stretch=True)
        labels = self._labels(name)
        if labels:
            rows, row_names = self._shown(labels.inputs)
            columns, column_names = self._shown(labels.outputs)
            if tensor.ndim == 1:
                rows, row_names = [0], []
            places = places[np.ix_(rows, columns)]
            picture = replace(
                picture,
                rows=row_names,
                columns=column_names,
                row_title=labels.inputs.title if row_names else "",
                column_title=labels.outputs.title if row_names else "",
                colour=labels.colour,
            )
        values = tensor.ravel()[places]
        picture = replace(picture, values=values, texts=_written(values), ruled=True, tallest=80)
        picture = replace(picture, most=_deepest(values))
        note = labels.note if labels and tensor.ndim > 1 else ""
        return WeightTable(name, tensor.shape, places, picture, note)

    def _shown(self, axis: Axis) -> tuple[list[int], list[str]]:
        every = list(enumerate(axis.labels, axis.first))
        used = [(index, label) for index, label in every if label != UNUSED]
        shown = used if self.given and used else every
        return [index for index, _ in shown], [label for _, label in shown]

    @cached_property
    def _streams(self) -> dict[str, Meanings]:
        return meanings.stream_meanings(self.model, self.task, self.tensors)

    def _labels(self, name: str) -> MatrixLabels | None:
        model, units = self.model, Axis(numbered([""] * self.model.width), "…puts into")
        if name == "embedding.table":
            tokens = Axis(meanings.token_labels(self.task), "this token…")
            return MatrixLabels(tokens, units, "Each row is the vector that stands for a token.")
        if name == "embedding.position.table":
            positions = Axis(meanings.position_labels(len(self.tensors[name])), "this position…")
            return MatrixLabels(positions, units, "Each row is added to the token at its position.")
        if name.startswith("readout.classify."):
            last = Axis(numbered(self._streams[model.streams[-1]]), "this unit…")
            answers = Axis(meanings.answer_labels(self.task), "…speaks for")
            return MatrixLabels(last, answers, "The answer with the largest sum is given.")
        if is_adapter(name) or not name.startswith(prefix := f"{self.layer}.layer."):
            return None
        module = name.removeprefix(prefix).rpartition(".")[0]
        return model.named_layers[self.layer].matrix_labels(self._wiring(prefix)).get(module)

    def _wiring(self, prefix: str) -> Wiring:
        model, streams = self.model, self.model.streams
        writes = self._streams[self.layer]
        if self.layer == streams[-1]:
            writes = meanings.with_answers(writes, model, self.task, self.tensors)
        return Wiring(
            meanings.weights_of_layer(self.tensors, self.layer),
            reads=self._streams[streams[streams.index(self.layer) - 1]],
            writes=writes,
            head=self.head,
            given=frozenset(name.removeprefix(prefix) for name in self.given),
        )


def _deepest(values: NDArray[np.float32]) -> float:
    """In a table that is mostly zeros, a small first weight must not get the deepest shade."""
    if np.count_nonzero(values) > values.size / 2:
        return usual_size(values)
    return max(_STRONG, float(abs(values).max()))


def _written(values: NDArray[np.float32]) -> Sequence[Sequence[str]] | None:
    if values.size > _MOST_CELLS or np.count_nonzero(values) > _MOST_WRITTEN:
        return None
    return [[short_number(value) if value else "" for value in row] for row in values.tolist()]
