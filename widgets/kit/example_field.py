"""A line that shows an example, and takes one that the user types."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit

from explorer.spec.problems import BadInputError
from widgets.kit.controls import Label
from widgets.kit.roles import set_role


class ExampleField(QLineEdit):
    """`accept` gets the typed text. Its refusal appears in `error`, which the owner lays out."""

    def __init__(self, name: str, tip: str, accept: Callable[[str], None]) -> None:
        super().__init__()
        self._accept = accept
        self._shown: str | None = None
        self.error = Label("", "bad", wrap=True)
        self.error.hide()
        set_role(self, "example")
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.returnPressed.connect(self._submit)

    def show_text(self, text: str) -> None:
        """Typing is disturbed only by a new example."""
        if text != self._shown:
            self._shown = text
            self.forget_typing()

    def forget_typing(self) -> None:
        self.setText(self._shown or "")
        self.setCursorPosition(0)
        self.error.show_text("")

    def _submit(self) -> None:
        try:
            self._accept(self.text())
        except BadInputError as error:
            self.error.show_text(str(error))
        else:
            self._shown = None  # show it as it was understood
            self.clearFocus()
