"""Above every view: why the scores mislead, if they do, and the offer to train without that."""

from PySide6.QtWidgets import QWidget

from explorer.analysis import trust
from explorer.analysis.task_report import flaws, has_recorded_flaw
from explorer.session.compound_edits import split_anew
from explorer.session.session import Session
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import row
from widgets.kit.plain_text import set_tooltip

_TIP = "Prepare the data anew, and train every model again. Undo brings the recorded runs back."


class SplitWarning(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.text = Label("", "warn", wrap=True)
        self.retrain = Button("Retrain on a sound split", self._retrain, tip=_TIP)
        self.retrain.setProperty("control", True)
        self.setLayout(row((self.text, 1), self.retrain))
        self._shown: tuple[object, str] | None = None
        self.hide()

    def refresh(self) -> None:
        """A flaw that retraining mends is told in every race, and any other only in its own."""
        experiment, variant = self.session.experiment, self.session.selection.variant
        if self._shown and self._shown[0] is experiment and self._shown[1] == variant:
            return
        self._shown = experiment, variant
        is_recorded = has_recorded_flaw(experiment)
        flaw = trust.flaw_of(self.session.runs.first_entrant(variant).runs[0])
        flaw = flaw or (flaws(experiment)[0] if is_recorded else "")
        self.text.show_text(f"These scores may mislead. {flaw}" if flaw else "")
        set_tooltip(self.text, "\n".join(flaws(experiment)))
        self.retrain.setVisible(is_recorded)
        self.setVisible(bool(flaw))

    def _retrain(self) -> None:
        self.session.edit_and_train(split_anew)
