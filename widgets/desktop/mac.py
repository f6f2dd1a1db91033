"""The menu entry on a Mac: a small bundle in the user's own Applications folder."""

import os
import plistlib
import shlex
import shutil
import sys
from pathlib import Path

from widgets.desktop.entry import ARGUMENTS, DOCUMENT, SUFFIXES, TITLE, write_file, write_icon
from widgets.kit.application import NAME


def _bundle() -> Path:
    return Path.home() / "Applications" / f"{TITLE}.app"


def add() -> Path:
    contents = _bundle() / "Contents"
    recordings = {
        "CFBundleTypeName": DOCUMENT,
        "CFBundleTypeExtensions": [suffix[1:] for suffix in SUFFIXES],
        "CFBundleTypeIconFile": "icon.icns",
        "CFBundleTypeRole": "Editor",
    }
    description = {
        "CFBundleName": TITLE,
        "CFBundleIdentifier": f"app.{NAME}",
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": NAME,
        "CFBundleIconFile": "icon.icns",
        "CFBundleDocumentTypes": [recordings],
        "LSArchitecturePriority": ["arm64"],  # a script has none, and would be given Rosetta
        "NSHighResolutionCapable": True,
    }
    script = f'#!/bin/sh\nexec {shlex.join([sys.executable, *ARGUMENTS])} "$@"\n'
    write_icon(contents / "Resources" / "icon.icns")
    write_file(contents / "MacOS" / NAME, os.fsencode(script))
    (contents / "MacOS" / NAME).chmod(0o755)
    write_file(contents / "Info.plist", plistlib.dumps(description))
    return _bundle()


def remove() -> None:
    if _bundle().exists():
        shutil.rmtree(_bundle())
