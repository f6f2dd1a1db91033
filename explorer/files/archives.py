"""Reading zip files without trusting them."""

import struct
import zipfile
import zlib

# All the ways in which Python's reader fails on a damaged archive.
ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, struct.error),
    *(ValueError, LookupError, TypeError, OverflowError, RuntimeError, EOFError, OSError),
)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack one file of an archive, but never more bytes than it declares.

    Only stored and deflated files can be limited so, and others are refused.
    """
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(member.filename)
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)
