"""Writing one scene: its words, notes and pictures, and its place among the others."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFileDialog, QMenu

from explorer.files.photos import PICTURE_SUFFIXES
from explorer.files.scene_pictures import picture_name
from explorer.lessons import glossary
from explorer.lessons.pane_fit import suited_pane
from explorer.session import authoring, scene_order
from explorer.session.document import Edit
from explorer.session.lesson_player import LessonPlayer
from explorer.spec import edits
from explorer.spec.lesson import Lesson
from explorer.spec.scene import Scene
from explorer.spec.shortening import shortened
from explorer.spec.views import PANES
from widgets.kit.controls import Button, ElidedLabel, Label, MenuButton
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.menus import add_menu_item
from widgets.kit.text_entry import finish_typing
from widgets.views.lessons.text_field import TextField
from widgets.views.panel.form import ProblemLabel
from widgets.views.panel.setting_menu import fill_settings_menu

_NOTES = ("A note under its picture", "A note under its second picture")


class SceneCard(Box):
    def __init__(
        self,
        player: LessonPlayer,
        number: int,
        capture: Callable[[], dict[str, Any]],
        moved: Callable[[int, int], None],
    ) -> None:
        """`moved` is told the scene's new number, and the direction that it went in."""
        super().__init__(role="inset")
        self.player, self.session, self.number = player, player.session, number
        self.where = where = ("lesson", "scenes", number)
        self._capture, self._moved = capture, moved
        self.arrows = {
            by: Button("", partial(self._move, by), icon=f"arrow-{way}", tip=f"Move scene {way}")
            for by, way in ((-1, "up"), (1, "down"))
        }
        self._name, self._picture = ElidedLabel("", "small"), ElidedLabel("", "small")
        remove = partial(self._edit, partial(scene_order.remove_scene, number=number))
        heading = row(
            (self._name, 1),
            *self.arrows.values(),
            Button("", partial(player.go_to_scene, number), icon="play", tip="Go to this scene"),
            Button("", remove, icon="close", tip="Remove this scene"),
            spacing=0,
        )
        field = partial(TextField, self.session)
        self.pane_notes = [field((*where, "show", i, "note"), x, 1) for i, x in enumerate(_NOTES)]
        menus = (
            MenuButton(f"{name}  ▾", fill, "link", tip=tip)
            for name, fill, tip in (
                ("Shows", self._offer_panes, "What fills the screen"),
                ("Knobs", self._offer_knobs, "Settings that stay on screen in Present"),
                ("Claims", self._offer_claims, "Claims shown with this scene"),
            )
        )
        self.setLayout(
            column(
                heading,
                field((*where, "title"), "Scene title", 1),
                field((*where, "text"), "What you say in this scene"),
                *self.pane_notes,
                row(*menus, STRETCH, spacing=0),
                self._picture,
                ProblemLabel((*where, "image")),
                ProblemLabel(where),
                Label("Notes, which the class never sees", "small", wrap=True),
                field((*where, "notes"), "Your notes on this scene", 1),
                spacing=3,
                margin=5,
            )
        )

    @property
    def scene(self) -> Scene:
        scene: Scene = edits.value_at(self.session.document.state.draft, self.where)
        return scene

    def show_lesson(self, lesson: Lesson) -> None:
        scene = lesson.scenes[self.number]
        is_first = lesson.prediction and self.number < lesson.prediction.after
        number = self.number + 1
        self._name.setText(f"{number}, before predicting" if is_first else f"Scene {number}")
        self._picture.show_text(f"Picture: {picture_name(scene)}" if scene.image else "")
        for index, note in enumerate(self.pane_notes):
            note.setVisible(index < len(scene.show))
        for by, arrow in self.arrows.items():
            arrow.setEnabled(scene_order.can_move(lesson, self.number, by))

    def _edit(self, change: Edit) -> None:
        finish_typing()  # or what is being typed would go to whichever scene takes this place
        self.session.edit(change, self.where)

    def _move(self, by: int) -> None:
        before = self.session.document.state.draft.lesson
        self._edit(partial(scene_order.move_scene, number=self.number, by=by))
        after = self.session.document.state.draft.lesson
        passed_prediction = before and after and before.prediction != after.prediction
        self._moved(self.number if passed_prediction else self.number + by, by)

    def _toggle(self, field: str, item: object) -> None:
        where = (*self.where, field)
        self.session.edit(partial(authoring.toggle, where=where, item=item), where)

    def _offer_panes(self, menu: QMenu) -> None:
        """One that no longer suits stays in the menu, so that it can be taken out."""
        scene = self.scene
        shown = {pane.kind: pane for pane in scene.show}
        for kind, about in PANES.items():
            if pane := shown.get(kind) or suited_pane(self.session.experiment, scene, kind):
                toggle = partial(authoring.toggle_pane, where=self.where, pane=pane)
                title = f"{about.title} ({pane.model})" if pane.model else about.title
                add_menu_item(menu, title, partial(self._edit, toggle), checked=kind in shown)
        menu.addSeparator()
        beside = partial(authoring.add_beside, where=self.where, fields=self._capture())
        tip = "With its own model, example and heads, for a comparison"
        add_menu_item(menu, "Put the present view beside it", partial(self._edit, beside), tip=tip)
        add_menu_item(menu, "A picture from a file…", self._choose_picture)
        if scene.image:
            remove = partial(authoring.set_picture, where=self.where, path=None)
            name = shortened(picture_name(scene), 40)
            add_menu_item(menu, f"Remove the picture {name}", partial(self._edit, remove))

    def _choose_picture(self) -> None:
        file = self.session.document.state.file
        near = self.scene.image if os.path.isabs(self.scene.image) else file or ""
        kinds = f"Pictures ({' '.join('*' + suffix for suffix in PICTURE_SUFFIXES)})"
        title, folder = "Choose a picture", os.path.dirname(near)
        if name := QFileDialog.getOpenFileName(self, title, folder, kinds)[0]:
            self._edit(partial(authoring.set_picture, where=self.where, path=Path(name)))

    def _offer_knobs(self, menu: QMenu) -> None:
        draft = self.session.document.state.draft
        fill_settings_menu(menu, draft, partial(self._toggle, "knobs"), self.scene.knobs)

    def _offer_claims(self, menu: QMenu) -> None:
        draft = self.session.document.state.draft
        for index, claim in enumerate(edits.value_at(draft, ("lesson", "claims"))):
            text, toggle = glossary.plain(claim.text), partial(self._toggle, "claims", index)
            add_menu_item(menu, shortened(text, 60), toggle, checked=index in self.scene.claims)
