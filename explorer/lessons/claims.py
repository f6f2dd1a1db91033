"""Testing a lesson's claims against its runs, and filling its figures into its text."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from explorer.analysis.history import History
from explorer.analysis.questions import Question
from explorer.drawing.latex import blanked, outside_formulas
from explorer.engine.messages import Probe, Unanswered
from explorer.lessons.figures import (
    PROBED_MEASURES,
    check_measurable,
    check_score_is_earned,
    due_step,
    read_histories,
    recorded_name,
    unit_of,
)
from explorer.lessons.formulas import FORMULAS
from explorer.lessons.readings import (
    ALL_DIGITS,
    Bounds,
    PendingError,
    Reading,
    Unit,
    UnmeasurableError,
    in_words,
)
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Claim, Figure, Lesson
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, RunSpec, entrants
from explorer.tasks.published import absence_of

PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
PENDING = "…"
_ACROSS_SEEDS_WORDS = {"mean": "", "median": " on the median seed", "every_seed": " on every seed"}

ReadingOrError = Reading | PendingError | UnmeasurableError


@dataclass(frozen=True)
class Verdict:
    """Whether one claim holds, with the words that report it."""

    claim: Claim
    status: Literal["pending", "holds", "fails"]
    text: str  # with its figures filled in
    measured: str  # the figure and its range, or why there is none; empty while pending
    needed: str = ""  # the claim's bounds in words


@dataclass(frozen=True)
class Findings:
    """What a lesson's runs have shown so far: its figures, and the verdict on each claim."""

    verdicts: list[Verdict]
    probes: list[Probe]  # whose answers are still wanted
    figures: dict[str, ReadingOrError]
    are_goals: bool = False  # whether the claims are a challenge's
    medians: Set[str] = frozenset()  # the figures whose median a claim tests
    # Answered or not. While all are asked for, no answer pushes another out of memory.
    consulted: Sequence[Probe] = ()

    @property
    def shown(self) -> dict[str, ReadingOrError]:
        """Each figure as one value: the median where that is what is tested, else the mean."""
        return _summarised(self.figures, self.medians)

    def fill(self, text: str) -> str:
        """The text with each {figure_name} replaced by its value. Other braces stay as they are."""
        return _fill_in_figures(text, self.shown, {}) if "{" in text else text


def assess_lesson(
    experiment: Experiment,
    history: Callable[[RunSpec], History],
    answer: Callable[[Probe], Any],
    step: int | None = None,
) -> Findings:
    """Measure a lesson's figures and test its claims, as far as the runs allow so far.

    A figure that is due after `step` stays pending, even if it is known.
    """
    lesson = experiment.lesson or Lesson()
    reader = _FigureReader(experiment, history, answer, step)
    plain = {name: reader.value(figure) for name, figure in lesson.figures.items()}
    figures = dict(plain)
    for name, figure in lesson.figures.items():
        if figure.over:
            try:
                figures[name] = _reading_or_raise(plain, name).over(
                    _reading_or_raise(plain, figure.over)
                )
            except (PendingError, UnmeasurableError) as error:
                figures[name] = error.with_traceback(None)
    verdicts = [_judge(lesson, claim, figures) for claim in lesson.claims]
    probes = list(dict.fromkeys(reader.probes))
    medians, consulted = _median_figure_names(lesson), list(dict.fromkeys(reader.consulted))
    return Findings(verdicts, probes, figures, bool(lesson.challenge), medians, consulted)


def is_tested_by_median(experiment: Experiment, entrant: Entrant, measure: str) -> bool:
    """Whether a claim is about this recorded measure's median, which a slide must then show."""
    lesson = experiment.lesson or Lesson()
    for name in _median_figure_names(lesson) & lesson.figures.keys():
        figure = lesson.figures[name]
        if recorded_name(figure) == measure and not figure.over:
            with suppress(UnmeasurableError):
                tested = entrant_of(experiment, figure)
                if (tested.model.name, tested.variant) == (entrant.model.name, entrant.variant):
                    return True
    return False


def _figures_tested_by(claim: Claim) -> set[str]:
    """The names of the figures that a claim compares or bounds."""
    return {name for name in (claim.figure, claim.minus, claim.over) if name}


def _median_figure_names(lesson: Lesson) -> set[str]:
    return {
        name
        for claim in lesson.claims
        if claim.across == "median"
        for name in _figures_tested_by(claim)
    }


def _summarised(figures: dict[str, ReadingOrError], medians: Set[str]) -> dict[str, ReadingOrError]:
    """Each figure reduced over its seeds: to the median if it is in `medians`, else the mean."""
    found = dict(figures)
    for name, figure in figures.items():
        if isinstance(figure, Reading):
            found[name] = figure.median() if name in medians else figure.mean()
    return found


