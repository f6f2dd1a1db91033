"""The lock that freezes one part of a model."""

from functools import partial

from PySide6.QtGui import QStatusTipEvent
from PySide6.QtWidgets import QApplication

from explorer.analysis.frozen import Lock, locks_by_part
from explorer.session.session import Session
from explorer.spec.model import Model
from explorer.spec.shape import Shape
from explorer.spec.weight_edits import with_lock
from widgets.kit.controls import Button
from widgets.kit.plain_text import set_tooltip


class LockButton(Button):
    """`part` is "embedding", "layers.0", …, or "readout"."""

    def __init__(self, session: Session, model: int, part: str) -> None:
        super().__init__(icon="lock-open-variant-outline")
        self.session, self.model, self.part = session, model, part
        self.setCheckable(True)
        self._shape: Shape | None = None
        self._is_locked = False

    def show_model(self, model: Model, shape: Shape | None) -> None:
        lock = locks_by_part(model, shape).get(self.part, Lock()) if shape else Lock()
        self._shape = shape
        self._is_locked = lock.is_whole if lock.total else model.is_frozen(f"{self.part}.")
        has_no_adapter = bool(model.lora) and not self.part.startswith(("layers.", "decoder."))
        if has_no_adapter and self._is_locked:
            icon, tip = "lock", "Frozen, since only the adapters train."
        elif lock.adapted:
            icon, tip = "lock-plus", "Only its adapters train. Click to freeze those too."
        elif self._is_locked:
            icon, tip = "lock", "Frozen: training leaves its weights as they are. Click to unlock."
        elif lock:
            icon, tip = "lock-minus", "Some of its weights are frozen. Click to lock them all."
        else:
            icon, tip = "lock-open-variant-outline", "Its weights train. Click to freeze them."
        self.show_icon(icon)
        self.setChecked(self._is_locked)
        self.setEnabled(shape is not None and not has_no_adapter)
        self.setAccessibleName(f"Lock {model.label(self.part)}")
        if self.underMouse() and tip != self.statusTip():
            QApplication.sendEvent(self, QStatusTipEvent(tip))
        self.setStatusTip(tip)
        set_tooltip(self, tip)

    def act(self) -> None:
        self.setChecked(self._is_locked)  # until the edit is made
        if self._shape:
            change = partial(
                with_lock,
                index=self.model,
                part=self.part,
                shape=self._shape,
                locked=not self._is_locked,
            )
            self.session.edit(change, ("models", self.model, "frozen"))
