"""Starting a worker and talking to it without ever blocking.

This module imports nothing heavy, so that workers can be started before anything else is loaded.
"""

import os
import pickle
import selectors
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from explorer.processes import trail

HEADER = struct.Struct("!Q")  # each message is its length, then its pickle
_WORKER_BYTES = 400 * 10**6
_MID_MESSAGE_WAIT = 0.002
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    # By default glibc hands freed tensors back to the system, and each step faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
    # Torch's LSTM keeps a kernel for every shape that it meets, and generating meets many.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128",
    "LRU_CACHE_CAPACITY": "128",
}


def encode(message: object) -> bytes:
    """Pickle is safe here: both ends of the connection are this program."""
    body = pickle.dumps(message, protocol=pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


def usable_cores() -> int:
    """The cores that this process may really use, with affinity and container limits counted."""
    cores = psutil.cpu_count() or 1
    with suppress(AttributeError, OSError):  # macOS has no affinity
        cores = len(psutil.Process().cpu_affinity())
    for quota_files in (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")):
        with suppress(OSError, ValueError):  # absent, or "max"
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in quota_files)
            quota, period = map(int, text.split())
            cores = min(cores, max(1, round(quota / period))) if quota > 0 else cores
    return cores


def worker_count(most: int = 1024) -> int:
    """One for each usable core, as far as half of the free memory goes."""
    affordable = psutil.virtual_memory().available // 2 // _WORKER_BYTES
    return max(1, min(most, usable_cores(), affordable))


def child_environment() -> dict[str, str]:
    """For another process of this program, which finds it even if it is not installed."""
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
    installed = any(Path(paths[0]) == Path(entry) for entry in sys.path if "-packages" in entry)
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths[installed:]))}


class WorkerProcess:
    """A worker exits by itself as soon as this end of its connection closes."""

    def __init__(
        self, *, announces_work: bool = False, entry: str = "explorer.engine.worker"
    ) -> None:
        self.socket, theirs = socket.socketpair()
        for end in (self.socket, theirs):
            with suppress(OSError):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * 2**20)
        # -P keeps the user's current folder off the import path.
        command = [sys.executable, "-P", "-m", entry, str(int(announces_work))]
        self._trail = Path(tempfile.gettempdir(), f"attention-explorer-{os.urandom(8).hex()}")
        environment = child_environment() | _ENVIRONMENT | {trail.VARIABLE: str(self._trail)}
        common: dict[str, Any] = {"env": environment, "stdout": subprocess.DEVNULL}
        with theirs:
            if sys.platform == "win32":
                flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
                # A virtual environment's python.exe is a launcher, and a socket is shared by PID.
                command[0] = getattr(sys, "_base_executable", sys.executable)
                environment["__PYVENV_LAUNCHER__"] = sys.executable
                self.process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, creationflags=flags, **common
                )
                assert self.process.stdin is not None
                self.process.stdin.write(theirs.share(self.process.pid))
                self.process.stdin.close()
            else:  # in a group of its own, which Ctrl+C misses even while Python is starting
                self.process = subprocess.Popen(
                    command, stdin=theirs.fileno(), process_group=0, **common
                )
        self.socket.setblocking(False)
        self.alive = True
        self._outgoing: deque[memoryview] = deque()
        self._incoming = bytearray()

    @property
    def backlog(self) -> int:
        return len(self._outgoing)

    @property
    def in_plugin(self) -> str:
        """The line of a user's code that it is at, or died at; empty if there is none."""
        return trail.read(self._trail)

    def send(self, message: object) -> None:
        self._outgoing.append(memoryview(encode(message)))
        self._flush()

    def receive(self, seconds: float) -> list[Any]:
        """The messages that have arrived, reading for about `seconds` at most."""
        self._flush()
        messages = []
        deadline = time.perf_counter() + seconds
        while self.alive and time.perf_counter() < deadline:
            try:
                data = self.socket.recv(2**20)
            except BlockingIOError:
                # The rest of a large message comes only once there is room for it.
                if self._incoming and wait_for([self], _MID_MESSAGE_WAIT):
                    continue
                break
            except OSError:
                data = b""
            self.alive = bool(data)
            self._incoming += data
            while len(self._incoming) >= HEADER.size:
                end = HEADER.size + HEADER.unpack_from(self._incoming)[0]
                if len(self._incoming) < end:
                    break
                messages.append(pickle.loads(self._incoming[HEADER.size : end]))
                del self._incoming[:end]
        return messages

    def _flush(self) -> None:
        try:
            while self._outgoing:
                sent = self.socket.send(self._outgoing[0])
                self._outgoing[0] = self._outgoing[0][sent:]
                if not self._outgoing[0]:
                    self._outgoing.popleft()
        except BlockingIOError:
            pass
        except OSError:  # the worker has gone, which the next read will show
            self._outgoing.clear()

    def kill(self) -> None:
        self.alive = False
        self.process.kill()
        self.socket.close()

    def stop(self) -> None:
        self.kill()
        self.process.wait()
        with suppress(OSError):
            self._trail.unlink()


def wait_for(workers: Iterable[WorkerProcess], seconds: float) -> bool:
    """Sleep until a worker has sent something, or has room for its backlog. False if none does."""
    with selectors.DefaultSelector() as selector:  # `select` fails past 1,024 open files
        for worker in workers:
            sending = selectors.EVENT_WRITE if worker.backlog else 0
            selector.register(worker.socket, selectors.EVENT_READ | sending)
        return bool(selector.select(seconds))
