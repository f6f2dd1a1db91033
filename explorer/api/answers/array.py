"""What the answers about one example have in common."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from explorer.analysis.history import Floats
from explorer.api.figure import Draw, Drawable, Figure
from explorer.session.shown_example import ShownExample
from explorer.spec.model import Model

_WIDEST = 2400


@dataclass(frozen=True)
class Subject:
    """The model and the example that an answer is about."""

    model: Model
    shown: ShownExample
    whose: str  # such as "Attention, seed 0, step 200, without A1 H2"

    def figure(self, draw: Draw, title: str, width: float, height: float, note: str = "") -> Figure:
        sides = round(min(width, _WIDEST)), round(min(height, _WIDEST))
        return Figure(draw, title, *sides, f"{self.whose}. {note}".strip())


class Numbers(Drawable, NDArrayOperatorsMixin):
    """It can be indexed and computed with, and `numpy.asarray` gives its numbers."""

    _axes: str

    def __init__(self, values: NDArray[np.floating], subject: Subject) -> None:
        self._values, self._subject = values, subject

    @property
    def shape(self) -> tuple[int, ...]:
        return self._values.shape

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._values, dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Arithmetic gives a plain array, and never changes the answer."""
        if any(isinstance(each, Numbers) for each in options.get("out", ())):
            del options["out"]
        arrays = (np.asarray(each) if isinstance(each, Numbers) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._subject.whose}: {self._axes} = {self.shape}>"


class ArrayAnswer(Numbers):
    """Numbers about one example, whose `tokens` it names."""

    _values: Floats

    def __init__(self, values: Floats, subject: Subject) -> None:
        super().__init__(values, subject)
        self.tokens: list[str] = subject.shown.names
        self.at: list[int] = subject.shown.solved.at[0].tolist()  # where each answer is read
