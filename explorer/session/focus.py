"""From what a scene or a pane asks to look at, to a frame that shows it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from explorer.analysis.questions import Head, HeadMeasures, MeasureHeads, Question, example_of
from explorer.engine.messages import Probe, Unanswered
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.spec.model import HeadName, Model
from explorer.spec.patches import same_place
from explorer.spec.problems import BadInputError
from explorer.spec.scene import FINDS_THE_ANSWER, Focus, Heads, Pane, Scene
from explorer.spec.training import Intervention
from explorer.tasks.registry import task_of

Answer = TypeVar("Answer")


class NotShownError(Exception):
    """A pane has no picture, for now or for good. The message is shown in its place."""


def _matching_heads(model: Model, layer: str, head: int | None) -> list[HeadName]:
    return [each for each in model.every_head if layer in ("", each[0]) and head in (None, each[1])]


def role_fit_of(head: Head, role: str) -> float:
    if role == "uniform":
        return head.entropy
    return (head.overlap or 0.0) if role == FINDS_THE_ANSWER else head.patterns.get(role, 0.0)


def intervention_for(
    focus: Focus, model: Model, measured: HeadMeasures | None, given: Intervention
) -> dict[str, Any]:
    """The fields of a `Selection` that it sets. Roles count only once they are `measured`."""
    heads = measured.heads if measured else {}
    acts: dict[str, Any] = {}
    among = _matching_heads(model, focus.layer, focus.head)
    if focus.role and (known := [name for name in among if name in heads]):
        acts["layer"], acts["head"] = max(
            known, key=lambda name: role_fit_of(heads[name], focus.role)
        )
    elif focus.layer or focus.head is not None:
        acts["layer"], acts["head"] = next(iter(among), (focus.layer, 0))
    silenced, temperatures = given.silenced, given.temperatures
    if focus.silence is not None:
        silenced = tuple(
            name
            for wanted in focus.silence
            for name in _matching_heads(model, wanted.layer, wanted.head)
            if name[0] in model.attention_layers
            and (not wanted.role or (name in heads and heads[name].role == wanted.role))
        )
    if focus.temperature is not None:
        layers = model.attention_layers
        temperatures = tuple(item for item in focus.temperature.items() if item[0] in layers)
    tidied = Intervention() + Intervention(silenced=silenced, temperatures=temperatures)
    return acts | {"intervention": tidied}


def silence_of(intervention: Intervention, measured: HeadMeasures | None) -> list[Heads]:
    """The inverse: by role where all of a layer's heads of a role are off, which suits any seed."""
    heads, left, chosen_heads = measured.heads if measured else {}, list(intervention.silenced), []
    for layer, role in dict.fromkeys((name[0], head.role) for name, head in heads.items()):
        alike = [name for name, head in heads.items() if (name[0], head.role) == (layer, role)]
        if role and set(alike) <= set(left):
            chosen_heads.append(Heads(layer=layer, role=role))
            left = [name for name in left if name not in alike]
    return chosen_heads + [Heads(layer=layer, head=head) for layer, head in left]


def roles_probe(runs: ModelRuns, step: int | None) -> Probe:
    """Roles are those at the scene's step, so that rewinding shows the same head as it forms."""
    return Probe(runs.history.spec.key, runs.entrant.step_when_race_is_at(step), MeasureHeads())


