"""How a layer describes itself to the views: as plain data, with no torch and no Qt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Axis = Literal["head", "position", "query", "key", "unit"]
Sign = Literal["", "gap", "arrow", "dot", "times", "plus", "equals", "fan"]
Scale = Literal["unit", "signed", "size"]  # 0 to 1; ± the largest value; 0 to the largest value


@dataclass(frozen=True)
class NamedTensor:
    """A tensor that a layer shows or derives, for one example."""

    name: str
    title: str
    axes: tuple[Axis, ...] = ("position", "unit")
    scale: Scale = "signed"
    colour: str = "stream"  # one of the theme's

    @property
    def quantity(self) -> str:
        """What one of its numbers is called."""
        return {"weights": "weight", "mixing": self.title}.get(self.name, "number")


UPDATE = NamedTensor("update", "The layer's output")  # every layer has this one,
LINKS = NamedTensor("links", "can be read", ("position", "position"), "unit", "weight")  # this one,
INPUT = NamedTensor("input", "The layer's input")  # and this one
MIXING = NamedTensor("mixing", "size of the weights", ("position", "position"), "size", "weight")


@dataclass(frozen=True)
class Panel:
    """One picture in a layer's box in the Network view.

    A tensor is drawn as a "map"; flattened to one "column"; as "wires" from each position to each;
    or as a "chain" of cells, each of which hands its row on to the next. On a picture, the diagram
    lays wires and maps from token to token "on picture".
    """

    tensor: NamedTensor
    title: str
    sign: Sign = "arrow"  # before it
    form: Literal["map", "column", "wires", "chain", "two-way chain", "on picture"] = "map"
    gloss: str = ""  # what it is, in a few plain words, for a lesson's screen


@dataclass(frozen=True)
class Sketch:
    """A layer's box. Panels whose tensors have heads are drawn once for each head."""

    panels: tuple[Panel, ...]
    main: int  # the panel that is drawn alone where room is short
    note: str
    settings: str = ""  # the ones that matter most, in a few words


@dataclass(frozen=True)
class Explanation:
    """The Maths page sets what is `fixed` beside what is `computed`."""

    formula: str  # LaTeX
    fixed: tuple[NamedTensor, ...] = (LINKS,)  # the same for every input
    fixed_note: str = "The picture shows which positions each one can read."
    computed: tuple[NamedTensor, ...] = (UPDATE,)
    computed_note: str = "What the layer makes of this example."
    others: tuple[NamedTensor, ...] = ()  # those that only its stages read

    @property
    def tensors(self) -> tuple[NamedTensor, ...]:
        return self.fixed + self.computed + self.others


def fixed_mixing_explanation(
    formula: str, mixing: str, computed: NamedTensor = UPDATE
) -> Explanation:
    """Of a layer that derives "mixing": the size of the weights from each position to each."""
    return Explanation(
        formula,
        (MIXING,),
        f"{mixing} The picture has the size of the weights from each position to each.",
        (computed,),
        "The numbers that flow through change. The paths that they take do not.",
    )


@dataclass(frozen=True)
class Trace:
    """One query's way through one head, as the network computed it."""

    tensors: Mapping[str, NDArray[np.float32]]
    queries: Sequence[str]  # the tokens' names
    keys: Sequence[str]
    query: int
    temperature: float  # the one in force
    normalised: bool  # whether a norm stands before the layer
    residual: bool
    position: str  # the model's position scheme
    classes: Sequence[str]
    answer: int | None  # the answer that is read at this query, if there is one
    target: int


@dataclass(frozen=True, eq=False)
class Numbers:
    """A small table in a stage. It has a row for each name, and NaN where it is masked."""

    values: NDArray[np.floating]
    title: str
    rows: Sequence[str]
    colour: str = "weight"
    scale: Scale = "signed"
    most: float = 0.0  # the value with the deepest shade, where tables share their shades
    marked: int | None = None  # a row to point at
    answer: tuple[int, bool | None] | None = None  # the row that the model chose, and if rightly


@dataclass(frozen=True)
class Stage:
    """One line of a layer's arithmetic. In its LaTeX, <query:q_i> has the colour of queries."""

    title: str
    latex: str
    text: str
    numbers: Sequence[Numbers]
    per_row: int = 0  # tables; 0 puts them all in one row
    essentials: Sequence[Numbers] = ()  # what a lesson's screen shows, if not the text and all


@dataclass(frozen=True)
class Arithmetic:
    formula: str  # all of it, in LaTeX
    stages: Mapping[str, Stage]  # by name, in order
    opening: str  # the one to show first


def number(value: float | np.floating) -> str:
    """As a cell shows it, so that a stage's words agree with its tables."""
    return (f"{value:z.2f}" if -100 < value < 100 else f"{value:.0f}").replace("-", "−")
