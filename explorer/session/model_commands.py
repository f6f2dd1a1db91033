"""Edits of a model that also change what is selected or playing: its layers, and branching."""

from functools import partial

from explorer.session.document import Edit
from explorer.session.session import Session
from explorer.spec import edits, layer_edits
from explorer.spec.lineage import as_built
from explorer.spec.model import layer_where
from explorer.spec.training import Change


def add_layer(session: Session, model: int, kind: str, to: str) -> None:
    """Add a layer and select it. `to` is the name that it will have, such as "layers.2"."""
    add = partial(layer_edits.add_layer, model=model, kind=kind, to=to)
    _edit_and_select_layer(session, add, model, to)


def duplicate_layer(session: Session, model: int, name: str, *, with_block: bool) -> None:
    """Copy the layer or its whole block, and select the layer's copy."""
    draft = session.document.state.draft
    built = as_built(draft, draft.models[model])
    names = layer_edits.block_around(built, name) if with_block else [name]
    stack, index = layer_where(name)
    duplicate = partial(layer_edits.duplicate_layers, model=model, names=names)
    session.edit(duplicate, ("models", model, stack, index))
    if not session.document.refusal:
        session.select(model=built.name, layer=f"{stack}.{index + len(names)}", head=0)


def move_layer(session: Session, model: int, name: str, to: str) -> None:
    """Move the layer `name` and select it. `to` is the name that it will have."""
    move = partial(layer_edits.move_layer, model=model, name=name, to=to)
    _edit_and_select_layer(session, move, model, to)


def remove_layer(session: Session, model: int, name: str) -> None:
    remove = partial(layer_edits.remove_layer, model=model, name=name)
    session.edit(remove, ("models", model, layer_where(name)[0]))


def branch_model(session: Session, model: int, change: Change) -> None:
    """Add a copy of a model with a change, and watch it form from the step on show."""
    session.edit(partial(edits.branch, index=model, changes=[change]), ("models",))
    if not session.document.refusal:
        session.playback.forget_future()
        if session.playback.position < session.playback.total:
            session.race.play()


def _edit_and_select_layer(session: Session, change: Edit, model: int, layer: str) -> None:
    session.edit(change, ("models", model, layer_where(layer)[0]))
    if not session.document.refusal:
        session.select(model=session.document.state.draft.models[model].name, layer=layer, head=0)
