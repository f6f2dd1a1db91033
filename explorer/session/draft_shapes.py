"""The task's shape as the panel needs it, while the draft may be ahead of what runs."""

from dataclasses import replace

from explorer.analysis.other_task import shape_of
from explorer.session.session import Session
from explorer.spec.model import Model
from explorer.spec.problems import Where
from explorer.spec.run import entrants
from explorer.spec.shape import Shape
from explorer.spec.task import TASKS, OnPictures
from explorer.tasks.registry import task_of


def draft_shape(session: Session) -> Shape | None:
    """The running task's while the draft's is being made; None if the draft's is impossible."""
    state = session.document.state
    if any(problem.where[:1] == ("task",) for problem in state.problems):
        return None
    return shape_of(state.draft if state.checked else state.experiment)


def shape_for(session: Session, model: Model) -> Shape | None:
    """As `draft_shape`, but once it runs, in its start's tokens and on its own race's task."""
    is_elsewhere = not model.runs_in(session.document.state.draft.race_name)
    for entrant in entrants(session.document.state.experiment):
        running = entrant.model
        if (model.start or is_elsewhere) and (running.start, running.name) == (
            model.start,
            model.name,
        ):
            shape = task_of(entrant.task).shape
            return replace(shape, usual_patch=shape.grid.side) if shape.grid else shape
    return draft_shape(session)


def is_on_pictures(session: Session, where: Where) -> bool:
    """Whether the settings there are for a task of pictures, which may be a variant's."""
    draft = session.document.state.draft
    kinds = {x.name: x.task.get("kind", draft.task.kind) for x in draft.variants}
    kind = draft.task.kind
    if where[:1] == ("variants",):
        kind = kinds[draft.variants[int(where[1])].name]
    elif where[:1] == ("models",) and (races := draft.models[int(where[1])].races):
        kind = kinds.get(races[0], kind)
    return issubclass(TASKS.get(kind, type(draft.task)), OnPictures)
