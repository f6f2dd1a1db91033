"""Finding out before training whether its result can be saved, and whether that would lose work."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from explorer.export.summary.formats import is_unedited_summary, seeds_by_row
from explorer.export.table import exported_runs
from explorer.files.disk import (
    read_bytes,
    refuse_to_overwrite_inputs,
    save_error,
    temporary_file_beside,
)
from explorer.files.plugins import PLUGINS
from explorer.files.seal import has_valid_checksum
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant
from explorer.tasks.notes import counted

DATA_SUFFIXES = (".csv", ".md", ".tex", ".py")  # the exports that need no drawing
FOREIGN_FILE_REASON = "this command did not write it, or it has been edited since"
_NO_SUMMARY_REASON = "it is not a saved summary, or it has been edited since"
_LARGEST_EXPORT = 10**9


def checked_destination(path: Path, suffixes: Collection[str], inputs: Iterable[Path]) -> Path:
    """Check that a file with one of these suffixes can be made at the path, and expand any "~".

    It may not be a plug-in, nor one of the `inputs`, the files that the work is read from.
    """
    if path.suffix.lower() not in suffixes:
        wanted = ("one of " if len(suffixes) > 1 else "") + " ".join(suffixes)
        raise BadInputError(f"{path}: the name must end in {wanted}.")
    refuse_to_overwrite_inputs(
        Path(os.path.expanduser(path)), [*inputs, *PLUGINS.files, *PLUGINS.dependencies]
    )
    try:
        target = path.expanduser().resolve()
        if target.exists() and not target.is_file():
            reason = "it is a folder" if target.is_dir() else "it is not an ordinary file"
        elif not target.parent.is_dir():
            reason = f"there is no folder {path.parent}"
        else:
            with temporary_file_beside(target):
                return path.expanduser()
    except (OSError, ValueError, RuntimeError) as error:
        raise save_error(path, error) from None
    raise BadInputError(f"{path}: it cannot be saved: {reason}.")


def has_contents(path: Path) -> bool:
    """Whether there is a file with anything in it.

    An empty one, as `mktemp` makes, has nothing to lose.
    """
    return os.path.isfile(path) and os.path.getsize(path) > 0


def existing_contents(path: Path, option: str = "--force") -> bytes:
    """The bytes of the file that would be replaced; empty if there is none yet."""
    try:
        return read_bytes(path, _LARGEST_EXPORT) if has_contents(path) else b""
    except BadInputError:
        raise needs_force_error(path, FOREIGN_FILE_REASON, option) from None


def needs_force_error(path: Path, reason: str, option: str = "--force") -> BadInputError:
    """The error that says why a file was not replaced, and that the option would replace it."""
    return BadInputError(
        f"{path} was left as it is: {reason}. Choose another name, or replace it with {option}."
    )


def refuse_to_overwrite_edited(path: Path) -> None:
    """Refuse to write over any figure, page or script but an export that nobody has edited."""
    if (present := existing_contents(path)) and not has_valid_checksum(
        present, path.suffix.lower()
    ):
        raise needs_force_error(path, FOREIGN_FILE_REASON)


def refuse_to_lose_summary(path: Path, coming: Sequence[Entrant], option: str = "--force") -> None:
    """Refuse to write over any file but an unedited summary with no more rows or runs than come."""
    present = existing_contents(path, option)
    if present and not is_unedited_summary(present, path.suffix.lower()):
        reason = "it holds measurements" if exported_runs(present) else _NO_SUMMARY_REASON
        raise needs_force_error(path, reason, option)
    seeds = seeds_by_row(present, path.suffix.lower())
    runs = sum(len(entrant.runs) for entrant in coming)
    if len(coming) < len(seeds) or runs < sum(seeds):
        old = f"{counted(sum(seeds), 'run')} in {counted(len(seeds), 'row')}"
        reason = f"it sums up {old}, and the new table would have {runs:,} in {len(coming):,}"
        raise needs_force_error(path, reason, option)
