"""The Gradients and Beyond training views, which only a run has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from explorer.analysis.diagnoses import diagnose
from explorer.analysis.history import History
from explorer.analysis.questions import InputGradient, SampleStep, StepResult
from explorer.analysis.whole_questions import MeasureHeldOut
from explorer.api.answers.beyond import BeyondTraining
from explorer.api.answers.gradients import Gradients
from explorer.api.answers.step import OneStep, RewardStep
from explorer.api.answers.viewed import Viewed
from explorer.api.arguments import expect, plain
from explorer.api.frames import with_models_of
from explorer.api.views import Views
from explorer.figures.group import group_of, learns_from_reward
from explorer.figures.step import ShownStep, step_question, why_no_step
from explorer.session.shown_example import ShownExample
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError


class TrainingViews(Views):
    _history: History

    def at(self, step: int) -> "TrainingViews":
        raise NotImplementedError

    def one_step(
        self,
        example: Any = None,
        answer: int | None = None,
        *,
        tensor: str | None = None,
        weight: tuple[int, int] | None = None,
    ) -> OneStep | RewardStep:
        """One step of training on one answer, tried on a copy of the weights.

        It follows the `weight`, a row and a column of the `tensor`; else the steepest one.
        A run with a reward takes no example, and gives the samples of its next step.
        """
        if learns_from_reward(self._viewed().runs):
            if any(each is not None for each in (example, answer, tensor, weight)):
                raise BadInputError(
                    f"{self._spec.model.name} learns from a reward on its own samples, so call "
                    "one_step() without arguments."
                )
            return self._step_with_reward()
        viewed = self._viewed(self._shown(example, answer))
        frame, runs = viewed.frame, viewed.runs
        if reason := why_no_step(frame, runs):
            raise BadInputError(reason)
        if answer is not None and frame.shown.target < 0:
            scored = frame.shown.solved.scored[0].nonzero()[0].tolist()
            raise BadInputError(f"Answer {answer} is not scored. These are: {scored}.")
        expect(tensor, str | None, 'tensor is a name from weights(), such as "embedding.table"')
        chosen = None if weight is None else _row_and_column(weight, tensor)
        result = self._ask(step_question(frame, runs, tensor or "", chosen))
        _check_followed(result, tensor, chosen)
        return OneStep(viewed, ShownStep.of(frame, runs, result))

    def _step_with_reward(self) -> RewardStep:
        sampled, leash = self._ask(SampleStep()), self._spec.training.leash
        at_start = sampled.log_probabilities
        if leash and self._step:
            at_start = self.at(0)._ask(sampled.scoring)
        return RewardStep(self._viewed(), group_of(sampled, at_start, self._step, leash))

    def gradients(
        self,
        picture: Any = None,
        answer: int | None = None,
        *,
        beside: Sequence["TrainingViews"] = (),
    ) -> Gradients:
        """The gradient's norm by layer, and by distance from the answer or on a picture.

        The chart by distance also has the runs `beside` it.
        """
        if self._task.shape.grid and self._others(beside):
            raise BadInputError("Pictures have no chart by distance, so leave out beside.")
        if picture is not None and not self._task.shape.grid:
            raise BadInputError(
                "On sequences, gradients() takes no example, since it gives means over many. "
                "For one example, use one_step(example)."
            )
        if picture is None and answer is not None:
            raise BadInputError("answer is one of a picture's, so give that too.")
        shown = None if picture is None else self._shown(picture, answer)
        return Gradients(self._among(beside, shown))

    def diagnoses(self) -> list[str]:
        """What stands in this run's way, the surest first, with the evidence and what may help."""
        if self._intervention:
            raise BadInputError(
                "Diagnoses go by the course of training, so take them from the run itself, "
                "without these changes to its heads."
            )
        viewed = self._viewed()
        frame, runs = viewed.frame, viewed.runs
        found = diagnose(
            [runs.history],
            runs.model,
            self._step,
            frame.answer(runs, InputGradient()),
            finished=self._step == self._spec.training.steps,
        )
        sentences = []
        for each in found:
            remedy = f" Try this: {each.remedy.text}." if each.remedy else ""
            sentences.append(f"{each.title}. {each.evidence}{remedy}")
        return sentences

    def beyond(self, *, beside: Sequence["TrainingViews"] = ()) -> BeyondTraining:
        """Accuracy at other lengths and by position, and the worst held-out examples.

        The charts also have the runs `beside` it.
        """
        return BeyondTraining(self._among(beside))

    def _among(self, beside: object, shown: ShownExample | None = None) -> Viewed:
        viewed, others = self._as_measured(shown), self._others(beside)
        if not others:
            return viewed
        frame = with_models_of(viewed.frame, [each._as_measured().frame for each in others])
        return replace(viewed, frame=frame, beside=tuple(each._whose for each in others))

    def _others(self, beside: object) -> list["TrainingViews"]:
        given = beside if isinstance(beside, list | tuple) else [beside]
        runs = [each for each in given if isinstance(each, TrainingViews)]
        if len({each._spec.model.name for each in (self, *runs)}) <= len(given):
            raise BadInputError(
                'beside is a list with one run of each other model, such as [results.run("Dense")].'
            )
        return runs

    def _as_measured(self, shown: ShownExample | None = None) -> Viewed:
        """What training measured does not hold once the caller has changed some heads."""
        if not self._intervention:
            return self._viewed(shown)
        measured = {self._step: self._ask(MeasureHeldOut())}
        return self._viewed(shown, History(self._spec, measured, {self._step: self._snapshot}))


def _row_and_column(weight: object, tensor: str | None) -> tuple[int, int]:
    match plain(weight):
        case [int(row), int(column)] if tensor:
            return row, column
    raise BadInputError(
        'weight is a row and a column of a tensor, such as tensor="embedding.table", weight=(0, 3).'
    )


def _check_followed(result: StepResult, tensor: str | None, weight: tuple[int, int] | None) -> None:
    """The probe falls back to the steepest weight, as the window needs it to after an edit."""
    if tensor is not None and tensor not in result.shapes:
        hint = did_you_mean(tensor, result.shapes)
        raise BadInputError(f'No tensor that trains is called "{tensor}". {hint}')
    if weight and weight != result.tensor.chosen:
        raise BadInputError(
            f"{tensor} has the shape {result.shapes[result.tensor.name]}, so no weight {weight}. "
            "Count from 0. A vector is one column, and further axes stand side by side."
        )
