"""Exporting a tuned published model from the window, on a thread beside it."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from explorer.export.published import Form, export_model, why_not
from explorer.session import background
from widgets.kit.menus import add_menu_item
from widgets.shell.files import Files
from widgets.shell.save_dialog import ask_for_new_folder

_LABELS: dict[Form, str] = {
    "adapter": "The selected model as an adapter, for peft…",
    "merged": "The selected model merged, for transformers…",
}


def add_tuned_model_items(menu: QMenu, files: Files) -> None:
    """Only in a race that has a published model."""
    frame = files.session.frame
    if frame and frame.selected and any(x.model.reads_own_files for x in frame.models):
        for form, label in _LABELS.items():
            add_menu_item(menu, label, partial(save_tuned_model, files, form))


def save_tuned_model(files: Files, form: Form) -> None:
    """As it stands at the step on show."""
    session = files.session
    if not (runs := session.frame and session.frame.selected):
        return
    spec, step = runs.history.spec, runs.snapshot_step or 0
    snapshot = runs.history.snapshots.get(step)  # taken now: training goes on behind the dialog
    reason = why_not(spec, form)
    if session.background.wants(form):
        reason = "Wait until the last export has been saved."
    if reason or snapshot is None:
        files.notice.tell(reason or f"{spec.model.name} has no weights to export yet.", stay=True)
        return
    suggestion = Path(f"{files.suggestion}-{form}")
    if not (folder := ask_for_new_folder(files.window, "Export to a new folder", suggestion)):
        return

    def tell(outcome: Future[None]) -> None:
        files.attempt(outcome.result, f"Saved {spec.model.name} at step {step:,} in {folder.name}.")

    work = partial(
        export_model, spec, snapshot, form, folder, force=True, progress=background.progress
    )
    session.background.run(form, f"Saving {folder.name}…", work, tell)
    session.wake()
