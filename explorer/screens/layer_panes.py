"""The panes that open one layer: its diagram and its maths."""

from functools import partial

from explorer.analysis.questions import FollowExample, Inside
from explorer.drawing.picture import Picture
from explorer.figures import maps
from explorer.figures.layers import trace_of
from explorer.screens.diagram import OpenLayer, draw_diagram
from explorer.screens.illustration import Illustration
from explorer.screens.maths import draw_stage
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.model import HeadName
from explorer.spec.scene import Pane


def head_of(frame: Frame, runs: ModelRuns) -> HeadName:
    if head := frame.selection.head_of(runs.model):
        return head
    raise NotShownError(f"{runs.model.name} has no attention.")


def layer_of(frame: Frame, runs: ModelRuns) -> HeadName:
    if not runs.model.named_layers:
        raise NotShownError(f"{runs.model.name} has no layers.")
    return frame.selection.part_of(runs.model)


def maths(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    head = layer_of(frame, runs)
    head = head if runs.model.named_layers[head[0]].stages else head_of(frame, runs)
    question = Inside(frame.example, *head, frame.intervention(runs))
    asker.want(frame, runs, question)
    result = asker.ask(frame, runs, frame.without_influence(runs))
    trace = trace_of(frame, runs, head[0], asker.ask(frame, runs, question), result)
    arithmetic = runs.model.named_layers[head[0]].arithmetic(trace)
    stage = (
        arithmetic.stages.get(pane.stage or asker.scene.stage)
        or arithmetic.stages[arithmetic.opening]
    )
    return Illustration(partial(draw_stage, stage), least_width=700)


def diagram(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    model, shown, (layer, head) = runs.model, frame.shown, layer_of(frame, runs)
    panels = model.named_layers[layer].sketch().panels
    names = [
        (f"{layer}.{p.tensor.name}", head if p.tensor.axes[0] == "head" else None) for p in panels
    ]
    question = FollowExample(
        frame.example, shown.answer_index, tuple(dict.fromkeys(names)), frame.intervention(runs)
    )
    asker.want(frame, runs, question, 4)
    result = asker.ask(frame, runs, frame.without_influence(runs))
    flow, followed = asker.ask(frame, runs, question, 4), shown.query_row(layer)
    rows, keys = shown.axes(model, result, layer)
    pictures = []
    for panel, name in zip(panels, names, strict=True):
        values, axes = flow.tensors[name], [axis for axis in panel.tensor.axes if axis != "head"]
        is_column = panel.form == "column"
        named = {"position": rows, "query": rows, "key": keys}
        down, across = (() if is_column else named.get(axis, ()) for axis in [*axes, "unit"][:2])
        picture = Picture(
            values.reshape(-1, 1) if is_column else values.reshape(len(values), -1),
            down,
            across,
            title=panel.title,
            scale=panel.tensor.scale,
            colour=panel.tensor.colour,
            row=followed if down and axes[0] != "key" else None,
        )
        pictures.append((panel, picture))
    several = model.named_layers[layer].head_count > 1
    detail = f", head {head + model.first_number}" if several else ""
    if (layer, head) in frame.in_force(runs).silenced:
        detail += " (silenced)"
    answer = maps.answer_chips(shown, result)[shown.answer_index]
    return Illustration(
        partial(draw_diagram, OpenLayer(model, layer, detail, pictures, rows, followed, answer)),
        least_width=560,
    )
