"""The button that opens a plug-in's file."""

from pathlib import Path

from explorer.plugins.own_spec import OwnSpec
from explorer.session.session import Session
from widgets.kit.controls import Button
from widgets.kit.plain_text import set_tooltip


class EditButton(Button):
    def __init__(
        self, session: Session, spec: OwnSpec | None = None, *, icon: bool = False
    ) -> None:
        style = {"icon": "pencil-outline", "tip": "Edit its code"} if icon else {}
        super().__init__("", self._edit, "" if icon else "link", **style)
        self.setProperty("control", True)
        self.session, self._is_icon, self._file = session, icon, ""
        self.show_spec(spec)

    def show_spec(self, spec: OwnSpec | None) -> None:
        """It hides where there is no file, as for a recording's stand-in or a notebook's layer."""
        has_file = spec and not spec.definition.absence and isinstance(spec.definition.code, str)
        self._file = spec.definition.file if spec and has_file else ""
        if spec and self._file:
            self.show_text("" if self._is_icon else f"Edit {spec.definition.label}")
            set_tooltip(self, f"Open {self._file} in your editor")
        if self.parent() or not self._file:
            self.setVisible(bool(self._file))

    def _edit(self) -> None:
        self.session.set_plugin_to_edit(Path(self._file))
