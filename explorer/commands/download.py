"""`download`: fetch a pretrained model, or those that a lesson or a class needs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from explorer.analysis.plan import published_models
from explorer.commands.terminal import print_lines, progress_bar
from explorer.engine.batch import Progress
from explorer.files.classes import is_class
from explorer.files.presets import presets, shipped_classes
from explorer.files.sources import open_source
from explorer.hub import folders
from explorer.hub.catalogue import hub_name, is_folder, megabytes, resolve_typed_name, title_of
from explorer.lessons.classes import open_class
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.published import absence_of


def run(argument: str) -> int:
    if (experiments := _experiments_in(argument)) is None:
        names = [resolve_typed_name(argument)]
    elif not (names := [model.source for x in experiments for model in published_models(x)]):
        raise BadInputError(f"{argument} uses no pretrained model.")
    for name in dict.fromkeys(names):
        fetch(name, mend=True)
        if (base := folders.name_to_download(name)) not in ("", name):  # of an adapter
            fetch(base)
        elif (found := folders.find_model(name)).adapter and found.hub_name:
            fetch(found.hub_name, mend=True)
        task = PretrainedSpec(model=name)
        if absence := absence_of(task):
            raise BadInputError(absence)
        model = task.own_model
        print_lines([f"{model.name} is in {model.adapter or model.folder}"])
    return 0


def _experiments_in(argument: str) -> list[Experiment] | None:
    """Those of a lesson or a class; None if the argument is a model's name."""
    path = (presets() | shipped_classes()).get(argument) or Path(argument).expanduser()
    if is_class(path):
        opened = open_class(path)
        print_lines(opened.problems, sys.stderr)  # a lesson that does not open may need one too
        return [entry.experiment for entry in opened.lessons if entry.experiment]
    return [open_source(path).experiment] if path.suffix.lower() in (".toml", ".attx") else None


@contextmanager
def announced_bar(label: str) -> Iterator[Progress]:
    """The label is a line of its own, so that a log has it too."""
    print_lines([label], sys.stderr)
    with progress_bar("") as progress:
        yield progress


def fetch(
    name: str,
    *,
    mend: bool = False,
    bar: Callable[[str], AbstractContextManager[Progress]] = announced_bar,
) -> None:
    """Unless it is on disk. With `mend`, that copy is checked, and replaced if it is damaged."""
    if is_folder(name) or (folders.is_downloaded(name) and (not mend or _is_sound(name))):
        return
    from explorer.hub.download import download, look_up

    offer = look_up(hub_name(name))
    with bar(f"Downloading {title_of(offer.name)}: {megabytes(offer.bytes)}") as progress:
        download(offer, progress)


def _is_sound(name: str) -> bool:
    if (model := folders.find_model(name)).absence:
        return folders.name_to_download(name) != hub_name(name)  # then only its base is missing
    try:
        folders.verify(model)
    except (BadInputError, OSError):
        return False
    return True
