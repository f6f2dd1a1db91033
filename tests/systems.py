"""What a test may find missing on the system that runs it."""

import ctypes
import sys
from contextlib import suppress

import pytest

WINE = sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version")


def link(path, target):
    """Windows refuses without a privilege. Wine reports success and does nothing."""
    with suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("symbolic links cannot be made here")
