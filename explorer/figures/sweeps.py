"""A sweep's results as a chart and as heat maps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from explorer.analysis.curves import Curve, Reals
from explorer.drawing.picture import Picture
from explorer.drawing.plot import Plot, Series
from explorer.drawing.text import width_of
from explorer.spec.path_titles import titles_of_paths
from explorer.sweeps import measures
from explorer.sweeps.axis import Axis
from explorer.sweeps.measures import SOLVE, Reading, number_text, reading_of
from explorer.sweeps.report import cautions, first_few
from explorer.sweeps.sweep import Cell, Sweep

_LOG_RATIO = 30  # from this ratio of the largest to the smallest on, a scale is logarithmic
_MOST_NAMED = 10  # more values than these get an axis of numbers
_MOST_FAULTS = 2
_ROW = 44  # the height of a row


@dataclass(frozen=True)
class Map:
    picture: Picture
    cells: Sequence[Sequence[Cell]]  # behind each of the picture's


@dataclass(frozen=True, eq=False)
class _Line:
    """A model, or the level that needs no learning, in each cell of the sweep."""

    name: str
    values: Reals
    levels: Reals  # without any learning
    texts: list[str]
    variant: str = ""


def _text(reading: Reading, *, share: bool) -> str:
    """The mean, and under it the range of the seeds, or how many of them count."""
    if reading.counted or not reading.ends:
        return f"{reading.text}\n{reading.counted}".strip()
    spread = (" to " if "-" in "".join(reading.ends) else "–").join(reading.ends)
    return f"{reading.text}\n{spread.replace('%', '') if share else spread}"


def _spans_decades(values: Reals) -> bool:
    known = values[np.isfinite(values)]
    return bool(len(known) and known.min() > 0 and known.max() > _LOG_RATIO * known.min())


class SweepFigure:
    """One measure of a sweep, as its results stand now."""

    def __init__(self, sweep: Sweep, measure: str) -> None:
        self.sweep, self.measure, self.about = sweep, measure, measures.about(measure)
        self._models = [self._model_line(name) for name in sweep.names]
        self._values = np.array([line.values for line in self._models])
        self._is_log = not self.about.share and _spans_decades(self._values)

    @property
    def title(self) -> str:
        """With the step at which it was measured, if that is the same for all models that train."""
        steps = {result.entrant.steps for result in self.sweep.results} - {0}
        if self.measure in ("parameters", "trainable") or not steps:
            return self.about.title
        if self.measure == SOLVE:
            return self.about.title + (f", out of {max(steps):,}" if len(steps) == 1 else "")
        when = f"step {max(steps):,}" if len(steps) == 1 else "the last step"
        return f"{self.about.title} at {when}"

    def _model_line(self, name: str) -> _Line:
        values, levels, texts, variant = [], [], [], ""
        for cell in self.sweep.cells:
            result = cell.result(name)
            absent = Reading(math.nan, "–" if cell.experiment else "refused")
            reading = reading_of(result, self.measure) if result else absent
            values.append(reading.mean)
            levels.append(measures.level(result, self.measure) if result else math.nan)
            texts.append(_text(reading, share=self.about.share))
            variant = result.entrant.variant if result else variant
        return _Line(name, np.array(values, dtype=np.float64), np.array(levels), texts, variant)

    @cached_property
    def _levels(self) -> list[_Line]:
        """One serves all models, unless variants or their own tokens give them other tasks."""
        found: list[_Line] = []
        for model in self._models:
            known = np.isfinite(model.levels)
            if known.any() and not any(
                np.allclose(x.values[known], model.levels[known]) for x in found
            ):
                whose = f" ({model.variant or model.name})" if found else ""
                name = measures.level_name(self.measure) + whose
                texts = [number_text(x, self.measure) if x >= 0 else "" for x in model.levels]
                found.append(_Line(name, model.levels, model.levels, texts))
        return found

    @cached_property
    def _levels_differ(self) -> bool:
        return len({text for line in self._levels for text in line.texts if text}) > 1

    @property
    def _is_shaded_from_level(self) -> bool:
        """An easier task must not look like more learning. A log scale serves only one task."""
        return bool(self._levels) and (self._levels_differ or not self._is_log)

    def _shades(self, values: Reals, levels: Reals) -> tuple[Reals, tuple[str, str]]:
        """From 0 to 1, where 1 is best; and what those two ends stand for."""
        name, known = self.measure, self._values[np.isfinite(self._values)]
        if self._is_shaded_from_level:
            perfect = 1.0 if self.about.share else 0.0
            gap = np.where(levels == perfect, np.inf, perfect - levels)
            ends = measures.level_name(name), number_text(perfect, name)
            return np.nan_to_num((values - levels) / gap).clip(0, 1), ends
        if self.about.share or not len(known):
            most = max(1.0, known.max(initial=0)) if name.startswith("moved") else 1.0
            return values / most, ("0", number_text(most, name))
        weakest, strongest = float(known.min()), float(known.max())
        if name == SOLVE:
            strongest = max(result.entrant.steps for result in self.sweep.results)
        if not self._is_log:  # from 0, or the least difference would take the whole scale
            weakest, strongest = min(weakest, 0), max(strongest, 0)
        if measures.better(name) == "lower":
            weakest, strongest = strongest, weakest
        ends = number_text(weakest, name), number_text(strongest, name)
        if self._is_log:
            values, weakest, strongest = np.log(values), math.log(weakest), math.log(strongest)
        if weakest == strongest:
            return np.full(values.shape, 0.5), ends
        return (values - weakest) / (strongest - weakest), ends

    def _title_of(self, axis: Axis) -> str:
        return titles_of_paths(each.path for each in self.sweep.axes)[axis.path]

    def _hatching(self, lines: Sequence[_Line]) -> str:
        """What the cells without a number stand for."""
        texts = {x.texts[index] for x in lines for index in np.flatnonzero(np.isnan(x.values))}
        if measures.NEVER not in texts:
            return "no result"
        return "never solved" if len(texts) == 1 else "never solved, or no result"

    def _picture(self, lines: Sequence[_Line], rows: list[str], row_title: str = "") -> Picture:
        """With a `row_title`, of one line that is folded into the grid of two settings."""
        across, shape = self.sweep.axes[-1], (len(rows), -1)
        values = np.reshape([line.values for line in lines], shape)
        shades, ends = self._shades(values, np.reshape([line.levels for line in lines], shape))
        return Picture(
            values,
            rows,
            across.labels,
            row_title,
            self._title_of(across),
            lines[0].name if row_title else "",
            quantity="",
            missing=self._hatching(lines),
            share=self.about.share,
            shades=shades,
            ends=ends,
            texts=np.reshape([line.texts for line in lines], shape).tolist(),
            legend=True,
            stretch=True,
            # The rows' title stands on its side and may be long.
            tallest=max(_ROW, math.ceil((width_of(row_title, 12) - _ROW) / len(rows))),
        )

    def maps(self) -> list[Map]:
        """With one setting, models against its values. With two, a map for each model."""
        cells, down = self.sweep.cells, self.sweep.axes[0]
        lines = [*self._models, *(self._levels if self._levels_differ else ())]
        if not lines:
            return []
        if len(self.sweep.axes) == 1:
            return [Map(self._picture(lines, [x.name for x in lines]), [cells] * len(lines))]
        width = len(self.sweep.axes[1].values)
        grid = [cells[first : first + width] for first in range(0, len(cells), width)]
        return [
            Map(self._picture([line], down.labels, self._title_of(down)), grid) for line in lines
        ]

    @property
    def suits_a_chart(self) -> bool:
        """Lines between names would suggest an order that they have not."""
        return len(self.sweep.axes) == 1 and self.sweep.axes[0].is_of_numbers

    def chart(self) -> Plot:
        """Of a sweep of one setting."""
        axis, sweep = self.sweep.axes[0], self.sweep
        is_named = len(axis.values) <= _MOST_NAMED or not axis.is_of_numbers
        x = np.array(range(len(axis.values)) if is_named else axis.values, dtype=np.float64)

        def curve(means: Reals, seeds: Sequence[Sequence[float]]) -> Curve:
            shown = [index for index in np.argsort(x) if np.isfinite(means[index])]
            low, high = (np.array([end(seeds[i]) for i in shown], float) for end in (min, max))
            return Curve(x[shown], means[shown], low, high)

        series = []
        for line in self._models:
            results = [cell.result(line.name) for cell in sweep.cells]
            if not any(results):  # its own value is none of the axis's
                continue
            entrant = next(result for result in results if result).entrant
            seeds = [result.values(self.measure) if result else [] for result in results]
            style: Literal["dashed", "points"] = "dashed" if entrant.variant else "points"
            if any(seeds) or self.measure == SOLVE or not sweep.finished:
                series.append(
                    Series(line.name, entrant.model.colour, curve(line.values, seeds), style)
                )
        for line in self._levels if np.isfinite(self._values).any() else ():
            level = curve(line.values, line.values[:, None].tolist())
            series.append(Series(line.name, "muted", level, "dashed"))
        absent = "No model solved the task." if self.measure == SOLVE else "No run has this."
        return Plot(
            self.about.title,
            series,
            self._title_of(axis),
            (x.min(), x.max()),
            axis.labels if is_named else (),
            share=self.about.share,
            log_x=not is_named and _spans_decades(x),
            log_y=self._is_log,
            from_zero=self.measure != "character_loss",  # which stays far above it
            key="dashed: variants" if any(line.variant for line in self._models) else "",
            note=absent if sweep.finished else "No results yet.",
        )

    def notes(self, *, has_maps: bool = True) -> list[str]:
        """How to read it, and what went wrong."""
        sweep, name = self.sweep, self.measure
        seeds = {len(result.entrant.runs) for result in sweep.results}
        over = f"{max(seeds)} seeds" if len(seeds) == 1 else "the seeds"
        if seeds <= {1}:
            notes = ["One seed."] if seeds else []
        elif name == SOLVE:
            notes = [
                f"The mean over those of {over} that reached 99%, with their range or their count."
            ]
        else:
            notes = [f"The mean over {over}, with their range."]
        if measures.better(name) == "lower":
            notes.append("Lower is better.")
        if has_maps:
            notes += self._scale_notes()
        if any(measures.is_starred(result, name) for result in sweep.results):
            notes.append(measures.star_note(name))
        if name != SOLVE and any(" of " in text for line in self._models for text in line.texts):
            notes.append("A count of seeds means that the others ended early.")
        if name in measures.PER_TOKEN and measures.has_mixed_tokens(sweep):
            notes.append("The tokens differ, so compare the loss per character instead.")
        errors = [f"{cell.label}: {cell.error}" for cell in sweep.all_cells if cell.error]
        notes += [*cautions(sweep), *first_few(errors, _MOST_FAULTS)]
        return notes

    def _scale_notes(self) -> list[str]:
        level = measures.level_name(self.measure)
        if self._levels_differ:
            return [f"Shades start at each task's own {level}, since it differs."]
        notes = ["Shades are on a log scale."] if self._is_log else []
        if self._levels:
            notes.append(f"{level.capitalize()}: {max(self._levels[0].texts)}.")
        elif measures.better(self.measure) and len(self.task_titles) > 1:
            notes.append("Some tasks are easier than others, so compare models on one task.")
        return notes

    @property
    def task_titles(self) -> list[str]:
        shown = (result for cell in self.sweep.cells for result in cell.results)
        return list(dict.fromkeys(result.entrant.task.title for result in shown))


def maps_per_row(count: int) -> int:
    return count if count <= 3 else math.ceil(count**0.5)
