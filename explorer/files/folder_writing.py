"""Writing a folder so that a failure loses nothing."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from explorer.files.disk import same_file, save_error, temporary_file_beside
from explorer.spec.problems import BadInputError


def refuse_to_replace_folder(
    folder: Path,
    inputs: Iterable[Path],
    *,
    replaceable: Collection[str],
    is_export: bool,
    force: bool,
) -> None:
    """Check that the folder can be made.

    Even `force` deletes only an earlier export, and only if all its files are `replaceable`.
    """
    try:
        target = folder.resolve()
        if target.exists() and not target.is_dir():
            raise NotADirectoryError(0, "it is a file, and a folder is needed")
        if not target.parent.is_dir():
            raise FileNotFoundError(0, f"there is no folder {folder.parent}")
        with temporary_file_beside(target):
            present = sorted(target.iterdir()) if target.exists() else []
    except (OSError, ValueError, RuntimeError) as error:
        raise save_error(folder, error) from None
    others = [each.name for each in present if each.name not in replaceable or each.is_dir()]
    if any(same_file(folder, each) for each in inputs):
        reason = "a model is read from it. Choose another name"
    elif same_file(folder, Path()):
        reason = "it is the current folder. Name a new one"
    elif others:
        reason = f"it holds other files, such as {others[0]}. Name a new folder"
    elif present and not is_export:
        reason = "it holds a model that this app did not export. Name a new folder"
    elif present and not force:
        reason = "it holds a model. Choose another name, or replace it with --force"
    else:
        return
    raise BadInputError(f"{folder} was left as it is: {reason}.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """An empty folder to fill, which then takes this one's place. An error leaves the old one."""
    target, name = folder.resolve(), secrets.token_hex(6)
    draft, old = target.with_name(f".{name}.part"), target.with_name(f"{target.name}-{name}")
    try:
        draft.mkdir()
        yield draft
        try:
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            if os.path.exists(old) and not os.path.exists(target):
                old.rename(target)
        shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        raise save_error(folder, error) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
