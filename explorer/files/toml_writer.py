"""Writing TOML as a person would, and updating it without losing a teacher's comments."""

import re
import textwrap
import tomllib
from collections import defaultdict
from collections.abc import Mapping, MutableMapping, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array, InlineTable

from explorer.spec.fields import canonical_word, with_canonical_keys, with_canonical_kind

_SECTIONS = {"task", "training", "lesson", "lesson.prediction", "lesson.figures", "study"}
_SECTION_LISTS = {"models", "variants", "tests", "lesson.scenes", "lesson.claims", "lesson.tries"}


# Tomlkit files a comment above a heading under the table before it. While editing, such comments
# stand below their heading, with a mark, so that they move and vanish with their own table.
_MARK = "#(above)"
_ABOVE = re.compile(r"^((?:[ \t]*#.*\n)+)([ \t]*\[.*\n)", re.MULTILINE)
_BELOW = re.compile(rf"^([ \t]*\[.*\n)((?:{re.escape(_MARK)}.*\n)+)", re.MULTILINE)
_STRING = "|".join(
    (r'"""(?:\\[\s\S]|[^\\])*?"""', r"'''[\s\S]*?'''", r'"(?:\\.|[^"\\\n])*"', r"'[^'\n]*'")
)
_TOKEN = re.compile(rf"{_STRING}|(?P<comment>[ \t]*#.*)|[^ \t]")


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
    return "".join(f"{comment}\n" for comment in _comments(previous)) + tomlkit.dumps(document)


def _comments(text: str) -> list[str]:
    """Also of a text that is not valid TOML."""
    found = (token["comment"].strip() for token in _TOKEN.finditer(text) if token["comment"])
    return ["".join(filter(str.isprintable, comment)) for comment in found]


def _with_spelt_out(data: Any, complete: Any, old: Any) -> Any:
    """`data` with the defaults that `old` has too, and with its keys spelt as they are there."""
    if isinstance(data, dict) and isinstance(old, dict):
        respelt = {canonical_word(key): key for key in old if key not in complete}
        names = {key: key if key in old else respelt.get(key, key) for key in complete}
        return {
            name: _with_spelt_out(data.get(key, _bare(complete[key])), complete[key], old.get(name))
            for key, name in names.items()
            if key in data or name in old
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

    def table(item: Any) -> Any:  # a plain value is its own kind
        return (
            with_canonical_keys(with_canonical_kind(item))
            if isinstance(item, Mapping)
            else {"kind": item}
        )

    old, new = list(map(table, old)), list(map(table, new))
    free = list(range(len(old)))
    origins: list[int | None] = [None] * len(new)
    for related in (namesakes, part_of, alike):
        for place, item in enumerate(new):
            if origins[place] is None:
                origins[place] = origin = next((i for i in free if related(old[i], item)), None)
                free = [index for index in free if index != origin]
    return origins


def _update(table: MutableMapping[str, Any], data: dict[str, Any], path: str) -> None:
    for key in [key for key in table if key not in data]:
        del table[key]
    for key, value in data.items():
        old, where = table.get(key), f"{path}.{canonical_word(key)}".lstrip(".")
        if key in table and old == value:
            continue
        if isinstance(old, MutableMapping) and isinstance(value, dict):
            _update(old, value, where)
        elif isinstance(old, AoT) and isinstance(value, list) and value:
            _update_sections(old, value, where)
        elif isinstance(old, Array) and isinstance(value, list) and "#" in old.as_string():
            table[key] = _updated_array(old, value)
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


def _updated_array(array: Array, values: list[Any]) -> Any:
    """An item on each line, with the comments that stood above it and beside it."""
    above, beside = _array_comments(array)
    indent = match[1] if (match := re.search(r"\n([ \t]+)", array.as_string())) else "  "
    lines = ["[" + beside[-1]]
    for origin, value in zip(_origins(array.unwrap(), values), values, strict=True):
        item = None if origin is None else array[origin]
        if isinstance(item, InlineTable) and "#" in item.as_string():
            _update(item, value, "inline")
        elif item != value:
            item = _item(value, "inline")
        lines += [indent + comment for comment in above[origin]]
        lines.append(f"{indent}{tomlkit.item(item).as_string()},{beside[origin]}")
    lines += [indent + comment for comment in above[len(array)]]
    return tomlkit.value("\n".join([*lines, "]"]))


def _array_comments(array: Array) -> tuple[dict[int | None, list[str]], dict[int | None, str]]:
    """By the index of their item: those above it, and the one beside it. −1 is the bracket."""
    above: dict[int | None, list[str]] = defaultdict(list)
    beside: dict[int | None, str] = defaultdict(str)
    depth, commas, last, line_is_blank = 0, 0, -1, False
    for token in _TOKEN.finditer(array.as_string()[1:-1]):
        if comment := token["comment"]:
            if line_is_blank and not depth:
                above[last + 1].append(comment.strip())
            elif not depth:
                beside[last] += comment
        elif token[0] == "\n":
            line_is_blank = True
        elif token[0] == "," and not depth:
            commas += 1
        else:
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            last, line_is_blank = commas, False
    return above, beside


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