def figure_goals(experiment: Experiment) -> list[tuple[RunSpec, int]]:
    """Each run that a figure reads, with the step at which it does."""
    goals: list[tuple[RunSpec, int]] = []
    for figure in (experiment.lesson or Lesson()).figures.values():
        if figure.measure not in FORMULAS:
            with suppress(UnmeasurableError, BadInputError):
                entrant = entrant_of(experiment, figure)
                goals += [(spec, due_step(figure, entrant)) for spec in entrant.runs]
    return goals


def step_of_claim(experiment: Experiment, claim: Claim) -> int:
    """The last step at which one of its figures is read; 0 if they all follow by formula."""
    figures, steps = (experiment.lesson or Lesson()).figures, [0]
    for name in _figures_tested_by(claim) & figures.keys():
        if figures[name].measure not in FORMULAS:
            with suppress(UnmeasurableError, BadInputError):
                steps.append(due_step(figures[name], entrant_of(experiment, figures[name])))
    return max(steps)


def setup_changed(original: Experiment, current: Experiment) -> bool:
    """Whether two experiments would train differently.

    Names, colours and visibility do not count.
    """

    def runs(experiment: Experiment) -> set[tuple[str, int, int]]:
        return {(each.runs[0].key, len(each.runs), each.steps) for each in entrants(experiment)}

    try:
        return original is not current and runs(original) != runs(current)
    except BadInputError:
        return True


def entrant_of(experiment: Experiment, figure: Figure) -> Entrant:
    """The model, in its race, that a figure is about.

    Raises `UnmeasurableError` if there is none.
    """
    variant = "" if figure.variant == experiment.race_name else figure.variant
    race = [entrant for entrant in entrants(experiment) if entrant.variant == variant]
    if not race:
        raise UnmeasurableError(f'There is no variant named "{variant}".')
    for entrant in race:
        if figure.model in ("", entrant.model.name):
            return entrant
    raise UnmeasurableError(f'There is no model named "{figure.model}".')


class _FigureReader:
    """Reads figures from what is known, and notes the probes that it lacks."""

    def __init__(
        self,
        experiment: Experiment,
        history: Callable[[RunSpec], History],
        answer: Callable[[Probe], Any],
        seen: int | None,
    ) -> None:
        self.experiment, self.history, self.answer, self.step_shown = (
            experiment,
            history,
            answer,
            seen,
        )
        self.probes: list[Probe] = []
        self.consulted: list[Probe] = []

    def value(self, figure: Figure) -> ReadingOrError:
        """The figure's value for each seed, or the error that says why it has none yet."""
        try:
            return self._read(figure, entrant_of(self.experiment, figure))
        except (PendingError, UnmeasurableError) as error:
            return error.with_traceback(None)
        except BadInputError as error:
            return UnmeasurableError(str(error))

    def _read(self, figure: Figure, entrant: Entrant) -> Reading:
        if problem := entrant.task.problem():
            raise UnmeasurableError(f"The task cannot run: {problem.message}")
        if absence_of(entrant.task):
            raise PendingError
        if formula := FORMULAS.get(figure.measure):
            return Reading.of([formula.value(figure, entrant)], formula.unit)
        check_measurable(figure, entrant)
        if self.experiment.lesson and self.experiment.lesson.challenge:
            check_score_is_earned(figure, entrant)
        step = due_step(figure, entrant)
        seen = step if self.step_shown is None else min(step, self.step_shown)
        histories = [self.history(spec) for spec in entrant.runs]
        for spec, history in zip(entrant.runs, histories, strict=True):
            if ending := history.ended_by(seen):
                what = f"{entrant.model.name} {ending.status} at step {ending.step:,}"
                raise UnmeasurableError(f"{what} (seed {spec.seed}).", f"({ending.status})")
        if seen < step:
            raise PendingError
        probe = PROBED_MEASURES.get(figure.measure)
        if (
            figure.measure == "variety"
            and not figure.sampling
            and entrant.training.objective != "examples"
        ):
            probe = None  # such a run measures its own, which its curves show
        if not probe:
            return read_histories(figure, histories, step)
        values = []
        for spec, history in zip(entrant.runs, histories, strict=True):
            if step in history.measurements:
                with suppress(PendingError):  # so that all seeds are asked at once
                    values.append(probe.value(figure, spec, partial(self._ask, spec, step)))
        if len(values) < len(histories):
            raise PendingError
        return Reading.of(values, probe.unit)

    def _ask(self, spec: RunSpec, step: int, question: Question[Any]) -> Any:
        """The answer to a probe.

        If it is not known yet, note the probe and raise `PendingError`.
        """
        probe = Probe(spec.key, step, question)
        self.consulted.append(probe)
        found = self.answer(probe)
        if found is None:
            self.probes.append(probe)
            raise PendingError
        if isinstance(found, Unanswered):
            raise UnmeasurableError(found.reason)
        return found


