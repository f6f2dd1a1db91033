"""Gradient norms by layer, and by distance or on the picture, and what they show in words."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.analysis.frozen import locks_by_part
from explorer.analysis.history import Floats
from explorer.analysis.measures import PART_GRADIENT
from explorer.analysis.questions import Flow, FollowExample, InputGradient
from explorer.drawing.bars import BarColumn, BarRow, draw_bars
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.patch_picture import PatchPicture, Shading
from explorer.drawing.plot import Plot, Series
from explorer.drawing.theme import Shade
from explorer.figures.plots import over_steps, plain_curve
from explorer.figures.step import amount
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec import size
from explorer.spec.model import in_decoder
from explorer.tasks.task import letters

ARRIVAL_PASSES = 4
ARRIVAL_TITLE = "On the picture"
ARRIVAL_WORDS = "How much of this answer's gradient gets back to each patch."
BARS_TITLE = "By layer, on a log scale"
_MOST_BARS = 16  # in one column
_MOST_CURVES = 4
_MOST_POINTS = 32
_LEAST_DECADES = 2  # that the bars span


def trained_parts(frame: Frame, runs: ModelRuns) -> tuple[list[str], list[str]]:
    """The parts that have a gradient, from the input to the answer; and those that are frozen."""
    locks = locks_by_part(runs.model, frame.task.shape)
    frozen = [name for name, lock in locks.items() if lock.is_whole]
    parts = size.parts(runs.model, frame.task.shape)
    return [part.name for part in parts if part.name not in frozen], frozen


def norms_now(runs: ModelRuns, parts: Sequence[str]) -> dict[str, float]:
    """Of those that have been measured at the step on show."""
    norms = {part: runs.value(PART_GRADIENT + part) for part in parts}
    return {part: norm for part, norm in norms.items() if norm is not None}


def charted_parts(parts: Sequence[str], chosen: str) -> list[str]:
    """All of a few. Of many, whose curves nobody could tell apart, the ends and the chosen one."""
    if len(parts) <= _MOST_CURVES:
        return list(parts)
    return [part for part in parts if part in (parts[0], chosen, parts[-1])]


def layer_bars(
    runs: ModelRuns, norms: dict[str, float], charted: Sequence[str]
) -> tuple[list[BarRow], BarColumn]:
    """On a log scale, since they may differ by many powers of ten."""
    logs = [math.log10(norm) for norm in norms.values() if norm > 0] or [0.0]
    low = min(min(logs) - 0.5, max(logs) - _LEAST_DECADES)
    bars = [(math.log10(x) - low if x > 0 else 0.0, amount(x, 2)) for x in norms.values()]
    rows = [
        BarRow(runs.model.label(x, short=not in_decoder(x)), "gradient" if x in charted else "grey")
        for x in norms
    ]
    return rows, BarColumn("", bars, span=(0, max(logs) - low))


def draw_layer_bars(
    rows: Sequence[BarRow], bars: BarColumn, drawing: Drawing, box: Rect
) -> list[int]:
    """Of very many, every second or third. Returns the places of those that it has drawn."""
    every = 1 + (len(rows) - 1) // _MOST_BARS
    places = sorted({*range(0, len(rows) - 1, every), len(rows) - 1})
    drawn = replace(bars, bars=[bars.bars[place] for place in places])
    draw_bars([rows[place] for place in places], [drawn], drawing, box)
    return places


def layers_plot(
    frame: Frame, runs: ModelRuns, charted: Sequence[str], frozen: Sequence[str]
) -> Plot:
    model, count = runs.model, len(charted)
    series = []
    for index, part in enumerate(charted):
        shade = Shade("gradient", index, count, letters(count)[index].upper())
        series.append(Series(model.label(part), shade, runs.curve(PART_GRADIENT + part)))
    key = ""
    if frozen:
        named = f"{len(frozen)} parts" if len(frozen) > 3 else ", ".join(map(model.label, frozen))
        key = f"frozen, so no gradient: {named}"
    title = "Over training"
    return over_steps(frame, title, series, log_y=True, kind="layers' gradients", key=key)


def layers_in_words(runs: ModelRuns, norms: dict[str, float]) -> str:
    lead = f"How hard a batch pulls on each layer's weights in {runs.model.name}."
    if len(norms) < 2:
        return lead
    first, *_, last = norms
    near, far = runs.model.label(last), runs.model.label(first)
    if not norms[last]:
        return f"{lead} {near} gets no gradient at all."
    return (
        f"{lead} {far} gets {_share(norms[first] / norms[last])} {near} gets. A fall by many "
        "powers of ten towards the input is a vanishing gradient."
    )


def _share(ratio: float) -> str:
    """To stand before "… gets"."""
    if ratio == 0:
        return "none of what"
    if ratio < 0.01:
        return f"only {amount(ratio, 1)} of what"
    return f"{ratio:.0%} of what" if ratio < 1 else f"{amount(ratio)} times what"


def distance_plot(frame: Frame) -> Plot:
    series = []
    for runs in frame.models:
        if (norms := frame.answer(runs, InputGradient())) is not None:
            curve = plain_curve(dict(enumerate(norms.tolist())))
            is_short = len(norms) <= _MOST_POINTS
            series.append(
                Series(runs.model.name, runs.model.colour, curve, "points" if is_short else "solid")
            )
    has_zero = any((each.curve.mean == 0).any() for each in series)
    return Plot(
        "By distance",
        series,
        "distance from the answer",
        log_y=True,
        note=frame.placeholder(frame.selected, InputGradient()) if frame.selected else "",
        key="a line that leaves the chart is exactly zero" if has_zero else "",
    )


def distance_in_words(name: str, norms: Floats | None) -> str:
    lead = "How much of the last answer's gradient gets back to each token."
    if norms is None or len(norms) < 2 or not norms[0] > 0:
        return lead
    reached = int(np.flatnonzero(norms)[-1])
    if reached == 0:
        return f"{lead} In {name}, none leaves the answer's own position."
    if reached < len(norms) - 1:
        return f"{lead} In {name}, none gets further than {reached} away."
    share = _share(float(norms[-1]) / float(norms[0]))
    return f"{lead} In {name}, the furthest gets {share} the answer's own position gets."


def arrival_question(frame: Frame, runs: ModelRuns) -> FollowExample:
    """On pictures, where an answer has no one place from which to count a distance."""
    own = frame.for_model(runs)
    return FollowExample(own.example, own.shown.answer_index, (), frame.intervention(runs))


def arrival_picture(frame: Frame, runs: ModelRuns, flow: Flow | None) -> PatchPicture:
    """The example, under the size of its answer's gradient at each of this model's patches."""
    grid = runs.task.shape.grid
    assert grid is not None
    shading = None
    if flow and flow.gradients:
        shading = Shading(grid, flow.gradients["embedding"], "gradient", share=False)
    return PatchPicture(frame.shown.pixels, grid, shading, title=runs.model.name)
