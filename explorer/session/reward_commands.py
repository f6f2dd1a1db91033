"""The command "Go on with a reward"."""

from functools import partial

from explorer.session.reward_edits import go_on_with_reward
from explorer.session.session import Session

TITLE = "Go on with a reward"
ABOUT = "Add a model that starts from this one, and learns from a score for what it writes"


def add_rewarded_model(session: Session, name: str = "") -> None:
    """After the model of this name, or else the selected one. It is then played from its start."""
    if session.posed:
        return
    selected, document = session.make_frame().selected, session.document
    name = name or (selected.model.name if selected else "")
    session.edit(partial(go_on_with_reward, name=name), ("models",))
    if document.refusal:
        return
    session.select(model=document.state.draft.models[-1].name)
    session.race.run_to(None)
    session.race.restart()
    session.race.play()
