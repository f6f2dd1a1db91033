"""A worker's entry point: `python -m explorer.engine.worker`, with its socket as standard input."""

import gc
import os
import pickle
import queue
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

from explorer.engine.process import HEADER, encode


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


def main() -> None:
    connection = Connection()
    gc.disable()  # collecting while torch loads finds nothing and takes a fifth of the time
    from explorer.engine.messages import Ready

    try:
        from explorer.engine.work import Work
    except Exception as error:
        from explorer.system.libraries import advice_for_torch

        reason = f"torch could not be loaded: {str(error).rstrip('. ')}. {advice_for_torch()}"
        connection.send(Ready(reason), wait=True)
        return
    gc.freeze()
    gc.enable()
    connection.send(Ready())
    Work(connection, careful=sys.argv[1] == "1").serve()


if __name__ == "__main__":
    main()
