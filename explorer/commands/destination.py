"""Finding out before training whether its result can be saved."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from explorer.files.disk import cannot_save, draft_of, spare
from explorer.spec.problems import BadInputError

DATA_SUFFIXES = (".csv", ".py")  # the exports that need no drawing


def writable(path: Path, suffixes: Collection[str], inputs: Iterable[Path]) -> Path:
    """The path with any "~" spelt out, if a file of one of these kinds can be made there.

    It may not be one of the `inputs`, the files that the work is read from.
    """
    if path.suffix.lower() not in suffixes:
        wanted = ("one of " if len(suffixes) > 1 else "") + " ".join(suffixes)
        raise BadInputError(f"{path}: the name must end in {wanted}.")
    spare(Path(os.path.expanduser(path)), inputs)
    try:
        target = path.expanduser().resolve()
        if target.exists() and not target.is_file():
            reason = "it is a folder" if target.is_dir() else "it is not an ordinary file"
        elif not target.parent.is_dir():
            reason = f"there is no folder {path.parent}"
        else:
            with draft_of(target):
                return path.expanduser()
    except (OSError, ValueError, RuntimeError) as error:
        raise cannot_save(path, error) from None
    raise BadInputError(f"{path}: it cannot be saved: {reason}.")
