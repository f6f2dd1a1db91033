"""The panes that open one layer: its diagram and its maths."""

from functools import partial

from explorer.analysis.questions import FollowExample, Inside
from explorer.diagram.close_up import close_up_tensors
from explorer.diagram.contents import Diagram
from explorer.diagram.network import draw_diagram
from explorer.diagram.tuning import moved_parts
from explorer.figures.layers import trace_of
from explorer.screens.descriptions.layers import describe_diagram, describe_stage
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
    return Illustration(
        partial(draw_stage, stage), least_width=700, describe=partial(describe_stage, stage)
    )


def diagram(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    model, shown = runs.model, frame.shown
    cuts_up = frame.task.shape.grid and (frame.selection.layer == "embedding" or not model.layers)
    head = ("embedding", 0) if cuts_up else layer_of(frame, runs)
    tensors = close_up_tensors(model, head)
    question = FollowExample(frame.example, shown.answer_index, tensors, frame.intervention(runs))
    flow = asker.ask(frame, runs, question, 4)
    silenced = frame.full_intervention(runs).silenced
    contents = Diagram(model, shown, flow, head, silenced, moved=moved_parts(runs))
    return Illustration(
        partial(draw_diagram, contents),
        least_width=560,
        describe=partial(describe_diagram, contents),
    )
