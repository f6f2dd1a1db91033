"""The summary table's entry in the Export menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu

from explorer.export.summary.formats import FORMATS, summary_file
from explorer.export.summary.table import SummaryTable
from explorer.files.disk import write_atomically
from explorer.session.frame import Frame
from widgets.kit.menus import add_menu_item
from widgets.shell.files import Files
from widgets.views.view import View

_TIPS = {
    ".md": "For a notebook or a README",
    ".tex": "A table that needs no package",
    ".csv": "Each number in a column of its own",
}


def add_summary_menu(menu: QMenu, files: Files, view: View, frame: Frame) -> None:
    """The table is of this frame, as the entry says, though training goes on meanwhile."""
    summary = partial(view.summary, frame)
    choices = menu.addMenu(view.summary_title(frame))
    choices.setToolTipsVisible(True)
    for suffix, (name, _) in FORMATS.items():
        copy = partial(files.attempt, partial(_copy, summary, suffix), f"Copied as {name}.")
        add_menu_item(choices, f"Copy as {name}", copy, tip=_TIPS[suffix])
    save = partial(files.attempt, partial(_save, summary, files))
    add_menu_item(choices, "Save as Markdown, LaTeX or CSV…", save)


def _copy(summary: Callable[[], SummaryTable], suffix: str) -> None:
    _, write = FORMATS[suffix]
    QApplication.clipboard().setText(write(summary()))


def _save(summary: Callable[[], SummaryTable], files: Files) -> None:
    table = summary()
    kinds = {suffix: name for suffix, (name, _) in FORMATS.items()}
    if path := files.ask_to_export("Export", kinds, "summary"):
        write_atomically(path, summary_file(table, path.suffix.lower()))
        files.notice.tell(f"Saved {path.name}.")
