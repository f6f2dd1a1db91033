"""The race's measures as plots."""

from dataclasses import replace
from typing import Any

import numpy as np

from explorer.analysis.costs import cost_of_a_step, cost_of_its_start
from explorer.analysis.curves import Curve, curve_of, envelope
from explorer.analysis.measures import measure
from explorer.analysis.old_task import OLD_MEASURES, old_task, old_task_note
from explorer.analysis.other_races import has_other_kind
from explorer.analysis.task_report import scored_on
from explorer.analysis.trust import held_out_uncertainty_text
from explorer.drawing.plot import Plot, Series
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns, Track
from explorer.spec.experiment import Experiment
from explorer.spec.run import Entrant
from explorer.spec.task import FromFile, TaskSpec
from explorer.tasks.baselines import baselines, counting_baselines
from explorer.tasks.language import Corpus
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task
from explorer.tasks.text import Text

X_AXES = {"step": "Steps", "seconds": "Seconds", "multiply-adds": "Multiply-adds"}
NO_MODELS = "Every model is hidden. Show one in the panel."
_BOTH_LOSSES = "loss"
_TEXT_LOSSES = ("loss", "character_loss")
_FIRST_COSTED_STEP = 15  # on a log axis, the first few would take much of the room
_ONLY_ZERO = "Nothing to draw yet: a log axis has no zero."


def objective_measure(models: list[ModelRuns]) -> str:
    """What the first of them that trains on something other than examples is judged by."""
    objectives = (runs.entrant.training.objective for runs in models if runs.entrant.steps)
    measures = {"reward": "reward", "preferences": "preferred"}
    return next((measures[each] for each in objectives if each in measures), "")


def main_measure(frame: Frame, models: list[ModelRuns]) -> str:
    """The one that compares these models best, where there is room for only one."""
    if own := objective_measure(models):
        return own
    if all(isinstance(runs.task, Pairs) for runs in models):
        return "whole"
    are_texts = frame.text and all(runs.task.writes for runs in models)
    return "character_loss" if are_texts else "accuracy"


def levels(frame: Frame, name: str) -> list[tuple[float, str]]:
    """What a measure would be without any learning."""
    if name == "whole" and isinstance(frame.task, Pairs):
        return [(frame.task.best_guess, "best guess")] if frame.task.best_guess else []
    if frame.has_mixed_tokens and name != "character_loss":
        return []  # each model would need levels of its own
    task = task_of(frame.task.spec.with_own_tokens()) if name == "character_loss" else frame.task
    if isinstance(task, Text) and name in _TEXT_LOSSES:
        scale = task.per_character if name == "character_loss" else float
        counted = counting_baselines(task.spec)
        return [(scale(loss), f"counting {order}") for order, loss in counted.items()]
    if name not in ("accuracy", "generated", "forced", "final"):
        return []
    found = baselines(frame.task.spec)
    if found.best_guess < found.chance + 0.03:
        return [(found.chance, "chance")]
    return [(found.best_guess, "best guess"), (found.chance, "chance")]


def measure_plot(frame: Frame, name: str, x_axis: str = "step") -> Plot:
    """The loss comes with the training loss, dashed. Earlier runs come as ghosts."""
    about, series = measure(name), []
    for runs in frame.models:
        model = runs.model
        if runs.ghost and (ghost := runs.ghost_curve(name)):
            series.append(
                Series(model.name, model.colour, _against(runs.ghost, ghost, x_axis), "ghost")
            )
        own = Series(model.name, model.colour, _shown(frame, runs, name, x_axis))
        series.append(own)
        # The loss of any other objective is no loss on examples.
        if name == _BOTH_LOSSES and runs.entrant.training.objective == "examples":
            training = _shown(frame, runs, "train_loss", x_axis)
            series.append(replace(own, curve=training, style="dashed", detail="/"))
    plot = over_steps(
        frame,
        _loss_title(frame) if name == _BOTH_LOSSES else about.title,
        series,
        share=about.share,
        levels=levels(frame, name),
        from_zero=not (frame.text and name in _TEXT_LOSSES),
        key="held-out; dashed: training" if name == _BOTH_LOSSES else _rests_on(frame, name),
    )
    if frame.models and not plot.note and all(runs.step is not None for runs in frame.models):
        measured = any(len(each.curve) for each in series)  # and so hidden only by a log axis
        plot = replace(plot, note=_ONLY_ZERO if measured else _why_absent(frame, name))
    return plot if x_axis == "step" else replace(plot, x_label=x_axis, x_range=None, now=None)


def with_models_that_have(frame: Frame, name: str) -> Frame:
    """For a chart whose axis ends where its own longest curve will. One not yet measured counts."""
    having = [
        runs
        for runs in frame.models
        if runs.step is None or len(runs.curve(name)) or runs.ghost_curve(name)
    ]
    if len(having) == len(frame.models) or not any(runs.entrant.steps for runs in having):
        return frame
    last = max(runs.entrant.steps for runs in having)
    return replace(frame, models=having, step=min(frame.step, last))


def _why_absent(frame: Frame, name: str) -> str:
    notes = (old_task_note(runs.entrant.runs[0]) for runs in frame.models if name in OLD_MEASURES)
    return next(filter(None, notes), "No model here has this measure.")


def _loss_title(frame: Frame) -> str:
    if not isinstance(frame.task, Corpus | Pairs):
        return "Loss"
    if frame.has_mixed_tokens:
        return "Loss per token, in each model's own tokens"
    return "Loss per character" if has_character_tokens(frame.task) else "Loss per token"


