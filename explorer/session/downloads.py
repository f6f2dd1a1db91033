"""Downloads that the user has asked for, each on a thread beside the window."""

import threading
from concurrent.futures import CancelledError

from explorer.hub.catalogue import OFFERED, hub_name, megabytes, title_of
from explorer.spec.problems import BadInputError


class Download:
    """The thread only sets these fields, and the window only reads them."""

    def __init__(self, name: str, *, size_only: bool, after: "Download | None") -> None:
        self.name, self.size_only = name, size_only
        self.done: int = after.done if after else 0
        self.total: int = after.total if after else 0
        self.error = ""
        self.cancelled = self.succeeded = False
        self._thread = threading.Thread(target=self._run, args=[after], daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        """Whether it is under way, or has arrived and the session has yet to notice."""
        return self.succeeded or (self._thread.is_alive() and not self.cancelled)

    @property
    def words(self) -> str:
        if self.error or (self.size_only and not self.running):
            return self.error
        if not self.total:
            return f"Asking the hub about {title_of(self.name)}…" if self.running else ""
        so_far = f"{megabytes(self.done)} of {megabytes(self.total)}"
        if self.running:
            return f"Downloading {title_of(self.name)}: {so_far}"
        return f"Stopped at {so_far}. It will go on from there."

    def _run(self, after: "Download | None") -> None:
        from explorer.hub.download import download, look_up

        if after:  # cancelled, but it may still have the files open
            after._thread.join()
        try:
            offer = look_up(self.name)
            self.total = offer.bytes
            if not self.size_only:
                download(offer, self._progress)
                self.succeeded = True
        except BadInputError as error:
            self.error = "" if self.cancelled else str(error)
        except CancelledError:
            pass
        except Exception as error:  # or the thread would end without a word
            self.error = f"{title_of(self.name)} could not be downloaded: {error!r}"

    def _progress(self, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.done = max(done, self.done) if done < total / 100 else done  # small files come first


class Downloads:
    def __init__(self) -> None:
        self._latest: dict[str, Download] = {}

    @property
    def running(self) -> list[Download]:
        return [each for each in self._latest.values() if each.running]

    def of(self, name: str) -> Download | None:
        return self._latest.get(hub_name(name))

    def size_of(self, name: str) -> int:
        """The download's size in bytes; 0 for an unknown model, until the hub has been asked."""
        known, offered = self.of(name), OFFERED.get(hub_name(name))
        return (known and known.total) or (offered.bytes if offered else 0)

    def begin(self, name: str, *, size_only: bool = False) -> Download:
        before = self.of(name)
        if before and before.running and before.size_only <= size_only:
            return before
        self._latest[hub_name(name)] = new = Download(
            hub_name(name), size_only=size_only, after=before
        )
        return new

    def cancel(self, name: str) -> None:
        if download := self.of(name):
            download.cancelled = True

    def poll(self) -> bool:
        """Whether a model has arrived since the last call."""
        arrived = [name for name, each in self._latest.items() if each.succeeded]
        for name in arrived:
            del self._latest[name]
        return bool(arrived)
