"""The panes that compare models by their scores: the mean or the median, as the claims test."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from explorer.analysis.cadence import stop_after
from explorer.analysis.costs import is_kept_known
from explorer.analysis.curves import Curve, curve_of, values_at
from explorer.analysis.measures import (
    ADDED_LOSS,
    MEASURES,
    PART_GRADIENT,
    PART_MOVED,
    TEST,
    TEST_NEW,
    format_value,
    measure,
)
from explorer.analysis.plan import cannot_test
from explorer.analysis.questions import Beyond, InputGradient
from explorer.drawing.bars import BarColumn, BarRow
from explorer.drawing.geometry import Rect
from explorer.drawing.glide import Glide
from explorer.drawing.line_chart import draw_chart
from explorer.drawing.marks import Drawing
from explorer.drawing.plot import Plot, Series
from explorer.drawing.short_forms import percent
from explorer.figures.plots import NO_MODELS, cost_plot, measure_plot
from explorer.lessons.claims import PENDING, Findings, is_tested_by_median
from explorer.lessons.formulas import FORMULAS
from explorer.lessons.readings import Reading, in_words
from explorer.screens.bars import draw_titled_bars
from explorer.screens.descriptions.scores import describe_bars, describe_cost_plot, describe_plot
from explorer.screens.gradient_pictures import gradient_pictures
from explorer.screens.illustration import Illustration
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec import size
from explorer.spec.lesson import Figure, Lesson
from explorer.spec.run import entrants
from explorer.spec.scene import Pane
from explorer.tasks.baselines import baselines

_PLAIN = {
    "accuracy": "right answers",
    "loss": "loss on new examples",
    "character_loss": "loss for each character of new text",
    "old_loss": "loss on the old task",
    "old_accuracy": "right answers on the old task",
    "whole": "answers without any mistake",
    "forced": "right, given the true earlier tokens",
    "generated": "right, when writing by itself",
    "final": "right final answers",
    "train_accuracy": "on the training examples",
    "train_loss": "loss on the training examples",
    "gradient": "size of the gradient",
    "entropy": "how even the weights are",
    "spread": "spread of the scores",
}
_LONGEST_STRATEGY = 30  # characters; a longer name would be a riddle from the back row
_CAN_BE_GUESSED = ("accuracy", "generated", "forced", "final")
_LENGTHS = 64  # points on a curve of memory
_BEYOND_PASSES, _GRADIENT_PASSES = 400, 96


def listed(pane: Pane, frame: Frame) -> list[ModelRuns]:
    if models := [r for r in frame.models if r.model.name in pane.models or not pane.models]:
        return models
    raise NotShownError(NO_MODELS)


def _are_accuracies(names: Sequence[str]) -> bool:
    """Whether there are several, which differ only in their examples and so share a title."""
    plain = ("accuracy", "train_accuracy")
    return len(names) > 1 and all(x in plain or x.startswith((TEST, TEST_NEW)) for x in names)


def _title(name: str, frame: Frame, among: Sequence[str] = ()) -> str:
    """Accuracy is named by what sets it apart from the measures that it stands `among`."""
    right = "" if _are_accuracies(among) else "right answers: "
    if name == "accuracy" and "train_accuracy" in among:
        return "on new examples"
    if name == "accuracy" and any(each.startswith((TEST, TEST_NEW)) for each in among):
        return f"{right}on inputs as in training"
    if name.startswith(TEST_NEW):
        return f"{right}at the new positions of {name.removeprefix(TEST_NEW)}"
    if name.startswith(TEST):
        return f"{right}{name.removeprefix(TEST).lower()}"
    if name == "accuracy" and any(runs.model.decoder for runs in frame.models):
        return "right tokens"  # of answers that may be wrong elsewhere
    return _PLAIN.get(name, measure(name).title.lower())


def _measures(pane: Pane) -> tuple[str, ...]:
    for name in pane.measures:
        if name not in MEASURES and not name.startswith(
            (TEST, TEST_NEW, PART_GRADIENT, PART_MOVED, ADDED_LOSS)
        ):
            raise NotShownError(f'There is no measure "{name}".')
    return pane.measures or ("accuracy",)


def _guess(frame: Frame) -> tuple[float, str]:
    found = baselines(frame.task.spec)
    if found.best_guess < found.chance + 0.03:
        return found.chance, f"guessing at random: {percent(found.chance)}"
    is_plain = len(found.strategy) <= _LONGEST_STRATEGY
    name = f"guessing {found.strategy}" if is_plain else "the best simple guess"
    return found.best_guess, f"{name}: {percent(found.best_guess)}"


def _chart(
    pane: Pane, frame: Frame, plot: Plot, words: Callable[[float], str], glide: Glide | None = None
) -> Illustration:
    colours = {runs.model.name: runs.model.colour for runs in frame.models}
    plot = replace(plot, words=words, highlighted=pane.model)

    def draw(drawing: Drawing, box: Rect) -> None:
        now = plot.now
        if now is not None and glide and glide.tip is not None:
            now = min(now, glide.tip)
        draw_chart(replace(plot, now=now), drawing, box)

    describe = partial(describe_plot, plot)
    return Illustration(draw, note_colour=colours.get(pane.model, "muted"), describe=describe)


def _number(value: float) -> str:
    return "under 0.001" if 0 < abs(value) < 0.000999 else format_value(value, share=False)


def _by_median(frame: Frame, runs: ModelRuns, name: str) -> bool:
    return len(runs.track.histories) > 2 and is_tested_by_median(
        frame.experiment, runs.entrant, name
    )


def _score(frame: Frame, runs: ModelRuns, name: str) -> float | None:
    if _by_median(frame, runs, name) and (values := runs.values(name)):
        return median(values)
    return runs.value(name)


def _median_curve(runs: ModelRuns, name: str, curve: Curve) -> Curve:
    seeds = (values_at(runs.track.histories, name, int(step)) for step in curve.x)
    return replace(curve, mean=np.array([median(filter(math.isfinite, x)) for x in seeds]))


def _about_seeds(frame: Frame, medians: list[str]) -> str:
    """What the lines and bands are. `medians` names the models whose lines are no means."""
    seeds = max(len(runs.track.histories) for runs in frame.models)
    if len(medians) == len(frame.models):
        return f" · median, and worst to best of {seeds} tries"
    if medians:
        return f" · bands: {seeds} tries · {', '.join(medians)}: median"
    return f" · bands: worst to best of {seeds} tries" if seeds > 1 else ""


def chart(pane: Pane, asker: Asker, glide: Glide) -> Illustration:
    """Further measures are dashed, if they have the unit of the first."""
    frame, (name, *others) = asker.frame_for_pane(pane), _measures(pane)
    frame = replace(frame, models=listed(pane, frame))
    if pane.by_cost:
        return _chart_by_cost(pane, frame, name)
    plot = measure_plot(frame, name)
    last = min(
        plot.x_range[1] if plot.x_range else frame.total,
        max(frame.step, asker.scene.step or frame.total),
    )
    names = [name, *(each for each in others if plot.share and measure(each).share)]
    ended = {r.model.name: f" ({r.endings[0][1].status})" for r in frame.models if r.stopped}
    models, series, medians = {runs.model.name: runs for runs in frame.models}, [], set()
    for each in names:
        for own in (s for s in measure_plot(frame, each).series if s.style != "dashed"):
            label = own.name + ended.get(own.name, "")
            if len(names) > 1:
                measured = _title(each, frame, names)
                label = f"{label}: {measured}" if len(frame.models) > 1 else measured
            style = own.style if each == name or own.style == "ghost" else "dashed"
            curve = own.curve
            if style != "ghost" and _by_median(frame, models[own.name], each):
                curve = _median_curve(models[own.name], each, curve)
                medians.add(own.name)
            series.append(replace(own, name=label, curve=curve.until(last), style=style))
    bands = _about_seeds(frame, sorted(medians))
    if name == "accuracy" and "±" in plot.key:
        bands += f" · {plot.key}"
    plot = replace(
        plot,
        title=("right answers" if names[1:] else _title(name, frame)) + bands,
        series=series,
        x_label="training steps, on a log scale" if pane.log_steps else "training steps",
        x_range=(stop_after(0) if pane.log_steps else 0, last),
        log_x=pane.log_steps,
        levels=[_guess(frame)] if name in _CAN_BE_GUESSED else plot.levels,
        brief_level=f"guessing: {percent(_guess(frame)[0])}" if name in _CAN_BE_GUESSED else "",
        log_y=name.partition(":")[0] == "gradient",
    )
    return _chart(pane, frame, plot, percent if plot.share else _number, glide)


def _chart_by_cost(pane: Pane, frame: Frame, name: str) -> Illustration:
    plot = replace(cost_plot(frame, name), title=_title(name, frame))
    if len(frame.models) > 1:
        drawn = replace(plot, title=f"{plot.title} · broad line: the best for each cost")
    else:
        drawn = replace(plot, envelope=None)
    shown = _chart(pane, frame, drawn, percent if plot.share else _number)
    return replace(shown, describe=partial(describe_cost_plot, plot))


def by_position(pane: Pane, asker: Asker) -> Illustration:
    frame = asker.frame_for_pane(pane)
    models, series = listed(pane, frame), []
    for runs, seeds in zip(
        models, asker.ask_seeds(frame, models, Beyond(), _BEYOND_PASSES), strict=True
    ):
        positions = list(seeds[0].by_position)
        table = [[found.by_position[position] for position in positions] for found in seeds]
        curve = curve_of([position + 1 for position in positions], table)
        new = curve.mean[curve.x > frame.task.shape.length]
        score = percent(float(new.mean())) if len(new) else "cannot go on"
        if pane.measures and len(new):  # as a claim has it, from a test set
            score = percent(_score(frame, runs, pane.measures[0]))
        series.append(Series(runs.model.name, runs.model.colour, curve, detail=score))
    trained = 0, frame.task.shape.length, "trained here"
    plot = Plot(
        f"right answers · beside each curve, its mean past position {trained[1]}",
        series,
        "position in the input",
        share=True,
        shaded=trained,
    )
    return _chart(pane, frame, plot, percent)


def by_distance(pane: Pane, asker: Asker) -> Illustration:
    frame = asker.frame_for_pane(pane)
    models, series = listed(pane, frame), []
    if frame.task.shape.grid:
        return gradient_pictures(frame, models, asker)
    for runs, seeds in zip(
        models, asker.ask_seeds(frame, models, InputGradient(), _GRADIENT_PASSES), strict=True
    ):
        if shares := [(norms / norms[0]).tolist() for norms in seeds if norms[0]]:
            series.append(
                Series(runs.model.name, runs.model.colour, curve_of(range(len(shares[0])), shares))
            )
    title = "how much of the gradient arrives"
    plot = Plot(title, series, "tokens back from the answer", log_y=True)
    return _chart(pane, frame, plot, partial(in_words, unit="fraction"))


def memory(pane: Pane, asker: Asker) -> Illustration:
    """By formula, so it needs no training."""
    frame = asker.frame_for_pane(pane)
    shape, series = frame.task.shape, []
    if shape.grid:
        raise NotShownError("A model of pictures writes nothing, so it keeps nothing in memory.")
    lengths = np.unique(
        np.linspace(1, pane.length or 4 * shape.length, _LENGTHS, dtype=int)
    ).tolist()
    models = [runs.model for runs in listed(pane, frame)]
    known = [model for model in models if is_kept_known(model)]
    if not known:
        raise NotShownError("What a layer of your own must keep is not known.")
    for model in known:
        kept = [size.total(model, size.shape_at_length(shape, length)).kept for length in lengths]
        series.append(Series(model.name, model.colour, curve_of(lengths, [kept])))
    title = "numbers kept in memory"
    if unknown := [model.name for model in models if model not in known]:
        title += f" · not known for {', '.join(unknown)}"
    plot = Plot(title, series, "tokens read", (0, lengths[-1]))
    return _chart(pane, frame, plot, partial(in_words, unit="count"))


def bars(pane: Pane, asker: Asker, findings: Findings) -> Illustration:
    if pane.figures:
        return _figure_bars(pane, asker.frame, findings)
    columns, measures = [], _measures(pane)
    races = pane.races or (pane.variant,)
    frames = [asker.frame_for_pane(pane.model_copy(update={"variant": race})) for race in races]
    in_all = set.intersection(*({x.model.name for x in listed(pane, each)} for each in frames))
    pane = pane.model_copy(update={"models": tuple(in_all) or pane.models})
    for race, frame in zip(races, frames, strict=True):
        for name in measures:
            titles = [race] if pane.races else []
            if not pane.races or len(measures) > 1:
                titles.append(_title(name, frame, measures))
            columns.append(_column(", ".join(titles), frame, listed(pane, frame), name))
    colours = {runs.model.name: runs.model.colour for runs in listed(pane, frame)}
    rows = [BarRow(name, colour) for name, colour in colours.items()]
    title = _title(measures[0], frame).capitalize() if pane.races and len(measures) == 1 else ""
    if _are_accuracies(measures):
        title = "Right answers"
    draw = partial(draw_titled_bars, rows, columns[:4], pane.model)
    describe, colour = partial(describe_bars, rows, columns[:4]), colours.get(pane.model, "muted")
    return Illustration(draw, title=title, note_colour=colour, describe=describe)


def _column(title: str, frame: Frame, models: list[ModelRuns], name: str) -> BarColumn:
    share, values = measure(name).share, [_score(frame, runs, name) for runs in models]
    most = 1.0 if share else max((abs(value or 0) for value in values), default=0) or 1.0
    found = []
    for runs, value in zip(models, values, strict=True):
        tested = dict(runs.entrant.runs[0].tests).get(name.partition(":")[2])
        if value is not None:
            words = format_value(value, share=share) + runs.unsure(name)
            found.append((abs(value) / most, words))
        elif tested and cannot_test(runs.model, runs.entrant.task, tested):
            found.append((0.0, "cannot run"))
        else:
            found.append((0.0, runs.endings[0][1].status if runs.stopped else PENDING))
    guess = _guess(frame)[0]
    return BarColumn(
        title, found, (guess, f"guessing: {percent(guess)}") if name in _CAN_BE_GUESSED else None
    )


def _figure_bars(pane: Pane, frame: Frame, findings: Findings) -> Illustration:
    defined, rows, values = (frame.experiment.lesson or Lesson()).figures, [], []
    colours = {each.model.name: each.model.colour for each in entrants(frame.experiment)}
    shares, shown = True, findings.shown
    for label, name in pane.figures.items():
        found = shown.get(name)
        figure = defined.get(name, Figure())
        first = "grey" if figure.measure in FORMULAS else next(iter(colours.values()))
        rows.append(BarRow(label, colours.get(figure.model, first)))
        values.append(abs(float(found.least.mean())) if isinstance(found, Reading) else 0.0)
        shares &= not isinstance(found, Reading) or found.unit == "share"
    values = [value if value < float("inf") else 0.0 for value in values]
    most, words = (
        1.0 if shares else max(values) or 1.0,
        (findings.fill(f"{{{n}}}") for n in pane.figures.values()),
    )
    column = BarColumn(
        "", [(value / most, said) for value, said in zip(values, words, strict=True)]
    )
    draw = partial(draw_titled_bars, rows, [column], "")
    return Illustration(draw, note_colour="muted", describe=partial(describe_bars, rows, [column]))