def has_character_tokens(task: Task[TaskSpec]) -> bool:
    return isinstance(task, Text) and task.vocabulary.kind == "characters"


def _rests_on(frame: Frame, name: str) -> str:
    """A user's own data may leave few rows to score."""
    spec = frame.task.spec
    if name in OLD_MEASURES:
        tasks = filter(None, (old_task(runs.entrant.runs[0]) for runs in frame.models))
        return "on ordinary English" if any(old.is_stand_in for old in tasks) else ""
    if name == "whole" and isinstance(frame.task, Pairs):
        return f"of {scored_on(spec)}"
    if not isinstance(spec, FromFile) or name != "accuracy":
        return ""
    if frame.has_mixed_tokens:
        return "in each model's own tokens"
    unsure = held_out_uncertainty_text(0.5, spec)
    return f"{scored_on(spec)}, about{unsure}" if unsure else f"on {scored_on(spec)}"


def _shown(frame: Frame, runs: ModelRuns, name: str, x_axis: str) -> Curve:
    curve = runs.curve(name)
    if x_axis == "step" and len(curve) and not runs.entrant.steps and _last_step(frame):
        return curve.held_until(_last_step(frame))
    if runs.catching_up:
        curve = curve.until(runs.step or 0)
    return curve if x_axis == "step" else _against(runs.track, curve.until(frame.step), x_axis)


def _against(track: Track, curve: Curve, x_axis: str) -> Curve:
    entrant = track.entrant
    if x_axis == "seconds":
        return replace(curve, x=track.curve("seconds", curve.x.astype(int).tolist()).mean)
    if x_axis == "multiply-adds":
        run = entrant.runs[0]
        return replace(curve, x=cost_of_its_start(run) + curve.x * cost_of_a_step(run))
    return curve


def _spent(entrant: Entrant, steps: int) -> int:
    return cost_of_its_start(entrant.runs[0]) + steps * cost_of_a_step(entrant.runs[0])


def cost_plot(frame: Frame, name: str) -> Plot:
    """A measure against the multiply-adds spent, and the best that any model has for each cost."""
    about, series = measure(name), []
    firsts = [_spent(runs.entrant, _FIRST_COSTED_STEP) for runs in frame.models]
    for runs, first in zip(frame.models, firsts, strict=True):
        curve = _shown(frame, runs, name, "multiply-adds").since(first)
        series.append(Series(runs.model.name, runs.model.colour, curve))
    ends = (_spent(runs.entrant, runs.entrant.steps) for runs in frame.models)
    return Plot(
        about.title,
        series,
        "multiply-adds spent in training, on a log scale",
        (min(firsts), max(ends)),
        share=about.share,
        from_zero=False,
        log_x=True,
        envelope=envelope([each.curve for each in series], highest=about.share),
        note=f"The curves begin at step {_FIRST_COSTED_STEP}.",
    )


def variants_plot(frame: Frame, name: str) -> Plot:
    """Every model in every race, at the step on show."""
    experiment, about = frame.experiment, measure(name)
    races = ["", *(variant.name for variant in experiment.variants)]
    series = []
    for model in {runs.model.name: runs.model for runs in frame.all_models}.values():
        models = [runs for runs in frame.all_models if runs.model.name == model.name]
        table = np.full((max(len(runs.track.histories) for runs in models), len(races)), np.nan)
        for runs in models:
            values = runs.values(name)
            table[: len(values), races.index(runs.entrant.variant)] = values
        series.append(
            Series(model.name, model.colour, curve_of(range(len(races)), table), "points")
        )
    if name == "accuracy" and frame.all_models:
        tasks = {runs.entrant.variant: runs.entrant.task for runs in frame.all_models}
        guesses = [baselines(tasks[race]).best_guess if race in tasks else np.nan for race in races]
        series.append(
            Series("best guess", "muted", curve_of(range(len(races)), [guesses]), "dashed")
        )
    return Plot(
        f"{about.title} in each race",
        series,
        x_label="",
        x_range=(0, len(races) - 1),
        x_names=[_race_title(frame, race) for race in races],
        share=about.share,
    )


def variant_curves(frame: Frame, name: str) -> list[Plot]:
    """The course of each race, side by side."""
    plots = []
    for race in ["", *(variant.name for variant in frame.experiment.variants)]:
        models = [runs for runs in frame.all_models if runs.entrant.variant == race]
        if any(runs.entrant.steps for runs in models):
            own = replace(frame, models=models, task=task_of(models[0].entrant.task))
            plots.append(replace(measure_plot(own, name), title=_race_title(frame, race)))
    return plots


def _race_title(frame: Frame, variant: str) -> str:
    """Beside other kinds of task, "Main" alone would not say what that race is."""
    experiment = frame.experiment
    is_unnamed = experiment.race_name == Experiment.model_fields["race_name"].default
    if (
        not variant
        and is_unnamed
        and any(has_other_kind(experiment, x) for x in experiment.variants)
    ):
        return f"{experiment.race_name}: {experiment.task.title}"
    return variant or experiment.race_name


def over_steps(frame: Frame, title: str, series: list[Series], **more: Any) -> Plot:
    """A plot against the step, which ends at the step on show."""
    note = "Starting the workers…" if frame.loading else "" if frame.models else NO_MODELS
    options: dict[str, Any] = {"note": note} | more
    x_range = 0, _last_step(frame)
    return Plot(title, series, x_range=x_range, now=frame.step, gliding=frame.playing, **options)


def _last_step(frame: Frame) -> int:
    return max((runs.entrant.steps for runs in frame.models), default=frame.total)


def plain_curve(points: dict[Any, float]) -> Curve:
    return curve_of(list(points), [list(points.values())])
