"""A picture on which the user chooses the token that all instruments follow."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent

from explorer.drawing.marks import Spot
from explorer.session.selection import Selection
from explorer.session.session import Session
from widgets.charts.heat_map import ARROWS
from widgets.charts.patch_view import PatchView
from widgets.kit.guard import guarded


def tip_with_advice(spot: Spot, selection: Selection) -> str:
    """On a patch that can be followed, it also says what a click there does."""
    if not spot.patch:
        return spot.tip
    if not selection.kept:
        return f"{spot.tip}\nClick to keep the mark here and read other patches."
    if selection.is_kept(spot.patch):
        return f"{spot.tip}\nClick to let the mark follow the pointer."
    return spot.tip


class PointingView(PatchView):
    """Pointing at a patch follows it for the moment, and a click keeps it or lets it go."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(name)
        self._session = session
        self.pointed.connect(self._follow)
        self.clicked.connect(self._keep)

    def tip_at(self, point: QPointF) -> str:
        return tip_with_advice(self.spot_at(point), self._session.selection)

    def _follow(self) -> None:
        self._session.select(pointed=self.spot.patch if self.spot else None)

    def _keep(self, position: int) -> None:
        patch, own = self.spot.patch if self.spot else None, self._session.task.shape.grid
        if not (patch and own):
            return
        if self._session.selection.is_kept(patch):
            self._session.select(token=None)
        else:
            self._session.select(token=own.position_of(position, patch[0]), kept=patch)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows move the mark, even from where a click has kept it."""
        if Qt.Key(event.key()) in ARROWS and self._session.selection.kept:
            self._session.select(kept=None)
        super().keyPressEvent(event)
