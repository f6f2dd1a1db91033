"""A setting's path in a few words, for an axis or a column in a report."""

import re
from collections.abc import Iterable

_OF_A_MODEL = re.compile(r"models\.(.+?)\.(?:(layers|decoder)\.\d+\.|training\.)?(\w+)")


def titles_of_paths(paths: Iterable[str]) -> dict[str, str]:
    """Such as "Heads in Attention". The paths stay as they are if two would get one title."""
    titles = {path: _title(path) for path in paths}
    return titles if len(set(titles.values())) == len(titles) else {path: path for path in titles}


def _title(path: str) -> str:
    if path == "task.kind":
        return "Task"
    if of_a_model := _OF_A_MODEL.fullmatch(path):
        name, _, setting = of_a_model.groups()
        return f"{'Layer' if setting == 'kind' else _words(setting)} in {name}"
    table, _, setting = path.partition(".")
    return _words(setting) if table in ("task", "training") else path


def _words(setting: str) -> str:
    return setting.replace("_", " ").capitalize()
