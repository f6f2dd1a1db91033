"""Workers that start at once, as forks of a process that has loaded torch and done nothing else.

Loading torch takes a new worker two seconds, and the tests start hundreds. A fork is as real and as
fresh: it has its own memory, socket, environment and folder, and can be killed or suspended.
"""

import gc
import os
import pickle
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

_MESSAGE_BYTES = 2**20


def _python_settings(environment):
    return {name: value for name, value in environment.items() if name.startswith("PYTHON")}


class Fork:
    """As much of `subprocess.Popen` as is used of a worker's process."""

    def __init__(self, args, pid):
        self.args, self.pid, self._process = args, pid, None
        with suppress(psutil.NoSuchProcess):
            self._process = psutil.Process(pid)

    def poll(self):
        """The exit status goes to the server, so one that has ended always gives 1."""
        return None if self._process and self._process.is_running() else 1

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            if self._process:
                self._process.kill()

    def wait(self):
        while self.poll() is None:
            time.sleep(0.002)


class ForkServer:
    """Stands in for the module `subprocess` where workers are started."""

    DEVNULL = subprocess.DEVNULL

    def __init__(self):
        self._settings, self._lock = _python_settings(os.environ), threading.Lock()
        self._socket = self._server = None

    def Popen(self, command, *, stdin, env, **options):
        if _python_settings(os.environ) != self._settings:  # such as a path with a broken torch
            return subprocess.Popen(command, stdin=stdin, env=env, **options)
        request = command[command.index("-m") + 1 :], env, os.getcwd()
        with self._lock:
            if not self._server:
                self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                with theirs:
                    server = [sys.executable, "-P", __file__]
                    self._server = subprocess.Popen(server, stdin=theirs, env=env, **options)
            socket.send_fds(self._socket, [pickle.dumps(request)], [stdin, 2])
            return Fork(command, int(self._socket.recv(_MESSAGE_BYTES)))

    def close(self):
        if self._server:
            self._socket.close()
            self._server.wait()


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_on_request():
    """Returns only in a fork, with the request that it was made for."""
    signal.signal(signal.SIGCHLD, _reap)
    with socket.socket(fileno=os.dup(0)) as tests:
        while True:
            request, files, _, _ = socket.recv_fds(tests, _MESSAGE_BYTES, 2)
            if not request:
                os._exit(0)
            if pid := os.fork():
                tests.send(str(pid).encode())
            else:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.dup2(files[0], 0)
                os.dup2(files[1], 2)
            for file in files:
                os.close(file)
            if not pid:
                return pickle.loads(request)


def _serve():
    gc.disable()
    import numpy as np
    import torch

    import explorer.engine.work  # noqa: F401

    gc.freeze()
    gc.enable()
    sys.argv, environment, folder = _fork_on_request()
    os.setpgid(0, 0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    # Forks that shared their random state would hide a run that is not seeded.
    np.random.seed()  # noqa: NPY002
    torch.seed()
    runpy.run_module(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _serve()
