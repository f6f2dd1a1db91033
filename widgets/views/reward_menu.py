"""The rewards that "Go on with a reward" offers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from explorer.session.reward_commands import offered_rewards
from explorer.session.session import Session
from explorer.spec import limits
from explorer.spec.shortening import shortened
from widgets.kit.menus import add_menu_item

_LONGEST = 70  # characters of an item


def fill_reward_menu(
    session: Session, name: str, go_on: Callable[[str], object], menu: QMenu
) -> None:
    """For the model of this name, or else the selected one. `go_on` is given the chosen reward."""
    offered = offered_rewards(session, name)
    for reward, about in offered.items():
        sentence = " ".join(about.split()).partition(". ")[0].rstrip(".")
        title = reward.replace("_", " ").capitalize()
        text = f"{title}: {sentence[:1].lower()}{sentence[1:]}" if sentence else title
        add_menu_item(menu, shortened(text, _LONGEST), partial(go_on, reward), tip=about)
    menu.setEnabled(bool(offered) and len(session.document.state.draft.models) < limits.MODELS)
