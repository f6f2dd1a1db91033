"""How models do beyond their training: by length, by position, and on their worst examples."""

from typing import Any

import numpy as np

from explorer.analysis.measures import TEST
from explorer.analysis.plan import lengths_tested
from explorer.analysis.questions import Beyond, Generalisation, Mistake
from explorer.drawing.patch_picture import PatchPicture
from explorer.drawing.plot import Plot, Series
from explorer.figures.plots import plain_curve
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.task import FromFile, TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of
from explorer.tasks.task import PAD, Task

_MOST_POINTS = 16


def accuracy_by_length(runs: ModelRuns, found: Generalisation) -> dict[int, float]:
    """A task that the app cannot resize by itself goes by each test set's longest input."""
    if runs.entrant.task.size_field:
        return found.by_length
    sets = {task_of(runs.entrant.task).shape.length: "accuracy"}
    for name, length in lengths_tested(runs.entrant.runs[0]).items():
        sets.setdefault(length, TEST + name)
    scores = {length: runs.value(name) for length, name in sorted(sets.items())}
    return {n: score for n, score in scores.items() if score is not None and len(sets) > 1}


def has_answer_positions(task: Task[TaskSpec]) -> bool:
    return not (task.pooled or task.sequence or task.shape.grid)


def _waiting(frame: Frame) -> str:
    return frame.placeholder(frame.selected, Beyond()) if frame.selected else ""


def _without_other_lengths(spec: TaskSpec) -> str:
    if spec.version or isinstance(spec, FromFile):
        return "To score another length, add a test set of that length in the panel."
    return "This task's inputs cannot be made longer."


def length_plot(frame: Frame) -> Plot:
    series, stops = [], []
    for runs in frame.models:
        if not (found := frame.answer(runs, Beyond())):
            continue
        by_length = accuracy_by_length(runs, found)
        series.append(Series(runs.model.name, runs.model.colour, plain_curve(by_length), "points"))
        if by_length and any(x.fixed_length for x in runs.model.named_layers.values()):
            last = max(by_length)
            stops.append((last, by_length[last], ""))
    spec, longest = frame.task.spec, frame.task.shape.length
    shortest = int((held_out(spec).tokens[:, :, 0] != PAD).sum(axis=1).min())
    tested = lengths_tested(frame.models[0].entrant.runs[0]) if frame.models else {}
    resized = spec.size_field or any(length != longest for length in tested.values())
    sizes = (longest // 2, 4 * longest) if resized else None
    return Plot(
        "Accuracy against length",
        series,
        "length",
        None if series else sizes,
        share=True,
        shaded=(shortest, longest, "trained") if sizes else None,
        spots=stops,
        key="ring: cannot run on longer inputs" if stops else "",
        note=_waiting(frame) if sizes else _without_other_lengths(spec),
    )


def position_plot(frame: Frame) -> Plot:
    series = []
    for runs in frame.models:
        if found := frame.answer(runs, Beyond()):
            curve = plain_curve(found.by_position)
            is_short = len(found.by_position) <= _MOST_POINTS
            series.append(
                Series(runs.model.name, runs.model.colour, curve, "points" if is_short else "solid")
            )
    return Plot(
        "Accuracy by position",
        series,
        "the answer's position in the longest input",
        share=True,
        shaded=None if frame.has_mixed_tokens else (0, frame.task.shape.length - 1, "trained"),
        note=_waiting(frame),
    )


def mistaken_picture(task: PictureTask[Any], mistake: Mistake) -> PatchPicture:
    if task.cells:
        caption = f"{mistake.wrong} of {mistake.scored} wrong"
    else:
        given, right = task.classes[mistake.given], task.classes[mistake.right]
        caption = f"{given}, not {right}" if mistake.wrong else f"{right}, rightly"
    return PatchPicture(task.as_drawn(task.pixels_of(np.array(mistake.example))), caption=caption)
