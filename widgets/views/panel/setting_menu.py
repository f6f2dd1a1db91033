"""A menu of every setting of an experiment, by its path."""

from collections.abc import Callable, Container
from functools import partial

from PySide6.QtWidgets import QMenu

from explorer.spec.experiment import Experiment, training_with
from explorer.spec.fields import Frozen, settings_of
from explorer.spec.kinds import KindSpec
from explorer.spec.lineage import NETWORK_SETTINGS
from explorer.spec.task import OnPictures
from widgets.kit.menus import add_menu_item
from widgets.kit.plain_text import escape_ampersands


def fill_settings_menu(
    menu: QMenu,
    experiment: Experiment,
    choose: Callable[[str], object],
    chosen: Container[str] = (),
    *,
    kinds: bool = False,
) -> None:
    """With `kinds`, the kind of the task and of each layer is among the settings."""
    on_pictures = isinstance(experiment.task, OnPictures)

    def submenu(
        parent: QMenu, title: str, path: str, spec: Frozen, fixed: Container[str] = ()
    ) -> QMenu:
        own = QMenu(escape_ampersands(title), parent)
        parent.addMenu(own)
        if kinds and isinstance(spec, KindSpec):
            kind = f"{path}.kind"
            add_menu_item(own, "Kind", partial(choose, kind), checked=kind in chosen or None)
        for setting in settings_of(type(spec)):
            applies = setting.applies_to(spec) and setting.suits(on_pictures=on_pictures)
            if applies and not setting.display.file and setting.name not in fixed:
                full = f"{path}.{setting.name}"
                add_menu_item(
                    own, setting.label, partial(choose, full), checked=full in chosen or None
                )
        return own

    submenu(menu, "Task", "task", experiment.task)
    submenu(menu, "Training", "training", experiment.training)
    menu.addSeparator()
    for model in experiment.models:
        fixed = NETWORK_SETTINGS if model.takes_layers_from_start else ()
        own = submenu(menu, model.name, f"models.{model.name}", model, fixed)
        training = training_with(experiment.training, model.training)
        if training.objective != "examples":  # whose settings are usually the model's own
            submenu(own, "Its own training", f"models.{model.name}.training", training)
        own.addSeparator()
        for name, layer in model.named_layers.items():
            submenu(own, model.label(name), f"models.{model.name}.{name}", layer)
