"""What models cost, by formula."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from explorer.analysis import costs
from explorer.analysis.plan import require_models
from explorer.api.arguments import one_of, whole_number
from explorer.api.figure import Drawable, Figure
from explorer.api.table import Table
from explorer.drawing.arranging import in_a_row
from explorer.drawing.line_chart import draw_chart_with_legend
from explorer.figures.costs import CostedRace
from explorer.session.selection import Selection
from explorer.spec import fit, layers
from explorer.spec.run import Entrant
from explorer.tasks.registry import task_of

_LARGEST = 1_000_000  # length or width
_MEANINGS = {
    "multiply_adds": "For one example, forwards.",
    "parameters": "",
    "memory": "For one step of training.",
    "kept": "The numbers in the cache while a model writes.",
}


class Cost(Table, Drawable):
    """A row for each model in each race. `by_layer` is the same with a row for each layer."""

    def __init__(
        self, entrants: Sequence[Entrant], length: int | None, width: int | None, main: str
    ) -> None:
        """`main` is the name of the main race."""
        require_models(each.runs[0] for each in entrants)
        length = 0 if length is None else whole_number(length, "length", 1, _LARGEST)
        width = 0 if width is None else whole_number(width, "width", 1, _LARGEST)
        self._races: dict[str, CostedRace] = {}
        for variant in dict.fromkeys(each.variant for each in entrants):
            own = [each for each in entrants if each.variant == variant]
            shape = Selection().task_in(own).shape
            self._races[variant or main] = CostedRace(own, shape, length, width)
        rows = [
            list(_rows(name, race, entrant))
            for name, race in self._races.items()
            for entrant in race.entrants
        ]
        super().__init__(Table.of_rows(total for total, *_ in rows))
        self.by_layer = Table.of_rows(row for _, *parts in rows for row in parts)

    def figure(self, quantity: str = "multiply_adds", variant: str | None = None) -> Figure:
        """Against the length and the width. Also "parameters", "memory" or "kept"."""
        name = next(iter(self._races)) if variant is None else variant
        race = self._races[one_of(name, self._races, "variant")]
        offered = [each for each in _MEANINGS if each != "kept" or not race.shape.grid]
        quantity = one_of(quantity, offered, "quantity")
        charts = [
            partial(draw_chart_with_legend, race.plot(quantity, axis))
            for axis in ("length", "width")
        ]
        width = "" if race.width else " and each model's own width"
        note = f"{_MEANINGS[quantity]} What does not grow stays at {race.size_in_words}{width}."
        if any(each.model.plugin_versions for each in race.entrants):
            note += " Plug-in layers are measured, and extrapolated to other sizes."
        title = "Cost by formula" if variant is None else f"Cost by formula: {variant}"
        return Figure(in_a_row(charts), title, 900, 360, note.strip())


def _rows(variant: str, race: CostedRace, entrant: Entrant) -> Iterator[dict[str, Any]]:
    """The whole model's, and then each part's."""
    model, shape, (length, width) = entrant.model, task_of(entrant.task).shape, race.size(entrant)
    parts = costs.parts_at(model, shape, length, width)
    trainable = costs.trainable_at(model, shape, length, width)
    has_cache = not shape.grid and fit.can_cache(model, shape)
    unknown = costs.parts_with_unknown_cache(model)

    def amounts(cost: layers.Cost, trainable: int, *, is_known: bool) -> dict[str, int | None]:
        return {
            "parameters": cost.parameters,
            "trainable": trainable,
            "multiply_adds": cost.multiply_adds,
            "memory": costs.amount(cost, "memory", entrant.training.batch, trainable),
            "kept": cost.kept if has_cache and is_known else None,
        }

    names = {"model": model.name, "variant": variant}
    total, size = (
        sum((part.cost for part in parts), layers.Cost()),
        {"length": length, "width": width},
    )
    yield names | size | amounts(total, sum(trainable), is_known=not unknown)
    for part, own in zip(parts, trainable, strict=True):
        yield (
            names
            | {"layer": part.name}
            | amounts(part.cost, own, is_known=part.name not in unknown)
        )
