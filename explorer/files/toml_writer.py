"""Writing TOML as a person would, and updating it without losing a teacher's comments."""

import re
import textwrap
import tomllib
from collections.abc import Mapping, MutableMapping, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array

_SECTIONS = {"task", "training", "lesson", "lesson.prediction", "lesson.figures"}
_SECTION_LISTS = {"models", "variants", "tests", "lesson.scenes", "lesson.claims", "lesson.tries"}


# Tomlkit files a comment above a heading under the table before it. While editing, such comments
# stand below their heading, with a mark, so that they move and vanish with their own table.
_MARK = "#(above)"
_ABOVE = re.compile(r"^((?:#.*\n)+)(\[.*\n)", re.MULTILINE)
_BELOW = re.compile(rf"^(\[.*\n)((?:{re.escape(_MARK)}#.*\n)+)", re.MULTILINE)


def write_toml(data: dict[str, Any], previous: str = "", complete: Any = None) -> str:
    """`complete` is `data` with its defaults, of which those that `previous` spells out stay."""
    with suppress(TOMLKitError, ValueError, TypeError, RecursionError):
        wanted = _with_spelt_out(data, complete or data, tomllib.loads(previous))
        lowered = _ABOVE.sub(lambda m: m[2] + textwrap.indent(m[1], _MARK), previous)
        document = tomlkit.parse(lowered)
        _update(document, wanted, "")
        text = _BELOW.sub(lambda m: m[2].replace(_MARK, "") + m[1], tomlkit.dumps(document))
        if tomllib.loads(text) == wanted:
            return text
    document = tomlkit.document()  # the old text cannot hold the new values
    _update(document, data, "")
    return tomlkit.dumps(document)


def _with_spelt_out(data: Any, complete: Any, old: Any) -> Any:
    if isinstance(data, dict) and isinstance(old, dict):
        keys = [key for key in complete if key in data or key in old]
        return {
            key: _with_spelt_out(data.get(key, _bare(complete[key])), complete[key], old.get(key))
            for key in keys
        }
    if isinstance(data, list) and isinstance(old, list):
        earlier = [None if index is None else old[index] for index in _origins(old, complete)]
        return [_with_spelt_out(*each) for each in zip(data, complete, earlier, strict=True)]
    return data


def _bare(default: Any) -> Any:
    return {} if isinstance(default, dict) else default


def _origins(old: Sequence[Any], new: Sequence[Any]) -> list[int | None]:
    """For each new item, the old one that it continues: an equal, a namesake, or one edited."""

    def part_of(a: Any, b: Any) -> bool:
        return all(key in b and b[key] == value for key, value in a.items())

    def namesakes(a: Any, b: Any) -> bool:
        return "name" in a and a["name"] == b.get("name")

    def alike(a: Any, b: Any) -> bool:
        return bool(a.get("kind") == b.get("kind"))

    free = [index for index, item in enumerate(old) if isinstance(item, Mapping)]
    origins: list[int | None] = [None] * len(new)
    for related in (namesakes, part_of, alike):
        for place, item in enumerate(new):
            if origins[place] is None and isinstance(item, Mapping):
                origins[place] = origin = next((i for i in free if related(old[i], item)), None)
                free = [index for index in free if index != origin]
    return origins


def _update(table: MutableMapping[str, Any], data: dict[str, Any], path: str) -> None:
    for key in [key for key in table if key not in data]:
        del table[key]
    for key, value in data.items():
        old, where = table.get(key), f"{path}.{key}".lstrip(".")
        if key in table and old == value:
            continue
        if isinstance(old, MutableMapping) and isinstance(value, dict):
            _update(old, value, where)
        elif isinstance(old, AoT) and isinstance(value, list) and value:
            _update_sections(old, value, where)
        elif isinstance(old, Array) and isinstance(value, list) and "#" in old.as_string():
            _update_array(old, value)
        else:
            table[key] = _item(value, where)


def _update_sections(tables: AoT, values: list[dict[str, Any]], path: str) -> None:
    """A table that is moved or removed takes its own comments with it, not a neighbour's."""
    origins = _origins(tables.unwrap(), values)
    kept = [tomlkit.table() if index is None else tables[index] for index in origins]
    tables.clear()
    for table, value in zip(kept, values, strict=True):
        _update(table, value, path)
        tables.append(table)


def _update_array(array: Array, values: list[Any]) -> None:
    """In place, so that the comment beside each line stays with its item."""
    origins = _origins(array.unwrap(), values)
    staying: list[int] = []
    for origin in origins:  # an item that has moved up is written anew
        if origin is not None and origin > max(staying, default=-1):
            staying.append(origin)
    for index in reversed(range(len(array))):
        if index not in staying:
            del array[index]
    for index, (origin, value) in enumerate(zip(origins, values, strict=True)):
        if origin not in staying:
            array.insert(index, _item(value, "inline"))
        elif array[index] != value:
            array[index] = _item(value, "inline")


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
        return tomlkit.value(f"{{ {inline.as_string()[1:-1]} }}") if value else inline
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
