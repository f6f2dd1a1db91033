"""A race's curves as a figure that stands alone: a chart for each race, with the last scores."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from explorer.analysis.measures import PART_GRADIENT, PART_MOVED
from explorer.analysis.outcome import accuracy_measure_for
from explorer.analysis.trust import flaw_of
from explorer.api.arguments import expect, flag, one_of
from explorer.api.figure import Figure
from explorer.drawing.geometry import Rect
from explorer.drawing.line_chart import draw_chart, draw_chart_with_legend
from explorer.drawing.marks import Drawing
from explorer.drawing.plot import Plot, Series
from explorer.figures.plots import main_measure, measure_plot, variants_plot
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError

_AXES = {"steps": "step", "multiply-adds": "multiply-adds", "seconds": "seconds"}
_ALONE, _AMONG_OTHERS = (720, 330), (450, 240)  # a chart's width and height
_GAP, _LABEL_HEIGHT, _COMPARISON_HEIGHT = 18, 19, 260
_MOST_ENDINGS = 3
_COPYING_HELPS = ("accuracy", "whole", "loss", "character_loss", "train_accuracy", "train_loss")


def race_figure(
    frames: Sequence[Frame],
    title: str,
    measure: str | None,
    against: str,
    *,
    log: bool,
    compare: bool = False,
    remark: str = "",
) -> Figure:
    """Each frame has one race selected. The `remark` comes first in the note below."""
    models = [runs for frame in frames for runs in frame.models]
    if measure is not None:
        _check_measure(measure, models)
    names = [measure or main_measure(frame, frame.models) for frame in frames]
    one_of(against, _AXES, "against")
    flag(log, "log")
    if flag(compare, "compare") and len(frames) < 2:
        raise BadInputError(
            "compare needs several races: an experiment with variants, and all of them."
        )
    above = _COMPARISON_HEIGHT + _GAP if compare else 0
    charts = list(zip(frames, names, strict=True))
    plots = [replace(_plot(*chart, _AXES[against]), log_y=log) for chart in charts]
    columns = min(2, len(plots))
    rows = math.ceil(len(plots) / columns)
    width, height = _ALONE if columns == 1 else _AMONG_OTHERS
    height = max(height, 70 + _LABEL_HEIGHT * max(len(plot.series) for plot in plots))

    def draw(drawing: Drawing, box: Rect) -> None:
        if compare:
            scores = replace(variants_plot(frames[0], names[0]), log_y=log)
            draw_chart_with_legend(scores, drawing, box._replace(height=_COMPARISON_HEIGHT))
            box = box.adjusted(0, above, 0, 0)
        across, down = (box.width + _GAP) / columns, (box.height + _GAP) / rows
        for index, plot in enumerate(plots):
            row, column = divmod(index, columns)
            own = Rect(box.left + column * across, box.top + row * down, across - _GAP, down - _GAP)
            draw_chart(plot, drawing, own)

    notes = [remark, *_key(models, names, against), *_endings(models)]
    notes += [caveat for chart in charts for caveat in _caveats(*chart)]
    note = " ".join(filter(None, dict.fromkeys(notes)))
    return Figure(draw, title, columns * width, above + rows * (height + _GAP) - _GAP, note)


def _check_measure(measure: str, models: list[ModelRuns]) -> None:
    expect(measure, str, 'figure takes the name of one measure, such as "loss"')
    histories = (history for runs in models for history in runs.track.histories)
    known = sorted({name for h in histories for step in h.measurements.values() for name in step})
    if measure not in known:
        hint = did_you_mean(measure, known) if known else "No run has got as far as step 0."
        raise BadInputError(f'"{measure}" was not measured. {hint}')


def _plot(frame: Frame, name: str, x_axis: str) -> Plot:
    plot = measure_plot(frame, name, x_axis)
    title = plot.title
    if name.startswith((PART_GRADIENT, PART_MOVED)):
        title += f" of {name.partition(':')[2]}"
    if plot.key and name != "loss":  # whose dashed curves are named at their ends
        title += f", {plot.key}"
    if frame.experiment.variants:
        title = f"{frame.selection.variant or frame.experiment.race_name}: {title}"
    by_name = {runs.model.name: runs for runs in frame.models}
    series = [_named(each, by_name[each.name]) for each in plot.series]
    return replace(
        plot,
        title=title,
        x_range=plot.x_range and (0, max(runs.target for runs in frame.models)),
        series=[each for each in series if len(each.curve)],
        log_x=x_axis == "multiply-adds",  # models' costs differ by orders of magnitude
        note=plot.note or "Nothing has been measured.",
    )


def _named(series: Series, runs: ModelRuns) -> Series:
    """Its end is labelled with its last score, which a run that ended early does not have."""
    name = f"{series.name}, training" if series.style == "dashed" else series.name
    return replace(series, name=name, detail="ended" if runs.stopped else "")


def _key(models: list[ModelRuns], names: list[str], against: str) -> Iterator[str]:
    seeds = sorted({len(runs.track.histories) for runs in models})
    if seeds[-1] > 1:
        count = " or ".join(map(str, seeds))
        yield f"Lines and scores are means of {count} seeds. Bands span the lowest to the highest."
    if "loss" in names:
        yield "Solid lines are on held-out examples, and dashed ones on the training batches."
    if against == "multiply-adds":
        yield "The multiply-adds are on a log scale, and include the training of any start."


def _endings(models: list[ModelRuns]) -> Iterator[str]:
    endings = [
        f"{_label(runs)}, seed {seed}, {ending.status} at step {ending.step:,}."
        for runs in models
        for seed, ending in runs.endings
    ]
    yield from endings[:_MOST_ENDINGS]
    if len(endings) > _MOST_ENDINGS:
        yield f"In all, {len(endings)} runs ended early."
    yield from (x.reason for runs in models for _, x in runs.endings if x.status == "failed")


def _caveats(frame: Frame, name: str) -> Iterator[str]:
    """Why a model is missing from a chart, or why its curve misleads."""
    for runs in (runs for runs in frame.models if not runs.stopped):
        spec = runs.entrant.runs[0]
        if runs.step is None:
            yield f"{_label(runs)} had not begun."
        elif not len(runs.curve(name)):
            yield f"{_label(runs)} does not have this measure."
        elif name in _COPYING_HELPS and accuracy_measure_for(spec) == "generated":
            yield f"{runs.model.name} can see the next token, and so can copy the answer."
        yield flaw_of(spec)


def _label(runs: ModelRuns) -> str:
    variant = runs.entrant.variant
    return f"{runs.model.name} ({variant})" if variant else runs.model.name
