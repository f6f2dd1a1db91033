"""The pane that shows a stage of one step of training; with a reward, that step's samples."""

from functools import partial

import numpy as np

from explorer.figures.group import learns_from_reward, shown_group
from explorer.figures.step import ShownStep, amount, step_passes, step_question, why_no_step
from explorer.screens.descriptions.phrases import listing, sentences
from explorer.screens.descriptions.scores import describe_bars
from explorer.screens.group import describe_group, draw_group
from explorer.screens.illustration import Illustration
from explorer.screens.step import MOST_ANSWERS, answer_bars, draw_step, tensor_caption
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane
from explorer.spec.views import STEP_STAGES


def one_step(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    if learns_from_reward(runs):
        group = shown_group(frame, runs, asker.requests)
        return Illustration(
            partial(draw_group, group),
            title=runs.model.name,
            colour=runs.model.colour,
            describe=partial(describe_group, group),
        )
    if reason := why_no_step(frame, runs):
        raise NotShownError(reason)
    question = step_question(frame, runs, pane.tensor or asker.scene.tensor)
    step = ShownStep.of(frame, runs, asker.ask(frame, runs, question, step_passes(frame, runs)))
    stage = pane.stage or asker.scene.stage
    stage = stage if stage in STEP_STAGES else "error"
    return Illustration(
        partial(draw_step, step, stage), describe=partial(describe_step, step, stage)
    )


def describe_step(step: ShownStep, stage: str) -> str:
    if stage in ("error", "after"):
        picture = describe_bars(*answer_bars(step, stage, MOST_ANSWERS))
    elif stage == "back":
        sizes = (
            f"{step.model.label(part)} {amount(np.linalg.norm(norms), 2)}"
            for part, norms in reversed(step.result.arriving.items())
        )
        picture = f"A chain of the model's parts. From the answer back: {listing(sizes)}"
    else:
        gradient = step.result.tensor.gradient
        span = f"from {amount(gradient.min())} to {amount(gradient.max())}"
        picture = f"A map of a tensor's gradient, {span}. {tensor_caption(step)}"
    return sentences(*step.words(stage), picture)
