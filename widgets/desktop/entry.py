"""What every system's menu entry says and does."""

from pathlib import Path

from PIL import Image

from explorer.files import class_archive, recording
from widgets.kit.application import ICON

TITLE = "Attention Explorer"
SUMMARY = "Race small networks, and see why attention wins"
DOCUMENT = "Attention Explorer recording or class"
SUFFIXES = (recording.SUFFIX, class_archive.SUFFIX)  # of the files that a double click opens
ARGUMENTS = ("-P", "-m", "widgets")  # for Python. Entries outlive releases, so these must stay.


def write_icon(path: Path) -> None:
    """In the format of the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with Image.open(ICON) as icon:
        icon.save(path)


def write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
