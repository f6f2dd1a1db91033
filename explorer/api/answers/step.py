"""One step of training: on one answer, or with a reward on a group of samples."""

from functools import partial

from explorer.api.answers.viewed import Viewed
from explorer.api.arguments import one_of
from explorer.api.figure import Drawable, Figure
from explorer.api.table import Table
from explorer.drawing.arranging import headed, in_a_column
from explorer.figures.group import ShownGroup
from explorer.figures.step import ShownStep, amount
from explorer.screens.group import draw_group
from explorer.screens.step import draw_step
from explorer.spec.views import STEP_STAGES

_WIDTH, _STAGE_HEIGHT = 900, 380


class OneStep(Drawable):
    """`losses` and `probabilities` are pairs: before the step, and after it.

    The followed `weight` of the `tensor` has a `value`, a `gradient`, a `slope` that was measured
    by nudging it, and an `update`. `arriving` has each stream's gradient norm at each position.
    """

    def __init__(self, viewed: Viewed, step: ShownStep) -> None:
        self._viewed, self._step, result = viewed, step, step.result
        self.losses, self.probabilities = result.losses, result.probabilities
        self.arriving = result.arriving
        self.tensor, self.weight = result.tensor.name, result.tensor.chosen
        self.value, self.gradient, self.update = step.weight, step.gradient, step.update
        self.slope = result.tensor.nudged_slope

    def figure(self, stage: str | None = None) -> Figure:
        """Of all stages, or only of "error", "back", "gradient", "update" or "after"."""
        title, figure = "One step of training", self._viewed.figure
        if stage is not None:
            draw = partial(draw_step, self._step, one_of(stage, STEP_STAGES, "stage"))
            return figure(draw, f"{title}. {STEP_STAGES[stage]}", _WIDTH, _STAGE_HEIGHT)
        stages = [
            headed(f"{number}  {heading}", partial(draw_step, self._step, name))
            for number, (name, heading) in enumerate(STEP_STAGES.items(), 1)
        ]
        heights = [_STAGE_HEIGHT + 30] * len(stages)
        return figure(in_a_column(stages, heights), title, _WIDTH, sum(heights))

    def __repr__(self) -> str:
        before, after = map(amount, self.losses)
        return f"<One step of {self._viewed.whose}: the loss goes from {before} to {after}>"


class RewardStep(Drawable):
    """A group of the samples from which a run with a reward makes its next update."""

    def __init__(self, viewed: Viewed, group: ShownGroup) -> None:
        self._viewed, self._group = viewed, group

    def table(self) -> Table:
        """The most favoured first. `leash` is added to the reward, and `push` scales the update."""
        return Table.of_rows(
            {"prompt": attempt.prompt, "sample": attempt.text}
            | {"reward": reward, "leash": pull, "push": push}
            for attempt, reward, pull, push in self._group.samples
        )

    def figure(self) -> Figure:
        height = 70 + 21 * min(len(self._group.samples), 16)
        title = "One step of training with a reward"
        return self._viewed.figure(partial(draw_group, self._group), title, _WIDTH, height)

    def __repr__(self) -> str:
        return f"<One step of {self._viewed.whose}: a group of {len(self._group.samples)} samples>"
