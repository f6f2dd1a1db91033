"""Copy as Python: the lines that reproduce the view on show, or one of its figures."""

from PySide6.QtWidgets import QApplication, QWidget

from explorer.as_python.views import python_for
from explorer.spec.problems import BadInputError
from widgets.views.main_area.area import MainArea

COPIED = "Copied as Python. Paste it into a notebook."


def copy_as_python(main_area: MainArea, card: QWidget | None) -> None:
    """Raises `BadInputError`, with the reason, where there is nothing to reproduce."""
    session = main_area.session
    if main_area.isHidden() or not session.frame:
        raise BadInputError("Nothing was copied: open an experiment, and choose one of its views.")
    if absences := session.why_published_models_cannot_run:
        raise BadInputError(f"Nothing was copied. {next(iter(absences.values()))}")
    if main_area.player.on_screen:
        raise BadInputError("Nothing was copied: this is a slide. Press F, and copy its full view.")
    on_show = main_area.view.on_show(session.frame, card)
    try:
        code = python_for(session.document.state, session.frame, on_show)
    except BadInputError as error:
        raise BadInputError(f"Nothing was copied. {error}") from None
    QApplication.clipboard().setText(code)
