"""Finished runs on disk, a small file each. If the disk fails, a sweep only takes longer."""

import hashlib
import json
import os
import platform
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import platformdirs
from pydantic import TypeAdapter

from explorer.analysis.version import numbers_version
from explorer.files.disk import read_bytes, write_atomically
from explorer.files.own_keys import persistent_run_key, plugin_findings
from explorer.plugins.dependencies import files_have_changed
from explorer.sweeps.job import Job, JobOutcome

LIMIT_BYTES = 50 * 10**6
_BLOCK_BYTES = 4096  # the least that a file takes on disk
_ENTRY_BYTES = 100_000


def cache_folder() -> Path:
    """The folder in which the results of sweeps are cached."""
    if home := os.environ.get("ATTENTION_EXPLORER_HOME"):
        return Path(home) / "cache"
    return platformdirs.user_cache_path("attention-explorer", appauthor=False)


class Cache:
    """Keeps the outcomes of runs on disk, and drops those that were used longest ago.

    Several processes may use it at once.
    """

    def __init__(
        self, folder: Path | None = None, *, limit: int = LIMIT_BYTES, place: str = ""
    ) -> None:
        """`place` names a cluster, whose machines may differ from this one in the last digits."""
        self.folder, self.limit = (folder or cache_folder()) / "runs", limit
        self.save_error = ""  # why a result could not be kept
        self._context = numbers_version(), place or platform.system(), platform.machine()
        self._reader = TypeAdapter(JobOutcome)
        self._bytes_until_prune = 0  # how much may be added before the folder is measured again

    def get(self, job: Job) -> JobOutcome | None:
        """The cached outcome of a run; None if it is absent or damaged."""
        path = self._path(job)
        try:
            outcome = self._reader.validate_json(read_bytes(path, _ENTRY_BYTES))
            json.dumps(asdict(outcome), allow_nan=False)
        except ValueError:  # absent or damaged
            return None
        with suppress(OSError):
            os.utime(path)
        return outcome

    def put(self, job: Job, outcome: JobOutcome) -> None:
        """Cache a run's outcome, unless the run failed, since another try may succeed."""
        if outcome.status == "failed":
            return
        if any(files_have_changed(each.reads) for each in plugin_findings(job) or ()):
            return  # a layer reads its files in the worker, and may have met either version
        data = self._reader.dump_json(outcome)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(job), data)
            self._bytes_until_prune -= max(len(data), _BLOCK_BYTES)
            if self._bytes_until_prune < 0:
                self._prune()
        except (OSError, ValueError) as error:
            self.save_error = str(error)

    def _path(self, job: Job) -> Path:
        data = [each.fingerprint for each in plugin_findings(job) or ()]
        key = repr((persistent_run_key(job), job.steps, data, self._context))
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"

    def _prune(self) -> None:
        """Delete old entries until a tenth of the limit is free, so that this is seldom needed."""
        entries = []
        for entry in list(os.scandir(self.folder)):
            with suppress(OSError):  # another process has just removed it
                status = entry.stat()
                entries.append((status.st_mtime_ns, max(status.st_size, _BLOCK_BYTES), entry.path))
        self._bytes_until_prune = self.limit // 10
        left = self.limit - self._bytes_until_prune
        for _, size, path in sorted(entries, reverse=True):
            left -= size
            if left < 0:
                with suppress(OSError):
                    Path(path).unlink()
