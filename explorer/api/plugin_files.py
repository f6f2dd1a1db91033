"""Plug-in files that a caller names, as `--plugin` does on the command line."""

import os
from os import PathLike
from pathlib import Path

from explorer.api.arguments import expect
from explorer.files.plugins import PLUGINS
from explorer.spec.problems import BadInputError

_RULE = 'plugins is a list of files, such as ["mine.py"]'


def load_plugins(files: object) -> None:
    """Read all plug-ins as they are now. These files count among them from now on."""
    files = [files] if isinstance(files, str | PathLike) else files
    expect(files, list | tuple, _RULE)
    assert isinstance(files, list | tuple)
    for file in files:
        expect(file, str | PathLike, _RULE)
    before = PLUGINS.named
    paths = [Path(os.path.expanduser(file)).absolute() for file in files]
    if set(paths) <= set(before):
        PLUGINS.reload()
        return
    try:
        PLUGINS.begin(dict.fromkeys([*paths, *before]))
    except BadInputError:
        PLUGINS.begin(before, forgiving=True)
        raise
