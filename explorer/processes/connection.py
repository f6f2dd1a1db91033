"""A worker's end of its connection, which it is given as standard input."""

import os
import pickle
import queue
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

from explorer.processes.worker_process import HEADER, encode


class Connection:
    """Reads and writes on threads of its own, so that training never waits for the window."""

    def __init__(self) -> None:
        if sys.platform == "win32":
            self._socket = socket.fromshare(sys.stdin.buffer.read())
        else:
            self._socket = socket.socket(fileno=os.dup(0))
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._outbox: queue.Queue[bytes] = queue.Queue(maxsize=64)
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()

    def receive(self, *, wait: bool) -> Any:
        """The next message, or None if there is none and `wait` is false."""
        if not wait and self._inbox.empty():
            return None
        return pickle.loads(self._inbox.get())

    def send(self, message: object, *, wait: bool = False) -> None:
        self._outbox.put(encode(message))
        if wait:
            self._outbox.join()

    def _read(self) -> None:
        with suppress(OSError), self._socket.makefile("rb") as stream:
            while len(header := stream.read(HEADER.size)) == HEADER.size:
                self._inbox.put(stream.read(HEADER.unpack(header)[0]))
        os._exit(0)  # the app has gone, even if this process is in the middle of a step

    def _write(self) -> None:
        with suppress(OSError):
            while True:
                self._socket.sendall(self._outbox.get())
                self._outbox.task_done()
        os._exit(0)
