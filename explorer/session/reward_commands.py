"""The command "Go on with a reward"."""

from functools import partial

from explorer.session.reward_edits import go_on_with_reward, rewards_for
from explorer.session.session import Session
from explorer.spec.run import Entrant

TITLE = "Go on with a reward"


def _parent(session: Session, name: str) -> Entrant | None:
    """The model of this name, or else the selected one."""
    if name:
        return session.runs.entrant_named(name, session.selection.variant)
    selected = session.make_frame().selected
    return selected.entrant if selected else None


def offered_rewards(session: Session, name: str = "") -> dict[str, str]:
    """By name, with their descriptions."""
    parent = _parent(session, name)
    return rewards_for(parent.task) if parent and not parent.task.own_model else {}


def add_rewarded_model(session: Session, name: str = "", reward: str = "") -> None:
    """A parent that has finished stays at its last step, while the new model catches up."""
    if session.posed:
        return
    parent, document, playback = _parent(session, name), session.document, session.playback
    has_finished = bool(parent and playback.position >= parent.steps)
    name = parent.model.name if parent else name
    session.edit(partial(go_on_with_reward, name=name, reward=reward), ("models",))
    if document.refusal or not parent:
        return
    session.select(model=document.state.draft.models[-1].name, variant=parent.variant)
    session.finish_checking()
    session.race.run_to(None)
    if not has_finished:
        session.race.restart()
    if playback.position < playback.total:
        session.race.play()
