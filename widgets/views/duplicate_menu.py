"""The choice between duplicating a layer's whole block and the layer alone."""

from functools import partial

from PySide6.QtWidgets import QMenu

from explorer.session import model_commands
from explorer.session.session import Session
from explorer.spec.layer_edits import block_around
from explorer.spec.lineage import as_built
from widgets.kit.keys import key_name
from widgets.kit.menus import add_menu_item

_TIP = "The copy follows it, with the same settings and new weights."


def fill_duplicate_menu(
    session: Session, index: int, name: str, menu: QMenu, *, shows_keys: bool = False
) -> None:
    """For the layer `name` of the model at `index`."""
    draft = session.document.state.draft
    model = as_built(draft, draft.models[index])
    block = block_around(model, name)
    duplicate = partial(model_commands.duplicate_layer, session, index, name)
    keys = [f"\t{key_name(each)}" if shows_keys else "" for each in ("Ctrl+D", "Ctrl+Shift+D")]
    if block[1:]:
        labels = " + ".join(model.label(each) for each in block)
        whole = partial(duplicate, with_block=True)
        add_menu_item(menu, f"Duplicate the block: {labels}{keys[0]}", whole, tip=_TIP)
    alone = partial(duplicate, with_block=False)
    add_menu_item(menu, f"Duplicate the layer: {model.label(name)}{keys[1]}", alone, tip=_TIP)