class Asker:
    """Answers the questions of a scene's panes as far as it can, and notes the probes they need."""

    def __init__(
        self, frame: Frame, scene: Scene, *, acted: bool = True, has_canvas: bool = False
    ) -> None:
        """Until the scene has `acted`, the frame's selection lacks its heads.

        With `has_canvas`, an example that is a picture can be edited. In a question it cannot,
        since the goals go by the knobs.
        """
        self.has_canvas = has_canvas
        self.frame, self.scene, self._acted = frame, scene, acted
        self.requests = ProbeRequests()

    def frame_for_pane(self, pane: Pane) -> Frame:
        """The frame with the pane's race, model, example and token."""
        frame, selection = self.frame, self.frame.selection
        if pane.variant:
            variant = "" if pane.variant == frame.experiment.race_name else pane.variant
            if models := [runs for runs in frame.all_models if runs.entrant.variant == variant]:
                task = task_of(models[0].entrant.task)
                example = selection.example_for(task.spec)
                frame = replace(frame, models=models, task=task, example=example)
        if pane.model and not (frame.selected and frame.selected.model.name == pane.model):
            unchanged = Intervention()
            selection = replace(selection, model=pane.model, layer="", intervention=unchanged)
        if chosen := replace(frame, selection=selection).selected:
            frame = frame.for_model(chosen)
        if pane.token is not None:
            selection = replace(selection, token=pane.token)
        elif grid := frame.task.shape.grid:
            token = same_place(selection.token, self.frame.task.shape.grid, grid)
            selection = replace(selection, token=token)
        writing = selection.writing
        writing = writing if pane.prompt is None else writing.with_prompt(pane.prompt)
        writing = replace(writing, sampling=pane.sampling or writing.sampling)
        selection, example = replace(selection, writing=writing), frame.example
        if pane.skip_first is not None:
            selection = replace(selection, skip_first=pane.skip_first)
        prompt_is_example = frame.task.spec.own_model is not None
        if typed := pane.example or (pane.prompt if prompt_is_example else ""):
            with suppress(BadInputError):  # after an edit, it may no longer fit the task
                example = example_of(frame.task.parse(typed))
        return replace(frame, selection=selection, example=example)

    def focused(self, pane: Pane) -> tuple[Frame, ModelRuns]:
        """The pane's frame with its head chosen and its heads silenced, and the pane's model."""
        frame = self.frame_for_pane(pane)
        runs = frame.selected
        if not runs or pane.model not in ("", runs.model.name):
            raise NotShownError(f"{pane.model or 'Every model'} is hidden, or has been removed.")
        is_scenes = self.frame.selected and self.frame.selected.model.name == runs.model.name
        for focus in [self.scene, pane] if is_scenes and not self._acted else [pane]:
            measured = self._roles(runs, focus) if focus.goes_by_role and runs.model.heads else None
            acts = intervention_for(focus, runs.model, measured, frame.intervention(runs))
            selection = replace(frame.selection, model=runs.model.name, **acts)
            frame = replace(frame, selection=selection)
        return frame, runs

    def _roles(self, runs: ModelRuns, focus: Focus) -> HeadMeasures | None:
        """On the way, any head may be watched. But none may pass for silenced that is not."""
        probe = roles_probe(runs, self.scene.step)
        if ending := runs.history.ended_by(probe.step):
            raise NotShownError(ending.reason)
        if probe.step not in runs.history.snapshots:
            if not any(heads.role for heads in focus.silence or ()):
                return None
            raise NotShownError(f"Training up to step {probe.step:,}…")
        is_quick = self.frame.is_quick(runs, passes=1)
        (self.requests.needed if is_quick else self.requests.later).append(probe)
        measures: HeadMeasures | Unanswered | None = self.frame.answers(probe)
        if not isinstance(measures, HeadMeasures):
            raise NotShownError(measures.reason if measures else "Measuring the heads…")
        return measures

    def want(self, frame: Frame, runs: ModelRuns, question: Question[Any], passes: int = 0) -> None:
        """Ask without waiting, so that several questions are answered side by side."""
        self.requests.add(frame, runs, question, passes)

    def ask(
        self, frame: Frame, runs: ModelRuns, question: Question[Answer], passes: int = 0
    ) -> Answer:
        self.want(frame, runs, question, passes)
        if (answer := frame.answer(runs, question)) is None:
            raise NotShownError(frame.placeholder(runs, question))
        return answer

    def ask_seeds(
        self, frame: Frame, models: list[ModelRuns], question: Question[Answer], passes: int
    ) -> list[list[Answer]]:
        """The answers of every seed that has weights at this step, as claims are about the mean."""
        seeds = [
            [
                replace(runs, history=history)
                for history in runs.track.histories
                if history is runs.history or runs.snapshot_step in history.snapshots
            ]
            for runs in models
        ]
        for runs in (runs for each in seeds for runs in each):
            self.want(frame, runs, question, passes)
        return [[self.ask(frame, runs, question, passes) for runs in each] for each in seeds]
