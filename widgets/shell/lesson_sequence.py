"""Moving through a lesson, and on to the next, as a clicker does."""

from collections.abc import Sequence

from explorer.lessons.library import LibraryEntry, catalogue
from explorer.session.lesson_player import LessonPlayer
from widgets.shell.files import Files


class LessonSequence:
    def __init__(self, player: LessonPlayer, files: Files) -> None:
        self.player, self.files = player, files
        self.entries: Sequence[LibraryEntry] = ()  # as chosen in the gallery

    def move(self, by: int) -> None:
        if self.player.move(by) or (by < 0 and self.player.index is None):
            return
        paths = [entry.path for entry in self._lessons()]
        here = self.player.session.document.state.path
        index = paths.index(here) + by if here in paths else -1
        if 0 <= index < len(paths):
            self.files.open(paths[index])
        elif by > 0:
            self.files.notice.tell("That was the last lesson of this class.")

    def _lessons(self) -> list[LibraryEntry]:
        """Unless a list was chosen, a lesson of the short class leads on through that class."""
        here = self.player.session.document.state.path
        if not any(entry.path == here for entry in self.entries):
            self.entries = catalogue(self.files.preferences.own_lessons)
        return [entry for entry in self.entries if entry.experiment]
