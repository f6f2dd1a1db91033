"""The task's shape as the panel needs it, while the draft may be ahead of what runs."""

from dataclasses import replace

from explorer.analysis.other_task import shape_of
from explorer.session.session import Session
from explorer.spec.model import Model
from explorer.spec.shape import Shape
from explorer.tasks.registry import task_of


def draft_shape(session: Session) -> Shape | None:
    """The running task's while the draft's is being made; None if the draft's is impossible."""
    state = session.document.state
    if any(problem.where[:1] == ("task",) for problem in state.problems):
        return None
    return shape_of(state.draft if state.checked else state.experiment)


def shape_for(session: Session, model: Model) -> Shape | None:
    """As `draft_shape`, but in the tokens that come with the model's start, once it runs."""
    for entrant in session.runs.race(""):
        running = entrant.model
        if model.start and running.start == model.start and running.name == model.name:
            shape = task_of(entrant.task).shape
            return replace(shape, usual_patch=shape.grid.side) if shape.grid else shape
    return draft_shape(session)
