"""The Qt app. It draws frames and passes on what the user meant. It never imports torch."""

import sys

if "pydantic" in sys.modules:
    # Once PySide6 is loaded, it inspects each module that is imported. If pydantic has been begun
    # but has not yet loaded its lazy parts, that can lead it into a circular import. Loading these
    # two parts next, in this order, works with or without PySide6.
    import pydantic.errors
    import pydantic.types  # noqa: F401

if sys.platform == "win32":
    import ctypes
    from contextlib import suppress

    # Qt links to Windows' own ICU. Conda's has the same name and other functions, and would be
    # found first. Once one is loaded, no other is looked for.
    with suppress(OSError):
        ctypes.WinDLL("icuuc.dll", winmode=0x800)  # from System32 alone
