"""The Qt app. It draws frames and passes on what the user meant. It never imports torch."""

import sys

if sys.platform == "win32":
    import ctypes
    from contextlib import suppress

    # Qt links to Windows' own ICU. Conda's has the same name and other functions, and would be
    # found first. Once one is loaded, no other is looked for.
    with suppress(OSError):
        ctypes.WinDLL("icuuc.dll", winmode=0x800)  # from System32 alone
