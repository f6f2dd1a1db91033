"""A sweep's results as curves and heat maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from explorer.analysis.curves import curve_of
from explorer.analysis.measures import format_value
from explorer.analysis.reinforcing import SAMPLE_MEASURES
from explorer.drawing.picture import Picture
from explorer.drawing.plot import Plot, Series
from explorer.drawing.short_forms import percent
from explorer.spec import limits
from explorer.sweeps.axis import value_text
from explorer.sweeps.sweep import Cell, Result, Sweep

MEASURES = {"accuracy": "Final accuracy", "solve": "Steps to solve"}
MEASURES |= {name: f"Final {name}" for name in SAMPLE_MEASURES}
MEASURES["whole"] = "Whole answers right"
_EXTRA = (*SAMPLE_MEASURES, "whole")
_SHARES = ("accuracy", "whole", "preferred", "variety")


@dataclass(frozen=True)
class Map:
    picture: Picture
    cells: Sequence[Sequence[Cell]]  # behind each of the picture's


def measures_of(sweep: Sweep | None) -> dict[str, str]:
    """Their titles by name. Those that only some models have come first."""
    results = [result for cell in sweep.cells for result in cell.results] if sweep else []
    extra = [name for each in results for name in each.extra_measures]
    return {name: MEASURES[name] for name in (*extra, "accuracy", "solve")}


def _values(result: Result | None, measure: str) -> list[float]:
    if not result:
        return []
    if measure == "accuracy":
        return result.accuracy
    if measure in _EXTRA:
        return result.values(measure)
    return [steps for steps in result.steps_to_solve if steps is not None]


def _text(cell: Cell, result: Result | None, measure: str) -> str:
    """The mean, then the range over the seeds."""
    if not result:
        return "refused" if cell.error else ""
    if not (values := _values(result, measure)):
        ended = [outcome.status for outcome in result.outcomes]
        if measure in _EXTRA and "finished" in ended:
            return "–"
        return "" if not ended else "never" if "finished" in ended else ended[0]
    mean, low, high = fmean(values), min(values), max(values)
    if measure in _EXTRA:
        middle, *ends = (format_value(x, share=measure in _SHARES) for x in (mean, low, high))
        return middle + (f"\n{' to '.join(ends)}" if len(values) > 1 else "")
    if measure == "accuracy":
        spread = f"\n{percent(low)}–{percent(high)}".replace("%", "") if len(values) > 1 else ""
        return percent(mean) + ("*" if result.generated else result.margin_text) + spread
    if len(values) < len(result.outcomes):
        return f"{mean:.0f}\n{len(values)} of {len(result.outcomes)}"
    return f"{mean:.0f}" + (f"\n{low:.0f}–{high:.0f}" if len(values) > 1 else "")


def _results(sweep: Sweep) -> dict[str, Result]:
    return {result.name: result for cell in sweep.cells for result in cell.results}


def _find(cell: Cell, name: str) -> Result | None:
    return next((result for result in cell.results if result.name == name), None)


def maps(sweep: Sweep, measure: str) -> list[Map]:
    """With one setting, models against its values. With two, a map for each model."""
    names, across = list(_results(sweep)), sweep.axes[-1]
    columns = [value_text(value) for value in across.values]

    def one(title: str, rows: list[str], row_title: str, grid: list[list[tuple[Cell, str]]]) -> Map:
        found = [[(cell, _find(cell, name)) for cell, name in line] for line in grid]
        means = [
            [fmean(_values(result, measure) or [np.nan]) for _, result in line] for line in found
        ]
        picture = Picture(
            np.array(means, dtype=np.float64),
            rows,
            columns,
            row_title,
            across.path,
            title,
            quantity="",
            missing="no result",
            scale="unit" if measure in _SHARES else "size",
            share=measure in _SHARES,
            texts=[[_text(*pair, measure) for pair in line] for line in found],
            legend=True,
            stretch=True,
        )
        return Map(picture, [[cell for cell, _ in line] for line in grid])

    if len(sweep.axes) == 1:
        return (
            [one("", names, "", [[(cell, name) for cell in sweep.cells] for name in names])]
            if names
            else []
        )
    lines = [sweep.cells[i : i + len(columns)] for i in range(0, len(sweep.cells), len(columns))]
    rows = [value_text(value) for value in sweep.axes[0].values]
    return [
        one(name, rows, sweep.axes[0].path, [[(cell, name) for cell in line] for line in lines])
        for name in names
    ]


def curves(sweep: Sweep, measure: str) -> Plot | None:
    """Only where one setting is varied over numbers."""
    axis = sweep.axes[0]
    if len(sweep.axes) > 1 or not all(type(value) in (int, float) for value in axis.values):
        return None
    series = []
    for name, some in _results(sweep).items():
        table = np.full((limits.SEEDS, len(sweep.cells)), np.nan)
        for index, cell in enumerate(sweep.cells):
            values = _values(_find(cell, name), measure)
            table[: len(values), index] = values
        if measure in SAMPLE_MEASURES and some.entrant.training.objective == "examples":
            continue
        style: Literal["dashed", "points"] = "dashed" if some.entrant.variant else "points"
        series.append(
            Series(name, some.entrant.model.colour, curve_of(range(len(sweep.cells)), table), style)
        )
    return Plot(
        MEASURES[measure],
        series,
        axis.path,
        (0, len(axis.values) - 1),
        [value_text(value) for value in axis.values],
        share=measure in _SHARES,
        note="No results yet." if not sweep.finished else "No model solved the task.",
    )
