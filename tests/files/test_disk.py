import errno
import os

import pytest

from explorer.files.disk import decode, read_bytes, write_atomically
from explorer.spec.problems import BadInputError


def test_a_full_disk_leaves_the_previous_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "a.toml", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BadInputError, match=r"a\.toml: it cannot be saved: No space left"):
        write_atomically(tmp_path / "a.toml", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_what_is_not_a_readable_text_file_is_said_to_be_so(tmp_path):
    for path, words in ((tmp_path, "not a file"), (tmp_path / "absent", "no such file")):
        with pytest.raises(BadInputError, match=words):
            read_bytes(path, 10)
    for data, words in ((b"PK\x03\x04", "workbook"), (b"\xff\xfea", "damaged")):
        with pytest.raises(BadInputError, match=words):
            decode(data)
