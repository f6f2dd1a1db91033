import errno
import os

import pytest

from explorer.commands.destination import checked_destination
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


def test_a_read_only_file_is_left_as_it_is_with_nothing_beside_it(tmp_path, monkeypatch):
    (path := tmp_path / "a.toml").write_bytes(b"old")
    path.chmod(0o444)
    monkeypatch.setattr(os, "access", lambda path, _: bool(path.stat().st_mode & 0o200))  # not root
    for attempt in (
        lambda: write_atomically(path, b"new"),
        lambda: checked_destination(path, [".toml"], []),
    ):
        with pytest.raises(BadInputError, match=r"a\.toml: it cannot be saved: it is read-only"):
            attempt()
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_folder_that_cannot_be_written_is_tried_once(tmp_path, monkeypatch):
    attempts = []

    def refuse(path, *rest):
        attempts.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        with pytest.raises(BadInputError, match="cannot be saved: Access is denied"):
            checked_destination(tmp_path / "a.attx", [".attx"], [])
    assert len(attempts) == 1


@pytest.mark.skipif(os.name != "nt", reason="elsewhere an open file can be replaced")
def test_a_file_that_another_program_holds_is_said_to_be_open(tmp_path):
    (path := tmp_path / "marks.csv").write_bytes(b"old")
    with path.open(), pytest.raises(BadInputError, match="open in another program"):
        write_atomically(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_what_is_not_a_readable_text_file_is_said_to_be_so(tmp_path):
    for path, words in ((tmp_path, "not a file"), (tmp_path / "absent", "no such file")):
        with pytest.raises(BadInputError, match=words):
            read_bytes(path, 10)
    for data, words in ((b"PK\x03\x04", "workbook"), (b"\xff\xfea", "damaged")):
        with pytest.raises(BadInputError, match=words):
            decode(data)
