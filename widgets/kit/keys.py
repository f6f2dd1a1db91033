"""The names of keys, as this system's keyboard has them."""

from PySide6.QtGui import QKeySequence


def key_name(keys: str | QKeySequence) -> str:
    """ "Ctrl+Z" is "⌘Z" on a Mac."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def modifier_name(modifier: str) -> str:
    """Qt names a modifier only together with a key."""
    return key_name(f"{modifier}+X").removesuffix("X").removesuffix("+")
