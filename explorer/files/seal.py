"""A checksum inside each export, by which a command knows its own unedited output.

It travels with the file, so it needs no list of what has been written.
"""

import struct
import zlib

CHECKSUM_DIGITS = 10
# What the seal goes before: the end of a script's last line, or what a format must end with.
_ENDINGS = {".py": b"\n", ".pdf": b"startxref", ".png": b"\0\0\0\0IEND", ".gif": b";"}


def checksum(data: bytes) -> str:
    """The CRC-32 of the bytes, as ten digits."""
    return str(zlib.crc32(data)).zfill(CHECKSUM_DIGITS)


def with_checksum(data: bytes, suffix: str) -> bytes:
    """The file with its checksum in a comment. `suffix` names its format."""
    place = _checksum_position(data, suffix)
    return data[:place] + _comment(data, suffix) + data[place:]


def has_valid_checksum(data: bytes, suffix: str) -> bool:
    """Whether the file is exactly as `with_checksum` returned it."""
    end = _checksum_position(data, suffix)
    start = end - len(_comment(b"", suffix))
    return start >= 0 and with_checksum(data[:start] + data[end:], suffix) == data


def _checksum_position(data: bytes, suffix: str) -> int:
    """The index at which the comment goes into a file of this format."""
    return data.rfind(_ENDINGS.get(suffix, b""))


def _comment(data: bytes, suffix: str) -> bytes:
    """A comment with the checksum, in the syntax of the file's format."""
    words = f"Written by Attention Explorer. Checksum {checksum(data)}".encode()
    match suffix:
        case ".py":
            return b"  # %s" % words
        case ".pdf" | ".tex":
            return b"%% %s\n" % words
        case ".gif":
            return b"\x21\xfe%c%s\0" % (len(words), words)
        case ".png":
            text = b"Comment\0" + words
            chunk = b"tEXt" + text
            return struct.pack("!I", len(text)) + chunk + struct.pack("!I", zlib.crc32(chunk))
        case _:  # SVG, HTML and Markdown
            return b"<!-- %s -->\n" % words