def _reading_or_raise(figures: dict[str, ReadingOrError], name: str) -> Reading:
    found = figures.get(name) or UnmeasurableError(f'There is no figure named "{name}".')
    if isinstance(found, Reading):
        return found
    raise found


def figures_named_in(text: str) -> list[str]:
    """The braces in a formula name no figure."""
    return PLACEHOLDER.findall(blanked(text))


def _fill_in_figures(
    text: str, figures: dict[str, ReadingOrError], bounds: Mapping[str, Bounds]
) -> str:
    def words(match: re.Match[str]) -> str:
        found = figures.get(match[1])
        if isinstance(found, Reading):
            return found.words(bounds.get(match[1], Bounds()))
        if isinstance(found, UnmeasurableError):
            return found.placeholder
        return PENDING if found else match[0]

    filled = outside_formulas(text, partial(PLACEHOLDER.sub, words))
    return filled.replace(f"{PENDING}.", PENDING)  # the dots end their sentence


def _judge(lesson: Lesson, claim: Claim, figures: dict[str, ReadingOrError]) -> Verdict:
    """Test one claim against the figures."""
    bounds, needed = Bounds(claim.at_least, claim.at_most), _requirement_text(lesson, claim)
    by_median = claim.across == "median"
    # Another claim may test the same figure otherwise. Each one's words show what it tests itself.
    medians = (
        _median_figure_names(lesson)
        if by_median
        else _median_figure_names(lesson) - _figures_tested_by(claim)
    )
    own_bounds = {} if claim.minus or claim.over else {claim.figure: bounds}
    text = _fill_in_figures(claim.text, _summarised(figures, medians), own_bounds)
    try:
        figure = _reading_or_raise(figures, claim.figure)
        minus, over = (
            _reading_or_raise(figures, n) if n else None for n in (claim.minus, claim.over)
        )
    except PendingError:
        return Verdict(claim, "pending", text, "", needed)
    except UnmeasurableError as error:
        return Verdict(claim, "fails", text, str(error), needed)

    named = (figures.get(name) for name in figures_named_in(claim.text))
    if any(isinstance(each, PendingError) for each in named):  # its words are not whole yet
        return Verdict(claim, "pending", text, "", needed)

    middle = Reading.median if by_median else Reading.mean
    each, typical = figure, middle(figure)
    for other, compare in ((minus, Reading.minus), (over, Reading.over)):
        if other:
            # Seeds that cannot be paired meet what the claim tests, so that their range holds it.
            each = compare(each, other if each.pairs_with(other) else middle(other))
            typical = compare(typical, middle(other))
    if by_median and minus and over:  # three medians need not give a value within the seeds' range
        typical = each.median()
    judged = each if claim.across == "every_seed" else typical
    holds = judged.within(bounds)
    measured = typical.words(bounds)
    if other := minus or over:
        measured = f"{middle(figure).words()} against {middle(other).words()}: {measured}"
    if spread := each.range_text(bounds):
        measured += f" ({spread})"
    return Verdict(claim, "holds" if holds else "fails", text, measured, needed)


def unit_of_claim(lesson: Lesson, claim: Claim) -> Unit:
    """The unit in which a claim's bounds are given."""
    figure, minus = (lesson.figures.get(name) for name in (claim.figure, claim.minus))
    if claim.over:
        return "times"
    unit = unit_of(figure) if figure else "number"
    return "points" if minus and unit == unit_of(minus) == "share" else unit


def _requirement_text(lesson: Lesson, claim: Claim) -> str:
    """A claim's bounds in words, such as "at least 90% on every seed"."""
    unit = unit_of_claim(lesson, claim)
    least, most = (
        "" if bound is None else in_words(bound, unit, ALL_DIGITS)
        for bound in (claim.at_least, claim.at_most)
    )
    if unit == "yes_no" or claim.at_least == claim.at_most or least == "100%":
        needed = least or most
    elif least and most:
        needed = f"{least} to {most}"
    else:
        needed = f"at least {least}" if least else f"at most {most}"
    step = figure.step if (figure := lesson.figures.get(claim.figure)) else None
    budget = ""
    if lesson.challenge and step is not None:
        budget = f" by step {step:,}" if step else " with no training"
    return needed + _ACROSS_SEEDS_WORDS[claim.across] + budget
