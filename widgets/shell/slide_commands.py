"""What the keys of a class do: moving, pointing, counting hands, and putting all that away."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from widgets.kit.overlays import Notice
from widgets.shell.present import Presenter


class SlideCommands:
    def __init__(
        self,
        presenter: Presenter,
        main_area: QWidget,
        notice: Notice,
        show_experiment: Callable[[], object],
    ) -> None:
        """`show_experiment` closes any page that stands in the place of the slides."""
        self._presenter, self._main_area, self._notice = presenter, main_area, notice
        self._classes, self._player = presenter.classes, presenter.classes.player
        self._show_experiment = show_experiment

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        presenter, player = self._presenter, self._player
        return {
            "play": self.toggle_play,
            "next": partial(self.move, 1),
            "previous": partial(self.move, -1),
            "full": partial(player.show_aside, "view"),
            "evidence": partial(player.show_aside, "evidence"),
            "questions": self.toggle_questions,
            "overview": presenter.toggle_overview,
            "back": self.go_back,
            "hands": self.count_hands,
            "restore": self.restore_lesson,
            "blank": presenter.blank.toggle,
            "pen": partial(presenter.pointer.toggle, "pen"),
            "spotlight": partial(presenter.pointer.toggle, "spotlight"),
            "wipe": presenter.pointer.wipe,
        }

    def move(self, by: int) -> None:
        """Whatever hides the slide only gives way, so that nothing is passed unseen."""
        if self._presenter.blank.isVisible():
            self._presenter.blank.set(False)
        elif not self._presenter.close_overview() and self._main_area.isVisible():
            self._classes.move(by)

    def go_back(self) -> None:
        self._presenter.blank.set(False)
        self._presenter.close_overview()
        self._classes.go_back(self._show_experiment)

    def toggle_questions(self) -> None:
        if self._main_area.isVisible():
            self._presenter.close_overview()
            self._classes.toggle_questions()

    def count_hands(self) -> None:
        self._player.count_hands(0 if self._player.poll.counting is None else None)

    def toggle_play(self) -> None:
        player = self._player
        is_covered = player.cover and player.on_screen
        if is_covered or player.before_prediction:  # training would give the answer away
            self.move(1)
        else:
            player.session.race.toggle_play()

    def restore_lesson(self) -> None:
        if self._player.restore() and not self._presenter.on:
            self._notice.tell(
                "The set-up is restored, and your words are kept. Undo takes it back."
            )

    def put_one_away(self) -> bool:
        """For Esc: the blank screen, the overview, a count, a choice or a tool. False if none."""
        presenter = self._presenter
        if presenter.close_overview():
            return True
        if presenter.blank.isVisible():
            presenter.blank.set(False)
        elif self._player.poll.counting is not None:
            self._player.count_hands(None)
        elif (ballot := self._player.ballot) and ballot.pointed:
            ballot.cancel()
        elif presenter.pointer.tool:
            presenter.pointer.toggle(presenter.pointer.tool)
        else:
            return False
        return True
