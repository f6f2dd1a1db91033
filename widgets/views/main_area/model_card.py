"""What stands in place of the views while a pretrained model is missing, or cannot be loaded."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from explorer.hub.catalogue import OFFERED, hub_name_or_empty, megabytes, title_of
from explorer.hub.folders import download_folder, is_downloaded, name_to_download
from explorer.session.session import Session
from widgets.kit import theme
from widgets.kit.controls import Button, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, column, row

_FULL = 1000


class ModelCard(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._name = self._on_hub = self._why = ""
        self._is_missing = False
        self.title, self.why = Label("", "title", wrap=True), Label("", wrap=True)
        self.about, self.state = Label("", "muted", wrap=True), Label("", wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(theme.px(8))
        self.fetch = Button("", self._fetch, "primary")
        self.again = Button("Try again", session.look_for_models, tip="Look for it on disk anew")
        self.cancel = Button("Cancel", self._cancel, tip="What has arrived is kept")
        buttons = row(self.fetch, self.cancel, self.again, STRETCH)
        body = column(
            self.title, self.why, self.about, self.bar, self.state, buttons, spacing=10, margin=24
        )
        self._card = Box(body, "card")
        self.setLayout(column(STRETCH, row(STRETCH, self._card, STRETCH), STRETCH))
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_state)

    def show_absence(self, name: str, why: str) -> None:
        self._card.setFixedWidth(min(theme.px(560), max(200, self.window().width() - 320)))
        if (name, why) != (self._name, self._why):
            self._name, self._why, self._on_hub = name, why, name_to_download(name)
            self._is_missing = bool(self._on_hub) and not is_downloaded(self._on_hub)
            title = title_of(self._on_hub or name)
            self.title.setText(
                f"{title} is not here yet" if self._is_missing else f"{title} cannot run"
            )
            self.why.show_text("" if self._is_missing else why, "bad")
            self.about.show_text(self._about() if self._is_missing else "")
        self._show_state()

    def _about(self) -> str:
        known = f"{OFFERED[self._on_hub].about} " if self._on_hub in OFFERED else ""
        if self._on_hub != hub_name_or_empty(self._name):
            known = f"It is the base of the adapter {title_of(self._name)}. {known}"
        return (
            f"{known}It is downloaded once, from Hugging Face ({self._on_hub}), and then works "
            f"with no network. It is kept in {download_folder(self._on_hub).parent}."
        )

    def _show_state(self) -> None:
        downloads, name = self.session.downloads, self._on_hub
        download = downloads.of(name) if name else None
        running, size = bool(download and download.running), downloads.size_of(name) if name else 0
        being_read = not self.session.document.state.checked
        running |= (
            being_read or self.session.why_published_models_cannot_run.get(self._name) != self._why
        )
        verb = "Download" if self._is_missing else "Download again"
        label = f"{verb} ({megabytes(size)})"
        if download and download.done:
            label = f"Resume ({megabytes(size - download.done)} left)"
        self.fetch.show_text(label if size else "Ask the hub for its size")
        self.fetch.setVisible(bool(name) and not running)
        self.cancel.setVisible(bool(download and download.running))
        self.again.setVisible(not (running or self._is_missing))
        self.state.show_text(
            download.words if download else "", "bad" if download and download.error else ""
        )
        self.bar.setVisible(running or bool(download and download.done))
        self.bar.setMaximum(_FULL if download and download.total else 0)
        self.bar.setValue(
            _FULL * download.done // download.total if download and download.total else 0
        )

    def _fetch(self) -> None:
        downloads = self.session.downloads
        downloads.begin(self._on_hub, size_only=not downloads.size_of(self._on_hub))
        self._show_state()

    def _cancel(self) -> None:
        self.session.downloads.cancel(self._on_hub)
        self._show_state()

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
