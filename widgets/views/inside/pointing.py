"""A picture on which the user chooses the token that all instruments follow."""

from explorer.session.session import Session
from widgets.charts.patch_view import PatchView


class PointingView(PatchView):
    """Pointing at a patch follows it for the moment, and a click keeps it."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(name)
        self._session = session
        self.pointed.connect(self._follow)
        self.clicked.connect(self._keep)

    def _follow(self) -> None:
        self._session.select(pointed=self.spot.patch if self.spot else None)

    def _keep(self, position: int) -> None:
        if self.spot and self.spot.grid and (own := self._session.task.shape.grid):
            self._session.select(token=own.position_of(position, self.spot.grid))
