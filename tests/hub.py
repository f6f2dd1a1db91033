"""A stand-in for the model hub on this machine, which serves the folders under one folder."""

import hashlib
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.requests = folder, []  # each a method, a file's name and a first byte
        self.cut_at = None  # the weights' connection breaks after so many bytes,
        self.go_on = threading.Event()  # or waits there for this
        self.waits = self.garbles = self.ignores_ranges = False
        self.status = None  # of every answer, if it is given
        self.most_at_once = None  # bytes of the weights, after which each connection breaks
        self.mishaps = {}  # by method and file: the statuses of its next answers; 0 is no answer
        self.stale_token = None
        self.pauses = []  # the seconds that the client would have waited


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, (name, _, rest) = self.server, self.path[1:].partition("/resolve/")
        path = hub.folder / name / rest.partition("/")[2]
        first = 0 if hub.ignores_ranges else int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.requests.append((self.command, path.name, first))
        if mishaps := hub.mishaps.get((self.command, path.name)):
            if status := mishaps.pop(0):
                self._refuse(status, {"Retry-After": "30"})
            return
        if self.headers.get("Authorization") == f"Bearer {hub.stale_token}":
            self._refuse(401, {"X-Error-Message": "Invalid credentials in Authorization header"})
            return
        if hub.status or not path.is_file():
            kind = "EntryNotFound" if path.parent.is_dir() else "RepoNotFound"
            self._refuse(hub.status or 404, {} if hub.status else {"X-Error-Code": kind})
            return
        data = path.read_bytes()
        self.send_response(206 if first else 200)
        self.send_header("Content-Length", str(len(data) - first))
        self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        if self.command == "GET":
            with suppress(OSError):
                self._send(data, first, is_weights=path.suffix == ".safetensors")

    def _refuse(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": "0"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, data, first, *, is_weights):
        hub = self.server
        data = data[:-1] + bytes([data[-1] ^ (is_weights and hub.garbles)])
        cut = hub.cut_at if is_weights and hub.cut_at else len(data)
        if is_weights and hub.most_at_once:
            cut = first + hub.most_at_once
        self.wfile.write(data[first:cut])
        if hub.waits and cut < len(data):
            hub.go_on.wait(120)
            self.wfile.write(data[max(first, cut) :])

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with Hub(folder) as hub, pytest.MonkeyPatch.context() as patch:
        address = f"http://127.0.0.1:{hub.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        patch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setattr("explorer.hub.download._CHUNK", 1000)
        patch.setattr("explorer.hub.download.sleep", hub.pauses.append)
        clock = SimpleNamespace(**vars(time) | {"sleep": hub.pauses.append})
        patch.setattr("huggingface_hub.utils._http.time", clock)
        threading.Thread(target=hub.serve_forever, args=[0.02], daemon=True).start()
        yield hub
        hub.go_on.set()
        hub.shutdown()
