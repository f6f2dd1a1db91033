"""Frames for the app's figures, made from finished runs, with no session and no workers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from explorer.analysis.history import History
from explorer.api.trained import Trained
from explorer.engine.messages import Probe
from explorer.engine.race import RacedRun
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns, Track
from explorer.session.selection import Selection
from explorer.session.shown_example import ShownExample
from explorer.spec.experiment import Experiment
from explorer.spec.run import Entrant


def frame_of_race(experiment: Experiment, raced: Sequence[RacedRun], variant: str = "") -> Frame:
    """At the end of these runs, with one race selected. It answers no probes."""
    seeds: dict[tuple[str, str], list[RacedRun]] = {}
    for run in raced:
        seeds.setdefault((run.entrant.variant, run.entrant.model.name), []).append(run)
    models = [
        _model_runs(runs[0].entrant, [run.history for run in runs], min(run.step for run in runs))
        for runs in seeds.values()
    ]
    return _frame(experiment, models, Selection(variant=variant), lambda probe: None)


def frame_of_run(
    trained: Trained, history: History | None = None, shown: ShownExample | None = None
) -> Frame:
    """One model at its step, as `frame.selected`. A published model has no `history`.

    Each probe is answered when it is asked for, by `trained` and so at that step alone.
    """
    spec, step = trained._spec, trained._step
    history = history or History(spec, {step: {}}, {step: trained._snapshot})
    experiment = Experiment.model_construct(
        task=spec.task, training=spec.training, models=(spec.model,)
    )
    runs = _model_runs(Entrant(spec.model, "", (spec,)), [history], step)
    answers: dict[Probe, Any] = {}

    def answer(probe: Probe) -> Any:
        if probe.step == step and probe not in answers:
            answers[probe] = trained._ask(probe.question)
        return answers.get(probe)

    selection = Selection(model=spec.model.name)
    if shown:
        selection = replace(selection, typed=(spec.task, shown.example), token=shown.token)
    return replace(_frame(experiment, [runs], selection, answer), task=trained._task)


def with_models_of(frame: Frame, others: Sequence[Frame]) -> Frame:
    """Frames of one run each, as one race. The first stays selected."""
    frames = [frame, *others]
    models = [each.models[0] for each in frames]

    def answer(probe: Probe) -> Any:
        own = (each for each in frames if each.models[0].probe(probe.question) == probe)
        return next(own, frame).answers(probe)

    return replace(frame, models=models, all_models=models, answers=answer)


def _model_runs(entrant: Entrant, histories: Sequence[History], step: int) -> ModelRuns:
    track = Track(entrant, tuple(histories))
    return ModelRuns(track, track.steps(step, step), step, histories[0], None)


def _frame(
    experiment: Experiment,
    all_models: list[ModelRuns],
    selection: Selection,
    answers: Callable[[Probe], Any],
) -> Frame:
    models = [runs for runs in all_models if runs.entrant.variant == selection.variant]
    task = selection.task_in([runs.entrant for runs in models])
    return Frame(
        experiment=experiment,
        selection=selection,
        task=task,
        example=selection.example_for(task.spec),
        step=max(runs.target for runs in all_models),
        total=max(runs.entrant.steps for runs in all_models),
        models=models,
        all_models=all_models,
        playing=False,
        loading=False,
        answers=answers,
    )
