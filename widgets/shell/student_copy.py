"""Save a copy for students, from the window."""

from collections.abc import Callable
from pathlib import Path

from explorer.session.hand_out import HandOut
from explorer.session.session import Session
from explorer.spec.problems import BadInputError
from widgets.kit.overlays import Notice

_KINDS = {".toml": "Lesson", ".attx": "Lesson with a large table"}
AskToExport = Callable[[str, dict[str, str], str], Path | None]


class StudentCopy:
    def __init__(self, session: Session, notice: Notice, ask: AskToExport) -> None:
        self.session, self.notice, self._ask = session, notice, ask
        self._waiting: list[HandOut] = []

    def save(self) -> None:
        if not (path := self._ask("Save a copy for students", _KINDS, "students")):
            return
        self.session.finish_checking()
        try:
            self._waiting.append(HandOut(self.session, path))
        except BadInputError as error:
            self.notice.tell(str(error), stay=True)
            return
        self.notice.tell(
            f"Training first, to check that {path.name} gives no solution away…", stay=True
        )
        self.refresh()

    def refresh(self) -> None:
        """Save each copy whose training has got far enough."""
        for hand_out in list(self._waiting):
            try:
                said = hand_out.try_to_save()
            except BadInputError as error:
                said = str(error)
            if said:
                self._waiting.remove(hand_out)
                hand_out.stop()
                self.notice.tell(said, stay=True)
