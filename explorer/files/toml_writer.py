"""Writing TOML as a person would, and updating it without losing a teacher's comments."""

import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT

_SECTIONS = {"task", "training", "lesson", "lesson.prediction", "lesson.figures"}
_SECTION_LISTS = {"models", "variants", "tests", "lesson.scenes", "lesson.claims", "lesson.tries"}


def write_toml(data: dict[str, Any], previous: str = "") -> str:
    with suppress(TOMLKitError, ValueError, TypeError, RecursionError):
        document = tomlkit.parse(previous)
        _update(document, data, "")
        if tomllib.loads(text := tomlkit.dumps(document)) == data:
            return text
    document = tomlkit.document()  # the old text cannot hold the new values
    _update(document, data, "")
    return tomlkit.dumps(document)


def _update(table: MutableMapping[str, Any], data: dict[str, Any], path: str) -> None:
    for key in [key for key in table if key not in data]:
        del table[key]
    for key, value in data.items():
        old, where = table.get(key), f"{path}.{key}".lstrip(".")
        if isinstance(old, MutableMapping) and isinstance(value, dict):
            _update(old, value, where)
        elif isinstance(old, AoT) and isinstance(value, list) and value:
            _update_list(old, value, where)
        elif key not in table or old != value:
            table[key] = _item(value, where)


def _update_list(tables: AoT, values: list[dict[str, Any]], path: str) -> None:
    """A table that is removed takes its own comments with it, not a neighbour's."""
    names = [value.get("name") for value in values]
    for index in reversed(range(len(tables))):
        if len(tables) > len(values) and tables[index].get("name") not in names:
            del tables[index]
    while len(tables) > len(values):
        del tables[len(tables) - 1]
    for index, value in enumerate(values):
        if index < len(tables):
            _update(tables[index], value, path)
        else:
            tables.append(_section(value, path))


def _section(data: dict[str, Any], path: str) -> Any:
    table = tomlkit.table()
    _update(table, data, path)
    return table


def _item(value: Any, path: str) -> Any:
    if isinstance(value, dict):
        if path in _SECTIONS:
            return _section(value, path)
        inline = tomlkit.inline_table()
        inline.update({key: _item(item, "inline") for key, item in value.items()})
        return inline
    if isinstance(value, list):
        if path in _SECTION_LISTS and value:
            tables = tomlkit.aot()
            for item in value:
                tables.append(_section(item, path))
            return tables
        array = tomlkit.array()
        array.extend(_item(item, "inline") for item in value)
        return array.multiline(path != "inline" and len(value) > 1 and isinstance(value[0], dict))
    return value
