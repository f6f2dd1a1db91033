"""Arrays by their names: a model's parameters, and what its layers compute for one example."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis.history import Floats
from explorer.api.answers.array import Subject
from explorer.api.arguments import NoSuchKeyError, expect, whole_number
from explorer.api.figure import Drawable, Figure
from explorer.api.heads import head_name
from explorer.api.table import Table
from explorer.drawing.heat_map import draw_map
from explorer.drawing.picture import Picture, written
from explorer.drawing.table import ROW_HEIGHT, draw_table
from explorer.figures.layers import tensor_picture, with_usual_shades
from explorer.spec import limits
from explorer.spec.explanation import NamedTensor
from explorer.spec.model import Model

_MOST_LISTED = 48
_MOST_WRITTEN = 150  # cells


class _NamedArrays(dict[str, Floats], Drawable):
    """A notebook shows their names and shapes, and `figure(name)` draws one."""

    _model: Model
    _whose: str

    def table(self) -> Table:
        return Table.of_rows({"name": name, "shape": array.shape} for name, array in self.items())

    def _listing(self, title: str) -> Figure:
        listed = list(self.items())[:_MOST_LISTED]
        rows = [("", [name, " × ".join(map(str, array.shape))]) for name, array in listed]
        rest = f" {len(self) - len(rows):,} more are not listed." if len(self) > len(rows) else ""
        draw = partial(draw_table, ["Name", "Shape"], rows)
        return Figure(draw, title, 480, ROW_HEIGHT * (len(rows) + 1), f"{self._whose}.{rest}")

    def __missing__(self, name: object) -> Floats:
        raise NoSuchKeyError(name, self)

    def _named(self, name: str) -> Floats:
        expect(name, str, f'a tensor is given by its name, such as "{next(iter(self))}"')
        return self[name]

    def _map(self, picture: Picture, title: str, note: str = "") -> Figure:
        """Of a large one, only the first rows and columns."""
        most, whole = limits.DRAWN_UNITS, picture.values.shape
        if not (picture.rows or picture.columns) and max(whole) > most:
            picture = replace(picture, values=picture.values[:most, :most], texts=None)
            note += " Only the first {} × {} of {} × {}.".format(*picture.values.shape, *whole)
        rows, columns = picture.values.shape
        texts = written(picture.values) if picture.values.size <= _MOST_WRITTEN else None
        picture = replace(
            with_usual_shades(picture, self._model), title="", texts=texts, legend=True
        )
        width, height = min(900, max(480, 120 + 44 * columns)), min(560, 90 + 26 * rows)
        draw = partial(draw_map, picture)
        return Figure(draw, title, width, height, f"{self._whose}.{note}")

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {array.shape}" for name, array in self.items())


class Weights(_NamedArrays):
    """Each tensor of parameters, by its name in `module().state_dict()`."""

    def __init__(self, arrays: dict[str, Floats], model: Model, whose: str) -> None:
        super().__init__(arrays)
        self._model, self._whose = model, whose

    def figure(self, name: str | None = None) -> Figure:
        if name is None:
            return self._listing("Parameters")
        array = self._named(name)
        values = array.reshape(len(array) if array.ndim > 1 else 1, -1)
        return self._map(Picture(values, scale="signed", stretch=True), name)


class Tensors(_NamedArrays):
    """All that the Maths page can show, as "layers.0.queries". Heads are the first axis."""

    def __init__(self, arrays: dict[str, Floats], subject: Subject) -> None:
        super().__init__(arrays)
        self._model, self._whose, self._shown = subject.model, subject.whose, subject.shown
        self.tokens: list[str] = subject.shown.names

    def figure(self, name: str | None = None, head: int = 0) -> Figure:
        if name is None:
            return self._listing("Tensors")
        values, (part, _, own) = self._named(name), name.rpartition(".")
        layer = self._model.named_layers.get(part)
        listed = (
            each for each in (layer.explanation().tensors if layer else ()) if each.name == own
        )
        about, title = next(listed, NamedTensor(own, own)), name
        if about.axes[0] == "head":
            head = whole_number(head, "head", 0, len(values) - 1)
            values, title = values[head], f"{name}, of head {head_name(self._model, (part, head))}"
        if values.ndim == 1:
            return self._map(Picture(values[None], scale=about.scale, stretch=True), title)
        values = np.where(np.isneginf(values), np.nan, values)  # masked
        rows = self._names(len(values))
        picture = tensor_picture(about, values, rows)
        if about.axes[-1] == "key":  # a decoder's keys need not be its queries
            picture = replace(picture, columns=self._names(values.shape[1]))
        if part == "readout":
            picture = replace(picture, row_title="class")
        return self._map(picture, title)

    def _names(self, count: int) -> list[str]:
        """Of so many positions. A stream after a stride has only numbers."""
        known = (x for x in (self.tokens, self._shown.answer_names) if len(x) == count)
        return next(known, [str(position) for position in range(count)])
